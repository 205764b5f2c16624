//! The HTML report.

use super::folder::File;
use crate::sim::{ChannelProfile, Run};
use sopencl_compiler::Result;
use sopencl_compiler::report::html::{self, ChannelUse, Measured};
use sopencl_compiler::system::accelerator::Accelerator;

pub fn file(accelerator: &Accelerator, run: Option<&Run>) -> Result<File> {
    let measured = run.map(|run| Measured {
        cycles: run.cycles(),
        bytes_read: run.bytes_read(),
        bytes_written: run.bytes_written(),
        probes: &run.profile().probes,
        pace: run.profile().pace(),
        busy: run.profile().tasks().iter().map(|task| task.busy_cycles()).collect(),
        channels: run.profile().channels().iter().map(|channel| (channel.number, used(channel))).collect(),
    });
    Ok(File { name: format!("{}.html", accelerator.name), text: html::page(accelerator, measured.as_ref())? })
}

fn used(channel: &ChannelProfile) -> ChannelUse {
    ChannelUse {
        items: channel.items(),
        peak: channel.peak(),
        full_stalls: channel.full_stalls(),
        empty_stalls: channel.empty_stalls(),
        better_depth: channel.better_depth(),
    }
}
