//! `exp`, `ln`, `sin` and `cos` of an `f32`, in fixed point. A step of a polynomial then takes a few DSP blocks and an adder,
//! and in floats it would take 1,400 LUTs.
//!
//! A *fraction* is a number below one, in [`PLACES`] bits. Products of fractions are cut off and not rounded, and the
//! four bits that a fraction has beyond a significand take up those errors.

use super::single::half_turns;
use crate::prelude::device;

const PLACES: u32 = 28;
/// The bits of a factor that every DSP block takes, and the rest of a fraction.
const HIGH: u32 = 17;
const LOW: u32 = PLACES - HIGH;

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const HIDDEN_BIT: u32 = 1 << FRACTION_BITS;
const SPARE_BITS: u32 = PLACES - f32::MANTISSA_DIGITS;
const BIAS: u32 = 127;

/// log₂ e, with 33 bits below the point.
const LOG2_E: u64 = 0x2e2a8eca5;
/// Half of 2^(i / 16).
const POWERS: [u32; 16] = [
    0x8000000, 0x85aac36, 0x8b95c1e, 0x91c3d37, 0x9837f05, 0x9ef5326, 0xa5fed6b, 0xad583ef, 0xb504f33, 0xbd08a3a,
    0xc5672a1, 0xce248c1, 0xd744fcd, 0xe0ccdef, 0xeac0c6e, 0xf5257d1,
];
/// 2^(v / 16) = 1 + v `EXP`(v), for v from 0 to 1. All polynomials have the highest power first.
const EXP: [u32; 3] = [0x0000e82, 0x003d7cb, 0x0b1721f];
/// ln 2, with 32 bits below the point.
const LN_2: u64 = 0xb17217f8;
/// For each sixteenth of a significand's range, ln(1 + f) / f as a polynomial in -v, where v goes from 0 to 1 over that
/// sixteenth. A significand from 1.5 up is halved, so f is from -0.25 to 0.5. The constants are three last places low,
/// which is about what the products that are taken from them lack.
const LN_CUBIC: [u32; 16] = [
    0x0003a0c, 0x0003010, 0x0002833, 0x00021ef, 0x0001ce1, 0x00018c2, 0x000155f, 0x0001290, 0x00012be, 0x0001081,
    0x0000e9b, 0x0000cfb, 0x0000b96, 0x0000a61, 0x0000954, 0x000086a,
];
const LN_SQUARE: [u32; 16] = [
    0x00551b5, 0x004a429, 0x004146a, 0x0039c26, 0x003369c, 0x002e02d, 0x002960f, 0x0025612, 0x0028851, 0x002502e,
    0x0021ebd, 0x001f2fb, 0x001cc16, 0x001a960, 0x0018a47, 0x0016e51,
];
const LN_LINEAR: [u32; 16] = [
    0x07fff49, 0x07608c2, 0x06d4fa3, 0x0659e9f, 0x05ecb7c, 0x058b462, 0x0533de1, 0x04e5186, 0x05d7e41, 0x058a592,
    0x054367d, 0x05024a0, 0x04c656f, 0x048efdd, 0x045bc1e, 0x042c371,
];
const LN_CONSTANT: [u32; 16] = [
    0xffffff7, 0xf851859, 0xf1383b1, 0xeaa2045, 0xe47fbdf, 0xdec4a1e, 0xd965d28, 0xd459ff6, 0x1269620d, 0x120e595f,
    0x11b7f37a, 0x1165cd1f, 0x11178e7f, 0x10cce990, 0x108598b2, 0x10415d86,
];
/// sin(v π / 4) = v `SIN`(-v²), and cos(v π / 4) = 1 - v² `COS`(-v²).
const SIN: [u32; 4] = [0x00025b3, 0x00a32f6, 0x14abbba, 0xc90fda9];
const COS: [u32; 3] = [0x0014eaa, 0x040ec59, 0x4ef4e84];

/// The product of two fractions, too small by less than four last places.
#[device]
fn times(a: u32, b: u32) -> u32 {
    let (a_high, a_low) = (a >> LOW, a % (1 << LOW));
    let (b_high, b_low) = (b >> LOW, b % (1 << LOW));
    let crossed = ((a_high * b_low) >> HIGH) + ((a_low * b_high) >> HIGH);
    ((a_high as u64 * b_high as u64) >> (HIGH - LOW)) as u32 + crossed
}

