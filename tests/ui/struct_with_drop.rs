use sopencl::prelude::*;

#[device]
struct Guard(u8);

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[kernel]
fn guarded(out: &mut [u8]) {
    out[0] = Guard(1).0;
}

fn main() {}
