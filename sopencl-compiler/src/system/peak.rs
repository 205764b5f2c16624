//! The most that a design could do in one cycle, against which a run's floor is reckoned.

use crate::ir::{Form, Kernel, Loop, LoopKind, Stmt, StmtKind, Unroll, walk};
use crate::passes::lanes::BuiltLanes;
use crate::{Config, Site};

#[derive(Clone, Debug)]
pub struct Peak {
    pub work_items: u64,
    /// Bus words in each direction.
    pub beats: u64,
    /// An entry for each copy that is left of a loop, with the iterations of the source that it starts in a cycle.
    loops: Vec<(Site, u64)>,
    /// The line of each loop as the front end gave it.
    written: Vec<Site>,
}

impl Peak {
    /// `stages` begins with the kernel as the front end gave it.
    pub(crate) fn new(stages: &[(&'static str, Kernel)], lanes: &BuiltLanes, config: &Config) -> Self {
        let work_item_forms = || stages.iter().map(|(_, kernel)| kernel).filter(|kernel| kernel.form == Form::WorkItem);
        let written = factors(work_item_forms().next());
        let factor = |site| written.iter().filter(|entry| entry.0 == site).map(|entry| entry.1).max().unwrap_or(1);
        let mut loops = Vec::new();
        widths(work_item_forms().next_back().map_or(&[], |kernel| &kernel.body), lanes.of_items(), lanes, &mut loops);
        let units = u64::from(config.compute_units);
        Self {
            work_items: if lanes.skips_items { u64::MAX } else { u64::from(lanes.of_items()) * units },
            beats: if config.master_per_unit { units } else { 1 },
            loops: loops.into_iter().map(|(site, lanes)| (site, factor(site) * u64::from(lanes) * units)).collect(),
            written: written.iter().map(|entry| entry.0).collect(),
        }
    }

    /// With the loops of a task that runs at the same time, on the same bus.
    ///
    /// A native run counts the iterations of the busiest task, so a line has the copies of the task that has most.
    pub(super) fn beside(mut self, task: &Self) -> Self {
        let faster = task.loops.iter().filter(|entry| task.iterations(entry.0) > self.iterations(entry.0));
        let faster: Vec<_> = faster.copied().collect();
        self.loops.retain(|entry| faster.iter().all(|other| other.0 != entry.0));
        self.loops.extend(faster);
        self
    }

    /// Whether a line has fewer loops left than it had, as when one of them was unrolled whole.
    pub fn has_lost_a_loop(&self, site: Site) -> bool {
        let left = self.loops.iter().filter(|entry| entry.0 == site).count();
        left < self.written.iter().filter(|&&written| written == site).count()
    }

    /// The iterations of the loops on a line, or nothing if they were unrolled whole.
    pub fn iterations(&self, site: Site) -> Option<u64> {
        let copies: u64 = self.loops.iter().filter(|entry| entry.0 == site).map(|entry| entry.1).sum();
        (copies > 0).then_some(copies)
    }
}

/// Adds the lanes of each loop in `block`, and gives the most. A loop has those of the loops `around` it. It counts
/// those of the loops inside it too, as a pass may have interchanged them.
fn widths(block: &[Stmt], around: u32, built: &BuiltLanes, loops: &mut Vec<(Site, u32)>) -> u32 {
    let mut most = around;
    for stmt in block {
        let is_loop = matches!(stmt.kind, StmtKind::Loop(_));
        let own = if is_loop { around.max(built.of_loop(stmt.site)) } else { around };
        let widest = stmt.kind.blocks().map(|inner| widths(inner, own, built, loops)).fold(own, u32::max);
        loops.extend(is_loop.then_some((stmt.site, widest)));
        most = most.max(widest);
    }
    most
}

/// Each loop's line, and the factor by which it asks to be unrolled.
fn factors(kernel: Option<&Kernel>) -> Vec<(Site, u64)> {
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
