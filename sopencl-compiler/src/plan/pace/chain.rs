//! The operations that a way from one iteration to the next passes through.

use crate::dataflow::{Feedback, Node, NodeKind, Region, producers};
use crate::plan::Plan;
use crate::slice::Part;
use std::collections::HashSet;

impl Plan {
    /// The nodes of the longest chain that ends in `feedback`, or with none in the exit condition, in their order.
    pub fn chain(&self, region: Region, feedback: Option<Feedback>) -> Vec<&Node> {
        let nodes = &self.flow.regions[region].nodes;
        let mut times = vec![(0, 0); nodes.len()];
        for (part, data) in self.regions[region].sliced.parts.iter().enumerate() {
            match data {
                Part::Server { node } => times[*node] = (part, 0),
                Part::Slice { .. } => {
                    self.regions[region].datapaths[&part].steps.iter().for_each(|it| times[it.node] = (part, it.cycle));
                }
            }
        }
        let is_on_way = self.way(region, feedback);
        let producers = producers(nodes);
        let latest_input = |&at: &usize| {
            let inputs = nodes[at].uses().filter_map(|value| producers.get(&value).copied());
            inputs.filter(|&from| is_on_way[from]).max_by_key(|&from| (times[from], from))
        };
        let end = nodes.iter().position(|node| is_end(node, feedback));
        let mut chain: Vec<&Node> = std::iter::successors(end, latest_input).map(|at| &nodes[at]).collect();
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
            let is_start =
                matches!(node.kind, NodeKind::Phi(own) | NodeKind::Gate { feedback: own, .. } if Some(own) == feedback);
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
