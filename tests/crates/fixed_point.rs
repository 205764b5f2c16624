//! The arithmetic of `fixed`. The kernels are generic, so each type takes the same code.

use crate::*;
use fixed::FixedI16;
use fixed::traits::{Fixed, FixedSigned, FixedUnsigned};
use fixed::types::extra::LeEqU16;
use fixed::types::*;

cases! {
    fn unary<T: Fixed>(a: T) -> ([Forms<T>; 5], Option<[Forms<T>; 2]>, [T; 5], [u32; 6], bool, Option<i32>) {
        let forms = [
            (a.wrapping_neg(), a.saturating_neg(), a.checked_neg(), a.overflowing_neg()),
            (a.wrapping_ceil(), a.saturating_ceil(), a.checked_ceil(), a.overflowing_ceil()),
            (a.wrapping_floor(), a.saturating_floor(), a.checked_floor(), a.overflowing_floor()),
            (a.wrapping_round(), a.saturating_round(), a.checked_round(), a.overflowing_round()),
            (
                a.wrapping_round_ties_even(),
                a.saturating_round_ties_even(),
                a.checked_round_ties_even(),
                a.overflowing_round_ties_even(),
            ),
        ];
        let of_positive = if a > T::ZERO {
            Some([
                (a.wrapping_recip(), a.saturating_recip(), a.checked_recip(), a.overflowing_recip()),
                (a.wrapping_sqrt(), a.saturating_sqrt(), a.checked_sqrt(), a.overflowing_sqrt()),
            ])
        } else {
            None
        };
        let zeros = [a.count_zeros(), a.leading_zeros(), a.trailing_zeros()];
        let counts = [zeros[0], zeros[1], zeros[2], a.count_ones(), a.leading_ones(), a.trailing_ones()];
        let plain = [a.int(), a.frac(), a.round_to_zero(), a.reverse_bits(), a.swap_bytes()];
        (forms, of_positive, plain, counts, a.is_zero(), a.checked_int_log2())
    }

    fn signed<T: FixedSigned>(a: T) -> ([Forms<T>; 2], [Option<T>; 2], Option<(T, bool)>, [bool; 2]) {
        let forms = [
            (a.wrapping_abs(), a.saturating_abs(), a.checked_abs(), a.overflowing_abs()),
            (a.wrapping_signum(), a.saturating_signum(), a.checked_signum(), a.overflowing_signum()),
        ];
        let reciprocal = if a.is_zero() { None } else { Some(a.overflowing_recip()) };
        (forms, [a.checked_recip(), a.checked_sqrt()], reciprocal, [a.is_positive(), a.is_negative()])
    }

    fn unsigned<T: FixedUnsigned>(a: T) -> bool {
        a.is_power_of_two()
    }

    fn binary<T: Fixed>((a, b): (T, T)) -> ([Forms<T>; 4], Option<Forms<T>>, [Option<T>; 3], [T; 3]) {
        let forms = [
            (a.wrapping_add(b), a.saturating_add(b), a.checked_add(b), a.overflowing_add(b)),
            (a.wrapping_sub(b), a.saturating_sub(b), a.checked_sub(b), a.overflowing_sub(b)),
            (a.wrapping_mul(b), a.saturating_mul(b), a.checked_mul(b), a.overflowing_mul(b)),
            (a.wrapping_dist(b), a.saturating_dist(b), a.checked_dist(b), a.overflowing_dist(b)),
        ];
        let quotient = if b.is_zero() {
            None
        } else {
            Some((a.wrapping_div(b), a.saturating_div(b), a.checked_div(b), a.overflowing_div(b)))
        };
        let checked = [a.checked_div(b), a.checked_rem(b), a.checked_rem_euclid(b)];
        (forms, quotient, checked, [a.mean(b), a.min(b), a.max(b)])
    }

    fn ternary<T: Fixed>((a, b, c): (T, T, T)) -> ([Forms<T>; 4], T) {
        let forms = [
            (
                a.wrapping_mul_add(b, c),
                a.saturating_mul_add(b, c),
                a.checked_mul_add(b, c),
                a.overflowing_mul_add(b, c),
            ),
            (
                a.wrapping_add_prod(b, c),
                a.saturating_add_prod(b, c),
                a.checked_add_prod(b, c),
                a.overflowing_add_prod(b, c),
            ),
            (a.wrapping_lerp(b, c), a.saturating_lerp(b, c), a.checked_lerp(b, c), a.overflowing_lerp(b, c)),
            (a.wrapping_hypot(b), a.saturating_hypot(b), a.checked_hypot(b), a.overflowing_hypot(b)),
        ];
        (forms, a.clamp(b.min(c), b.max(c)))
    }

    fn shifts<T: Fixed>((a, n): (T, u8)) -> ([T; 6], [Option<T>; 2], [(T, bool); 2]) {
        let n = u32::from(n);
        let (wrapped, rotated) = ([a.wrapping_shl(n), a.wrapping_shr(n)], [a.rotate_left(n), a.rotate_right(n)]);
        let plain = [wrapped[0], wrapped[1], rotated[0], rotated[1], a.unbounded_shl(n), a.unbounded_shr(n)];
        (plain, [a.checked_shl(n), a.checked_shr(n)], [a.overflowing_shl(n), a.overflowing_shr(n)])
    }

    fn operators<T: Fixed>((a, b): (T, T)) -> [T; 12] {
        let mut c = a;
        c *= b;
        c -= a;
        [a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, !a, a << 3u32, a >> 5u32, c]
    }

    fn with_integers<F: LeEqU16>((a, n): (FixedI16<F>, i16)) -> ([Option<Forms<FixedI16<F>>>; 2], [FixedI16<F>; 4]) {
        let product = (a.wrapping_mul_int(n), a.saturating_mul_int(n),
            a.checked_mul_int(n), a.overflowing_mul_int(n));
        let quotient = if n == 0 {
            None
        } else {
            Some((a.wrapping_div_int(n), a.saturating_div_int(n),
                a.checked_div_int(n), a.overflowing_div_int(n)))
        };
        let rest = a.checked_rem_int(n).unwrap_or(a);
        ([Some(product), quotient], [rest, a / 4 * 3i16, -3i16 * (a >> 2u8), a % 3])
    }

    fn widening<>((a, b, u): (I1F15, I8F8, U4F12))
        -> (I9F23, I5F27, I12F20, U8F24, Option<(I9F23, I10F22)>, [U8F8; 3]) {
        let quotients = if b == 0 || b == -I8F8::DELTA { None } else { Some((a.wide_div(b), a.wide_sdiv(b))) };
        let sizes = [b.unsigned_abs(), b.abs_diff(I8F8::ONE), b.unsigned_dist(I8F8::MIN)];
        (a.wide_mul(b), a.wide_mul_unsigned(u), u.wide_mul_signed(b), u.wide_mul(u), quotients, sizes)
    }

    fn widest<>((a, b): (I32F32, I1F63)) -> (I33F95, I32F32) {
        (a.wide_mul(b), a / I32F32::from_num(7) + a / I32F32::PI)
    }

    fn mixed<>((a, b, c, u): (I4F4, I1F7, I8F0, U4F4))
        -> ([Forms<I4F4>; 5], [Forms<U4F4>; 2], [I4F4; 4], Option<()>, bool) {
        let forms = [
            (
                a.wrapping_add_prod(b, b),
                a.saturating_add_prod(b, b),
                a.checked_add_prod(b, b),
                a.overflowing_add_prod(b, b),
            ),
            (
                a.wrapping_add_prod(c, c),
                a.saturating_add_prod(c, c),
                a.checked_add_prod(c, c),
                a.overflowing_add_prod(c, c),
            ),
            (
                a.wrapping_mul_add(b, a),
                a.saturating_mul_add(b, a),
                a.checked_mul_add(b, a),
                a.overflowing_mul_add(b, a),
            ),
            (
                a.wrapping_add_unsigned(u),
                a.saturating_add_unsigned(u),
                a.checked_add_unsigned(u),
                a.overflowing_add_unsigned(u),
            ),
            (
                a.wrapping_sub_unsigned(u),
                a.saturating_sub_unsigned(u),
                a.checked_sub_unsigned(u),
                a.overflowing_sub_unsigned(u),
            ),
        ];
        let unsigned = [
            (
                u.wrapping_add_signed(a),
                u.saturating_add_signed(a),
                u.checked_add_signed(a),
                u.overflowing_add_signed(a),
            ),
            (
                u.wrapping_sub_signed(a),
                u.saturating_sub_signed(a),
                u.checked_sub_signed(a),
                u.overflowing_sub_signed(a),
            ),
        ];
        let mut sums = [a; 4];
        sums[0].wrapping_mul_acc(b, c);
        sums[1].saturating_mul_acc(b, c);
        let (checked, overflowed) = (sums[2].checked_mul_acc(b, c), sums[3].overflowing_mul_acc(b, c));
        (forms, unsigned, sums, checked, overflowed)
    }

    fn in_range<>((a, b): (I1F15, I1F15)) -> ([I16F16; 14], [u8; 4], U16F16) {
        let (x, y) = (I16F16::from_num(a) * 100, I16F16::from_num(b) + I16F16::lit("2.5"));
        let mut sum = x;
        sum.mul_acc(x, y);
        sum *= I2F30::lit("0.3");
        sum /= 3;
        sum <<= 1;
        let rounded = [x.floor(), x.ceil(), x.round(), x.round_ties_even()];
        let whole = rounded[0] + rounded[1] * 2 + rounded[2] * 4 + rounded[3] * 8;
        let bits = I16F16::from_bits(x.to_bits() ^ 5);
        let all = [
            sum, whole, bits, -x, x.abs(), x.signum(), y.recip(), y.sqrt(), x.hypot(y), x.dist(y), x.rem_euclid(y),
            x.mul_add(y, x), y.lerp(x, y), I16F16::from_le_bytes(x.strict_mul(y).to_be_bytes()),
        ];
        (all, y.int_log2().to_le_bytes(), x.cast_unsigned())
    }

    fn strict<>((a, b): (I4F4, I4F4)) -> I4F4 {
        a.strict_add(b).sqrt()
    }
}

