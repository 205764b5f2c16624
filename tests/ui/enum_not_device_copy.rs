use sopencl::prelude::*;

#[derive(Clone, Copy)]
enum Shape {
    Dot,
    Circle(u32),
}

#[kernel]
fn k(out: &mut [u32]) {
    if let Shape::Circle(radius) = Shape::Circle(out[0]) {
        out[1] = radius;
    }
}

fn main() {
    let _ = Shape::Dot;
}
