//! Unrolls loops that ask for it, and short ones that do not forbid it.
//!
//! ```text
//! s = loop (i in 0..2) (a = 0)          x0 = load x[0]
//!   b = add a, load x[i]          =>    x1 = load x[1]
//!   next b                              s = add x0, x1
//! ```
//!
//! `#[unroll]` on a loop whose count is not constant leaves the loop as it is.

use super::LARGEST_KERNEL;
use super::rewrite::{Arm, Builder, Pass, Rewriter, rewrite};
use crate::analysis::{Dependences, Effects, cost, size};
use crate::config::tuning::passes::{MOST_AUTOMATIC_COST, MOST_AUTOMATIC_TRIPS, MOST_COPIED_WORDS, MOST_INDEXING_COST};
use crate::ir::*;
use crate::{Error, ErrorKind, Result, Site};
use std::collections::BTreeSet;

/// Gives nothing if no loop unrolls.
pub fn run(kernel: &Kernel) -> Result<Option<Kernel>> {
    let room = LARGEST_KERNEL.saturating_sub(size(&kernel.body));
    let mut pass = Unroller { automatic: automatic(kernel), room, overflow: None };
    let has_work = kernel.has_loop(|old| pass.plan(old, trips(kernel, old)).is_some());
    let unrolled = has_work.then(|| rewrite(kernel, &mut pass));
    pass.overflow.map_or(Ok(unrolled), |site| {
        let message = format!(
            "unrolling gives more than {LARGEST_KERNEL} operations: remove `#[unroll]`, or give it a factor, as in \
             `#[unroll(4)]`"
        );
        Err(Error::at(ErrorKind::Unsupported, site, message))
    })
}

/// The most iterations that a loop can have, if that is a constant.
fn trips(kernel: &Kernel, repeat: &Loop) -> Option<u64> {
    match repeat.counters[..] {
        _ if kernel.values.as_constant(repeat.stop) == Some(1) => Some(1),
        [counter] => kernel.values.trips(counter.bounds()),
        _ => None,
    }
}

/// The sum of `weight` over a statement with all its loops unrolled, if each may be and has at most `longest` trips.
fn unrolled_weight(kernel: &Kernel, stmt: &Stmt, longest: u64, weight: fn(&StmtKind) -> u64) -> Option<u64> {
    let copies = match &stmt.kind {
        StmtKind::Loop(repeat) => match (repeat.kind, trips(kernel, repeat)?) {
            (LoopKind::Sequential(Unroll::Full), trips) => trips,
            (LoopKind::Sequential(Unroll::Auto), trips) if trips <= longest => trips,
            _ => return None,
        },
        StmtKind::Barrier => return None,
        _ => 1,
    };
    let mut inner = stmt.kind.blocks().flatten().map(|stmt| unrolled_weight(kernel, stmt, longest, weight));
    Some(inner.try_fold(weight(&stmt.kind), |sum, more| Some(sum.saturating_add(more?)))?.saturating_mul(copies))
}

/// The indices of the loops that unroll although no attribute asks for it.
fn automatic(kernel: &Kernel) -> BTreeSet<Value> {
    let mut short = Vec::new();
    let mut copies = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        let StmtKind::Loop(repeat) = &stmt.kind else { return };
        if repeat.kind == LoopKind::Sequential(Unroll::Full) && trips(kernel, repeat).is_none() {
            log::debug!("{}: the loop has `#[unroll]`, but its count is not a constant so far", stmt.site);
        }
        if repeat.kind != LoopKind::Sequential(Unroll::Auto) {
            return;
        }
        let site = stmt.site;
        match unrolled_weight(kernel, stmt, MOST_AUTOMATIC_TRIPS, cost) {
            Some(cost @ ..=MOST_AUTOMATIC_COST) => {
                log::debug!("{site}: the loop is short, and costs only {cost} unrolled");
                short.extend(repeat.indices());
            }
            _ if only_copies(kernel, stmt) => {
                log::debug!("{site}: the loop only copies, so it unrolls if its arrays then become values");
                copies.push(repeat);
            }
            Some(cost) => log::debug!("{site}: the loop would cost {cost} unrolled, over {MOST_AUTOMATIC_COST}"),
            None => log::debug!("{site}: the loop or one in it is long, of unknown length or has a barrier"),
        }
    });
    // A copy unrolls only if that leaves its arrays with constant indices, which may depend on other copies.
    // Each round that does not return drops a copy, so this ends.
    loop {
        let chosen = short.iter().copied().chain(copies.iter().flat_map(|repeat| repeat.indices())).collect();
        let count = copies.len();
        if count > 0 {
            let indexed = indexed_at_run_time(kernel, &chosen);
            copies.retain(|repeat| private_arrays(kernel, &repeat.body).all(|array| !indexed.contains(&array)));
        }
        if copies.len() == count {
            return chosen;
        }
    }
}

