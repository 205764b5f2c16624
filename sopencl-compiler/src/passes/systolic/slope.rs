//! How a value of a nest changes along a direction, such as one step of `k`, or one step from `k` to `i`.

use super::nest::{Nest, sources};
use crate::analysis::{Polynomial, Ranges};
use crate::config::tuning::systolic::{LONGEST_SIDE, LONGEST_SLIDE_STEP};
use crate::ir::{Expr, Operator, StmtKind, Value};
use hdl_lib::{mask, signed};
use std::collections::HashMap;

/// The change of each value for a step in one direction, modulo two to its width. Nothing if that is not known.
pub struct Slopes(HashMap<Value, Option<Polynomial>>);

impl Slopes {
    /// The stride of each value along `dimension`, if nothing wraps. It serves only to choose.
    pub fn guessed(nest: &Nest<'_>, dimension: usize) -> Self {
        Self::new(nest, &[(dimension, 1)], |_, _| true)
    }

    /// For a step that adds so much to each of some dimensions. It holds for any words, even a tile beyond the counters'
    /// bounds, since it sees only through wrapping arithmetic and the widening of a counter that is far from wrapping.
    pub fn exact(nest: &Nest<'_>, direction: &[(usize, i64)], far_from_wrapping: &[Value]) -> Self {
        Self::new(nest, direction, |operator, value| {
            operator != Operator::SignExtend && far_from_wrapping.contains(&value)
        })
    }

    fn new(nest: &Nest<'_>, direction: &[(usize, i64)], widens: impl Fn(Operator, Value) -> bool) -> Self {
        let values = &nest.kernel.values;
        let step = |&(dimension, step): &(usize, i64)| (nest.counters[dimension].index, Some(constant(step)));
        let mut slopes = Self(direction.iter().map(step).collect());
        let whole = |value: Value| match values.as_constant(value) {
            Some(bits) => constant(signed(bits, values.width(value))),
            None => Polynomial::value(value, u64::BITS),
        };
        for stmt in &nest.stmts {
            if sources(&stmt.kind).into_iter().all(|source| slopes.is_flat(source)) {
                continue;
            }
            let slope = || {
                let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind else { return None };
                let keeps_width = |operand: Value| values.width(operand) >= values.width(*result);
                match (operator, &operands[..]) {
                    // It goes round, as a remainder does.
                    (Operator::Bits { .. }, &[a]) if values.width(*result) < values.width(a).min(u32::BITS) => None,
                    (Operator::Add, &[a, b]) => Some(slopes.get(a)?.plus(&slopes.get(b)?, 1)),
                    (Operator::Sub, &[a, b]) => Some(slopes.get(a)?.minus(&slopes.get(b)?)),
                    (Operator::Mul, &[a, b]) if keeps_width(a) && keeps_width(b) => {
                        let (moving, still) = if slopes.is_flat(b) { (a, b) } else { (b, a) };
                        Some(slopes.get(moving)?.times(&whole(still)))
                            .filter(|it| slopes.is_flat(still) && it.is_small())
                    }
                    (Operator::Bits { low: 0 } | Operator::SignExtend, &[a])
                        if keeps_width(a) || widens(*operator, a) =>
                    {
                        slopes.get(a)
                    }
                    (Operator::Concat, &[low, high]) if slopes.is_flat(low) || widens(*operator, low) => {
                        Some(slopes.get(low)?.plus(&slopes.get(high)?, 1 << values.width(low)))
                    }
                    _ => None,
                }
            };
            let slope = slope();
            stmt.kind.for_each_result(|&result| _ = slopes.0.insert(result, slope.clone()));
        }
        slopes
    }

    fn get(&self, value: Value) -> Option<Polynomial> {
        self.0.get(&value).cloned().unwrap_or_else(|| Some(constant(0)))
    }

    pub fn is_flat(&self, value: Value) -> bool {
        self.0.get(&value).is_none_or(|slope| slope.as_ref().is_some_and(Polynomial::is_zero))
    }

    pub fn constant(&self, value: Value) -> Option<i64> {
        self.get(value)?.as_constant()
    }
}

fn constant(constant: i64) -> Polynomial {
    Polynomial::constant(constant, u64::BITS)
}

/// Whether the counter `index` can run on through any window without wrapping.
pub fn has_room(nest: &Nest<'_>, ranges: &Ranges, index: Value) -> bool {
    let window = u64::from(LONGEST_SIDE) * (LONGEST_SLIDE_STEP.unsigned_abs() + 2);
    ranges.get(index).max.saturating_add(window) <= mask(nest.kernel.values.width(index))
}
