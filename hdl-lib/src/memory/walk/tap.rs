//! One load of a walk: steps a window through its own copy of the ring.
//!
//! ```text
//! requests ─▶ position ─▶ waiting ─▶ reading ─▶ responding
//! ```
//!
//! **Ports.** A [`Tap`](super::Tap), at a request a cycle, from one run to the next too. The response comes three
//! cycles after the request, if its blocks have landed. The starts of its runs are pushed, against `takes_start`.
//!
//! **Invariant.** A context is *open* from the first request of a run to its last, and then has the position of its next
//! request. A request of a context that is not open takes the next start. The tail of a context never passes a request
//! that has yet to read the ring.

use super::fetch::Fetch;
use super::rows::{Start, lands_in};
use super::table::{Table, flag, flags, is_track, track_bits};
use super::{Rings, Walk};
use crate::memory::plumbing::Stage;
use crate::memory::ring::Ring;
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo};
use crate::tuning::walk::QUEUED_STARTS;

/// What the generator must know of a tap.
pub struct Progress<'h> {
    /// For each context, the number of the oldest block that the tap may still read.
    pub tails: Table<'h>,
    /// It has been given starts that it has not used yet.
    pub has_starts: Wire<'h>,
    /// It is in the middle of a run.
    pub is_open: Wire<'h>,
    /// It has room for the start that is on its way, and for another.
    pub takes_start: Wire<'h>,
}

/// Builds the tap with this `number`.
pub fn build<'h>(
    walk: &Walk<'h>,
    number: usize,
    rings: &Rings,
    start: Start<'h>,
    fetch: &Fetch<'h>,
    shares: Wire<'h>,
    clear: Wire<'h>,
) -> Progress<'h> {
    let hw = clear.builder();
    hw.module("tap", "One load of the walk, with its ring.", || {
        let (tap, shape) = (walk.taps[number], rings.shape.taps[number]);
        let contexts = rings.shape.contexts;
        let context_of = |track: Wire<'h>| track.resize(track_bits(contexts));
        let block_of = |position: Wire<'h>| position.above(rings.place_bits());
        let granules = u64::from(rings.granules(shape.elements));
        let offset =
            if rings.is_mirrored() { rings.shape.width() - shape.offset - shape.elements } else { shape.offset };

        let queued = QUEUED_STARTS.max(contexts);
        let starts = Fifo::prompt("starts", queued, start.valid, start.position + u64::from(rings.granules(offset)));
        let context = context_of(tap.context);
        let positions = Table::new("position", contexts, start.position, None);
        let open = hw.forward(contexts);
        let is_open = flag(*open, context);
        let position = is_open.mux(positions.read(context), starts.data);
        let has_position = is_open | starts.valid;
        let waiting = Stage::new("waiting", tap.requests.valid & (has_position | walk.cancel));
        tap.requests.ready.drive(waiting.advances & (has_position | walk.cancel));
        let steps = tap.requests.moves();
        starts.ready.drive(steps & !is_open | walk.cancel);
        open.drive(flags("open", contexts, clear, steps, context, !tap.ends_run));
        positions.write(steps, context, position + rings.shape.step.unsigned_abs() * u64::from(rings.granules(1)));

        let landed = Table::new("landed", contexts, block_of(position), Some(clear));
        let completed = context_of(fetch.completion.track);
        let is_own = shares | is_track(fetch.completion.track, shape.row);
        landed.write(fetch.completion.valid & is_own, completed, landed.read(completed) + 1);

        let first = waiting.hold("first", position);
        let last = waiting.hold("last", position + (granules - 1));
        let context = waiting.hold("context", context);
        let has_landed = (block_of(last) - landed.read(context)).top_bit();
        let can_read = has_landed | walk.cancel;
        let reading = Stage::new("reading", waiting.valid & can_read);
        waiting.ready.drive(reading.advances & can_read);

        let tails = Table::new("tail", contexts, block_of(position), Some(clear));
        // A line buffer lets go of its old rows without waiting for a request, which may depend on the other taps.
        let is_idle = !waiting.valid & hw.bit(contexts == 1);
        tails.write(waiting.valid | is_idle & has_position, context, block_of(is_idle.mux(position, first)));

        let lines = rings.blocks[shape.row as usize] * rings.block_lines;
        let ring = Ring::new(hw, rings.shape.element_bytes, shape.elements, rings.line_bytes, lines, contexts);
        let landing = &fetch.landing;
        let lands = landing.valid & lands_in(shape.row, landing.row, shares);
        ring.write(lands, context_of(landing.track), landing.position, landing.data);
        let enables = waiting.hold("enables", tap.requests.data);
        let enables = walk.cancel.mux(enables.like(0), enables);
        let responding = Stage::after("responding", reading.stream(hw.concat([])));
        let window =
            ring.read([reading, responding], context, if rings.is_mirrored() { !last } else { first }, enables);
        tap.responses.connect(responding.stream(window));

        let taken = Credits::new(queued, start.valid, starts.moves()).taken;
        let takes_start = taken.less(taken.like(u64::from(queued) - 2)).delayed_state(1);
        Progress { tails, has_starts: taken.any_set(), is_open: open.any_set(), takes_start }
    })
}
