//! What `launch.h` declares, through the exported Rust driver.

#![no_std]

#[allow(dead_code)]
mod relax {
    include!(concat!(env!("OUT_DIR"), "/relax_driver.rs"));
}

use relax::{Arguments, Buffer, Driver, Mmio, Range};

/// As in `poisson.h`.
#[repr(C)]
struct Grid {
    source: *const f32,
    u: *mut f32,
    largest_change: *mut u32,
    n: u32,
    omega: f32,
}

static mut DRIVER: Option<Driver<Mmio>> = None;
/// The interrupt's handler may run during a launch, so it has a driver of its own.
static mut BASE: *mut u32 = core::ptr::null_mut();

unsafe extern "C" {
    fn require(holds: bool, why: *const core::ffi::c_char);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        // SAFETY: the text ends with a zero.
        unsafe { require(false, c"the Rust code panicked".as_ptr()) }
    }
}

/// # Safety
/// The accelerator's registers must be at `base`, and its interrupt disabled. No other code may launch it.
#[unsafe(no_mangle)]
unsafe extern "C" fn attach(base: *mut u32, window_base: usize, window_bytes: usize, in_session: bool) {
    // SAFETY: the caller promises what `Mmio::new` and `session` need, and no handler can be reading the statics.
    unsafe {
        let driver = Driver::new(Mmio::new(base)).window(window_base as u64, window_bytes as u64);
        DRIVER = Some(if in_session { driver.session() } else { driver });
        BASE = base;
    }
}

/// # Safety
/// The grid's pointers must be valid, and the interrupt's handler must not call it.
#[unsafe(no_mangle)]
unsafe extern "C" fn launch(grid: &Grid, colour: u32, columns: u32, rows: u32) -> bool {
    let buffer = |address: usize, length| Buffer { address: address as u64, length };
    let arguments = Arguments {
        source: buffer(grid.source.addr(), grid.n * grid.n),
        u: buffer(grid.u.addr(), grid.n * grid.n),
        largest_change: buffer(grid.largest_change.addr(), 1),
        n: grid.n.into(),
        colour: colour.into(),
        omega: grid.omega,
    };
    let range = Range { global: [columns, rows, 1], local: None };
    let driver = &raw mut DRIVER;
    // SAFETY: there is one thread, so nothing else uses the driver, or touches the buffers while it waits.
    unsafe { (*driver).as_mut().is_some_and(|driver| driver.run(range, &arguments).is_ok()) }
}

/// # Safety
/// It must follow `attach`.
#[unsafe(no_mangle)]
unsafe extern "C" fn enable_interrupt(enabled: bool) {
    // SAFETY: `attach` was promised registers there.
    Driver::new(unsafe { Mmio::new(BASE) }).enable_interrupt(enabled);
}

/// # Safety
/// It must follow `attach`.
#[unsafe(no_mangle)]
unsafe extern "C" fn clear_interrupt() -> bool {
    // SAFETY: `attach` was promised registers there.
    Driver::new(unsafe { Mmio::new(BASE) }).clear_interrupt()
}
