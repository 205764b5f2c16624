//! Gives a counter to a `while` loop that counts, so that its end is known before it starts.
//!
//! ```text
//! loop (i = first)                    loop (i in first..n by 2)
//!   c = less i, n                       store out[i], x
//!   store out[i], x if c        =>
//!   next select c, i + 2, i
//!   stop if !c
//! ```
//!
//! The new loop leaves out the last iteration of the old one, in which the test fails. That is legal if this iteration
//! only stops the loop: it has no effect and changes no carried value. A counter never wraps, so ranges must also show
//! that the last step cannot carry the value past the largest word.
//!
//! Inside the new loop the test is a constant, with one exception. An access's `in_range` must hold up even at an index
//! that the loop never reaches, because later passes load ahead under it alone. So where `in_range` rests on the test,
//! as for `x[i]` in `while i < x.len()`, it keeps the comparison. `prove` folds that once no pass moves loads any more.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Literal, Ranges, Recurrences, defined_in};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use hdl_lib::mask;

/// Gives nothing if every loop has a counter.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    kernel.has_loop(|repeat| repeat.counters.is_empty()).then(|| {
        let ranges = Ranges::of(kernel);
        let definitions = Definitions::of(kernel);
        let recurrences = Recurrences::of(kernel);
        let (known, premises) = Default::default();
        rewrite(kernel, &mut Count { ranges, definitions, recurrences, known, premises })
    })
}

struct Count {
    ranges: Ranges,
    definitions: Definitions,
    recurrences: Recurrences,
    /// The comparisons that counters have replaced, with what they give inside their loops.
    known: SecondaryMap<Value, Option<bool>>,
    /// For each old condition, the new one that must hold for its copy to be right: that of the tests folded into it.
    premises: SecondaryMap<Value, Option<Value>>,
}

/// A comparison of a carried value with an invariant limit.
#[derive(Clone, Copy)]
struct Test {
    result: Value,
    carried: Carried,
    limit: Value,
    is_signed: bool,
    /// `!(limit < i)`, where the other form is `i < limit`.
    is_inclusive: bool,
}

impl<'k> Pass<'k> for Count {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        if let StmtKind::Loop(inner) = &stmt.kind {
            for carried in &inner.carried {
                self.inherit(r, carried.current, carried.init);
                self.inherit(r, carried.result, carried.init);
            }
        }
        match &stmt.kind {
            StmtKind::Let { result, .. } if let Some(bit) = self.known[*result] => {
                r.copy_plain(&stmt.kind);
                let test = r.get(*result);
                self.premises[*result] = Some(if bit { test } else { r.new.not(test) });
                r.define(*result, if bit { r.new.yes } else { r.new.no });
            }
            StmtKind::Let { result, expr } => {
                r.copy_plain(&stmt.kind);
                expr.operands().iter().for_each(|&operand| self.inherit(r, *result, operand));
            }
            kind if let Some(old) = kind.access() => {
                let access = r.access(old);
                let in_range =
                    self.premises[old.in_range].map_or(access.in_range, |premise| r.new.and(access.in_range, premise));
                r.copy_access(kind, Access { in_range, ..access });
            }
            StmtKind::Loop(old) if old.counters.is_empty() && tests(old).any(|test| self.scans(old, test)) => {
                log::debug!("{}: gives the loop no counter: its next instance goes on where data ended it", stmt.site);
                self.copy(r, stmt);
            }
            StmtKind::Loop(old) if old.counters.is_empty() => {
                let counting = tests(old).find_map(|test| Some((test, self.bounds(r, old, test)?)));
                let Some((test, bounds)) = counting else {
                    log::debug!(
                        "{}: gives the loop no counter: no test of a rising value can safely replace its exit",
                        stmt.site
                    );
                    return self.copy(r, stmt);
                };
                log::debug!("{}: gives the loop a counter", stmt.site);
                let new = r.new.open_loop(old.kind, r.get(old.guard), &[bounds], &r.get_all(old.inits()));
                r.define_all(old.currents(), new.currents());
                r.define(test.carried.current, new.counters[0].index);
                self.known[test.result] = Some(!test.is_inclusive);
                self.block(r, &old.body);
                r.close_loop(old, new, &[]);
            }
            _ => self.copy(r, stmt),
        }
    }
}

