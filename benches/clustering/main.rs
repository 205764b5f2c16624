//! Prints the datapath LUTs that clustering saves, as Yosys maps them for Xilinx 7-series devices.
//!
//! `cargo bench --bench clustering -- [NAME...]`, where each name picks the kernels that contain it.

mod datapath;
mod kernels;

use hdl_lib::synthesis::synthesize;
use kernels::*;
use sopencl::{Kernel, prelude::*};
use std::{env, error::Error};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const INTERVALS: [u32; 3] = [2, 4, 8];

fn main() -> Result<()> {
    println!("| kernel | II | unshared | shared | clustered | LUTs saved | flip-flops | DSPs |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    let kernels = [
        rows("dct8", dct8::compile)?,
        rows("half_samples", half_samples::compile)?,
        rows("transform4x4", transform4x4::compile)?,
        rows("block_distance", block_distance::compile)?,
        rows("sort8", sort8::compile)?,
        rows("scramble", scramble::compile)?,
    ];
    let savings = kernels.concat();
    if savings.is_empty() {
        return Err("no kernel's name contains any of the arguments".into());
    }
    println!("\nMean saving: {:.1}%", savings.iter().sum::<f64>() / savings.len() as f64);
    Ok(())
}

/// Prints a row for each interval, and returns their savings in percent.
fn rows<K: Kernel>(name: &str, compile: fn(&Config) -> sopencl::Result<Design<K>>) -> Result<Vec<f64>> {
    let wanted: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if !wanted.is_empty() && !wanted.iter().any(|wanted| name.contains(wanted)) {
        return Ok(Vec::new());
    }
    let measure = |ii: u32, clustering: bool| -> Result<Area> {
        let design = compile(&Config::default().target(Target::Xilinx7).target_ii(ii).clustering(clustering))?;
        Ok(synthesize(&datapath::of(&design.accelerator().netlist), Target::Xilinx7)?)
    };
    let unshared = measure(1, false)?;
    let row = |ii: u32| -> Result<f64> {
        let (shared, clustered) = (measure(ii, false)?, measure(ii, true)?);
        // A design that shares nothing meets any interval too.
        let best = if unshared.luts < shared.luts { unshared } else { shared };
        let saving = 100.0 * (1.0 - f64::from(clustered.luts) / f64::from(best.luts));
        println!(
            "| `{name}` | {ii} | {} | {} | {} | {saving:.1}% | {} → {} | {} → {} |",
            unshared.luts,
            shared.luts,
            clustered.luts,
            best.flip_flops,
            clustered.flip_flops,
            best.dsps,
            clustered.dsps
        );
        Ok(saving)
    };
    INTERVALS.into_iter().map(row).collect()
}
