//! Lets the instances of an inner loop overlap although each loads what the ones before it lead to.
//!
//! ```text
//! loop (i in 0..n)                          open    frontier = the first instance's end
//!   sum = loop (j in 0..i)
//!     .. load x[j] ..                       trail   waits until j < frontier
//!   store x[i], sum / d                     release frontier += 1
//! ```
//!
//! The *frontier* is the inner loop's end in the oldest unfinished iteration of the outer one. By
//! [`Carries::Trailing`](crate::ir::Carries), an index below it depends only on finished iterations.
//!
//! A load that waits holds up all behind it, yet none can deadlock. It waits only for instances that end by its own
//! index. Those began earlier and at the same start, and instances take turns in a fixed order, so all their iterations
//! are ahead of it. The outer loop has one instance at a time, so there are no others.

use super::body::Inner;
use super::conflict::{feedback_of, hold_back};
use super::emit::Emitter;
use super::order::MemoryUse;
use super::{Feedback, Header, NodeKind};
use crate::ir::{Loop, Memory};

/// What an inner loop's loads from `memory` wait for.
#[derive(Clone, Copy)]
pub(super) struct Trail {
    pub memory: Memory,
    frontier: Feedback,
}

/// Makes the outer loop, whose `accesses` these are, keep the frontier for the one of its `inner` loops among them.
pub(super) fn lead(
    emit: &mut Emitter<'_>,
    head: &Header,
    memory: Memory,
    accesses: &[MemoryUse],
    inner: &mut [Inner<'_>],
) {
    let frontier = feedback_of(emit, memory, accesses);
    for access in accesses {
        if let Some(inner) = inner.iter_mut().find(|inner| emit.nodes[access.node].done == Some(inner.done)) {
            log::debug!("{}: its loads from `{}` trail the stores", inner.site, emit.flow.memories[memory].name);
            let inputs = vec![inner.repeat.counters[0].end, head.first];
            let opened = emit.effect(NodeKind::Open(frontier), inputs, vec![], vec![]);
            emit.nodes[access.node].after.push(opened);
            inner.trails.push(Trail { memory, frontier });
            let done = accesses.iter().filter_map(|access| emit.nodes[access.node].done).collect();
            emit.effect(NodeKind::Release(frontier), vec![], done, vec![]);
        }
    }
}

impl Trail {
    /// Holds back the `loads` of the inner loop, `repeat`.
    pub fn follow(self, emit: &mut Emitter<'_>, head: &Header, repeat: &Loop, loads: &[MemoryUse]) {
        let inputs = vec![repeat.counters[0].index, head.live];
        let passed = emit.effect(NodeKind::Trail(self.frontier), inputs, vec![], vec![]);
        hold_back(emit, loads, passed);
    }
}
