//! One load of a walk: steps a window through its own copy of the ring.
//!
//! ```text
//! requests ─▶ position ─▶ waiting ─▶ reading ─▶ responding
//! ```
//!
//! **Ports.** A [`Tap`](super::Tap), at a request a cycle, from one run to the next too. The response comes three
//! cycles after the request, if its lines have landed. The starts of its runs are pushed, against `takes_start`.
//!
//! **Invariant.** A context is *open* from the first request of a run to its last, and then has the position of its next
//! request. A request of a context that is not open takes the next start. The tail of a context never passes a request
//! that has yet to read the ring. A run that is not wanted has no lines, so its position stands still.

use super::landing::Landing;
use super::rows::{Start, lands_in};
use super::table::{Table, flag, flags, is_track, track_bits};
use super::{Rings, Tap, Walk};
use crate::memory::plumbing::{Stage, add_with_carry, unpack};
use crate::memory::ring::Ring;
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo};

/// What the generator must know of a tap.
pub struct Progress<'h> {
    tails: Tails<'h>,
    /// It has been given starts that it has not used yet.
    pub has_starts: Wire<'h>,
    /// It has room for another.
    pub takes_start: Wire<'h>,
}

enum Tails<'h> {
    One(Wire<'h>),
    Many(Table<'h>),
}

impl<'h> Progress<'h> {
    /// The oldest position that `context` may still read, in blocks.
    pub fn tail(&self, context: Wire<'h>) -> Wire<'h> {
        match &self.tails {
            Tails::One(tail) => *tail,
            Tails::Many(tails) => tails.read(context),
        }
    }
}

/// The signals that all taps of a walk share.
#[derive(Clone, Copy)]
pub struct Shared<'a, 'h> {
    pub walk: &'a Walk<'h>,
    pub rings: &'a Rings,
    pub landing: &'a Landing<'h>,
    /// All taps are on one track.
    pub shares: Wire<'h>,
    pub clear: Wire<'h>,
    /// No more requests will wait for their starts.
    pub stops: Wire<'h>,
}

/// Where the request on offer reads.
struct Cursor<'h> {
    is_known: Wire<'h>,
    position: Wire<'h>,
    is_wanted: Wire<'h>,
    has_starts: Wire<'h>,
    takes_start: Wire<'h>,
}

impl<'h> Cursor<'h> {
    /// For a launch's only run, whose start holds still.
    fn of_one_run(tap: Tap<'h>, start: Start<'h>, step: u64, clear: Wire<'h>) -> Self {
        let hw = clear.builder();
        let is_known = hw.state("has_started", 1, 0).set_when(clear | start.valid, !clear);
        let position = hw.register("position", start.position.width());
        position.set_when(!is_known | tap.requests.moves(), is_known.mux(*position + step, start.position));
        let is_wanted = start.is_wanted;
        Self { is_known, position: *position, is_wanted, has_starts: hw.bit(false), takes_start: hw.bit(true) }
    }

    fn of_many_runs(
        tap: Tap<'h>,
        start: Start<'h>,
        step: u64,
        Shared { rings, clear, stops, .. }: Shared<'_, 'h>,
    ) -> Self {
        let hw = clear.builder();
        let contexts = rings.shape.contexts;
        let context = tap.context.resize(track_bits(contexts));
        let fields = [start.position, start.is_wanted];
        let starts = Fifo::prompt("starts", rings.queued_starts, start.valid, hw.concat(fields));
        let credits = Credits::new(rings.queued_starts, start.valid, starts.moves());
        let positions = Table::new("position", contexts, starts.data, None);
        let open = hw.forward(contexts);
        let is_open = flag(*open, context);
        let [position, is_wanted] = unpack(is_open.mux(positions.read(context), starts.data), fields);

        let steps = tap.requests.moves();
        starts.ready.drive(steps & !is_open | stops);
        open.drive(flags("open", contexts, clear, steps, context, !tap.ends_run));
        let next = position + is_wanted.mux(position.like(step), position.like(0));
        positions.write(steps, context, hw.concat([next, is_wanted]));
        let has_starts = credits.taken.any_set();
        Self { is_known: is_open | starts.valid, position, is_wanted, has_starts, takes_start: credits.available }
    }
}

/// Builds the tap with this `number`.
pub fn build<'h>(shared: Shared<'_, 'h>, number: usize, start: Start<'h>) -> Progress<'h> {
    let Shared { walk, rings, landing, shares, clear, .. } = shared;
    let hw = clear.builder();
    hw.module("tap", "One load of the walk, with its ring.", || {
        let (tap, shape) = (walk.taps[number], rings.shape.taps[number]);
        let contexts = rings.shape.contexts;
        let context_of = |track: Wire<'h>| track.resize(track_bits(contexts));
        let piece_of = |position: Wire<'h>| position.above(rings.offset_bits() - rings.piece_bits());
        let offset =
            if rings.is_mirrored() { rings.shape.width() - shape.offset - shape.elements } else { shape.offset };
        let start = Start { position: start.position + u64::from(rings.granules(offset)), ..start };
        let step = rings.shape.step.unsigned_abs() * u64::from(rings.granules(1));
        let Cursor { is_known, position, is_wanted, has_starts, takes_start } = match rings.shape.has_one_run {
            true => Cursor::of_one_run(tap, start, step, clear),
            false => Cursor::of_many_runs(tap, start, step, shared),
        };

        let lines = rings.blocks[shape.row as usize] * rings.block_lines;
        let pieces = lines << rings.piece_bits();
        let ring = Ring::new(hw, rings.shape.element_bytes, shape.elements, rings.shape.piece_bytes, pieces, contexts);
        let landed = Table::new("landed", contexts, piece_of(position), Some(clear));
        let is_own = shares | is_track(landing.track, shape.row);
        let before = landed.read(context_of(landing.track));
        let after = add_with_carry(before, landing.more.resize(before.width()), hw.bit(true));
        landed.write(landing.completes & is_own, context_of(landing.track), after);
        let place = before + landing.ahead.resize(before.width());
        let lands = landing.valid & lands_in(shape.row, landing.row, shares);
        ring.write(lands, context_of(landing.track), if rings.is_mirrored() { !place } else { place }, landing.data);

        let can_start = is_known | walk.cancel;
        let waiting = Stage::new("waiting", tap.requests.valid & can_start);
        tap.requests.ready.drive(waiting.advances & can_start);
        // With no request this follows the position too. So a line buffer lets go of its old rows without waiting for
        // a request, which may depend on the other taps.
        let first = hw.register("first", position.width());
        let first = first.set_when(clear | waiting.advances & is_known, clear.mux(position.like(0), position));
        let last = match rings.granules(shape.elements) {
            1 => first,
            granules => waiting.hold("last", position + u64::from(granules - 1)),
        };
        let context = waiting.hold("context", context_of(tap.context));
        let has_landed = (piece_of(last) - landed.read(context)).top_bit();
        let can_read = has_landed | !waiting.hold("is_wanted", is_wanted) | walk.cancel;
        let reading = Stage::new("reading", waiting.valid & can_read);
        waiting.ready.drive(reading.advances & can_read);

        let enables = waiting.hold("enables", tap.requests.data);
        let enables = walk.cancel.mux(enables.like(0), enables);
        let responding = Stage::after("responding", reading.stream(hw.concat([])));
        let window =
            ring.read([reading, responding], context, if rings.is_mirrored() { !last } else { first }, enables);
        tap.responses.connect(responding.stream(window));

        let tail = first.above(rings.place_bits());
        let tails = if contexts == 1 {
            Tails::One(tail)
        } else {
            let tails = Table::new("tail", contexts, tail, Some(clear));
            tails.write(waiting.valid, context, tail);
            Tails::Many(tails)
        };
        Progress { tails, has_starts, takes_start }
    })
}
