//! Replaces products and quotients with a constant by cheaper operations, and shortens dividers.
//!
//! ```text
//! a = mul x, 16             a = concat 0, x
//! b = mul x, 3        =>    b = add x, (concat 0, x)
//! c = div x, 10             c = (x + (x * 0x9999999a >> 32)) >> 4
//! ```

use super::rewrite::{Builder, Pass, Rewriter, rewrite};
use crate::analysis::{Ranges, SignedRanges};
use crate::config::tuning::passes::{MOST_SHIFTED_TERMS, QUOTIENT_DIGIT_BITS};
use crate::ir::{Expr, Kernel, Operator, Stmt, StmtKind, Value, mnemonic};
use hdl_lib::{bits_for, signed};

pub fn run(kernel: &Kernel) -> Kernel {
    let ranges = Ranges::of(kernel);
    rewrite(kernel, &mut Strength { signed: SignedRanges::of(kernel, &ranges), ranges })
}

struct Strength {
    ranges: Ranges,
    signed: SignedRanges,
}

impl<'k> Pass<'k> for Strength {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        if let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind
            && let [a, b] = operands[..]
            && let Some(value) = self.cheaper(r, *operator, a, b, r.old.values.width(*result))
        {
            log::debug!("{}: replaces `{}` by cheaper operations", stmt.site, mnemonic(operator));
            return r.define(*result, value);
        }
        self.copy(r, stmt);
    }
}

impl Strength {
    /// What replaces `operator` of the old values `a` and `b`, if anything does.
    fn cheaper(&self, r: &mut Rewriter, operator: Operator, a: Value, b: Value, width: u32) -> Option<Value> {
        let x = r.get(a);
        let y = r.get(b);
        let is_signed = matches!(operator, Operator::DivSigned | Operator::RemSigned);
        let bits = if is_signed { self.signed.bits(a) } else { self.ranges.get(a).bits() };
        if let Some(constant @ 1..) = r.old.values.as_constant(b)
            && let Some(value) = reduce(&mut r.new, operator, x, bits, constant, width)
        {
            return Some(value);
        }
        (matches!(operator, Operator::Div | Operator::Rem) && bits < self.ranges.get(b).bits()).then(|| {
            let value = divide_short(&mut r.new, operator, x, y, bits);
            r.new.resize(value, width)
        })
    }
}

/// `x` has no more than `bits` significant bits, with its sign if the operator reads one.
fn reduce(new: &mut Builder, operator: Operator, x: Value, bits: u32, constant: u64, width: u32) -> Option<Value> {
    let is_signed = matches!(operator, Operator::DivSigned | Operator::RemSigned);
    let magnitude = if is_signed { signed(constant, width).unsigned_abs() } else { constant };
    let quotient = match operator {
        Operator::Rem | Operator::RemSigned if bits > 32 && !magnitude.is_power_of_two() => {
            return Some(wide_remainder(new, x, bits, magnitude, is_signed));
        }
        Operator::Mul if constant.count_ones() <= MOST_SHIFTED_TERMS => return Some(multiply(new, x, constant, width)),
        Operator::Div | Operator::Rem => divide(new, x, bits, constant),
        Operator::DivSigned | Operator::RemSigned => divide_signed(new, x, bits, signed(constant, width)),
        _ => return None,
    };
    if matches!(operator, Operator::Div | Operator::DivSigned) {
        return Some(quotient);
    }
    // A remainder is smaller than its divisor, so the low bits of the difference are all of it.
    let needed = (bits_for(magnitude - 1) + u32::from(is_signed)).clamp(1, width);
    let x = new.resize(x, needed);
    let product = multiply(new, quotient, constant, needed);
    let remainder = new.sub(x, product);
    Some(if is_signed { new.resize_signed(remainder, width) } else { new.resize(remainder, width) })
}

/// A divider needs only the `bits` of the dividend, as a divisor with more is simply larger.
fn divide_short(new: &mut Builder, operator: Operator, dividend: Value, divisor: Value, bits: u32) -> Value {
    let dividend = new.resize(dividend, bits);
    let short = new.resize(divisor, bits);
    let largest = new.constant(hdl_lib::mask(bits), new.width(divisor));
    let is_larger = new.less(largest, divisor);
    let usual = new.apply(operator, &[dividend, short], bits);
    let trivial = if operator == Operator::Div { new.constant(0, bits) } else { dividend };
    new.select(is_larger, trivial, usual)
}

