use sopencl::prelude::*;

fn same<T>(value: T) -> T {
    value
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = same::<u32>(out[1]);
}

fn main() {}
