//! Measures a netlist with Yosys and nextpnr.

mod floorplan;
mod path;

pub use path::PathStep;

use crate::netlist::Netlist;
use crate::target::{Area, Target};
use crate::tuning::floorplan::MOST_LOOSE_PERCENT;
use crate::verilog::tool::{ToolError, last_lines};
use crate::verilog::{self, REGISTERED, Signals};
use serde_json::Value;
use std::process::{Command, Stdio};
use std::{fs, io};
use tempfile::TempDir;

const INSTALL_YOSYS: &str = "`apt-get install yosys` or `brew install yosys`";

#[derive(Clone, Debug)]
pub struct Timing {
    pub mhz: f64,
    pub critical_path: Vec<PathStep>,
}

/// What the netlist takes once Yosys has mapped it.
pub fn synthesize(netlist: &Netlist, target: Target) -> Result<Area, ToolError> {
    let folder = Folder::new()?;
    // The steps from `check` on only name and count the cells, and naming is slow.
    folder.yosys(
        target,
        &verilog::top_name(netlist),
        "-run map_cells:check",
        &[("design.v", verilog::generate(netlist))],
    )
}

/// Places and routes the netlist with a register on every port, so that the paths through its ports are timed too.
pub fn place_and_route(netlist: &Netlist, target: Target, clock_mhz: u32) -> Result<(Area, Timing), ToolError> {
    let Some((nextpnr, device)) = target.description().tools.nextpnr else {
        return Err(ToolError(format!("sopencl cannot place and route for {target}: use `synthesize`, or `export`")));
    };
    let folder = Folder::new()?;
    let programs = [nextpnr, &format!("yowasp-{nextpnr}")];
    let install = format!("`pip install yowasp-{nextpnr}`");
    // A missing tool should show now, and not after minutes of synthesis.
    folder.run(&programs, &["--version"], &install)?;

    let sources = [("design.v", verilog::generate(netlist)), ("timed.v", verilog::registered(netlist))];
    let area = folder.yosys(target, REGISTERED, "-run map_cells: -json mapped.json", &sources)?;
    if !area.fits(target.capacity()) {
        return Err(ToolError(format!("the design takes {area}, but the {target} has {}", target.capacity())));
    }
    let run = |options: &str| {
        let options = format!("--{} {device} --out-of-context --seed 1 {options}", target.part());
        folder.run(&programs, &Vec::from_iter(options.split(' ')), &install)
    };
    if 100 * area.dsps > MOST_LOOSE_PERCENT * target.capacity().dsps {
        folder.write("survey.json", &floorplan::survey(target.capacity().dsps).to_string())?;
        run("--json survey.json --no-route --write sites.json")?;
        let mut mapped = folder.json("mapped.json")?;
        floorplan::fix_blocks(&mut mapped["modules"][REGISTERED], &folder.json("sites.json")?)
            .ok_or_else(|| ToolError(format!("cannot read the sites of the DSP blocks from {nextpnr}")))?;
        folder.write("mapped.json", &mapped.to_string())?;
    }
    run(&format!("--json mapped.json --freq {clock_mhz} --timing-allow-fail --report timing.json"))?;
    let timing = path::timing(&folder.json("timing.json")?, &Signals::of(netlist));
    Ok((area, timing.ok_or_else(|| ToolError(format!("the report of {nextpnr} names no clock")))?))
}

/// Where the tools run. They get relative paths, since their WebAssembly builds see no others.
struct Folder(TempDir);

impl Folder {
    fn new() -> Result<Self, ToolError> {
        TempDir::with_prefix("sopencl-").map(Self).map_err(no_files)
    }

    fn yosys(&self, target: Target, top: &str, options: &str, sources: &[(&str, String)]) -> Result<Area, ToolError> {
        let tools = &target.description().tools;
        let synthesis = format!("{} -top {top}", tools.yosys);
        // Yosys gives each flip-flop with an active-low reset an inverter of its own. The flip-flops of a tile share
        // their reset, so each would then take a whole tile. `opt_merge` joins those inverters again.
        let script = format!(
            "hierarchy -top {top}; {synthesis} -run :map_cells; opt_merge t:$lut; opt_clean; {synthesis} {options}; \
             tee -o cells.json stat -json"
        );
        let mut arguments = vec!["-q", "-p", &script];
        for (name, text) in sources {
            self.write(name, text)?;
            arguments.push(name);
        }
        self.run(&["yosys"], &arguments, INSTALL_YOSYS)?;
        let cells = area(&self.json("cells.json")?, tools.cells);
        cells.ok_or_else(|| ToolError("the statistics of Yosys list no cells".into()))
    }

    /// Runs the first of `programs` that is installed.
    fn run(&self, programs: &[&str], arguments: &[&str], install: &str) -> Result<(), ToolError> {
        for program in programs {
            let why = match Command::new(program).args(arguments).current_dir(&self.0).stdin(Stdio::null()).output() {
                Ok(output) if output.status.success() => return Ok(()),
                Ok(output) => format!("{}\n{}", output.status, last_lines(&[output.stdout, output.stderr].concat())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => error.to_string(),
            };
            return Err(ToolError(format!("`{program}` failed: {why}")));
        }
        Err(ToolError(format!("cannot find `{}` on PATH. Install it with {install}", programs.join("` or `"))))
    }

    fn write(&self, name: &str, text: &str) -> Result<(), ToolError> {
        fs::write(self.0.path().join(name), text).map_err(no_files)
    }

    fn json(&self, name: &str) -> Result<Value, ToolError> {
        let parsed = fs::read(self.0.path().join(name)).and_then(|text| Ok(serde_json::from_slice(&text)?));
        parsed.map_err(|error| ToolError(format!("cannot read the tool's report {name}: {error}")))
    }
}

fn no_files(error: io::Error) -> ToolError {
    ToolError(format!("no temporary files for synthesis: {error}"))
}

fn area(statistics: &Value, costs: &[(&str, Area)]) -> Option<Area> {
    let cells = statistics["design"]["num_cells_by_type"].as_object()?.iter().map(|(cell, count)| {
        let cost = costs.iter().find(|(name, _)| cell.starts_with(name)).map_or_else(Area::default, |&(_, cost)| cost);
        Some(cost.times(count.as_u64()?.try_into().ok()?))
    });
    cells.sum()
}
