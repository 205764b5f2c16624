//! Assigns each node its level: the number of servers that a token passes before it.
//!
//! A node's level is at least that of each node it reads, and one more where that is a server. So values only flow
//! forward, and the nodes of one level can form a slice that never waits in its middle. Within that bound, a node whose
//! result is wider than its operands moves to the last level that it can, which keeps the FIFOs narrow.
//!
//! An operation on a channel waits too, so it needs a level at whose start its inputs are there: see `admission.rs`.

use super::admission::Admission;
use crate::dataflow::{AccessInputs, Action, Node, NodeKind, components, producers};
use crate::schedule::Bias;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Slice(u32),
    /// Beside the slice of this level, with the addresses for the stores of the next.
    Store(u32),
    /// Asked by the slices up to this level.
    Server {
        level: u32,
        node: usize,
    },
}

pub(super) struct Levels {
    pub places: Vec<Place>,
    /// For each server, the slice that takes its answer: the first that needs it.
    pub homes: BTreeMap<usize, Place>,
    /// As in [`Sliced`](super::Sliced).
    pub admission: Vec<Option<u32>>,
}

pub(super) fn assign(nodes: &[Node], biases: &[Bias], mut admission: Option<Admission<'_>>, is_loop: bool) -> Levels {
    let producers = producers(nodes);
    let sources: Vec<Vec<usize>> =
        nodes.iter().map(|node| node.uses().filter_map(|value| producers.get(&value).copied()).collect()).collect();
    let mut readers = vec![Vec::new(); nodes.len()];
    sources.iter().enumerate().for_each(|(at, sources)| sources.iter().for_each(|&source| readers[source].push(at)));

    let (mut levels, pinned) = earliest(nodes, &sources, &mut admission);
    // Operations in one slice keep their order for nothing, so one that gives no result joins the next.
    for at in (0..nodes.len()).rev().filter(|&at| is_loop && nodes[at].operation().is_some_and(|it| !it.op.reads())) {
        if let [next] = readers[at][..]
            && nodes[next].operation().is_some()
        {
            levels[at] = levels[next];
        }
    }
    let admission = admission.map_or_else(|| vec![None; nodes.len()], |admission| admission.members(&levels));
    let stores = store_addresses(nodes, &readers, &levels, &pinned);
    for at in (0..nodes.len()).rev() {
        if let Some(level) = stores[at] {
            levels[at] = level - 1;
        } else if biases[at] == Bias::Late && !pinned[at] && admission[at].is_none() {
            // An admission has no time for it.
            let latest = |&reader: &usize| levels[reader].saturating_sub(admission[reader].is_some().into());
            levels[at] = readers[at].iter().map(|reader| latest(reader).max(levels[at])).min().unwrap_or(levels[at]);
        }
    }
    let place = |at: usize| match stores[at] {
        Some(_) => Place::Store(levels[at]),
        None if nodes[at].is_server() => Place::Server { level: levels[at], node: at },
        None => Place::Slice(levels[at]),
    };
    let home =
        |at: usize| Place::Slice(readers[at].iter().map(|&reader| levels[reader]).min().unwrap_or(levels[at] + 1));
    let homes = (0..nodes.len()).filter(|&at| nodes[at].is_server()).map(|at| (at, home(at))).collect();
    Levels { places: (0..nodes.len()).map(place).collect(), homes, admission }
}

/// The earliest levels, and which nodes must stay there: a recurrence with no server in it is kept in one slice.
fn earliest(nodes: &[Node], sources: &[Vec<usize>], admission: &mut Option<Admission<'_>>) -> (Vec<u32>, Vec<bool>) {
    let (mut levels, mut pinned) = (vec![0; nodes.len()], vec![false; nodes.len()]);
    let after = |at: usize, levels: &[u32]| {
        sources[at].iter().map(|&from| levels[from] + u32::from(nodes[from].is_server())).max().unwrap_or(0)
    };
    for component in components(nodes) {
        if component.len() > 1 && component.iter().all(|&at| !nodes[at].is_server()) {
            let least = component.iter().map(|&at| after(at, &levels)).max().unwrap_or(0);
            let is_placed = (least..=least + 1).any(|level| {
                component.iter().for_each(|&at| levels[at] = level);
                admission.as_mut().is_none_or(|admission| admission.time_recurrence(&component, &levels))
            });
            if is_placed {
                component.into_iter().for_each(|at| pinned[at] = true);
                continue;
            }
        }
        for &at in &component {
            levels[at] = after(at, &levels);
            if let Some(admission) = admission
                && !admission.time(at, &levels)
                && nodes[at].operation().is_some()
            {
                levels[at] += 1;
                admission.time(at, &levels);
            }
        }
    }
    (levels, pinned)
}

/// For each node that serves only to address the stores of one later level, that level.
fn store_addresses(nodes: &[Node], readers: &[Vec<usize>], levels: &[u32], pinned: &[bool]) -> Vec<Option<u32>> {
    let mut served: Vec<Option<u32>> = vec![None; nodes.len()];
    let mut worthwhile = BTreeSet::new();
    for (at, node) in nodes.iter().enumerate().rev() {
        let NodeKind::Apply(operator) = node.kind else { continue };
        let level_of = |&reader: &usize| match nodes[reader].kind {
            NodeKind::Buffer(port) if port.action == Action::Write => {
                let AccessInputs { enable, rest, .. } = AccessInputs::of(&nodes[reader].inputs);
                let is_only_index = enable != node.outputs[0] && !rest.contains(&node.outputs[0]);
                is_only_index.then_some(levels[reader])
            }
            _ => served[reader],
        };
        let level = readers[at].iter().map(level_of).reduce(|a, b| a.filter(|_| a == b)).flatten();
        served[at] = level.filter(|&level| levels[at] < level && !pinned[at]);
        if !operator.is_wiring() {
            worthwhile.extend(served[at]);
        }
    }
    served.into_iter().map(|level| level.filter(|level| worthwhile.contains(level))).collect()
}

impl Place {
    pub fn server(self) -> Option<usize> {
        if let Self::Server { node, .. } = self { Some(node) } else { None }
    }

    fn rank(self) -> (u32, usize) {
        match self {
            Self::Slice(level) => (level, 0),
            Self::Store(level) => (level, 1),
            Self::Server { level, node } => (level, 2 + node),
        }
    }
}

/// The order in which a token reaches them.
impl Ord for Place {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Place {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
