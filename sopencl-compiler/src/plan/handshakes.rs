//! Chooses how each scheduled slice waits for what is around it.
//!
//! A slice that never stalls needs a FIFO behind it, with room for all that is in its pipeline. That is more than most
//! short slices cost themselves. Those stall instead, as the enables of their registers are free.
//!
//! A phi that reads a FIFO could take its word as the token is admitted. But then the recurrence would include all that
//! the slice does before it needs the word, and so many more instances would have to take turns.

use super::datapath::{Context, Datapath, LatePhis};
use super::relays::is_unhurried;
use crate::config::tuning::queues::{MOST_STALLED_BITS, MOST_STALLING_MHZ, MOST_STALLING_STAGES};
use crate::dataflow::{BackEdgeInputs, LAUNCH, Node, NodeKind};
use crate::ir::{Operator, Value};
use std::collections::{BTreeMap, HashMap};

impl Context<'_> {
    pub fn choose_handshakes(&self, part: usize, datapath: &mut Datapath) {
        match self.stalling_stages(part, datapath) {
            Some(stages) => {
                log::debug!("{}: slice {part} stalls, in {stages} stages", self.flow.regions[self.region].site);
                datapath.sends.values_mut().for_each(|cycle| *cycle = stages);
                datapath.stalls = true;
            }
            None => datapath.late_phis = self.late_phis(datapath),
        }
    }

    fn nodes(&self) -> &[Node] {
        &self.flow.regions[self.region].nodes
    }

    /// The stages that the slice would have if it stalled, with all that it sends in the registers of the last.
    fn stalling_stages(&self, part: usize, datapath: &Datapath) -> Option<u32> {
        let values = &self.flow.values;
        let queues = self.sliced.inputs(part).chain(self.sliced.outputs(part));
        let mut bits: u32 = queues.flat_map(|(_, queue)| &queue.values).map(|&value| values.width(value)).sum();
        let mut stages = datapath.depth();
        for step in &datapath.steps {
            let node = &self.nodes()[step.node];
            match node.kind {
                NodeKind::Array { .. } | NodeKind::Buffer(_) => return None,
                NodeKind::Apply(_) if self.timings.of(values, node).latency > 0 => return None,
                NodeKind::Apply(operator) if operator.is_wiring() => {}
                NodeKind::Apply(_) | NodeKind::Phi(_) => {
                    bits += values.width(node.outputs[0]);
                    stages = stages.max(step.cycle + 1);
                }
                _ => {}
            }
        }
        let has_own_units = datapath.ii == 1 && datapath.units.is_empty() && datapath.loans.is_empty();
        let is_short = stages <= MOST_STALLING_STAGES || is_unhurried(self.flow, self.config, self.region);
        let is_small = is_short && bits <= MOST_STALLED_BITS;
        let pays = self.region != LAUNCH && !datapath.sends.is_empty() && self.config.clock_mhz <= MOST_STALLING_MHZ;
        (has_own_units && is_small && pays).then_some(stages)
    }

    /// For the feedback FIFOs that begin and end in this slice. They all have the same flags.
    fn late_phis(&self, datapath: &Datapath) -> Option<LatePhis> {
        // The first cycle in which each value is read. A shared unit takes its operands before its step.
        let mut needed: HashMap<Value, u32> = HashMap::new();
        let mut read = |value: Value, cycle: u32| {
            needed.entry(value).and_modify(|first| *first = cycle.min(*first)).or_insert(cycle);
        };
        for step in &datapath.steps {
            let cycle = if step.binding.is_some() { 0 } else { step.cycle };
            self.nodes()[step.node].uses().for_each(|value| read(value, cycle));
        }
        for (&queue, &cycle) in &datapath.sends {
            self.sliced.queues[queue].values.iter().for_each(|&value| read(value, cycle));
        }

        let mut phis = HashMap::new();
        let mut late: Option<LatePhis> = None;
        for step in &datapath.steps {
            let node = &self.nodes()[step.node];
            match node.kind {
                NodeKind::Phi(feedback) if !datapath.registers.contains(&feedback) => _ = phis.insert(feedback, node),
                NodeKind::BackEdge(feedback) if phis.contains_key(&feedback) => {
                    let phi = phis[&feedback];
                    let Some(&cycle) = needed.get(&phi.outputs[0]) else { continue };
                    let ends = BackEdgeInputs::of(&node.inputs).ends;
                    let late = late.get_or_insert(LatePhis {
                        cycles: BTreeMap::new(),
                        promised: 1,
                        first: phi.inputs[0],
                        ends,
                    });
                    if late.ends == ends && cycle <= step.cycle {
                        late.cycles.insert(feedback, cycle);
                        late.promised = late.promised.max(step.cycle - cycle);
                    }
                }
                _ => {}
            }
        }
        let mut late = late.filter(|late| late.cycles.values().any(|&cycle| cycle > 0))?;
        if let Some(step) = datapath.steps.iter().find(|step| self.nodes()[step.node].outputs.contains(&late.ends)) {
            let is_at_once = step.binding.is_none() && self.nodes()[step.node].kind == NodeKind::Apply(Operator::Or);
            late.promised = late.promised.max(is_at_once.then_some(step.cycle + 1)?);
        }
        let is_sooner = |step: &super::Step| match self.nodes()[step.node].kind {
            NodeKind::BackEdge(feedback) => late.cycles.contains_key(&feedback) && late.promised < step.cycle,
            _ => false,
        };
        datapath.steps.iter().any(is_sooner).then_some(late)
    }
}
