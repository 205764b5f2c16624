//! Copies of a work-group's hardware, to which one sequencer deals the groups in turn.
//!
//! Groups are independent, so any copy may run any of them. Dealing strictly in turn needs no arbiter, and tells a card
//! which copy has which group. The launch ends when the last group is dealt and no copy has one open: each counts the
//! groups that it took against those that it retired.

use super::CoreBuilder;
use super::element::Tokens;
use super::interconnect::Interconnect;
use crate::config::tuning::queues::WAITING_GROUPS;
use crate::dataflow::{EndInputs, Header, Region};
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{Credits, Fifo, Stream};

/// More groups than a compute unit can hold.
const MOST_GROUPS: u32 = 1 << 10;

impl<'h> CoreBuilder<'h, '_> {
    /// Ends the instance in `dealer` once every group is dealt and done.
    pub(super) fn compute_units(
        &mut self,
        region: Region,
        head: &Header,
        groups: Tokens<'h>,
        dealer: &Interconnect<'h>,
    ) {
        let hw = self.hw;
        let count = self.config.compute_units;
        let (values, wires): (Vec<_>, Vec<_>) = groups.values.into_iter().unzip();
        let is_last = wires[values.iter().position(|&value| value == head.last).expect("a token says if it is last")];
        let turn = hw.state("turn", hdl_lib::bits_for(u64::from(count) - 1), 0);
        let (mut ready, mut busy): (Vec<Wire<'h>>, Vec<Wire<'h>>) = Default::default();
        for unit in 0..count {
            let offer = Stream::new(groups.stream.valid & turn.is(unit.into()), hw.concat(wires.iter().copied()));
            ready.push(*offer.ready);
            self.compute_unit = unit;
            busy.push(hw.module("compute_unit", "", || {
                let stream = Fifo::buffer("groups", WAITING_GROUPS, offer);
                let (interconnect, results) = Interconnect::new(hw, self.plan, region);
                results.ready.drive(hw.bit(true));
                let is_busy = Credits::new(MOST_GROUPS, offer.moves(), *interconnect.retires).taken.any_set();
                let around = std::mem::take(&mut self.array_ports);
                self.body(region, Tokens { stream, values: self.unpack(&values, stream.data) }, interconnect, is_busy);
                std::mem::replace(&mut self.array_ports, around).arbitrate(hw);
                is_busy
            }));
        }
        self.compute_unit = 0;
        groups.stream.ready.drive(turn.pick(&ready));
        let deals = groups.stream.moves();
        turn.set_when(deals, (is_last | turn.is(u64::from(count) - 1)).mux(turn.like(0), *turn + 1));
        let all_dealt = hw.state("all_dealt", 1, 0);
        let is_done = *all_dealt & !hw.any(busy);
        all_dealt.set(deals & is_last | *all_dealt & !is_done);
        dealer.finish(is_done, EndInputs { ends: hw.bit(true), tag: hw.bit(false), results: &[] });
    }
}
