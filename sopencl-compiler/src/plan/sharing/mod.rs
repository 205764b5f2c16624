//! Decides which operations of a region take turns on a functional unit, where the interval leaves room for that.
//!
//! Each slice is first scheduled with only the sharing that the unit limits demand. More is kept only if it saves
//! area and the slice still meets its interval.

mod binder;
mod pool;
mod unit;

pub(super) use binder::{Binder, saving};
pub(super) use pool::lend;
pub use pool::{Loan, Loans};
pub use unit::{Cast, SharedUnit, Source, Turn, UnitInput};

use super::cluster;
use super::datapath::{Context, Datapath};
use crate::config::tuning::sharing::{LEAST_UNASKED_SAVING, LONGEST_IDLE_II};
use crate::dataflow::{NodeKind, recurrences};
use crate::ir::Operator;
use crate::slice::Part;
use std::collections::{BTreeMap, BTreeSet};

/// Schedules every slice of a region, by part.
pub(super) fn datapaths(context: &Context<'_>) -> BTreeMap<usize, Datapath> {
    let slices = context.sliced.parts.iter().enumerate().filter_map(|(part, data)| match data {
        Part::Slice { nodes, .. } => Some((part, &nodes[..])),
        Part::Server { .. } => None,
    });
    let sharer = Sharer { context, slices: slices.collect() };
    let plain: BTreeMap<usize, Datapath> = sharer.slices.keys().map(|&part| (part, sharer.plain(part))).collect();
    let room = sharer.room(&plain);
    if room == 1 {
        return plain;
    }
    let recurrent = recurrences(&context.flow.regions[context.region].nodes).flatten().collect();
    plain.into_iter().map(|(part, plain)| (part, sharer.share(part, plain, room, &recurrent))).collect()
}

struct Sharer<'a> {
    context: &'a Context<'a>,
    slices: BTreeMap<usize, &'a [usize]>,
}

impl Sharer<'_> {
    fn binder(&self, ii: u32) -> Binder<'_> {
        let Context { flow, region, timings, .. } = *self.context;
        Binder { values: &flow.values, nodes: &flow.regions[region].nodes, timings, ii: ii as usize }
    }

    fn plain(&self, part: usize) -> Datapath {
        let members = self.slices[&part];
        let binder = self.binder(self.context.target_ii());
        self.context.schedule(part, members, binder.within_limits(members, &self.context.config.unit_limits))
    }

    /// The interval that the slices can have at no cost in throughput.
    fn room(&self, plain: &BTreeMap<usize, Datapath>) -> u32 {
        let Context { flow, region, .. } = *self.context;
        let data = &flow.regions[region];
        let makes_round_trip = |kind: &NodeKind| match kind {
            NodeKind::BackEdge(feedback) => !plain.values().any(|datapath| datapath.registers.contains(feedback)),
            _ => matches!(kind, NodeKind::Gate { .. } | NodeKind::ExitCondition),
        };
        // A round trip through FIFOs turns any added latency into cycles.
        if data.nodes.iter().any(|node| makes_round_trip(&node.kind)) && self.context.config.unit_limits.is_empty() {
            return self.context.target_ii();
        }
        let idle_ii = flow.idle_cycles(region).min(LONGEST_IDLE_II.into()) as u32;
        plain.values().map(|datapath| datapath.ii).fold(idle_ii, u32::max)
    }

    /// `plain`, or a smaller datapath whose interval is within `room`.
    fn share(&self, part: usize, plain: Datapath, room: u32, recurrent: &BTreeSet<usize>) -> Datapath {
        let members = self.slices[&part];
        let binder = self.binder(room);
        let is_asked_for = self.context.target_ii() > 1;
        let bound: BTreeSet<usize> = plain.units.iter().flat_map(SharedUnit::nodes).collect();
        let is_free =
            |at: usize| self.context.sliced.admission[at].is_none() && !self.context.is_serial(&binder.nodes[at]);
        let can_share = |&at: &usize| binder.kind(at).is_some() && is_free(at);
        let all: BTreeSet<usize> = members.iter().copied().filter(|at| !bound.contains(at) && can_share(at)).collect();
        // A multiplexer lengthens a recurrence, which may have no cycle to spare.
        let outside_recurrences = &all - recurrent;
        let attempts = [(is_asked_for && all != outside_recurrences).then_some(all), Some(outside_recurrences)];
        for free in attempts.into_iter().flatten() {
            let single = binder.single_operators(&free);
            let clustered = self.context.config.clustering.then(|| cluster::cluster(&binder, members, &free, &single));
            for mut units in clustered.flatten().into_iter().chain([single]) {
                if saving(&units) >= if is_asked_for { 1 } else { LEAST_UNASKED_SAVING } {
                    units.extend(plain.units.iter().cloned());
                    let shared = self.context.schedule(part, members, units);
                    if shared.ii <= room.max(plain.ii) {
                        let site = self.context.flow.regions[self.context.region].site;
                        let (count, luts) = (shared.units.len(), saving(&shared.units));
                        log::debug!(
                            "{site}: slice {part} shares {count} functional units at II {}, and saves {luts} LUTs",
                            shared.ii
                        );
                        return shared;
                    }
                }
            }
        }
        plain
    }
}

/// The operator of the unit that `operator` takes its turns on: a subtraction flips a sign, and adds. Magnitudes are
/// only added where their signs are clear, so any adder serves.
fn shared_as(operator: Operator) -> Operator {
    if matches!(operator, Operator::FloatSub | Operator::FloatAddMagnitudes) { Operator::FloatAdd } else { operator }
}
