//! A directed graph that answers one question: what can be reached from these nodes?
//!
//! Several analyses come down to that, such as which values differ between work-items, or which statements a store
//! needs. Each builds a graph of the whole kernel, so adding an edge has to be cheap: all edges share one vector, and
//! those that leave one node form a linked list in it.
//!
//! The search keeps every node that is reached but not yet expanded on a stack, so it misses none. It follows a node's
//! edges only on its first visit, so it ends on cycles too, in time linear in the edges.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

pub struct Digraph<N: EntityRef> {
    /// The position of each node's newest edge.
    newest: SecondaryMap<N, Option<usize>>,
    edges: Vec<Edge<N>>,
}

struct Edge<N> {
    target: N,
    /// The position of the next older edge from the same node.
    older: Option<usize>,
}

impl<N: EntityRef> Default for Digraph<N> {
    fn default() -> Self {
        Self { newest: SecondaryMap::new(), edges: Vec::new() }
    }
}

impl<N: EntityRef> Digraph<N> {
    pub fn connect(&mut self, from: N, to: N) {
        let older = self.newest[from].replace(self.edges.len());
        self.edges.push(Edge { target: to, older });
    }

    /// The graph with each edge turned round.
    pub fn reversed(&self) -> Self {
        let mut reversed = Self::default();
        for (from, &newest) in self.newest.iter() {
            let positions = std::iter::successors(newest, |&position| self.edges[position].older);
            positions.for_each(|position| reversed.connect(self.edges[position].target, from));
        }
        reversed
    }

    /// The seeds, and all that they lead to.
    pub fn reach(&self, mut seeds: Vec<N>) -> EntitySet<N> {
        let mut reached = EntitySet::new();
        while let Some(node) = seeds.pop() {
            let mut edge = if reached.insert(node) { self.newest[node] } else { None };
            while let Some(position) = edge {
                seeds.push(self.edges[position].target);
                edge = self.edges[position].older;
            }
        }
        reached
    }
}
