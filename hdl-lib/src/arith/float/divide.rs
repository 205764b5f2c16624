//! Quotients and square roots, a dozen bits at a time.
//!
//! Long division takes a row of adders for each bit. Here a DSP block guesses a wide digit, as the remainder times an
//! estimate of the reciprocal, and others work out exactly what remainder the guess leaves.
//!
//! **Invariant.** A guess is never too large, so no remainder is negative, and the next digit makes up for what it
//! lacks. A remainder is small, so only its low bits are computed. After the last digit the result is at most one too
//! small, and the sign of one more remainder tells whether it is.

use super::reciprocal::{ESTIMATE_BITS, reciprocal, reciprocal_root};
use super::round::{Reach, Special, Unrounded};
use super::{Float, Format, multiply};
use crate::arith::bits::{Truncated, add_or_subtract, pad_below, split_top};
use crate::arith::multiply::Multiplier;
use crate::mask;
use crate::netlist::Wire;

/// The leading bits of a remainder that a guess looks at.
const LEADING_BITS: u32 = 18;

/// The bits below the point in a quotient's first digit, and those that each later digit adds. The first is short by
/// less than 4.2, and so by the error of [`reciprocal`] each later one is short by less than two.
const QUOTIENT_DIGITS: (u32, u32) = (14, 11);
/// The same for a root. The first is short by less than 8, and the last, of at most 9 bits, by less than two.
const ROOT_DIGITS: (u32, u32) = (15, 10);

pub fn divide<'h>(a: Wire<'h>, b: Wire<'h>, multiplier: Multiplier) -> Wire<'h> {
    let format = Format::of_width(a.width());
    if let Some(reciprocal) = b.as_constant().and_then(|word| exact_reciprocal(format, word >> format.padding)) {
        return multiply(a, b.like(reciprocal << format.padding), multiplier);
    }
    let (a, b) = (Float::unpack(a), Float::unpack(b));
    let ((a_exponent, dividend), (b_exponent, divisor)) = (a.normalized(), b.normalized());
    let (infinite, zero) = (a.is_special | b.is_zero, a.is_zero | b.is_special);
    let special = Special { nan: a.is_nan | b.is_nan | (infinite & zero), infinite, zero };
    Unrounded {
        format,
        headroom: a_exponent - b_exponent,
        offset: format.bias() as i64 - 1,
        significand: quotient(dividend, divisor, multiplier),
        reach: Reach { left: 1, right: format.precision() },
    }
    .round(a.sign ^ b.sign, special)
}

/// The reciprocal of a power of two, where both are normal.
fn exact_reciprocal(format: Format, bits: u64) -> Option<u64> {
    let field = bits >> format.fraction & format.special_exponent();
    let is_exact = bits & mask(format.fraction) == 0 && (1..2 * format.bias()).contains(&field);
    is_exact.then(|| bits ^ (field ^ (2 * format.bias() - field)) << format.fraction)
}

/// `remainder * estimate`, with `dropped` low bits left out.
fn guess<'h>(remainder: Wire<'h>, estimate: Wire<'h>, dropped: u32, multiplier: Multiplier) -> Wire<'h> {
    let product = multiplier.unsigned(split_top(remainder, LEADING_BITS).0, estimate, LEADING_BITS + ESTIMATE_BITS);
    product.above(dropped + LEADING_BITS - remainder.width())
}

/// `bits` more places of a number, which `digit` fills and may carry out of.
fn append<'h>(number: Wire<'h>, bits: u32, digit: Wire<'h>) -> Wire<'h> {
    number.builder().concat([digit.slice(0, bits), number + digit.above(bits).resize(number.width())])
}

/// Of two significands whose top bits are set, to two more bits than they have. The first of those is the units.
fn quotient<'h>(dividend: Wire<'h>, divisor: Wire<'h>, multiplier: Multiplier) -> Truncated<'h> {
    let fraction = divisor.width() - 1;
    if fraction + 2 <= QUOTIENT_DIGITS.0 {
        return short_quotient(dividend, divisor);
    }
    let estimate = reciprocal(divisor.slice(0, fraction));
    let digit = |remainder, bits: u32| guess(remainder, estimate, ESTIMATE_BITS + fraction - bits, multiplier);
    let take = |remainder: Wire<'h>, bits: u32, digit: Wire<'h>, width: u32| {
        pad_below(remainder, bits).resize(width) - multiplier.unsigned(digit, divisor, width)
    };

    let (first, later) = QUOTIENT_DIGITS;
    let mut quotient = digit(dividend, first);
    let mut remainder = take(dividend, first, quotient, fraction + 3);
    let mut missing = fraction + 2 - first;
    while missing > later {
        let digit = digit(remainder, later);
        (quotient, remainder) = (append(quotient, later, digit), take(remainder, later, digit, fraction + 2));
        missing -= later;
    }
    // The guess itself leaves something over, as the estimate is too small. So only one more can be exact.
    let last = digit(remainder, missing) + 1;
    let remainder = take(remainder, missing, last, fraction + 2);
    let last = last - remainder.top_bit().resize(last.width());
    Truncated { bits: append(quotient, missing, last), sticky: remainder.any_set() }
}

