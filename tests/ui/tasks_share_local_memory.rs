use sopencl::prelude::*;
use sopencl::stream::scope;

#[kernel(group = [1])]
fn k(out: &mut [u32]) {
    #[local]
    let mut shared: [u32; 4];
    scope(|tasks| {
        tasks.spawn(|| shared[0] = 1);
        out[0] = shared[0];
    });
}

fn main() {}
