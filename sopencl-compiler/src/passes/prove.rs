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
use crate::analysis::{Definitions, Patterns, Ranges};
use crate::config::tuning::analysis::MOST_PARTS;
use crate::ir::{Counter, Expr, Kernel, Operator, Stmt, StmtKind, Value};
use hdl_lib::{bits_for, mask};

pub fn run(kernel: &Kernel) -> Kernel {
    let ranges = Ranges::of(kernel);
    let patterns = Patterns::of(kernel, &ranges);
    rewrite(kernel, &mut Prove { ranges, patterns, definitions: Definitions::of(kernel), limits: Vec::new() })
}

struct Prove<'k> {
    ranges: Ranges,
    patterns: Patterns<'k>,
    definitions: Definitions,
    /// What is known of the counters of the open loops.
    limits: Vec<Limit>,
}

/// The fact that `index < end`.
struct Limit {
    index: Value,
    end: Value,
}

impl<'k> Pass<'k> for Prove<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Let { result, expr } if let Some(value) = self.decide(r, *result, expr) => {
                r.define(*result, value)
            }
            StmtKind::Loop(repeat) => {
                let outer = self.limits.len();
                repeat.counters.iter().for_each(|counter| self.add_limits(r.old, counter));
                self.copy(r, stmt);
                self.limits.truncate(outer);
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Prove<'_> {
    /// A counter that ends at a minimum, as that of a `zip` does, is below both its operands.
    fn add_limits(&mut self, kernel: &Kernel, counter: &Counter) {
        let mut ends = vec![counter.end];
        for _ in 0..MOST_PARTS {
            let Some(end) = ends.pop() else { return };
            self.limits.push(Limit { index: counter.index, end });
            let end = match self.definitions.operands(end, Operator::Bits { low: 0 }) {
                Some([source]) if self.ranges.get(source).bits() <= kernel.values.width(end) => source,
                _ => end,
            };
            if let Some([condition, a, b]) = self.definitions.operands(end, Operator::Select)
                && self.definitions.operands(condition, Operator::Less) == Some([a, b])
            {
                ends.extend([a, b]);
            }
            ends.extend(self.whole_of_tile(end));
        }
    }

    /// The `n` of a tile's end, `select(size < n - start, start + size, n)`, which is at most `n` if `start` is below
    /// it.
    fn whole_of_tile(&self, end: Value) -> Option<Value> {
        let [has_more, next, whole] = self.definitions.operands(end, Operator::Select)?;
        let [size, left] = self.definitions.operands(has_more, Operator::Less)?;
        let [total, start] = self.definitions.operands(left, Operator::Sub)?;
        let is_below = self.limits.iter().any(|limit| (limit.index, limit.end) == (start, whole));
        (total == whole && is_below && self.definitions.operands(next, Operator::Add) == Some([start, size]))
            .then_some(whole)
    }

    fn decide(&self, r: &mut Rewriter, result: Value, expr: &Expr) -> Option<Value> {
        if let Some(constant) = self.ranges.get(result).as_constant() {
            return Some(r.new.constant(constant, r.old.values.width(result)));
        }
        let (&Expr::Apply(operator, _), &[a, b]) = (expr, expr.operands()) else { return None };
        let (left, right) = (self.ranges.get(a), self.ranges.get(b));
        match operator {
            Operator::Less if self.limits.iter().any(|limit| self.follows_from(limit, a, b)) => Some(r.new.yes),
            Operator::Rem if left.max < right.min => Some(r.get(a)),
            Operator::And if mask(bits_for(left.max)) & !right.known_ones == 0 => Some(r.get(a)),
            _ => None,
        }
    }

    /// Whether `a < b` follows from `index < end`.
    fn follows_from(&self, limit: &Limit, a: Value, b: Value) -> bool {
        // How far `value` is above `base`, if that is constant and nothing wraps.
        let above = |base: Value, value: Value| {
            let distance = self.patterns.exact(base).distance_to(&self.patterns.exact(value))?;
            let range = self.ranges.get(base);
            range.min.checked_add_signed(distance).and(range.max.checked_add_signed(distance)).and(Some(distance))
        };
        above(limit.index, a).is_some_and(|left| above(limit.end, b).is_some_and(|right| left <= right))
    }
}
