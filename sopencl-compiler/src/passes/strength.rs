//! Replaces products and quotients with a constant by cheaper operations, and shortens dividers.
//!
//! ```text
//! a = mul x, 16             a = concat 0, x
//! b = mul x, 3        =>    b = add x, (concat 0, x)
//! c = div x, 10             c = (x + (x * 0x9999999a >> 32)) >> 4
//! ```

use super::rewrite::{Builder, Pass, Rewriter, rewrite};
use crate::analysis::Ranges;
use crate::config::tuning::passes::MOST_SHIFTED_TERMS;
use crate::ir::{Expr, Kernel, Operator, Stmt, StmtKind, Value, mnemonic};
use hdl_lib::{bits_for, signed};

pub fn run(kernel: &Kernel) -> Kernel {
    rewrite(kernel, &mut Strength { ranges: Ranges::of(kernel) })
}

struct Strength {
    ranges: Ranges,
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
        let bits = self.ranges.get(a).bits();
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

/// `x` has no more than `bits` significant bits.
fn reduce(new: &mut Builder, operator: Operator, x: Value, bits: u32, constant: u64, width: u32) -> Option<Value> {
    let quotient = match operator {
        Operator::Mul if constant.count_ones() <= MOST_SHIFTED_TERMS => return Some(multiply(new, x, constant, width)),
        Operator::Div | Operator::Rem => divide(new, x, bits, constant)?,
        Operator::DivSigned | Operator::RemSigned => divide_signed(new, x, signed(constant, width))?,
        _ => return None,
    };
    if matches!(operator, Operator::Div | Operator::DivSigned) {
        return Some(quotient);
    }
    // A remainder is smaller than its divisor, so the low bits of the difference are all of it.
    let is_signed = operator == Operator::RemSigned;
    let magnitude = if is_signed { signed(constant, width).unsigned_abs() } else { constant };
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
/// `2^bits * 2^-(bits + shift)`, which is at most `1 / divisor`. Gives nothing where the product needs over 64 bits.
fn divide(new: &mut Builder, x: Value, bits: u32, divisor: u64) -> Option<Value> {
    let width = new.width(x);
    let shift = bits_for(divisor - 1);
    if divisor.is_power_of_two() {
        return Some(new.bits(x, shift, width));
    }
    (bits <= 32).then(|| {
        let reciprocal = (1u128 << (bits + shift)) / u128::from(divisor) + 1;
        let x = new.resize(x, bits);
        let low_bits = new.constant(reciprocal as u64, bits);
        let product = new.apply(Operator::Mul, &[x, low_bits], 2 * bits);
        let high = new.bits(product, bits, bits + 1);
        let x = new.resize(x, bits + 1);
        let sum = new.add(x, high);
        new.bits(sum, shift, width)
    })
}

/// Divides the magnitudes.
fn divide_signed(new: &mut Builder, x: Value, divisor: i64) -> Option<Value> {
    let width = new.width(x);
    let is_negative = new.bits(x, width - 1, 1);
    let zero = new.constant(0, width);
    let negated = new.sub(zero, x);
    let magnitude = new.select(is_negative, negated, x);
    let quotient = divide(new, magnitude, width, divisor.unsigned_abs())?;
    let negated = new.sub(zero, quotient);
    Some(if divisor < 0 {
        new.select(is_negative, quotient, negated)
    } else {
        new.select(is_negative, negated, quotient)
    })
}