fn tests(repeat: &Loop) -> impl Iterator<Item = Test> {
    let inner = defined_in(repeat);
    repeat.body.iter().filter_map(move |stmt| {
        let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind else { return None };
        let (Operator::Less | Operator::LessSigned, &[a, b]) = (operator, &operands[..]) else { return None };
        let is_inclusive = !inner.contains(a);
        let (current, limit) = if is_inclusive { (b, a) } else { (a, b) };
        let carried = *repeat.carried.iter().find(|carried| carried.current == current && !inner.contains(limit))?;
        Some(Test { result: *result, carried, limit, is_signed: *operator == Operator::LessSigned, is_inclusive })
    })
}

impl Count {
    /// Notes that `value` is made from `source`. Only a condition needs that: a wider value is still compared for real.
    fn inherit(&mut self, r: &mut Rewriter, value: Value, source: Value) {
        if let Some(premise) = self.premises[source].filter(|_| r.old.values.width(value) == 1) {
            self.premises[value] = Some(self.premises[value].map_or(premise, |own| r.new.and(own, premise)));
        }
    }

    /// Whether data may end the loop early, and its next instance goes on from there. That value is better left
    /// a cursor, for `flatten`.
    fn scans(&self, old: &Loop, test: Test) -> bool {
        let passes = Literal::new(test.result, !test.is_inclusive);
        self.recurrences.joins(test.carried.init, test.carried.result)
            && !self.definitions.implies(passes, Literal::new(old.stop, false))
    }

    /// The counter that `test` amounts to, if the value rises by a constant and cannot wrap.
    fn bounds(&self, r: &mut Rewriter, old: &Loop, test: Test) -> Option<Bounds> {
        let Carried { current, init, next, .. } = test.carried;
        let going_on = self.definitions.assuming(Literal::new(old.stop, false), next);
        let [_, step] = self.definitions.operands(going_on, Operator::Add).filter(|terms| terms[0] == current)?;
        let largest = mask(r.old.values.width(current) - u32::from(test.is_signed));
        let last = self.ranges.get(test.limit).max.min(largest).saturating_sub((!test.is_inclusive).into());
        let steps = self.ranges.get(step);
        let starts = self.ranges.get(init);
        let rises = r.old.values.as_constant(step).is_some() && steps.min > 0 && steps.max <= largest - last;
        (rises && starts.max <= largest && ends_idle(r, old, test)).then(|| {
            let mut end = r.new.plus(r.get(test.limit), test.is_inclusive.into());
            if test.is_signed {
                let zero = r.new.constant(0, r.new.width(end));
                let is_negative = r.new.apply(Operator::LessSigned, &[end, zero], 1);
                end = r.new.select(is_negative, zero, end);
            }
            Bounds { start: r.get(init), end, step: r.get(step) }
        })
    }
}

/// Whether an iteration that fails `test` stops the loop and does nothing else.
///
/// This builds such an iteration, sees what folding leaves of it, and throws it away.
fn ends_idle(r: &mut Rewriter, old: &Loop, test: Test) -> bool {
    r.open_loop(old, r.new.no, &[]);
    let is_idle = old.body.iter().all(|stmt| {
        match &stmt.kind {
            StmtKind::Let { result, .. } if *result == test.result => {
                r.define(*result, if test.is_inclusive { r.new.yes } else { r.new.no });
            }
            StmtKind::Loop(inner) if r.never_runs(inner) => r.define_all(inner.results(), r.get_all(inner.inits())),
            StmtKind::Loop(_) => return false,
            kind => r.copy_plain(kind),
        }
        true
    });
    let is_pure = r.new.close().iter().all(|stmt| matches!(stmt.kind, StmtKind::Let { .. } | StmtKind::Load { .. }));
    is_idle && is_pure && r.get(old.stop) == r.new.yes && r.get_all(old.currents()) == r.get_all(old.nexts())
}
