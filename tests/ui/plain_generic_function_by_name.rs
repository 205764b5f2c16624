use sopencl::prelude::*;

fn same<T>(x: T) -> T {
    x
}

#[kernel]
fn k(out: &mut [u32]) {
    out[1] = (0..4).map(same::<u32>).sum();
}

fn main() {}
