//! Compiles the designs of a search, and runs a workload on them.

use super::Explorer;
use super::fastest::{Built, Compiled, Lab};
use super::space::Settings;
use super::trial::Trial;
use crate::design::Design;
use crate::launch::Kernel;
use crate::native::Work;
use crate::sim::ledger::{Ledger, Limit};
use indicatif::ProgressBar;
use sopencl_compiler::{Error, ErrorKind, Result};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// The design of `settings`, on the explorer's memory.
pub fn build<K: Kernel>(explorer: &Explorer<K>, settings: Settings) -> Result<Compiled<Design<K>>> {
    let mut design = match (explorer.compile)(&settings.apply(&explorer.base)) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(Err(Trial::Refused(error))),
        design => design?,
    };
    design.dram = explorer.choices.dram;
    let area = design.estimate(explorer.base.chosen_target());
    if !area.fits(explorer.budget) {
        return Ok(Err(Trial::TooLarge(area)));
    }
    Ok(Ok(Built { fingerprint: fingerprint(&design), design, area }))
}

/// Equal for the same hardware, as when a kernel has no cache whose size could matter.
fn fingerprint<K: Kernel>(design: &Design<K>) -> u64 {
    let netlist = &design.accelerator().netlist;
    let mut hasher = DefaultHasher::new();
    netlist.nodes.values().for_each(|node| (&node.op, node.width).hash(&mut hasher));
    netlist.rams.values().for_each(|ram| ram.depth.hash(&mut hasher));
    hasher.finish()
}

/// Verifies every launch of a workload, and counts its cycles.
pub struct Verifier<'a, K> {
    pub explorer: &'a Explorer<K>,
    pub workload: &'a dyn Fn(&Design<K>) -> Result<()>,
    pub bar: &'a ProgressBar,
    /// What each launch did natively in the first whole run. The search never widens the bus after that run, and a
    /// narrower one needs no fewer words, so this gives a floor for every later design.
    pub work: Vec<Work>,
}

impl<K: Kernel> Lab for Verifier<'_, K> {
    type Design = Design<K>;

    fn build(&self, settings: Settings) -> Result<Compiled<Design<K>>> {
        self.bar.inc(1);
        build(self.explorer, settings)
    }

    fn floor(&self, design: &Design<K>) -> u64 {
        let accelerator = design.accelerator();
        // A run on a card has no floor.
        let launches = self.work.iter().filter(|_| accelerator.card().is_none());
        launches.map(|work| work.floor(&accelerator.peak())).sum()
    }

    fn run(&mut self, design: &Design<K>, limit: Limit) -> Result<Option<u64>> {
        let ledger = Arc::new(Ledger::new(limit));
        let mut design = design.clone();
        design.ledger = Some(ledger.clone());
        let (result, total) = ((self.workload)(&design), ledger.take());
        match result {
            Err(error) if error.kind() == ErrorKind::Timeout && total.is_cut_short => return Ok(None),
            result => result?,
        }
        if total.work.is_empty() {
            return Err(Error::new(ErrorKind::Config, "the workload must launch the design that it is given"));
        }
        if self.work.is_empty() {
            self.work = total.work;
        }
        Ok(Some(total.cycles).filter(|&cycles| !matches!(limit, Limit::Cycles(most) if cycles > most)))
    }
}
