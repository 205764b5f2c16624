//! Every operator, method and cast of every number type, on all pairs of edge values.

use crate::{cases, interpret};
use sopencl::Result;
use sopencl::prelude::*;

/// A test that holds each of the expressions in `$a` and `$b` to the native run.
macro_rules! table {
    ($name:ident, $ty:ty, $edges:expr, |$a:ident, $b:ident| $($result:ty: [$($expression:expr),* $(,)?])*) => {
        #[test]
        fn $name() -> Result<()> {
            type Row = ($([$result; [$(stringify!($expression)),*].len()],)*);

            #[kernel]
            #[allow(clippy::all, reason = "some casts are to the same type")]
            fn table(edges: &[$ty], rows: &mut [Option<Row>]) {
                let ($a, $b) = (edges[global_id(0)], edges[global_id(1)]);
                rows[global_id(1) * edges.len() + global_id(0)] = Some(($([$($expression),*],)*));
            }
            let edges: Vec<$ty> = $edges;
            interpret::<table>(NdRange::over([edges.len(); 2]), (&edges, &mut vec![None; edges.len().pow(2)]))
        }
    };
}

macro_rules! integer_edges {
    ($ty:ty) => {{
        let root = 1 << (<$ty>::BITS / 2);
        let near: [$ty; 10] = [0, 1, 2, 3, 7, 64, root - 1, root, <$ty>::MAX / 2 + 1, <$ty>::MAX / 3];
        near.iter().flat_map(|&n| [n, !n]).chain([<$ty>::MAX, <$ty>::MIN]).collect()
    }};
}

macro_rules! integers {
    ($($name:ident: $ty:ident)*) => {$(
        table!($name, $ty, integer_edges!($ty), |a, b|
            $ty: [
                a & b | !a ^ b, a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(),
                a.wrapping_shl(b as u32), a.wrapping_shr(b as u32), a.wrapping_div(b | 1), a.wrapping_rem(b | 1),
                a.wrapping_pow(b as u32), a.wrapping_pow(5), a.saturating_add(b), a.saturating_sub(b),
                a.saturating_mul(b), a.saturating_div(b | 1), a.saturating_pow(b as u32), a.min(b), a.max(b),
                a.clamp(b.min(5), 5), a.rotate_left(b as u32), a.rotate_right(b as u32), a.rotate_left(3),
                a.reverse_bits(), a.swap_bytes(), $ty::from_be_bytes(a.to_le_bytes()), $ty::from_le_bytes(a.to_be_bytes()),
                (a / 2).rem_euclid(b | 1), (a / 2).div_euclid(b | 1), (a & 3).pow(b as u32 & 3), a >> (b & 7), a << (b & 7),
                $ty::from(a < b), a as f32 as $ty, a.midpoint(b), a.unbounded_shl(b as u32), a.unbounded_shr(b as u32),
                (a & $ty::MAX).isqrt(), $ty::from_be(a), a as u128 as $ty, (a as i128 >> 70) as $ty,
            ]
            Option<$ty>: [
                a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b), a.checked_rem(b), a.checked_neg(),
                a.checked_shl(b as u32), a.checked_shr(b as u32), a.checked_pow(b as u32), a.checked_pow(2),
                a.checked_rem_euclid(b), a.checked_div_euclid(b),
            ]
            ($ty, bool): [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b), a.overflowing_neg()]
            u32: [
                a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.leading_ones(), a.trailing_ones(),
                a.checked_ilog2().unwrap_or(99), a.max(1).ilog2(), a.cmp(&b) as u32, a.max(1).ilog10(),
                a.checked_ilog10().unwrap_or(99), a.checked_ilog(b).unwrap_or(99), a.max(1).ilog(3),
            ]
            u64: [a.abs_diff(b) as u64, a as u64, a as i8 as u64, a as u16 as u64, a as i32 as u64]
            Option<i128>: [
                i128::try_from(a).ok(), u128::try_from(a).ok().map(|it| it as i128),
                u64::try_from(a).ok().map(|it| it as i128), i8::try_from(a).ok().map(|it| it as i128),
            ]
            f64: [a as f64, a as f32 as f64]
            bool: [a < b, a <= b, a == b, a != b, a >= b, a > b]
        );
    )*};
}

macro_rules! signed {
    ($($name:ident: $ty:ident $unsigned:ident)*) => {$(
        table!($name, $ty, integer_edges!($ty), |a, b|
            $ty: [
                (a | 1).abs(), -(a | 1), a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(), a.signum(),
                a.saturating_add_unsigned(b as $unsigned), a.saturating_sub_unsigned(b as $unsigned),
            ]
            Option<$ty>: [
                a.checked_abs(), a.checked_add_unsigned(b as $unsigned), a.checked_sub_unsigned(b as $unsigned),
                a.checked_isqrt(),
            ]
            ($unsigned, bool): [
                (a as $unsigned).carrying_add(b as $unsigned, a & 1 == 1),
                (a as $unsigned).borrowing_sub(b as $unsigned, a & 1 == 1),
            ]
            ($unsigned, $unsigned): [
                (a as $unsigned).carrying_mul(b as $unsigned, a as $unsigned),
                (a as $unsigned).carrying_mul_add(b as $unsigned, a as $unsigned, b as $unsigned),
            ]
            $unsigned: [
                a.unsigned_abs(), (a as $unsigned).saturating_add_signed(b), (a as $unsigned).wrapping_add_signed(b),
                (a as $unsigned).saturating_sub_signed(b), a.cast_unsigned().div_ceil(b as $unsigned | 1),
                (a as $unsigned / 2).next_power_of_two(), (a as $unsigned / 2).next_multiple_of(b as $unsigned / 2 | 1),
            ]
            Option<$unsigned>: [(a as $unsigned).checked_add_signed(b), (a as $unsigned).checked_next_power_of_two()]
            bool: [
                a.is_negative(), a.is_positive(), (a as $unsigned).is_power_of_two(),
                (a as $unsigned).is_multiple_of(b as $unsigned),
            ]
        );
    )*};
}

