use sopencl::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
pub enum Status {
    Ok(u32),
    Busy,
}

#[kernel]
fn k(status: Status, out: &mut [u32]) {
    use Status::*;
    if let Ok(code) = status {
        out[0] = code;
    }
}

fn main() {}
