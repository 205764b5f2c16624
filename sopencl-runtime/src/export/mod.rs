//! Hands a design over to other tools: its Verilog, and the files that go with it.

mod companions;
mod folder;
mod layout;
mod manifest;
mod names;
mod ports;
mod report;
mod vectors;
mod vitis;

use crate::card::Script;
use crate::sim::Run;
use folder::File;
use hdl_lib::sim::axi;
use hdl_lib::verilog;
use sopencl_compiler::interface::signature::{Geometry, Image};
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::{Error, Result};
use std::path::{Path, PathBuf};

/// What [`Design::export`](crate::Design::export) or [`Testbench::export`](crate::Testbench::export) wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The Verilog comes first.
    files: Vec<PathBuf>,
    top: String,
    run: Option<Run>,
}

impl Exported {
    /// The Verilog file.
    pub fn verilog(&self) -> &Path {
        &self.files[0]
    }

    /// Every file of the export, the Verilog among them.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The name of the top module: the design's, with any letter outside ASCII spelt as its code point.
    pub fn top(&self) -> &str {
        &self.top
    }

    /// The measurements of the launch that was exported with the design, if one was.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }
}

/// A verified launch that goes with an export.
pub(crate) struct Sample {
    pub run: Run,
    pub geometry: Geometry,
    pub memory: axi::Settings,
    /// Each argument as the hardware found it, and as it left it.
    pub before: Vec<Image>,
    pub after: Vec<Image>,
    /// On a card, one for each FPGA.
    pub scripts: Vec<Script>,
}

pub(crate) fn export(accelerator: &Accelerator, sample: Option<Sample>, dir: &Path) -> Result<Exported> {
    let top = verilog::top_name(&accelerator.netlist);
    let files = files(accelerator, sample.as_ref())?;
    folder::replace(dir, &files)?;
    let files = files.iter().map(|file| dir.join(&file.name)).collect();
    Ok(Exported { files, top, run: sample.map(|sample| sample.run) })
}

/// Every name starts with the design's, so that several designs can share a folder.
fn files(accelerator: &Accelerator, sample: Option<&Sample>) -> Result<Vec<File>> {
    let mut files =
        vec![File { name: format!("{}.v", accelerator.name), text: verilog::generate(&accelerator.netlist) }];
    let companions = companions::files(accelerator, sample, &files[0].name);
    files.extend(companions.map_err(|error| Error::internal(accelerator.signature.site, error))?);
    files.push(report::file(accelerator, sample.map(|sample| &sample.run))?);
    Ok(files)
}
