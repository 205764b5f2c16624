//! Tries many settings on one workload, to find the design that suits a budget.

mod exploration;
mod fastest;
mod front;
mod lab;
mod plot;
mod space;
mod trial;

pub use exploration::{Candidate, Exploration};

use crate::design::Design;
use crate::launch::Kernel;
use fastest::Built;
use hdl_lib::sim::axi::Dram;
use hdl_lib::target::Area;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lab::Verifier;
use sopencl_compiler::{Config, Error, ErrorKind, Result};
use space::{Choices, FASTEST_CACHES, FRONT_CACHES, Settings, Space};
use std::fmt;
use trial::Trial;

/// Searches lanes, intervals, bus widths and cache sizes for the best design of a kernel.
///
/// Chain settings from [`Explorer::new`], and end with [`fastest`](Self::fastest) or [`run`](Self::run).
#[must_use = "an explorer does nothing until `fastest` or `run` is called"]
pub struct Explorer<K> {
    compile: fn(&Config) -> Result<Design<K>>,
    base: Config,
    choices: Choices,
    budget: Area,
    need: Option<u64>,
}

impl<K: Kernel> Explorer<K> {
    /// `compile` is a kernel's, such as `saxpy::compile`. `base` gives the target, the clock and all else that stays.
    pub fn new(compile: fn(&Config) -> Result<Design<K>>, base: &Config) -> Self {
        Self {
            compile,
            base: base.clone(),
            choices: Choices::default(),
            budget: base.chosen_target().capacity(),
            need: None,
        }
    }

    /// Leaves out designs whose estimate does not fit `budget`. The default is the capacity of the target.
    pub fn budget(self, budget: Area) -> Self {
        Self { budget, ..self }
    }

    /// Makes the best design the smallest that takes at most `cycles`. Otherwise it is the fastest that fits.
    pub fn within_cycles(self, cycles: u64) -> Self {
        Self { need: Some(cycles), ..self }
    }

    /// The values of [`Config::lanes`] to try. The default is every power of two up to 1,024.
    pub fn lanes(mut self, choices: impl IntoIterator<Item = u32>) -> Self {
        self.choices.lanes = choices.into_iter().collect();
        self
    }

    /// The values of [`Config::target_ii`] to try. The default is 1, 2, 4 and 8.
    pub fn target_ii(mut self, choices: impl IntoIterator<Item = u32>) -> Self {
        self.choices.target_ii = choices.into_iter().collect();
        self
    }

    /// The values of [`Config::bus_bits`] to try. The default is all from 32 to 512, or a [DRAM](Self::dram)'s.
    pub fn bus_bits(mut self, choices: impl IntoIterator<Item = u32>) -> Self {
        self.choices.bus_bits = Some(choices.into_iter().collect());
        self
    }

    /// The values of [`Config::cache_bytes`] to try. The default is 2, 8 and 32 KiB for [`run`](Self::run).
    /// For [`fastest`](Self::fastest) it is the base's setting, 8 KiB and 128 KiB.
    pub fn cache_bytes(mut self, choices: impl IntoIterator<Item = u32>) -> Self {
        self.choices.cache_bytes = Some(choices.into_iter().collect());
        self
    }

    /// Runs every design on `dram`, unless the workload's testbench names another. The default is the ideal memory.
    ///
    /// Unless [`bus_bits`](Self::bus_bits) is given, the bus then has the width of the DRAM's word.
    pub fn dram(mut self, dram: Dram) -> Self {
        self.choices.dram = Some(dram);
        self
    }

    /// Looks for the fastest design within the budget, which is then the [`best`](Exploration::best).
    ///
    /// `workload` launches the design as often as it likes, in the same way for every design, and passes on any error.
    /// The search adds up the cycles. It verifies every launch, also one by `simulate`, and ends a run with a `Timeout`
    /// once it is slower than the best so far. A design that deadlocks is listed as failed. Any other error ends the
    /// search.
    ///
    /// The largest design that fits runs first, so slow ones are cut short or never run. That leaves most of the
    /// Pareto front unknown: for small designs, use [`run`](Self::run).
    pub fn fastest<T>(&self, workload: impl Fn(&Design<K>) -> Result<T>) -> Result<Exploration<K>> {
        if self.need.is_some() {
            let message = "`within_cycles` asks for the smallest design that is fast enough: call `run`, not `fastest`";
            return Err(Error::new(ErrorKind::Config, message));
        }
        let space = Space::new(&self.choices, &FASTEST_CACHES, &self.base)?;
        let bar = progress(ProgressBar::no_length(), "exploring: {pos} designs in {elapsed}");
        let workload = |design: &Design<K>| workload(design).map(drop);
        let mut lab = Verifier { explorer: self, workload: &workload, bar: &bar, work: Vec::new() };
        Ok(Exploration::new(self, fastest::search(&space, &mut lab)?))
    }

    /// Looks for the whole Pareto front, from the smallest design upwards. It compiles designs and calls `workload` on
    /// each, on all cores, with a progress bar if there is a terminal.
    ///
    /// `workload` launches the design as often as it likes, and returns the cycles in all. A design that the compiler
    /// refuses, or whose workload ends in a `Timeout` or a `Deadlock`, is left out. Any other error ends the
    /// search.
    pub fn run(&self, workload: impl Fn(&Design<K>) -> Result<u64> + Sync) -> Result<Exploration<K>> {
        let space = Space::new(&self.choices, &FRONT_CACHES, &self.base)?;
        let bar = progress(ProgressBar::new(space.len() as u64), "exploring {wide_bar} {pos}/{len} {elapsed}");
        let attempt = |settings, known: &[u64]| self.attempt(settings, known, &workload);
        Ok(Exploration::new(self, front::search(&space, &attempt, &bar)?))
    }

    /// `known` holds the fingerprints of designs that need not run again.
    fn attempt(
        &self,
        settings: Settings,
        known: &[u64],
        workload: &impl Fn(&Design<K>) -> Result<u64>,
    ) -> Result<Trial> {
        let Built { design, area, fingerprint } = match lab::build(self, settings)? {
            Ok(built) => built,
            Err(trial) => return Ok(trial),
        };
        if known.contains(&fingerprint) {
            return Ok(Trial::Repeat { fingerprint });
        }
        match workload(&design) {
            Err(error) if matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Deadlock) => Ok(Trial::Refused(error)),
            cycles => Ok(Trial::Ran { area, cycles: cycles?, fingerprint }),
        }
    }
}

fn progress(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.with_style(ProgressStyle::with_template(template).expect("a template")).with_finish(ProgressFinish::AndClear)
}

impl<K> fmt::Debug for Explorer<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explorer").field("base", &self.base).field("choices", &self.choices).finish_non_exhaustive()
    }
}
