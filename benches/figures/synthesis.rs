//! What Yosys and nextpnr make of the benchmark's designs.
//!
//! A section takes hours, so each result is kept under `target/tmp/figures` until the design's Verilog or Yosys's
//! version changes. A run that was cut short goes on from there.

use crate::bench::AnyDesign;
use crate::options::Rows;
use crate::table::{AREA, Table, area, grouped, percent_over};
use crate::{Outcome, designs, machine};
use sha2::{Digest, Sha256};
use sopencl::{Kernel, prelude::*};
use std::path::Path;
use std::{fmt, fs};

const KEPT: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/figures");

pub fn routed(rows: &Rows) -> Outcome<String> {
    let version = machine::versions(&[("yosys", "-V")])?;
    let mut table = Table::new("design", &format!("{AREA} | MHz"));
    for (name, design) in designs::all()?.into_iter().filter(|(name, _)| rows.include(name)) {
        if !design.estimate(Target::Ecp5).fits(Target::Ecp5.capacity()) {
            table.row(format!("`{name}` | | | | | does not fit"));
            continue;
        }
        let measured = Tools { name, design: &*design, version: &version }.route()?;
        table.row(format!("`{name}` | {} | {}", area(measured.area), measured.mhz));
    }
    Ok(format!("{version}\n\n{table}"))
}

pub fn against_the_estimate(rows: &Rows) -> Outcome<String> {
    let version = machine::versions(&[("yosys", "-V")])?;
    let mut table =
        Table::new("design | target", "LUTs | estimate | flip-flops | estimate | DSPs | estimate | RAMs | estimate");
    for (name, design) in designs::all()?.into_iter().filter(|(name, _)| rows.include(name)) {
        for target in [Target::Ecp5, Target::Xilinx7] {
            let estimate = design.estimate(target);
            if !estimate.fits(target.capacity()) {
                continue;
            }
            let mapped = Tools { name, design: &*design, version: &version }.map(target)?;
            let relative = |mapped, estimate| format!("{} | {:+.0}%", grouped(mapped), percent_over(estimate, mapped));
            table.row(format!(
                "`{name}` | `{target:?}` | {} | {} | {} | {} | {} | {}",
                relative(mapped.luts, estimate.luts),
                relative(mapped.flip_flops, estimate.flip_flops),
                mapped.dsps,
                estimate.dsps,
                mapped.block_rams,
                estimate.block_rams
            ));
        }
    }
    Ok(format!("{version}\n\n{table}"))
}

/// A table with a row for each design, some of whose cells come from the tools.
pub struct ToolTable<'a> {
    rows: &'a Rows,
    version: String,
    table: Table,
}

impl<'a> ToolTable<'a> {
    pub fn new(rows: &'a Rows, heads: &str) -> Outcome<Self> {
        Ok(Self { rows, version: machine::versions(&[("yosys", "-V")])?, table: Table::new("design", heads) })
    }

    pub fn add<K: Kernel>(
        &mut self,
        name: &str,
        compile: fn(&Config) -> sopencl::Result<Design<K>>,
        config: &Config,
        cells: impl FnOnce(&Design<K>, Tools<'_>) -> Outcome<String>,
    ) -> Outcome<()> {
        if self.rows.include(name) {
            let design = compile(config)?;
            let cells = cells(&design, Tools { name, design: &design, version: &self.version })?;
            self.table.row(format!("`{name}` | {cells}"));
        }
        Ok(())
    }
}

impl fmt::Display for ToolTable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n{}", self.version, self.table)
    }
}

/// Runs Yosys and nextpnr on one design.
pub struct Tools<'a> {
    name: &'a str,
    design: &'a dyn AnyDesign,
    /// That of Yosys.
    version: &'a str,
}

impl Tools<'_> {
    pub fn route(&self) -> Outcome<Measured> {
        let Self { name, design, version } = *self;
        let measured =
            kept_or_run(&format!("{name}-routed"), design, version, || design.place_and_route(Target::Ecp5))?;
        eprintln!("The critical path of {name}:\n{}", measured.critical_path);
        Ok(measured)
    }

    pub fn map(&self, target: Target) -> Outcome<Area> {
        let Self { name, design, version } = *self;
        Ok(kept_or_run(&format!("{name}-{target:?}"), design, version, || design.synthesize(target))?.area)
    }
}

/// The clock and the path are empty unless the design was routed.
pub struct Measured {
    pub area: Area,
    pub mhz: String,
    critical_path: String,
}

fn kept_or_run(
    name: &str,
    design: &dyn AnyDesign,
    version: &str,
    run: impl FnOnce() -> sopencl::Result<Synthesis>,
) -> Outcome<Measured> {
    let verilog = fs::read(design.export(Path::new(KEPT))?.verilog())?;
    let hash = Sha256::new().chain_update(verilog).chain_update(version).finalize();
    let file = Path::new(KEPT).join(format!("{name}-{hash:.16x}.json"));
    if !file.exists() {
        eprintln!("running the tools on {name}");
        let synthesis = run()?;
        let Area { luts, flip_flops, dsps, block_rams } = synthesis.area();
        let mhz = synthesis.clock_mhz().map_or_else(String::new, |mhz| format!("{mhz:.1}"));
        let critical_path: String = synthesis.critical_path().iter().map(|step| format!("    {step}\n")).collect();
        fs::write(&file, serde_json::to_vec(&(luts, flip_flops, dsps, block_rams, mhz, critical_path))?)?;
    }
    let (luts, flip_flops, dsps, block_rams, mhz, critical_path) = serde_json::from_slice(&fs::read(file)?)?;
    Ok(Measured { area: Area { luts, flip_flops, dsps, block_rams }, mhz, critical_path })
}
