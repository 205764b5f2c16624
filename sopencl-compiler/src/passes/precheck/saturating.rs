//! Builds the test of a slack's sign, with far less hardware than its whole value would take.
//!
//! The positive terms are compared with the negative ones. One of the two sums is *small*, below 2³⁴: a length, say. So
//! the other need be right only while it is small too, and may otherwise be any number that is not. A product of two
//! words then takes two multipliers of 18 bits, as it is not small if both factors have a high half.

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
    value_of: impl Fn(&mut Rewriter, Value) -> Value,
) -> Value {
    let [gains, losses] = [1, -1].map(|sign: i64| {
        let mut sum = r.new.constant(0, u64::BITS);
        for (product, coefficient) in slack.terms().filter(|&(product, it)| !product.is_empty() && sign * it > 0) {
            let factors: Vec<Value> = product.iter().map(|&value| value_of(r, value)).collect();
            let term = term(&mut r.new, &factors, coefficient.unsigned_abs());
            sum = r.new.add(sum, term);
        }
        sum
    });
    let constant = slack.constant_term();
    if constant < 0 {
        let losses = r.new.plus(losses, constant.unsigned_abs() - 1);
        return r.new.less(losses, gains);
    }
    let gains = r.new.plus(gains, constant as u64);
    let is_negative = r.new.less(gains, losses);
    r.new.not(is_negative)
}

/// The coefficient takes a sum for each of its set bits, and no multiplier.
fn term(new: &mut Builder, factors: &[Value], coefficient: u64) -> Value {
    let first = saturate(new, factors[0]);
    let product = factors[1..].iter().fold(first, |product, &factor| {
        let factor = saturate(new, factor);
        multiply(new, product, factor)
    });
    let zero = new.constant(0, u64::BITS);
    (0..u64::BITS).map(|bit| coefficient & 1 << bit).fold(zero, |sum, power| {
        let shifted = new.times(product, power);
        new.add(sum, shifted)
    })
}

/// The low bits of `value`, below one bit that tells if any other is set.
fn saturate(new: &mut Builder, value: Value) -> Value {
    let value = new.resize(value, u64::BITS);
    let low = new.resize(value, SMALL_BITS);
    let is_large = has_bits_from(new, value, SMALL_BITS);
    with_flag(new, low, is_large)
}

/// The factors are saturated, and so is the product.
fn multiply(new: &mut Builder, a: Value, b: Value) -> Value {
    let [a_low, b_low] = [a, b].map(|factor| {
        let low = new.resize(factor, HALF_BITS);
        new.resize(low, u64::BITS)
    });
    let [a_high, b_high] = [a, b].map(|factor| new.bits(factor, HALF_BITS, u64::BITS));
    let [a_is_long, b_is_long] = [a, b].map(|factor| has_bits_from(new, factor, HALF_BITS));
    let high = new.select(a_is_long, a_high, b_high);
    let other = new.select(a_is_long, b_low, a_low);
    let cross = new.mul(high, other);
    let lows = new.mul(a_low, b_low);

    let cross_low = new.resize(cross, HALF_BITS);
    let cross_low = new.resize(cross_low, u64::BITS);
    let carried = new.bits(lows, HALF_BITS, u64::BITS);
    let middle = new.add(cross_low, carried);
    let are_both_long = new.and(a_is_long, b_is_long);
    let overflows = [cross, middle].map(|part| has_bits_from(new, part, HALF_BITS));
    let is_large = new.any(overflows.into_iter().chain([are_both_long]));
    let [low, high] = [lows, middle].map(|part| new.resize(part, HALF_BITS));
    let small = new.concat(low, high);
    with_flag(new, small, is_large)
}

fn has_bits_from(new: &mut Builder, value: Value, low: u32) -> Value {
    let high = new.bits(value, low, u64::BITS - low);
    let is_zero = new.equals(high, 0);
    new.not(is_zero)
}

fn with_flag(new: &mut Builder, low: Value, is_large: Value) -> Value {
    let joined = new.concat(low, is_large);
    new.resize(joined, u64::BITS)
}
