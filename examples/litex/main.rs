//! Solves Poisson's equation in a LiteX SoC: a VexRiscv, DDR3 and an accelerator.
//!
//! `examples/litex/run` sets up the tools, and then runs this program. See `docs/guide/litex.md`.

mod flow;
mod kernel;
mod model;

use flow::Outcome;
use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "usage: examples/litex/run simulate|bitstream [--size N] [--rust]";
/// On a larger grid, the solver's tolerance leaves more of an error than the firmware allows.
const LARGEST_SIZE: usize = 128;

struct Options {
    is_simulation: bool,
    size: usize,
    driver: &'static str,
}

fn main() -> ExitCode {
    match options().and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn options() -> Outcome<Options> {
    let mut words = std::env::args().skip(1);
    let is_simulation = match words.next().as_deref() {
        Some("simulate") => true,
        Some("bitstream") => false,
        _ => return Err(USAGE.into()),
    };
    let mut options = Options { is_simulation, size: 24, driver: "c" };
    while let Some(word) = words.next() {
        match word.as_str() {
            "--rust" => options.driver = "rust",
            "--size" => {
                let size = words.next().and_then(|text| text.parse().ok());
                let size = size.filter(|size| (4..=LARGEST_SIZE).contains(size) && size % 2 == 0);
                options.size = size.ok_or_else(|| format!("--size takes an even number from 4 to {LARGEST_SIZE}"))?;
            }
            _ => return Err(USAGE.into()),
        }
    }
    Ok(options)
}

fn run(Options { is_simulation, size, driver }: Options) -> Outcome<()> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let flow = if is_simulation { "simulate" } else { "bitstream" };
    let folder = package.with_file_name("target").join("litex").join(flow);
    let design = kernel::relax::compile(&kernel::config())?;
    design.export(&folder)?;
    let script = package.join(format!("litex/{flow}.py"));
    let console = flow::python(&script, &folder, &[&size.to_string(), driver])?;
    if is_simulation {
        let (measured, model) = (flow::solve_in(&console)?, model::solve(&design, size)?);
        println!("On sopencl's DRAM model the accelerator is busy for {} cycles.", model.busy_cycles);
        if measured.sweeps != model.sweeps {
            return Err(format!("the SoC took {} sweeps, and the model {}", measured.sweeps, model.sweeps).into());
        }
    }
    Ok(())
}
