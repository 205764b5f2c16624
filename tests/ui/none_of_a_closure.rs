use sopencl::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let step = |x: u32| x + 1;
    let chosen = if out[0] > 1 { Some(step) } else { None };
    if let Some(step) = chosen {
        out[0] = step(2);
    }
}

fn main() {}
