//! Finds the inner loops that can run before the loop around them knows that it goes on.
//!
//! A *search* only reads, and may end early, as when it compares a pattern with one place in a text. Its result ends the
//! outer loop, and reaches no later instance. Were each instance to wait for the exit condition of the one before, it
//! would pay a whole trip through the inner loop.
//!
//! An instance past the exit does no harm, once its checks have left it. It writes nothing, its loads test their own
//! ranges, and a constant or a buffer's length bounds its iterations, whatever it is given.

use super::{Definitions, Dependences, Effects, Ranges, for_each_use};
use crate::config::tuning::analysis::LONGEST_SEARCH;
use crate::ir::{Expr, Kernel, Loop, Memory, MemoryKind, Operator, Stmt, StmtKind, Value, walk};
use cranelift_entity::EntitySet;

/// The searches of a predicated kernel.
pub struct Searches {
    /// The index of each one's counter.
    indices: EntitySet<Value>,
}

impl Searches {
    pub fn of(kernel: &Kernel, ranges: &Ranges) -> Self {
        let definitions = Definitions::of(kernel);
        let mut lengths = EntitySet::new();
        lengths.extend(kernel.body.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Let { result, expr: Expr::Length(_) } => Some(result),
            _ => None,
        }));
        let is_bounded = |end: Value| {
            let [narrow] = definitions.operands(end, Operator::Bits { low: 0 }).unwrap_or([end]);
            ranges.get(end).max <= LONGEST_SEARCH || lengths.contains(narrow)
        };
        let can_stop = |repeat: &Loop| kernel.values.as_constant(repeat.stop).is_none();
        // An array may have unwritten words where the program does not go.
        let is_array = |&memory: &Memory| matches!(kernel.memories[memory].kind, MemoryKind::Array { .. });
        let mut indices = EntitySet::new();
        walk(&kernel.body, &mut |stmt| {
            let StmtKind::Loop(outer) = &stmt.kind else { return };
            for stmt in outer.body.iter().filter(|_| can_stop(outer)) {
                let StmtKind::Loop(inner) = &stmt.kind else { continue };
                let ([counter], effects) = (&inner.counters[..], Effects::of(&inner.body)) else { continue };
                let only_reads = effects.writes.is_empty() && !effects.has_loop && !effects.reads.iter().any(is_array);
                if can_stop(inner) && only_reads && is_bounded(counter.end) && only_ends(outer, stmt, &effects) {
                    indices.insert(counter.index);
                }
            }
        });
        Self { indices }
    }

    pub fn contains(&self, repeat: &Loop) -> bool {
        repeat.indices().any(|index| self.indices.contains(index))
    }
}

/// Whether the exit of `outer` is all that makes an instance of `inner`, which has `effects`, wait for the one before.
fn only_ends(outer: &Loop, inner: &Stmt, effects: &Effects) -> bool {
    let mut dependences = Dependences::default();
    for stmt in &outer.body {
        stmt.kind.for_each_result(|&result| for_each_use(stmt, |value| dependences.connect(value, result)));
    }
    outer.carried.iter().for_each(|carried| dependences.connect(carried.next, carried.current));
    let mut results = Vec::new();
    inner.kind.for_each_result(|&result| results.push(result));
    let reached = dependences.reach(results);
    let mut recurs = false;
    for_each_use(inner, |value| recurs |= reached.contains(value));
    reached.contains(outer.stop) && !recurs && effects.reads.is_disjoint(&Effects::of(&outer.body).writes)
}
