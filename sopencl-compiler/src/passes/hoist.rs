//! Moves a load out of the loops in which neither its address nor its memory changes.
//!
//! ```text
//! items (i in 0..n)                t = load taps[2] if ok in_range ok
//!   check ok                 =>    items (i in 0..n)
//!   t = load taps[2] in_range ok     check ok
//! ```
//!
//! The load may now happen where the program would not have reached it. Its guard becomes its range check, so it stays
//! inside its memory even when `bounds_checks` is off.
//!
//! A loop with a barrier may also see what other work-items store, so there a load moves only if its memory is private
//! or is written nowhere in the kernel.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Effects, from_arrays};
use crate::ir::{Access, Kernel, Memory, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;
use std::collections::BTreeSet;

pub fn run(kernel: &Kernel) -> Kernel {
    let mut written_by_others = Effects::of(&kernel.body).writes;
    written_by_others.retain(|&memory| !kernel.memories[memory].is_private());
    rewrite(kernel, &mut Hoist { written_by_others, from_arrays: from_arrays(kernel), loops: Vec::new() })
}

struct Hoist {
    written_by_others: BTreeSet<Memory>,
    from_arrays: EntitySet<Value>,
    /// From the outermost in.
    loops: Vec<OpenLoop>,
}

struct OpenLoop {
    /// The level of the block that it stands in.
    level: usize,
    /// The memories that may change while it runs.
    changed: BTreeSet<Memory>,
}

impl<'k> Pass<'k> for Hoist {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Loop(repeat) => {
                let Effects { mut writes, has_barrier, .. } = Effects::of(&repeat.body);
                if has_barrier {
                    writes.extend(&self.written_by_others);
                }
                self.loops.push(OpenLoop { level: r.new.level(), changed: writes });
                self.copy(r, stmt);
                self.loops.pop();
            }
            StmtKind::Load { result, access: old } if !old.depends_on(&self.from_arrays) => {
                let access = r.access(old);
                let earliest = r.new.level_of(access.index).max(r.new.level_of(access.in_range));
                let inside_out = self.loops.iter().rev();
                let left = inside_out.take_while(|open| open.level >= earliest && !open.changed.contains(&old.memory));
                let Some(&OpenLoop { level, .. }) = left.last() else { return self.copy(r, stmt) };
                log::debug!("{}: hoists the load from `{}` out of a loop", stmt.site, r.old.memories[old.memory].name);
                let access = Access { guard: access.in_range, ..access };
                let value = r.new.load_at(level, access, r.old.values.width(*result));
                r.define(*result, value);
            }
            _ => self.copy(r, stmt),
        }
    }
}
