use sopencl::prelude::*;

const ROWS: [&[u32]; 2] = [&[1], &[2, 3]];

#[kernel]
fn k(a: &[u32], b: &[u32], out: &mut [u32]) {
    out[0] = [a, b][a.len() % 2][0];
    out[1] = [(&a[0], 1); 2][0].1;
    out[2] = *[0, 1].map(|at| &a[at])[0];
    let some: [_; 2] = std::array::from_fn(|at| a.get(at));
    out[3] = ROWS[usize::from(some[0].is_some())][0];
}

fn main() {}
