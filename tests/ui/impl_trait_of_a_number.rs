use sopencl::prelude::*;

#[device]
fn small() -> impl Into<u32> {
    1u8
}

fn main() {}
