//! Sums, products and extremes of iterators, and the crates' functions in the place of closures.

use crate::*;
use arbitrary_int::u12;
use fixed::types::{I1F15, I2F30, I8F8, I16F16};
use half::{bf16, f16};
use num_complex::Complex;
use std::iter::{Product, Sum};

pub trait Total: Copy + Sum + Product {}

impl<T: Copy + Sum + Product> Total for T {}

cases! {
    fn totals<T: Total>((items, count): ([T; 4], u8)) -> [T; 2] {
        let some = &items[..usize::from(count) % 5];
        [some.iter().copied().sum(), some.iter().copied().product()]
    }

    fn below_one<>(items: [I1F15; 3]) -> (I1F15, Option<I1F15>, I16F16) {
        let dot =
            items.iter().zip(items.iter().rev()).map(|(a, b)| a.wide_mul(*b)).map(I16F16::from_num::<I2F30>).sum();
        (items.map(|item| item.max(-I1F15::MAX)).iter().product(), items.into_iter().min(), dot)
    }

    fn paths<>((halves, narrow): ([f16; 3], [u12; 2])) -> (f32, f16, [bf16; 3], [u16; 2], [I8F8; 2], f16) {
        let greatest = halves.into_iter().fold(f16::MIN, f16::max);
        let brains = halves.map(f32::from).map(bf16::from_f32);
        let words = narrow.map(u12::value);
        (halves.into_iter().map(f16::to_f32).sum(), halves.iter().sum(), brains, words,
            words.map(I8F8::saturating_from_num), greatest)
    }
}

fn small<T>(number: impl Fn(i8) -> T) -> Vec<([T; 4], u8)> {
    awkward::<([i8; 4], u8)>(500).into_iter().map(|(items, count)| (items.map(&number), count)).collect()
}

#[test]
fn sums_and_products() -> Result<()> {
    totals::verify(&small(|n| I8F8::from_num(n) / 47))?;
    totals::check(&small(|n| u12::new(n as u16 % 8)))?;
    totals::check::<bf16>(&awkward(1000))?;
    totals::check::<Complex<f32>>(&awkward(1000))?;
    totals::check(&small(|n| Complex::new(i32::from(n), 3)))?;
    below_one::verify(&awkward(500))
}

/// Elsewhere `half` may sum in another way.
#[cfg(target_arch = "x86_64")]
#[test]
fn f16_is_summed_in_f32() -> Result<()> {
    totals::check(&small(|n| f16::from_f32(f32::from(n) / 7.0)))?;
    paths::verify(&awkward(500))
}
