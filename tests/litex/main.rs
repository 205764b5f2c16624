//! Exported designs in LiteX SoCs. `python3` must have the packages of `examples/litex/requirements.txt`.

#[path = "../../examples/litex/flow.rs"]
mod flow;
#[path = "../../examples/litex/kernel.rs"]
mod kernel;
mod kernels;
#[path = "../../examples/litex/model.rs"]
mod model;

use flow::Outcome;
use sopencl::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
#[ignore = "needs LiteX, verilator, g++ and riscv64-unknown-elf-gcc"]
fn the_example_converges_in_the_cycles_of_the_dram_model() -> Outcome<()> {
    // On smaller grids a launch is too short to average out where the DRAM's refreshes fall.
    const SIZE: usize = 18;
    let (folder, design) = (tempfile::tempdir()?, kernel::relax::compile(&kernel::config())?);
    design.export(&folder)?;
    let console = flow::python(&source("examples/litex/simulate.py"), folder.path(), &[&SIZE.to_string(), "c"])?;
    let (soc, model) = (flow::solve_in(&console)?, model::solve(&design, SIZE)?);
    assert_eq!(soc.sweeps, model.sweeps);
    assert!(100 * soc.busy_cycles.abs_diff(model.busy_cycles) <= 15 * model.busy_cycles, "{soc:?}, but {model:?}");

    let figure = |label| flow::figure(&console, label);
    assert!(figure("on the processor alone")? > 40 * figure("with the accelerator")?);
    assert!(figure("a launch of one point")? < 1500 && figure("the same in a session")? < 1000);
    Ok(())
}

/// Only the host's `core` is sure to be installed.
#[test]
fn the_examples_rust_firmware_suits_its_driver() -> Outcome<()> {
    let folder = tempfile::tempdir()?;
    kernel::relax::compile(&kernel::config())?.export(&folder)?;
    let mut rustc = Command::new("rustc");
    rustc.args("--edition 2024 --crate-type lib --emit metadata -D warnings".split(' '));
    rustc.arg(source("examples/litex/firmware/launch.rs")).env("OUT_DIR", folder.path()).current_dir(&folder);
    assert!(rustc.status()?.success());
    Ok(())
}

/// Exports a design of each kind.
fn export(folder: &Path) -> sopencl::Result<()> {
    let small = Config::default().address_bits(32).cache_bytes(1024);
    let two_wide_masters = small.clone().bus_bits(256).compute_units(2).master_per_unit(true);
    kernels::increment::compile(&two_wide_masters)?.export(folder)?;
    kernels::guard::compile(&small)?.export(folder)?;
    kernels::feed::compile(&small.clone().bus_bits(32))?.export(folder)?;
    kernels::event::compile(&Config::default().free_running(true))?.export(folder)?;
    kernels::drain::compile(&small)?.export(folder).map(drop)
}

#[test]
#[ignore = "needs LiteX, verilator, g++ and riscv64-unknown-elf-gcc"]
fn one_soc_runs_every_kind_of_design_in_every_kind_of_memory() -> Outcome<()> {
    let folder = tempfile::tempdir()?;
    export(folder.path())?;
    let console = flow::python(&source("tests/litex/designs.py"), folder.path(), &[])?;
    let figure = |label| flow::figure(&console, label);
    assert!(10 * figure("a launch on a cached line")? < figure("a flush of the whole L2")?);
    Ok(())
}

#[test]
#[ignore = "needs LiteX, pytest, ruff and mypy"]
fn what_would_not_work_is_refused_with_a_remedy() -> Outcome<()> {
    let folder = tempfile::Builder::new().prefix("an \"export\" \\ $").tempdir()?;
    export(folder.path())?;
    kernels::increment::compile(&Config::default().address_bits(24).name("short"))?.export(&folder)?;
    let said = flow::python(&source("tests/litex/refusals.py"), folder.path(), &[])?;
    assert!(said.contains(" passed"));
    for lint in ["ruff check --no-cache --isolated", "mypy --strict --ignore-missing-imports --allow-subclassing-any"] {
        let mut words = lint.split(' ');
        let mut command = Command::new(words.next().expect("a program"));
        assert!(command.args(words).arg("event_litex.py").current_dir(&folder).status()?.success(), "{lint}");
    }
    Ok(())
}
