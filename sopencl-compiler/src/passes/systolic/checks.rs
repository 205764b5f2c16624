//! Turns the checks of a reduction that no fill can make into sums of one bit, which are checked after it.
//!
//! ```text
//! s = loop (k) (s = 0)                 s, passed = loop (k) (s = 0) (passed = 1)
//!   check ok                   =>        next s + .., passed & ok
//!   next s + ..                        check passed
//! ```
//!
//! It is right because a reduction stores nothing and always ends, and a load that is out of range does not happen.

use crate::ir::{Kernel, Loop, Stmt, StmtKind, Value};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use std::ptr;

pub struct Unplaced<'k> {
    /// Its outermost loop.
    pub reduction: &'k Loop,
    pub checks: Vec<&'k Stmt>,
}

pub fn flag<'k>(kernel: &'k Kernel, all: &[Unplaced<'k>]) -> Kernel {
    rewrite(kernel, &mut Flag { all, checks: &[], flags: Vec::new() })
}

struct Flag<'a, 'k> {
    all: &'a [Unplaced<'k>],
    /// Those of the open reduction, and whether each has passed so far.
    checks: &'a [&'k Stmt],
    flags: Vec<Value>,
}

impl<'k> Pass<'k> for Flag<'_, 'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Loop(old) if !self.checks.is_empty() => self.carry(r, old),
            StmtKind::Loop(old) if let Some(own) = self.all.iter().find(|it| ptr::eq(it.reduction, old)) => {
                (self.checks, self.flags) = (&own.checks, vec![r.new.yes; own.checks.len()]);
                self.carry(r, old);
                for (check, &passed) in std::mem::take(&mut self.checks).iter().zip(&self.flags) {
                    if let StmtKind::Check { fault, .. } = check.kind {
                        r.new.site = check.site;
                        r.new.check(passed, fault);
                    }
                }
            }
            &StmtKind::Check { ok, .. } if let Some(at) = self.checks.iter().position(|&it| ptr::eq(it, stmt)) => {
                self.flags[at] = r.new.and(self.flags[at], r.get(ok));
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl<'k> Flag<'_, 'k> {
    fn carry(&mut self, r: &mut Rewriter<'k>, old: &'k Loop) {
        let new = r.open_loop(old, r.get(old.guard), &self.flags);
        self.flags = new.currents().skip(old.carried.len()).collect();
        self.block(r, &old.body);
        self.flags = r.close_loop(old, new, &self.flags);
    }
}
