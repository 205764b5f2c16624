//! Builds the loops that got lanes: their counters, which of their lanes exist, and what they carry.

use super::carried::{Order, Step};
use super::lockstep::Lockstep;
use super::reduce::{self, Passing};
use crate::analysis::Effects;
use crate::ir::*;
use crate::passes::rewrite::{Builder, Pass, Rewriter};
use std::collections::{BTreeSet, HashMap};
use std::ptr;

/// What one loop gets.
pub struct Choice<'k> {
    pub lanes: u32,
    pub order: Order<'k>,
    /// The loop around it, if that is to become its second counter.
    pub rows: Option<&'k Loop>,
}

pub struct Widen<'k> {
    choices: HashMap<*const Loop, Choice<'k>>,
    /// The memories that the widened loops so far access, in the open loop.
    touched: BTreeSet<Memory>,
}

impl<'k> Pass<'k> for Widen<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(old) = &stmt.kind else { return self.copy(r, stmt) };
        if let Some((widened, choice)) = self.choice_at(old) {
            widen(r, stmt, widened, choice);
            let Effects { reads, writes, .. } = Effects::of(&widened.body);
            return self.touched.extend(reads.into_iter().chain(writes));
        }
        let outside = std::mem::take(&mut self.touched);
        let mut new = r.open_loop(old, r.get(old.guard), &[]);
        self.block(r, &old.body);
        // A dependence may now lead from one lane to another, against the order of the code. `annotate` looks again.
        new.carries = r.carries(old);
        for memory in self.touched.iter().map(|&memory| r.memory(memory)) {
            new.carries.retain(|&other, carries| other != memory || *carries == Carries::Nothing);
        }
        r.close_loop(old, new, &[]);
        self.touched.extend(outside);
    }
}

impl<'k> Widen<'k> {
    pub fn new(choices: HashMap<*const Loop, Choice<'k>>) -> Self {
        Self { choices, touched: BTreeSet::new() }
    }

    /// The loop with lanes that takes the place of `old`: itself, or the one whose rows it counts.
    fn choice_at(&self, old: &'k Loop) -> Option<(&'k Loop, &Choice<'k>)> {
        let merged = |stmt: &'k Stmt| {
            let StmtKind::Loop(inner) = &stmt.kind else { return None };
            Some((inner, self.choices.get(&ptr::from_ref(inner)).filter(|choice| choice.rows.is_some())?))
        };
        self.choices.get(&ptr::from_ref(old)).map(|choice| (old, choice)).or_else(|| old.body.iter().find_map(merged))
    }
}

fn widen<'k>(r: &mut Rewriter<'k>, stmt: &'k Stmt, old: &'k Loop, Choice { lanes, order, rows }: &Choice<'k>) {
    let counters = || old.counters.iter().chain(rows.iter().flat_map(|rows| &rows.counters));
    let mut bounds: Vec<Bounds> = counters().map(|counter| r.bounds(counter)).collect();
    let single = bounds[0];
    let is_even = r.new.trips(single).is_some_and(|trips| trips.is_multiple_of((*lanes).into()));
    bounds[0].step = r.new.times(single.step, (*lanes).into());
    let guard = r.new.and(r.get(old.guard), rows.map_or(r.new.yes, |rows| r.get(rows.guard)));
    let kind = if old.is_sequential() { LoopKind::Sequential(Unroll::Lanes(*lanes)) } else { old.kind };
    // Each variable is carried twice: for the next iteration, and for the result, which leaves out the lanes past the
    // end. So an index keeps its constant step. The copy that nothing reads is dropped.
    let given = r.get_all(old.inits());
    let start = |(chain, &init)| reduce::fresh_start(&mut r.new, chain, init).unwrap_or(init);
    let inits = order.chains.iter().zip(&given).map(start).collect::<Vec<_>>().repeat(if is_even { 1 } else { 2 });
    let mut new = r.new.open_loop(kind, guard, &bounds, &inits);
    r.define_all(counters().map(|counter| counter.index), new.indices());
    for beside in rows.iter().flat_map(|rows| &rows.body).filter(|it| !matches!(it.kind, StmtKind::Loop(_))) {
        r.new.site = beside.site;
        r.copy_plain(&beside.kind);
    }

    r.new.site = stmt.site;
    let mut lockstep = Lockstep::new(r, stmt, old, *lanes);
    let first = new.counters[0].index;
    let exists = lockstep.each(r, |r, lane| {
        let distance = r.new.times(single.step, lane as u64);
        let index = r.new.add(first, distance);
        r.define(old.counters[0].index, index);
        if is_even || lane == 0 { r.new.yes } else { exists(&mut r.new, first, distance, bounds[0]) }
    });
    let mut nexts: Vec<Value> = new.currents().collect();
    for step in &order.steps {
        match *step {
            Step::Run(inner) => lockstep.stmt(r, inner, &exists),
            Step::Pass(position) => {
                let passing = Passing::new(r, &mut lockstep, &order.chains[position]);
                nexts[position] = passing.hand_on(r, &mut lockstep, nexts[position]);
                if let Some(result) = nexts.get_mut(old.carried.len() + position) {
                    *result = passing.total(&mut r.new, *result, &exists);
                }
            }
        }
    }
    r.new.site = stmt.site;
    new.carries = lockstep.carries(r, old);
    let results = r.new.close_loop(new, &nexts, r.new.no);
    for (at, (chain, &result)) in order.chains.iter().zip(&results[results.len() - given.len()..]).enumerate() {
        let result = if inits[at] == given[at] { result } else { reduce::resume(&mut r.new, chain, given[at], result) };
        r.define(chain.carried.result, result);
    }
}

/// Whether the lane that is `distance` after `first` is below the end. All lanes compare the same few bits.
fn exists(new: &mut Builder, first: Value, distance: Value, Bounds { end, step, .. }: Bounds) -> Value {
    let room = new.sub(end, first);
    let room = new.min(room, step);
    new.less(distance, room)
}
