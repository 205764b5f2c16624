use sopencl::prelude::*;

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
#[device]
#[repr(C)]
struct Pixel(u8);

fn main() {}
