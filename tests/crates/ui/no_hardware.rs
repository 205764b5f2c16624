use fixed::types::I16F16;
use num_complex::Complex;
use sopencl::prelude::*;

#[kernel]
fn logarithm(x: &[I16F16], out: &mut [i32]) {
    out[0] = x[0].int_log10();
}

#[kernel]
fn root(z: &mut [Complex<f32>]) {
    z[0] = z[0].finv();
}

fn main() {}
