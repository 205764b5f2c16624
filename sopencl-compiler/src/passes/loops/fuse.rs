//! Loop fusion: joins neighbouring loops that only carry sums, so that one systolic array can make them all.
//!
//! ```text
//! p = loop (j in 0..n) (s = 0)               p, q = loop (j in 0..n) (s = 0, t = 0)
//!   next s + a[j] * x[j]              =>       next s + a[j] * x[j], t + b[j] * x[j]
//! q = loop (j in 0..n) (t = 0)
//!   next t + b[j] * x[j]
//! ```
//!
//! This is legal if the loops have the same bounds and guard, and none uses the result of another. Neither they nor the
//! code between them stores, so every load sees what it saw. Only bounds checks may fail in them, of which any may be
//! named.

use crate::ErrorKind;
use crate::analysis::{Ranges, for_each_use};
use crate::ir::{Counter, Kernel, Loop, Stmt, StmtKind, Value, walk};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use cranelift_entity::EntitySet;
use std::slice::from_ref;

/// Gives nothing if no loops join.
pub fn run(kernel: &Kernel, notes: &mut Vec<String>) -> Option<Kernel> {
    let has_two = |repeat: &Loop| repeat.body.iter().filter_map(|it| sum_loop(kernel, it)).count() > 1;
    kernel.has_loop(has_two).then_some(())?;
    let mut pass = Fuse { ranges: Ranges::of(kernel), notes, has_changed: false };
    let fused = rewrite(kernel, &mut pass);
    pass.has_changed.then_some(fused)
}

/// A counted loop that carries values, and has no exit.
fn sum_loop<'k>(kernel: &Kernel, stmt: &'k Stmt) -> Option<&'k Loop> {
    let StmtKind::Loop(repeat) = &stmt.kind else { return None };
    let is_counted = repeat.counters.len() == 1 && kernel.values.as_constant(repeat.stop) == Some(0);
    (is_counted && !repeat.carried.is_empty()).then_some(repeat)
}

struct Fuse<'n> {
    ranges: Ranges,
    notes: &'n mut Vec<String>,
    has_changed: bool,
}

/// Loops that join, and the statements between them by whether they need a result.
#[derive(Default)]
struct Run<'k> {
    before: Vec<&'k Stmt>,
    loops: Vec<&'k Loop>,
    after: Vec<&'k Stmt>,
}

impl<'k> Pass<'k> for Fuse<'_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        self.copy(r, stmt);
    }

    fn block(&mut self, r: &mut Rewriter<'k>, mut block: &'k [Stmt]) {
        let outer = r.new.site;
        while let Some(first) = block.first() {
            r.new.site = first.site;
            let length = (r.new.level() > 0).then(|| self.length_of_run(r.old, block)).flatten();
            match length {
                Some(length) => self.join(r, &sort(&block[..length])),
                None => self.copy(r, first),
            }
            block = &block[length.unwrap_or(1)..];
        }
        r.new.site = outer;
    }
}

fn uses(stmt: &Stmt, values: &EntitySet<Value>) -> bool {
    let mut uses = false;
    for_each_use(stmt, |value| uses |= values.contains(value));
    uses
}

fn sort(stmts: &[Stmt]) -> Run<'_> {
    let (mut run, mut late) = (Run::default(), EntitySet::new());
    for stmt in stmts {
        match &stmt.kind {
            StmtKind::Loop(repeat) => run.loops.push(repeat),
            _ if uses(stmt, &late) => run.after.push(stmt),
            _ => {
                run.before.push(stmt);
                continue;
            }
        }
        stmt.kind.for_each_result(|&result| _ = late.insert(result));
    }
    run
}

impl Fuse<'_> {
    /// The number of statements up to the last loop that can join the first statement of `block`, if any can.
    fn length_of_run(&self, kernel: &Kernel, block: &[Stmt]) -> Option<usize> {
        let control = |repeat: &Loop| {
            let Counter { start, end, step, .. } = repeat.counters[0];
            [repeat.guard, start, end, step]
        };
        let only_reads = |stmts: &[Stmt]| {
            let mut only_reads = true;
            walk(stmts, &mut |stmt| {
                only_reads &= match stmt.kind {
                    StmtKind::Let { .. } | StmtKind::Load { .. } => true,
                    StmtKind::Check { ok, fault } => {
                        kernel.faults[fault].kind == ErrorKind::OutOfBounds || self.ranges.get(ok).min == 1
                    }
                    _ => false,
                }
            });
            only_reads
        };
        let first = sum_loop(kernel, &block[0])?;
        let (mut length, mut late) = (None, EntitySet::new());
        for (at, stmt) in block.iter().enumerate() {
            let (repeat, is_late) = (sum_loop(kernel, stmt), uses(stmt, &late));
            match repeat {
                Some(repeat) if !is_late && control(repeat) == control(first) && only_reads(&repeat.body) => {
                    length = (at > 0).then_some(at + 1);
                }
                None if only_reads(from_ref(stmt)) => {}
                _ => break,
            }
            stmt.kind.for_each_result(|&result| late.extend((is_late || repeat.is_some()).then_some(result)));
        }
        length
    }

    fn join<'k>(&mut self, r: &mut Rewriter<'k>, run: &Run<'k>) {
        let note = format!("{}: is fused with the sums after it, which have the same bounds", r.new.site);
        log::debug!("{note}");
        self.notes.push(note);
        self.has_changed = true;

        run.before.iter().for_each(|stmt| self.block(r, from_ref(stmt)));
        let (first, carried) = (run.loops[0], || run.loops.iter().flat_map(|repeat| &repeat.carried));
        let inits = r.get_all(carried().map(|it| it.init));
        let new = r.new.open_loop(first.kind, r.get(first.guard), &[r.bounds(&first.counters[0])], &inits);
        r.define_all(carried().map(|it| it.current), new.currents());
        for repeat in &run.loops {
            r.define_all(repeat.indices(), new.indices());
            self.block(r, &repeat.body);
        }
        let results = r.new.close_loop(new, &r.get_all(carried().map(|it| it.next)), r.new.no);
        r.define_all(carried().map(|it| it.result), results);
        run.after.iter().for_each(|stmt| self.block(r, from_ref(stmt)));
    }
}
