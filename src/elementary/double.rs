//! The elementary functions in `f64`. `functions.rs` says what most constants are.

#[path = "angles.rs"]
mod angles;
#[path = "conversions.rs"]
mod conversions;
#[path = "functions.rs"]
mod functions;
#[path = "powers.rs"]
mod powers;

use super::tables::double as tables;
use crate::prelude::device;
pub use angles::{acos, asin, atan, atan2, tan};
use conversions::{BIAS, HIDDEN_BIT, field};
use functions::{FLAT_COSINE, FRACTION_BITS, ONE, half_turns, polynomial, real};
pub use functions::{powf, rem};
pub use powers::{cbrt, cosh, exp_m1, exp2, hypot, ln_1p, log, log2, log10, sinh, tanh};
use powers::{logarithm, power_of_two};
use std::f64::consts;
use tables::PLACES;

type Real = f64;
type Bits = i64;
type Unsigned = u64;
type Long = u128;

const LN_2: [Real; 2] = [0.6931471805598903, 5.497923018708371e-14];
const INVERSE_PI: [u32; 39] = [
    0x00000000, 0x00000000, 0x000028be, 0x60db9391, 0x054a7f09, 0xd5f47d4d, 0x377036d8, 0xa5664f10, 0xe4107f94,
    0x58eaf7ae, 0xf1586dc9, 0x1b8e9093, 0x74b80192, 0x4bba8274, 0x64873f87, 0x7ac72c4a, 0x69cfba20, 0x8d7d4bae,
    0xd1213a67, 0x1c09ad17, 0xdf904e64, 0x758e60d4, 0xce7d2721, 0x17e2ef7e, 0x4a0ec7fe, 0x25fff781, 0x6603fbcb,
    0xc462d682, 0x9b47db4d, 0x9fb3c9f2, 0xc26dd3d1, 0x8fd9a797, 0xfa8b5d49, 0xeeb1faf9, 0x7c5ecf41, 0xce7de294,
    0xa4ba9afe, 0xd7ec47e3, 0x57421580,
];
const EXP_RANGE: [Real; 2] = [-750.0, 712.0];
const EXP: [Real; 12] = [
    2.4991170858458264e-8,
    2.7631328009121e-7,
    2.7557629225552097e-6,
    2.480148986465297e-5,
    0.00019841269431844136,
    0.0013888888947041734,
    0.00833333333355322,
    0.041666666666515445,
    0.16666666666666208,
    0.5000000000000012,
    1.0,
    1.0,
];
const ATANH_CUBE: [Real; 2] = [0.6666666666666666, -1.991348556037004e-17];
const ATANH_REST: [Real; 7] = [
    0.13251320194909597,
    0.13250118959662738,
    0.15387090729007108,
    0.1818177566593464,
    0.2222222264679507,
    0.2857142856908586,
    0.4000000000000625,
];
/// sin r = r + r³ `SIN`(r²) for |r| ≤ π / 2.
const SIN: [Real; 8] = [
    2.7209458102367767e-15,
    -7.642970154784558e-13,
    1.6058938903365675e-10,
    -2.505210685719819e-8,
    2.755731921097101e-6,
    -0.00019841269841208275,
    0.008333333333333191,
    -0.16666666666666666,
];
/// The product with the largest argument must still be right to a few last places of a fraction.
const LOG2_E_PLACES: u32 = 67;
const LOG2_E: Long = 0xb_8aa3_b295_c17f_0bbc;
const TWICE_LN_2: u64 = 0x162e_42fe_fa39_ef35;
/// A quarter of a turn, in the high part of what `half_turns` gives.
const QUARTER_TURN: Unsigned = 1 << (Unsigned::BITS - 2);

/// e^x = 2^(x log₂ e).
#[device]
pub fn exp(x: Real) -> Real {
    // From 2^10 up, the result is surely zero or infinite.
    let distance = ((BIAS + 9) as u16).wrapping_sub(field(x) as u16);
    let product = ((x.to_bits() % HIDDEN_BIT) | HIDDEN_BIT) as Long * LOG2_E;
    let usual = (product >> (FRACTION_BITS + LOG2_E_PLACES - PLACES - 9)).unbounded_shr(distance as u32);
    power_of_two(x, if field(x) > BIAS + 9 { 1500 << PLACES } else { usual })
}

#[device]
pub fn ln(x: Real) -> Real {
    logarithm(x, TWICE_LN_2, 1)
}

#[device]
pub fn sin(x: Real) -> Real {
    let (high, low) = half_turns(x);
    let angle = if x.abs() <= consts::FRAC_PI_2 { x.abs() } else { angle_to_nearest_zero(high, low) };
    signed_sine(x, angle, ((high as Bits) < 0) != x.is_sign_negative())
}

#[device]
pub fn cos(x: Real) -> Real {
    let (high, low) = half_turns(x);
    let high = high.wrapping_add(QUARTER_TURN);
    let usual = signed_sine(x, angle_to_nearest_zero(high, low), (high as Bits) < 0);
    if x.abs() <= FLAT_COSINE { 1.0 } else { usual }
}

/// From so many half turns to the nearest whole number of them, in radians.
#[device]
fn angle_to_nearest_zero(high: Unsigned, low: Unsigned) -> Real {
    let (high, low) = if high & QUARTER_TURN == 0 { (high, low) } else { (!high, !low) };
    let high = high % QUARTER_TURN;
    let zeros = high.leading_zeros();
    let normal = high.wrapping_shl(zeros) | low.wrapping_shr(zeros.wrapping_neg());
    let rounded = ((normal >> (Unsigned::BITS - 2 - FRACTION_BITS)) + 1) >> 1;
    // The leading one of `rounded` adds one to the exponent.
    real(ONE - ((zeros as Bits + 1) << FRACTION_BITS) + rounded as Bits) * consts::PI
}

/// ±sin(angle), for an angle from 0 to π / 2 that came from `x`. It is never above one.
#[device]
fn signed_sine(x: Real, angle: Real, negate: bool) -> Real {
    let z = angle * angle;
    let sine = (angle * z).mul_add(polynomial(z, SIN), angle);
    let bounded = if sine.abs() <= 1.0 { sine.abs() } else { 1.0 };
    if !x.is_finite() {
        Real::NAN
    } else if negate {
        -bounded
    } else {
        bounded
    }
}
