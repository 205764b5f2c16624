//! The least that a crate with a kernel can hold.

use sopencl::prelude::*;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = a * x[i] + y[i];
}

pub fn verify(x: &[f32], y: &mut [f32]) -> sopencl::Result<Run> {
    saxpy::compile(&Config::default())?.verify(NdRange::over(x.len()), (2.0, x, y))
}
