use sopencl::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
pub enum Pause {
    Never,
    For(std::time::Duration),
}

fn main() {}
