//! Copies each statement for all lanes before the next one, and only once if it is the same for all.

use super::combine::Combine;
use crate::analysis::{Dependences, for_each_use};
use crate::ir::*;
use crate::passes::rewrite::{Renaming, Rewriter};
use cranelift_entity::EntitySet;
use std::collections::BTreeMap;
use std::mem::swap;

pub struct Lockstep {
    renamings: Vec<Renaming>,
    /// The values that may differ between lanes.
    pub(super) varying: EntitySet<Value>,
    pub(super) used: EntitySet<Value>,
}

/// The arrays that `block` declares.
pub fn declared(block: &[Stmt]) -> EntitySet<Memory> {
    let mut arrays = EntitySet::new();
    walk(block, &mut |stmt| {
        if let StmtKind::Declare(array) = stmt.kind {
            arrays.insert(array);
        }
    });
    arrays
}

fn varying(repeat: &Loop) -> EntitySet<Value> {
    let own = declared(&repeat.body);
    let mut dependences = Dependences::default();
    let mut seeds: Vec<Value> = repeat.currents().chain([repeat.counters[0].index]).collect();
    walk(&repeat.body, &mut |stmt| match stmt.kind {
        StmtKind::Atomic { result, .. } => seeds.push(result),
        StmtKind::Load { result, access } if own.contains(access.memory) => seeds.push(result),
        _ => dependences.add(&stmt.kind),
    });
    dependences.reach(seeds)
}

impl Lockstep {
    /// For the loop `repeat`, which `stmt` is or holds.
    pub fn new(r: &Rewriter, stmt: &Stmt, repeat: &Loop, lanes: u32) -> Self {
        let mut used = EntitySet::new();
        for_each_use(stmt, |value| used.extend([value]));
        Self { renamings: vec![r.renaming.clone(); lanes as usize], varying: varying(repeat), used }
    }

    /// Runs `step` once with each lane's names.
    pub fn each<'k, T>(&mut self, r: &mut Rewriter<'k>, mut step: impl FnMut(&mut Rewriter<'k>, usize) -> T) -> Vec<T> {
        let with_names = |(lane, renaming): (usize, &mut Renaming)| {
            swap(&mut r.renaming, renaming);
            let result = step(r, lane);
            swap(&mut r.renaming, renaming);
            result
        };
        self.renamings.iter_mut().enumerate().map(with_names).collect()
    }

    /// What the lanes' copies of `old` carry through memory together. Lanes add no dependence to a loop that they
    /// share, and they keep the direction of those of their own loop.
    pub fn carries(&mut self, r: &mut Rewriter, old: &Loop) -> BTreeMap<Memory, Carries> {
        let all = self.each(r, |r, _| r.carries(old)).into_iter().flatten();
        let mut notes: BTreeMap<_, _> = all.filter(|&(_, carries)| carries <= Carries::Forward).collect();
        // Two lanes never store to one word, which their addresses may not show: a row's length may come with the
        // launch.
        let mut writers: BTreeMap<Memory, Vec<&StmtKind>> = BTreeMap::new();
        for kind in old.body.iter().map(|stmt| &stmt.kind).filter(|kind| !matches!(kind, StmtKind::Load { .. })) {
            kind.access().into_iter().for_each(|access| writers.entry(access.memory).or_default().push(kind));
        }
        for (memory, writers) in writers.into_iter().filter(|&(memory, _)| r.old.memories[memory].is_buffer()) {
            let is_free = !old.is_sequential() || notes.get(&memory) == Some(&Carries::Nothing);
            if is_free && matches!(writers[..], [StmtKind::Store { .. }]) {
                notes.insert(memory, Carries::Apart);
            }
        }
        notes
    }

    /// Each lane has an effect only where its entry in `enabled` is set.
    pub fn stmt<'k>(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt, enabled: &[Value]) {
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
            kind if let Some(old) = kind.access() => {
                let (may_stray, is_shared) =
                    (enabled.iter().any(|&it| it != r.new.yes), !old.depends_on(&self.varying));
                self.each(r, |r, lane| {
                    let guard = r.new.and(enabled[lane], r.get(old.guard));
                    let access = r.access_if(old, guard);
                    let access = if may_stray && !is_shared { confined(r, access, enabled[lane]) } else { access };
                    r.copy_access(kind, access);
                });
            }
            kind => drop(self.each(r, |r, lane| r.copy_guarded(kind, enabled[lane]))),
        }
    }

    /// One access for all lanes to a place that they share, and where each of them wants it.
    fn common_access(&mut self, r: &mut Rewriter, old: &Access, enabled: &[Value]) -> (Access, Vec<Value>) {
        let guards = self.each(r, |r, lane| r.new.and(enabled[lane], r.get(old.guard)));
        let guard = r.new.any(guards.iter().copied());
        (self.each(r, |r, _| r.access_if(old, guard))[0], guards)
    }
}

/// `access` with a range check that holds for a lane past the end of its loop too, where `prove` has shown nothing. On
/// chip that is a comparison of the index alone, so that lanes which read one word can share the read.
fn confined(r: &mut Rewriter, access: Access, enabled: Value) -> Access {
    let width = r.new.width(access.index);
    let length = match &r.new.kernel.memories[access.memory].kind {
        MemoryKind::Buffer(_) | MemoryKind::Channels => None,
        MemoryKind::Array { length, .. } => Some(u64::from(*length)),
        MemoryKind::Table { words, .. } => Some(words.len() as u64),
    };
    let is_inside = match length {
        None => enabled,
        Some(length) if length > hdl_lib::mask(width) => r.new.yes,
        Some(length) => {
            let length = r.new.constant(length, width);
            r.new.less(access.index, length)
        }
    };
    Access { in_range: r.new.and(access.in_range, is_inside), ..access }
}
