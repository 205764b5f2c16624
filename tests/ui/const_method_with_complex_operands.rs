use sopencl::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Counter(u32);

#[device]
impl Counter {
    const fn plus(self, step: u32) -> u32 {
        self.0 + step
    }
}

#[kernel]
fn k(counters: &[Counter], out: &mut [u32]) {
    out[0] = counters[global_id(0).min(3)].plus({
        let double = |x: u32| 2 * x;
        double(4)
    });
}

fn main() {}
