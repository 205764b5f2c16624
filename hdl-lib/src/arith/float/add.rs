//! Sums, alone and fused with a product.

use super::multiply::Product;
use super::round::{Reach, Special, Unrounded};
use super::{Float, Format};
use crate::arith::bits::{Truncated, add_or_subtract, negate_if, pad_below, shift_distance};
use crate::arith::multiply::Multiplier;
use crate::arith::normalize::Normalizer;
use crate::bits_for;
use crate::netlist::Wire;

/// The operands are put in order first, so that only the larger decides the sign and the special cases.
pub fn add<'h>(a: Wire<'h>, b: Wire<'h>) -> Wire<'h> {
    let hw = a.builder();
    let format = Format::of_width(a.width());
    let precision = format.precision();
    let (a, b) = (Float::unpack(a), Float::unpack(b));
    // The exponents are subtracted both ways at once, so that their distance need not wait for the order.
    let difference =
        |x: Float<'h>, y: Float<'h>| x.exponent.resize(format.exponent + 1) - y.exponent.resize(format.exponent + 1);
    let (a_over_b, b_over_a) = (difference(a, b), difference(b, a));
    let (is_a_lower, is_b_lower) = (a_over_b.top_bit(), b_over_a.top_bit());
    // Of two that cancel, the positive one counts as the larger, since their sum is +0.
    let rank = |float: Float<'h>| hw.concat([!float.sign, float.significand]);
    let swap = rank(a).less(rank(b)).mux(!is_b_lower, is_a_lower).named("swap");
    let (larger, smaller) = (Float::pick(swap, b, a), Float::pick(swap, a, b));
    let opposed = (a.sign ^ b.sign).named("opposed");

    // Two guard bits and a sticky one suffice: where more are lost, the sum has at most two leading zeros.
    let narrowed = |difference: Wire<'h>| shift_distance(difference.resize(format.exponent), precision + 2);
    let distance = is_a_lower.mux(narrowed(b_over_a), narrowed(a_over_b)).named("distance");
    let aligned = Truncated::exact(pad_below(smaller.significand, 2)).shift_right(distance);
    let with_carry = |term: Wire<'h>| term.resize(precision + 4);
    let sum = add_or_subtract(with_carry(pad_below(larger.significand, 3)), with_carry(aligned.jammed()), !opposed);

    let nan = larger.is_nan | (larger.is_special & (opposed & !(is_a_lower | is_b_lower)));
    let special = Special { nan, infinite: larger.is_special, zero: hw.bit(false) };
    let significand = Truncated { bits: sum.above(1), sticky: aligned.sticky };
    let reach = Reach { left: if opposed.as_constant() == Some(0) { 1 } else { precision + 1 }, right: 0 };
    Unrounded { format, headroom: larger.exponent, offset: 0, significand, reach }.round(larger.sign, special)
}

/// The product stays put above two guard bits, and the addend shifts down to it from two bits above its top.
///
/// An addend that belongs higher still stays there: the product is then below a quarter of its last place either way.
pub fn multiply_add<'h>(a: Wire<'h>, b: Wire<'h>, c: Wire<'h>, multiplier: Multiplier) -> Wire<'h> {
    let c = Float::unpack(c);
    let product = Product::of(Float::unpack(a), Float::unpack(b), multiplier);
    let format = c.format;
    let precision = c.format.precision();
    let window = 3 * precision + 4;

    let top_exponent = product.exponents + (product.offset + i64::from(precision + 3)) as u64;
    let distance = top_exponent - c.wide_exponent();
    let addend_leads = (distance.top_bit() | product.special.zero).named("addend_leads");
    let distance = addend_leads.mux(distance.like(0), distance);
    let addend = Truncated::exact(c.significand).top(window).shift_right(distance).jammed();

    let opposed = (product.sign ^ c.sign).named("opposed");
    let with_sign = |term: Wire<'h>| term.resize(window + 2);
    let aligned = Truncated::exact(product.bits).top(2 * precision + 3).bits;
    let sum = add_or_subtract(with_sign(aligned), with_sign(addend), !opposed);
    let magnitude = negate_if(sum.top_bit(), sum.slice(0, window + 1));

    let special = Special {
        nan: product.special.nan | c.is_nan | (product.special.infinite & c.is_infinite & opposed),
        infinite: product.special.infinite | c.is_infinite,
        zero: sum.is(0),
    };
    let finite_sign = special.zero.mux(product.sign & c.sign, product.sign ^ sum.top_bit());
    let sign = special.infinite.mux(c.is_infinite.mux(c.sign, product.sign), finite_sign);
    let headroom = addend_leads.mux(c.wide_exponent(), top_exponent) - 1;

    // Cancellation may bring back what seems too large, so all but the last step comes before the test for that.
    let mut normalizer = Normalizer::new(Truncated::exact(magnitude), 0, bits_for(window.into()), Some(headroom));
    let headroom = headroom - pad_below(normalizer.shift_down_to(1, precision + 1), 1).resize(headroom.width());
    let (significand, reach) = (normalizer.top(precision + 2), Reach { left: 1, right: 0 });
    Unrounded { format, headroom, offset: 0, significand, reach }.round(sign, special)
}
