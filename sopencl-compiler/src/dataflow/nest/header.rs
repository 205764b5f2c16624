//! What a loop's header can say before its body is laid out.

use super::Nest;
use crate::config::tuning::dataflow::{
    FEWEST_GROUP_SLOTS, GROUP_SLOT_BITS, ITEMS_IN_FLIGHT, LONG_PHASE_ITERATIONS, MOST_GROUP_SLOTS, SLOT_BUDGET_BITS,
    item_slots,
};
use crate::dataflow::body::Inner;
use crate::dataflow::{Header, Issue, TAG_BITS, counters};
use crate::ir::{Counter, Loop, LoopKind, Memory, MemoryKind, StmtKind, Value};

impl<'k> Nest<'_, 'k> {
    pub(super) fn head(&mut self, inner: &Inner<'k>, arrays: &[Memory]) -> Header {
        let repeat = inner.repeat;
        let slots = self.slot_count(repeat, arrays);
        let divergent = self.is_divergent(repeat);
        let most_iterations = self.most_iterations(repeat);
        let flow = &mut self.flow;
        let no = flow.values.bit(false);
        let mut named = |name: &str, width: u32| {
            let value = flow.values.fresh(width);
            flow.values.suggest_name(value, name.into());
            value
        };
        let slot = (!arrays.is_empty()).then(|| named("slot", slots.ilog2()));
        self.slots.extend(
            slot.filter(|_| slots > 1).into_iter().flat_map(|slot| arrays.iter().map(move |&array| (array, slot))),
        );
        Header {
            kind: repeat.kind,
            issue: Issue::Counted,
            counters: repeat.counters.iter().map(|counter| counters::provisional(counter, no)).collect(),
            sums: Vec::new(),
            most_iterations,
            divergent,
            shares_bursts: false,
            has_one_run: self.loops.is_empty() && repeat.counters.len() <= 1,
            described: Vec::new(),
            imports: Vec::new(),
            live: inner.live,
            first: named("first", 1),
            last: named("last", 1),
            ends_run: named("ends_run", 1),
            tag: named("tag", TAG_BITS),
            slot,
            walks: Vec::new(),
        }
    }

    fn most_iterations(&self, repeat: &Loop) -> Option<u64> {
        let least_step = |counter: &Counter| self.facts.addresses.ranges.get(counter.step).min.max(1);
        let lengths = repeat.counters.iter().map(|counter| self.facts.longest(counter).div_ceil(least_step(counter)));
        lengths.reduce(u64::saturating_mul)
    }

    /// Whether `repeat` is two long loops, as for a tile. Two slots then keep both busy.
    fn has_two_long_phases(&self, repeat: &Loop) -> bool {
        let phases = repeat.body.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Loop(phase) => Some(self.most_iterations(phase) >= Some(LONG_PHASE_ITERATIONS)),
            _ => None,
        });
        phases.eq([true; 2])
    }

    /// Whether the instances of `repeat`, which lies in the open loops, can differ in length. A parallel loop around it
    /// is hardly ever empty, whatever its bounds.
    fn is_divergent(&self, repeat: &Loop) -> bool {
        let values = &self.flow.values;
        let is_fixed = |value: Value| values.as_constant(value).is_some() || self.flow.fixed.contains(value);
        let has_one_length = |counter: &Counter| {
            is_fixed(counter.step)
                && (is_fixed(counter.start) && is_fixed(counter.end) || self.facts.constant_distance(counter).is_some())
        };
        let is_even =
            |repeat: &Loop| values.as_constant(repeat.stop) == Some(0) && repeat.counters.iter().all(has_one_length);
        let runs_alike = |outer: &&Loop| is_fixed(outer.guard) && (!outer.is_sequential() || is_even(outer));
        !(is_fixed(repeat.guard) && is_even(repeat) && self.loops.iter().all(runs_alike))
    }

    /// How many copies of its arrays a loop has, which is how many of its iterations can overlap.
    fn slot_count(&self, repeat: &Loop, arrays: &[Memory]) -> u32 {
        let group = self.flow.signature.group.map_or(ITEMS_IN_FLIGHT, |sizes| sizes.iter().product());
        let is_tile = |&array: &Memory| self.flow.memories[array].is_local();
        let wanted = match repeat.kind {
            // One tile is filled while the other is read.
            LoopKind::Tiled | LoopKind::Sequential(_) if arrays.iter().any(is_tile) => return 2,
            _ if self.flow.is_sequential_task() => 1,
            LoopKind::Tiled | LoopKind::Sequential(_) => 1,
            LoopKind::Items => item_slots(self.config.lanes),
            LoopKind::Groups if self.has_two_long_phases(repeat) => 2,
            LoopKind::Groups => {
                (ITEMS_IN_FLIGHT * self.config.lanes / group).clamp(FEWEST_GROUP_SLOTS, MOST_GROUP_SLOTS)
            }
        };
        let bits = |&array: &Memory| match self.flow.memories[array].kind {
            MemoryKind::Array { width, length, .. } => u64::from(width) * u64::from(length),
            _ => 0,
        };
        let bits = arrays.iter().map(bits).sum::<u64>().max(1);
        // It takes many work-items to hide a latency, but few groups.
        let budget = if repeat.kind == LoopKind::Groups { GROUP_SLOT_BITS } else { SLOT_BUDGET_BITS };
        let affordable = (budget / bits).max((SLOT_BUDGET_BITS / bits).min(2));
        1 << affordable.clamp(1, wanted.into()).ilog2()
    }
}
