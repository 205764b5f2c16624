//! The most that a design could do in one cycle, against which a run's floor is reckoned.

use crate::ir::{Form, Kernel, Loop, LoopKind, StmtKind, Unroll, walk};
use crate::{Config, Site};

#[derive(Clone, Debug)]
pub struct Peak {
    pub work_items: u64,
    /// Bus words in each direction.
    pub beats: u64,
    /// An entry for each copy that is left of a loop, with the iterations of the source in one of its own.
    loops: Vec<(Site, u64)>,
}

impl Peak {
    /// `stages` begins with the kernel as the front end gave it.
    pub(crate) fn new(stages: &[(&'static str, Kernel)], config: &Config) -> Self {
        let work_item_forms = || stages.iter().map(|(_, kernel)| kernel).filter(|kernel| kernel.form == Form::WorkItem);
        let [written, unrolled] = [work_item_forms().next(), work_item_forms().next_back()].map(loops);
        let factor = |site| written.iter().filter(|entry| entry.0 == site).map(|entry| entry.1).max().unwrap_or(1);
        Self {
            work_items: u64::from(config.lanes * config.compute_units),
            beats: if config.master_per_unit { config.compute_units.into() } else { 1 },
            loops: unrolled.iter().map(|&(site, _)| (site, factor(site))).collect(),
        }
    }

    /// The iterations of the loops on a line, or nothing if they were unrolled whole.
    pub fn iterations(&self, site: Site) -> Option<u64> {
        let copies: u64 = self.loops.iter().filter(|entry| entry.0 == site).map(|entry| entry.1).sum();
        (copies > 0).then_some(copies * self.work_items)
    }
}

/// Each loop's line, and the factor by which it asks to be unrolled.
fn loops(kernel: Option<&Kernel>) -> Vec<(Site, u64)> {
    let mut loops = Vec::new();
    walk(kernel.map_or(&[], |kernel| &kernel.body), &mut |stmt| match stmt.kind {
        StmtKind::Loop(Loop { kind: LoopKind::Sequential(Unroll::By(factor)), .. }) => {
            loops.push((stmt.site, factor.into()));
        }
        StmtKind::Loop(_) => loops.push((stmt.site, 1)),
        _ => {}
    });
    loops
}
