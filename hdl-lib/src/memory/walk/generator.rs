//! The address generator: cuts runs into blocks, as far ahead as the rings have room.
//!
//! ```text
//! lines of a run      13 .. 52, with blocks of 16
//! blocks              0: 13..=15     1: 0..=15     2: 0..=15     3: 0..=4
//! ```
//!
//! **Ports.** It takes a run, and offers its first block three cycles later at the soonest. A block can leave in every
//! other cycle, from one run of a track to the next too. As a run gets its track, [`Starts`] says where in the ring it begins.
//!
//! **Invariant.** The blocks of a run are consecutive, and cover each of its lines once and no other. A block is
//! aligned, and no longer than a burst may be or a page is, so its burst crosses no page. Addresses wrap as the
//! kernel's indices do, and what lies outside the buffer is left for `clip.rs` to drop.
//!
//! **Why it is small.** Only the low bits of a run's start, span and base address are added up. Their carries say
//! whether its blocks lie one further on, and whether there is one more of them. A counter from zero does the rest.
//!
//! The generator stays on one track while that gives blocks. It then goes to the track of the next run if that is
//! free, and otherwise to the next in order.

use super::rows::{RowRuns, lands_in};
use super::table::{Table, flag, flags, is_track, track_bits};
use super::tap::Progress;
use super::{Rings, Runs, TapShape};
use crate::memory::extent::Span;
use crate::memory::plumbing::{Stage, add_with_carry, capture, is_below, unpack};
use crate::netlist::{Forward, Wire};
use crate::parts::Stream;

pub struct Generator<'h> {
    pub block: Block<'h>,
    pub starts: Starts<'h>,
    pub is_busy: Wire<'h>,
    /// The track that it is looking at, the row of that track's run, and the lines that it has had so far.
    track: Wire<'h>,
    row: Wire<'h>,
    asked: Wire<'h>,
    /// The rings have room for a block, and the taps for another start.
    has_room: Forward<'h>,
    takes_start: Forward<'h>,
    /// The track has had room ever since it last had room for a whole turn.
    is_filling: Wire<'h>,
}

/// The block on offer, from registers. Its lines are mirrored if the walk is.
pub struct Block<'h> {
    pub offer: Stream<'h>,
    pub span: Span<'h>,
    /// Its lines less one.
    pub more: Wire<'h>,
    pub track: Wire<'h>,
    pub row: Wire<'h>,
}

/// The run that was loaded in the cycle before.
pub struct Starts<'h> {
    pub valid: Wire<'h>,
    /// In granules, from the first line of its track.
    pub position: Wire<'h>,
    pub is_wanted: Wire<'h>,
    pub row: Wire<'h>,
    pub slides: Wire<'h>,
}

/// A run, measured in blocks.
struct Measured<'h> {
    stage: Stage<'h>,
    /// Its first block is `origin + is_later`, counted from the block in which the buffer begins.
    origin: Wire<'h>,
    is_later: Wire<'h>,
    /// So many blocks follow that: `length + is_longer`.
    length: Wire<'h>,
    is_longer: Wire<'h>,
    /// The places of its first granule and its last line, each within its block.
    first: Wire<'h>,
    last_line: Wire<'h>,
    is_wanted: Wire<'h>,
    track: Wire<'h>,
    row: Wire<'h>,
    slides: Wire<'h>,
}