/// The same for a quotient that is no longer than one digit. Long division is then smaller than the table.
fn short_quotient<'h>(dividend: Wire<'h>, divisor: Wire<'h>) -> Truncated<'h> {
    let hw = divisor.builder();
    let width = divisor.width();
    let divisor = divisor.resize(width + 1);
    // A row that leaves the remainder negative does not restore it: the next row adds the divisor instead.
    let mut remainder = dividend.resize(width + 1) - divisor;
    let mut bits = !remainder.top_bit();
    for _ in 0..=width {
        remainder = add_or_subtract(remainder << 1, divisor, remainder.top_bit());
        bits = hw.concat([!remainder.top_bit(), bits]);
    }
    // A remainder of zero turns into minus the divisor, and stays so.
    Truncated { bits, sticky: remainder.any_set() & (remainder + divisor).any_set() }
}

pub fn square_root<'h>(a: Wire<'h>, multiplier: Multiplier) -> Wire<'h> {
    let hw = a.builder();
    let a = Float::unpack(a);
    let format = a.format;
    let (exponent, significand) = a.normalized();
    let doubled_headroom = exponent + (format.bias() - 2);
    let headroom = doubled_headroom.slice(1, format.exponent);
    // The bias is odd, so an even exponent field stands for an odd power of two.
    let doubled = !exponent.bit(0);
    // A root never lies halfway between two floats, so one whose guard bit is set has more bits below.
    let significand = Truncated { bits: root(significand, doubled, multiplier), sticky: hw.bit(true) };
    let special = Special { nan: a.is_nan | (a.sign & !a.is_zero), infinite: a.is_special, zero: a.is_zero };
    Unrounded { format, headroom, offset: 0, significand, reach: Reach::default() }.round(a.sign, special)
}

/// The root of a significand whose top bit is set, or of twice that, above a bit that says whether to round it up.
fn root<'h>(significand: Wire<'h>, doubled: Wire<'h>, multiplier: Multiplier) -> Wire<'h> {
    let hw = significand.builder();
    let fraction = significand.width() - 1;
    let estimate = reciprocal_root(significand.slice(0, fraction), doubled);
    let radicand = doubled.mux(pad_below(significand, 1), significand.resize(fraction + 2));
    // A root that is off by less than 8 in its last place has a square that is off by less than 32 in the same place.
    let remainder = |root: Wire<'h>| {
        let places = root.width() - 1;
        pad_below(radicand, 2 * places).slice(fraction, places + 5) - square(root, places + 5, multiplier)
    };

    let (first, later) = ROOT_DIGITS;
    let mut root = guess(radicand, estimate, ESTIMATE_BITS + fraction - first, multiplier).resize(first + 1);
    while root.width() < fraction + 2 {
        let bits = later.min(fraction + 2 - root.width());
        // The root grows by the remainder over twice the root.
        root = append(root, bits, guess(remainder(root), estimate, ESTIMATE_BITS + root.width() - bits, multiplier));
    }
    let halfway = hw.concat([hw.bit(true), root.above(1)]);
    hw.concat([!remainder(halfway).top_bit(), root.above(1)])
}

/// The low `width` bits of a square, whose two cross terms are one product.
fn square<'h>(value: Wire<'h>, width: u32, multiplier: Multiplier) -> Wire<'h> {
    if value.width() <= ESTIMATE_BITS || width <= ESTIMATE_BITS + 1 {
        return multiplier.unsigned(value, value, width);
    }
    let (low, high) = (value.slice(0, ESTIMATE_BITS), value.above(ESTIMATE_BITS));
    let mut outer = multiplier.unsigned(low, low, width.min(2 * ESTIMATE_BITS));
    if width > 2 * ESTIMATE_BITS {
        outer = value.builder().concat([outer, square(high, width - 2 * ESTIMATE_BITS, multiplier)]);
    }
    let cross = multiplier.unsigned(low, high, width - ESTIMATE_BITS - 1);
    value.builder().concat([outer.slice(0, ESTIMATE_BITS + 1), outer.above(ESTIMATE_BITS + 1) + cross])
}
