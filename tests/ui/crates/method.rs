use fixed::types::I8F8;
use num_complex::Complex32;
use sopencl::prelude::*;

#[kernel]
fn k(x: &mut I8F8, z: &mut Complex32) {
    *x = x.rem_euclid_int(3);
    *z = z.powc(*z);
}

fn main() {}
