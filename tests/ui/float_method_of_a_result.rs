use sopencl::prelude::*;

#[kernel]
fn k(x: &mut [f32]) {
    x[0] = (x[0] * std::f32::consts::PI).asinh();
}

fn main() {}
