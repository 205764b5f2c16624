//! The operations that a way from one iteration to the next passes through.

use crate::dataflow::timing::Timings;
use crate::dataflow::{Feedback, Node, NodeKind, Region, producers};
use crate::plan::Plan;
use std::collections::HashSet;

/// What a chain passes through. Each field outweighs those after it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Length {
    loops: u32,
    servers: u32,
    cycles: u32,
    ps: u64,
}

impl Plan {
    /// The nodes of the longest chain that ends in `feedback`, or with none in the exit condition, in their order.
    pub fn chain(&self, region: Region, feedback: Option<Feedback>, timings: &Timings) -> Vec<&Node> {
        let nodes = &self.flow.regions[region].nodes;
        let is_on_way = self.way(region, feedback);
        let producers = producers(nodes);
        // For each node, the length of the longest chain that ends in it, and the node before it there.
        let mut longest: Vec<(Length, Option<usize>)> = vec![Default::default(); nodes.len()];
        for (at, node) in nodes.iter().enumerate().filter(|&(at, _)| is_on_way[at]) {
            let inputs = node.uses().filter_map(|value| producers.get(&value).copied());
            let latest = inputs.filter(|&from| is_on_way[from]).max_by_key(|&from| longest[from].0);
            let mut length = latest.map_or_else(Length::default, |from| longest[from].0);
            let timing = timings.of(&self.flow.values, node);
            length.loops += u32::from(matches!(node.kind, NodeKind::Loop(_)));
            length.servers += u32::from(node.is_server());
            length.cycles += timing.latency;
            length.ps += u64::from(timing.before_ps);
            longest[at] = (length, latest);
        }
        let end = nodes.iter().position(|node| is_end(node, feedback));
        let mut chain: Vec<&Node> = std::iter::successors(end, |&at| longest[at].1).map(|at| &nodes[at]).collect();
        chain.reverse();
        chain
    }

    /// The inner loops on any such chain.
    pub(super) fn loops_on(&self, region: Region, feedback: Option<Feedback>) -> Vec<Region> {
        let data = &self.flow.regions[region];
        if data.is_innermost() {
            return Vec::new();
        }
        let on_way = data.nodes.iter().zip(self.way(region, feedback)).filter(|&(_, is_on_way)| is_on_way);
        on_way.filter_map(|(node, _)| if let NodeKind::Loop(inner) = node.kind { Some(inner) } else { None }).collect()
    }

    /// For each node, whether it lies between the two ends of `feedback`. All that the exit condition waits for counts.
    fn way(&self, region: Region, feedback: Option<Feedback>) -> Vec<bool> {
        let nodes = &self.flow.regions[region].nodes;
        let mut behind = HashSet::new();
        let follows = |node: &Node| {
            let is_start = match node.kind {
                NodeKind::Phi(own) | NodeKind::Open(own) | NodeKind::Gate { feedback: own, .. } => {
                    Some(own) == feedback
                }
                _ => false,
            };
            let follows = feedback.is_none() || is_start || node.uses().any(|value| behind.contains(&value));
            behind.extend(node.definitions().filter(|_| follows));
            follows
        };
        let mut way: Vec<bool> = nodes.iter().map(follows).collect();
        let mut awaited = HashSet::new();
        for (node, is_on_way) in nodes.iter().zip(&mut way).rev() {
            *is_on_way &= is_end(node, feedback) || node.definitions().any(|value| awaited.contains(&value));
            awaited.extend(node.uses().filter(|_| *is_on_way));
        }
        way
    }
}

fn is_end(node: &Node, feedback: Option<Feedback>) -> bool {
    match node.kind {
        NodeKind::BackEdge(own) | NodeKind::Release(own) => Some(own) == feedback,
        NodeKind::ExitCondition => feedback.is_none(),
        _ => false,
    }
}
