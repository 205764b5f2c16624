//! Drops the select behind a loop that a branch skips, where the loop's own result is the same.
//!
//! ```text
//! t = loop (k in 0..n) (a = s) if c         t = loop (k in 0..n) (a = s) if c
//!   next a + x[k]                      =>     next a + x[k]
//! u = select c, t, s                        u = t
//! ```
//!
//! A loop whose guard is clear gives the values that it starts from. Without the select, a sum passes straight through
//! its nest, as a systolic array needs it. A convolution that skips the taps beyond its image is such a nest.

use crate::analysis::{Definitions, Literal};
use crate::ir::{Kernel, Operator, Stmt, StmtKind, Value};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use std::collections::HashMap;

/// Gives nothing if no select goes.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    kernel
        .has_loop(|repeat| !repeat.carried.is_empty() && kernel.values.as_constant(repeat.guard).is_none())
        .then_some(())?;
    let mut pass = Unselect { definitions: Definitions::of(kernel), results: HashMap::new(), has_changed: false };
    let unselected = rewrite(kernel, &mut pass);
    pass.has_changed.then_some(unselected)
}

struct Unselect {
    definitions: Definitions,
    /// For the results of loops, and the selects that equal them.
    results: HashMap<Value, Skipped>,
    has_changed: bool,
}

/// A value is `init` unless `guard` is set.
#[derive(Clone, Copy)]
struct Skipped {
    guard: Value,
    init: Value,
}

impl<'k> Pass<'k> for Unselect {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match stmt.kind {
            StmtKind::Loop(ref repeat) => {
                let skipped = |init| Skipped { guard: repeat.guard, init };
                self.results.extend(repeat.results().zip(repeat.inits().map(skipped)));
            }
            StmtKind::Let { result, .. } if let Some(same) = self.same_as(result) => {
                log::debug!("{}: the loop before this select gives the same where it is skipped", stmt.site);
                self.results.insert(result, self.results[&same]);
                self.has_changed = true;
                return r.define(result, r.get(same));
            }
            _ => {}
        }
        self.copy(r, stmt);
    }
}

impl Unselect {
    /// The result of a loop that the select `value` always equals.
    fn same_as(&self, value: Value) -> Option<Value> {
        let [condition, if_set, if_clear] = self.definitions.operands(value, Operator::Select)?;
        let is_same = |&(result, other, is_set): &(Value, Value, bool)| {
            self.results.get(&result).is_some_and(|&Skipped { guard, init }| {
                init == other && self.definitions.implies(Literal::new(guard, true), Literal::new(condition, is_set))
            })
        };
        [(if_set, if_clear, true), (if_clear, if_set, false)].into_iter().find(is_same).map(|(result, ..)| result)
    }
}