fn private_arrays<'k>(kernel: &'k Kernel, block: &[Stmt]) -> impl Iterator<Item = Memory> + use<'k> {
    let Effects { reads, writes, .. } = Effects::of(block);
    reads.into_iter().chain(writes).filter(|&memory| kernel.memories[memory].is_private())
}

/// Whether a constant nest moves words into or out of private arrays, and computes nothing but their places.
fn only_copies(kernel: &Kernel, stmt: &Stmt) -> bool {
    let nest = std::slice::from_ref(stmt);
    let stores = unrolled_weight(kernel, stmt, MOST_COPIED_WORDS, |kind| matches!(kind, StmtKind::Store { .. }).into());
    let mut computed = BTreeSet::new();
    let mut is_plain = stores.is_some_and(|stores| stores <= MOST_COPIED_WORDS);
    walk(nest, &mut |stmt| match &stmt.kind {
        StmtKind::Let { result, .. } => is_plain &= computed.insert(*result) && cost(&stmt.kind) <= MOST_INDEXING_COST,
        StmtKind::Store { value, .. } => is_plain &= !computed.contains(value),
        StmtKind::Loop(repeat) => is_plain &= repeat.carried.is_empty(),
        kind => is_plain &= matches!(kind, StmtKind::Load { .. } | StmtKind::Check { .. }),
    });
    is_plain && private_arrays(kernel, nest).next().is_some()
}

/// The memories that keep a run-time index when the loops of `chosen`, and all that ask for it, are unrolled.
fn indexed_at_run_time(kernel: &Kernel, chosen: &BTreeSet<Value>) -> BTreeSet<Memory> {
    let mut dependences = Dependences::default();
    let mut seeds = Vec::new();
    let mut accesses = Vec::<&Access>::new();
    walk(&kernel.body, &mut |stmt| {
        dependences.add(&stmt.kind);
        accesses.extend(stmt.kind.access());
        match &stmt.kind {
            StmtKind::Let { expr: Expr::Apply(..), .. } | StmtKind::If(_) => {}
            StmtKind::Loop(Loop { kind: LoopKind::Sequential(Unroll::Full), counters, .. }) if !counters.is_empty() => {
            }
            StmtKind::Loop(repeat) if repeat.indices().any(|index| chosen.contains(&index)) => {}
            kind => {
                kind.for_each_result(|&result| seeds.push(result));
                kind.for_each_parameter(|&parameter| seeds.push(parameter));
            }
        }
    });
    let unknown = dependences.reach(seeds);
    accesses.into_iter().filter(|access| unknown.contains(access.index)).map(|access| access.memory).collect()
}

enum Plan {
    Whole(u64),
    By(u64),
}

struct Unroller {
    automatic: BTreeSet<Value>,
    /// How many more statements may be copied.
    room: u64,
    /// The loop at which the room ran out.
    overflow: Option<Site>,
}

/// The state between two copies of a body.
struct Progress {
    carried: Vec<Value>,
    has_stopped: Value,
}

impl<'k> Pass<'k> for Unroller {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(old) = &stmt.kind else { return self.copy(r, stmt) };
        let bounds = old.counters.first().map(|counter| r.bounds(counter));
        let trips = trips(r.old, old).or(bounds.and_then(|bounds| r.new.trips(bounds)));
        let Some(plan @ (Plan::Whole(copies) | Plan::By(copies))) = self.plan(old, trips) else {
            return self.copy(r, stmt);
        };
        let added = copies.saturating_sub(1).saturating_mul(size(&old.body) + 1);
        if added > self.room || self.overflow.is_some() {
            self.overflow.get_or_insert(stmt.site);
            return r.define_all(old.results(), r.get_all(old.inits()));
        }
        self.room -= added;
        log::debug!(
            "{}: unrolls the loop {} {copies} copies",
            stmt.site,
            if matches!(plan, Plan::Whole(_)) { "whole, into" } else { "in part, with" }
        );
        let results = match plan {
            Plan::Whole(trips) => self.whole(r, old, bounds, trips),
            Plan::By(factor) => self.by(r, old, bounds, factor),
        };
        r.define_all(old.results(), results);
    }
}

