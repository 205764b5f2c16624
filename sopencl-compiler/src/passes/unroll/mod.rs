//! Unrolls loops that ask for it, and those that `automatic.rs` chooses.
//!
//! ```text
//! s = loop (i in 0..2) (a = 0)          x0 = load x[0]
//!   b = add a, load x[i]          =>    x1 = load x[1]
//!   next b                              s = add x0, x1
//! ```
//!
//! `#[unroll]` on a loop whose count is not constant leaves the loop as it is. Whether unrolling pays is judged later,
//! on the plan: see `pipeline/trial.rs`.

mod automatic;

use super::LARGEST_KERNEL;
use super::rewrite::{Arm, Builder, Pass, Rewriter, rewrite};
use crate::analysis::size;
use crate::ir::*;
use crate::{Error, ErrorKind, Result, Site};
use std::collections::BTreeSet;

/// Gives nothing if no loop unrolls.
pub fn run(kernel: &Kernel) -> Result<Option<Kernel>> {
    let room = LARGEST_KERNEL.saturating_sub(size(&kernel.body));
    let mut pass = Unroller { automatic: automatic::choose(kernel), room, overflow: None, has_unrolled: false };
    let has_work = kernel.has_loop(|old| pass.plan(old, trips(kernel, old)).is_some());
    let unrolled = has_work.then(|| rewrite(kernel, &mut pass)).filter(|_| pass.has_unrolled);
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
    has_unrolled: bool,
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
        if added > self.room && automatic::may_choose(old) {
            log::debug!("{}: the kernel has no room to unroll this loop unasked", stmt.site);
            return self.copy(r, stmt);
        }
        if added > self.room || self.overflow.is_some() {
            self.overflow.get_or_insert(stmt.site);
            return r.define_all(old.results(), r.get_all(old.inits()));
        }
        self.room -= added;
        self.has_unrolled = true;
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
