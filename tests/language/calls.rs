//! Helpers, closures, methods and operators, through generics and traits.

use crate::{cases, interpret};
use sopencl::Result;
use sopencl::prelude::*;
use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Div, DivAssign, Index, IndexMut, Mul, MulAssign, Neg, Shl, Sub, SubAssign};

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, DeviceCopy)]
#[repr(transparent)]
struct Q15(i16);

#[device]
impl Q15 {
    const HALF: Self = Self::from_raw(1 << 14);

    const fn from_raw(raw: i16) -> Self {
        Self(raw)
    }

    const fn raw(&self) -> i16 {
        Self::unwrap_raw(*self)
    }

    const fn unwrap_raw(value: Self) -> i16 {
        value.0
    }

    fn abs(self) -> Self {
        if self < Self::default() { -self } else { self }
    }

    fn take(&mut self, bits: u32) -> i16 {
        let low = self.0 & ((1 << bits) - 1);
        self.0 >>= bits;
        low
    }

    fn pop(&mut self) -> i16 {
        self.take(1)
    }

    fn halve<const TIMES: u32>(&mut self) {
        self.0 >>= TIMES;
    }
}

macro_rules! operators {
    ($($op:ident $method:ident $assign:ident $update:ident |$a:ident, $b:ident| $raw:expr;)*) => {$(
        #[device]
        impl $op for Q15 {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (i32::from(self.0), i32::from(other.0));
                Q15($raw.clamp(-32768, 32767) as i16)
            }
        }

        #[device]
        impl $assign for Q15 {
            fn $update(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign |a, b| a + b;
    Sub sub SubAssign sub_assign |a, b| a - b;
    Mul mul MulAssign mul_assign |a, b| (a * b) >> 15;
    Div div DivAssign div_assign |a, b| (a << 15) / b;
}

#[device]
impl Neg for Q15 {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

#[device]
impl Shl<u8> for &Q15 {
    type Output = Q15;
    fn shl(self, distance: u8) -> Q15 {
        Q15(self.0 << distance)
    }
}

#[device]
impl From<u32> for Q15 {
    fn from(percent: u32) -> Self {
        Self((percent * 127) as i16)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C)]
struct Complex<T>(T, T);

#[device]
impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Mul for Complex<T> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Complex(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }
}

#[device]
impl<T> Index<bool> for Complex<T> {
    type Output = T;
    fn index(&self, imaginary: bool) -> &T {
        if imaginary { &self.1 } else { &self.0 }
    }
}

#[device]
impl<T> IndexMut<bool> for Complex<T> {
    fn index_mut(&mut self, imaginary: bool) -> &mut T {
        if imaginary { &mut self.1 } else { &mut self.0 }
    }
}

/// Ordered and equal by its low byte alone, and in reverse.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(transparent)]
struct Rank(u32);

#[device]
impl PartialEq for Rank {
    fn eq(&self, other: &Self) -> bool {
        self.0 as u8 == other.0 as u8
    }
}

#[device]
impl PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (other.0 as u8).partial_cmp(&(self.0 as u8))
    }
}

#[device]
trait Level: Copy {
    const FLOOR: u32;
    fn level(self) -> u32;
    fn abs(self) -> u32;
}

#[device]
impl Level for i32 {
    const FLOOR: u32 = 5;
    fn level(self) -> u32 {
        self as u32 % 100
    }
    fn abs(self) -> u32 {
        self.abs_diff(3)
    }
}

#[device]
fn lifted<T: Level>(value: T) -> u32 {
    value.level() + T::level(value) + T::FLOOR + value.abs()
}

#[device]
fn square<T: Mul<Output = T> + Copy>(value: T) -> T {
    value * value
}

#[device]
const fn twice(value: u32) -> u32 {
    2 * value
}

#[device]
fn less_seven(value: u32) -> Option<u32> {
    Some(value.checked_sub(3)?.checked_sub(4)? + 1)
}

#[device]
#[allow(non_snake_case)]
fn Maj(A: u32, B: impl Into<u32>) -> u32 {
    A & B.into()
}

cases! {
    fn methods_of_a_struct(x, _all, out: 4) {
        let mut q = Q15::from(x) - Q15::HALF;
        q = q.abs() + Q15::from_raw(3);
        q.0 += q.take(3);
        q.halve::<2>();
        let converted: Q15 = (x / 2).into();
        *out = [q.raw() as u32, (&q << 1).0 as u32, Q15::abs(-converted).0 as u32, u32::from(q > converted)];
    }

    fn generic_operators(x, _all, out: 4) {
        let Complex(a, b) = square(Complex::<i32>(x as i32, 3));
        let mut c = square(Complex(Q15::from(x), Q15::HALF));
        c[x > 4] += Q15(1);
        c[x > 5].halve::<1>();
        *out = [a as u32, b as u32, c[false].0 as u32, c.1.0 as u32];
    }

    fn comparisons_of_ones_own(x, _all, out: 4) {
        let (a, b) = (Rank(x + 256), Rank(4));
        *out = [u32::from(a == b), u32::from(a != b), u32::from(a < b), u32::from(&a >= &b)];
    }

    fn operators_by_their_names(x, _all, out: 3) {
        let signed = Mul::mul(x as i32, 3).sub(7).neg();
        *out = [signed as u32, u32::from(signed.lt(&0)), u32::from(Rank(x).le(&Rank(4)) && Q15::from(x).ne(&Q15(508)))];
    }

    fn traits_and_helpers(x, _all, out: 4) {
        let signed = x as i32 - 9;
        out[0] = lifted(signed).wrapping_add(signed.level()).wrapping_add(signed.abs() as u32);
        out[1] = twice(x) + less_seven(x).unwrap_or(0);
        out[2] = Maj(x, 6u8);
        out[3] = std::cmp::min(x, 9) + u32::max(x, 4) + std::mem::replace(&mut out[2], 1);
    }

    fn printing_keeps_the_effects_of_its_arguments(x, all, out: 1) {
        let mut q = Q15::from(x);
        println!("{} {:?}", q.pop(), all.iter().next());
        #[cfg(test)]
        println!("{}", q.take(2));
        #[cfg(not(test))]
        println!("{}", q.take(3));
        out[0] = q.0 as u32;
    }

    fn closures(x, all, out: 4) {
        let mut total = 0;
        let mut add = |amount| { total += amount; total };
        out[0] = add(x) + add(2);
        let at = |i: usize| -> u32 { if i >= all.len() { return 0; } all[i] };
        let pair = |(a, b): (usize, usize)| at(a) + at(b);
        out[1] = pair((x as usize, 3));
        let mut counter = move || { total += 1; total };
        total = 1000;
        out[2] = counter() + counter();
        out[3] = total;
    }
}

#[kernel]
fn mean<T: Number>(x: &[T], weight: T, out: &mut [T]) {
    let mut sum = T::default();
    for &value in x {
        sum += value * weight;
    }
    out[0] = if sum > weight { sum - weight } else { sum / weight };
}

#[test]
fn a_number_of_ones_own_suits_a_generic_kernel() -> Result<()> {
    let (x, mut out) = ([Q15(20000), Q15(30000), Q15(-2000)], [Q15(0)]);
    interpret::<mean<Q15>>(NdRange::single(), (&x, Q15::HALF, &mut out.clone()))?;
    mean::<Q15>::compile(&Config::default())?.verify(NdRange::single(), (&x, Q15::HALF, &mut out))?;
    assert_eq!(out, [Q15(24000 - 16384)]);
    Ok(())
}
