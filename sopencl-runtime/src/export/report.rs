//! The HTML report.

use super::folder::File;
use crate::sim::Run;
use sopencl_compiler::Result;
use sopencl_compiler::report::html::{self, Measured};
use sopencl_compiler::system::accelerator::Accelerator;

pub fn file(accelerator: &Accelerator, run: Option<&Run>) -> Result<File> {
    let measured = run.map(|run| Measured {
        cycles: run.cycles(),
        bytes_read: run.bytes_read(),
        bytes_written: run.bytes_written(),
        probes: &run.profile().probes,
    });
    Ok(File { name: format!("{}.html", accelerator.name), text: html::page(accelerator, measured.as_ref())? })
}
