use sopencl::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = std::cmp::Reverse(out[1]).0;
}

fn main() {}
