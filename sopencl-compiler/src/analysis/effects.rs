//! What a piece of code reads, writes and defines.
//!
//! Before a pass moves a load past some code, it must know that the code leaves that memory alone. The invariant is
//! that whatever the code may do, on any path, is listed: every statement at every depth counts, whatever its guard.
//!
//! A set of memories is all the alias analysis that this takes. Each access names its memory, and no two memories
//! overlap where one is written: arrays are apart by construction, and Rust's borrow rules keep a `&mut` buffer apart
//! from every other. What other work-items write is not listed. That may become visible at a barrier, so callers also
//! look at [`Effects::has_barrier`].

use crate::ir::{Loop, Memory, Stmt, StmtKind, Transfer, Value, walk};
use cranelift_entity::EntitySet;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Effects {
    pub reads: BTreeSet<Memory>,
    /// Declaring an array counts as writing it.
    pub writes: BTreeSet<Memory>,
    pub has_barrier: bool,
    pub has_check: bool,
    pub has_loop: bool,
    pub has_transfer: bool,
}

impl Effects {
    pub fn of(block: &[Stmt]) -> Self {
        let mut effects = Self::default();
        walk(block, &mut |stmt| match &stmt.kind {
            StmtKind::Load { access, .. } => effects.reads.extend([access.memory]),
            StmtKind::Store { access, .. } => effects.writes.extend([access.memory]),
            StmtKind::Atomic { access, .. } | StmtKind::Transfer(Transfer { access, .. }) => {
                effects.has_transfer |= matches!(stmt.kind, StmtKind::Transfer(_));
                effects.reads.insert(access.memory);
                effects.writes.insert(access.memory);
            }
            StmtKind::Declare(memory) => effects.writes.extend([*memory]),
            StmtKind::Barrier => effects.has_barrier = true,
            StmtKind::Check { .. } => effects.has_check = true,
            StmtKind::Loop(_) => effects.has_loop = true,
            StmtKind::Let { .. } | StmtKind::If(_) => {}
        });
        effects
    }

    pub fn of_stmt(stmt: &Stmt) -> Self {
        Self::of(std::slice::from_ref(stmt))
    }
}

/// Visits every value that `stmt` or a statement inside it reads.
pub fn for_each_use(stmt: &Stmt, mut visit: impl FnMut(Value)) {
    walk(std::slice::from_ref(stmt), &mut |stmt| stmt.kind.for_each_operand(|&value| visit(value)));
}

/// The values that may change from one iteration of a loop to the next: all that are defined in it.
pub fn defined_in(repeat: &Loop) -> EntitySet<Value> {
    let mut inner = EntitySet::new();
    inner.extend(repeat.indices().chain(repeat.currents()));
    walk(&repeat.body, &mut |stmt| {
        stmt.kind.for_each_result(|&result| inner.extend([result]));
        stmt.kind.for_each_parameter(|&parameter| inner.extend([parameter]));
    });
    inner
}
