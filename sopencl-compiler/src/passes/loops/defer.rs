//! Moves the checks of a search behind it, so that it can run ahead of the outer loop's exit.
//!
//! ```text
//! loop (j in 0..m)                     passed = loop (j in 0..m) (_ = 1)
//!   check ok                   =>        next ok
//!   stop if differs                      stop if differs or not ok
//!                                      check passed
//! ```
//!
//! It is right because a search has no effects, and now ends in the iteration whose check fails. The checks of that
//! iteration then follow in their old order, before anything uses a result. Only the outer loop knows whether an instance
//! was past its exit, and it drops the faults of those.

use crate::analysis::{Effects, Ranges, Searches};
use crate::ir::{Kernel, Loop, Stmt, StmtKind, Value};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};

/// Gives nothing if no search has a check.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let may_have_search = |outer: &Loop| kernel.values.as_constant(outer.stop).is_none();
    let mut pass = Defer(kernel.has_loop(may_have_search).then(|| Searches::of(kernel, &Ranges::of(kernel)))?);
    kernel.has_loop(|repeat| pass.applies_to(repeat)).then(|| rewrite(kernel, &mut pass))
}

struct Defer(Searches);

impl Defer {
    fn applies_to(&self, repeat: &Loop) -> bool {
        self.0.contains(repeat) && Effects::of(&repeat.body).has_check
    }
}

impl<'k> Pass<'k> for Defer {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let old = match &stmt.kind {
            StmtKind::Loop(old) if self.applies_to(old) => old,
            _ => return self.copy(r, stmt),
        };
        log::debug!("{}: the checks of this search follow it", stmt.site);
        let as_check = |stmt: &Stmt| match stmt.kind {
            StmtKind::Check { ok, fault } => Some((ok, fault, stmt.site)),
            _ => None,
        };
        let checks: Vec<_> = old.body.iter().filter_map(as_check).collect();
        let new = r.open_loop(old, r.get(old.guard), &vec![r.new.yes; checks.len()]);
        for other in old.body.iter().filter(|stmt| as_check(stmt).is_none()) {
            self.block(r, std::slice::from_ref(other));
        }
        let oks: Vec<Value> = checks.iter().map(|&(ok, ..)| r.get(ok)).collect();
        let stop = oks.iter().fold(r.get(old.stop), |stop, &ok| {
            let fails = r.new.not(ok);
            r.new.or(stop, fails)
        });
        let nexts = [r.get_all(old.nexts()), oks].concat();
        let mut results = r.new.close_loop(new, &nexts, stop);
        r.define_all(old.results(), results.drain(..old.carried.len()));
        for ((_, fault, site), passed) in checks.into_iter().zip(results) {
            r.new.site = site;
            r.new.check(passed, fault);
        }
    }
}
