//! One half-sweep of red-black over-relaxation for Poisson's equation, and the board that it is built for.

use sopencl::prelude::*;

/// The clock of the whole SoC.
pub const CLOCK_MHZ: u32 = 75;
/// The ECPIX-5's DDR3 differs from the Versa's only in its size, and so in the length of a refresh.
pub const DRAM: Dram = Dram::versa_ecp5().t_rfc(104);

/// A work-item for each inner point of one colour, on a grid with an even side `n`. Floats that are not negative order
/// as their bits do.
#[kernel]
pub fn relax(source: &[f32], u: &mut [f32], largest_change: &mut u32, n: usize, colour: usize, omega: f32) {
    let y = global_id(1) + 1;
    let x = 2 * global_id(0) + 1 + (y + colour) % 2;
    let at = y * n + x;
    let change = omega * (0.25 * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + source[at]) - u[at]);
    u[at] += change;
    atomic_max(largest_change, change.abs().to_bits());
}

pub fn config() -> Config {
    Config::default().clock_mhz(CLOCK_MHZ).address_bits(32)
}
