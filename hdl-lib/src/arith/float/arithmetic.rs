//! Sums, products, quotients and roots, each rounded once.

use super::round::{Special, Unrounded};
use super::{Float, Format};
use crate::arith::bits::{Truncated, add_or_subtract, negate_if, pad_below};
use crate::arith::divide as integer;
use crate::arith::multiply::Multiplier;
use crate::mask;
use crate::netlist::Wire;

pub fn add<'h>(a: Wire<'h>, b: Wire<'h>) -> Wire<'h> {
    let (a, b) = (Float::unpack(a), Float::unpack(b));
    let format = a.format;
    let precision = a.format.precision();
    let swap = a.magnitude.less(b.magnitude).named("swap");
    // Both differences are ready by the time that `swap` is.
    let exponent = swap.mux(b.exponent, a.exponent);
    let distance = swap.mux(b.exponent - a.exponent, a.exponent - b.exponent);
    let (larger, smaller) = (swap.mux(b.significand, a.significand), swap.mux(a.significand, b.significand));

    // Two guard bits and a sticky one suffice: where more are lost, the sum has at most two leading zeros.
    let aligned = Truncated::exact(pad_below(smaller, 2)).shift_right(distance, precision + 2);
    let opposed = (a.sign ^ b.sign).named("opposed");
    let with_carry = |term: Wire<'h>| term.resize(precision + 4);
    let sum = add_or_subtract(with_carry(pad_below(larger, 3)), with_carry(aligned.jammed()), !opposed);

    let special = Special {
        nan: a.is_nan | b.is_nan | (a.is_infinite & b.is_infinite & opposed),
        infinite: a.is_infinite | b.is_infinite,
        zero: sum.is(0),
    };
    let sign = swap.mux(b.sign, a.sign) & !(special.zero & opposed);
    let sum = Unrounded { format, headroom: exponent, significand: Truncated::exact(sum) };
    sum.normalize(precision + 1).pack(sign, special)
}

/// The exact product, with its sign and its special cases.
fn product<'h>(a: Float<'h>, b: Float<'h>, multiplier: Multiplier) -> (Unrounded<'h>, Wire<'h>, Special<'h>) {
    let format = a.format;
    let bits = multiplier.unsigned(a.significand, b.significand, 2 * format.precision());
    let headroom = a.wide_exponent() + (b.wide_exponent() - format.bias());
    let (infinite, zero) = (a.is_infinite | b.is_infinite, a.is_zero | b.is_zero);
    let special = Special { nan: a.is_nan | b.is_nan | (infinite & zero), infinite, zero };
    (Unrounded { format, headroom, significand: Truncated::exact(bits) }, a.sign ^ b.sign, special)
}

pub fn multiply<'h>(a: Wire<'h>, b: Wire<'h>, multiplier: Multiplier) -> Wire<'h> {
    let (a, b) = if a.as_constant().is_some() { (b, a) } else { (a, b) };
    let (a, b) = (Float::unpack(a), Float::unpack(b));
    let (product, sign, special) = product(a, b, multiplier);
    // Only one operand's leading zeros count: the product of two subnormals rounds to zero.
    let smaller = b.significand.top_bit().mux(a.significand, b.significand);
    let (_, zeros) = Truncated::exact(smaller).normalize(a.format.fraction, None, 0);
    product.scale(zeros, a.format.fraction).pack(sign, special)
}

