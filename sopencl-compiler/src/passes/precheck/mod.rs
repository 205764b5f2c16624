//! Checks an affine index once, before its loops.
//!
//! ```text
//! items (i in 0..n)                  fits = less n + 1, length + 1
//!   ok = less i + 1, length    =>    check fits | n == 0
//!   check ok                         items (i in 0..n) if fits
//!   a = load x[i + 1] in_range ok      check ok else "ruled out .."
//!                                      a = load x[i + 1] in_range ok
//! ```
//!
//! The early check fails exactly if the old one would fail in some iteration: `corners.rs` says why. `plan.rs` makes
//! sure that each iteration would be reached. A loop whose early check failed does not run, so it touches nothing.
//!
//! The old check stays for now, marked as [ruled out](crate::ir::FaultData::is_ruled_out). Later passes load ahead, or
//! add lanes past a counter's end, and rely on `in_range` there. `discharge` drops both once those passes are done.

mod corners;
mod plan;
mod saturating;

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ErrorKind;
use crate::analysis::{Definitions, Ranges};
use crate::ir::{Counter, FaultData, Kernel, Loop, Operator, RULED_OUT, Stmt, StmtKind, Value};
use plan::{EarlyCheck, Plan};

/// Gives nothing if no check moves.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let definitions = Definitions::of(kernel);
    let ranges = Ranges::of(kernel);
    let plan = Plan::of(kernel, &definitions, &ranges);
    (!plan.is_empty()).then(|| rewrite(kernel, &mut Precheck { plan, definitions, ranges }))
}

struct Precheck<'k> {
    plan: Plan<'k>,
    definitions: Definitions,
    ranges: Ranges,
}

impl<'k> Pass<'k> for Precheck<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Loop(old) if !r.never_runs(old) => {
                let mut guard = r.get(old.guard);
                for early in self.plan.checks_before(old) {
                    let passes = check_early(r, early, &self.ranges);
                    guard = r.new.and(guard, passes);
                }
                r.new.site = stmt.site;
                let new = r.open_loop(old, guard, &[]);
                self.block(r, &old.body);
                r.close_loop(old, new, &[]);
            }
            StmtKind::Check { ok, fault } if self.plan.rules_out(stmt) => {
                let site = r.old.faults[*fault].site;
                let data = FaultData { kind: ErrorKind::OutOfBounds, site, message: RULED_OUT.into() };
                let fault = r.new.kernel.faults.push(data);
                r.new.check(r.get(*ok), fault);
            }
            StmtKind::Let { result, .. } if let Some(whole) = self.before_cut(r.old, *result) => {
                r.define(*result, r.get(whole));
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Precheck<'_> {
    /// The index that `value` cuts to 32 bits and extends again, if an early check shows that the cut loses nothing.
    /// Without the cut, `rows[y + 1]` is seen to lie a whole row after `rows[y]`.
    fn before_cut(&self, kernel: &Kernel, value: Value) -> Option<Value> {
        let [cut] = self.definitions.operands(value, Operator::Bits { low: 0 })?;
        let [whole] = self.definitions.operands(cut, Operator::Bits { low: 0 })?;
        let is_round_trip =
            kernel.values.width(cut) == u32::BITS && kernel.values.width(whole) == kernel.values.width(value);
        (is_round_trip && self.plan.fits_a_word(whole)).then_some(whole)
    }
}

/// Adds the check, and gives the condition under which the outermost of its loops may run.
fn check_early(r: &mut Rewriter, early: &EarlyCheck, ranges: &Ranges) -> Value {
    r.new.site = early.site;
    let value_of = |r: &mut Rewriter, value: Value| {
        let mut counters = early.loops.iter().flat_map(|repeat| &repeat.counters);
        match counters.find(|counter| counter.index == value) {
            Some(counter) => last_index(r, counter, ranges),
            None => r.get(value),
        }
    };
    let holds = early.slack.as_ref().map(|slack| saturating::is_not_negative(r, slack, ranges, value_of));
    let mut passes = r.new.any(r.get_all(early.alternatives.iter().copied()).into_iter().chain(holds));
    for inner in &early.loops[1..] {
        passes = unless_empty(r, inner, passes);
    }
    let ok = unless_empty(r, early.loops[0], passes);
    r.new.check(ok, early.fault);
    passes
}

fn unless_empty(r: &mut Rewriter, repeat: &Loop, ok: Value) -> Value {
    let runs = r.runs(repeat);
    r.new.where_set(runs, ok)
}

/// The index of a counter's last iteration, if it has any. Its step is a power of two, so the division is mere wiring.
fn last_index(r: &mut Rewriter, old: &Counter, ranges: &Ranges) -> Value {
    let bounds = r.bounds(old);
    let length = r.new.sub(bounds.end, bounds.start);
    let span = r.new.plus(length, u64::MAX);
    let steps = r.new.div(span, bounds.step);
    let distance = r.new.mul(steps, bounds.step);
    let last = r.new.add(bounds.start, distance);
    // Unlike the counter's, the range of this sum includes what wraps where the loop is empty.
    r.new.resize(last, ranges.get(old.index).bits())
}
