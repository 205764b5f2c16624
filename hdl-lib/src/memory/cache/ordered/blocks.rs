//! Makes an ordering point fetch whole blocks, for loops that move forward through a buffer in place.
//!
//! Such a loop misses a line every few cycles, and mostly cannot wait for a burst to gather. So a miss on the first
//! line of a block, which is where a forward loop enters it, has the rest of the block read straight away.
//!
//! That costs turns, which is a loss where single lines are cheap. So it begins only once the memory has shown itself
//! slow in this launch, by keeping fetches waiting for most of a while.
//!
//! **Ports.** One more accessor, which reads those lines in turn. The ports wait meanwhile, so that nothing comes
//! between the fetches and they make one burst.
//!
//! **Why it is right.** It takes ordinary turns, for lines that the buffer covers. It never reads a block's first line,
//! so it does not set itself off.

use super::Accessor;
use super::front::Plan;
use crate::memory::extent::{Extent, Span};
use crate::memory::plumbing::queue;
use crate::netlist::Wire;
use crate::parts::{Outlet, Stream};
use crate::tuning::cache::SLOW_MEMORY_CYCLES;

/// More than the turns that can be granted between one that misses and the ports' waiting.
const QUEUED_BLOCKS: u32 = 16;

/// Makes the ports among `accessors` wait for the reader, and adds it. Gives the outlet for its lines, and whether
/// it has any.
pub(super) fn join<'h>(accessors: &mut Vec<Accessor<'h>>, line_bits: u32, line_bytes: u32) -> (Outlet<'h>, Wire<'h>) {
    let (outlet, lines) = Stream::pending(accessors[0].payload.builder(), line_bits);
    Accessor::add_reader(accessors, lines, lines.valid, line_bytes);
    (outlet, lines.valid)
}

/// Whether, at some time since `clear`, `fetches` have been kept waiting far more often than not.
pub(super) fn is_slow<'h>(fetches: Stream<'h>, clear: Wire<'h>) -> Wire<'h> {
    let waits = (fetches.valid & !*fetches.ready).delayed_state(1);
    let waited = clear.builder().state("waited", SLOW_MEMORY_CYCLES.ilog2() + 1, 0);
    let moves = !waited.top_bit() & (waits | waited.any_set());
    waited.set_when(clear | moves, clear.mux(waited.like(0), waits.mux(*waited + 1, *waited - 1))).top_bit()
}

/// The lines to be read for the misses among the plans, while the memory `is_slow`. A block has at least two lines.
pub(super) fn lines<'h>(plan: &Plan<'h>, extent: Extent<'h>, block_lines: u32, is_slow: Wire<'h>) -> Stream<'h> {
    let hw = plan.valid.builder();
    hw.module("blocks", "Reads the rest of each block that a loop enters.", || {
        let place_bits = block_lines.ilog2();
        let line = plan.line.resize(plan.line.width().max(place_bits));
        let enters =
            (is_slow & plan.valid & plan.fetches & line.resize(place_bits).is(0)).delayed_state(Extent::LATENCY);
        let second = hw.constant(1, place_bits);
        let (rest, has_rest) = extent.clip(Span { block: line.above(place_bits), from: second, to: !second.like(0) });
        let (next, [block, last]) = queue("entered", QUEUED_BLOCKS, enters & has_rest, [rest.block, rest.to]);

        let place = hw.state("place", place_bits, 1);
        let lines = Stream::new(next.valid, hw.concat([*place, block]).resize(plan.line.width()));
        let is_last = place.equals(last);
        place.set_when(lines.moves(), is_last.mux(second, *place + 1));
        next.ready.drive(lines.moves() & is_last);
        lines
    })
}
