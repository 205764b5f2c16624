//! Powers, logarithms, roots and the hyperbolic functions, in the parent module's format.

use super::conversions::{BIAS, HIDDEN_BIT, ONE, field, fixed, normalized, rounded, scaled_down};
use super::functions::{FRACTION_BITS, ln_or_limit, significand_and_exponent};
use super::tables::{CBRT, CUBE_ROOT_2, CUBE_ROOT_4, DECAY, EXP2, LOG2, PLACES};
use super::{Long, Real, Unsigned, consts, exp, ln};
use crate::elementary::curve::{evaluate, times};
use crate::prelude::device;

/// The bits before the point of any exponent, a subnormal number's too.
const EXPONENT_BITS: u32 = Unsigned::BITS - Real::MANTISSA_DIGITS;
/// ln 2 with eight more places than a fraction has, and 4 log₁₀ 2.
const LN_2: Long = (0xb1_7217_f7d1_cf79_abc9_u128 >> (64 - PLACES)) as Long;
const FOUR_LOG10_2: u64 = 0x9a20_9a84_fbcf_f798 >> (63 - PLACES);
/// From here up, e^-x is less than a last place.
const FLAT_BITS: u32 = PLACES.ilog2() + 1;

#[device]
pub fn exp2(x: Real) -> Real {
    power_of_two(x, fixed(x, EXPONENT_BITS))
}

/// Two to the power of `size`, which is in fixed point, and takes the sign of `x`.
#[device]
pub fn power_of_two(x: Real, size: Long) -> Real {
    let power = if x.is_sign_negative() { size.wrapping_neg() } else { size };
    let significand = evaluate(EXP2, power as u64 % ONE, PLACES);
    // The hidden bit adds one to this exponent field. Below zero, the result is subnormal.
    let exponent = (power >> PLACES) as i16 + (BIAS - 1) as i16;
    let (distance, exponent) = if exponent < 0 { (exponent.unsigned_abs(), 0) } else { (0, exponent) };
    let halves = (significand >> (PLACES - FRACTION_BITS - 1)).unbounded_shr(distance as u32);
    let usual = ((exponent as Unsigned) << FRACTION_BITS).wrapping_add(((halves + 1) >> 1) as Unsigned);
    if x.is_nan() {
        Real::NAN
    } else if exponent >= 2 * BIAS as i16 {
        Real::INFINITY
    } else {
        Real::from_bits(usual)
    }
}

/// log₂ x times `scale`, which is from one to two, over 2^`halvings`.
///
/// With x = 2^k (1 + f), the second term of k + log₂(1 + f) is a product with the exact `f`. So it keeps its digits
/// however near to one `x` is, and only the sum is rounded.
#[device]
pub fn logarithm(x: Real, scale: u64, halvings: u32) -> Real {
    let (k, fraction) = normalized(x);
    let is_halved = fraction >= HIDDEN_BIT / 2;
    let k = k + is_halved as i16;
    let ratio = evaluate(LOG2, (fraction as u64) << (PLACES - FRACTION_BITS), PLACES);
    let ratio = ratio + times(scale - ONE, PLACES, ratio, PLACES + 1);
    let f = if is_halved { HIDDEN_BIT - fraction } else { 2 * fraction } % HIDDEN_BIT;
    let near = f as Long * ratio as Long;
    let far = ((k.unsigned_abs() % (1 << EXPONENT_BITS)) as Long * scale as Long) << Real::MANTISSA_DIGITS;

    let is_negative = k < 0 || (k == 0 && is_halved);
    let sum = far.wrapping_add(if is_negative == is_halved { near } else { !near });
    let places = PLACES + Real::MANTISSA_DIGITS;
    let magnitude = scaled_down((sum % (2 << (places + EXPONENT_BITS))) as Real, places + halvings);
    if x < 0.0 { Real::NAN } else { ln_or_limit(x, if is_negative { -magnitude } else { magnitude }) }
}

#[device]
pub fn log2(x: Real) -> Real {
    logarithm(x, ONE, 0)
}

#[device]
pub fn log10(x: Real) -> Real {
    logarithm(x, FOUR_LOG10_2, 2)
}

