use sopencl::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Cents(u32);

impl std::iter::Sum for Cents {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        Self(items.map(|item| item.0).sum())
    }
}

impl<'a> std::iter::Product<&'a Cents> for u32 {
    fn product<I: Iterator<Item = &'a Cents>>(items: I) -> Self {
        items.map(|item| item.0).product()
    }
}

#[kernel]
fn k(prices: &[Cents], total: &mut Cents, words: &mut [Option<u32>]) {
    *total = prices.iter().copied().sum();
    total.0 = prices.iter().product();
    words[0] = words.iter().copied().sum();
}

fn main() {}
