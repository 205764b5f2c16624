//! Whether memory has all that a launch has stored, once it waits for beats that do not come.
//!
//! Such a launch never ends, so nothing is written back for its sake. Its kernel therefore gathers no stores, and keeps
//! no buffer in registers or on chip. Two things can still keep memory from matching the program:
//!
//! - an ordering point, which holds stores until the end;
//! - a store ahead of a receive in one loop, as it may be held back with that receive, or run on into the next iteration.

use super::graph::Task;
use crate::analysis::Effects;
use crate::ir::{Memory, StmtKind, walk};
use std::collections::BTreeSet;

/// The name of a buffer that may lack stores when `task` starves.
pub(super) fn unsettled_buffer(task: &Task) -> Option<String> {
    let (plan, (_, kernel)) = (&task.plan, task.stages.last()?);
    let written = Effects::of(&kernel.body).writes;
    let is_held = |memory: &Memory| plan.services.get(memory).is_some_and(|service| service.is_ordering_point());
    let mut unsettled = written.iter().copied().find(is_held);
    for stmt in kernel.body.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Loop(_))) {
        let mut stored = BTreeSet::new();
        walk(std::slice::from_ref(stmt), &mut |stmt| match &stmt.kind {
            StmtKind::Store { access, .. } if kernel.memories[access.memory].is_buffer() => {
                _ = stored.insert(access.memory)
            }
            StmtKind::Transfer(transfer) if transfer.op.reads() => unsettled = unsettled.or(stored.first().copied()),
            _ => {}
        });
    }
    unsettled.map(|memory| kernel.memories[memory].name.clone())
}