/// The same from one DSP block, for a factor that has `zeros` leading zeros. With fewer than [`LOW`] it is less exact.
#[device]
fn times_small(a: u32, small: u32, zeros: u32) -> u32 {
    (((a >> LOW) as u64 * (small >> (LOW - zeros)) as u64) >> (HIGH - LOW + zeros)) as u32
}

/// e^x = 2^k 2^f, where `k` is the whole part of x log₂ e, and `f` the rest.
#[device]
pub fn exp(x: f32) -> f32 {
    let field = (x.to_bits() >> FRACTION_BITS) as u8;
    let is_large = field >= (BIAS + 7) as u8;
    // |x| below 128, and then the power of two, with 26 bits below the point.
    let distance = ((BIAS + 6) as u8).wrapping_sub(field);
    let is_tiny = distance >= 32;
    let significand = if is_tiny { 0 } else { (x.to_bits() % HIDDEN_BIT) | HIDDEN_BIT };
    let magnitude = (significand as u64) << 9 >> (distance % 32);
    let (high, low) = (magnitude >> 16, magnitude % (1 << 16));
    let crossed = ((high * (LOG2_E % (1 << HIGH))) >> HIGH) + ((low * (LOG2_E >> HIGH)) >> 16);
    let power = (high * (LOG2_E >> HIGH) + crossed) ^ if x.is_sign_negative() && !is_tiny { u64::MAX } else { 0 };

    let base = POWERS[(power >> 22) as usize % 16];
    let v = (power as u32 % (1 << 22)) << (PLACES - 22);
    let growth = times(v, EXP[2] + times_small(v, EXP[1] + times_small(v, EXP[0], LOW), 10));
    // Half a last place rounds, and a quarter makes up for the products.
    let rounded = (base + times(base, growth) + (3 << (SPARE_BITS - 2))) >> SPARE_BITS;

    // The hidden bit adds one to this exponent field, which counts modulo 512. Below zero, the result is subnormal,
    // and from 32 below it is zero.
    let exponent = ((power >> 26) as u16).wrapping_add(BIAS as u16 - 1) % 512;
    let is_special = is_large || (254..=512 - 32).contains(&exponent);
    let is_subnormal = exponent >> 8 == 1;
    let distance = if is_subnormal { exponent.wrapping_neg() % 32 } else { 0 };
    let usual = (rounded >> distance) + if is_subnormal { 0 } else { (exponent as u32) << FRACTION_BITS };
    let limit = if x.is_nan() {
        f32::NAN
    } else if x.is_sign_negative() {
        0.0
    } else {
        f32::INFINITY
    };
    if is_special { limit } else { f32::from_bits(usual) }
}

/// With x = 2^k (1 + f), this is k ln 2 + ln(1 + f). The second term is a product with the exact `f`, so it keeps its
/// digits however near to one `x` is.
#[device]
pub fn ln(x: f32) -> f32 {
    let is_subnormal = (x.to_bits() >> FRACTION_BITS) as u8 == 0;
    let normal = if is_subnormal { ((x.to_bits() % HIDDEN_BIT) as f32).to_bits() } else { x.to_bits() };
    let fraction = normal % HIDDEN_BIT;
    let is_halved = fraction >= HIDDEN_BIT / 2;
    // A subnormal's fraction, as a whole number, is 2^149 times too large.
    let bias = if is_subnormal { 2 * BIAS + FRACTION_BITS - 1 } else { BIAS };
    let k = (normal >> FRACTION_BITS) as u8 as i16 + is_halved as i16 - bias as i16;

    let part = (fraction >> (FRACTION_BITS - 4)) as usize;
    let v = (fraction % (HIDDEN_BIT / 16)) << (PLACES + 4 - FRACTION_BITS);
    // The remainders change no bit, but tell the compiler how wide the factors are.
    let curve = times_small(v, (LN_SQUARE[part] - times_small(v, LN_CUBIC[part], LOW)) % (1 << (PLACES - 9)), 9);
    let ratio = LN_CONSTANT[part] - times(v, (LN_LINEAR[part] - curve) % (1 << (PLACES - 4)));
    // |f| has 24 bits below the point, and the terms have 49.
    let f = if is_halved { HIDDEN_BIT - fraction } else { 2 * fraction } % HIDDEN_BIT;
    let near = (f as u64 * (ratio % (2 << PLACES)) as u64) >> 3;
    let far = (k.unsigned_abs() as u8 as u64 * LN_2) << 17;

    let is_negative = k < 0 || (k == 0 && is_halved);
    let sum = far.wrapping_add(if is_negative == is_halved { near } else { !near }) % (1 << 56);
    let scaled = (sum as f32).to_bits();
    let magnitude = ((scaled >> FRACTION_BITS).saturating_sub(49) << FRACTION_BITS) | (scaled % HIDDEN_BIT);
    if x == 0.0 {
        f32::NEG_INFINITY
    } else if x.is_sign_negative() || x.is_nan() {
        f32::NAN
    } else if x.is_finite() {
        f32::from_bits(magnitude | (is_negative as u32) << 31)
    } else {
        f32::INFINITY
    }
}

