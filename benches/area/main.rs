//! Prints what Yosys and nextpnr make of plainly written kernels, beside the built-in estimate.
//!
//! `cargo bench --bench area -- [--place] [--ecp5] [--xilinx] [NAME...]`
//!
//! Names pick rows. With no flag, both targets are synthesized. `--place` routes on the ECP5, and prints the critical
//! paths. Results are kept under `target/tmp/area` until the Verilog changes.

#[path = "../throughput/kernels.rs"]
mod kernels;
#[path = "../../examples/lud/kernels.rs"]
mod lud;

use kernels::*;
use lud::{lud_diagonal, lud_internal, lud_perimeter};
use sha2::{Digest, Sha256};
use sopencl::prelude::*;
use std::path::Path;
use std::{env, error::Error, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[kernel]
fn vector_add(a: &[u32], b: &[u32], sum: &mut [u32]) {
    let i = global_id(0);
    sum[i] = a[i].wrapping_add(b[i]);
}

fn main() -> Result<()> {
    let mut table = Table::new(env::args().skip(1))?;
    println!("| kernel | target | LUTs | flip-flops | DSPs | RAMs | MHz | estimate |");
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | --- |");
    let plain = Config::default();
    table.rows("vector_add", vector_add::compile, &plain.clone().bus_bits(64).clock_mhz(150))?;
    table.rows("saxpy", saxpy::compile, &plain)?;
    table.rows("gemm", gemm::<f32>::compile, &plain)?;
    table.rows("gemm_f64", gemm::<f64>::compile, &plain)?;
    table.rows("jacobi", jacobi::compile, &plain)?;
    table.rows("filter3x3", filter3x3::compile, &plain)?;
    table.rows("spmv_ellpack", spmv_ellpack::compile, &plain)?;
    table.rows("spmv_crs", spmv_crs::compile, &plain)?;
    table.rows("mandelbrot", mandelbrot::compile, &plain)?;
    table.rows("histogram", histogram::compile, &plain)?;
    table.rows("running_sum", running_sum::compile, &plain)?;
    table.rows("products_up_to", products_up_to::compile, &plain)?;
    table.rows("lud_diagonal", lud_diagonal::compile, &plain)?;
    table.rows("lud_perimeter", lud_perimeter::compile, &plain)?;
    table.rows("lud_internal", lud_internal::compile, &plain)?;
    table.rows("saxpy_8_lanes", saxpy::compile, &plain.clone().lanes(8).bus_bits(512))?;
    table.rows("jacobi_4_lanes", jacobi::compile, &plain.clone().lanes(4))?;
    table.rows("gemm_16_lanes", gemm::<f64>::compile, &plain.clone().lanes(16).bus_bits(512))?;
    print!("{}", table.paths);
    match table.names.iter().find(|name| !table.known.contains(name)) {
        Some(name) => Err(format!("{name} is none of {}", table.known.join(", ")).into()),
        None => Ok(()),
    }
}

#[derive(Default)]
struct Table {
    names: Vec<String>,
    known: Vec<String>,
    /// Each target, and whether to place and route for it.
    flows: Vec<(Target, bool)>,
    paths: String,
}

impl Table {
    fn new(arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut table = Self::default();
        for argument in arguments {
            match argument.as_str() {
                "--place" => table.flows.push((Target::Ecp5, true)),
                "--ecp5" => table.flows.push((Target::Ecp5, false)),
                "--xilinx" => table.flows.push((Target::Xilinx7, false)),
                // Cargo passes this to every benchmark.
                "--bench" => {}
                flag if flag.starts_with('-') => {
                    return Err(format!("{flag} is not --place, --ecp5 or --xilinx").into());
                }
                _ => table.names.push(argument),
            }
        }
        if table.flows.is_empty() {
            table.flows = vec![(Target::Ecp5, false), (Target::Xilinx7, false)];
        }
        Ok(table)
    }

    fn rows<K: sopencl::__private::Kernel>(
        &mut self,
        name: &str,
        compile: fn(&Config) -> sopencl::Result<Design<K>>,
        config: &Config,
    ) -> Result<()> {
        self.known.push(name.into());
        if !self.names.is_empty() && !self.names.iter().any(|wanted| wanted == name) {
            return Ok(());
        }
        // Both targets measure one design: the one whose cycles the other benchmarks count.
        let design = compile(config)?;
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("area");
        let hash = Sha256::digest(fs::read(design.export(&folder)?.verilog())?);
        for &(target, places) in &self.flows {
            let estimate @ Area { luts, flip_flops, dsps, block_rams } = design.estimate(target);
            let row = |cells| println!("| {name} | {target} | {cells} | {luts}, {flip_flops}, {dsps}, {block_rams} |");
            if !estimate.fits(target.capacity()) {
                row("too large | | | |".to_string());
                continue;
            }
            let file = folder.join(format!("{name}-{target:?}-{places}-{hash:.16x}.txt"));
            if !file.exists() {
                fs::write(
                    &file,
                    cells(&if places { design.place_and_route(target) } else { design.synthesize(target) }?),
                )?;
            }
            let text = fs::read_to_string(&file)?;
            let (cells, path) = text.split_once('\n').unwrap_or((&text, ""));
            row(cells.to_string());
            if places {
                self.paths += &format!("\nThe critical path of {name}:\n\n{path}");
            }
        }
        Ok(())
    }
}

/// The measured cells of a row, and on further lines the critical path.
fn cells(synthesis: &Synthesis) -> String {
    let Area { luts, flip_flops, dsps, block_rams } = synthesis.area();
    let mhz = synthesis.clock_mhz().map_or_else(String::new, |mhz| format!("{mhz:.1}"));
    let path: String = synthesis.critical_path().iter().map(|step| format!("    {step}\n")).collect();
    format!("{luts} | {flip_flops} | {dsps} | {block_rams} | {mhz}\n{path}")
}
