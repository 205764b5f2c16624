//! What is worked out once for the whole kernel before its regions are laid out.

use super::address::Addresses;
use super::claims;
use super::counters::{self, Strip};
use crate::analysis::{Definitions, Dependences, Effects, Motion, Pattern, Polynomial, Searches, from_arrays};
use crate::config::tuning::dataflow::{
    MOST_GATED_ACCESSES, STEPS_FOR_A_DRAIN, STEPS_FOR_A_DRAIN_ON_CHIP, UNKNOWN_ITERATIONS,
};
use crate::interface::registers::BUS_FAULT;
use crate::ir::{self, Counter, Fault, Kernel, Loop, Memory, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;
use std::collections::{BTreeMap, HashMap, HashSet};

pub(super) struct Facts<'k> {
    pub kernel: &'k Kernel,
    pub addresses: Addresses<'k>,
    pub definitions: Definitions,
    pub used: EntitySet<Value>,
    /// The results of loads that may read what the same work-item or group has stored.
    pub follows_stores: EntitySet<Value>,
    /// The memories that anything writes.
    pub written: EntitySet<Memory>,
    /// The values that depend on a word of an array, which may be unwritten on a path that is not taken.
    pub from_arrays: EntitySet<Value>,
    /// The values on which the index of some access depends.
    pub addressing: EntitySet<Value>,
    /// For each memory, the number of its accesses, and the loop in whose own body the last of them is.
    accesses: BTreeMap<Memory, (u32, Option<&'k Loop>)>,
    /// The counters that run through a strip, by their indices.
    pub strips: HashMap<Value, Strip>,
    pub searches: Searches,
    /// The faults that a check can raise, ascending.
    pub faults: Vec<Fault>,
}

/// What a loop does to one memory, with the loops in it.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub accesses: u32,
    pub writes: bool,
}

impl<'k> Facts<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let mut used = EntitySet::new();
        let mut faults = Vec::new();
        let mut dependences = Dependences::default();
        let mut indices = Vec::new();
        ir::walk(&kernel.body, &mut |stmt| {
            dependences.add(&stmt.kind);
            indices.extend(stmt.kind.access().map(|access| access.index));
            stmt.kind.for_each_operand(|&value| _ = used.insert(value));
            if let StmtKind::Check { fault, .. } = stmt.kind {
                faults.push(fault);
            }
        });
        faults.sort_unstable();
        faults.dedup();
        let mut written = EntitySet::new();
        written.extend(Effects::of(&kernel.body).writes);
        let mut accesses = BTreeMap::new();
        count_accesses(&kernel.body, None, &mut accesses);
        let addresses = Addresses::of(kernel);
        Self {
            kernel,
            searches: Searches::of(kernel, &addresses.ranges),
            accesses,
            addresses,
            definitions: Definitions::of(kernel),
            used,
            follows_stores: loads_after_stores(kernel),
            written,
            addressing: dependences.reversed().reach(indices),
            from_arrays: from_arrays(kernel),
            strips: counters::strips(kernel),
            faults,
        }
    }

    /// From the start of `counter` to its end, if that is the same in all instances of its loop.
    pub fn distance(&self, counter: &Counter) -> Option<Polynomial> {
        let patterns = &self.addresses.patterns;
        let is_wide = self.kernel.values.width(counter.index) > u32::BITS;
        let form = |value: Value| if is_wide { patterns.exact(value) } else { patterns.low_word(value) };
        Some(form(counter.end).minus(&form(counter.start)))
            .filter(|it| it.values().all(|value| patterns.is_fixed(value)))
    }

    /// The distance of `counter`, if it is a constant. It holds in every instance that is not empty.
    pub fn constant_distance(&self, counter: &Counter) -> Option<u64> {
        let distance = u32::try_from(self.distance(counter)?.as_constant()?).ok()?;
        Some(distance.into()).filter(|&distance| distance <= hdl_lib::mask(self.kernel.values.width(counter.index)))
    }

    /// The most by which the end of `counter` can exceed its start.
    pub fn longest(&self, counter: &Counter) -> u64 {
        let ranges = &self.addresses.ranges;
        let apart = ranges.get(counter.end).max.saturating_sub(ranges.get(counter.start).min);
        let of_strip = self.strips.get(&counter.index).map(|strip| strip.width);
        self.constant_distance(counter).or(of_strip).unwrap_or(apart)
    }

    /// Whether an iteration of `repeat` is so long that waiting for its accesses to `memory` to end costs little.
    pub fn may_drain(&self, repeat: &Loop, memory: Memory) -> bool {
        let is_buffer = self.kernel.memories[memory].is_buffer();
        repeat.has_tiles()
            || self.likely_steps(&repeat.body) >= if is_buffer { STEPS_FOR_A_DRAIN } else { STEPS_FOR_A_DRAIN_ON_CHIP }
    }

    /// A guess at the innermost iterations of the loops in `block`.
    fn likely_steps(&self, block: &[Stmt]) -> u64 {
        let trips = |counter: &Counter| match self.constant_distance(counter) {
            Some(distance) => distance / self.addresses.ranges.get(counter.step).max.max(1),
            None => (self.longest(counter) / 2).min(UNKNOWN_ITERATIONS),
        };
        let steps = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Loop(repeat) => {
                // Lanes leave the choice as it was: a gate or an ordering point could not keep up with them.
                let lanes = u64::from(repeat.lanes());
                let inner = self.likely_steps(&repeat.body).max(1).saturating_mul(lanes);
                repeat.counters.iter().map(trips).fold(inner, u64::saturating_mul)
            }
            _ => 0,
        };
        block.iter().map(steps).fold(0, u64::saturating_add)
    }

    /// The motions of `pattern` along all but the fastest of the dimensions of `nest`. A launch has three dimensions of
    /// groups and of work-items, and those that no index depends on are left out, as they surely have size one.
    pub fn outer_motions<'p>(&self, pattern: &'p Pattern, nest: &[&Loop]) -> impl Iterator<Item = Option<&'p Motion>> {
        let repeats = nest.iter().rev().flat_map(|repeat| {
            let counters = repeat.counters.iter().map(|counter| self.addressing.contains(counter.index));
            counters.chain(repeat.counters.is_empty().then_some(true)).map(|is_used| is_used || repeat.is_sequential())
        });
        pattern.motions.iter().zip(repeats).skip(1).filter_map(|(motion, repeats)| repeats.then_some(motion.as_ref()))
    }

    /// Whether a work-item or its group may touch `memory` again after an instance of the last loop of `nest`, other
    /// than by the one access that it has there.
    pub fn is_touched_after(&self, memory: Memory, nest: &[&Loop]) -> bool {
        let (own, outer) = nest.split_last().expect("a loop is given");
        let (count, last) = self.accesses[&memory];
        !last.is_some_and(|last| std::ptr::eq(last, *own)) || count > 1 && outer.iter().any(|it| it.is_sequential())
    }

    /// The code of `fault`, and the width of all codes.
    pub fn code(&self, fault: Fault) -> (u64, u32) {
        let code = |position: usize| u64::from(BUS_FAULT) + 1 + position as u64;
        (code(self.faults.partition_point(|&other| other < fault)), hdl_lib::bits_for(code(self.faults.len() - 1)))
    }
}

