//! Algebraic rules for arithmetic. None changes a bit of any result, on any path.
//!
//! Sums are kept as `(early terms + late terms) + constant`. Invariant parts then leave loops, recurrences stay
//! short, and neighbouring indices share a base. Shifts to the left are products until strength reduction.

use super::Builder;
use super::builder::Origin;
use crate::config::tuning::passes::LARGEST_MOVED_OFFSET;
use crate::ir::{Operator, Value};
use hdl_lib::arith::Format;
use hdl_lib::{mask, signed};

impl Builder {
    /// Puts a constant last, and otherwise the older value first, where the order is free.
    pub(super) fn sort_operands(&self, operator: Operator, operands: &mut [Value]) {
        use Operator::*;
        if matches!(operator, And | Or | Xor | Add | Mul | MulSigned | Equal | FloatAdd | FloatMul | FloatEqual) {
            operands.sort_by_key(|&operand| (self.as_constant(operand).is_some(), operand));
        }
    }

    /// A simpler value that equals the result. Not all operands are constants.
    pub(super) fn fold(&mut self, operator: Operator, operands: &[Value], width: u32) -> Option<Value> {
        use Operator::*;
        match (operator, operands) {
            (Not, &[a]) => self.definitions.operands(a, Not).map(|[inner]| inner),
            (And | Or | Xor, &[a, b]) => self.fold_logic(operator, a, b, width),
            (Equal | Less | LessSigned, &[a, b]) => self.fold_comparison(operator, a, b),
            (Select, &[condition, a, b]) => self.fold_select(condition, a, b),
            (Bits { low }, &[a]) => self.fold_bits(a, low.into(), width),
            (SignExtend, &[a]) => self.fold_sign_extension(a, width),
            (Concat, &[low, high]) => self.fold_concat(low, high, width),
            (Add, &[a, b]) => self.fold_add(a, b),
            (Sub, &[a, b]) => self.fold_sub(a, b, width),
            (Mul, &[a, b]) => self.fold_mul(a, b, width),
            (_, &[a, b]) => self.fold_by_constant(operator, a, self.as_constant(b)?, width),
            _ => None,
        }
    }

    /// `value` as a base plus a small constant that is not zero.
    fn small_offset(&self, value: Value) -> Option<(Value, u64)> {
        let (base, offset) = self.split_offset(value);
        let is_small = (1..=LARGEST_MOVED_OFFSET).contains(&signed(offset, self.width(value)).unsigned_abs());
        Some((base?, offset)).filter(|_| is_small)
    }

    /// As `small_offset`, where the constant is worth moving out past `other`. In a value that is fixed for the
    /// launch it costs nothing to leave it.
    fn movable_offset(&self, value: Value, other: Value) -> Option<(Value, u64)> {
        let is_fixed = |value| self.ranks[value].origin == Origin::Launch;
        self.small_offset(value).filter(|_| !is_fixed(value) || is_fixed(other))
    }

    fn fold_add(&mut self, a: Value, b: Value) -> Option<Value> {
        match (self.split_offset(a), self.as_constant(b)) {
            (_, Some(0)) => return Some(a),
            ((Some(base), offset @ 1..), Some(more)) => return Some(self.plus(base, offset.wrapping_add(more))),
            (_, Some(_)) => return self.join_fields(a, b),
            (_, None) => {}
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some((base, offset)) = self.movable_offset(a, b) {
                let sum = self.add(base, b);
                return Some(self.plus(sum, offset));
            }
            if let Some(mut terms) = self.definitions.operands(a, Operator::Add) {
                terms.sort_by_key(|&term| self.ranks[term]);
                let [early, late] = terms;
                if self.ranks[early].max(self.ranks[b]) < self.ranks[late] && self.as_constant(early).is_none() {
                    let early = self.add(early, b);
                    return Some(self.add(early, late));
                }
            }
        }
        self.join_fields(a, b).or_else(|| self.join_fields(b, a))
    }

    fn fold_sub(&mut self, a: Value, b: Value, width: u32) -> Option<Value> {
        if a == b {
            return Some(self.constant(0, width));
        }
        if let Some(constant) = self.as_constant(b) {
            return Some(self.plus(a, constant.wrapping_neg()));
        }
        if let Some([x, y]) = self.definitions.operands(a, Operator::Add).filter(|terms| terms.contains(&b)) {
            return Some(if x == b { y } else { x });
        }
        let (difference, offset) = match (self.movable_offset(a, b), self.movable_offset(b, a)) {
            (Some((base, offset)), _) => (self.sub(base, b), offset),
            (_, Some((base, offset))) => (self.sub(a, base), offset.wrapping_neg()),
            _ => return None,
        };
        Some(self.plus(difference, offset))
    }

    fn fold_mul(&mut self, a: Value, b: Value, width: u32) -> Option<Value> {
        let factor = self.as_constant(b).map(|factor| factor & mask(width));
        match factor {
            Some(0) => return Some(self.constant(0, width)),
            Some(1) => return Some(self.resize(a, width)),
            _ if self.width(a) != width || self.width(b) != width => return None,
            _ => {}
        }
        if let Some(factor) = factor
            && let Some([inner, first]) = self.definitions.operands(a, Operator::Mul)
            && let Some(first) = self.as_constant(first)
        {
            let factor = self.constant(first.wrapping_mul(factor), width);
            return Some(self.apply(Operator::Mul, &[inner, factor], width));
        }
        // `(x + 1) * n` shares its multiplier with `x * n`, and `1 * n` is computed earlier.
        let (late, early) = if self.ranks[a] >= self.ranks[b] { (a, b) } else { (b, a) };
        let (base, offset) = self.small_offset(late)?;
        (self.ranks[early] < self.ranks[late] || factor.is_some()).then(|| {
            let offset = signed(offset, width);
            let product = self.mul(base, early);
            let rest = self.times(early, offset.unsigned_abs());
            if offset < 0 { self.sub(product, rest) } else { self.add(product, rest) }
        })
    }

    fn fold_by_constant(&mut self, operator: Operator, a: Value, constant: u64, width: u32) -> Option<Value> {
        let distance = constant.min(64) as u32;
        let exponent = constant.trailing_zeros();
        Some(match operator {
            Operator::ShiftLeft => self.times(a, 1u64.unbounded_shl(distance)),
            Operator::ShiftRight => self.bits(a, distance, width),
            Operator::ShiftRightSigned => {
                let distance = distance.min(width - 1);
                let high = self.bits(a, distance, width - distance);
                self.resize_signed(high, width)
            }
            Operator::Div if constant.is_power_of_two() => self.bits(a, exponent, width),
            Operator::Rem if constant.is_power_of_two() => {
                let low_bits = self.constant(constant - 1, width);
                self.and(a, low_bits)
            }
            Operator::FloatDiv => {
                let reciprocal = self.constant(exact_reciprocal(constant, width)?, width);
                self.apply(Operator::FloatMul, &[a, reciprocal], width)
            }
            _ => return None,
        })
    }
}

/// One over a float that is a power of two, if both are normal. Product and quotient then round the same number.
fn exact_reciprocal(bits: u64, width: u32) -> Option<u64> {
    let fraction_bits = width - 1 - Format::of_width(width).exponent;
    let sign = bits & !mask(width - 1);
    let magnitude = bits & mask(width - 1);
    let exponent = magnitude >> fraction_bits;
    let twice_bias = mask(width - 1 - fraction_bits) - 1;
    let is_exact = magnitude & mask(fraction_bits) == 0 && (1..twice_bias).contains(&exponent);
    is_exact.then(|| sign | (twice_bias - exponent) << fraction_bits)
}