/// The product stays put above two guard bits, and the addend shifts down to it from two bits above its top.
///
/// An addend that belongs higher still stays there: the product is then below a quarter of its last place either way.
pub fn multiply_add<'h>(a: Wire<'h>, b: Wire<'h>, c: Wire<'h>, multiplier: Multiplier) -> Wire<'h> {
    let c = Float::unpack(c);
    let (product, product_sign, of_product) = product(Float::unpack(a), Float::unpack(b), multiplier);
    let format = c.format;
    let precision = c.format.precision();
    let window = 3 * precision + 4;

    let top_exponent = product.headroom + u64::from(precision + 3);
    let distance = top_exponent - c.wide_exponent();
    let addend_leads = (distance.top_bit() | of_product.zero).named("addend_leads");
    let distance = addend_leads.mux(distance.like(0), distance);
    let addend = Truncated::exact(c.significand).top(window).shift_right(distance, window).jammed();

    let opposed = (product_sign ^ c.sign).named("opposed");
    let with_sign = |term: Wire<'h>| term.resize(window + 2);
    let sum = add_or_subtract(with_sign(pad_below(product.significand.bits, 3)), with_sign(addend), !opposed);
    let magnitude = negate_if(sum.top_bit(), sum.slice(0, window + 1));

    let special = Special {
        nan: of_product.nan | c.is_nan | (of_product.infinite & c.is_infinite & opposed),
        infinite: of_product.infinite | c.is_infinite,
        zero: sum.is(0),
    };
    let finite_sign = special.zero.mux(product_sign & c.sign, product_sign ^ sum.top_bit());
    let sign = special.infinite.mux(c.is_infinite.mux(c.sign, product_sign), finite_sign);
    let headroom = addend_leads.mux(c.wide_exponent(), top_exponent) - 1;
    Unrounded { format, headroom, significand: Truncated::exact(magnitude) }.normalize(window).pack(sign, special)
}

pub fn divide<'h>(a: Wire<'h>, b: Wire<'h>, multiplier: Multiplier) -> Wire<'h> {
    let hw = a.builder();
    let format = Format::of_width(a.width());
    if let Some(reciprocal) = b.as_constant().and_then(|bits| exact_reciprocal(format, bits)) {
        return multiply(a, b.like(reciprocal), multiplier);
    }
    let (a, b) = (Float::unpack(a), Float::unpack(b));
    let ((a_exponent, dividend), (b_exponent, divisor)) = (a.normalized(), b.normalized());
    let lower = pad_below(dividend.bit(0), format.precision() + 1);
    let integer::Division { quotient, remainder } = integer::long_division(dividend.above(1), lower, divisor);

    let (infinite, zero) = (a.is_infinite | b.is_zero, a.is_zero | b.is_infinite);
    let special = Special { nan: a.is_nan | b.is_nan | (infinite & zero), infinite, zero };
    let headroom = a_exponent - (b_exponent - (format.bias() - 1));
    let significand = Truncated { bits: quotient, sticky: remainder.any_set() };
    Unrounded { format, headroom, significand }.scale(hw.constant(0, 0), 0).pack(a.sign ^ b.sign, special)
}

/// The reciprocal of a power of two, where both are normal.
fn exact_reciprocal(format: Format, bits: u64) -> Option<u64> {
    let field = bits >> format.fraction & format.special_exponent();
    let is_exact = bits & mask(format.fraction) == 0 && (1..2 * format.bias()).contains(&field);
    is_exact.then(|| bits ^ (field ^ (2 * format.bias() - field)) << format.fraction)
}

pub fn square_root(a: Wire<'_>) -> Wire<'_> {
    let hw = a.builder();
    let a = Float::unpack(a);
    let format = a.format;
    let (exponent, significand) = a.normalized();
    let doubled_headroom = exponent + (format.bias() - 2);
    let radicand = doubled_headroom.bit(0).mux(pad_below(significand, 1), significand.resize(format.precision() + 1));
    // A root never lies halfway between two floats, so one whose guard bit is set has more bits below.
    let root = Truncated { bits: integer::square_root(radicand, format.precision() + 1), sticky: hw.bit(true) };
    let special = Special { nan: a.is_nan | (a.sign & !a.is_zero), infinite: a.is_infinite, zero: a.is_zero };
    Unrounded { format, headroom: doubled_headroom.slice(1, format.exponent), significand: root }.pack(a.sign, special)
}
