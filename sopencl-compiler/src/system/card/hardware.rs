//! The system on a card: banks take the place of AXI4, one loop keeps pace with the transfers, and one may run only
//! this FPGA's share of its range.

use super::{Channel, Layout};
use crate::core::{Admitted, FlowControl};
use crate::dataflow::Header;
use crate::system::{Demand, Kind};
use hdl_lib::card::{self, CardProbes, ChannelSpec, Pacer, Pulses};
use hdl_lib::memory::{Buffer, MemorySystem, Tenant};
use hdl_lib::netlist::{Builder, Wire};
use hdl_lib::parts::{Counter, Stream};

pub(in crate::system) struct OnCard<'h, 'l> {
    layout: &'l Layout,
    pacer: Pacer<'h>,
}

impl<'h, 'l> OnCard<'h, 'l> {
    pub fn new(hw: &'h Builder, layout: &'l Layout) -> Self {
        Self { layout, pacer: Pacer::new(hw) }
    }
}

impl<'h> FlowControl<'h> for OnCard<'h, '_> {
    fn range(&self, header: &Header, position: usize, counter: Counter<'h>) -> Counter<'h> {
        if !self.layout.splits(header) {
            return counter;
        }
        let step = counter.step;
        let share = self.pacer.share(position);
        let [start, end] = [share.start, share.end].map(|end| end.resize(step.width()));
        let limit = (end - (step << 1)).delayed(1);
        Counter { start, limit, step, is_single: (start + step).equals(end).delayed(1), counts_ahead: false }
    }

    fn admit(&self, header: &Header, iterations: Stream<'h>) -> Option<Admitted<'h>> {
        let admitted = || Admitted { iterations: self.pacer.admit(iterations), waits_for: "the card's link" };
        self.layout.paces(header).then(admitted)
    }

    fn retire(&mut self, header: &Header, retires: Wire<'h>) {
        if self.layout.paces(header) {
            self.pacer.add_compute_unit(retires);
        }
    }
}

impl<'h> Kind<'h> for OnCard<'h, '_> {
    /// The core starts when a descriptor says so, which is after the staged inputs have arrived.
    fn start(&self, _launch: Wire<'h>) -> Wire<'h> {
        self.pacer.start()
    }

    fn serve(self, demand: Demand<'h, '_>) -> (MemorySystem<'h>, Option<CardProbes>) {
        let Demand { bus, launch, mut tenants, memories } = demand;
        let Tenant { finish, buffers, .. } = tenants.remove(0);
        let spec = |channel: &Channel| ChannelSpec {
            name: channel.name.clone(),
            master: memories.iter().position(|&memory| memory == channel.memory).expect("a channel has ports") as u32,
            reads: channel.reads,
            writes: channel.writes,
            has_buffer: channel.has_buffer,
        };
        let specs: Vec<_> = self.layout.channels.iter().map(spec).collect();
        // Each channel places its array in the banks, so addresses count from zero.
        let on_own_master =
            |(master, buffer): (u32, Buffer<'h>)| Buffer { base: buffer.base.like(0), master, ..buffer };
        let buffers = (0..).zip(buffers).map(on_own_master).collect();
        let wiring = self.layout.card.facts().wiring();
        let (memory, probes) =
            card::build(launch.builder(), wiring, bus, &specs, self.pacer, Pulses { launch, finish }, buffers);
        (memory, Some(probes))
    }
}
