use arbitrary_int::u12;
use fixed::types::I1F15;
use num_complex::Complex;
use sopencl::prelude::*;

trait Plain: Sized {
    fn conj(self) -> Self {
        self
    }

    fn as_u8(self) -> u8 {
        77
    }
}

impl Plain for Complex<I1F15> {}
impl Plain for Complex<f32> {}
impl Plain for u12 {}

#[kernel]
fn the_crate_has_none(z: &mut [Complex<I1F15>]) {
    z[0] = z[0].conj();
}

#[kernel]
fn it_comes_first(z: &mut [Complex<f32>]) {
    z[0] = z[0].conj();
}

#[kernel]
fn the_crates_trait_is_not_in_scope(x: &[u12], out: &mut [u8]) {
    out[0] = x[0].as_u8();
}

fn main() {}
