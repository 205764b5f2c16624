//! Keeps a loop rolled where unrolling would slow it down.
//!
//! Copies of a body can cost more than they save. `counts[key] += 1` is one update in memory, which starts every cycle.
//! Four copies of it are eight accesses that may all meet, so each waits for the one before. Whether that happens
//! depends on forwarding, fusing, gates and the memory's services, which are chosen long after `unroll`. A rule in that
//! pass would have to foresee them all. So the kernel is instead planned again with the loop rolled, and the estimates
//! are compared.
//!
//! The suspects are the loops with `#[unroll(n)]`, and those unrolled whole that write a memory whose accesses then
//! wait for each other. Unrolling never changes a result, so a wrong estimate costs only speed.

use super::Draft;
use crate::analysis::Effects;
use crate::config::tuning::passes::{ASSUMED_ITERATIONS, EQUAL_SHARE, MOST_TRIALS, ROLLED_SHARE};
use crate::dataflow::NodeKind;
use crate::dataflow::timing::Timings;
use crate::ir::{Form, Kernel, Loop, LoopKind, Stmt, StmtKind, Unroll, walk, walk_mut};
use crate::plan::Cycles;
use crate::{Config, Result, Site};
use std::collections::{BTreeSet, HashMap, HashSet};

/// The loops of one line that are tried together.
#[derive(Clone, Copy, PartialEq)]
struct Suspect {
    site: Site,
    wish: Unroll,
}

/// The fastest of the drafts of `kernel`, which is as the front end gave it. It has a note on each loop that is kept
/// rolled.
pub(super) fn fastest(kernel: Kernel, config: &Config, timings: &Timings) -> Result<Draft> {
    let mut best = Draft::new(kernel, config, timings)?;
    let mut notes = Vec::new();
    let suspects = best.suspects();
    for group in suspects.chunks(suspects.len().div_ceil(MOST_TRIALS).max(1)) {
        let Ok(trial) = Draft::new(rolled(best.written(), group), config, timings) else { continue };
        let (with, without) = (best.duration(config), trial.duration(config));
        // The copies must not be slower, whether the data is kind or not.
        let share = f64::min(without.least / with.least, without.most / with.most);
        log::debug!("{}: with the loop rolled, a launch takes about {share:.2} of the cycles", group[0].site);
        let is_unasked = group.iter().all(|suspect| matches!(suspect.wish, Unroll::Auto | Unroll::Elementwise));
        if share <= ROLLED_SHARE || is_unasked && share <= EQUAL_SHARE && trial.nodes() < best.nodes() {
            notes.extend(group.iter().map(Suspect::note));
            best = trial;
        }
    }
    best.lowered.order_notes.extend(notes);
    Ok(best)
}

impl Suspect {
    fn of(stmt: &Stmt) -> Option<Self> {
        let StmtKind::Loop(Loop { kind: LoopKind::Sequential(wish), .. }) = stmt.kind else { return None };
        Some(Self { site: stmt.site, wish })
    }

    fn note(&self) -> String {
        let what = match self.wish {
            Unroll::Auto | Unroll::Elementwise | Unroll::Lanes(_) => "the loop is not unrolled".into(),
            Unroll::Full => "`#[unroll]` is not applied".into(),
            Unroll::By(factor) => format!("`#[unroll({factor})]` is not applied"),
        };
        format!("{}: {what}, as its copies would wait for each other and gain nothing.", self.site)
    }
}

impl Draft {
    fn written(&self) -> &Kernel {
        &self.stages[0].1
    }

    /// The kernel after unrolling, and before its loops are reshaped.
    fn unrolled(&self) -> &Kernel {
        let mut kernels = self.stages.iter().map(|(_, kernel)| kernel);
        kernels.rfind(|kernel| kernel.form == Form::WorkItem).unwrap_or(self.written())
    }

    /// A rough measure of its area.
    fn nodes(&self) -> usize {
        self.plan.flow.regions.values().map(|region| region.nodes.len()).sum()
    }

