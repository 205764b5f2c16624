//! From the code of one work-item to the predicated code of a whole launch.

mod clip;
mod count;
mod dead;
mod exits;
mod extend;
mod fission;
mod forward;
mod hoist;
mod lanes;
mod narrow;
mod peel;
mod predicate;
mod promote;
mod prove;
mod resume;
mod rewrite;
mod serialize;
mod sink;
mod speculate;
mod strength;
mod tunnel;
mod unchecked;
mod unroll;

use crate::ir::{Kernel, verify};
use crate::{Config, Error, Result};
use serialize::Nest;

/// The most statements that unrolling, or `lanes`, may give.
const LARGEST_KERNEL: u64 = 100_000;

/// Lowers a kernel in the work-item form. `record` sees the kernel after each pass that had work to do.
///
/// The result is in the launch form, and has no branch and no barrier. Each array is declared in the body of the
/// parallel loop that owns it, and what depends only on arguments and sizes is computed in the root block.
pub fn run(kernel: Kernel, config: &Config, record: &mut dyn FnMut(&'static str, &Kernel)) -> Result<Kernel> {
    verify(&kernel)?;
    let nest = match kernel.observes_group() {
        true => Nest::WholeGroups,
        false if config.compute_units > 1 => Nest::ClippedGroups,
        false => Nest::Items,
    };
    let mut stages = Stages { kernel, record };

    stages.run("promote", promote::run)?;
    // Each of these two makes constants that give the other more to do.
    let mut has_changed = true;
    while has_changed {
        has_changed = stages.try_run("promote", |kernel| Ok(promote::run_again(kernel)))?;
        has_changed |= stages.try_run("unroll", unroll::run)?;
    }

    stages.run("serialize", |kernel| serialize::run(kernel, nest))?;
    stages.run("hoist", hoist::run)?;
    stages.try_run("peel", |kernel| Ok(peel::run(kernel)))?;
    stages.try_run("resume", |kernel| Ok(resume::run(kernel)))?;
    stages.try_run("fission", fission::run)?;
    stages.run("predicate", predicate::run)?;

    stages.try_run("count", |kernel| Ok(count::run(kernel)))?;
    stages.try_run("exits", |kernel| Ok(exits::run(kernel)))?;
    stages.run("extend", extend::run)?;
    stages.run("forward", forward::run)?;
    if stages.try_run("tunnel", |kernel| Ok(tunnel::run(kernel)))? {
        stages.run("forward", forward::run)?;
    }
    stages.try_run("clip", |kernel| Ok(clip::run(kernel, config.lanes)))?;
    stages.try_run("speculate", |kernel| Ok(speculate::run(kernel)))?;
    if stages.try_run("lanes", |kernel| lanes::run(kernel, config.lanes))? {
        stages.run("extend", extend::run)?;
        stages.run("forward", forward::run)?;
    }

    stages.run("prove", prove::run)?;
    if !config.bounds_checks {
        stages.run("unchecked", unchecked::run)?;
    }
    stages.run("strength", strength::run)?;
    stages.run("narrow", narrow::run)?;
    stages.run("sink", sink::run)?;
    Ok(stages.kernel)
}

struct Stages<'r> {
    kernel: Kernel,
    record: &'r mut dyn FnMut(&'static str, &Kernel),
}

impl Stages<'_> {
    fn run(&mut self, name: &'static str, pass: impl FnOnce(&Kernel) -> Kernel) -> Result<()> {
        self.try_run(name, |kernel| Ok(Some(pass(kernel)))).map(drop)
    }

    /// Runs a pass that may fail or find nothing to do, and tells whether it did something.
    fn try_run(&mut self, name: &'static str, pass: impl FnOnce(&Kernel) -> Result<Option<Kernel>>) -> Result<bool> {
        let Some(kernel) = pass(&self.kernel)? else { return Ok(false) };
        (self.record)(name, &kernel);
        verify(&kernel).map_err(|error| Error::new(error.kind(), format_args!("{error}, after the pass `{name}`")))?;
        self.kernel = kernel;
        Ok(true)
    }
}