impl Unroller {
    fn plan(&self, old: &Loop, trips: Option<u64>) -> Option<Plan> {
        let LoopKind::Sequential(wish) = old.kind else { return None };
        let is_chosen = old.indices().any(|index| self.automatic.contains(&index));
        match (wish, trips) {
            (_, Some(trips)) if trips <= 1 || is_chosen || wish == Unroll::Full => Some(Plan::Whole(trips)),
            (Unroll::By(factor), Some(trips)) if trips <= u64::from(factor) => Some(Plan::Whole(trips)),
            (Unroll::By(factor @ 2..), _) => Some(Plan::By(factor.into())),
            _ => None,
        }
    }

    fn whole<'k>(&mut self, r: &mut Rewriter<'k>, old: &'k Loop, bounds: Option<Bounds>, trips: u64) -> Vec<Value> {
        let runs = r.runs(old);
        let mut progress = Progress { carried: r.get_all(old.inits()), has_stopped: r.new.not(runs) };
        for trip in 0..trips {
            let index = bounds.map(|Bounds { start, step, .. }| {
                let offset = r.new.times(step, trip);
                r.new.add(start, offset)
            });
            self.iteration(r, old, index, r.new.yes, &mut progress);
        }
        progress.carried
    }

    fn by<'k>(&mut self, r: &mut Rewriter<'k>, old: &'k Loop, bounds: Option<Bounds>, factor: u64) -> Vec<Value> {
        let is_even = bounds.and_then(|bounds| r.new.trips(bounds)).is_some_and(|trips| trips % factor == 0);
        let offsets = bounds.map_or(Vec::new(), |bounds| multiples(&mut r.new, bounds.step, factor));
        let wide = bounds.map(|bounds| Bounds { step: offsets[factor as usize], ..bounds });
        let kind = LoopKind::Sequential(Unroll::By(1));
        let inits = r.get_all(old.inits());
        let new = r.new.open_loop(kind, r.get(old.guard), wide.as_slice(), &inits);
        r.define_all(old.currents(), new.currents());
        let mut progress = Progress { carried: new.currents().collect(), has_stopped: r.new.no };
        for copy in 0..factor {
            let mut index = None;
            let mut exists = r.new.yes;
            if let [counter] = new.counters[..] {
                let offset = offsets[copy as usize];
                index = Some(r.new.add(counter.index, offset));
                if copy > 0 && !is_even {
                    exists = r.new.stays_below(counter.index, offset, counter.end);
                }
            }
            self.iteration(r, old, index, exists, &mut progress);
        }
        r.new.close_loop(new, &progress.carried, progress.has_stopped)
    }

    /// Copies the body, to run if the iteration `exists` and no earlier one has stopped the loop.
    fn iteration<'k>(
        &mut self,
        r: &mut Rewriter<'k>,
        old: &'k Loop,
        index: Option<Value>,
        exists: Value,
        at: &mut Progress,
    ) {
        let goes_on = r.new.not(at.has_stopped);
        let runs = r.new.and(exists, goes_on);
        if runs == r.new.no {
            return;
        }
        r.define_all(old.indices(), index);
        r.define_all(old.currents(), at.carried.iter().copied());
        let is_conditional = runs != r.new.yes;
        if is_conditional {
            r.new.open();
        }
        self.block(r, &old.body);
        let mut values = r.get_all(old.nexts().chain([old.stop]));
        if is_conditional {
            let taken = r.new.close_arm(values);
            let skipped = Arm { block: Block::new(), values: [&at.carried[..], &[at.has_stopped]].concat() };
            values = r.new.branch(runs, taken, skipped);
        }
        at.has_stopped = values.remove(old.carried.len());
        at.carried = values;
    }
}

/// `step` times zero up to `count`. A product that overflows is the largest word, which ends any counter.
fn multiples(new: &mut Builder, step: Value, count: u64) -> Vec<Value> {
    let width = new.width(step);
    let largest = new.constant(u64::MAX, width);
    let mut multiple = |factor: u64| {
        let limit = new.constant(hdl_lib::mask(width).checked_div(factor).unwrap_or(u64::MAX), width);
        let overflows = new.less(limit, step);
        let product = new.times(step, factor);
        new.select(overflows, largest, product)
    };
    (0..=count).map(&mut multiple).collect()
}