macro_rules! for_types {
    ($case:ident($inputs:expr): $($ty:ty)*) => { $($case::check::<$ty>(&$inputs)?;)* };
}

#[test]
fn every_number_of_8_bits() -> Result<()> {
    for_types!(unary(every(8)): I8F0 I7F1 I4F4 I2F6 I1F7 I0F8 U8F0 U4F4 U1F7 U0F8);
    for_types!(signed(every(8)): I8F0 I4F4 I2F6 I1F7 I0F8);
    unsigned::check::<U4F4>(&every(8))
}

#[test]
fn every_pair_of_signed_numbers() -> Result<()> {
    binary::check::<I4F4>(&every(8))
}

#[test]
fn every_pair_of_unsigned_numbers() -> Result<()> {
    binary::check::<U0F8>(&every(8))
}

#[test]
fn other_widths_and_points() -> Result<()> {
    for_types!(unary(awkward(200)): I1F15 I16F16 U32F32 I64F64);
    for_types!(binary(awkward(1000)): I8F0 I1F7 I0F8 U4F4 I1F15 I16F16 I0F32);
    for_types!(binary(awkward(150)): I32F32 U0F64 I64F64);
    for_types!(ternary(awkward(1000)): I4F4 I0F8 U4F4 I16F16);
    for_types!(ternary(awkward(150)): I32F32);
    for_types!(shifts(awkward(1000)): I4F4 U16F16);
    for_types!(with_integers(awkward(1000)): fixed::types::extra::U0 fixed::types::extra::U14 fixed::types::extra::U16);
    Ok(())
}

