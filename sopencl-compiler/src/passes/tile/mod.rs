//! Chooses the order of work-items, so that their accesses to buffers walk, and what they share stays in a cache.
//!
//! ```text
//! items (x in 0..w) (y in 0..h)        groups (x0 in 0..w by 64) (y0 in 0..h by 64)
//!   v = load a[y * n + x]        =>      local t
//!   store b[x * n + y], v                items (x in x0..) (y in y0..)
//!                                          store t[x % 64, y % 64], load a[y * n + x]
//!                                        items (y in y0..) (x in x0..)
//!                                          store b[x * n + y], load t[x % 64, y % 64]
//! ```
//!
//! An access *walks* along a counter that moves it by a small constant stride. It *crosses* the fastest counter if that
//! makes it jump, while it walks along another. There are three remedies:
//!
//! - **Interchange** makes another counter the fastest.
//! - **Tiles** serve accesses that walk along different counters. The crossing ones are *staged*: a loop of their own
//!   moves each tile's words between the buffer and a local array, in the order in which they walk.
//! - **Strips** serve an inner loop whose operand is the same for a whole column of work-items, as in a matrix product.
//!   The work-items run down a few columns at a time, so the part of the operand that those need stays in its cache.
//!
//! Barriers are gone, and work-items do not race, so those of one loop may run in any order, and the parts of
//! different ones may mix. Only atomic operations can show the order, so a loop in which they may is left alone. Tiles
//! and strips take the place of work-groups, and so are only for a loop that has none around it.
//!
//! Each work-item keeps the order of its own accesses: a load is staged only if no write to its buffer comes before it,
//! and a store only if nothing but stores of the same staging loop follows it. Checks stay where they were. A staged
//! access keeps its range check, so it neither faults nor leaves its buffer.

mod build;
mod plan;
mod references;
mod shape;

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::Config;
use crate::analysis::{Patterns, Ranges};
use crate::ir::{Kernel, Loop, LoopKind, Stmt, StmtKind};
use plan::Planner;
use references::References;

/// Gives nothing if all loops keep their order. Adds to `notes`, for the report, what it did and what it could not do.
pub fn run(kernel: &Kernel, config: &Config, notes: &mut Vec<String>) -> Option<Kernel> {
    if !kernel.has_loop(|repeat| repeat.kind == LoopKind::Items && repeat.counters.len() > 1) {
        return None;
    }
    let patterns = Patterns::of(kernel, &Ranges::of(kernel));
    let mut tile = Tile { config, patterns, nest: Vec::new(), notes, has_changed: false };
    let tiled = rewrite(kernel, &mut tile);
    tile.has_changed.then_some(tiled)
}

struct Tile<'k, 'a> {
    config: &'a Config,
    patterns: Patterns<'k>,
    /// The open loops, the outermost first.
    nest: Vec<&'k Loop>,
    notes: &'a mut Vec<String>,
    has_changed: bool,
}

impl<'k> Pass<'k> for Tile<'k, '_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(repeat) = &stmt.kind else { return self.copy(r, stmt) };
        self.nest.push(repeat);
        match repeat.kind {
            LoopKind::Items => self.items(r, stmt, repeat),
            _ => self.copy(r, stmt),
        }
        self.nest.pop();
    }
}

impl<'k> Tile<'k, '_> {
    fn items(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt, items: &'k Loop) {
        let references = References::of(r.old, &self.patterns, &self.nest);
        let is_outermost = self.nest.len() == 1;
        let planner = Planner { kernel: r.old, config: self.config, items, references: &references, is_outermost };
        let plan = planner.plan();
        for note in planner.notes(&plan, stmt.site) {
            if !self.notes.contains(&note) {
                log::debug!("{note}");
                self.notes.push(note);
            }
        }
        if plan.changes_nothing() {
            return Keep.copy(r, stmt);
        }
        self.has_changed = true;
        build::build(r, items, &references, &plan);
    }
}

/// Copies statements as they are.
struct Keep;

impl<'k> Pass<'k> for Keep {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        self.copy(r, stmt);
    }
}
