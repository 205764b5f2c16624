//! Replaces branches by guards and selects, so that each loop's body is one run of operations.
//!
//! ```text
//! y = if c                    check ok | !c
//!   check ok            =>    a = load x[i] if c
//!   give load x[i]            y = select c, a, 0
//! else
//!   give 0
//! ```
//!
//! Computations have no effects, so those of both arms simply run. Accesses and checks take the branch's condition as a
//! guard, and so act just where they did. A loop takes the guard for all that is in it.
//!
//! Each array moves to the parallel loop that owns its instances.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{If, Kernel, Stmt, StmtKind, Value};

pub fn run(kernel: &Kernel) -> Kernel {
    rewrite(kernel, &mut Predicate { guard: None, owner_level: 0 })
}

#[derive(Clone, Copy)]
struct Predicate {
    /// The conditions of the branches since the innermost loop.
    guard: Option<Value>,
    /// The level of the body of the innermost parallel loop.
    owner_level: usize,
}

impl<'k> Pass<'k> for Predicate {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let guard = self.guard.unwrap_or(r.new.yes);
        match &stmt.kind {
            StmtKind::If(branch) => self.flatten(r, branch, guard),
            StmtKind::Loop(old) => {
                let guard = r.new.and(guard, r.get(old.guard));
                let new = r.open_loop(old, guard, &[]);
                let owner_level = if old.is_sequential() { self.owner_level } else { r.new.level() };
                Self { guard: None, owner_level }.block(r, &old.body);
                r.close_loop(old, new, &[]);
            }
            StmtKind::Declare(array) => r.declare_at(self.owner_level, *array),
            kind => r.copy_guarded(kind, guard),
        }
    }
}

impl Predicate {
    fn flatten<'k>(self, r: &mut Rewriter<'k>, branch: &'k If, outer: Value) {
        let condition = r.get(branch.condition);
        let [thens, elses] = [true, false].map(|is_then| {
            let is_taken = if is_then { condition } else { r.new.not(condition) };
            Self { guard: Some(r.new.and(outer, is_taken)), ..self }.arm(r, branch, is_then)
        });
        for ((result, then_value), else_value) in branch.results().zip(thens).zip(elses) {
            let value = r.new.select(condition, then_value, else_value);
            r.define(result, value);
        }
    }
}