/// A debug build of the crate panics where these overflow.
#[test]
fn operators_wrap() -> Result<()> {
    let mut inputs: Vec<(I8F8, I8F8)> = awkward(3000);
    inputs.retain(|(_, b)| !b.is_zero());
    assert_same(&inputs, &operators::interpret(&inputs)?, |(a, b)| {
        let (sum, difference, product) = (a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b));
        let assigned = product.wrapping_sub(a);
        [sum, difference, product, a.wrapping_div(b), a % b, a & b, a | b, a ^ b, !a, a << 3, a >> 5, assigned]
    });
    Ok(())
}

#[test]
fn operands_of_different_types() -> Result<()> {
    widening::verify(&awkward(2000))?;
    widest::verify(&awkward(300))?;
    mixed::verify(&awkward(3000))
}

#[test]
fn plain_methods() -> Result<()> {
    in_range::verify(&awkward(500))
}

#[test]
fn what_panics_is_a_fault() {
    assert_fails(operators::interpret(&[(I8F8::ONE, I8F8::ZERO)]), ErrorKind::Arithmetic, "division by zero");
    assert_fails(strict::interpret(&[(I4F4::MAX, I4F4::DELTA)]), ErrorKind::Panic, "does not fit");
    assert_fails(strict::interpret(&[(I4F4::MIN, I4F4::DELTA)]), ErrorKind::Panic, "negative");
}
