//! Removes what has no effect, and numbers the rest afresh. Every other pass ends with this one.
//!
//! ```text
//! a = load x[i]           a = load x[i]
//! b = load y[i]     =>    store out[i], a
//! store t[0], b
//! store out[i], a
//! ```
//!
//! Effects are checks, barriers, transfers, writes to buffers, and loops without a counter, which may never end. A
//! statement stays if an effect needs it, directly or through others. A load needs every store to its array.

use crate::analysis::Digraph;
use crate::ir::*;
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use std::mem::take;

pub fn remove(mut kernel: Kernel) -> Kernel {
    let nodes = Nodes { values: kernel.values.keys().len(), memories: kernel.memories.len(), stmts: 0 };
    let mut needs = Needs { kernel: &kernel, nodes, graph: Digraph::default(), effects: Vec::new() };
    needs.block(&kernel.body, None);
    let live = needs.graph.reach(needs.effects);
    Sweep { nodes, live }.block(&mut kernel.body);
    renumber(&mut kernel);
    kernel
}

/// A value, a memory or a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Node(u32);
entity_impl!(Node);

/// Numbers values, then memories, then statements in the order of a walk.
#[derive(Clone, Copy)]
struct Nodes {
    values: usize,
    memories: usize,
    stmts: usize,
}

impl Nodes {
    fn value(value: Value) -> Node {
        Node(value.as_u32())
    }

    fn memory(&self, memory: Memory) -> Node {
        Node::new(self.values + memory.index())
    }

    fn next_stmt(&mut self) -> Node {
        self.stmts += 1;
        Node::new(self.values + self.memories + self.stmts)
    }
}

/// Edges from each node to those that it needs.
struct Needs<'k> {
    kernel: &'k Kernel,
    nodes: Nodes,
    graph: Digraph<Node>,
    effects: Vec<Node>,
}

impl Needs<'_> {
    fn block(&mut self, block: &[Stmt], parent: Option<Node>) {
        for stmt in block {
            let node = self.nodes.next_stmt();
            if let Some(parent) = parent {
                self.graph.connect(node, parent);
            }
            stmt.kind.for_each_result(|&result| self.graph.connect(Nodes::value(result), node));
            self.operands(&stmt.kind, node);
            self.effects(&stmt.kind, node);
            stmt.kind.blocks().for_each(|inner| self.block(inner, Some(node)));
        }
    }

    fn operands(&mut self, kind: &StmtKind, node: Node) {
        let mut needs =
            |user: Node, values: &[Value]| values.iter().for_each(|&v| self.graph.connect(user, Nodes::value(v)));
        match kind {
            StmtKind::If(branch) => {
                needs(node, &[branch.condition]);
                branch.merges.iter().for_each(|m| needs(Nodes::value(m.result), &[m.then_value, m.else_value]));
            }
            StmtKind::Loop(repeat) => {
                needs(node, &repeat.control());
                for carried in &repeat.carried {
                    needs(Nodes::value(carried.result), &[carried.current]);
                    needs(Nodes::value(carried.current), &[carried.init, carried.next]);
                }
            }
            _ => kind.for_each_operand(|&operand| needs(node, &[operand])),
        }
    }

    fn effects(&mut self, kind: &StmtKind, node: Node) {
        if let StmtKind::Load { access, .. } | StmtKind::Atomic { access, .. } = kind {
            self.graph.connect(node, self.nodes.memory(access.memory));
        }
        match kind {
            StmtKind::Store { access, .. } if self.kernel.values.as_constant(access.guard) == Some(0) => {}
            StmtKind::Store { access: Access { memory, .. }, .. }
            | StmtKind::Atomic { access: Access { memory, .. }, .. }
            | StmtKind::Declare(memory) => match self.kernel.memories[*memory].kind {
                MemoryKind::Buffer(_) => self.effects.push(node),
                _ => self.graph.connect(self.nodes.memory(*memory), node),
            },
            StmtKind::Check { .. } | StmtKind::Barrier | StmtKind::Transfer(_) => self.effects.push(node),
            StmtKind::Loop(repeat) if repeat.counters.is_empty() => self.effects.push(node),
            _ => {}
        }
    }
}

struct Sweep {
    nodes: Nodes,
    live: EntitySet<Node>,
}

impl Sweep {
    fn block(&mut self, block: &mut Block) {
        block.retain_mut(|stmt| {
            let is_live = self.live.contains(self.nodes.next_stmt());
            match &mut stmt.kind {
                StmtKind::If(branch) => branch.merges.retain(|merge| self.live.contains(Nodes::value(merge.result))),
                StmtKind::Loop(repeat) => repeat.carried.retain(|c| self.live.contains(Nodes::value(c.current))),
                _ => {}
            }
            stmt.kind.blocks_mut().for_each(|inner| self.block(inner));
            is_live
        });
    }
}

/// Keeps only the values, memories and faults that the body names, in the order of their first mention.
fn renumber(kernel: &mut Kernel) {
    let old_values = take(&mut kernel.values);
    let mut values = SecondaryMap::<Value, Option<Value>>::new();
    let mut rename = |value: &mut Value| {
        *value = *values[*value].get_or_insert_with(|| kernel.values.copy_from(&old_values, *value));
    };
    let mut memories = Survivors::of(&mut kernel.memories);
    let mut faults = Survivors::of(&mut kernel.faults);
    walk_mut(&mut kernel.body, &mut |stmt| {
        stmt.kind.for_each_result_mut(&mut rename);
        stmt.kind.for_each_parameter_mut(&mut rename);
        match &mut stmt.kind {
            StmtKind::Check { fault, .. } => faults.keep(fault),
            StmtKind::Declare(memory) => memories.keep(memory),
            kind => kind.access_mut().into_iter().for_each(|access| memories.keep(&mut access.memory)),
        }
    });
    walk_mut(&mut kernel.body, &mut |stmt| {
        stmt.kind.for_each_operand_mut(&mut rename);
        if let StmtKind::Loop(Loop { carries, .. }) = &mut stmt.kind {
            *carries = carries.iter().filter_map(|(&memory, &way)| Some((memories.keys[memory]?, way))).collect();
        }
    });
}

/// Refills an arena with the entries that are asked for.
struct Survivors<'k, K: EntityRef, V> {
    old: PrimaryMap<K, V>,
    new: &'k mut PrimaryMap<K, V>,
    keys: SecondaryMap<K, Option<K>>,
}

impl<'k, K: EntityRef, V: Clone> Survivors<'k, K, V> {
    fn of(arena: &'k mut PrimaryMap<K, V>) -> Self {
        Self { old: take(arena), new: arena, keys: SecondaryMap::new() }
    }

    fn keep(&mut self, key: &mut K) {
        *key = *self.keys[*key].get_or_insert_with(|| self.new.push(self.old[*key].clone()));
    }
}