fn count_accesses<'k>(block: &'k [Stmt], own: Option<&'k Loop>, all: &mut BTreeMap<Memory, (u32, Option<&'k Loop>)>) {
    for stmt in block {
        if let StmtKind::Loop(repeat) = &stmt.kind {
            count_accesses(&repeat.body, Some(repeat), all);
        } else if let Some(access) = stmt.kind.access() {
            let (count, last) = all.entry(access.memory).or_default();
            (*count, *last) = (*count + 1, own);
        }
    }
}

pub(super) fn traffic(block: &[Stmt]) -> BTreeMap<Memory, Traffic> {
    let mut all: BTreeMap<Memory, Traffic> = BTreeMap::new();
    ir::walk(block, &mut |stmt| {
        if let Some(access) = stmt.kind.access() {
            let traffic = all.entry(access.memory).or_default();
            traffic.accesses += 1;
            traffic.writes |= !matches!(stmt.kind, StmtKind::Load { .. });
        }
    });
    all
}

/// Whether all accesses to `memory` in `repeat` lie in the body of one loop, which can compare their addresses.
pub(super) fn can_gate(addresses: &Addresses<'_>, repeat: &Loop, memory: Memory) -> bool {
    let mut users = repeat.body.iter().filter(|stmt| traffic(std::slice::from_ref(stmt)).contains_key(&memory));
    if let (Some(Stmt { kind: StmtKind::Loop(inner), .. }), None) = (users.clone().next(), users.clone().nth(1)) {
        return repeat.is_sequential() && can_gate(addresses, inner, memory);
    }
    let mut loaded = HashSet::new();
    for stmt in &repeat.body {
        let mut is_late = stmt.kind.access().is_some_and(|access| access.memory == memory);
        stmt.kind.for_each_operand(|value| is_late |= loaded.contains(value));
        stmt.kind.for_each_result(|&value| loaded.extend(is_late.then_some(value)));
    }
    let access = |stmt: &Stmt| Some((stmt.kind.access()?.index, !matches!(stmt.kind, StmtKind::Load { .. })));
    let claims = claims::claims(addresses, repeat.lanes(), users.clone().filter_map(access));
    repeat.is_sequential()
        && claims.len() <= MOST_GATED_ACCESSES
        && claims::are_aligned(&claims, repeat.lanes())
        && users.all(|stmt| stmt.kind.access().is_some_and(|access| !loaded.contains(&access.index)))
}

/// What the loop `stmt` reads from outside itself.
pub(super) fn free_values(stmt: &Stmt) -> Vec<Value> {
    let mut read = Vec::new();
    let mut defined = HashSet::new();
    ir::walk(std::slice::from_ref(stmt), &mut |inner| {
        inner.kind.for_each_operand(|&value| read.push(value));
        inner.kind.for_each_result(|&value| _ = defined.insert(value));
        inner.kind.for_each_parameter(|&value| _ = defined.insert(value));
    });
    read.retain(|&value| defined.insert(value));
    read
}

fn loads_after_stores(kernel: &Kernel) -> EntitySet<Value> {
    let mut stored = EntitySet::new();
    let mut loads = EntitySet::new();
    ir::walk(&kernel.body, &mut |stmt| match &stmt.kind {
        StmtKind::Loop(repeat) if repeat.is_sequential() => {
            stored.extend(
                traffic(&repeat.body).into_iter().filter(|(_, traffic)| traffic.writes).map(|(memory, _)| memory),
            );
        }
        StmtKind::Store { access, .. } | StmtKind::Atomic { access, .. } => _ = stored.insert(access.memory),
        StmtKind::Load { result, access } if stored.contains(access.memory) => _ = loads.insert(*result),
        _ => {}
    });
    loads
}
