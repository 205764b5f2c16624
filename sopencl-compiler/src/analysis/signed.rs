//! The bounds of every value as a signed number.
//!
//! [`Ranges`] reads words as unsigned, so a small number of either sign, such as the difference of two bytes, may be
//! any word to it. Here that difference lies in `-255..=255`, and so takes nine bits.
//!
//! The invariant is that a value, read in two's complement at its own width, lies within its bounds on every path. Each
//! rule works out the result in whole numbers, and counts only if that fits the width, so that nothing has wrapped.
//! Every other value, a carried one too, has the bounds that its range gives. So one walk finds them all.

use super::{Range, Ranges};
use crate::ir::{Expr, Kernel, Operator, StmtKind, Value, Values, walk};
use cranelift_entity::EntityRef;
use hdl_lib::{bits_for, signed};

pub struct SignedRanges(Vec<Interval>);

#[derive(Clone, Copy)]
struct Interval {
    min: i128,
    max: i128,
}

impl SignedRanges {
    pub fn of(kernel: &Kernel, ranges: &Ranges) -> Self {
        let values = &kernel.values;
        let mut all = Self(values.keys().map(|value| Interval::of(ranges.get(value), values.width(value))).collect());
        walk(&kernel.body, &mut |stmt| {
            let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind else { return };
            let width = values.width(*result);
            if let Some(exact) = all.apply(values, ranges, *operator, operands, width).filter(|it| it.bits() <= width) {
                let known = &mut all.0[result.index()];
                // They can be apart only in code that never runs, where any answer is right.
                let min = exact.min.clamp(known.min, known.max);
                *known = Interval { min, max: exact.max.clamp(min, known.max) };
            }
        });
        all
    }

    /// The fewest low bits that give `value` again when they are extended with their sign.
    pub fn bits(&self, value: Value) -> u32 {
        self.0[value.index()].bits()
    }

    /// A whole number that equals the result modulo two to the `width`.
    fn apply(
        &self,
        values: &Values,
        ranges: &Ranges,
        operator: Operator,
        operands: &[Value],
        width: u32,
    ) -> Option<Interval> {
        use Operator::*;
        let get = |value: Value| self.0[value.index()];
        // As an operand that is extended with zeros to `needed` bits.
        let padded = |value: Value, needed: u32| match ranges.get(value) {
            _ if values.width(value) >= needed => get(value),
            Range { min, max, .. } => Interval { min: min.into(), max: max.into() },
        };
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let (a, b) = (get(first), get(last));
        Some(match operator {
            Not => Interval { min: !a.max, max: !a.min },
            And | Or | Xor => Interval::any(a.bits().max(b.bits())),
            Add => Interval { min: a.min + b.min, max: a.max + b.max },
            Sub => Interval { min: a.min - b.max, max: a.max - b.min },
            Mul => padded(first, width).times(padded(last, width))?,
            MulSigned => a.times(b)?,
            DivSigned => Interval::within(a.magnitude().max(1)),
            RemSigned if b.min > 0 || b.max < 0 => Interval::within(a.magnitude().min(b.magnitude() - 1)),
            RemSigned => Interval::within(a.magnitude()),
            ShiftRightSigned => Interval { min: a.min.min(0), max: a.max.max(-1) },
            Select => Interval { min: get(operands[1]).min.min(b.min), max: get(operands[1]).max.max(b.max) },
            SignExtend => a,
            Bits { low } => {
                let whole = padded(first, u32::from(low) + width);
                Interval { min: whole.min >> low, max: whole.max >> low }
            }
            Concat => {
                let (low, shift) = (padded(first, width), values.width(first));
                Interval { min: (b.min << shift) + low.min, max: (b.max << shift) + low.max }
            }
            _ => return None,
        })
    }
}

impl Interval {
    fn any(width: u32) -> Self {
        let half = 1 << width.saturating_sub(1);
        Self { min: -half, max: half - 1 }
    }

    fn within(magnitude: i128) -> Self {
        Self { min: -magnitude, max: magnitude }
    }

    fn of(range: Range, width: u32) -> Self {
        let [min, max] = [range.min, range.max].map(|word| i128::from(signed(word, width)));
        if (min < 0) == (max < 0) { Self { min, max } } else { Self::any(width) }
    }

    fn magnitude(self) -> i128 {
        self.max.max(-self.min)
    }

    fn bits(self) -> u32 {
        u64::try_from(self.max.max(!self.min)).map_or(u32::MAX, |largest| bits_for(largest) + 1)
    }

    fn times(self, other: Self) -> Option<Self> {
        let [a, b] = [self.min, self.max];
        let [c, d] = [other.min, other.max];
        let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
        Some(Self { min: corners.into_iter().min()?, max: corners.into_iter().max()? })
    }
}
