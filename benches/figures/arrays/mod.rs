//! Contractions on systolic arrays: how busy their lanes are, and what Yosys and nextpnr make of them.

pub mod kernels;

use crate::Outcome;
use crate::bench::{random, testbench};
use crate::designs::numbers;
use crate::options::Rows;
use crate::synthesis::{Measured, ToolTable};
use crate::table::{AREA, area, grouped};
use crate::throughput::DRAM;
use kernels::*;
use rand::Rng;
use sopencl::{Kernel, Result, prelude::*};
use std::array::from_fn;

pub fn measure(rows: &Rows) -> Outcome<String> {
    let heads = format!("cycles | busy | on DRAM | busy | {AREA} | LUTs in Yosys | flip-flops | DSPs | RAMs | MHz");
    let mut table = ToolTable::new(rows, &heads)?;
    for lanes in [32, 128] {
        let config = Config::default().target(Target::Xilinx7).lanes(lanes).bus_bits(256);
        table.add(&format!("gemm_{lanes}_lanes"), gemm::compile, &config, |design, _| {
            let own = cells(design, Target::Xilinx7, 200 * 240 * 220 / u64::from(lanes), multiply_floats)?;
            Ok(format!("{own} | | | | |"))
        })?;
    }
    let config = Config::default().lanes(128);
    table.add("product", product::compile, &config, |design, tools| {
        let own = cells(design, Target::Ecp5, 256 * 256 * 256 / 128, multiply_halves)?;
        let Measured { area: mapped, mhz, .. } = tools.route()?;
        Ok(format!("{own} | {} | {mhz}", area(mapped)))
    })?;
    table.add("convolve", convolve::compile, &config, |design, tools| {
        let own = cells(design, Target::Ecp5, 32 * 32 * 32 * 3 * 3 * 16 / 128, filter_bytes)?;
        Ok(format!("{own} | {} |", area(tools.map(Target::Ecp5)?)))
    })?;
    Ok(table.to_string())
}

/// Those that need no tool. `floor` is the products for each lane.
fn cells<K: Kernel>(
    design: &Design<K>,
    target: Target,
    floor: u64,
    launch: fn(Testbench<'_, K>) -> Result<Run>,
) -> Result<String> {
    let on = |dram| -> Result<String> {
        let cycles = launch(testbench(design, dram))?.cycles();
        Ok(format!("{} | {:.1}%", grouped(cycles), 100.0 * floor as f64 / cycles as f64))
    };
    Ok(format!("{} | {} | {}", on(None)?, on(Some(DRAM))?, area(design.estimate(target))))
}

fn matrix<const ROWS: usize, const COLUMNS: usize>() -> Box<Matrix<ROWS, COLUMNS>> {
    numbers(ROWS * COLUMNS).as_chunks().0.to_vec().try_into().expect("a whole number of rows")
}

fn multiply_floats(bench: Testbench<'_, gemm>) -> Result<Run> {
    bench.verify(NdRange::single(), (1.5, 1.2, &matrix(), &matrix(), &mut matrix()))
}

fn multiply_halves(bench: Testbench<'_, product>) -> Result<Run> {
    let halves: Vec<i16> = random().random_iter().take(2 << 16).collect();
    let (a, b) = halves.split_at(1 << 16);
    bench.verify(NdRange::over([256, 256]), (a, b, &mut vec![0; 1 << 16], 256))
}

fn filter_bytes(bench: Testbench<'_, convolve>) -> Result<Run> {
    let mut random = random();
    let x = from_fn(|_| from_fn(|_| random.random()));
    let w = from_fn(|_| from_fn(|_| from_fn(|_| random.random())));
    bench.verify(NdRange::over([32, 32, 32]), (&x, &w, &mut [[[0; 32]; 32]; 32]))
}
