//! Builds the test of a slack's sign, in words of 64 bits.
//!
//! The positive terms are compared with the negative ones. One of the two sums is *small*, below 2³⁴: a length, say. So
//! the other need be right only while it is small too, and may otherwise be any number that is not. Where ranges show
//! that a sum or a product could wrap, its operands are first *saturated* to such a number of 35 bits.

use crate::analysis::{Polynomial, Ranges};
use crate::ir::Value;
use crate::passes::rewrite::{Builder, Rewriter};

const HALF_BITS: u32 = 17;
const SMALL_BITS: u32 = 2 * HALF_BITS;

/// Whether [`is_not_negative`] is right for `slack`.
pub fn is_exact(slack: &Polynomial, ranges: &Ranges) -> bool {
    let is_small = |sign: i64| {
        let largest = |(product, coefficient): (&[Value], i64)| {
            let factors = product.iter().map(|&value| ranges.get(value).max);
            factors.fold((sign * coefficient).max(0) as u64, u64::saturating_mul)
        };
        slack.terms().map(largest).fold(0, u64::saturating_add) < 1 << SMALL_BITS
    };
    is_small(1) || is_small(-1)
}

/// `value_of` gives the new value for each old one in `slack`.
pub fn is_not_negative(
    r: &mut Rewriter,
    slack: &Polynomial,
    ranges: &Ranges,
    value_of: impl Fn(&mut Rewriter, Value) -> Value,
) -> Value {
    let [gains, losses] = [1, -1].map(|sign: i64| {
        let mut sum = Bounded::constant(&mut r.new, 0);
        for (product, coefficient) in slack.terms().filter(|&(product, it)| !product.is_empty() && sign * it > 0) {
            let mut term = Bounded::constant(&mut r.new, 1);
            for &factor in product {
                let value = value_of(r, factor);
                let factor = Bounded { value: r.new.resize(value, u64::BITS), most: ranges.get(factor).max };
                term = term.times(&mut r.new, factor);
            }
            let term = term.scaled(&mut r.new, coefficient.unsigned_abs());
            sum = sum.plus(&mut r.new, term);
        }
        sum
    });
    let new = &mut r.new;
    let constant = slack.constant_term();
    if constant < 0 {
        let margin = Bounded::constant(new, constant.unsigned_abs() - 1);
        let losses = losses.plus(new, margin);
        return new.less(losses.value, gains.value);
    }
    let margin = Bounded::constant(new, constant as u64);
    let gains = gains.plus(new, margin);
    let is_negative = new.less(gains.value, losses.value);
    new.not(is_negative)
}

/// A value of 64 bits, and the most that it can be.
#[derive(Clone, Copy)]
struct Bounded {
    value: Value,
    most: u64,
}

impl Bounded {
    fn constant(new: &mut Builder, number: u64) -> Self {
        Self { value: new.constant(number, u64::BITS), most: number }
    }

    fn plus(self, new: &mut Builder, other: Self) -> Self {
        let [a, b] = match self.most.checked_add(other.most) {
            Some(_) => [self, other],
            None => [self.saturated(new), other.saturated(new)],
        };
        Self { value: new.add(a.value, b.value), most: a.most + b.most }
    }

    fn times(self, new: &mut Builder, other: Self) -> Self {
        if let Some(most) = self.most.checked_mul(other.most) {
            return Self { value: new.mul(self.value, other.value), most };
        }
        // Saturated factors wrap only if both are long, and then their product is surely not small.
        let [a, b] = [self, other].map(|factor| factor.saturated(new).value);
        let product = new.mul(a, b);
        let [a_is_long, b_is_long] = [a, b].map(|factor| has_bits_from(new, factor, HALF_BITS));
        let are_both_long = new.and(a_is_long, b_is_long);
        let overflows = has_bits_from(new, product, SMALL_BITS);
        let is_large = new.or(are_both_long, overflows);
        Self::with_flag(new, product, is_large)
    }

    /// The coefficient takes a sum for each of its set bits, and no multiplier.
    fn scaled(self, new: &mut Builder, coefficient: u64) -> Self {
        let base = if self.most.checked_mul(coefficient).is_some() { self } else { self.saturated(new) };
        let zero = new.constant(0, u64::BITS);
        let value = (0..u64::BITS).map(|bit| coefficient & 1 << bit).fold(zero, |sum, power| {
            let shifted = new.times(base.value, power);
            new.add(sum, shifted)
        });
        Self { value, most: base.most * coefficient }
    }

    fn saturated(self, new: &mut Builder) -> Self {
        if self.most < 2 << SMALL_BITS {
            return self;
        }
        let is_large = has_bits_from(new, self.value, SMALL_BITS);
        Self::with_flag(new, self.value, is_large)
    }

    /// The low bits of `value`, below one bit that tells if it is not small.
    fn with_flag(new: &mut Builder, value: Value, is_large: Value) -> Self {
        let low = new.resize(value, SMALL_BITS);
        let joined = new.concat(low, is_large);
        Self { value: new.resize(joined, u64::BITS), most: (2 << SMALL_BITS) - 1 }
    }
}

fn has_bits_from(new: &mut Builder, value: Value, low: u32) -> Value {
    let high = new.bits(value, low, u64::BITS - low);
    let is_zero = new.equals(high, 0);
    new.not(is_zero)
}