fn multiply(new: &mut Builder, x: Value, factor: u64, width: u32) -> Value {
    if factor.count_ones() > MOST_SHIFTED_TERMS {
        let factor = new.constant(factor, bits_for(factor));
        return new.apply(Operator::Mul, &[x, factor], width);
    }
    let mut sum = new.constant(0, width);
    for distance in (0..width).filter(|distance| factor >> distance & 1 == 1) {
        let mut shifted = new.resize(x, width - distance);
        if distance > 0 {
            let zeros = new.constant(0, distance);
            shifted = new.concat(zeros, shifted);
        }
        sum = new.add(sum, shifted);
    }
    sum
}

/// Multiplies by the reciprocal, rounded up to `bits + 1` bits, whose top bit is added apart. The error is below
/// `2^bits * 2^-(bits + shift)`, which is at most `1 / divisor`.
fn divide(new: &mut Builder, x: Value, bits: u32, divisor: u64) -> Value {
    let width = new.width(x);
    let shift = bits_for(divisor - 1);
    if divisor.is_power_of_two() {
        return new.bits(x, shift, width);
    }
    if bits > 32 {
        let quotient = divide_by_digits(new, x, bits, divisor).0;
        return new.resize(quotient, width);
    }
    let reciprocal = (1u128 << (bits + shift)) / u128::from(divisor) + 1;
    let x = new.resize(x, bits);
    let low_bits = new.constant(reciprocal as u64, bits);
    let product = new.apply(Operator::Mul, &[x, low_bits], 2 * bits);
    let high = new.bits(product, bits, bits + 1);
    let x = new.resize(x, bits + 1);
    let sum = new.add(x, high);
    new.bits(sum, shift, width)
}

/// The quotient and the remainder, by long division. One product for all of a wide dividend would take up to 16 DSP
/// blocks, where each digit takes one.
///
/// A digit of `k` bits is guessed from the top `k + 2` bits of the remainder so far and of the reciprocal, after Barrett.
/// Each of the two cuts loses less than a half, so the guess is right or one too small.
fn divide_by_digits(new: &mut Builder, x: Value, bits: u32, divisor: u64) -> (Value, Value) {
    let divisor_bits = bits_for(divisor);
    let mut left = (bits + 1).saturating_sub(divisor_bits);
    let mut remainder = new.bits(x, left, divisor_bits - 1);
    let mut quotient = None;
    while left > 0 {
        let k = left.div_ceil(left.div_ceil(QUOTIENT_DIGIT_BITS));
        left -= k;
        let next = new.bits(x, left, k);
        let partial = new.concat(next, remainder);
        let top = new.bits(partial, divisor_bits - 2, k + 2);
        let reciprocal = new.constant(((1u128 << (divisor_bits + k + 1)) / u128::from(divisor)) as u64, k + 2);
        let product = new.apply(Operator::Mul, &[top, reciprocal], 2 * k + 3);
        let guess = new.bits(product, k + 3, k);

        let rest_bits = (divisor_bits + 1).min(new.width(partial));
        let taken = multiply(new, guess, divisor, rest_bits);
        let partial = new.resize(partial, rest_bits);
        let rest = new.sub(partial, taken);
        let divisor = new.constant(divisor, rest_bits);
        let is_right = new.less(rest, divisor);
        let (corrected, one_more) = (new.sub(rest, divisor), new.plus(guess, 1));
        let rest = new.select(is_right, rest, corrected);
        remainder = new.resize(rest, divisor_bits);
        let digit = new.select(is_right, guess, one_more);
        quotient = Some(quotient.map_or(digit, |upper| new.concat(digit, upper)));
    }
    (quotient.unwrap_or(new.no), remainder)
}

/// Divides the magnitudes.
fn divide_signed(new: &mut Builder, x: Value, bits: u32, divisor: i64) -> Value {
    let is_negative = new.bits(x, bits - 1, 1);
    let magnitude = negate_if(new, is_negative, x);
    let quotient = divide(new, magnitude, bits, divisor.unsigned_abs());
    let differ = if divisor < 0 { new.not(is_negative) } else { is_negative };
    negate_if(new, differ, quotient)
}

/// The remainder of a wide dividend comes out of its long division, with no further product.
fn wide_remainder(new: &mut Builder, x: Value, bits: u32, divisor: u64, is_signed: bool) -> Value {
    let is_negative = if is_signed { new.bits(x, bits - 1, 1) } else { new.no };
    let magnitude = negate_if(new, is_negative, x);
    let remainder = divide_by_digits(new, magnitude, bits, divisor).1;
    let remainder = new.resize(remainder, new.width(x));
    negate_if(new, is_negative, remainder)
}

fn negate_if(new: &mut Builder, condition: Value, x: Value) -> Value {
    let zero = new.constant(0, new.width(x));
    let negated = new.sub(zero, x);
    new.select(condition, negated, x)
}
