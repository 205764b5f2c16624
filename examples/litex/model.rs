//! The firmware's solve once more, in sopencl's own simulator and against its model of the board's DRAM.

use super::kernel::{DRAM, relax};
use sopencl::prelude::*;
use std::f32::consts::PI;

/// As in `firmware/poisson.c`.
const TOLERANCE: f32 = 1e-5;

/// What a solve took of the accelerator.
#[derive(Debug)]
pub struct Solve {
    pub sweeps: u64,
    /// From start to done, summed over the launches.
    pub busy_cycles: u64,
}

pub fn solve(design: &Design<relax>, n: usize) -> sopencl::Result<Solve> {
    let h = 1.0 / (n - 1) as f32;
    let bump = |i: usize| 4.0 * (i as f32 * h) * (1.0 - i as f32 * h);
    let source: Vec<f32> = (0..n * n).map(|at| 8.0 * h * h * (bump(at % n) + bump(at / n))).collect();
    let omega = 2.0 / (1.0 + PI * h);

    let (testbench, range) = (design.testbench().dram(DRAM), NdRange::over([n / 2 - 1, n - 2]));
    let mut u = vec![0.0; n * n];
    let mut solve = Solve { sweeps: 0, busy_cycles: 0 };
    loop {
        let mut change = 0;
        for colour in 0..2 {
            solve.busy_cycles += testbench.verify(range, (&source, &mut u, &mut change, n, colour, omega))?.cycles();
        }
        solve.sweeps += 1;
        if f32::from_bits(change) < TOLERANCE {
            return Ok(solve);
        }
    }
}
