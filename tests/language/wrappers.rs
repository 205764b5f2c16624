//! `Wrapping` and `Saturating`.

use crate::{assert_fails, interpret, plain_cases};
use sopencl::Result;
use sopencl::prelude::*;
use std::num::{Saturating, Wrapping, Wrapping as W};
use std::ops::{Add, MulAssign, Neg};

#[device]
fn dot<T: Number>(a: [T; 2], b: [T; 2]) -> T {
    let mut sum = T::default();
    for (a, b) in a.into_iter().zip(b) {
        sum += a * b;
    }
    sum
}

plain_cases! {
    fn wrapping_operators(x, all, out: 6) {
        let (a, b) = (Wrapping(x as i8), W((x * 77) as i8 | 1));
        let mut c = a * b - -a + (a / b ^ a % b) & !b | std::num::Wrapping(3);
        c += a;
        c -= 100;
        c <<= x as usize;
        c.mul_assign(&b);
        let Wrapping(inner) = &c >> 9;
        out[0] = inner as u32;
        out[1] = (Wrapping(i8::MIN) / Wrapping(-(x as i8 & 1) | 1)).0 as u32;
        out[2] = a.add(b).neg().0 as u32;
        out[3] = dot([a, b], [c, c]).0 as u32;
        out[4] = (a < b) as u32 + 2 * (a.max(b) == a) as u32 + 4 * matches!(a, Wrapping(1..=5)) as u32;
        out[5] = ((Wrapping::<u128>(x as u128) - Wrapping(9)) >> 100).0 as u32;
    }

    fn sums_and_products(x, all, out: 4) {
        out[0] = all.iter().map(|&it| Wrapping((it + x) as u8)).sum::<Wrapping<u8>>().0 as u32;
        out[1] = all.iter().map(|&it| Saturating(it as u16 + 1)).product::<Saturating<u16>>().0 as u32;
        out[2] = (all.iter().map(|&it| u128::from(it + x) << 60).sum::<u128>() >> 50) as u32;
        out[3] = all.iter().map(|&it| Wrapping(it as i128 - 9)).min().unwrap().0 as u32;
    }

    fn saturating_operators(x, all, out: 4) {
        let (a, b) = (Saturating(x as i8), Saturating((x * 77) as i8 | 1));
        let mut c = a * b - -a;
        c.0 ^= 1;
        c += 100;
        out[0] = c.0 as u32;
        out[1] = (Saturating(i8::MIN) / Saturating(-(x as i8 & 1) | 1)).0 as u32;
        out[2] = (a % b & !b).0 as u32;
        out[3] = dot([Saturating(x as u8); 2], [Saturating(3), Saturating::default()]).0 as u32;
    }
}

#[test]
fn they_lie_in_buffers_and_parameters() -> Result<()> {
    #[kernel]
    fn scale(by: Saturating<u8>, pixels: &mut [Saturating<u8>], counts: &mut [Wrapping<u16>]) {
        pixels[global_id(0)] *= by;
        counts[global_id(0)] -= 1;
    }
    let (mut pixels, mut counts) = ([Saturating(3), Saturating(200)], [Wrapping(0), Wrapping(5)]);
    scale::compile(&Config::default())?.verify(NdRange::over(2), (Saturating(2), &mut pixels, &mut counts))?;
    assert_eq!((pixels, counts), ([Saturating(6), Saturating(255)], [Wrapping(65_535), Wrapping(4)]));
    Ok(())
}

#[test]
fn a_division_by_zero_still_faults() {
    #[kernel]
    fn divide(x: &mut [Wrapping<u8>; 2]) {
        x[0] /= x[1];
    }
    let result = interpret::<divide>(NdRange::single(), (&mut [Wrapping(1), Wrapping(0)],));
    assert_fails(result, ErrorKind::Arithmetic, &["division by zero"]);
}
