use sopencl::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = u32::strict_add(out[1], 1);
}

fn main() {}
