//! Runs several neighbouring work-items in each iteration.
//!
//! ```text
//! items (i in 0..n)                items (i in 0..n by 2)
//!   a = load x[i]            =>      a0 = load x[i]
//!   store y[i], a                    a1 = load x[i + 1] if 1 < n - i
//!                                    store y[i], a0
//!                                    store y[i + 1], a1 if 1 < n - i
//! ```
//!
//! The lanes go through the body in lockstep and share what does not differ between them. Barriers are gone by
//! now, so the work-items of one loop may run in any order, and lockstep is one such order.

mod built;
mod combine;
mod jam;

pub use built::BuiltLanes;

use super::LARGEST_KERNEL;
use super::rewrite::{Pass, Renaming, Rewriter, rewrite};
use crate::analysis::{Dependences, for_each_use, size};
use crate::ir::*;
use crate::{Error, ErrorKind, Result};
use combine::Combine;
use cranelift_entity::EntitySet;
use std::mem::swap;

/// Gives nothing if there is one lane. A fixed group limits the lanes to its width.
pub fn run(kernel: &Kernel, asked: u32, built: &mut BuiltLanes) -> Result<Option<Kernel>> {
    if !kernel.has_loop(|repeat| repeat.kind == LoopKind::Items) {
        return Ok(None);
    }
    let width = kernel.signature.group.map(|sizes| sizes.into_iter().find(|&size| size > 1).unwrap_or(1));
    let fitting = width.map_or(asked, |width| asked.min(width));
    let lanes = u64::from(1u32 << fitting.max(1).ilog2());
    if asked > 1 {
        log::debug!("{}: uses {lanes} of the {asked} lanes that were asked for", kernel.signature.site);
    }
    if lanes > 1 && size(&kernel.body) * lanes > LARGEST_KERNEL {
        let message = format!("{lanes} lanes give more than {LARGEST_KERNEL} operations: use fewer, or unroll less");
        return Err(Error::at(ErrorKind::Unsupported, kernel.signature.site, message));
    }
    built.record_items(lanes as u32);
    Ok((lanes > 1).then(|| rewrite(kernel, &mut Lanes { lanes })))
}

struct Lanes {
    lanes: u64,
}

impl<'k> Pass<'k> for Lanes {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(old @ Loop { kind: LoopKind::Items, .. }) = &stmt.kind else { return self.copy(r, stmt) };
        let mut bounds: Vec<Bounds> = old.counters.iter().map(|counter| r.bounds(counter)).collect();
        let is_even = r.new.trips(bounds[0]).is_some_and(|trips| trips % self.lanes == 0);
        bounds[0].step = r.new.times(bounds[0].step, self.lanes);
        let new = r.new.open_loop(old.kind, r.get(old.guard), &bounds, &[]);
        r.define_all(old.indices(), new.indices());

        let renamings = vec![r.renaming.clone(); self.lanes as usize];
        let mut lockstep = Lockstep { renamings, varying: varying(r.old, old), used: EntitySet::new() };
        for_each_use(stmt, |value| lockstep.used.extend([value]));
        let Counter { index: first, end, .. } = new.counters[0];
        let exists = lockstep.each(r, |r, lane| {
            let index = r.new.plus(first, lane as u64);
            r.define(old.counters[0].index, index);
            let distance = r.new.constant(lane as u64, r.new.width(first));
            if is_even || lane == 0 { r.new.yes } else { r.new.stays_below(first, distance, end) }
        });
        lockstep.block(r, &old.body, &exists);
        r.new.site = stmt.site;
        r.new.close_loop(new, &[], r.new.no);
    }
}

/// The values that may differ between lanes.
fn varying(kernel: &Kernel, items: &Loop) -> EntitySet<Value> {
    let mut dependences = Dependences::default();
    let mut seeds = vec![items.counters[0].index];
    walk(&items.body, &mut |stmt| match stmt.kind {
        StmtKind::Atomic { result, .. } => seeds.push(result),
        StmtKind::Load { result, access } if kernel.memories[access.memory].is_private() => seeds.push(result),
        _ => dependences.add(&stmt.kind),
    });
    dependences.reach(seeds)
}

struct Lockstep {
    renamings: Vec<Renaming>,
    varying: EntitySet<Value>,
    used: EntitySet<Value>,
}

impl Lockstep {
    /// Runs `step` once with each lane's names.
    fn each<'k, T>(&mut self, r: &mut Rewriter<'k>, mut step: impl FnMut(&mut Rewriter<'k>, usize) -> T) -> Vec<T> {
        let with_names = |(lane, renaming): (usize, &mut Renaming)| {
            swap(&mut r.renaming, renaming);
            let result = step(r, lane);
            swap(&mut r.renaming, renaming);
            result
        };
        self.renamings.iter_mut().enumerate().map(with_names).collect()
    }

    /// Each lane has an effect only where its entry in `enabled` is set.
    fn block<'k>(&mut self, r: &mut Rewriter<'k>, block: &'k [Stmt], enabled: &[Value]) {
        for stmt in block {
            r.new.site = stmt.site;
            match &stmt.kind {
                StmtKind::Loop(old) => self.jam(r, stmt, old, enabled),
                StmtKind::Load { result, access } if !self.varying.contains(*result) => {
                    log::debug!("{}: the lanes share this load", stmt.site);
                    let (access, _) = self.common_access(r, access, enabled);
                    let value = r.new.load(access, r.old.values.width(*result));
                    self.each(r, |r, _| r.define(*result, value));
                }
                StmtKind::Atomic { result, access, op, operands }
                    if !access.depends_on(&self.varying)
                        && let Some(combine) = Combine::of(*op, r.old.values.width(*result)) =>
                {
                    log::debug!("{}: the lanes combine this atomic operation into one", stmt.site);
                    let (access, guards) = self.common_access(r, access, enabled);
                    let operands = self.each(r, |r, _| r.get(operands[0]));
                    let results = combine.update(&mut r.new, access, &guards, &operands);
                    self.each(r, |r, lane| r.define(*result, results[lane]));
                }
                kind => drop(self.each(r, |r, lane| r.copy_guarded(kind, enabled[lane]))),
            }
        }
    }

    /// One access for all lanes to a place that they share, and where each of them wants it.
    fn common_access(&mut self, r: &mut Rewriter, old: &Access, enabled: &[Value]) -> (Access, Vec<Value>) {
        let guards = self.each(r, |r, lane| r.new.and(enabled[lane], r.get(old.guard)));
        let guard = r.new.any(guards.iter().copied());
        (self.each(r, |r, _| r.access_if(old, guard))[0], guards)
    }
}
