//! The lower bounds on the initiation interval: ResMII and RecMII.

use super::graph::Graph;
use super::{Edge, Problem};
use petgraph::graph::{DiGraph, NodeIndex};
use std::cmp::Reverse;

/// A strongly connected set of operations, and the least II that its cycles allow.
#[derive(Clone, Debug)]
pub struct Recurrence {
    /// Ascending.
    pub operations: Vec<usize>,
    pub ii: u32,
}

pub(super) fn busiest_resource(problem: &Problem) -> Option<(usize, u32)> {
    let mut uses = vec![0u32; problem.resources];
    problem.operations.iter().filter_map(|operation| operation.usage).for_each(|usage| uses[usage.resource] += 1);
    // Of those that tie, the first. The caller lists what it could have more of last.
    uses.into_iter().enumerate().rev().max_by_key(|&(_, ii)| ii)
}

/// The tightest comes first.
pub(super) fn recurrences(graph: &Graph<'_>) -> Vec<Recurrence> {
    let edges = &graph.problem.edges;
    if edges.iter().all(|edge| edge.distance == 0) {
        return Vec::new();
    }
    let directed = DiGraph::<(), ()>::from_edges(edges.iter().map(|edge| (edge.from as u32, edge.to as u32)));
    let mut found = Vec::new();
    for component in petgraph::algo::kosaraju_scc(&directed) {
        let mut operations: Vec<usize> = component.into_iter().map(NodeIndex::index).collect();
        operations.sort_unstable();
        let renumber = |edge: &Edge| {
            let (from, to) = (operations.binary_search(&edge.from).ok()?, operations.binary_search(&edge.to).ok()?);
            Some(Edge { from, to, ..*edge })
        };
        let inside: Vec<Edge> = operations.iter().flat_map(|&from| &graph.out_of[from]).filter_map(renumber).collect();
        if !inside.is_empty() {
            found.push(Recurrence { ii: least_ii(operations.len(), &inside), operations });
        }
    }
    found.sort_by_key(|recurrence| (Reverse(recurrence.ii), recurrence.operations[0]));
    found
}

fn least_ii(count: usize, edges: &[Edge]) -> u32 {
    let mut low = 1;
    let mut high = edges.iter().map(|edge| edge.latency).sum::<u32>();
    while low < high {
        let middle = low.midpoint(high);
        if fits(count, edges, middle) { high = middle } else { low = middle + 1 }
    }
    low
}

/// Whether no cycle is longer than `ii` times its distance. `edges` are sorted by source, so each round of
/// Bellman-Ford follows a path through one more loop-carried edge.
fn fits(count: usize, edges: &[Edge], ii: u32) -> bool {
    let (mut cycles, mut causes) = (vec![0i64; count], vec![None; count]);
    loop {
        let mut is_settled = true;
        for edge in edges {
            let earliest = cycles[edge.from] + edge.gap(ii);
            if earliest > cycles[edge.to] {
                (cycles[edge.to], causes[edge.to], is_settled) = (earliest, Some(edge.from), false);
            }
        }
        // Operations that have pushed each other later in a circle would do so for ever.
        if is_settled || has_circle(&causes) {
            return is_settled;
        }
    }
}

/// Whether following `causes` from some operation leads back to it.
fn has_circle(causes: &[Option<usize>]) -> bool {
    let mut reached_from = vec![None; causes.len()];
    (0..causes.len()).any(|start| {
        let mut path = std::iter::successors(Some(start), |&at| causes[at]);
        path.find_map(|at| reached_from[at].or_else(|| reached_from[at].replace(start))) == Some(start)
    })
}
