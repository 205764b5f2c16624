//! The queues of a slice: those that it sends to, and the feedback that its phis read.

use super::{Slice, Stages};
use crate::config::tuning::relays::MOST_CLOSE_BITS;
use crate::core::CoreBuilder;
use crate::dataflow::{Feedback, Node};
use crate::plan::relays;
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{Credits, Fifo};

impl<'h> Slice<'_, 'h, '_> {
    pub(super) fn phi(&mut self, cycle: u32, node: &Node, feedback: Feedback) {
        let hw = self.core.hw;
        let previous = node.outputs[0];
        let width = self.core.plan.flow.values.width(previous);
        if self.datapath.registers.contains(&feedback) {
            let register = hw.register("carried", width);
            self.registers.insert(feedback, register);
            self.define(previous, cycle, *register);
        } else {
            let passed = self.interconnect.phi(feedback, width);
            let late = self.datapath.late_phis.as_ref().and_then(|late| late.cycles.get(&feedback).copied());
            let cycle = late.unwrap_or(0);
            let first = self.at(node.inputs[0], cycle);
            passed.ready.drive(self.valid[cycle as usize] & !first);
            self.phis_ready.extend(late.is_none().then(|| first | passed.valid));
            self.define(previous, cycle, passed.data);
        }
    }

    /// Makes a token wait until the words for its late phis are sure to come in time.
    pub(super) fn promise(&mut self) {
        let Some(late) = &self.datapath.late_phis else { return };
        let contexts = self.interconnect.sizes.contexts;
        let cycle = late.promised + Fifo::prompt_latency(contexts) - Fifo::LATENCY;
        let goes_on = self.valid[cycle as usize] & !self.at(late.ends, cycle);
        let promises = Fifo::unchecked("promises", contexts, goes_on, self.core.hw.concat([]));
        let first = self.at(late.first, 0);
        promises.ready.drive(self.valid[0] & !first);
        self.phis_ready.push(first | promises.valid);
    }

    /// Builds the outgoing queues, and returns whether there is room for one more token.
    pub(super) fn send_all(&mut self) -> Wire<'h> {
        let CoreBuilder { hw, plan, config, .. } = *self.core;
        let sends = &self.datapath.sends;
        let mut branches = self.stages.as_ref().map(|stages| stages.output.forked(sends.len()).into_iter());
        let mut rooms: Vec<Wire<'h>> = self.stages.iter().map(Stages::has_room).collect();
        for (&queue, &cycle) in sends {
            let values = plan.regions[self.region].sliced.queues[queue].values.iter();
            let values = values.filter(|&&value| plan.flow.values.width(value) > 0);
            let data = hw.concat(values.map(|&value| self.at(value, cycle)));
            let output = match branches.as_mut().and_then(Iterator::next) {
                Some(branch) => self.interconnect.link(queue, branch.with_data(data)),
                None => {
                    let depth = self.interconnect.sizes.depths[queue];
                    let is_wide = |inner| relays::is_wide(&plan.flow, inner, data.width());
                    let is_spread_out =
                        data.width() > MOST_CLOSE_BITS && relays::serves_large_array(&plan.flow, config, self.region);
                    let fifo = match is_spread_out {
                        _ if plan.flow.inner_loops(self.region).any(is_wide) => Fifo::wide,
                        true if self.interconnect.sizes.is_unhurried => Fifo::wide,
                        true => Fifo::counted,
                        false => Fifo::prompt,
                    };
                    let output = fifo("queue", depth, self.valid[cycle as usize], data);
                    rooms.push(Credits::new(depth, self.valid[0], output.moves()).available);
                    output
                }
            };
            self.interconnect.queues.insert(queue, output);
        }
        hw.all(rooms)
    }
}
