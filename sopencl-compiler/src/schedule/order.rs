//! The swing ordering: the tightest recurrences first, then sweeps up and down the graph, so that an operation has
//! only predecessors or only successors placed before it and can sit right beside them.

use super::Recurrence;
use super::graph::{Direction, Graph};
use std::collections::BinaryHeap;

pub(super) struct Order {
    pub operations: Vec<usize>,
    /// Whether an operation is in a recurrence or on a path between two, where it can be bounded on both sides.
    pub constrained: Vec<bool>,
    /// Whether an operation with only successors placed goes as late as it can.
    pub swings: bool,
}

/// Program order, each operation as early as it can go.
pub(super) fn plain(graph: &Graph<'_>) -> Order {
    Order { operations: (0..graph.len()).collect(), constrained: vec![true; graph.len()], swings: false }
}

pub(super) fn swing(graph: &Graph<'_>, recurrences: &[Recurrence]) -> Order {
    let mut sweeper =
        Sweeper { graph, order: Vec::new(), waiting: vec![false; graph.len()], ordered: vec![false; graph.len()] };
    let (mut below, mut above) = (vec![false; graph.len()], vec![false; graph.len()]);
    for recurrence in recurrences {
        // What is both below and above the recurrences so far lies on a path between them.
        let mut set = reach(graph, &recurrence.operations, Direction::TopDown, &mut below);
        set.extend(reach(graph, &recurrence.operations, Direction::BottomUp, &mut above));
        set.retain(|&operation| below[operation] && above[operation]);
        sweeper.order_set(set);
    }
    let constrained = sweeper.ordered.clone();
    sweeper.order_set((0..graph.len()).collect());
    Order { operations: sweeper.order, constrained, swings: true }
}

/// Marks all that `starts` lead to, and returns what was not marked before.
fn reach(graph: &Graph<'_>, starts: &[usize], direction: Direction, marked: &mut [bool]) -> Vec<usize> {
    let mut stack = starts.to_vec();
    let mut new = Vec::new();
    while let Some(operation) = stack.pop() {
        if !std::mem::replace(&mut marked[operation], true) {
            new.push(operation);
            stack.extend(graph.edges(operation, direction).map(|(_, far)| far));
        }
    }
    new
}

struct Sweeper<'g> {
    graph: &'g Graph<'g>,
    order: Vec<usize>,
    /// In the current set, and not yet ordered.
    waiting: Vec<bool>,
    ordered: Vec<bool>,
}

impl Sweeper<'_> {
    fn order_set(&mut self, mut set: Vec<usize>) {
        set.retain(|&operation| !self.ordered[operation]);
        set.iter().for_each(|&operation| self.waiting[operation] = true);
        set.sort_by_key(|&operation| (self.graph.depth[operation], operation));
        let beside_ordered = |direction: Direction| -> Vec<usize> {
            let accesses =
                |&operation: &usize| self.graph.neighbours(operation, direction).any(|far| self.ordered[far]);
            set.iter().copied().filter(accesses).collect()
        };
        let (mut ready, mut next) = (beside_ordered(Direction::TopDown), beside_ordered(Direction::BottomUp));
        loop {
            let mut direction = Direction::BottomUp;
            while !ready.is_empty() || !next.is_empty() {
                self.sweep(direction, std::mem::take(&mut ready), &mut next);
                std::mem::swap(&mut ready, &mut next);
                direction = direction.reversed();
            }
            // Start on a part that touches nothing ordered from its deepest operation.
            let Some(deepest) = std::iter::from_fn(|| set.pop()).find(|&operation| self.waiting[operation]) else {
                return;
            };
            ready.push(deepest);
        }
    }

    /// Orders all that `ready` leads to, the most critical first, and collects where the opposite sweep starts.
    fn sweep(&mut self, direction: Direction, ready: Vec<usize>, opposite: &mut Vec<usize>) {
        let graph = self.graph;
        // Ties go by number, not by mobility, so that chained operations of zero latency keep their order.
        let priority = |operation: usize| match direction {
            Direction::TopDown => (graph.height[operation], graph.len() - operation, operation),
            Direction::BottomUp => (graph.depth[operation], operation, operation),
        };
        let mut ready: BinaryHeap<_> = ready.into_iter().map(priority).collect();
        while let Some((.., operation)) = ready.pop() {
            if std::mem::take(&mut self.waiting[operation]) {
                self.ordered[operation] = true;
                self.order.push(operation);
                ready.extend(graph.neighbours(operation, direction).filter(|&far| self.waiting[far]).map(priority));
                opposite.extend(graph.neighbours(operation, direction.reversed()).filter(|&far| self.waiting[far]));
            }
        }
    }
}
