//! Takes out of each parallel loop the counters that its body does not read.
//!
//! ```text
//! items (i in 0..n) (j in 0..m)    =>    items (i in 0..n) if 0 < m
//!   store out[i], i                        store out[i], i
//! ```
//!
//! Iterations that differ only in such a counter run the same code on the same values. They are independent, so none
//! reads what another writes, and all store the same bits. One of them then stands for all, if there is any. Only an
//! atomic operation can count them, so a loop with one keeps its counters.
//!
//! A loop of the launch that is left with no counter is replaced by its body. So a task pays for no loop around it.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{Bounds, Counter, Kernel, Loop, Stmt, StmtKind, Value, walk};
use cranelift_entity::EntitySet;

/// Gives nothing if every counter is needed. With `keeps_loops`, no loop is replaced by its body.
pub fn run(kernel: &Kernel, keeps_loops: bool) -> Option<Kernel> {
    let mut used = EntitySet::new();
    walk(&kernel.body, &mut |stmt| stmt.kind.for_each_operand(|&value| used.extend([value])));
    let mut pass = Collapse { used, keeps_loops, guard: None };
    let has_work = kernel.has_loop(|repeat| pass.needed(repeat).len() < repeat.counters.len());
    has_work.then(|| rewrite(kernel, &mut pass))
}

struct Collapse {
    used: EntitySet<Value>,
    keeps_loops: bool,
    /// In the body of a loop that is being replaced: whether that loop would have run.
    guard: Option<Value>,
}

impl<'k> Pass<'k> for Collapse {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let outer = self.guard;
        let guard = outer.unwrap_or(r.new.yes);
        let StmtKind::Loop(old) = &stmt.kind else { return r.copy_guarded(&stmt.kind, guard) };
        let mut guard = r.new.and(guard, r.get(old.guard));
        let needed = self.needed(old);
        for counter in old.counters.iter().filter(|counter| needed.iter().all(|kept| kept.index != counter.index)) {
            log::debug!("{}: nothing reads a counter of this loop, so it goes", stmt.site);
            let runs = r.new.less(r.get(counter.start), r.get(counter.end));
            guard = r.new.and(guard, runs);
        }
        self.guard = None;
        if old.is_sequential() {
            let new = r.open_loop(old, guard, &[]);
            self.block(r, &old.body);
            r.close_loop(old, new, &[]);
        } else if needed.is_empty() && r.new.level() == 0 && !self.keeps_loops {
            self.guard = Some(guard);
            self.block(r, &old.body);
        } else {
            let mut bounds: Vec<Bounds> = needed.iter().map(|counter| r.bounds(counter)).collect();
            if bounds.is_empty() {
                let one = r.new.constant(1, 32);
                bounds.push(Bounds { start: r.new.constant(0, 32), end: one, step: one });
            }
            let new = r.new.open_loop(old.kind, guard, &bounds, &[]);
            r.define_all(needed.iter().map(|counter| counter.index), new.indices());
            self.block(r, &old.body);
            r.new.close_loop(new, &[], r.new.no);
        }
        self.guard = outer;
    }
}

impl Collapse {
    fn needed(&self, repeat: &Loop) -> Vec<Counter> {
        let is_needed = |counter: &Counter| self.used.contains(counter.index);
        let keeps_all = repeat.is_sequential() || has_atomic(repeat);
        repeat.counters.iter().copied().filter(|counter| keeps_all || is_needed(counter)).collect()
    }
}

fn has_atomic(repeat: &Loop) -> bool {
    let mut found = false;
    walk(&repeat.body, &mut |stmt| found |= matches!(stmt.kind, StmtKind::Atomic { .. }));
    found
}
