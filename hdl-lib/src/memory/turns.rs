//! Long turns on a master: one client and one direction at a time, for as long as that pays.
//!
//! DRAM is fast only while it stays in one row and one direction. So a client keeps the bus while it has bursts ready,
//! up to [`CLIENT_TURN_BEATS`], and reads and writes take turns of up to [`DIRECTION_TURN_BEATS`]. While one direction
//! has the bus, the other's bursts queue up. So the busier the memory is, the longer the turns get.
//!
//! A memory that serves every burst alike, and both directions at once, would only lose by that. It shows itself by taking
//! each address as it is offered. So turns are long only while the memory is *congested*: it has lately kept an address
//! waiting.
//!
//! **Why it cannot deadlock.** A burst is held back only before its grant, when none of it is on the bus. A direction
//! loses its turn once it has no address on its way, and AXI4 lets no slave make an address wait for a burst that was
//! never begun. A turn ends after a bounded number of beats, so nothing starves.

use super::plumbing::{Arbiter, has_waited};
use crate::netlist::{Builder, Forward, Wire};
use crate::parts::Stream;
use crate::tuning::memory::{CLIENT_TURN_BEATS, CONGESTED_CYCLES, DIRECTION_TURN_BEATS, PREFETCH_BACKLOG_BEATS};

/// What the reads or the writes of a master say and hear about their turn.
#[derive(Clone, Copy)]
pub struct Direction<'h> {
    /// A client has a burst, and there is room for it.
    pub wants: Forward<'h>,
    /// A granted burst's address has not been taken yet.
    pub is_sending: Forward<'h>,
    /// The slave keeps an address waiting.
    pub is_stalled: Forward<'h>,
    /// A burst was granted in the cycle before, of `more` beats and one.
    pub granted: Forward<'h>,
    pub more: Forward<'h>,
    /// Bursts may be granted. It comes from a register.
    pub is_open: Wire<'h>,
    /// The memory has lately kept an address waiting. It comes from a register.
    pub is_congested: Wire<'h>,
}

/// The reads and the writes of one master. They take turns only if it `has_both`.
pub fn directions(hw: &Builder, more_bits: u32, has_both: bool) -> [Direction<'_>; 2] {
    let is_open = [hw.forward(1), hw.forward(1)];
    let is_congested = hw.forward(1);
    let directions = is_open.map(|is_open| {
        let [wants, is_sending, is_stalled, granted, more] = [1, 1, 1, 1, more_bits].map(|width| hw.forward(width));
        Direction {
            wants,
            is_sending,
            is_stalled,
            granted,
            more,
            is_open: if has_both { *is_open } else { hw.bit(true) },
            is_congested: *is_congested,
        }
    });
    hw.module("directions", "Gives reads and writes long turns while the memory is congested.", || {
        let [reads, writes] = directions;
        let is_stalled = (*reads.is_stalled | *writes.is_stalled).delayed_state(1);
        let is_calm = has_waited(CONGESTED_CYCLES, is_stalled, hw.bit(true));

        is_congested.drive(!is_calm);

        let writing = hw.state("writing", 1, 0);
        let is_wanted = writing.mux(*reads.wants, *writes.wants).delayed_state(1);
        let changes = hw.forward(1);
        let granted = writing.mux(*writes.granted, *reads.granted);
        let is_over = has_moved(DIRECTION_TURN_BEATS, *changes, granted, writing.mux(*writes.more, *reads.more));
        let yields = is_over & is_wanted;
        let is_idle = !writing.mux(*writes.is_sending, *reads.is_sending);
        let has_more = writing.mux(*writes.wants, *reads.wants);
        // The pause after a change lets `is_wanted` catch up.
        changes.drive(is_wanted & is_idle & (is_over | !has_more) & !changes.delayed_state(1));
        let will_write = writing.set(*writing ^ *changes) ^ *changes;
        for (is_open, has_turn) in is_open.into_iter().zip([!will_write, will_write]) {
            is_open.drive((is_calm | has_turn & (*changes | !yields)).delayed_state(1));
        }
    });
    directions
}

/// An arbiter among the clients of one direction, which stays with each for a turn.
pub fn clients<'h>(bursts: &[Stream<'h>], room: Wire<'h>, direction: &Direction<'h>) -> Arbiter<'h> {
    let changed = room.builder().forward(1);
    let is_over = has_moved(CLIENT_TURN_BEATS, *changed, *direction.granted, *direction.more);
    let (arbiter, changes) = Arbiter::sticky(bursts, room, direction.is_congested & (!is_over | *changed));
    changed.drive(changes.delayed_state(1));
    arbiter
}

/// Whether bursts that only read ahead may be granted. A memory that takes every address would otherwise queue whole
/// rings of them in front of the loads that a loop is waiting for. So there they go no faster than the bus can answer.
///
/// Each line of the burst that was granted takes a cycle, and `more_pieces` more: one less than a power of two.
pub fn may_read_ahead<'h>(reads: &Direction<'h>, more_pieces: Wire<'h>) -> Wire<'h> {
    let hw = reads.more.builder();
    let cycle_bits = reads.more.width() + more_pieces.width();
    let backlog = hw.state("backlog", cycle_bits.max(PREFETCH_BACKLOG_BEATS.ilog2()) + 3, 0);
    let double = |cycles: Wire<'h>, doubles: Wire<'h>| doubles.mux((cycles << 1) | 1, cycles);
    let more_cycles =
        (0..more_pieces.width()).map(|bit| more_pieces.bit(bit)).fold(reads.more.resize(cycle_bits), double);
    let change = reads.granted.mux(more_cycles.resize(backlog.width()), !backlog.like(0));
    backlog.set_when(reads.granted.mux(!backlog.top_bit(), backlog.any_set()), *backlog + change);
    let is_short = backlog.above(PREFETCH_BACKLOG_BEATS.ilog2()).is(0);
    (reads.is_congested | is_short).delayed_state(1)
}

/// Whether the bursts granted since `restart` add up to `beats`, a power of two.
fn has_moved<'h>(beats: u32, restart: Wire<'h>, granted: Wire<'h>, more: Wire<'h>) -> Wire<'h> {
    let moved = restart.builder().state("moved", beats.ilog2() + 1, 0);
    let next = *moved - !more.resize(moved.width());
    moved.set_when(restart | granted & !moved.top_bit(), restart.mux(moved.like(0), next)).top_bit()
}
