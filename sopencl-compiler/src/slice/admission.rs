//! Finds what a slice can compute in the very cycle in which it admits a token.
//!
//! A slice waits only at its entry, so that is where its operations on channels take place. Their conditions and items
//! must therefore come from the slice's inputs, its carried values and the heads of channels, through logic that fits
//! in that one cycle. This is what lets a merge compare two heads, and take one of them, in every cycle. An operation
//! that needs more starts the next slice.

use crate::UnitKind;
use crate::config::tuning::channels::{GATES_PER_LUT, HANDSHAKE_LEVELS, LEAST_CONDITION_LEVELS};
use crate::config::tuning::sharing::LATE_LEVELS;
use crate::dataflow::timing::Timings;
use crate::dataflow::{BackEdgeInputs, Dataflow, Node, NodeKind, Region, producers};
use crate::ir::Value;
use std::collections::HashMap;

pub(super) struct Admission<'a> {
    flow: &'a Dataflow,
    region: Region,
    timings: &'a Timings,
    producers: HashMap<Value, usize>,
    /// For each node that fits in the first cycle of its slice, when its results are ready there.
    ready_ps: Vec<Option<u32>>,
}

impl<'a> Admission<'a> {
    /// Nothing for a region without operations on channels.
    pub fn new(flow: &'a Dataflow, region: Region, timings: &'a Timings) -> Option<Self> {
        let nodes = &flow.regions[region].nodes;
        let new = || Self { flow, region, timings, producers: producers(nodes), ready_ps: vec![None; nodes.len()] };
        nodes.iter().any(|node| node.operation().is_some()).then(new)
    }

    fn nodes(&self) -> &'a [Node] {
        &self.flow.regions[self.region].nodes
    }

    fn fits(&self, at: usize) -> bool {
        self.ready_ps[at].is_some()
    }

    /// Times a recurrence that lies in one slice, and tells whether its operations on channels can be there.
    pub fn time_recurrence(&mut self, members: &[usize], levels: &[u32]) -> bool {
        let nodes = self.nodes();
        let late = Vec::from_iter(members.iter().copied().filter(|&at| !self.time(at, levels)));
        if members.iter().all(|&at| nodes[at].operation().is_none()) {
            // Reading one of its values at the admission would tie all of it to that cycle.
            members.iter().filter(|_| !late.is_empty()).for_each(|&at| self.ready_ps[at] = None);
            return true;
        }
        // What it needs from outside is better computed a slice earlier, where it lengthens no interval.
        let inputs = members.iter().flat_map(|&at| needed(&nodes[at]));
        let is_outside = |value: &Value| self.producers.get(value).is_some_and(|it| members.binary_search(it).is_err());
        late.iter().all(|&at| nodes[at].operation().is_none())
            && inputs.filter(is_outside).all(|value| self.arrival(value, levels[members[0]], levels).is_some())
    }

    /// Times the node `at` in the slice of its level, after all that it reads, and tells whether it fits.
    pub fn time(&mut self, at: usize, levels: &[u32]) -> bool {
        self.ready_ps[at] = self.ready(at, levels);
        self.fits(at)
    }

    fn ready(&self, at: usize, levels: &[u32]) -> Option<u32> {
        let Self { flow, timings, .. } = *self;
        let node = &self.nodes()[at];
        let arrivals: Vec<u32> =
            needed(node).map(|value| self.arrival(value, levels[at], levels)).collect::<Option<_>>()?;
        let latest = arrivals.iter().copied().max().unwrap_or(0);
        let leaves = |levels: u32| timings.before_ps(levels).max(timings.entry_ps(LEAST_CONDITION_LEVELS));
        match node.kind {
            NodeKind::Phi(_) => Some(timings.entry_ps(0)),
            NodeKind::Join | NodeKind::BackEdge(_) => Some(latest),
            NodeKind::Transfer(_) => {
                // Inputs of the slice can come no sooner, however late they are.
                let is_own = |value: Value| self.producers.get(&value).is_some_and(|&it| levels[it] == levels[at]);
                let mut limits = [HANDSHAKE_LEVELS].into_iter().chain(std::iter::repeat(1)).map(leaves);
                let mut inputs = needed(node).zip(arrivals);
                inputs.all(|(value, ps)| Some(ps) <= limits.next() || !is_own(value)).then_some(timings.entry_ps(0))
            }
            NodeKind::Apply(operator) if UnitKind::of(operator).is_none() => {
                let timing = timings.of(&flow.values, node);
                let is_gate = node.inputs.iter().all(|&input| flow.values.width(input) == 1);
                let ready = latest + timing.before_ps / if is_gate { GATES_PER_LUT } else { 1 };
                (timing.latency == 0 && ready <= leaves(0)).then_some(ready)
            }
            _ => None,
        }
    }

    /// When `value` is ready in the first cycle of the slice at `level`.
    fn arrival(&self, value: Value, level: u32, levels: &[u32]) -> Option<u32> {
        let from = self.producers.get(&value).copied();
        let is_late = match from {
            Some(from) if self.nodes()[from].is_server() => true,
            Some(from) if levels[from] == level => return self.ready_ps[from],
            Some(_) => false,
            None => level == 0 && self.flow.regions[self.region].head.as_ref().is_some_and(|head| head.last == value),
        };
        let is_signal = self.flow.values.width(value) > 0 && self.flow.values.as_constant(value).is_none();
        Some(if is_signal { self.timings.entry_ps(if is_late { LATE_LEVELS } else { 0 }) } else { 0 })
    }

    /// The nodes that must run as their slice admits a token, and when they are ready: the operations, what they read,
    /// and, where it fits, what the next iteration's operations read.
    pub fn members(&self, levels: &[u32]) -> Vec<Option<u32>> {
        let nodes = self.nodes();
        let back_edges: HashMap<_, usize> = (nodes.iter().enumerate())
            .filter_map(
                |(at, node)| if let NodeKind::BackEdge(feedback) = node.kind { Some((feedback, at)) } else { None },
            )
            .collect();
        let mut members = vec![None; nodes.len()];
        let mut pending = Vec::from_iter((0..nodes.len()).filter(|&at| nodes[at].operation().is_some()));
        while let Some(at) = pending.pop() {
            if std::mem::replace(&mut members[at], self.ready_ps[at]).is_some() {
                continue;
            }
            let sources = needed(&nodes[at]).filter_map(|value| self.producers.get(&value).copied());
            let back_edge = if let NodeKind::Phi(feedback) = nodes[at].kind { back_edges.get(&feedback) } else { None };
            pending.extend(sources.chain(back_edge.copied()).filter(|&it| levels[it] == levels[at] && self.fits(it)));
        }
        members
    }
}

/// What a node cannot start without. A carried value's register is loaded whether or not the instance ends.
fn needed(node: &Node) -> impl Iterator<Item = Value> {
    let ends = matches!(node.kind, NodeKind::BackEdge(_)).then(|| BackEdgeInputs::of(&node.inputs).ends);
    node.uses().enumerate().filter(move |&(position, value)| position == 0 || Some(value) != ends).map(|(_, it)| it)
}
