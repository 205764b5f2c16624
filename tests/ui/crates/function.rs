use arbitrary_int::u24;
use fixed::types::I8F8;
use half::f16;
use num_complex::Complex32;
use sopencl::prelude::*;

#[kernel]
fn k(x: &mut I8F8, n: &mut u24, h: &mut f16, z: &mut Complex32) {
    *x = I8F8::from_be(*x);
    *n = u24::from_be_bytes([1, 2, 3]);
    *h = f16::from_f64_const(1.5);
    *z = Complex32::sqrt(*z);
}

fn main() {}
