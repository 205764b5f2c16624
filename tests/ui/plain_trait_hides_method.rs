use sopencl::prelude::*;

trait Length {
    fn len(&self) -> usize;
}

impl Length for [f32; 2] {
    fn len(&self) -> usize {
        self[0].hypot(self[1]) as usize
    }
}

#[kernel]
fn lengths(x: &[[f32; 2]], y: &mut [usize]) {
    y[0] = x[0].len();
}

fn main() {}
