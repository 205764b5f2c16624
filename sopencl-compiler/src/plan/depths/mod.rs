//! Chooses the depth of each channel that the kernel leaves open, by a rehearsal of its tasks without their data.
//!
//! 1. `control.rs` finds what decides when a task uses a channel, and `script.rs` keeps only that of its code.
//! 2. `rehearsal.rs` runs all scripts together, from channels of one item. It doubles a channel only when that ends a
//!    deadlock, as in Parks' scheduling of process networks. It records each step, up to a horizon.
//! 3. `replay.rs` times those steps for any greater depths, with the intervals and latencies in `timing.rs`.
//! 4. This file searches for the least depths that take no longer than the greatest would.
//!
//! A channel keeps the default if data decides its rate, or if it would have to be deeper than the limit. The rehearsal
//! then takes it to be always ready. No depth changes a result, and a simulation reports one that is too small.

mod control;
mod rehearsal;
mod replay;
mod script;
mod timing;

use super::Plan;
use crate::Config;
use crate::config::tuning::channels::{
    CYCLES_PER_LOST_CYCLE, DEEPEST_COMPUTED, DEFAULT_DEPTH, FEWEST_LOST_CYCLES, MOST_REPLAYED_STEPS,
};
use crate::ir::Kernel;
use crate::passes::tasks::{Channel, DepthReason, Purpose};
use rehearsal::Recording;
use script::Script;
use timing::Timing;

/// `tasks` has the last IR of each task, and its plan.
pub fn choose(tasks: &[(&Kernel, &Plan)], channels: &mut [Channel], config: &Config) {
    if !channels.iter().any(is_open) {
        return;
    }
    let mut timing = Timing::default();
    let script = |(task, &(kernel, plan))| Script::new(task, kernel, plan, channels, config, &mut timing);
    let scripts: Vec<Script<'_>> = tasks.iter().enumerate().map(script).collect();
    let recording = rehearsal::run(&scripts, channels, &timing);
    let regular = Vec::from_iter((0..channels.len()).filter(|&at| is_open(&channels[at]) && recording.is_regular(at)));
    let depths = Search::new(&recording, &timing, channels, tasks.len()).least_depths(&regular);
    for (at, channel) in channels.iter_mut().enumerate().filter(|(_, channel)| is_open(channel)) {
        (channel.depth, channel.reason) = match regular.contains(&at) {
            true => (depths[at], DepthReason::Computed),
            false => (DEFAULT_DEPTH, DepthReason::Default),
        };
        log::debug!("{}: `{}` gets a depth of {}: {:?}", channel.site, channel.name, channel.depth, channel.reason);
    }
}

/// Whether the compiler chooses its depth.
fn is_open(channel: &Channel) -> bool {
    channel.purpose == Purpose::Declared && !matches!(channel.reason, DepthReason::Asked(_))
}

struct Search<'a> {
    recording: &'a Recording,
    timing: &'a Timing,
    channels: &'a [Channel],
    /// For each task, the first of those that channels tie it to. Each such group is timed alone.
    groups: Vec<usize>,
    /// When each group must have ended.
    deadlines: Vec<f64>,
    /// They always meet the deadlines, as long as there are `steps_left` to tell.
    depths: Vec<u32>,
    steps_left: usize,
}

impl<'a> Search<'a> {
    fn new(recording: &'a Recording, timing: &'a Timing, channels: &'a [Channel], tasks: usize) -> Self {
        let mut groups = Vec::from_iter(0..tasks);
        for (channel, _) in channels.iter().zip(&recording.queues).filter(|(_, queue)| queue.depth.is_some()) {
            let tied = Vec::from_iter(channel.senders.union(&channel.receivers).map(|&task| groups[task]));
            let first = tied.iter().copied().min().unwrap_or(0);
            groups.iter_mut().filter(|group| tied.contains(group)).for_each(|group| *group = first);
        }
        let depths = recording.queues.iter().map(|queue| queue.depth.unwrap_or(DEFAULT_DEPTH)).collect();
        Self { recording, timing, channels, groups, deadlines: Vec::new(), depths, steps_left: MOST_REPLAYED_STEPS }
    }

    /// Only those of the `open` channels differ from the rehearsal's.
    fn least_depths(mut self, open: &[usize]) -> Vec<u32> {
        let needed = self.depths.clone();
        open.iter().for_each(|&at| self.depths[at] = DEEPEST_COMPUTED);
        let best = self.ends();
        self.deadlines = best.iter().map(|end| end + (end / CYCLES_PER_LOST_CYCLE).max(FEWEST_LOST_CYCLES)).collect();

        // Where either of two channels could take a burst, the one that shrinks later keeps it.
        let mut widest_first = open.to_vec();
        widest_first.sort_by_key(|&at| std::cmp::Reverse(self.channels[at].bits()));
        let usual = Vec::from_iter(needed.iter().map(|&depth| depth.max(DEFAULT_DEPTH)));
        self.shrink(&widest_first, &usual, true);

        // A depth of one passes an item in every other cycle. Code that never ran may rely on the default.
        let longest = self.deadlines.iter().copied().fold(0.0, f64::max);
        widest_first.retain(|&at| {
            let queue = &self.recording.queues[at];
            self.depths[at] == DEFAULT_DEPTH && queue.unused_operations == 0 && 2.0 * queue.pops as f64 <= longest
        });
        self.shrink(&widest_first, &needed, false);
        self.depths
    }

    /// Brings the channels of `group` as near to their `floors` as the deadlines allow. Most can go all the way, so
    /// it tries many at once. With no steps left, a trial succeeds if it `is_hopeful`.
    fn shrink(&mut self, group: &[usize], floors: &[u32], is_hopeful: bool) {
        if self.try_depths(group.iter().map(|&at| (at, floors[at])), is_hopeful) {
            return;
        }
        if let [at] = *group {
            let mut too_small = floors[at];
            while self.depths[at] > 2 * too_small {
                let middle = 1 << too_small.ilog2().midpoint(self.depths[at].ilog2());
                if !self.try_depths([(at, middle)], is_hopeful) {
                    too_small = middle;
                }
            }
        } else {
            group.chunks(group.len().div_ceil(2)).for_each(|half| self.shrink(half, floors, is_hopeful));
        }
    }

    /// Keeps the `changes` if the deadlines are still met.
    fn try_depths(&mut self, changes: impl IntoIterator<Item = (usize, u32)>, is_hopeful: bool) -> bool {
        let before = self.depths.clone();
        changes.into_iter().for_each(|(at, depth)| self.depths[at] = depth);
        let succeeds = match self.steps_left {
            _ if self.depths == before => true,
            0 => is_hopeful,
            _ => self.ends().iter().zip(&self.deadlines).all(|(end, deadline)| end <= deadline),
        };
        if !succeeds {
            self.depths = before;
        }
        succeeds
    }

    /// When each group of tasks ends with the present depths.
    fn ends(&mut self) -> Vec<f64> {
        self.steps_left = self.steps_left.saturating_sub(self.recording.steps.len());
        let mut ends = vec![0.0; self.groups.len()];
        for (task, end) in replay::run(self.recording, self.timing, &self.depths) {
            ends[self.groups[task]] = end.max(ends[self.groups[task]]);
        }
        ends
    }
}
