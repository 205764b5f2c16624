//! What a card changes in the template: one loop keeps pace with the transfers, one may run only a share of its
//! range, and banks take the place of AXI4.

use super::Chip;
use crate::dataflow::Head;
use crate::ir::Memory;
use crate::system::card::{Channel, Layout};
use hdl_lib::card::{self, CardProbes, ChannelSpec, Pacer};
use hdl_lib::memory::{Buffer, Bus, MemorySystem};
use hdl_lib::netlist::Wire;
use hdl_lib::parts::Counter;

impl<'h> Chip<'h, '_> {
    /// The pacer, if `head` is the loop that it paces.
    pub(super) fn pacer_of(&mut self, head: Option<&Head>) -> Option<&mut Pacer<'h>> {
        let is_paced = self.plan.card.as_ref().zip(head).is_some_and(|(layout, head)| layout.paces(head));
        self.pacer.as_mut().filter(|_| is_paced)
    }

    /// `counter`, which is at `position` in `head`, held to this FPGA's share.
    pub(super) fn shared(&self, head: &Head, position: usize, counter: Counter<'h>) -> Counter<'h> {
        let is_split = self.plan.card.as_ref().is_some_and(|layout| layout.splits(head));
        let Some(pacer) = self.pacer.as_ref().filter(|_| is_split) else { return counter };
        let ([start, end], step) = (pacer.share(position).map(|end| end.resize(counter.step.width())), counter.step);
        Counter { start, limit: (end - (step << 1)).delayed(1), step, is_single: (start + step).equals(end).delayed(1) }
    }
}

/// `buffers` are those of `memories`. `pulses` are the launch's start and the kernel's finish.
pub(super) fn memory<'h>(
    layout: &Layout,
    bus: Bus,
    pacer: Pacer<'h>,
    pulses: [Wire<'h>; 2],
    memories: &[Memory],
    buffers: Vec<Buffer<'h>>,
) -> (MemorySystem<'h>, Option<CardProbes>) {
    let spec = |channel: &Channel| ChannelSpec {
        name: channel.name.clone(),
        master: memories.iter().position(|&memory| memory == channel.memory).expect("a channel has ports") as u32,
        reads: channel.reads,
        writes: channel.writes,
        has_buffer: channel.has_buffer,
    };
    let specs: Vec<_> = layout.channels.iter().map(spec).collect();
    let buffers = (0..).zip(buffers).map(|(master, buffer)| Buffer { base: buffer.base.like(0), master, ..buffer });
    let (hw, wiring) = (pulses[0].builder(), layout.card.facts().wiring());
    let (memory, probes) = card::build(hw, (wiring, bus), &specs, pacer, pulses, buffers.collect());
    (memory, Some(probes))
}
