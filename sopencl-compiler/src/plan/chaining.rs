//! Decides which operations of a slice may follow each other within one cycle.
//!
//! Each operation gets the time within its cycle at which it would start in an as-soon-as-possible schedule, and an
//! edge has latency zero only if it keeps to those times. Then any schedule that keeps to the edges meets the clock.

use super::datapath::{Context, Registers, Task};
use super::relays::{Relays, is_large, is_unhurried};
use crate::config::tuning::relays::DETOUR_PS;
use crate::config::tuning::sharing::LATE_LEVELS;
use crate::dataflow::timing::{Instant, Timing};
use crate::dataflow::{Action, Node, NodeKind, recurrences};
use crate::ir::Value;
use crate::schedule::Edge;
use crate::slice::Part;
use std::collections::{HashMap, HashSet};

const ENTRY: usize = 0;

impl Context<'_> {
    /// The inputs that do not come straight from a register: aligned loads, and the sequencer's `last`.
    fn late_inputs(&self, part: usize) -> HashSet<Value> {
        let answers =
            self.sliced.inputs(part).filter(|(_, queue)| matches!(self.sliced.parts[queue.from], Part::Server { .. }));
        let last = self.flow.regions[self.region].head.as_ref().map(|head| head.last).filter(|_| part == 0);
        answers.flat_map(|(_, queue)| queue.values.iter().copied()).chain(last).collect()
    }

    /// The dependences within one iteration.
    pub fn edges(
        &self,
        part: usize,
        tasks: &[Task],
        nodes: &[Node],
        registers: &Registers,
        relays: &Relays,
    ) -> Vec<Edge> {
        let mut recurrence_of = recurrence_of(nodes, registers);
        // Nothing comes sooner than the admission, so a recurrence through that has no operand to spare.
        let admitted = recurrence_of.iter().filter(|&(&task, _)| tasks[task].admission_ps.is_some());
        let admitted: HashSet<usize> = admitted.map(|(_, &recurrence)| recurrence).collect();
        recurrence_of.retain(|_, recurrence| !admitted.contains(recurrence));
        let late = self.late_inputs(part);
        let detour_ps = if is_unhurried(self.flow, self.config, self.region) { DETOUR_PS } else { 0 };
        let mut ready: HashMap<Value, (usize, Instant)> = HashMap::new();
        let mut starts = vec![Instant::default(); tasks.len()];
        let mut edges = Vec::new();
        for (to, task) in tasks.iter().enumerate().skip(1) {
            let from_entry = |value: Value| {
                let levels = if late.contains(&value) { LATE_LEVELS } else { 0 };
                let ps = if self.flow.values.width(value) > 0 { self.timings.entry_ps(levels) } else { 0 };
                (ENTRY, Instant { cycle: 0, ps })
            };
            let origin = |value: Value| ready.get(&value).copied().unwrap_or_else(|| from_entry(value));
            let mut inputs: Vec<(usize, Instant)> = task.uses.iter().map(|&value| origin(value)).collect();
            if let Some(ps) = task.admission_ps {
                let sources = inputs.iter().map(|&(from, _)| from).chain([ENTRY]);
                edges.extend(sources.map(|from| Edge { from, to, latency: 0, distance: 0 }));
                ready.extend(task.defines.iter().map(|&value| (value, (to, Instant { cycle: 0, ps }))));
                continue;
            }
            let is_relayed =
                |node: &&Node| !relays.levels.is_empty() && is_large(&self.flow.values, self.timings, node);
            for &value in nodes.get(to - 1).filter(is_relayed).into_iter().flat_map(|node| &node.inputs) {
                let (from, Instant { cycle, .. }) = origin(value);
                inputs.extend(relays.levels.get(&value).map(|levels| (from, Instant { cycle: cycle + levels, ps: 0 })));
            }
            // Within a recurrence only its own operands count: the others can come a cycle sooner at no cost to the II.
            let counts = |from: usize| recurrence_of.get(&to).is_none_or(|own| recurrence_of.get(&from) == Some(own));
            let latest = inputs.iter().filter(|(from, _)| counts(*from)).map(|&(_, instant)| instant).max();
            let before_ps = if task.timing.before_ps == 0 { 0 } else { task.timing.before_ps + detour_ps };
            let mut start = self.timings.start(latest.unwrap_or_default(), &Timing { before_ps, ..task.timing });
            if task.timing.latency > 0 || task.defines.iter().all(|&value| self.flow.values.width(value) == 0) {
                start.ps = start.ps.max(self.timings.latest_start_ps(&task.timing));
            }
            edges.push(Edge { from: ENTRY, to, latency: task.has_effect.into(), distance: 0 });
            for &(from, instant) in &inputs {
                let latency = instant.cycle - starts[from].cycle + u32::from(instant.ps > start.ps);
                let latency = if ends_with_write(nodes, from, to) { 0 } else { latency };
                edges.push(Edge { from, to, latency, distance: 0 });
            }
            starts[to] = start;
            for (position, &value) in task.defines.iter().enumerate() {
                let of_turn = task.results.get(position).map(|&at| Instant { cycle: start.cycle + at.cycle, ..at });
                let mut instant = of_turn.unwrap_or_else(|| task.timing.ready(start, self.flow.values.width(value)));
                if relays.registered.contains(&value) && instant.ps > 0 {
                    instant = Instant { cycle: instant.cycle + 1 + u32::from(relays.gathered.contains(&value)), ps: 0 };
                }
                ready.insert(value, (to, instant));
            }
        }
        edges
    }
}

/// Whether task `from` writes an array, and `to` ends the iteration. The two may share a cycle, as nothing hears of the
/// end before the next one, in which the word can be read.
fn ends_with_write(nodes: &[Node], from: usize, to: usize) -> bool {
    let kind = |task: usize| Some(&nodes.get(task.checked_sub(1)?)?.kind);
    matches!((kind(from), kind(to)), (Some(NodeKind::Array { action: Action::Write, .. }), Some(NodeKind::Finish)))
}

/// Numbers the recurrences that close through registers, and gives that number for each task in one.
fn recurrence_of(nodes: &[Node], registers: &Registers) -> HashMap<usize, usize> {
    if registers.is_empty() {
        return HashMap::new();
    }
    let tasks = |(number, members): (usize, Vec<usize>)| members.into_iter().map(move |at| (1 + at, number));
    recurrences(nodes).enumerate().flat_map(tasks).collect()
}
