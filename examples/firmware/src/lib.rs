//! Firmware that drives the accelerator which its own build script exported.

#![no_std]

/// The exported driver.
pub mod saxpy {
    include!(concat!(env!("OUT_DIR"), "/saxpy_driver.rs"));
}

use saxpy::{Arguments, Buffer, Driver, Error, Mmio, Range};

/// The accelerator at `base`, whose master reaches the first 512 MiB. A buffer elsewhere, such as on a stack in on-chip
/// memory, is refused.
///
/// # Safety
/// As for [`Mmio::new`].
pub const unsafe fn attach(base: *mut u32) -> Driver<Mmio> {
    // SAFETY: the caller makes the same promise.
    Driver::new(unsafe { Mmio::new(base) }).window(0, 512 << 20)
}

/// Adds `a * x` to `y`, on a host that has no data cache and whose addresses the accelerator shares.
pub fn add_scaled(driver: &mut Driver<Mmio>, a: f32, x: &[f32], y: &mut [f32]) -> Result<(), Error> {
    let (x, y) = (buffer(x.as_ptr(), x.len())?, buffer(y.as_mut_ptr(), y.len())?);
    // SAFETY: both slices stay borrowed until the launch has ended.
    unsafe { driver.run(Range { global: [y.length, 1, 1], local: None }, &Arguments { a, x, y }) }
}

fn buffer(start: *const f32, length: usize) -> Result<Buffer, Error> {
    Ok(Buffer { address: start as u64, length: length.try_into().map_err(|_| Error::Range)? })
}
