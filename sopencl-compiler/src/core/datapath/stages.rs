//! The stages of a slice that stalls.
//!
//! A stage takes the token before it when it is empty, or, unless its loop is unhurried, when its own token leaves. The
//! last offers its token to all outgoing queues. A token has its effects as it arrives in a stage, so they come from
//! registers and happen once.
//!
//! A token waits only for the queues, or for an older token of the slice. Nothing that an older token needs can wait
//! for a younger one, so a stall cannot close a cycle of waits.

use crate::core::interconnect::Interconnect;
use hdl_lib::netlist::Wire;
use hdl_lib::parts::Stream;

pub(super) struct Stages<'h> {
    admits: Wire<'h>,
    /// What is offered to each stage. The first has the admissions.
    offers: Vec<Stream<'h>>,
    /// The token in the last stage, without data.
    pub output: Stream<'h>,
}

impl<'h> Stages<'h> {
    pub fn new(admits: Wire<'h>, count: u32, interconnect: &Interconnect<'h>) -> Self {
        let mut output = Stream::new(admits, admits.builder().concat([]));
        let mut stage = |_| {
            let next = interconnect.stage(output);
            std::mem::replace(&mut output, next)
        };
        Self { admits, offers: (0..count).map(&mut stage).collect(), output }
    }

    pub fn has_room(&self) -> Wire<'h> {
        *self.offers[0].ready
    }

    /// For each cycle of the schedule, whether a token has just reached it.
    pub fn arrivals(&self) -> Vec<Wire<'h>> {
        std::iter::once(self.admits).chain(self.offers.iter().map(|offer| offer.moves().delayed_state(1))).collect()
    }

    /// Whether a token leaves `cycle`.
    pub fn leaves(&self, cycle: u32) -> Wire<'h> {
        self.offers.get(cycle as usize).unwrap_or(&self.output).moves()
    }

    /// Takes `wire` along with the token in `cycle` to the next.
    pub fn keep(&self, cycle: u32, wire: Wire<'h>) -> Wire<'h> {
        if wire.as_constant().is_some() {
            return wire;
        }
        wire.builder().register("held", wire.width()).set_when(*self.offers[cycle as usize].ready, wire)
    }
}
