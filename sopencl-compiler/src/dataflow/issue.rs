//! Chooses how a loop issues its iterations, from the recurrences in its body.
//!
//! Instances that are waiting at a loop's entry cannot depend on each other, so any loop may interleave them. That
//! pays when a recurrence would otherwise leave slots empty and there are instances to fill them.

use super::{BackEdgeInputs, Dataflow, Issue, Node, NodeKind, recurrences};
use crate::config::tuning::dataflow::GATE_CYCLES;
use crate::dataflow::timing::{Instant, Timings};
use crate::ir::Value;
use std::collections::{HashMap, HashSet};

pub(super) struct Recurrences {
    /// The cycles around the longest one for each iteration that it spans, were its servers instant.
    pub cycles: u32,
    /// The tokens of the servers that lie in one.
    pub servers: HashSet<Value>,
}

impl Recurrences {
    pub fn of(flow: &Dataflow, nodes: &[Node], timings: &Timings) -> Self {
        let mut found = Self { cycles: 1, servers: HashSet::new() };
        for component in recurrences(nodes) {
            let distances = component.iter().filter_map(|&at| match nodes[at].kind {
                NodeKind::BackEdge(feedback) => Some(flow.feedbacks[feedback].distance),
                _ => None,
            });
            let distance = distances.min().unwrap_or(1);
            let mut ready: HashMap<Value, Instant> = HashMap::new();
            for node in component.into_iter().map(|at| &nodes[at]) {
                let inputs = node.uses().filter_map(|value| ready.get(&value)).copied().max().unwrap_or_default();
                let timing = timings.of(&flow.values, node);
                let start = timings.start(inputs, &timing);
                ready.extend(node.definitions().map(|value| (value, timing.ready(start, flow.values.width(value)))));
                if let NodeKind::BackEdge(_) = node.kind {
                    let cycles = start.cycle + u32::from(flow.values.width(BackEdgeInputs::of(&node.inputs).next) > 0);
                    found.cycles = found.cycles.max(cycles.div_ceil(distance));
                }
                found.servers.extend(node.done.filter(|_| node.is_server()));
            }
        }
        found
    }

    /// Whether these, of a body with gates, are no shorter than the `plain` ones. A gate lies in a recurrence where
    /// each iteration's addresses come from the one before, as in a sift-down, and then only adds its own trip.
    pub fn gain_nothing_on(&self, plain: &Self) -> bool {
        plain.servers.is_empty() && !self.servers.is_empty() && self.cycles + GATE_CYCLES >= plain.cycles
    }

    /// Whether iterations of one instance would start less often than every `ii` cycles.
    pub fn are_longer_than(&self, ii: u32) -> bool {
        self.cycles > ii || !self.servers.is_empty()
    }
}

pub(super) fn choose(recurrences: &Recurrences, can_stop: bool, can_interleave: bool, target_ii: u32) -> Issue {
    match can_stop {
        _ if can_interleave && (can_stop || recurrences.are_longer_than(target_ii)) => Issue::Interleaved,
        false => Issue::Counted,
        // Each iteration past the exit would take a whole round trip through the server.
        true if !recurrences.servers.is_empty() => Issue::Stepwise,
        true => Issue::Speculative,
    }
}