impl<'h> Measured<'h> {
    fn new(rings: &Rings, runs: &RowRuns<'h>, base: Wire<'h>) -> Self {
        let hw = base.builder();
        let Runs { starts, span, is_wanted, context, .. } = runs.runs;
        let place_bits = rings.place_bits();
        let in_granules = |elements: Wire<'h>| hw.concat([hw.constant(0, rings.granules(1).ilog2()), elements]);
        let beyond = u64::from(rings.granules(rings.shape.width())) - 1;
        let start = in_granules(starts.data);
        let skew = base.above(rings.granule_bytes.ilog2()).resize(place_bits);
        let (start, skew) = match rings.is_mirrored() {
            true => (!(start + (skew.resize(start.width()) + beyond)), skew.like(0)),
            false => (start, skew),
        };
        let span = in_granules(span);
        let reach_bits = span.width().max(crate::bits_for(beyond)) + u32::from(beyond > 0);
        let reach = span.resize(reach_bits.max(place_bits)) + beyond;

        let sum = |a: Wire<'h>, b: Wire<'h>| {
            a.resize(place_bits).resize(place_bits + 1) + b.resize(place_bits).resize(place_bits + 1)
        };
        let first = sum(start, skew);
        let last = sum(first, reach);
        let stage = Stage::after("measured", starts);
        let held = |name, field: Wire<'h>, is_steady| if is_steady { field } else { stage.hold(name, field) };
        let starts_a_block = start.resize(place_bits).as_constant() == Some(0);
        Self {
            stage,
            origin: held("origin", start.above(place_bits), rings.shape.has_one_run && !rings.is_mirrored()),
            is_later: if starts_a_block { hw.bit(false) } else { stage.hold("is_later", first.top_bit()) },
            length: held("length", reach.above(place_bits), rings.shape.has_one_span && beyond == 0),
            is_longer: stage.hold("is_longer", last.top_bit()),
            // An unknown start would spread into the handshakes of the taps.
            first: stage.hold("first", is_wanted.mux(first.resize(place_bits), hw.constant(0, place_bits))),
            last_line: stage.hold("last_line", last.resize(place_bits).above(rings.offset_bits())),
            is_wanted: stage.hold("is_wanted", is_wanted),
            track: stage.hold("track", context.resize(track_bits(rings.tracks()))),
            row: stage.hold("row", runs.row),
            slides: held("slides", runs.slides, rings.shape.rows() == 1),
        }
    }
}

