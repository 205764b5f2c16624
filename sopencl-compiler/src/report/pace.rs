//! Forecasts which tasks set the pace: those that need the most cycles for their share of one stream's items.
//!
//! A task behind a decimator may be slow and still keep up. So each task's cycles are scaled until the two ends of every
//! channel move the same number of items. The items are counted in the IR as it was written, since a flattened loop
//! sends under a condition what its nest sent once for each row. An operation under a condition counts as if it happened.

use crate::Config;
use crate::config::tuning::report::{LONG_STREAM, SAME_PACE};
use crate::dataflow::{LAUNCH, NodeKind, Region};
use crate::ir::{ChannelOp, Kernel, Stmt, StmtKind};
use crate::plan::{Paces, Plan};
use crate::system::accelerator::Accelerator;
use crate::system::graph::{Purpose, Task};
use std::collections::{BTreeMap, BTreeSet};

/// How often a task does each operation on each channel.
type Counts = BTreeMap<(usize, ChannelOp), f64>;

/// Of each set of tasks that channels join, the slowest, unless all keep one pace.
pub(super) fn slowest(Accelerator { tasks, channels, config, .. }: &Accelerator) -> Vec<usize> {
    if tasks.len() == 1 {
        return Vec::new();
    }
    let items: Vec<Counts> = tasks.iter().map(written_counts).collect();
    // Both ways along each channel: two tasks, and how much more often the second runs than the first.
    let mut links = Vec::new();
    for (number, channel) in channels.iter().enumerate().filter(|(_, channel)| channel.purpose == Purpose::Declared) {
        let end = |users: &BTreeSet<usize>, op| {
            let counts = users.iter().filter_map(|&task| Some((task, *items[task].get(&(number, op))?)));
            counts.max_by(|a, b| a.1.total_cmp(&b.1))
        };
        let ends = end(&channel.senders, ChannelOp::Send).zip(end(&channel.receivers, ChannelOp::Recv));
        if let Some(((sender, sent), (receiver, taken))) = ends {
            links.extend([(sender, receiver, sent / taken), (receiver, sender, taken / sent)]);
        }
    }

    let (mut seen, mut slowest) = (BTreeSet::new(), Vec::new());
    for first in 0..tasks.len() {
        let (mut pending, mut loads) = (vec![(first, 1.0)], Vec::new());
        while let Some((task, scale)) = pending.pop() {
            if seen.insert(task) {
                loads.push((task, scale * cycles(&tasks[task].plan, config, &items[task])));
                pending
                    .extend(links.iter().filter(|link| link.0 == task).map(|&(_, next, ratio)| (next, scale * ratio)));
            }
        }
        let most = loads.iter().fold(0.0, |most, &(_, load)| f64::max(most, load));
        let slow = Vec::from_iter(loads.iter().filter(|&&(_, load)| load >= SAME_PACE * most).map(|&(task, _)| task));
        if slow.len() < loads.len() {
            slowest.extend(slow);
        }
    }
    slowest
}

/// What a task takes to move `items`.
fn cycles(plan: &Plan, config: &Config, items: &Counts) -> f64 {
    let mut planned = Counts::new();
    count_planned(plan, &plan.paces(config), LAUNCH, 1.0, &mut planned);
    let scales = planned.iter().filter_map(|(key, count)| Some((items.get(key)?, count)));
    // The busiest end tells best how the lengths that the two counts assume compare.
    let busiest = scales.max_by(|a, b| a.0.total_cmp(b.0));
    plan.duration(config, &|_| LONG_STREAM).least * busiest.map_or(1.0, |(items, planned)| items / planned)
}

fn count_planned(plan: &Plan, paces: &Paces, region: Region, times: f64, counts: &mut Counts) {
    for node in &plan.flow.regions[region].nodes {
        match node.kind {
            NodeKind::Transfer(it) => *counts.entry((it.channel, it.op)).or_default() += times,
            NodeKind::Loop(inner) => {
                let iterations = LONG_STREAM.min(paces[inner].iterations.most).max(paces[inner].iterations.least);
                count_planned(plan, paces, inner, times * iterations, counts);
            }
            _ => {}
        }
    }
}

fn written_counts(task: &Task) -> Counts {
    // The stage before it is the whole kernel.
    let (_, kernel) = &task.stages[1];
    let mut counts = Counts::new();
    count_written(kernel, &kernel.body, 1.0, &mut counts);
    counts
}

fn count_written(kernel: &Kernel, block: &[Stmt], times: f64, counts: &mut Counts) {
    for stmt in block {
        let iterations = match &stmt.kind {
            StmtKind::Transfer(it) if matches!(it.op, ChannelOp::Send | ChannelOp::Recv) => {
                *counts.entry((it.number(&kernel.values), it.op)).or_default() += times;
                continue;
            }
            StmtKind::Loop(repeat) => {
                let known = repeat.counters.first().and_then(|counter| kernel.values.trips(counter.bounds()));
                known.map_or(LONG_STREAM, |known| known.max(1) as f64)
            }
            _ => 1.0,
        };
        stmt.kind.blocks().for_each(|inner| count_written(kernel, inner, times * iterations, counts));
    }
}
