//! Whether the iterations of a sequential loop may run in lockstep.
//!
//! Lockstep runs each statement for all lanes before the next. So it keeps a dependence between two iterations if that
//! leads from one statement of the body to a later one. An inner loop counts as one statement, as its lanes advance
//! together. Any other dependence forbids lanes, even if it spans more iterations than there are lanes: the hardware
//! would have to compare all the lanes' addresses to let those overlap.

use super::carried::Order;
use super::lockstep::declared;
use crate::analysis::{Definitions, Effects, Nests, Reference};
use crate::ir::{Carries, Kernel, Loop, Memory, StmtKind};
use std::ptr;

/// The order of the body of the last loop of `nest`, or why it can have no lanes. The kernel is annotated.
pub fn order<'k>(
    kernel: &Kernel,
    nests: &Nests<'k>,
    definitions: &Definitions,
    nest: &[&'k Loop],
) -> Result<Order<'k>, String> {
    let repeat = nest[nest.len() - 1];
    if repeat.is_sequential() {
        let &[counter] = &repeat.counters[..] else {
            return Err(if repeat.counters.is_empty() { "it has no counter" } else { "it was flattened" }.into());
        };
        if kernel.values.as_constant(repeat.stop) != Some(0) {
            return Err("data decides when it ends".into());
        } else if kernel.values.as_constant(counter.step).is_none() {
            return Err("its step is no constant".into());
        } else if let Some(memory) = broken_memory(nests, nest) {
            return Err(format!(
                "an iteration may depend on an earlier one through `{}`",
                kernel.memories[memory].name
            ));
        }
    }
    Order::of(repeat, definitions).map_err(|variable| {
        let name = kernel.values.name(variable).map_or("a value".into(), |name| format!("`{name}`"));
        format!("each iteration needs {name} from the one before, and that is no integer reduction")
    })
}

/// A memory with a dependence that lockstep might not keep.
fn broken_memory<'k>(nests: &Nests<'k>, nest: &[&'k Loop]) -> Option<Memory> {
    let repeat = nest[nest.len() - 1];
    let own = declared(&repeat.body);
    let in_one_statement = |a: &Reference<'k>, b: &Reference<'k>| match [a, b].map(|it| it.nest.get(nest.len())) {
        [Some(&a), Some(&b)] => ptr::eq(a, b),
        _ => ptr::eq(a.stmt, b.stmt),
    };
    let is_broken = |memory: &Memory| match repeat.carries.get(memory) {
        _ if own.contains(*memory) => false,
        Some(Carries::Nothing) => false,
        Some(Carries::Forward) => nests.written(nest).remove(memory).flatten().is_none_or(|references| {
            nests.dependences(nest, &references).any(|it| !it.is_forward || in_one_statement(it.source, it.sink))
        }),
        _ => true,
    };
    Effects::of(&repeat.body).writes.into_iter().find(is_broken)
}

/// Whether `outer` can become a second counter of the one loop in it, `inner`. The nest must be a rectangle of
/// independent iterations, with nothing beside the inner loop that shows how often it runs.
pub fn are_rows(kernel: &Kernel, nests: &Nests<'_>, nest: &[&Loop], inner: &Loop) -> bool {
    let outer = nest[nest.len() - 1];
    let written = Effects::of(&inner.body).writes;
    let is_plain = |repeat: &Loop| {
        repeat.is_sequential()
            && repeat.counters.len() == 1
            && repeat.carried.is_empty()
            && kernel.values.as_constant(repeat.stop) == Some(0)
            && written.iter().all(|memory| repeat.carries.get(memory) == Some(&Carries::Nothing))
    };
    let can_repeat = |kind: &StmtKind| match kind {
        StmtKind::Let { .. } => true,
        StmtKind::Check { fault, .. } => kernel.faults[*fault].is_ruled_out(),
        StmtKind::Loop(repeat) => ptr::eq(repeat, inner),
        _ => false,
    };
    is_plain(outer)
        && is_plain(inner)
        && outer.body.iter().all(|stmt| can_repeat(&stmt.kind))
        && inner.control().into_iter().all(|value| nests.is_invariant(value, nest))
}
