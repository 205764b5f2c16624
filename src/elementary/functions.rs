//! What the elementary functions of both formats share. The parent module gives the format `Real`, and these constants:
//!
//! | name | what it is |
//! | --- | --- |
//! | `LN_2` | a sum of parts; the first is so short that it times any exponent is exact |
//! | `INVERSE_PI` | the binary digits of 1 / π, highest first, from the one that makes the last place of `FLAT_COSINE` one |
//! | `EXP_RANGE` | outside it, `exp` is surely zero or infinite |
//! | `EXP` | e^r for \|r\| ≤ ln 2 / 2, highest power first |
//! | `ATANH_CUBE`, `ATANH_REST` | 2 atanh s = 2s + s³ (`CUBE` + s² `REST`(s²)) for \|s\| ≤ 0.172; `CUBE` is a sum |
//!
//! Each function computes its usual case on any input, and lets a special case override that, as hardware would.

use super::{ATANH_CUBE, ATANH_REST, Bits, EXP, EXP_RANGE, INVERSE_PI, LN_2, Real, Unsigned, consts};
use crate::prelude::device;

pub const FRACTION_BITS: u32 = Real::MANTISSA_DIGITS - 1;
pub const ONE: Bits = (1.0 as Real).to_bits() as Bits;
const SIGN: Bits = Bits::MIN;
/// Adding this rounds to a whole number, and leaves that in the low bits.
const ROUNDER: Real = (3_u64 << (FRACTION_BITS - 1)) as Real;
/// The least number above which all are even.
const ALL_EVEN: Real = (2_u64 << FRACTION_BITS) as Real;
const ROOT_HALF: Bits = consts::FRAC_1_SQRT_2.to_bits() as Bits;
/// Up to here the cosine rounds to one.
pub const FLAT_COSINE: Real = 1.0 / (2_u64 << (FRACTION_BITS / 2 + 1)) as Real;
/// The words of 32 bits in a number, and in the stretch of 1 / π that an angle is multiplied by.
const WORDS: usize = Unsigned::BITS as usize / 32;
const WINDOW_WORDS: usize = 3 * WORDS;
/// The bits at the end of that stretch that accuracy does not need. Leaving them out saves multipliers.
const SPARE_BITS: u32 = 15;

#[device]
fn bits(x: Real) -> Bits {
    x.to_bits() as Bits
}

#[device]
pub fn real(bits: Bits) -> Real {
    Real::from_bits(bits as Unsigned)
}

#[device]
pub fn polynomial<const N: usize>(x: Real, coefficients: [Real; N]) -> Real {
    let mut sum = coefficients[0];
    #[unroll]
    for i in 1..N {
        sum = sum.mul_add(x, coefficients[i]);
    }
    sum
}

