//! The tangent, and the inverses of the sine, the cosine and the tangent, in the parent module's format.
//!
//! Near zero each is its argument times a curve. That last product is in floats, so small results keep their digits.

use super::conversions::{ONE, fixed, rounded, scaled_down};
use super::functions::{FLAT_COSINE, half_turns};
use super::tables::{ASIN, ATAN, COT, FOUR_OVER_PI, PI, PLACES};
use super::{Long, Real, Unsigned};
use crate::elementary::curve::{evaluate, times};
use crate::prelude::device;

#[device]
fn square(fraction: u64) -> u64 {
    times(fraction, PLACES, fraction, PLACES)
}

/// With `v` eighths of a turn to the nearest axis, the tangent is `v / c` or `c / v`, where c = v cot(v π / 4).
#[device]
pub fn tan(x: Real) -> Real {
    let (high, low) = half_turns(x);
    let octant = high >> (Unsigned::BITS - 3) & 3;
    let turned = ((high as Long) << Unsigned::BITS | low as Long) << 3;
    let v = (if octant % 2 == 0 { turned } else { !turned }) >> 3;
    let c = rounded(FOUR_OVER_PI - evaluate(COT, square((v >> (Long::BITS - 3 - PLACES)) as u64), PLACES));
    let v = scaled_down(v as Real, Long::BITS - 3);
    let (over, under) = if octant == 1 || octant == 2 { (c, v) } else { (v, c) };
    let magnitude = over / under;
    if !x.is_finite() {
        Real::NAN
    } else if x.abs() <= FLAT_COSINE {
        x
    } else if (octant >= 2) != x.is_sign_negative() {
        -magnitude
    } else {
        magnitude
    }
}

/// `axis` plus or minus `t ratio`, for a `t` up to one. Unless `axis` is zero, the result is at least a half.
#[device]
fn from_axis(axis: u64, is_before: bool, t: Real, ratio: u64) -> Real {
    let offset = times(fixed(t, 0) as u64, PLACES, ratio, PLACES + 1);
    let angle = axis.wrapping_add(if is_before { !offset } else { offset });
    let (factor, rest) = if axis == 0 { (t, ratio) } else { (1.0, angle) };
    factor * rounded(rest)
}

#[device]
pub fn atan2(y: Real, x: Real) -> Real {
    let (rise, run) = (y.abs().to_bits(), x.abs().to_bits());
    let is_steep = rise > run;
    let (least, most) = if is_steep { (run, rise) } else { (rise, run) };
    let quotient = Real::from_bits(least) / Real::from_bits(most);
    // Two zeros lie on an axis, and two infinities on a diagonal.
    let t = if quotient.is_nan() { if most == 0 { 0.0 } else { 1.0 } } else { quotient };
    let axis = if is_steep {
        PI / 2
    } else if x.is_sign_negative() {
        PI
    } else {
        0
    };
    let ratio = evaluate(ATAN, square(fixed(t, 0) as u64), PLACES);
    let angle = from_axis(axis, is_steep != x.is_sign_negative(), t, ratio);
    if x.is_nan() || y.is_nan() { Real::NAN } else { angle.copysign(y) }
}

#[device]
pub fn atan(x: Real) -> Real {
    atan2(x, 1.0)
}

/// Whether |x| is at least a half, and the factors of acos |x| if it is, or else of asin |x|.
#[device]
fn arc(x: Real) -> (bool, Real, u64) {
    let size = fixed(x, 0) as u64;
    let is_large = size >= ONE / 2;
    // acos x = 2 asin √((1 - x) / 2).
    let t = if is_large { (2.0 * (1.0 - x.abs())).sqrt() } else { x.abs() };
    let z = if is_large { 2 * (ONE - 1 - size) } else { square(2 * size % ONE) };
    (is_large, t, evaluate(ASIN, z, PLACES))
}

#[device]
pub fn asin(x: Real) -> Real {
    let (is_large, t, ratio) = arc(x);
    let angle = from_axis(if is_large { PI / 2 } else { 0 }, true, t, ratio);
    if x.abs() <= 1.0 { angle.copysign(x) } else { Real::NAN }
}

#[device]
pub fn acos(x: Real) -> Real {
    let (is_large, t, ratio) = arc(x);
    let axis = if !is_large {
        PI / 2
    } else if x.is_sign_negative() {
        PI
    } else {
        0
    };
    let angle = from_axis(axis, is_large == x.is_sign_negative(), t, ratio);
    if x.abs() <= 1.0 { angle } else { Real::NAN }
}
