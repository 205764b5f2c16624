//! What an iteration asks of the bus and of the ordering points, each of which moves a line in a cycle.

use super::{Cause, Cycles, Limit};
use crate::Config;
use crate::config::tuning::report::MISS_CYCLES;
use crate::dataflow::{Action, BufferAccess, Issue, NodeKind, Region, Route};
use crate::ir::{Memory, Value};
use crate::plan::Plan;
use hdl_lib::memory::Service;
use std::collections::{BTreeMap, HashSet};

pub(super) fn limits(plan: &Plan, config: &Config, region: Region, follows_data: &HashSet<Value>) -> Vec<Limit> {
    let data = &plan.flow.regions[region];
    let is_interleaved = data.head.as_ref().is_some_and(|head| head.issue == Issue::Interleaved);
    let line_bytes = config.bus_bits / 8;
    let mut walks: BTreeMap<usize, Cycles> = BTreeMap::new();
    let mut turns: BTreeMap<Memory, Cycles> = BTreeMap::new();
    let mut misses: BTreeMap<Memory, Cycles> = BTreeMap::new();
    let [mut reads, mut writes] = [Cycles::default(); 2];
    let add = |sum: &mut Cycles, more| *sum = *sum + more;
    for node in &data.nodes {
        let NodeKind::Buffer(port) = node.kind else { continue };
        let service = plan.services[&port.memory];
        let mut lines = lines(&port, line_bytes);
        if is_interleaved && matches!(port.route, Route::OnDemand(_)) {
            // The next iteration is of another instance, which may be anywhere.
            lines = Cycles { least: 0.0, most: lines.most.max(1.0) };
        }
        // Of the inputs, only the enables have one bit.
        let is_conditional = node.inputs.iter().any(|it| plan.flow.values.width(*it) == 1 && follows_data.contains(it));
        let share = if is_conditional { Cycles::between(0, 1) } else { Cycles::exactly(1) };
        lines = lines * share;
        match (port.route, service, port.action) {
            (Route::Tap { walk, .. }, ..) => {
                let longest = walks.entry(walk).or_default();
                *longest = longest.max(lines);
            }
            (_, Service::Once | Service::Preloaded { .. } | Service::Register, _) => {}
            (Route::OnDemand(_), Service::Ordered { .. } | Service::Scattered { .. }, action) => {
                // A load keeps the line that it had.
                let own = if action == Action::Read { lines } else { lines.max(share) };
                add(turns.entry(port.memory).or_default(), own);
                if may_miss(plan, &port) {
                    let most = misses.entry(port.memory).or_default();
                    *most = most.max(lines.or_none() * Cycles::exactly(MISS_CYCLES));
                }
            }
            (Route::OnDemand(_), Service::Cached { .. } | Service::BlockCached { .. }, Action::Read) => {
                if may_miss(plan, &port) {
                    add(misses.entry(port.memory).or_default(), lines.or_none());
                }
            }
            (.., Action::Read) => add(&mut reads, lines),
            _ => add(&mut writes, lines),
        }
    }
    walks.into_values().for_each(|lines| add(&mut reads, lines));

    let sharers = Cycles::exactly(if config.master_per_unit { 1 } else { config.compute_units });
    let bus = [(reads, false), (writes, true)].map(|(lines, writes)| (lines * sharers, Cause::Bus { writes }));
    // A card has banks in the place of a bus.
    let bus = bus.into_iter().filter(|_| config.on_card.card.is_none());
    let turns =
        turns.into_iter().map(|(memory, turns)| (turns * Cycles::exactly(config.compute_units), Cause::Turns(memory)));
    let misses = misses.into_iter().map(|(memory, cycles)| (cycles * sharers, Cause::Misses(memory)));
    bus.chain(turns).chain(misses).map(|(cycles, cause)| Limit { cycles, cause }).collect()
}

/// The new lines that `port` comes to in an iteration.
pub(super) fn lines(port: &BufferAccess, line_bytes: u32) -> Cycles {
    let window = f64::from(port.elements * port.element_bits / 8) / f64::from(line_bytes);
    match port.stride {
        Some(stride) => Cycles::exactly((stride.unsigned_abs() as f64 / f64::from(line_bytes)).min(window.ceil())),
        None if matches!(port.route, Route::Cursor { .. }) => Cycles::between(0, window),
        None => Cycles::between(0, window.ceil()),
    }
}

/// Whether `port` moves, in more than its buffer's cache holds.
pub(super) fn may_miss(plan: &Plan, port: &BufferAccess) -> bool {
    let held = plan.cached_bytes(port.memory);
    port.stride != Some(0) && held.is_some_and(|held| plan.flow.reach(port) > u64::from(held))
}

impl Plan {
    /// The size of a buffer's cache, if it has one.
    pub fn cached_bytes(&self, buffer: Memory) -> Option<u32> {
        match self.services[&buffer] {
            Service::Cached { bytes, .. } | Service::Ordered { bytes, .. } | Service::Scattered { bytes } => {
                Some(bytes)
            }
            Service::BlockCached { blocks, .. } => Some(blocks.bytes),
            _ => None,
        }
    }
}
