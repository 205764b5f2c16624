//! Which values depend on which.
//!
//! Many questions have the form "if these values differ between two runs of some code, which others may?". `lanes`
//! asks it of a work-item's id, to find what neighbouring work-items can share. The answer is whatever the first
//! values, the *seeds*, reach in a graph with an edge from each value to those that are computed from it.
//!
//! The invariant is that a value which the seeds do not reach is the same in both runs. It holds by induction, as each
//! value has an edge from all that decides it. That includes control: a merged value depends on its branch's
//! condition, and a carried value on all that decides how many iterations there are.
//!
//! ```text
//! sum = loop (i in 0..n) (a = 0)       n -> i -> b -> a -> sum
//!   b = add a, i                       n -> a -> b
//!   next b
//! ```
//!
//! Memory is left out. A load depends only on its address, and an atomic operation on nothing. So where a memory may
//! hold other words in the two runs, the caller must make seeds of the values that are read from it.

use super::{Definitions, Digraph};
use crate::ir::{Kernel, MemoryKind, Operator, StmtKind, Value, walk};
use cranelift_entity::EntitySet;

/// Edges from each value to those that may differ when it does.
pub type Dependences = Digraph<Value>;

impl Dependences {
    /// Adds the edges of one statement, but none of those inside it. Nothing flows through memory, or from a load's
    /// guard, as the result means nothing where that is clear.
    pub fn add(&mut self, kind: &StmtKind) {
        match kind {
            StmtKind::Let { result, expr } => self.gather(expr.operands(), *result),
            StmtKind::Load { result, access } => self.gather(&[access.index, access.in_range], *result),
            StmtKind::If(branch) => {
                for merge in &branch.merges {
                    self.gather(&[branch.condition, merge.then_value, merge.else_value], merge.result);
                }
            }
            StmtKind::Loop(repeat) => {
                for counter in &repeat.counters {
                    self.gather(&[counter.start, counter.end, counter.step], counter.index);
                }
                let control = repeat.control();
                for carried in &repeat.carried {
                    self.gather(&control, carried.current);
                    self.gather(&[carried.init, carried.next], carried.current);
                    self.connect(carried.current, carried.result);
                }
            }
            _ => {}
        }
    }

    fn gather(&mut self, sources: &[Value], target: Value) {
        sources.iter().for_each(|&source| self.connect(source, target));
    }
}

/// The values that depend on a word that was loaded from a local or private array.
///
/// No pass may run a load with such an address ahead of its guard. On a path that the program does not take, the word
/// may be unwritten. A four-state simulator shows that as X, and would then put an X on the memory's port.
pub fn from_arrays(kernel: &Kernel) -> EntitySet<Value> {
    let is_array = |kind: &MemoryKind| matches!(kind, MemoryKind::Array { .. });
    let mut dependences = Dependences::default();
    let mut seeds = Vec::new();
    if kernel.memories.values().any(|memory| is_array(&memory.kind)) {
        walk(&kernel.body, &mut |stmt| match stmt.kind {
            StmtKind::Load { result, access } if is_array(&kernel.memories[access.memory].kind) => seeds.push(result),
            _ => dependences.add(&stmt.kind),
        });
    }
    dependences.reach(seeds)
}

/// The indices and loop bounds, and the sums and products that make them up. [`Patterns`](super::Patterns) must still
/// see through these after the last pass.
pub fn index_arithmetic(kernel: &Kernel, definitions: &Definitions) -> EntitySet<Value> {
    use Operator::*;
    let mut parts = Digraph::default();
    let mut seeds = Vec::new();
    walk(&kernel.body, &mut |stmt| match &stmt.kind {
        &StmtKind::Let { result, .. } => {
            if let Some((Add | Sub | Mul | MulSigned | Bits { low: 0 } | SignExtend | Concat, operands)) =
                definitions.get(result)
            {
                operands.iter().for_each(|&operand| parts.connect(result, operand));
            }
        }
        StmtKind::Loop(repeat) => {
            seeds.extend(repeat.control());
            for carried in &repeat.carried {
                parts.connect(carried.result, carried.current);
                parts.connect(carried.current, carried.init);
                parts.connect(carried.current, carried.next);
            }
        }
        kind => seeds.extend(kind.access().map(|access| access.index)),
    });
    parts.reach(seeds)
}
