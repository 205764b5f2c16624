//! Stage scheduling: moves operations within their slack, to where their values take the fewest register bits.
//!
//! The swing order counts every value alike, but a comparison of two wide words is best made at once. An operation
//! that takes a unit moves only by whole intervals, which keeps the reservation table as it is.

use super::graph::{Direction, Graph};

/// Which end of its slack an operation is cheaper at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bias {
    #[default]
    Early,
    Late,
}

pub(super) fn shorten_lifetimes(graph: &Graph<'_>, ii: u32, cycles: &mut [i64]) {
    for operation in 0..graph.len() {
        slide(graph, ii, cycles, operation, Direction::BottomUp);
    }
    for operation in (0..graph.len()).rev().filter(|&at| graph.problem.operations[at].bias == Bias::Late) {
        slide(graph, ii, cycles, operation, Direction::TopDown);
    }
}

/// Moves `operation` as close as it can go to its neighbours in `direction`, if it has any.
fn slide(graph: &Graph<'_>, ii: u32, cycles: &mut [i64], operation: usize, direction: Direction) {
    if graph.neighbours(operation, direction).next().is_none() {
        return;
    }
    let others = graph.edges(operation, direction).filter(|&(_, far)| far != operation);
    let slack = others.map(|(edge, _)| cycles[edge.to] - cycles[edge.from] - edge.gap(ii)).min().unwrap_or(0);
    let grain = if graph.problem.operations[operation].usage.is_some() { ii.into() } else { 1 };
    let distance = slack - slack % grain;
    cycles[operation] += if direction == Direction::TopDown { distance } else { -distance };
}
