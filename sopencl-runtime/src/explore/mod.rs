//! Tries many settings on one workload, to find the design that suits a budget.

mod exploration;
mod plot;
mod search;
mod space;

pub use exploration::{Candidate, Exploration};

use crate::design::Design;
use crate::launch::Kernel;
use hdl_lib::target::Area;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use search::Trial;
use sopencl_compiler::{Config, ErrorKind, Result};
use space::{Choices, Settings, Space};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Searches lanes, intervals, bus widths and cache sizes for the best design of a kernel.
///
/// Chain settings from [`Explorer::new`], and end with [`run`](Self::run).
#[must_use = "an explorer does nothing until `run` is called"]
pub struct Explorer<K> {
    compile: fn(&Config) -> Result<Design<K>>,
    base: Config,
    choices: Choices,
    budget: Option<Area>,
    need: Option<u64>,
}

impl<K: Kernel> Explorer<K> {
    /// `compile` is a kernel's, such as `saxpy::compile`. `base` gives the target, the clock and all else that stays.
    pub fn new(compile: fn(&Config) -> Result<Design<K>>, base: &Config) -> Self {
        Self { compile, base: base.clone(), choices: Choices::default(), budget: None, need: None }
    }

    /// Leaves out designs whose estimate does not fit `budget`. The default is the capacity of the target.
    pub fn budget(self, budget: Area) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Makes the best design the smallest that takes at most `cycles`. Otherwise it is the fastest that fits.
    pub fn within_cycles(self, cycles: u64) -> Self {
        Self { need: Some(cycles), ..self }
    }

    /// The values of [`Config::lanes`] to try. The default is 1, 2, 4, 8 and 16.
    pub fn lanes(mut self, choices: impl IntoIterator<Item = u32>) -> Self {
        self.choices.lanes = choices.into_iter().collect();
        self
    }

    /// The values of [`Config::target_ii`] to try. The default is 1, 2, 4 and 8.
    pub fn target_ii(mut self, choices: impl IntoIterator<Item = u32>) -> Self {
        self.choices.target_ii = choices.into_iter().collect();
        self
    }

    /// The values of [`Config::bus_bits`] to try. The default is all from 32 to 512.
    pub fn bus_bits(mut self, choices: impl IntoIterator<Item = u32>) -> Self {
        self.choices.bus_bits = choices.into_iter().collect();
        self
    }

    /// The values of [`Config::cache_bytes`] to try. The default is 2, 8 and 32 KiB.
    pub fn cache_bytes(mut self, choices: impl IntoIterator<Item = u32>) -> Self {
        self.choices.cache_bytes = choices.into_iter().collect();
        self
    }

    /// Compiles designs and calls `workload` on each, on all cores, with a progress bar if there is a terminal.
    ///
    /// `workload` launches the design as often as it likes, and returns the cycles in all. A design that the compiler
    /// refuses, or whose workload ends in a `Timeout`, is left out. Any other error ends the search.
    pub fn run(&self, workload: impl Fn(&Design<K>) -> Result<u64> + Sync) -> Result<Exploration<K>> {
        let space = Space::new(&self.choices, &self.base)?;
        let budget = self.budget.unwrap_or(self.base.chosen_target().capacity());
        let style = ProgressStyle::with_template("exploring {wide_bar} {pos}/{len} {elapsed}").expect("a template");
        let bar = ProgressBar::new(space.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        let attempt = |settings, known: &[u64]| self.attempt(settings, known, budget, &workload);
        let trials = search::search(&space, &attempt, &bar)?;
        Ok(Exploration::new(self, budget, trials))
    }

    /// `known` holds the fingerprints of designs that need not run again.
    fn attempt(
        &self,
        settings: Settings,
        known: &[u64],
        budget: Area,
        workload: &impl Fn(&Design<K>) -> Result<u64>,
    ) -> Result<Trial> {
        let design = match (self.compile)(&settings.apply(&self.base)) {
            Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(Trial::Refused(error)),
            design => design?,
        };
        let area = design.estimate(self.base.chosen_target());
        let fingerprint = fingerprint(&design);
        if !area.fits(budget) {
            return Ok(Trial::TooLarge(area));
        }
        if known.contains(&fingerprint) {
            return Ok(Trial::Repeat { fingerprint });
        }
        match workload(&design) {
            Err(error) if error.kind() == ErrorKind::Timeout => Ok(Trial::Refused(error)),
            cycles => Ok(Trial::Ran { area, cycles: cycles?, fingerprint }),
        }
    }
}

/// Equal for the same hardware, as when a kernel has no cache whose size could matter.
fn fingerprint<K: Kernel>(design: &Design<K>) -> u64 {
    let netlist = &design.accelerator().netlist;
    let mut hasher = DefaultHasher::new();
    netlist.nodes.values().for_each(|node| (&node.op, node.width).hash(&mut hasher));
    netlist.rams.values().for_each(|ram| ram.depth.hash(&mut hasher));
    hasher.finish()
}

impl<K> fmt::Debug for Explorer<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explorer").field("base", &self.base).field("choices", &self.choices).finish_non_exhaustive()
    }
}
