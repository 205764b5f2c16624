use sopencl::prelude::*;

#[device]
pub enum Source<'a> {
    Zeros,
    Bytes(&'a [u8]),
}

fn main() {}
