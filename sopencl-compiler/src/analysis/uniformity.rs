//! Which values around barriers are *uniform*: the same for every work-item of a group.
//!
//! `fission` computes a uniform value once for the group. It can also turn a loop around a barrier inside out only if
//! all work-items agree on its iterations. Both concern only the *spine* of the loop over work-items: its body, and
//! every block in it that holds a barrier at any depth. Any other branch or loop counts as one statement, whose results
//! all vary if anything that it reads does.
//!
//! The invariant is that, unless [`Uniformity::has_divergent_barrier`], a value that is not marked as varying is the
//! same in all work-items. Differences start at the work-item's ids, at loads from private arrays, and at statements
//! that write, such as atomic operations. They spread along [`Dependences`].
//!
//! A load from shared memory at a uniform address is uniform. Every work-item makes that load, so if one of them wrote
//! the word between the same two barriers, the kernel would have a data race. That leaves a work-item that is alone in
//! its group and reads its own store. `fission` keeps those in order, except that it puts uniform statements ahead of
//! the others in the same run of statements. So a load counts as varying if that run has written its memory.

use super::{Dependences, Effects, for_each_use};
use crate::ir::{Kernel, Loop, Memory, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;
use std::collections::BTreeSet;

pub struct Uniformity {
    varying: EntitySet<Value>,
    /// Whether work-items may disagree on a branch or a loop of the spine.
    pub has_divergent_barrier: bool,
}

impl Uniformity {
    pub fn of(kernel: &Kernel, items: &Loop) -> Self {
        let seeds = items.counters.iter().map(|counter| counter.index).collect();
        let mut spine = Spine { kernel, dependences: Dependences::default(), seeds, control: Vec::new() };
        spine.block(&items.body);
        let varying = spine.dependences.reach(spine.seeds);
        Self { has_divergent_barrier: spine.control.iter().any(|&value| varying.contains(value)), varying }
    }

    /// Answers for values that are defined in the spine or before it.
    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains(value)
    }

    /// Whether a statement of the spine, with no barrier in it, does nothing but give values that do not vary.
    pub fn is_shared(&self, stmt: &Stmt) -> bool {
        let mut is_shared = false;
        stmt.kind.for_each_result(|&result| is_shared = !self.varies(result));
        is_shared
    }
}

struct Spine<'k> {
    kernel: &'k Kernel,
    dependences: Dependences,
    seeds: Vec<Value>,
    control: Vec<Value>,
}

impl Spine<'_> {
    fn block(&mut self, block: &[Stmt]) {
        let mut written = BTreeSet::<Memory>::new();
        for stmt in block {
            let effects = Effects::of_stmt(stmt);
            if effects.has_barrier {
                self.around_barrier(stmt);
                written.clear();
                continue;
            }
            // Memory that nobody wrote since the last barrier looks the same to all.
            let differs = |memory: &Memory| self.kernel.memories[*memory].is_private() || written.contains(memory);
            let mut results = Vec::new();
            stmt.kind.for_each_result(|&result| results.push(result));
            if !effects.writes.is_empty() || effects.reads.iter().any(differs) {
                self.seeds.extend(results);
            } else if let Some(&first) = results.first() {
                for_each_use(stmt, |used| self.dependences.connect(used, first));
                results.iter().for_each(|&result| self.dependences.connect(first, result));
            }
            written.extend(effects.writes);
        }
    }

    fn around_barrier(&mut self, stmt: &Stmt) {
        self.dependences.add(&stmt.kind);
        match &stmt.kind {
            StmtKind::If(branch) => self.control.push(branch.condition),
            StmtKind::Loop(repeat) => self.control.extend(repeat.control()),
            _ => {}
        }
        stmt.kind.blocks().for_each(|block| self.block(block));
    }
}