impl<'h> Generator<'h> {
    /// While `stops` is set, it drops its runs.
    pub fn new(
        rings: &Rings,
        runs: &RowRuns<'h>,
        base: Wire<'h>,
        clear: Wire<'h>,
        stops: Wire<'h>,
        is_far: bool,
    ) -> Self {
        let hw = base.builder();
        hw.module("generator", "The address generator: cuts runs into aligned blocks.", || {
            let next = Measured::new(rings, runs, base);
            let tracks = rings.tracks();
            let track = hw.state("track", track_bits(tracks), 0);
            let [has_room, takes_start, active] = [1, 1, tracks].map(|width| hw.forward(width));
            let is_active = flag(*active, *track);
            let loaded = hw.state("loaded", 1, 0);
            let is_its_turn = if tracks == 1 { hw.bit(true) } else { next.track.equals(*track) };
            // The pause after a load lets the taps count its start.
            let is_free = !is_active & is_its_turn & *takes_start & !*loaded | hw.bit(rings.shape.has_one_run);
            let loads = next.stage.valid & is_free & !stops;
            next.stage.ready.drive(is_free | stops);

            let kept = |name, field: Wire<'h>, is_steady: bool| {
                if is_steady || field.as_constant().is_some() {
                    return field;
                }
                let table = Table::new(name, tracks, field, None);
                table.write(!is_active, *track, field);
                table.read(*track)
            };
            let run = [
                next.origin,
                next.is_later,
                next.is_longer,
                next.first.above(rings.offset_bits()),
                next.last_line,
                next.row,
            ];
            let [origin, is_later, is_longer, first_line, last_line, row] = match rings.shape.has_one_run {
                true => run,
                false => unpack(kept("run", hw.concat(run), false), run),
            };
            let length = kept("length", next.length, rings.shape.has_one_span);

            // The blocks of the run so far. `was_reached` says that the one before had the number `length`.
            let fresh = [hw.constant(0, length.width() + 1), hw.bit(false), hw.bit(false)];
            let progress = Table::new("progress", tracks, hw.concat(fresh), None);
            let [count, has_begun, was_reached] = unpack(progress.read(*track), fresh);
            let is_reached = count.resize(length.width()).equals(length);
            let is_final = is_longer.mux(was_reached, is_reached) & hw.bit(!rings.shape.is_endless());
            let from = has_begun.mux(first_line.like(0), first_line);

            let offered = hw.state("offered", 1, 0);
            let offer = Stream::new(*offered, hw.concat([]));
            // The arbiter's answer comes late in the cycle, and the clipper's does not.
            let is_clear = !*offered | *offer.ready & hw.bit(!rings.shape.is_inside);
            let has_cut = hw.state("has_cut", 1, 0);
            // Only a cut takes room from a lone track, so the answer may be a cycle old if each cut waits a cycle more.
            let age = u32::from(is_far && tracks == 1);
            let can_cut = is_active & has_room.delayed_state(age);
            let is_counted = if age == 0 { !*has_cut } else { !*has_cut & !has_cut.delayed_state(age) };
            let cuts = can_cut & is_clear & is_counted & !stops;
            has_cut.set(cuts);
            offered.set(cuts | *offered & !*offer.ready);
            let held = |name, field| capture(name, is_clear, field);
            let span = Span {
                block: held("block", add_with_carry(origin, count.resize(origin.width()), is_later)),
                from: held("from", from),
                to: held("to", is_final.mux(last_line, !from.like(0))),
            };
            let more = held("more", is_final.mux(last_line - from, !from));
            let block = Block { offer, span, more, track: held("track", *track), row: held("row", row) };

            active.drive(flags("active", tracks, stops, loads | cuts & is_final, *track, loads & next.is_wanted));
            let goes_on = hw.concat([count + 1, hw.bit(true), is_reached]);
            progress.write(!is_active | cuts, *track, is_active.mux(goes_on, hw.concat(fresh)));
            let lines = hw.constant(0, rings.position_bits() - rings.offset_bits());
            let lines = Table::new("asked", tracks, lines, Some(clear));
            let asked = lines.read(*track);
            lines.write(*has_cut, *track, add_with_carry(asked, more.resize(asked.width()), hw.bit(true)));

            let wraps = is_track(*track, tracks - 1) | runs.shares & hw.bit(rings.shape.rows() > 1);
            let can_load = next.stage.valid & !flag(*active, next.track) & *takes_start;
            let other = can_load.mux(next.track, wraps.mux(track.like(0), *track + 1));
            track.set_when(!loads & !can_cut, other);
            // Between the runs of one track a turn goes on.
            let is_filling = hw.state("filling", 1, 0);
            let is_filling = is_filling.set_when(is_active | !runs.shares | hw.bit(rings.shape.contexts > 1), can_cut);

            let first_line_asked = if rings.shape.has_one_run { asked.like(0) } else { asked };
            let late = |field: Wire<'h>| if rings.shape.has_one_run { field } else { field.delayed(1) };
            let [offset, is_wanted, start_row, slides] =
                [next.first.resize(rings.offset_bits()), next.is_wanted, next.row, next.slides].map(late);
            let position = hw.concat([offset, first_line_asked]);
            let starts = Starts { valid: loaded.set(loads), position, is_wanted, row: start_row, slides };
            Self {
                block,
                track: *track,
                row,
                is_busy: next.stage.valid | *loaded | active.any_set() | *offered,
                starts,
                asked,
                has_room,
                takes_start,
                is_filling,
            }
        })
    }

    /// Holds the generator back by the progress of the taps. Call it once.
    pub fn limit(&self, rings: &Rings, shares: Wire<'h>, taps: &[Progress<'h>]) {
        let Self { track, row, .. } = *self;
        let hw = self.asked.builder();
        let context = track.resize(track_bits(rings.shape.contexts));
        let has_room = |(tap, shape): (&Progress<'h>, &TapShape)| {
            let blocks = rings.blocks[shape.row as usize];
            // Both may lie anywhere in their blocks, so this may be one too few.
            let ahead = self.asked.above(rings.block_lines.ilog2()) - tap.tail(context);
            let leaves_free = |free: u32| is_below(ahead, blocks - free);
            // A tap may wait for a line that has not been asked for, and is then ahead itself.
            ahead.top_bit()
                | self.is_filling.mux(leaves_free(1), leaves_free(rings.turn_blocks))
                | !lands_in(shape.row, row, shares)
        };
        self.has_room.drive(hw.all(taps.iter().zip(&rings.shape.taps).map(has_room)));
        self.takes_start.drive(hw.all(taps.iter().map(|tap| tap.takes_start)));
    }
}
