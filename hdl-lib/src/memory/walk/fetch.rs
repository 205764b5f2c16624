//! Turns a walk's blocks into bursts, and says where each line that arrives belongs.
//!
//! **Ports.** A block is taken against a credit, and its burst is offered three or four cycles later. A [`Landing`] is a line in
//! the cycle in which it arrives. A [`Completion`] follows the last line of each block.
//!
//! **Invariant.** A burst is the part of its block that the buffer covers. A block with no such part, or of a run that
//! is not wanted, has no burst. Blocks complete in the order in which they were taken, with a burst or without.
//!
//! **Why it is right.** Lines arrive in the order of their bursts, so the head of a queue tells where the next one
//! goes. What is not fetched is never used, as only elements inside the buffer are enabled.

use super::Rings;
use super::generator::Blocks;
use crate::memory::extent::{Extent, Span};
use crate::memory::lines::{Arrivals, BURST_BITS, Bursts, Reader};
use crate::memory::plumbing::{capture, queue};
use crate::netlist::Wire;
use crate::parts::Credits;
use crate::tuning::walk::BLOCKS_IN_FLIGHT;

pub struct Fetch<'h> {
    pub reader: Reader<'h>,
    pub landing: Landing<'h>,
    pub completion: Completion<'h>,
    pub is_busy: Wire<'h>,
}

pub struct Landing<'h> {
    pub valid: Wire<'h>,
    pub data: Wire<'h>,
    pub track: Wire<'h>,
    pub row: Wire<'h>,
    /// In lines, from the start of block zero. It is not mirrored, so it rises within a burst.
    pub position: Wire<'h>,
}

/// The next block of `track` can be read.
pub struct Completion<'h> {
    pub valid: Wire<'h>,
    pub track: Wire<'h>,
}

/// With no `extent`, all blocks that are wanted lie in the buffer.
pub fn build<'h>(rings: &Rings, blocks: &Blocks<'h>, extent: Option<Extent<'h>>) -> Fetch<'h> {
    let hw = blocks.leaves.builder();
    hw.module("fetch", "Asks for the part of each block that is inside the buffer.", || {
        let [block, from, to, number] =
            [blocks.span.block, blocks.span.from, blocks.span.to, blocks.number].map(|field| field.delayed(1));
        let (span, number) = match rings.is_mirrored() {
            true => (Span { block: !block, from: !to, to: !from }, !number),
            false => (Span { block, from, to }, number),
        };
        let (Span { block, from, to }, is_inside) = extent.map_or((span, hw.bit(true)), |extent| extent.clip(span));
        let cycles = 1 + extent.map_or(0, |_| Extent::LATENCY);
        let is_clipped = blocks.leaves.delayed_state(cycles);
        let [is_wanted, track, row] = [blocks.is_wanted, blocks.track, blocks.row].map(|field| field.delayed(cycles));
        let has_burst = is_wanted & is_inside;
        let asks = is_clipped & has_burst;

        let (burst, [first, more]) = queue("bursts", BLOCKS_IN_FLIGHT, asks, [hw.concat([from, block]), to - from]);
        let bursts = Bursts { first: burst.with_data(first), more: more.resize(BURST_BITS) };
        let arrivals = Arrivals::pending(hw, rings.line_bytes);
        let (landing, has_landed) = land(arrivals, asks, [track, row, number.delayed(cycles - 1), from, to]);

        let (oldest, [track, has_burst]) = queue("blocks", BLOCKS_IN_FLIGHT, is_clipped, [track, has_burst]);
        let landed = Credits::new(BLOCKS_IN_FLIGHT, has_landed, oldest.moves() & has_burst);
        oldest.ready.drive(!has_burst | landed.taken.any_set());
        let completion = Completion { valid: oldest.moves().delayed_state(1), track: track.delayed(1) };
        let in_flight = Credits::new(BLOCKS_IN_FLIGHT, blocks.leaves, completion.valid);
        blocks.has_credit.drive(in_flight.available);
        Fetch { reader: Reader { bursts, arrivals }, landing, completion, is_busy: in_flight.taken.any_set() }
    })
}

/// Queues where each burst goes: its track, row and block number, and its first and last line. Also gives a pulse for
/// the last line of each.
fn land<'h>(arrivals: Arrivals<'h>, asks: Wire<'h>, burst: [Wire<'h>; 5]) -> (Landing<'h>, Wire<'h>) {
    let hw = asks.builder();
    let (head, [track, row, number, from, to]) = queue("landings", BLOCKS_IN_FLIGHT, asks, burst);
    let has_begun = hw.state("has_begun", 1, 0);
    let line = hw.forward(from.width());
    line.drive(has_begun.mux(capture("next_line", *arrivals.valid, *line + 1), from));
    let is_last = if from.width() == 0 { hw.bit(true) } else { line.equals(to) };
    has_begun.set_when(*arrivals.valid, !is_last);
    let has_landed = *arrivals.valid & is_last;
    head.ready.drive(has_landed);
    let position = hw.concat([*line, number]);
    (Landing { valid: *arrivals.valid, data: *arrivals.data, track, row, position }, has_landed)
}
