//! Keeps a walk's bursts inside its buffer.
//!
//! The runs of a guarded stencil start or end outside the buffer. Their taps never use those lines, but step over
//! them, so each still has its place in the ring. It is *skipped*: it counts as landed, and nothing is fetched.
//!
//! ```text
//! block     3 ..= 12, of a buffer that covers 5 ..= 10
//! gives     skip 3, skip 4, burst 5 ..= 10, skip 11, skip 12
//! ```
//!
//! **Ports.** A block is taken a cycle after its offer at the soonest, and then gives a burst or a skip in each cycle.
//!
//! **Invariant.** Lines land in the order of the run. So a skip waits until every burst before it has landed, which
//! costs a round trip at each end of the buffer.

use super::Rings;
use super::generator::Block;
use crate::memory::extent::{Extent, Span};
use crate::memory::lines::{BURST_BITS, Bursts};
use crate::memory::plumbing::capture;
use crate::netlist::Wire;
use crate::parts::Stream;

/// What is left of the blocks.
pub struct Clipped<'h> {
    pub bursts: Bursts<'h>,
    /// Pulses for each line that is skipped.
    pub skips: Wire<'h>,
    /// Those of the burst or the skip.
    pub track: Wire<'h>,
    pub row: Wire<'h>,
    pub is_busy: Wire<'h>,
}

/// With no `extent`, all blocks lie inside.
pub fn build<'h>(
    rings: &Rings,
    block: &Block<'h>,
    extent: Option<Extent<'h>>,
    has_all_landed: Wire<'h>,
) -> Clipped<'h> {
    let hw = has_all_landed.builder();
    let mirror = |span @ Span { block, from, to }: Span<'h>| match rings.is_mirrored() {
        true => Span { block: !block, from: !to, to: !from },
        false => span,
    };
    let bursts = |offer: Stream<'h>, span: Span<'h>, more: Wire<'h>| Bursts {
        first: offer.with_data(hw.concat([span.from, span.block])),
        more: more.resize(BURST_BITS),
    };
    let &Block { offer, span, more, track, row } = block;
    let Some(extent) = extent else {
        let never = hw.bit(false);
        return Clipped { bursts: bursts(offer, mirror(span), more), skips: never, track, row, is_busy: never };
    };
    hw.module("clip", "Asks for the part of each block that is inside the buffer.", || {
        let (inside, is_inside) = extent.clip(mirror(span));
        let is_busy = hw.state("busy", 1, 0);
        let takes = (offer.valid & !*offer.ready).delayed_state(Extent::LATENCY) & !*is_busy;
        offer.ready.drive(takes);
        let [block, from, to, is_inside, last, track, row] =
            [inside.block, inside.from, inside.to, is_inside, span.to, track, row]
                .map(|it| capture("held", !*is_busy, it));
        let inside = Span { block, from, to };

        let line = hw.register("line", last.width());
        let has_burst = is_inside & line.equals(mirror(inside).from);
        let burst = Stream::new(*is_busy & has_burst, hw.concat([]));
        let skips = *is_busy & !has_burst & has_all_landed;
        let goes_on = burst.moves() | skips;
        let reaches = has_burst.mux(mirror(inside).to, *line);
        line.set_when(!*is_busy | goes_on, is_busy.mux(reaches + 1, span.from));
        let is_busy = is_busy.set(takes | *is_busy & !(goes_on & reaches.equals(last)));
        Clipped { bursts: bursts(burst, inside, to - from), skips, track, row, is_busy }
    })
}