#[device]
pub fn sin(x: f32) -> f32 {
    let (octant, sine, cosine) = nearest_axis(x);
    let magnitude = if octant % 4 == 1 || octant % 4 == 2 { cosine } else { sine };
    // Up to here a sine rounds to its angle.
    let is_small = (x.to_bits() >> FRACTION_BITS) as u8 <= (BIAS - 13) as u8;
    signed(x, if is_small { x.abs().to_bits() } else { magnitude }, (octant >= 4) != x.is_sign_negative())
}

#[device]
pub fn cos(x: f32) -> f32 {
    let (octant, sine, cosine) = nearest_axis(x);
    signed(x, if octant % 4 == 1 || octant % 4 == 2 { sine } else { cosine }, (2..6).contains(&octant))
}

#[device]
fn signed(x: f32, magnitude: u32, is_negative: bool) -> f32 {
    // This changes no bit, but tells the compiler that the result is below two.
    let magnitude = magnitude % 2f32.to_bits();
    if x.is_finite() { f32::from_bits(magnitude | (is_negative as u32) << 31) } else { f32::NAN }
}

/// The eighth of a turn that |x| lies in, and the bits of the sine and the cosine of its angle to the nearest axis.
///
/// A kernel that takes both the sine and the cosine of an angle builds this once.
#[device]
fn nearest_axis(x: f32) -> (u32, u32, u32) {
    let (high, low) = half_turns(x);
    let octant = high >> 29;
    let turned = ((high as u64) << 32 | low as u64) << 3;
    // In eighths of a turn, with all bits below the point. The last nine are not exact.
    let angle = (if octant % 2 == 0 { turned } else { !turned }) >> 9 << 9;

    let v = (angle >> (64 - PLACES)) as u32;
    let z = times(v, v);
    let fall = times(z, COS[2] - times(z, COS[1] - times_small(z, COS[0], LOW)));
    let cosine = 1f32.to_bits() - ((fall + (1 << (SPARE_BITS - 1))) >> SPARE_BITS);

    // Near an axis the sine is small, and yet it needs a whole significand.
    let (mut normal, mut zeros) = (angle, 0);
    #[unroll]
    for level in 0..5 {
        let step = 16 >> level;
        let is_clear = normal >> (64 - step) == 0;
        normal = if is_clear { normal << step } else { normal };
        zeros = zeros << 1 | is_clear as u32;
    }
    let slope = SIN[3] - times(z, SIN[2] - times_small(z, SIN[1] - times_small(z, SIN[0], LOW), 8));
    let sine = times((normal >> (64 - PLACES)) as u32, slope);
    let is_high = sine >> (PLACES - 1);
    let significand = if is_high == 1 { sine >> SPARE_BITS } else { sine >> (SPARE_BITS - 1) };
    (octant, (BIAS - 2 + is_high - zeros) << FRACTION_BITS | (significand % HIDDEN_BIT), cosine)
}
