//! Which values lie on one cycle through what a loop carries.
//!
//! The graph has an edge from each value to those that are computed from it, and from each `next` to its carried value.
//! Its strongly connected components are the recurrences. Memory is left out, so a recurrence through it is missed. That
//! is safe, as the answer only guides the order of operations.

use crate::ir::{Kernel, StmtKind, Value, walk};
use cranelift_entity::EntityRef;
use petgraph::graph::{DiGraph, NodeIndex};

/// The number of each value's component.
pub struct Recurrences(Vec<usize>);

impl Recurrences {
    pub fn of(kernel: &Kernel) -> Self {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = kernel.values.keys().map(|_| graph.add_node(())).collect();
        let mut connect = |from: Value, to: Value| _ = graph.add_edge(nodes[from.index()], nodes[to.index()], ());
        walk(&kernel.body, &mut |stmt| match &stmt.kind {
            StmtKind::Loop(repeat) => {
                for carried in &repeat.carried {
                    connect(carried.init, carried.result);
                    connect(carried.next, carried.result);
                    connect(carried.next, carried.current);
                }
            }
            kind => kind.for_each_operand(|&operand| kind.for_each_result(|&result| connect(operand, result))),
        });
        let mut components = vec![0; nodes.len()];
        for (number, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
            members.into_iter().for_each(|member| components[member.index()] = number);
        }
        Self(components)
    }

    /// Whether one recurrence has both of two different values.
    pub fn joins(&self, a: Value, b: Value) -> bool {
        self.0[a.index()] == self.0[b.index()]
    }
}
