//! Takes a loop's exit out of its recurrences, so that an iteration can start before the last one knows its `stop`.
//!
//! ```text
//! last = loop (i = 0)                  _, last = loop (i = 0) (_ = 0)
//!   found = equal load x[i], key         found = equal load x[i], key
//!   next select found, i, i + 1    =>    next i + 1, i
//!   stop if found                        stop if found
//! ```
//!
//! Each carried value becomes two: one for the next iteration, if there is one, and one for after the loop. The first
//! is read only if the loop did not stop, so it may be simplified as if `stop` were clear. In a loop without a counter,
//! the second is read only if it did stop, and may be simplified as if `stop` were set.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{Kernel, Loop, Stmt, StmtKind, Value};

/// Gives nothing if no loop that carries a value stops early.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    kernel.has_loop(|repeat| has_exit(kernel, repeat)).then(|| rewrite(kernel, &mut Exits))
}

fn has_exit(kernel: &Kernel, repeat: &Loop) -> bool {
    kernel.values.as_constant(repeat.stop).is_none() && !repeat.carried.is_empty()
}

struct Exits;

impl<'k> Pass<'k> for Exits {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(old) = &stmt.kind else { return self.copy(r, stmt) };
        let new = r.open_loop(old, r.get(old.guard), &r.get_all(old.inits()));
        self.block(r, &old.body);
        let stop = r.get(old.stop);
        let nexts = r.get_all(old.nexts());
        let assuming = |stops| nexts.iter().map(|&next| r.new.assuming(stop, stops, next)).collect::<Vec<Value>>();
        let going_on = assuming(false);
        let at_end = if old.counters.is_empty() { assuming(true) } else { nexts.clone() };
        let results = r.new.close_loop(new, &[&going_on[..], &at_end].concat(), stop);
        for (position, result) in old.results().enumerate() {
            let needs_both = going_on[position] != at_end[position];
            r.define(result, results[position + if needs_both { nexts.len() } else { 0 }]);
        }
    }
}
