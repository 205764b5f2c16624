//! Between floats and fixed point. The parent module gives the format `Real`, and `Long`, which holds a product of two
//! of its fractions.

use super::functions::FRACTION_BITS;
use super::tables::PLACES;
use super::{Long, Real, Unsigned};
use crate::prelude::device;

pub const ONE: u64 = 1 << PLACES;
pub const BIAS: u32 = Real::MAX_EXP as u32 - 1;
pub const HIDDEN_BIT: Unsigned = 1 << FRACTION_BITS;
/// What a fraction has beyond a significand. They take up the errors of its products.
const SPARE_BITS: u32 = PLACES - Real::MANTISSA_DIGITS;

/// The biased exponent.
#[device]
pub fn field(x: Real) -> u32 {
    (x.abs().to_bits() >> FRACTION_BITS) as u32
}

/// |x| in fixed point, with `whole` bits before the point. It saturates, and so does a NaN.
#[device]
pub fn fixed(x: Real, whole: u32) -> Long {
    let significand = (x.to_bits() % HIDDEN_BIT) | HIDDEN_BIT;
    let distance = ((BIAS - 1 + whole) as u16).wrapping_sub(field(x) as u16);
    let usual = ((significand as Long) << (SPARE_BITS + whole)).unbounded_shr(distance as u32);
    if field(x) >= BIAS + whole { (1 << (PLACES + whole)) - 1 } else { usual }
}

/// The float nearest to a number from a half up to four. It needs no shifter.
#[device]
pub fn rounded(value: u64) -> Real {
    let (normal, exponent) = if value & (2 * ONE) != 0 {
        (value >> 2, BIAS)
    } else if value & ONE != 0 {
        (value >> 1, BIAS - 1)
    } else {
        (value, BIAS - 2)
    };
    // The leading one adds one to the exponent.
    let significand = ((normal % ONE >> (SPARE_BITS - 1)) + 1) >> 1;
    Real::from_bits(((exponent as Unsigned) << FRACTION_BITS) + significand as Unsigned)
}

/// `x` over 2^`places`, for an `x` that is zero or so large that the result is normal.
#[device]
pub fn scaled_down(x: Real, places: u32) -> Real {
    Real::from_bits((field(x).saturating_sub(places) as Unsigned) << FRACTION_BITS | (x.to_bits() % HIDDEN_BIT))
}

/// A finite |x| that is not zero as 2^k (1 + f): `k`, and `f` in the bits of a significand.
#[device]
pub fn normalized(x: Real) -> (i16, Unsigned) {
    // A subnormal number's bits, as a whole number, are 2^(BIAS + FRACTION_BITS - 1) times too large.
    let is_subnormal = field(x) == 0;
    let normal = if is_subnormal { (x.to_bits() % HIDDEN_BIT) as Real } else { x };
    let bias = if is_subnormal { 2 * BIAS + FRACTION_BITS - 1 } else { BIAS };
    (field(normal) as i16 - bias as i16, normal.to_bits() % HIDDEN_BIT)
}
