//! The designs and the inputs that several sections measure.

use crate::applications::lu::kernels::{lud_diagonal, lud_internal, lud_perimeter};
use crate::bench::AnyDesign;
use crate::throughput::kernels::*;
use sopencl::{Result, prelude::*};

#[kernel]
fn vector_add(a: &[u32], b: &[u32], sum: &mut [u32]) {
    let i = global_id(0);
    sum[i] = a[i].wrapping_add(b[i]);
}

/// The designs of the throughput section and two more, by name. All are scheduled for the ECP5.
pub fn all() -> Result<Vec<(&'static str, Box<dyn AnyDesign>)>> {
    let plain = Config::default();
    Ok(vec![
        ("vector_add", Box::new(vector_add::compile(&plain.clone().bus_bits(64).clock_mhz(150))?)),
        ("saxpy", Box::new(saxpy::compile(&plain)?)),
        ("saxpy_4_lanes", Box::new(saxpy::compile(&plain.clone().lanes(4))?)),
        ("saxpy_8_lanes", Box::new(saxpy::compile(&plain.clone().lanes(8).bus_bits(512))?)),
        ("transpose", Box::new(transpose::compile(&plain)?)),
        ("gemv_4_lanes", Box::new(gemv::compile(&plain.clone().lanes(4))?)),
        ("gemm", Box::new(gemm::<f32>::compile(&plain)?)),
        ("gemm_f64", Box::new(gemm::<f64>::compile(&plain)?)),
        ("gemm_16_lanes", Box::new(gemm::<f64>::compile(&plain.clone().lanes(16).bus_bits(512))?)),
        ("jacobi", Box::new(jacobi::compile(&plain)?)),
        ("jacobi_4_lanes", Box::new(jacobi::compile(&plain.clone().lanes(4))?)),
        ("filter3x3", Box::new(filter3x3::compile(&plain)?)),
        ("spmv_ellpack", Box::new(spmv_ellpack::compile(&plain)?)),
        ("spmv_crs", Box::new(spmv_crs::compile(&plain)?)),
        ("mandelbrot", Box::new(mandelbrot::compile(&plain)?)),
        ("histogram", Box::new(histogram::compile(&plain)?)),
        ("running_sum", Box::new(running_sum::compile(&plain)?)),
        ("products_up_to", Box::new(products_up_to::compile(&plain)?)),
        ("lud_diagonal", Box::new(lud_diagonal::compile(&plain)?)),
        ("lud_perimeter", Box::new(lud_perimeter::compile(&plain)?)),
        ("lud_internal", Box::new(lud_internal::compile(&plain)?)),
    ])
}

/// Numbers with busy low bits, so that no part of a design rests by luck.
pub fn numbers(count: usize) -> Vec<f32> {
    (0..count).map(|i| (i as f32).sin()).collect()
}

/// A matrix of order `n` that needs no pivoting.
pub fn matrix(n: usize) -> Vec<f32> {
    let mut m = numbers(n * n);
    m.iter_mut().step_by(n + 1).for_each(|pivot| *pivot += n as f32);
    m
}
