//! Loads that share a cache with fewer copies of its data than there are loads.
//!
//! Each port of a read cache costs a copy of the data, which is wasted on a port that needs a new line only every
//! few cycles. Here each port is a plain load port, which keeps its last lines and fetches only new ones. A few such
//! ports take turns on each port of the cache. This also serves windows that are too wide for the cache's banks.
//!
//! ```text
//! load port ─┬─ arbiter ─▶ port 0 ┐
//! load port ─┘                    ├ read cache ─▶ fetches
//! load port ─── arbiter ─▶ port 1 ┘
//! ```
//!
//! **Ports.** Load ports on one side, and the ports of a cache on the other. The load ports on one copy get one line a
//! cycle among them.
//!
//! **Invariant.** A port of the cache answers in order, so a queue of the arbiter's choices tells whose line is next. A
//! load port has room for each line that it fetches, so answers are always taken, and one that stalls does not block
//! the others on its copy.

use super::queue_depth;
use crate::memory::lines::{Arrivals, Fetches};
use crate::memory::load::{self, Stale};
use crate::memory::plumbing::{Arbiter, skid};
use crate::memory::spec::{MemoryPort, PortKind};
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo, Stream};
use crate::tuning::cache::QUEUED_FETCHES;

/// At most `copies` ports for a cache, which ask for the lines of `ports`.
pub fn ports<'h>(
    ports: &[MemoryPort<'h>],
    base: Wire<'h>,
    line_bytes: u32,
    copies: usize,
    clear: Wire<'h>,
) -> Vec<MemoryPort<'h>> {
    let in_flight = queue_depth(ports.iter().map(|port| port.in_flight).max().unwrap_or(1));
    let group = |copy: usize| {
        let members = ports.iter().skip(copy).step_by(copies);
        let members: Vec<_> =
            members.map(|port| load::build(port, base, line_bytes, Stale::all(clear)).fetches).collect();
        base.builder().module("turns", "Lets ports take turns on one copy.", || line_port(&members, in_flight))
    };
    (0..copies.min(ports.len())).map(group).collect()
}

/// A port whose elements are the lines that `members` fetch.
fn line_port<'h>(members: &[Fetches<'h>], in_flight: u32) -> MemoryPort<'h> {
    let Arrivals { data, .. } = members[0].arrivals;
    let hw = data.builder();
    let line_bits = data.width();
    let streams: Vec<_> = members.iter().map(|member| Fifo::buffer("fetches", QUEUED_FETCHES, member.lines)).collect();
    let room = hw.forward(1);
    let turn = Arbiter::new(&streams, *room);
    let line = turn.select(streams.iter().map(|lines| lines.data));
    let (head, has_room) = skid(turn.grants, line);

    let (responses, answers) = Stream::pending(hw, line_bits);
    answers.ready.drive(hw.bit(true));
    let order = Fifo::unchecked("order", in_flight, turn.grants, turn.index);
    order.ready.drive(answers.valid);
    room.drive(has_room & Credits::new(in_flight, turn.grants, answers.valid).available);
    let arrived = answers.valid.delayed_state(1);
    let who = order.data.delayed(1);
    let data = answers.data.delayed(1);
    for (index, member) in (0..).zip(members) {
        member.arrivals.drive(arrived & who.is(index), data);
    }
    MemoryPort {
        name: "lines".into(),
        kind: PortKind::Load { follows_stores: false },
        element_bytes: line_bits / 8,
        elements: 1,
        index_bits: line.width(),
        in_flight,
        is_urgent: false,
        requests: head.with_data(hw.concat([head.data, hw.bit(true)])),
        responses,
    }
}
