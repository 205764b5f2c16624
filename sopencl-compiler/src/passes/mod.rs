//! From the code of one work-item to the predicated code of a whole launch.
//!
//! To add a pass:
//!
//! 1. Write a module here with a `run` from one kernel to the next. Most implement `rewrite::Pass`, which copies and
//!    simplifies whatever they leave alone; `unchecked.rs` is a short example. Open with the IR before and after, and
//!    say why the change is legal.
//! 2. Call it from [`run`]. Branches are gone after `predicate`, and `sink` must stay last.
//! 3. Put its thresholds in `config/tuning/passes.rs`, and give each choice a `log::debug!` with the source site.
//! 4. Add cases in `tests/filetests/`, in a folder with its name, and its name to the runner there.
//!
//! At the `debug` level, the log has each pass with the kernel's size, and each choice. `trace` adds the IR.

pub mod balance;
pub mod clip;
pub mod collapse;
pub mod compare;
pub mod confine;
pub mod count;
pub mod dead;
pub mod discharge;
pub mod exits;
pub mod extend;
pub mod fission;
pub mod float_strength;
pub mod forward_across;
pub mod forward_within;
pub mod hoist;
pub mod isolate;
pub mod lanes;
pub mod loops;
pub mod narrow;
pub mod precheck;
pub mod predicate;
pub mod promote;
pub mod prove;
pub mod resume;
mod rewrite;
pub mod ring;
pub mod serialize;
pub mod sink;
pub mod speculate;
pub mod split_arrays;
pub mod split_stores;
pub mod strength;
pub mod systolic;
pub mod tasks;
pub mod tile;
pub mod unchecked;
pub mod unroll;

use crate::analysis::size;
use crate::config::Role;
use crate::ir::{Kernel, Loop, LoopKind, verify};
use crate::{Config, Error, Result};
use lanes::BuiltLanes;
use loops::reorder::Band;
use serialize::Nest;

/// The most statements that unrolling may give. A slip such as `#[unroll]` on a million iterations then
/// gets an error, where it would otherwise use up the time and the memory of the later stages.
const LARGEST_KERNEL: u64 = 100_000;

/// What the passes give.
pub struct Lowered {
    /// In the launch form, with no branch and no barrier. Each array is declared in the body of the parallel loop that
    /// owns it, and what depends only on arguments and sizes is computed in the root block.
    pub kernel: Kernel,
    /// What the report says about the order of the work-items.
    pub order_notes: Vec<String>,
    pub lanes: BuiltLanes,
}

impl Lowered {
    /// `config` without the lanes that were not built. The hardware is sized by this.
    pub fn usable(&self, config: &Config) -> Config {
        config.clone().lanes(self.lanes.most().next_power_of_two().min(config.lanes))
    }
}

