use sopencl::prelude::*;
use sopencl::stream::scope;

#[kernel(group = [1])]
fn k(out: &mut [u32]) {
    scope(|tasks| {
        tasks.spawn(|| out[0] = 1);
        tasks.spawn(|| atomic_add(&mut out[0], 2));
    });
}

fn main() {}
