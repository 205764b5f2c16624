//! The integers of `arbitrary-int`.

use crate::*;
use arbitrary_int::prelude::*;
use std::cmp::Ordering;

macro_rules! widths {
    ($($module:ident: $T:ident, $inputs:expr;)*) => {$(
        mod $module {
            use super::*;

            cases! {
                fn arithmetic<>((a, b): ($T, $T))
                    -> ([Forms<$T>; 3], Option<Forms<$T>>, Option<$T>, [$T; 6], Ordering) {
                    let forms = [
                        (a.wrapping_add(b), a.saturating_add(b), a.checked_add(b), a.overflowing_add(b)),
                        (a.wrapping_sub(b), a.saturating_sub(b), a.checked_sub(b), a.overflowing_sub(b)),
                        (a.wrapping_mul(b), a.saturating_mul(b), a.checked_mul(b), a.overflowing_mul(b)),
                    ];
                    let quotient = if b.value() == 0 {
                        None
                    } else {
                        Some((a.wrapping_div(b), a.saturating_div(b), a.checked_div(b), a.overflowing_div(b)))
                    };
                    (forms, quotient, a.checked_div(b), [a & b, a | b, a ^ b, !a, a.min(b), a.max(b)], a.cmp(&b))
                }

                fn bits<>((a, n): ($T, u8))
                    -> ([$T; 5], [Option<$T>; 2], ($T, bool), [u32; 6], (u8, i16, u64, i128, usize)) {
                    let n = u32::from(n);
                    let moved =
                        [a.wrapping_shl(n), a.wrapping_shr(n), a.rotate_left(n), a.rotate_right(n), a.reverse_bits()];
                    let zeros = [a.count_zeros(), a.leading_zeros(), a.trailing_zeros()];
                    let counts = [zeros[0], zeros[1], zeros[2], a.count_ones(), a.leading_ones(), a.trailing_ones()];
                    let casts = (a.as_u8(), a.as_i16(), a.as_u64(), a.as_i128(), a.as_usize());
                    (moved, [a.checked_shl(n), a.checked_shr(n)], a.overflowing_shr(n), counts, casts)
                }

                fn operators<>((a, b): ($T, $T)) -> [$T; 6] {
                    let mut c = a;
                    c *= b;
                    c += a;
                    [a + b, a - b, a * b, a << 2, a >> 2, c]
                }
            }

            #[test]
            fn methods() -> Result<()> {
                arithmetic::check(&$inputs)?;
                bits::check(&$inputs)
            }

            /// A debug build of the crate panics where these overflow.
            #[test]
            fn operators_wrap() -> Result<()> {
                let inputs = $inputs;
                assert_same(&inputs, &operators::interpret(&inputs)?, |(a, b)| {
                    let product = a.wrapping_mul(b);
                    [a.wrapping_add(b), a.wrapping_sub(b), product, a << 2, a >> 2, product.wrapping_add(a)]
                });
                Ok(())
            }
        }
    )*};
}

widths! {
    unsigned_5: u5, every(5);
    signed_6: i6, every(6);
    unsigned_12: u12, awkward(1000);
    signed_41: i41, awkward(500);
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Sample {
    tag: u3,
    level: i12,
}

cases! {
    fn signed<>(a: i5) -> (Forms<i5>, [bool; 2], u8, u5, [i5; 4], i7, i32) {
        let forms = (a.wrapping_neg(), a.saturating_neg(), a.checked_neg(), a.overflowing_neg());
        let again = [i5::from_bits(a.to_bits()), i5::from_unsigned(a.to_unsigned()), a / i5::new(3), -(a >> 1)];
        (forms, [a.is_positive(), a.is_negative()], a.to_bits(), a.to_unsigned(), again, a.widen(), a.into())
    }

    fn made<>((x, n): (u32, u8)) -> ([u12; 7], [i7; 3], u20, bool, Sample) {
        let start = usize::from(n % 21);
        let (extracted, masked) = (u12::extract_u32(x, start), u12::masked_new(x));
        let checked = [u12::new((x >> 20) as u16), u12::from_u32(x % 4096), u12::from_(x & 77)];
        let unsigned = [extracted, masked, checked[0], checked[1], checked[2], u12::from(n), x.as_()];
        let signed = [i7::extract_i32(x as i32, start), i7::masked_new(x), i7::from_i32(x as i32 >> 25)];
        let mut levels = [i12::new(0); 16];
        levels[start % 16] = i12::masked_new(x);
        let sample = Sample { tag: u3::extract_u8(n, 5), level: levels[x as usize % 2] };
        (unsigned, signed, masked.into(), u1::from(x > 9).into(), sample)
    }

    fn tried<>(x: i16) -> (Option<i12>, i9, Option<i32>) {
        (i12::try_new(x).ok(), i9::try_new(x).unwrap_or(i9::MAX), i32::try_from(i12::masked_new(x)).ok())
    }

    fn out_of_range<>((x, start): (u16, u8)) -> (u12, u4) {
        (u12::new(x), u4::extract_u16(x, start as usize))
    }
}

#[test]
fn signs_and_conversions() -> Result<()> {
    signed::verify(&every(5))?;
    tried::verify(&awkward(1000))?;
    made::verify(&awkward(1000))
}

#[test]
fn a_buffer_holds_a_negative_number_with_its_sign() -> Result<()> {
    #[kernel]
    fn negate(by: i12, numbers: &mut [i12]) {
        numbers[global_id(0)] -= by;
    }
    let (kernel, mut numbers) = (front::lower(&source::<negate>()?)?, [i12::new(1), i12::new(-9)]);
    let launch = Launch::new::<negate>(NdRange::over(2), (i12::new(3), &mut numbers), false)?;
    let mut images = launch.images();
    ir::interpret(&kernel, &launch.geometry(), &mut images, u64::MAX)?;
    assert_eq!(images[1], [(-2i16).to_le_bytes(), (-12i16).to_le_bytes()].concat());
    drop(launch);
    negate::compile(&Config::default())?.verify(NdRange::over(2), (i12::new(-3), &mut numbers)).map(drop)
}

#[test]
fn what_panics_is_a_fault() {
    assert_fails(out_of_range::interpret(&[(4096, 0)]), ErrorKind::Panic, "does not fit");
    assert_fails(out_of_range::interpret(&[(4095, 13)]), ErrorKind::Panic, "past the end");
}