#[device]
pub fn log(x: Real, base: Real) -> Real {
    ln(x) / ln(base)
}

/// The quotient makes up for what rounding the sum has lost.
#[device]
pub fn ln_1p(x: Real) -> Real {
    let sum = 1.0 + x;
    if sum == 1.0 || x == Real::INFINITY { x } else { ln(sum) * (x / (sum - 1.0)) }
}

/// 1 - e^-|x| and 1 + e^-|x|. With |x| = n ln 2 + r, the power is 2^-n (1 - r `DECAY`(r)).
#[device]
fn decay(x: Real) -> (Real, Real) {
    let size = fixed(x, FLAT_BITS);
    // 369 / 256 is just below log₂ e, so `r` is from 0 to about 0.8.
    let n = ((size >> (PLACES - 4)) as u32 * 369) >> 12;
    let r = size.wrapping_sub((n as Long * LN_2) >> 8) as u64 % ONE;
    let ratio = evaluate(DECAY, r, PLACES);
    let power = ((ONE - times(r, PLACES, ratio, PLACES + 1)) % (2 * ONE)).unbounded_shr(n);
    let (factor, rest) = if n == 0 { (x.abs(), ratio) } else { (1.0, ONE - power) };
    (factor * rounded(rest), rounded(ONE + power))
}

#[device]
pub fn tanh(x: Real) -> Real {
    let (below, above) = decay(2.0 * x);
    if x.is_nan() { Real::NAN } else { (below / above).copysign(x) }
}

#[device]
pub fn exp_m1(x: Real) -> Real {
    decay(x).0 * if x.is_sign_negative() && !x.is_nan() { -1.0 } else { exp(x) }
}

/// e^|x| / 2 times `factor`, which is one for a large `x`. There the power alone would overflow too soon.
#[device]
fn half_power(x: Real, factor: Real) -> Real {
    let (size, half) = if x.abs() > 64.0 { (x.abs() - 1.0, consts::E / 2.0) } else { (x.abs(), 0.5 * factor) };
    exp(size) * half
}

#[device]
pub fn sinh(x: Real) -> Real {
    half_power(x, decay(2.0 * x).0).copysign(x)
}

#[device]
pub fn cosh(x: Real) -> Real {
    half_power(x, decay(2.0 * x).1)
}

/// The squares are those of the significands, as whole numbers, so nothing overflows or underflows on the way.
#[device]
pub fn hypot(x: Real, y: Real) -> Real {
    const GUARD_BITS: u32 = 2;
    let (most, least) = if x.abs().to_bits() < y.abs().to_bits() { (y, x) } else { (x, y) };
    let ((long, exponent), (short, lower)) = (significand_and_exponent(most), significand_and_exponent(least));
    let short = ((short % (2 * HIDDEN_BIT)) << GUARD_BITS).unbounded_shr(((exponent - lower) as u16).into());
    let long = (long % (2 * HIDDEN_BIT)) as Long;
    let sum = ((long * long) << (2 * GUARD_BITS)) + short as Long * short as Long;
    let root = scaled_down((sum as Real).sqrt(), FRACTION_BITS + GUARD_BITS);
    if x.is_infinite() || y.is_infinite() {
        Real::INFINITY
    } else if most.is_nan() {
        Real::NAN
    } else {
        root * Real::from_bits(exponent << FRACTION_BITS)
    }
}

#[device]
pub fn cbrt(x: Real) -> Real {
    let (k, fraction) = normalized(x);
    // A multiple of three makes it positive.
    let k = (k + 3 * BIAS as i16) as u16;
    let excess = ONE - evaluate(CBRT, (fraction as u64) << (PLACES - FRACTION_BITS), PLACES);
    let factor = [ONE, CUBE_ROOT_2, CUBE_ROOT_4][k as usize % 3];
    let root = rounded(factor + times(excess, PLACES, factor, PLACES + 1));
    let exponent = (k / 3) as u32 + field(root) - BIAS;
    let magnitude = Real::from_bits((exponent as Unsigned) << FRACTION_BITS | (root.to_bits() % HIDDEN_BIT));
    if x == 0.0 || !x.is_finite() { x } else { magnitude.copysign(x) }
}
