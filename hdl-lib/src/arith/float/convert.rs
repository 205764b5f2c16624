//! Conversions between floats, integers and whole floats.

use super::round::{Reach, Special, Unrounded};
use super::{Float, Format};
use crate::arith::Rounding;
use crate::arith::bits::{Truncated, negate_if, shift_distance, split_top};
use crate::mask;
use crate::netlist::Wire;

pub fn convert(a: Wire<'_>, width: u32) -> Wire<'_> {
    let a = Float::unpack(a);
    let format = Format::of_width(width);
    let (headroom, significand, right) = if format.exponent == a.format.exponent {
        (a.exponent, a.significand, 0)
    } else if format.exponent > a.format.exponent {
        let (exponent, significand) = a.normalized();
        (exponent.resize_signed(format.exponent), significand, 0)
    } else {
        (a.wide_exponent(), a.significand, format.precision())
    };
    let offset = format.bias() as i64 - a.format.bias() as i64 - 1;
    Unrounded { format, headroom, offset, significand: Truncated::exact(significand), reach: Reach { left: 0, right } }
        .round(a.sign, Special { nan: a.is_nan, infinite: a.is_special, zero: a.is_zero })
}

pub fn from_integer(a: Wire<'_>, signed: bool, width: u32) -> Wire<'_> {
    let hw = a.builder();
    let format = Format::of_width(width);
    let sign = a.top_bit() & u64::from(signed);
    let magnitude = Truncated::exact(negate_if(sign, a));
    let (significand, zeros) = magnitude.normalize(a.width() - 1, format.precision() + 1);
    let headroom =
        hw.constant(format.bias() + u64::from(a.width()) - 2, format.exponent) - zeros.resize(format.exponent);
    let special = Special { nan: hw.bit(false), infinite: hw.bit(false), zero: !significand.bits.top_bit() };
    Unrounded { format, headroom, offset: 0, significand, reach: Reach::default() }.round(sign, special)
}

pub fn to_integer(a: Wire<'_>, signed: bool, width: u32) -> Wire<'_> {
    let hw = a.builder();
    let a = Float::unpack(a);
    let field = a.magnitude.above(a.format.fraction);
    let top_exponent = a.format.bias() + u64::from(width) - 1;
    // A subnormal shifts out whole, so its hidden bit does not matter.
    let (leading, _) = split_top(hw.concat([a.word.slice(0, a.format.fraction), hw.bit(true)]), width);
    let magnitude = leading >> shift_distance(field.like(top_exponent) - field, width);
    let too_large = field.like(top_exponent - u64::from(signed)).less(field);
    let (value, limit, is_zero) = if signed {
        (negate_if(a.sign, magnitude), hw.concat([(!a.sign).spread(width - 1), a.sign]), a.is_nan)
    } else {
        (magnitude, magnitude.like(u64::MAX), a.is_nan | a.sign)
    };
    is_zero.mux(value.like(0), too_large.mux(limit, value))
}

/// Adds to the bits below the binary point so that they carry where the result rounds up, then clears them.
pub fn to_whole(a: Wire<'_>, rounding: Rounding) -> Wire<'_> {
    let hw = a.builder();
    let a = Float::unpack(a);
    let (format, magnitude) = (a.format, a.magnitude);
    let field = magnitude.above(format.fraction);
    let distance = shift_distance(field - format.bias(), format.fraction);
    let fractional = (hw.constant(mask(format.fraction), format.fraction) >> distance).resize(magnitude.width());
    let under_half = fractional >> 1;
    let half = fractional ^ under_half;

    let one_half = magnitude.like((format.bias() - 1) << format.fraction);
    let directed = |away| (fractional & Wire::spread(away, magnitude.width()), away & !a.is_zero);
    let (increment, reaches_one) = match rounding {
        Rounding::Floor => directed(a.sign),
        Rounding::Ceil => directed(!a.sign),
        Rounding::Trunc => directed(hw.bit(false)),
        Rounding::Round => (half, field.is(format.bias() - 1)),
        Rounding::TiesEven => ((magnitude & half << 1).any_set().mux(half, under_half), one_half.less(magnitude)),
    };
    let zero_or_one = reaches_one.mux(magnitude.like(format.bias() << format.fraction), magnitude.like(0));
    let whole = field.less(field.like(format.bias())).mux(zero_or_one, (magnitude + increment) & !fractional);
    a.is_nan.mux(a.word.like(format.nan()), hw.concat([whole, a.sign]))
}
