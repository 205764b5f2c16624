use sopencl::prelude::*;

#[kernel]
fn k(given: Option<u32>, out: &mut [u32]) {
    out[0] = given.as_slice().len() as u32;
}

fn main() {}
