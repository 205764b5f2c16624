//! Conversions and comparisons between fixed-point numbers and all others.

use crate::*;
use fixed::prelude::*;
use fixed::traits::Fixed;
use fixed::types::*;
use half::{bf16, f16};
use std::cmp::Ordering;

cases! {
    fn from<X: ToFixed, T: Fixed>(x: X) -> Forms<T> {
        (T::wrapping_from_num(x), T::saturating_from_num(x), T::checked_from_num(x), T::overflowing_from_num(x))
    }

    fn checked<X: ToFixed, T: Fixed>(x: X) -> Option<T> {
        x.checked_to_fixed()
    }

    fn saturating<X: ToFixed, T: Fixed>(x: X) -> T {
        x.saturating_to_fixed()
    }

    fn to<T: Fixed, Y: FromFixed>(a: T) -> Forms<Y> {
        (a.wrapping_to_num(), a.saturating_to_num(), a.checked_to_num(), a.overflowing_to_num())
    }

    fn order<B: Copy, A: PartialOrd<B>>((a, b): (A, B)) -> ([bool; 6], Option<Ordering>) {
        ([a == b, a != b, a < b, a <= b, a > b, a >= b], a.partial_cmp(&b))
    }

    fn lossless<>((a, n, x): (I4F4, u8, f32)) -> ([I16F16; 5], [f32; 3], [i8; 2], [Option<I2F6>; 2], f16, [bool; 4]) {
        let widened = [I16F16::from(a), n.into(), I16F16::from(n > 7), n.to_fixed(), I16F16::from_num(-0.3)];
        let floats = [f32::from(a), a.to_num::<f32>(), f32::from_fixed(a)];
        let checked = [I2F6::lossless_try_from(a), a.lossless_try_into()];
        let signs = [a > 0, a <= 0.3, 1.5 == a, x < a];
        (widened, floats, [i8::lossy_from(a), a.lossy_into()], checked, f16::from(a), signs)
    }
}

macro_rules! for_pairs {
    ($case:ident($inputs:expr): $($first:ty => $second:ty),*) => { $($case::check::<$first, $second>(&$inputs)?;)* };
}

/// Floats near those that a fixed-point type holds, with many ties, and then some of any size.
fn floats() -> Vec<f64> {
    let near =
        awkward::<(i64, u8)>(2000).into_iter().map(|(whole, shift)| whole as f64 / 2f64.powi((shift % 70).into()));
    let ties = (-600..600).map(|count| f64::from(count) / 64.0);
    near.chain(ties).chain(awkward::<f32>(500).into_iter().map(f64::from)).chain(awkward(300)).collect()
}

fn singles() -> Vec<f32> {
    floats().into_iter().map(|double| double as f32).collect()
}

fn only<T: Copy>(values: Vec<T>, is_wanted: impl Fn(T) -> bool) -> Vec<T> {
    values.into_iter().filter(|&value| is_wanted(value)).collect()
}

#[test]
fn between_fixed_point_numbers_and_integers() -> Result<()> {
    for_pairs!(from(every(8)): I4F4 => I1F7, I4F4 => U6F2, U0F8 => I8F0, i8 => I0F8, u8 => I8F24, I1F7 => U0F64);
    for_pairs!(from(awkward(1000)): I32F32 => I1F15, u64 => I64F64, I64F64 => U16F16, bool => I1F7);
    for_pairs!(to(every(8)): I4F4 => i8, I4F4 => u8, U8F0 => i8, I0F8 => u64);
    Ok(())
}

#[test]
fn from_floats() -> Result<()> {
    for_pairs!(from(only(singles(), f32::is_finite)): f32 => I4F4, f32 => U3F5, f32 => I1F15, f32 => I32F32,
        f32 => U0F128);
    for_pairs!(from(only(floats(), f64::is_finite)): f64 => I16F16, f64 => U64F0);
    for_pairs!(checked(every(16)): f16 => I4F12);
    for_pairs!(checked(awkward(3000)): bf16 => U8F8, f32 => I8F8);
    saturating::verify::<f32, I1F15>(&[only(singles(), |x| !x.is_nan()), vec![f32::NEG_INFINITY]].concat())?;
    assert_fails(saturating::interpret::<f32, I1F15>(&[f32::NAN]), ErrorKind::Panic, "not finite");
    assert_fails(from::interpret::<f32, I1F15>(&[f32::INFINITY]), ErrorKind::Panic, "not finite");
    Ok(())
}

#[test]
fn to_floats() -> Result<()> {
    for_pairs!(to(every(16)): I1F15 => f16);
    for_pairs!(to(awkward(2000)): I16F16 => f32, U0F64 => f32, I32F32 => f64, I64F64 => f32, U16F0 => f16);
    for_pairs!(to(awkward(2000)): I0F32 => f16, I8F8 => bf16, U16F16 => bf16);
    assert_fails(to::interpret::<I32F32, f16>(&[I32F32::ONE]), ErrorKind::Unsupported, "convert to `f64` first");
    Ok(())
}

#[test]
fn comparisons_are_exact() -> Result<()> {
    for_pairs!(order(awkward(2000)): I4F4 => I4F4, U1F7 => I6F2, i32 => I1F15, I32F32 => u64, f16 => U4F4, I8F8 => f32);
    let beside = |x: f32| (I4F4::saturating_from_num(if x.is_nan() { 0.0 } else { x }), x);
    order::verify::<f32, I4F4>(&Vec::from_iter(singles().into_iter().map(beside)))
}

#[test]
fn conversions_that_always_fit() -> Result<()> {
    lossless::verify(&awkward(2000))
}
