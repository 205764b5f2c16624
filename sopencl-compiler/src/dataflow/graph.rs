//! Graph algorithms on the nodes of a region.

use super::{Node, NodeKind};
use crate::ir::Value;
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{HashMap, HashSet};

/// The position of the node that defines each value.
pub fn producers(nodes: &[Node]) -> HashMap<Value, usize> {
    nodes.iter().enumerate().flat_map(|(at, node)| node.definitions().map(move |value| (value, at))).collect()
}

/// Puts each node after those that it reads, and otherwise keeps the order.
pub(super) fn sort(nodes: Vec<Node>) -> Vec<Node> {
    let mut ranked: Vec<(usize, Node)> = ranks(&nodes).into_iter().zip(nodes).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, node)| node).collect()
}

/// Where `sort` puts each node.
pub fn ranks(nodes: &[Node]) -> Vec<usize> {
    let producers = producers(nodes);
    let (mut rank, mut seen) = (vec![0; nodes.len()], vec![false; nodes.len()]);
    let mut stack: Vec<(usize, bool)> = (0..nodes.len()).rev().map(|at| (at, false)).collect();
    let mut ranked = 0;
    while let Some((at, inputs_ranked)) = stack.pop() {
        if inputs_ranked {
            rank[at] = ranked;
            ranked += 1;
        } else if !std::mem::replace(&mut seen[at], true) {
            stack.push((at, true));
            stack.extend(nodes[at].uses().filter_map(|value| producers.get(&value)).map(|&from| (from, false)));
        }
    }
    rank
}

/// Drops the computations that nothing reads.
pub(super) fn prune(nodes: &mut Vec<Node>) {
    let mut needed = HashSet::new();
    nodes.reverse();
    nodes.retain(|node| {
        let is_pure = matches!(node.kind, NodeKind::Apply(_) | NodeKind::Join);
        let keep = !is_pure || node.definitions().any(|value| needed.contains(&value));
        needed.extend(node.uses().filter(|_| keep));
        keep
    });
    nodes.reverse();
}

/// The strongly connected components, through feedback too. Each is ascending, and follows those that it reads.
pub fn components(nodes: &[Node]) -> Vec<Vec<usize>> {
    let producers = producers(nodes);
    let mut graph = DiGraph::<(), ()>::new();
    let ids: Vec<NodeIndex> = nodes.iter().map(|_| graph.add_node(())).collect();
    let mut phis = HashMap::new();
    for (at, node) in nodes.iter().enumerate() {
        for &from in node.uses().filter_map(|value| producers.get(&value)) {
            graph.add_edge(ids[from], ids[at], ());
        }
        match node.kind {
            NodeKind::Phi(feedback) => _ = phis.insert(feedback, at),
            NodeKind::BackEdge(feedback) => {
                graph.extend_with_edges(phis.get(&feedback).map(|&phi| (ids[at], ids[phi])))
            }
            _ => {}
        }
    }
    let ascending = |component: Vec<NodeIndex>| {
        let mut component: Vec<usize> = component.into_iter().map(NodeIndex::index).collect();
        component.sort_unstable();
        component
    };
    petgraph::algo::kosaraju_scc(&graph).into_iter().rev().map(ascending).collect()
}

/// The [`components`] that close through feedback.
pub fn recurrences(nodes: &[Node]) -> impl Iterator<Item = Vec<usize>> {
    components(nodes).into_iter().filter(|component| component.len() > 1)
}