/// Lowers a kernel in the work-item form. `record` sees the kernel after each pass that had work to do.
pub fn run(kernel: Kernel, config: &Config, record: &mut dyn FnMut(&'static str, &Kernel)) -> Result<Lowered> {
    verify(&kernel)?;
    let observes_group = kernel.observes_group();
    let mut stages = Stages { kernel, record, lanes: BuiltLanes::default() };
    let mut order_notes = Vec::new();

    stages.run("promote", promote::run)?;
    // Each of these two makes constants that give the other more to do.
    let mut has_changed = true;
    while has_changed {
        has_changed = stages.try_run("promote", |kernel| Ok(promote::run_again(kernel)))?;
        has_changed |= stages.try_run("unroll", unroll::run)?;
    }
    stages.try_run("ring", |kernel| Ok(ring::run(kernel, &mut order_notes)))?;
    // A loop over a buffer gets its line buffers from the compiler. One over a stream has to keep its own.
    while config.role != Role::Launch && stages.try_run("split_arrays", |kernel| Ok(split_arrays::run(kernel)))? {}

    order_notes.extend(build_with_usable_lanes(&mut stages, observes_group, config)?);
    stages.try_run("annotate", |kernel| Ok(loops::annotate::run(kernel)))?;

    stages.run("prove", prove::run)?;
    stages.try_run("discharge", |kernel| Ok(discharge::run(kernel)))?;
    if !config.bounds_checks {
        stages.run("unchecked", unchecked::run)?;
    }
    stages.try_run("defer", |kernel| Ok(loops::defer::run(kernel)))?;
    stages.try_run("balance", |kernel| Ok(balance::run(kernel)))?;
    stages.try_run("split_stores", |kernel| Ok(split_stores::run(kernel)))?;
    stages.run("strength", strength::run)?;
    stages.run("compare", compare::run)?;
    stages.run("narrow", narrow::run)?;
    stages.try_run("float_strength", |kernel| Ok(float_strength::run(kernel)))?;
    stages.run("sink", sink::run)?;
    Ok(Lowered { kernel: stages.kernel, order_notes, lanes: stages.lanes })
}

/// Makes the loops and their lanes, and gives the notes on both. Several passes prepare for as many lanes as are asked
/// for. If no loop can use so many, they run again for those that it can, so the others cost nothing.
fn build_with_usable_lanes(stages: &mut Stages<'_>, observes_group: bool, config: &Config) -> Result<Vec<String>> {
    let build = |stages: &mut Stages<'_>, prepared: &Config| {
        let nest = match observes_group {
            _ if config.role != Role::Launch => Nest::Single,
            true => Nest::WholeGroups,
            false if config.compute_units > 1 && !gets_tiles(&stages.kernel, prepared)? => Nest::ClippedGroups,
            false => Nest::Items,
        };
        let mut notes = build_loops(stages, nest, prepared)?;
        let mut lanes = std::mem::take(&mut stages.lanes);
        if stages.try_run("lanes", |kernel| Ok(lanes::run(kernel, config, &mut lanes, &mut notes)))? {
            stages.run("extend", extend::run)?;
            stages.run("forward_within", forward_within::run)?;
        }
        stages.lanes = lanes;
        Ok(notes)
    };
    if config.lanes == 1 {
        return build(stages, config);
    }
    let mut recorded = Vec::new();
    let record = &mut |name, kernel: &Kernel| recorded.push((name, kernel.clone()));
    let mut trial = Stages { kernel: stages.kernel.clone(), record, lanes: BuiltLanes::default() };
    let notes = build(&mut trial, config);
    let Stages { kernel, lanes, .. } = trial;
    if notes.is_ok() && lanes.most() < config.lanes && !kernel.has_loop(Loop::has_tiles) {
        log::debug!("{}: runs the passes again, for {} lanes", kernel.signature.site, lanes.most());
        return build(stages, &config.clone().lanes(lanes.most()));
    }
    recorded.iter().for_each(|(name, kernel)| (stages.record)(name, kernel));
    (stages.kernel, stages.lanes) = (kernel, lanes);
    notes
}

/// Makes the loops of a launch, and puts their work-items in order. Gives the notes on that order.
fn build_loops(stages: &mut Stages<'_>, nest: Nest, config: &Config) -> Result<Vec<String>> {
    stages.run("serialize", |kernel| serialize::run(kernel, nest))?;
    stages.run("hoist", hoist::run)?;
    stages.try_run("isolate", |kernel| Ok(isolate::run(kernel)))?;
    stages.try_run("resume", |kernel| Ok(resume::run(kernel)))?;
    stages.try_run("fission", fission::run)?;
    stages.run("predicate", predicate::run)?;
    // A card paces and splits the outermost loop, so there must be one.
    stages.try_run("collapse", |kernel| Ok(collapse::run(kernel, config.on_card.card.is_some())))?;

    // One lane tests its guard for next to nothing.
    if config.lanes > 1 && config.on_card.card.is_none() && stages.try_run("confine", |it| Ok(confine::run(it)))? {
        stages.lanes.skips_items = true;
    }

    let mut notes = Vec::new();
    if systolic::is_wanted(config) {
        stages.try_run("unselect", |kernel| Ok(loops::unselect::run(kernel)))?;
    }
    stages.try_run("count", |kernel| Ok(count::run(kernel)))?;
    stages.try_run("final_values", |kernel| Ok(loops::final_values::run(kernel, &mut notes)))?;
    stages.try_run("exits", |kernel| Ok(exits::run(kernel)))?;
    stages.run("extend", extend::run)?;
    if config.lanes > 1 {
        stages.try_run("delinearize", |kernel| Ok(loops::delinearize::run(kernel)))?;
    }
    if systolic::is_wanted(config) {
        stages.try_run("fuse", |kernel| Ok(loops::fuse::run(kernel, &mut notes)))?;
        stages.run("forward_within", forward_within::run)?;
        let trial = |reordered: &Kernel| bands_with_arrays(reordered, config);
        if stages.try_run("reorder", |kernel| loops::reorder::run(kernel, config.lanes, &mut notes, trial))? {
            stages.run("hoist", hoist::run)?;
        }
    }
    build_arrays(stages, config, &mut notes)?;
    stages.try_run("distribute", |kernel| Ok(loops::distribute::run(kernel, &mut notes)))?;
    stages.try_run("skew", |kernel| Ok(loops::skew::run(kernel, &mut notes)))?;
    // A card streams its buffers past the main loop. Copying a shared buffer back would undo another task's stores, and
    // a launch that starves would never get to it.
    let can_copy_back = config.role != (Role::Task { shares_a_buffer: true }) && !stages.kernel.signature.may_starve();
    if config.on_card.card.is_none() && can_copy_back {
        stages.try_run("scratchpad", |kernel| Ok(loops::scratchpad::run(kernel, config, &mut notes)))?;
    }
    if stages.try_run("forward_across", |kernel| Ok(forward_across::run(kernel)))? {
        stages.run("forward_within", forward_within::run)?;
    }
    stages.try_run("clip", |kernel| Ok(clip::run(kernel, config.lanes)))?;
    stages.try_run("speculate", |kernel| Ok(speculate::run(kernel)))?;

    // A card paces and splits the outermost loop, which must therefore keep its order.
    if config.on_card.card.is_none() {
        let is_tiled = stages.try_run("tile", |kernel| Ok(tile::run(kernel, config, &mut notes)))?;
        stages.lanes.are_items_reordered = is_tiled && nest == Nest::Items;
        stages.try_run("flatten", |kernel| Ok(loops::flatten::run(kernel, config, &mut notes)))?;
    }
    Ok(notes)
}