    fn suspects(&self) -> Vec<Suspect> {
        let (flow, written) = (&self.plan.flow, self.written());
        let awaited = flow.regions.values().flat_map(|region| &region.nodes).filter_map(|node| match node.kind {
            NodeKind::Phi(feedback) | NodeKind::Release(feedback) => flow.feedbacks[feedback].memory,
            _ => None,
        });
        // The passes number memories afresh, but keep their names.
        let awaited: BTreeSet<&str> = awaited.map(|memory| flow.memories[memory].name.as_str()).collect();
        let (before, after) = (loops_by_line(written), loops_by_line(self.unrolled()));
        let mut suspects = Vec::new();
        walk(&written.body, &mut |stmt| {
            let Some(suspect) = Suspect::of(stmt).filter(|suspect| !suspects.contains(suspect)) else { return };
            let is_suspect = match suspect.wish {
                Unroll::By(factor) => factor > 1,
                Unroll::Lanes(_) => false,
                Unroll::Auto | Unroll::Elementwise | Unroll::Full => {
                    after.get(&stmt.site) < before.get(&stmt.site)
                        && Effects::of_stmt(stmt).writes.iter().any(|&it| awaited.contains(&*written.memories[it].name))
                }
            };
            suspects.extend(is_suspect.then_some(suspect));
        });
        suspects
    }

    fn duration(&self, config: &Config) -> Cycles {
        let mut counts = Counts {
            kernel: self.unrolled(),
            planned: self.plan.flow.regions.values().map(|region| region.site).collect(),
            factors: HashMap::new(),
            iterations: HashMap::new(),
        };
        walk(&self.written().body, &mut |stmt| {
            if let Some(Suspect { site, wish: Unroll::By(factor @ 2..) }) = Suspect::of(stmt) {
                counts.factors.insert(site, factor);
            }
        });
        counts.block(&self.unrolled().body);
        let written = |site| counts.iterations.get(&site).copied().unwrap_or(ASSUMED_ITERATIONS as f64);
        self.plan.duration(config, &|site| written(site) / f64::from(self.lowered.lanes.of_loop(site)))
    }
}

/// Assumes iterations for the loops of a plan, so that every plan of a kernel has the same work to do.
struct Counts<'k> {
    kernel: &'k Kernel,
    /// The lines that have a loop in the plan.
    planned: HashSet<Site>,
    factors: HashMap<Site, u32>,
    iterations: HashMap<Site, f64>,
}

impl Counts<'_> {
    /// Gives the iterations of those loops in `block` that were flattened into the one around it.
    fn block(&mut self, block: &[Stmt]) -> f64 {
        let mut flattened = 0.0;
        for stmt in block {
            let inner: f64 = stmt.kind.blocks().map(|inner| self.block(inner)).sum();
            let StmtKind::Loop(repeat) = &stmt.kind else {
                flattened += inner;
                continue;
            };
            let known = repeat.counters.first().and_then(|counter| self.kernel.values.trips(counter.bounds()));
            let assumed = ASSUMED_ITERATIONS as f64 / f64::from(*self.factors.get(&stmt.site).unwrap_or(&1));
            let iterations = known.map_or(assumed, |known| known as f64) * inner.max(1.0);
            self.iterations.insert(stmt.site, iterations);
            if !self.planned.contains(&stmt.site) {
                flattened += iterations;
            }
        }
        flattened
    }
}

fn loops_by_line(kernel: &Kernel) -> HashMap<Site, usize> {
    let mut loops = HashMap::new();
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Loop(_) = stmt.kind {
            *loops.entry(stmt.site).or_default() += 1;
        }
    });
    loops
}

fn rolled(kernel: &Kernel, group: &[Suspect]) -> Kernel {
    let mut rolled = kernel.clone();
    walk_mut(&mut rolled.body, &mut |stmt| {
        if Suspect::of(stmt).is_some_and(|suspect| group.contains(&suspect))
            && let StmtKind::Loop(repeat) = &mut stmt.kind
        {
            repeat.kind = LoopKind::Sequential(Unroll::By(1));
        }
    });
    rolled
}