macro_rules! floats {
    ($($name:ident: $ty:ident)*) => {$(
        table!($name, $ty,
            [0.0, 0.5, 1.0, 2.5, 0.1, 300.7, 5e9, 1e20, $ty::from_bits(3), $ty::MIN_POSITIVE, $ty::MAX, $ty::INFINITY, $ty::NAN]
                .iter().flat_map(|&x| [x, -x]).collect(),
            |a, b|
            $ty: [
                a + b, a - b, a * b, a / b, a % b, -a, a.abs(), a.min(b), a.max(b), a.clamp(-1.0, 2.0), a.sqrt(),
                a.mul_add(b, 0.1), a.floor(), a.ceil(), a.round(), a.round_ties_even(), a.trunc(), a.fract(), a.recip(),
                a.copysign(b), a.signum(), a.to_degrees(), a.to_radians(), a.rem_euclid(b), a.div_euclid(b), a.powi(2),
                a.sin_cos().0, $ty::sin_cos(b).1,
                a.powi(-3), a.exp(), a.ln(), a.sin(), $ty::cos(a), a.powf(b), $ty::from_bits(a.to_bits() >> 1),
                $ty::from_be_bytes(a.to_le_bytes()), $ty::from(3u8), a as f32 as $ty, a as f64 as $ty, a.midpoint(b),
            ]
            i64: [a as u8 as i64, a as i16 as i64, a as u32 as i64, a as i64, a as usize as i64, a.total_cmp(&b) as i64]
            i128: [a as i128, a as u128 as i128, (a * b) as i128, (a * b) as u128 as i128]
            bool: [
                a < b, a <= b, a == b, a != b, a >= b, a > b, a.is_nan(), a.is_finite(), a.is_infinite(),
                a.is_sign_negative(), a.is_sign_positive(), a.partial_cmp(&b).is_none(), a.is_normal(), a.is_subnormal(),
            ]
        );
    )*};
}

integers!(of_u8: u8 of_i8: i8 of_i16: i16 of_u32: u32 of_i64: i64 of_usize: usize of_u128: u128 of_i128: i128);
signed!(signed_8: i8 u8 signed_32: i32 u32 signed_size: isize usize signed_128: i128 u128);
floats!(of_f32: f32 of_f64: f64);

macro_rules! characters {
    ($($name:ident: $ty:ident $edges:expr;)*) => {$(
        table!($name, $ty, $edges, |a, b|
            bool: [
                a.is_ascii(), a.is_ascii_alphabetic(), a.is_ascii_uppercase(), a.is_ascii_lowercase(), a.is_ascii_digit(),
                a.is_ascii_alphanumeric(), a.is_ascii_hexdigit(), a.is_ascii_punctuation(), a.is_ascii_graphic(),
                a.is_ascii_whitespace(), $ty::is_ascii_control(&a), a.eq_ignore_ascii_case(&b), (a as char).is_digit(10),
            ]
            $ty: [a.to_ascii_uppercase(), a.to_ascii_lowercase()]
            Option<u32>: [(a as char).to_digit(b as u32 % 35 + 2)]
            Option<char>: [char::from_u32(a as u32 * 0x800 - b as u32 % 2 * a.is_ascii_graphic() as u32), char::from_digit(a as u32, b as u32 % 37)]
        );
    )*};
}

characters! {
    ascii_of_u8: u8 (0..=130).chain([0xb0, 0xc1, 0xe1, 0xff]).collect();
    ascii_of_char: char "\0\t\x1b\x1c 09:AFZ[`afz\x7fÁá\u{130}\u{141}\u{161}\u{220}\u{221}".chars().collect();
}

type Wide = u64;

cases! {
    fn literals_take_the_types_that_rustc_infers(x, _all, out: 8) {
        let late = 200;
        let byte: u8 = late;
        let fallback = 1 << 31;
        out[0] = (late / 3) as u32 + u32::from(byte) + x;
        out[1] = (fallback >> 4) as u32;
        out[2] = (5_000_000_000 as Wide >> 8) as u32;
        out[3] = (!0 as u64 >> 40) as u32 + ({ 0xffff_ffff_0 } as u64 >> 8) as u32;
        out[4] = (if x > 3 { -1 } else { 1 } as u64 >> 33) as u32;
        out[5] = 16_777_217.0 as u32 + (16_777_217 as f32) as u32;
        out[6] = (1.00000005960464477539062500001 as f32).to_bits();
        out[7] = -128i8 as u32 ^ 'é' as u32 ^ (65 as char) as u32;
    }
}
