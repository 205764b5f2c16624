use sopencl::prelude::*;

#[kernel]
fn k(x: &[u32], out: &mut [u32]) {
    out[0] = x.iter().is_sorted_by_key(|x| x % 3).into();
}

fn main() {}