/// Frees inner loops of their checks and of their stores to one word, and then gives contractions their arrays.
fn build_arrays(stages: &mut Stages<'_>, config: &Config, notes: &mut Vec<String>) -> Result<()> {
    if config.bounds_checks {
        stages.try_run("precheck", |kernel| Ok(precheck::run(kernel)))?;
    }
    stages.run("forward_within", forward_within::run)?;
    if !stages.kernel.signature.may_starve()
        && stages.try_run("registers", |kernel| Ok(loops::registers::run(kernel, notes)))?
    {
        stages.run("forward_within", forward_within::run)?;
    }
    let mut lanes = std::mem::take(&mut stages.lanes);
    if stages.try_run("systolic", |kernel| Ok(systolic::run(kernel, config, notes, &mut lanes)))? {
        stages.run("extend", extend::run)?;
    }
    stages.lanes = lanes;
    Ok(())
}

/// Tells which bands of a kernel that was just reordered would get a systolic array.
fn bands_with_arrays(kernel: &Kernel, config: &Config) -> Result<impl Fn(Band) -> bool + use<>> {
    log::debug!("{}: tries the passes on the reordered nests, to see if they get arrays", kernel.signature.site);
    let mut trial = Stages { kernel: hoist::run(kernel), record: &mut |_, _| {}, lanes: BuiltLanes::default() };
    build_arrays(&mut trial, config, &mut Vec::new())?;
    let lanes = trial.lanes;
    Ok(move |band| match band {
        Band::Items => lanes.of_items() > 1,
        Band::Sequential(site) => lanes.of_loop(site) > 1,
    })
}

/// Whether a kernel that cannot observe its group gets tiles, which compute units can share in place of its groups.
fn gets_tiles(kernel: &Kernel, config: &Config) -> Result<bool> {
    log::debug!("{}: tries the passes without work-groups, to see if they make tiles", kernel.signature.site);
    let mut trial = Stages { kernel: kernel.clone(), record: &mut |_, _| {}, lanes: BuiltLanes::default() };
    build_loops(&mut trial, Nest::Items, config)?;
    Ok(trial.kernel.has_loop(|repeat| repeat.kind == LoopKind::Groups))
}

struct Stages<'r> {
    kernel: Kernel,
    record: &'r mut dyn FnMut(&'static str, &Kernel),
    /// What the passes before `lanes` have built.
    lanes: BuiltLanes,
}

impl Stages<'_> {
    fn run(&mut self, name: &'static str, pass: impl FnOnce(&Kernel) -> Kernel) -> Result<()> {
        self.try_run(name, |kernel| Ok(Some(pass(kernel)))).map(drop)
    }

    /// Runs a pass that may fail or find nothing to do, and tells whether it did something.
    fn try_run(&mut self, name: &'static str, pass: impl FnOnce(&Kernel) -> Result<Option<Kernel>>) -> Result<bool> {
        let Some(kernel) = pass(&self.kernel)? else {
            log::debug!("{}: `{name}` has nothing to do", self.kernel.signature.site);
            return Ok(false);
        };
        log::debug!(
            "{}: `{name}` takes {} statements to {}",
            kernel.signature.site,
            size(&self.kernel.body),
            size(&kernel.body)
        );
        log::trace!("after `{name}`:\n{kernel}");
        (self.record)(name, &kernel);
        verify(&kernel).map_err(|error| Error::new(error.kind(), format_args!("{error}, after the pass `{name}`")))?;
        self.kernel = kernel;
        Ok(true)
    }
}
