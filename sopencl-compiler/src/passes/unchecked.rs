//! Takes the bounds checks out, for `bounds_checks(false)`.
//!
//! ```text
//! check ok else "index out of range"
//! a = load x[i] in_range ok             =>    a = load x[i]
//! ```
//!
//! A load that was moved ahead of the program has its range check as its guard, and so keeps it. So does a load in a
//! loop that can stop early, which the hardware may start before it knows that the loop goes on. And so does one
//! that fills a tile, as a window or a guarded sum fetches words that the program may never read.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ErrorKind;
use crate::ir::{Access, Kernel, LoopKind, Stmt, StmtKind};

pub fn run(kernel: &Kernel) -> Kernel {
    rewrite(kernel, &mut Unchecked { may_run_ahead: false })
}

struct Unchecked {
    may_run_ahead: bool,
}

impl<'k> Pass<'k> for Unchecked {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Check { fault, .. } if r.old.faults[*fault].kind == ErrorKind::OutOfBounds => {}
            StmtKind::Load { .. } if self.may_run_ahead => self.copy(r, stmt),
            StmtKind::Loop(repeat) => {
                let stops_early = r.old.values.as_constant(repeat.stop).is_none();
                let may_run_ahead = stops_early || repeat.kind == LoopKind::Tiled || self.may_run_ahead;
                Self { may_run_ahead }.copy(r, stmt);
            }
            kind => match kind.access() {
                Some(access) => r.copy_access(kind, Access { in_range: r.new.yes, ..r.access(access) }),
                None => self.copy(r, stmt),
            },
        }
    }
}
