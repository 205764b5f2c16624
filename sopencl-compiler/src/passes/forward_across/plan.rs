//! Which accesses of a sequential loop can go through registers.

use crate::analysis::{Dependences, Patterns, Polynomial, Ranges, from_arrays};
use crate::config::tuning::passes::LONGEST_FORWARDING_DISTANCE;
use crate::ir::*;
use cranelift_entity::EntitySet;
use std::collections::BTreeMap;

/// Indices are compared modulo 2³². While strides and offsets stay below this, the distances between the stores that a
/// waiting word sees stay below 2³¹, so stores that seem apart are apart.
const LONGEST_STRIDE: u64 = 1 << 26;
const _: () = assert!((LONGEST_FORWARDING_DISTANCE + 2) * LONGEST_STRIDE <= 1 << 31);

/// A load or a store, and the value that it moves.
#[derive(Clone, Copy)]
pub struct Word<'k> {
    pub access: &'k Access,
    pub value: Value,
}

/// `load` reads what was `stored` this `distance` of iterations earlier.
pub struct Forwarding<'k> {
    pub load: Word<'k>,
    pub stored: Value,
    pub distance: u64,
}

/// What a loop does to one memory.
#[derive(Default)]
struct Traffic<'k> {
    loads: Vec<Word<'k>>,
    stores: Vec<Word<'k>>,
    has_atomic: bool,
    is_in_inner_loop: bool,
}

/// Gives nothing for a loop that holds a loop over work-items, as those do not run in order.
fn traffic(repeat: &Loop) -> Option<BTreeMap<Memory, Traffic<'_>>> {
    let mut memories = BTreeMap::<Memory, Traffic>::new();
    let mut is_in_order = true;
    for outer in &repeat.body {
        walk(std::slice::from_ref(outer), &mut |stmt| {
            is_in_order &= !matches!(&stmt.kind, StmtKind::Loop(inner) if !inner.is_sequential());
            let Some((access, value)) = stmt.kind.access().zip(stmt.kind.accessed_value()) else { return };
            let traffic = memories.entry(access.memory).or_default();
            traffic.is_in_inner_loop |= !std::ptr::eq(stmt, outer);
            match stmt.kind {
                StmtKind::Load { .. } => traffic.loads.push(Word { access, value }),
                StmtKind::Store { .. } => traffic.stores.push(Word { access, value }),
                _ => traffic.has_atomic = true,
            }
        });
    }
    is_in_order.then_some(memories)
}

pub struct Planner<'k> {
    values: &'k Values,
    patterns: Patterns<'k>,
    from_arrays: EntitySet<Value>,
}

impl<'k> Planner<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        let patterns = Patterns::of(kernel, &Ranges::of(kernel));
        Self { values: &kernel.values, patterns, from_arrays: from_arrays(kernel) }
    }

    /// For the last loop of `nest`.
    pub fn plan(&self, nest: &[&'k Loop]) -> Vec<Forwarding<'k>> {
        let repeat = nest[nest.len() - 1];
        let mut plan = Vec::new();
        for traffic in traffic(repeat).unwrap_or_default().values() {
            let all = [&traffic.stores[..], &traffic.loads].concat();
            let is_plain = |word: &Word| {
                self.values.width(word.value) == self.values.width(all[0].value)
                    && !word.access.depends_on(&self.from_arrays)
            };
            if traffic.stores.is_empty() || traffic.has_atomic || !all.iter().all(is_plain) {
                continue;
            }
            plan.extend(self.forwardings(nest, traffic).unwrap_or_default());
        }
        plan
    }

    fn place(&self, word: Word) -> Polynomial {
        self.patterns.index(word.access.memory, word.access.index, self.values.width(word.value))
    }

    /// The loads that trail a store, where all stores move together by a constant stride and never meet.
    fn forwardings(&self, nest: &[&Loop], traffic: &Traffic<'k>) -> Option<Vec<Forwarding<'k>>> {
        let repeat = nest.last().filter(|repeat| !repeat.counters.is_empty() && !traffic.is_in_inner_loop)?;
        let first = self.place(traffic.stores[0]);
        let is_short = |stride: &i64| (1..LONGEST_STRIDE).contains(&stride.unsigned_abs());
        let stride = self.patterns.constant_stride(&first, nest).filter(is_short)?;
        // Accesses can meet only if their offsets leave the same remainder.
        let mut stores = BTreeMap::new();
        for &store in &traffic.stores {
            let offset =
                first.distance_to(&self.place(store)).filter(|offset| offset.unsigned_abs() < LONGEST_STRIDE)?;
            stores.insert(offset.rem_euclid(stride), (store, offset)).is_none().then_some(())?;
        }
        let unpredictable = unpredictable(repeat);
        let forwarding = |&load: &Word<'k>| {
            let offset = first.distance_to(&self.place(load))?;
            let (store, ahead) = stores.get(&offset.rem_euclid(stride))?;
            let distance = u64::try_from(ahead.checked_sub(offset)?.checked_div(stride)?).ok()?;
            // The store must happen in every iteration, and the first loads must be possible before the loop.
            let is_sure =
                self.values.as_constant(store.access.guard) == Some(1) && !load.access.depends_on(&unpredictable);
            (is_sure && (1..=LONGEST_FORWARDING_DISTANCE).contains(&distance)).then_some(Forwarding {
                load,
                stored: store.value,
                distance,
            })
        };
        Some(traffic.loads.iter().filter_map(forwarding).collect())
    }
}

/// The values of a loop that cannot be computed ahead of it, as they need more than its index and earlier values.
fn unpredictable(repeat: &Loop) -> EntitySet<Value> {
    let mut dependences = Dependences::default();
    let mut seeds = repeat.currents().collect::<Vec<_>>();
    for stmt in &repeat.body {
        match stmt.kind {
            StmtKind::Let { .. } => dependences.add(&stmt.kind),
            _ => stmt.kind.for_each_result(|&result| seeds.push(result)),
        }
    }
    dependences.reach(seeds)
}