/// `k` and `x - k ln 2`, for the `k` that brings `estimate` nearest to zero.
#[device]
fn remove_ln_2(x: Real, estimate: Real) -> (i16, Real) {
    let rounded = estimate.mul_add(consts::LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    (bits(rounded) as i16, k.mul_add(-LN_2[1], k.mul_add(-LN_2[0], x)))
}

/// 2^k e^r, which is about e^x. Half of the scaling is a multiplication, which overflows and underflows as it should.
#[device]
fn exp_from_parts(x: Real, k: i16, r: Real) -> Real {
    let half = k >> 1;
    let scaled = real(bits(polynomial(r, EXP)).wrapping_add((half as Bits) << FRACTION_BITS));
    let usual = scaled * real(ONE.wrapping_add(((k - half) as Bits) << FRACTION_BITS));
    if x.is_nan() {
        Real::NAN
    } else if x < EXP_RANGE[0] {
        0.0
    } else if x > EXP_RANGE[1] {
        Real::INFINITY
    } else {
        usual
    }
}

/// `k` and `f` such that |x| = 2^k (1 + f), with 1 + f between √½ and √2.
#[device]
fn split(x: Real) -> (Real, Real) {
    let magnitude = bits(x) & !SIGN;
    let shift = magnitude.leading_zeros().saturating_sub(Bits::BITS - 1 - FRACTION_BITS);
    let normal = magnitude << shift;
    let exponent = normal.wrapping_sub(ROOT_HALF) >> FRACTION_BITS;
    ((exponent as i16 - shift as i16) as Real, real(normal.wrapping_sub(exponent << FRACTION_BITS)) - 1.0)
}

/// `usual`, unless the logarithm of |x| is not finite.
#[device]
pub fn ln_or_limit(x: Real, usual: Real) -> Real {
    if x == 0.0 {
        Real::NEG_INFINITY
    } else if x.is_finite() {
        usual
    } else {
        x.abs()
    }
}

/// ln |x| as a sum of two parts, good to some ten bits more than one has.
#[device]
fn long_ln(x: Real) -> (Real, Real) {
    let (k, f) = split(x);
    let reciprocal = 1.0 / (2.0 + f);
    let s = f * reciprocal;
    let s_error = s.mul_add(-f, s.mul_add(-2.0, f)) * reciprocal;
    let z = s * s;
    let cube = s * z;
    let cube_error = s.mul_add(s.mul_add(s, -z), s.mul_add(z, -cube));

    let twice = s + s;
    let head = cube.mul_add(ATANH_CUBE[0], twice);
    let whole = k.mul_add(LN_2[0], head);
    let mut tail = cube.mul_add(ATANH_CUBE[0], twice - head) + (k.mul_add(LN_2[0], -whole) + head);
    tail = cube_error.mul_add(ATANH_CUBE[0], tail);
    tail = s_error.mul_add(z.mul_add(2.0, 2.0), tail);
    tail = k.mul_add(LN_2[1], tail);
    tail = cube.mul_add(z.mul_add(polynomial(z, ATANH_REST), ATANH_CUBE[1]), tail);
    (ln_or_limit(x, whole), tail)
}

#[device]
pub fn powf(x: Real, y: Real) -> Real {
    let (ln_head, ln_tail) = long_ln(x);
    let head = y * ln_head;
    let tail = y.mul_add(ln_tail, y.mul_add(ln_head, -head));
    let (k, r) = remove_ln_2(head, head + tail);
    let magnitude = if x.abs() == 1.0 { 1.0 } else { exp_from_parts(head, k, r + tail) };

    let is_whole = y.trunc() == y;
    let is_odd = is_whole && y.abs() < ALL_EVEN && y as Bits & 1 == 1;
    if y == 0.0 {
        1.0
    } else if x < 0.0 && x.is_finite() && !is_whole {
        Real::NAN
    } else if is_odd {
        magnitude.copysign(x)
    } else {
        magnitude
    }
}

/// |x| / π modulo 2, in fixed point: a high part with one bit before the point, and a low part.
///
/// This is Payne and Hanek's reduction. Of the digits of 1 / π, the early ones add only whole turns to the product and
/// the late ones too little to matter, so the exponent picks a short stretch to multiply the significand by. No `f32`
/// is within 2⁻³¹ half turns of a multiple of π / 2, and no `f64` within 2⁻⁶³. The stretch is long enough to leave a
/// full significand even there.
///
/// Every angle takes this one path. All that large angles cost is the later words of the table, which hardware lacks
/// where the compiler can bound the exponent.
#[device]
pub fn half_turns(x: Real) -> (Unsigned, Unsigned) {
    // `max` also replaces a NaN, whose exponent would otherwise be the largest in any range.
    let magnitude = x.abs().max(FLAT_COSINE).to_bits();
    let significand = (magnitude & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS) as u64;
    let start = ((magnitude >> FRACTION_BITS) - (FLAT_COSINE.to_bits() >> FRACTION_BITS)) as usize;

    // Both are lowest word first. What the product has above them is whole turns.
    let (mut window, mut product) = ([0; WINDOW_WORDS], [0; WINDOW_WORDS]);
    #[unroll]
    for i in 0..WINDOW_WORDS {
        let at = start / 32 + (WINDOW_WORDS - 1 - i);
        let pair = (INVERSE_PI[at] as u64) << 31 | (INVERSE_PI[at + 1] >> 1) as u64;
        window[i] = (pair >> (!start % 32)) as u32;
    }
    #[unroll]
    for i in 0..WORDS {
        let (factor, mut carry) = (significand >> (32 * i) & 0xffff_ffff, 0);
        #[unroll]
        for j in 0..WINDOW_WORDS - i {
            let spare = if j == 0 { SPARE_BITS } else { 0 };
            let sum = ((factor * (window[j] >> spare) as u64) << spare) + product[i + j] as u64 + carry;
            (product[i + j], carry) = (sum as u32, sum >> 32);
        }
    }
    (join(product, 2 * WORDS), join(product, WORDS))
}

/// The number whose lowest word is `words[first]`.
#[device]
fn join(words: [u32; WINDOW_WORDS], first: usize) -> Unsigned {
    let mut joined = 0;
    #[unroll]
    for i in 0..WORDS {
        joined |= (words[first + i] as Unsigned) << (32 * i);
    }
    joined
}

/// `x % y`, which is exact: a long division of the significands, one bit an iteration.
#[device]
#[allow(dead_code, reason = "only hardware needs it: the native run has the real `%`")]
pub fn rem(x: Real, y: Real) -> Real {
    if !x.is_finite() || y.is_nan() || y == 0.0 {
        return Real::NAN;
    }
    if x.abs() < y.abs() {
        return x;
    }
    let ((mut digits, high), (divisor, low)) = (significand_and_exponent(x), significand_and_exponent(y));
    let mut rest = 0;
    for _ in low..=high + FRACTION_BITS as Unsigned {
        rest = rest << 1 | digits >> FRACTION_BITS & 1;
        digits <<= 1;
        if rest >= divisor {
            rest -= divisor;
        }
    }
    let last_place = Real::from_bits(low << FRACTION_BITS) * Real::EPSILON;
    (rest as Real * last_place).copysign(x)
}

/// The exponent is biased, and is one for a subnormal number.
#[device]
pub fn significand_and_exponent(x: Real) -> (Unsigned, Unsigned) {
    let magnitude = x.abs().to_bits();
    let exponent = (magnitude >> FRACTION_BITS).max(1);
    (magnitude - ((exponent - 1) << FRACTION_BITS), exponent)
}
