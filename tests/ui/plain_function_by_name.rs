use sopencl::prelude::*;

fn twice(x: u32) -> u32 {
    x + x
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = (0..4).map(twice).sum();
}

fn main() {}
