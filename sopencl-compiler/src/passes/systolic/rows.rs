//! Gives rows and columns to a flat range whose work-items find them by a division.
//!
//! ```text
//! items (id in 0..size)            items (j in 0..n) (i in 0..ceil(size / n))
//!   i = div id, n            =>      id = i * n + j
//!   j = rem id, n                    ... if id < size
//! ```
//!
//! The same work-items run, in the same order. A divisor of zero counts as one, as no program uses that quotient.

use crate::analysis::{Definitions, defined_in};
use crate::config::tuning::systolic::LONGEST_SIDE;
use crate::ir::{Bounds, Expr, Kernel, Loop, LoopKind, Operator, Stmt, StmtKind, Value};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use cranelift_entity::EntitySet;

/// Gives nothing unless the launch is one such loop.
pub fn split(kernel: &Kernel) -> Option<Kernel> {
    let values = &kernel.values;
    let items = kernel.body.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::Loop(repeat) if repeat.kind == LoopKind::Items => Some(repeat),
        _ => None,
    })?;
    let [counter] = items.counters[..] else { return None };
    let mut rows = Rows { items, definitions: Definitions::of(kernel), inside: defined_in(items), divisor: None };
    rows.divisor =
        items.body.iter().find_map(|stmt| rows.part(kernel, stmt).filter(|it| it.1).map(|(divisor, _)| divisor));
    let is_plain = [counter.start, counter.step].map(|bound| values.as_constant(bound)) == [Some(0), Some(1)];
    (is_plain && rows.divisor.is_some()).then(|| rewrite(kernel, &mut rows))
}

#[derive(Clone, Copy, PartialEq)]
enum Divisor {
    Constant(u64),
    Value(Value),
}

struct Rows<'k> {
    items: &'k Loop,
    definitions: Definitions,
    inside: EntitySet<Value>,
    divisor: Option<Divisor>,
}

impl Rows<'_> {
    /// If `stmt` divides the id: by what, and whether it gives the quotient rather than the remainder.
    fn part(&self, kernel: &Kernel, stmt: &Stmt) -> Option<(Divisor, bool)> {
        let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind else { return None };
        let (values, id) = (&kernel.values, self.items.counters[0].index);
        let is_whole = values.width(operands[0]) >= values.width(id);
        (operands[0] == id
            || is_whole && self.definitions.operands(operands[0], Operator::Bits { low: 0 }) == Some([id]))
        .then_some(())?;
        match (*operator, operands.get(1).map(|&other| (other, values.as_constant(other)))) {
            (Operator::Div | Operator::Rem, Some((other, constant))) if !self.inside.contains(other) => {
                Some((constant.map_or(Divisor::Value(other), Divisor::Constant), *operator == Operator::Div))
            }
            // A power of two has become a shift and a mask.
            (Operator::Bits { low: low @ 1..32 }, _) if values.width(*result) + u32::from(low) >= values.width(id) => {
                Some((Divisor::Constant(1 << low), true))
            }
            (Operator::And, Some((_, Some(mask)))) if mask.checked_add(1)?.is_power_of_two() => {
                Some((Divisor::Constant(mask + 1), false))
            }
            (Operator::Bits { low: 0 }, _) if values.width(*result) < u32::BITS => {
                Some((Divisor::Constant(1 << values.width(*result)), false))
            }
            _ => None,
        }
    }
}

impl<'k> Pass<'k> for Rows<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let (old, Some(divisor)) = (self.items, self.divisor) else { return };
        if !matches!(&stmt.kind, StmtKind::Loop(repeat) if std::ptr::eq(repeat, old)) {
            return self.copy(r, stmt);
        }
        let Bounds { start, end: size, step } = r.bounds(&old.counters[0]);
        let (width, wide_size) = (r.new.width(size), r.new.resize(size, u64::BITS));
        let asked = match divisor {
            Divisor::Constant(bits) => r.new.constant(bits, u64::BITS),
            Divisor::Value(value) => r.new.resize(r.get(value), u64::BITS),
        };
        // No row is longer than the range. Any longer one gives the same quotients and remainders.
        let is_short = matches!(divisor, Divisor::Constant(bits) if bits <= u64::from(LONGEST_SIDE));
        let length = if is_short { asked } else { r.new.min(asked, wide_size) };
        let length = r.new.resize(length, width);
        let length = r.new.max(length, step);
        let last = r.new.sub(size, step);
        let last_row = r.new.div(last, length);
        let ends = [length, r.new.add(last_row, step)];
        let has_items = r.new.less(start, size);
        let guard = r.new.and(r.get(old.guard), has_items);
        let new = r.new.open_loop(old.kind, guard, &ends.map(|end| Bounds { start, end, step }), &[]);

        let [column, row] = [0, 1].map(|at| new.counters[at].index);
        let first = r.new.mul(row, length);
        let id = r.new.add(first, column);
        r.define(old.counters[0].index, id);
        let exists = r.new.stays_below(first, column, size);
        for inner in &old.body {
            r.new.site = inner.site;
            match (&inner.kind, self.part(r.old, inner).filter(|&(own, _)| own == divisor)) {
                (&StmtKind::Let { result, .. }, Some((_, is_quotient))) => {
                    let part = r.new.resize(if is_quotient { row } else { column }, r.old.values.width(result));
                    r.define(result, part);
                }
                (StmtKind::Loop(repeat), _) => {
                    let guard = r.new.and(exists, r.get(repeat.guard));
                    let copy = r.open_loop(repeat, guard, &[]);
                    self.block(r, &repeat.body);
                    r.close_loop(repeat, copy, &[]);
                }
                (kind, _) => r.copy_guarded(kind, exists),
            }
        }
        r.new.site = stmt.site;
        r.new.close_loop(new, &[], r.new.no);
    }
}
