//! Replaces what ranges and loop bounds decide by constants. Proven checks go with their conditions.
//!
//! ```text
//! loop (i in 1..length)              loop (i in 1..length)
//!   ok = less i - 1, length    =>      a = load x[i - 1]
//!   check ok
//!   a = load x[i - 1] in_range ok
//! ```
//!
//! Ranges hold on every path, and a counter is below its end throughout its loop, so a comparison that either decides
//! is a constant whatever the guards are. In return, no later pass may run a loop's body at an index outside its
//! bounds.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Patterns, Ranges};
use crate::ir::{Counter, Expr, Kernel, Operator, Stmt, StmtKind, Value};
use hdl_lib::{bits_for, mask};

pub fn run(kernel: &Kernel) -> Kernel {
    let ranges = Ranges::of(kernel);
    rewrite(kernel, &mut Prove { patterns: Patterns::of(kernel, &ranges), ranges, counters: Vec::new() })
}

struct Prove<'k> {
    ranges: Ranges,
    patterns: Patterns<'k>,
    /// Those of the open loops.
    counters: Vec<Counter>,
}

impl<'k> Pass<'k> for Prove<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Let { result, expr } if let Some(value) = self.decide(r, *result, expr) => {
                r.define(*result, value)
            }
            StmtKind::Loop(repeat) => {
                self.counters.extend(&repeat.counters);
                self.copy(r, stmt);
                self.counters.truncate(self.counters.len() - repeat.counters.len());
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Prove<'_> {
    fn decide(&self, r: &mut Rewriter, result: Value, expr: &Expr) -> Option<Value> {
        if let Some(constant) = self.ranges.get(result).as_constant() {
            return Some(r.new.constant(constant, r.old.values.width(result)));
        }
        let (&Expr::Apply(operator, _), &[a, b]) = (expr, expr.operands()) else { return None };
        let (left, right) = (self.ranges.get(a), self.ranges.get(b));
        match operator {
            Operator::Less if self.counters.iter().any(|counter| self.follows_from(counter, a, b)) => Some(r.new.yes),
            Operator::Rem if left.max < right.min => Some(r.get(a)),
            Operator::And if mask(bits_for(left.max)) & !right.known_ones == 0 => Some(r.get(a)),
            _ => None,
        }
    }

    /// Whether `a < b` follows from `index < end`.
    fn follows_from(&self, counter: &Counter, a: Value, b: Value) -> bool {
        // How far `value` is above `base`, if that is constant and nothing wraps.
        let above = |base: Value, value: Value| {
            let distance = self.patterns.exact(base).distance_to(&self.patterns.exact(value))?;
            let range = self.ranges.get(base);
            range.min.checked_add_signed(distance).and(range.max.checked_add_signed(distance)).and(Some(distance))
        };
        above(counter.index, a).is_some_and(|left| above(counter.end, b).is_some_and(|right| left <= right))
    }
}
