//! A scheduling problem with its edges indexed, and each operation's place on the critical path.

use super::{Edge, Problem};

pub(super) struct Graph<'p> {
    pub problem: &'p Problem,
    pub into: Vec<Vec<Edge>>,
    pub out_of: Vec<Vec<Edge>>,
    /// The longest path from any start, within one iteration: the ASAP cycle.
    pub depth: Vec<u32>,
    /// The longest path to any end, within one iteration.
    pub height: Vec<u32>,
}

/// Which way edges are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    TopDown,
    BottomUp,
}

impl Direction {
    pub fn reversed(self) -> Self {
        if self == Self::TopDown { Self::BottomUp } else { Self::TopDown }
    }
}

impl<'p> Graph<'p> {
    pub fn new(problem: &'p Problem) -> Self {
        let count = problem.operations.len();
        let mut into = vec![Vec::new(); count];
        let mut out_of = vec![Vec::new(); count];
        for &edge in &problem.edges {
            into[edge.to].push(edge);
            out_of[edge.from].push(edge);
        }
        let (mut depth, mut height) = (vec![0; count], vec![0; count]);
        for edge in into.iter().flatten().filter(|edge| edge.distance == 0) {
            depth[edge.to] = depth[edge.to].max(depth[edge.from] + edge.latency);
        }
        for edge in out_of.iter().rev().flatten().filter(|edge| edge.distance == 0) {
            height[edge.from] = height[edge.from].max(height[edge.to] + edge.latency);
        }
        Self { problem, into, out_of, depth, height }
    }

    pub fn len(&self) -> usize {
        self.into.len()
    }

    /// The edges that leave `operation` in `direction`, each with its far end.
    pub fn edges(&self, operation: usize, direction: Direction) -> impl Iterator<Item = (&Edge, usize)> {
        let down = direction == Direction::TopDown;
        let edges = if down { &self.out_of } else { &self.into };
        edges[operation].iter().map(move |edge| (edge, if down { edge.to } else { edge.from }))
    }

    /// The neighbours of `operation` within one iteration.
    pub fn neighbours(&self, operation: usize, direction: Direction) -> impl Iterator<Item = usize> {
        self.edges(operation, direction).filter(|(edge, _)| edge.distance == 0).map(|(_, far)| far)
    }
}
