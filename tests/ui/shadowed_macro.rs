use sopencl::prelude::*;

macro_rules! assert {
    ($holds:expr) => {
        let _ = $holds;
    };
}

#[kernel]
fn checked(y: &mut [u32]) {
    assert!(y[0] > 0);
}

fn main() {}
