use sopencl::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Celsius(f32);

impl Celsius {
    fn kelvin(self) -> f32 {
        self.0 + 273.15
    }
}

#[kernel]
fn convert(x: &[Celsius], y: &mut [f32]) {
    y[0] = x[0].kelvin();
}

fn main() {}
