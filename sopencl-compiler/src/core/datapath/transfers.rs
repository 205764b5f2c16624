//! A slice's operations on channels, which take place while a token waits to be admitted.
//!
//! They take turns in the order of the program, as many in one cycle as can go on. Each has its effect as soon as its
//! turn comes, and a flag remembers that until the token is admitted. So one that waits never holds back an earlier one,
//! and older tokens drain from the pipeline meanwhile. Two on one end of a channel take a cycle each, but only when both
//! happen.
//!
//! The last receive on a channel leaves its item at the head until the admission, which saves a register and a
//! multiplexer. The head is a place more than the channel's depth, so no sender can tell.

use super::Slice;
use crate::core::{Access, Ends};
use crate::dataflow::{Node, NodeKind, Operation, TransferInputs};
use crate::ir::ChannelOp;
use hdl_lib::netlist::{Forward, Wire};
use std::collections::HashMap;

pub(super) struct Turns<'h> {
    /// The operations that are yet to be built, the last first.
    later: Vec<Operation>,
    /// A token is on offer, and all that its operations read is there.
    is_settled: Forward<'h>,
    /// All operations so far have happened, or can in this cycle.
    pub are_served: Wire<'h>,
    /// For each end so far, an operation on it, and whether any is about to change it.
    changes: HashMap<usize, Vec<(Operation, Wire<'h>)>>,
}

impl<'h> Turns<'h> {
    pub fn new<'n>(is_settled: Forward<'h>, nodes: impl DoubleEndedIterator<Item = &'n Node>) -> Self {
        let later = nodes.rev().filter_map(Node::operation).collect();
        Self { later, is_settled, are_served: is_settled.builder().bit(true), changes: HashMap::new() }
    }

    /// Whether `operation`, which is next, has its effect or takes its result before the token is admitted.
    fn is_early(&self, operation: Operation, ends: &Ends<'_>) -> bool {
        let mut rivals =
            self.later.iter().filter(|later| later.conflicts_with(operation) || ends.start == Some(later.channel));
        match operation.op {
            // A later one may start the task that reads on.
            _ if ends.is_handed_on => !self.later.is_empty(),
            ChannelOp::Recv => rivals.next().is_some(),
            // The head stays unless a later operation changes it early.
            ChannelOp::Peek => rivals.enumerate().any(|(from_last, it)| match it.op {
                ChannelOp::Peek => false,
                ChannelOp::Recv => from_last > 0,
                _ => true,
            }),
            _ => !self.later.is_empty(),
        }
    }
}

impl<'h> Slice<'_, 'h, '_> {
    pub(super) fn transfer(&mut self, node: &Node, operation: Operation, inputs: TransferInputs<'_, Wire<'h>>) {
        let (hw, admits) = (self.core.hw, self.valid[0]);
        let Operation { op, channel, .. } = operation;
        let ends @ &Ends { ref name, status, .. } = &self.core.channels[channel];
        self.turns.later.pop();
        let done = self.turns.is_early(operation, ends).then(|| hw.state("is_done", 1, 0));
        let is_pending = inputs.enable & !done.map_or(hw.bit(false), |done| *done);

        let changes = self.turns.changes.entry(channel).or_default();
        let is_behind = hw.any(changes.iter().filter(|(it, _)| it.conflicts_with(operation)).map(|&(_, wire)| wire));
        if op != ChannelOp::Peek {
            changes.retain(|(it, _)| it.op.end() != op.end());
            changes.push((operation, is_behind | is_pending));
        }
        let can_go = match op {
            ChannelOp::Send => status.has_room,
            ChannelOp::Recv | ChannelOp::Peek => status.can_read,
            ChannelOp::Open => status.is_idle,
            _ => hw.bit(true),
        };
        let is_next = *self.turns.is_settled & self.turns.are_served & is_pending & !is_behind;
        let happens = if done.is_some() { is_next & can_go } else { admits & inputs.enable };
        self.turns.are_served = self.turns.are_served & (!is_pending | can_go & !is_behind);

        let mut seen = hw.concat([status.has_item, status.item]);
        if let Some(done) = done {
            done.set(!admits & (*done | happens));
            if op.reads() {
                seen = done.mux(hw.register("held", seen.width()).set_when(!*done, seen), seen);
            }
        }
        let results = seen.split(node.outputs.iter().map(|&value| self.core.plan.flow.values.width(value)));
        node.outputs.iter().zip(results).for_each(|(&value, wire)| self.define(value, 0, wire));

        let (item, waits) = (hw.concat(inputs.words.iter().copied()), is_next & !can_go);
        self.interconnect.stalls.held_by_channel(op, name, node.site, waits);
        self.core.accesses.push(Access { channel, op, site: node.site, happens, item, waits });
    }

    /// Lets the operations begin once the carried values that they read are there.
    pub(super) fn settle(&self, nodes: &[Node], members: &[Option<u32>]) {
        let steps = || self.datapath.steps.iter().map(|step| (step, &nodes[step.node].kind));
        let read = Vec::from_iter(steps().filter_map(|(step, kind)| match *kind {
            NodeKind::Phi(feedback) if members[step.node].is_some() => Some(NodeKind::BackEdge(feedback)),
            _ => None,
        }));
        let written = steps().filter(|(_, kind)| read.contains(kind)).map(|(step, _)| step.cycle).max().unwrap_or(0);
        let hw = self.core.hw;
        let is_under_way = hw.any(self.valid[1..=written as usize].iter().copied());
        self.turns.is_settled.drive(self.is_offered & hw.all(self.phis_ready.iter().copied()) & !is_under_way);
    }
}
