//! The address generator: cuts runs into blocks, as far ahead as the rings have room.
//!
//! ```text
//! lines of a run      13 .. 52, with blocks of 16
//! blocks              0: 13..=15     1: 0..=15     2: 0..=15     3: 0..=4
//! ```
//!
//! **Ports.** It takes a run, and gives its first block three cycles later at the soonest. One block can leave in every
//! cycle, with one cycle between runs. As a run gets its track, [`Starts`] says where in the ring it begins.
//!
//! **Invariant.** The blocks of a run are consecutive, and cover each of its lines once and no other. A block is
//! aligned, and no longer than a burst may be or a page is, so its burst crosses no page. Addresses wrap as the
//! kernel's indices do, and what lies outside the buffer is left for `fetch.rs` to drop.
//!
//! The generator looks at one track in each cycle. It stays there while that gives blocks, up to the end of a turn or
//! of the run. It then goes to the track of the next run if that is free, and otherwise to the next in order.
//! A run that the taps have ended early is dropped.

use super::rows::{RowRuns, lands_in};
use super::table::{Table, flag, flags, is_track, track_bits};
use super::tap::Progress;
use super::{Rings, Runs, Walk};
use crate::memory::extent::Span;
use crate::memory::lines::PAGE_BITS;
use crate::memory::plumbing::{Stage, unpack};
use crate::netlist::{Forward, Wire};

pub struct Generator<'h> {
    pub blocks: Blocks<'h>,
    pub starts: Starts<'h>,
    pub is_busy: Wire<'h>,
    /// The rings have room for the block on hand, and the taps for another start.
    has_room: Forward<'h>,
    takes_start: Forward<'h>,
    /// The taps have ended every run that they know of.
    is_left_behind: Forward<'h>,
}

/// The block on hand. Its lines are mirrored if the walk is.
pub struct Blocks<'h> {
    /// It leaves in this cycle, which needs `has_credit`.
    pub leaves: Wire<'h>,
    pub has_credit: Forward<'h>,
    pub span: Span<'h>,
    pub is_wanted: Wire<'h>,
    pub track: Wire<'h>,
    pub row: Wire<'h>,
    /// Its number on its track.
    pub number: Wire<'h>,
}

/// The run that was loaded in the cycle before.
pub struct Starts<'h> {
    pub valid: Wire<'h>,
    /// In granules, from the start of block zero.
    pub position: Wire<'h>,
    pub row: Wire<'h>,
    pub slides: Wire<'h>,
}

/// A run in granules, from the start of the buffer's first page.
struct Measured<'h> {
    stage: Stage<'h>,
    first: Wire<'h>,
    /// From the start of the first block to the last granule.
    reach: Wire<'h>,
    is_wanted: Wire<'h>,
    track: Wire<'h>,
    row: Wire<'h>,
    slides: Wire<'h>,
    is_busy: Wire<'h>,
}

impl<'h> Measured<'h> {
    fn new(rings: &Rings, runs: &RowRuns<'h>, base: Wire<'h>) -> Self {
        let hw = base.builder();
        let Runs { starts, span, live, is_wanted, context, .. } = runs.runs;
        let in_granules = |elements: Wire<'h>| hw.concat([hw.constant(0, rings.granules(1).ilog2()), elements]);
        let start = in_granules(starts.data);
        let skew = base.resize(PAGE_BITS).above(rings.granule_bytes.ilog2()).resize(start.width());
        let width = u64::from(rings.granules(rings.shape.width()));
        let first = if rings.is_mirrored() { !(start + (skew + (width - 1))) } else { start + skew };

        // An unknown start or span would spread into the handshakes.
        let if_live = |field: Wire<'h>| live.mux(field, field.like(0));
        let placed = Stage::after("placed", starts);
        let first = placed.hold("first", if_live(first));
        let span = placed.hold("span", if_live(in_granules(span)));
        let lead_bits = rings.place_bits().max(crate::bits_for(width)) + 1;
        let lead = first.resize(rings.place_bits()).resize(lead_bits) + (width - 1);
        let reach_bits = span.width().max(lead_bits) + 1;

        let stage = Stage::after("measured", placed.stream(first));
        let passed = |name, field| stage.hold(name, placed.hold(name, field));
        Self {
            stage,
            first: stage.hold("first", first),
            reach: stage.hold("reach", span.resize(reach_bits) + lead.resize(reach_bits)),
            is_wanted: passed("is_wanted", is_wanted),
            track: passed("track", context.resize(track_bits(rings.tracks()))),
            row: passed("row", runs.row),
            slides: passed("slides", runs.slides),
            is_busy: placed.valid | stage.valid,
        }
    }
}

impl<'h> Generator<'h> {
    pub fn new(walk: &Walk<'h>, rings: &Rings, runs: &RowRuns<'h>, base: Wire<'h>, clear: Wire<'h>) -> Self {
        let hw = base.builder();
        hw.module("generator", "The address generator: cuts runs into aligned blocks.", || {
            let next = Measured::new(rings, runs, base);
            let (tracks, place_bits) = (rings.tracks(), rings.place_bits());
            let line = |granule: Wire<'h>| granule.resize(place_bits).above(rings.offset_bits());
            let block_count = next.reach.above(place_bits);
            let new = [next.first.above(place_bits), line(next.first), block_count, block_count.is(0)];
            let fixed = [line(next.reach), next.is_wanted, next.row];

            let track = hw.state("track", track_bits(tracks), 0);
            let places = Table::new("place", tracks, hw.concat(new), None);
            let [block, from, blocks_left, is_final] = unpack(places.read(*track), new);
            let ends = Table::new("end", tracks, hw.concat(fixed), None);
            let [last_line, is_wanted, row] = unpack(ends.read(*track), fixed);
            let numbers = Table::new("number", tracks, hw.constant(0, rings.number_bits()), Some(clear));
            let number = numbers.read(*track);

            let [has_room, has_credit, takes_start, active] = [1, 1, 1, tracks].map(|width| hw.forward(width));
            let is_active = flag(*active, *track);
            let is_left_behind = hw.forward(1);
            let stops = walk.cancel | is_active & *is_left_behind;
            let leaves = is_active & *has_room & *has_credit & !stops;
            let finishes = leaves & is_final;
            let is_its_turn = if tracks == 1 { hw.bit(true) } else { next.track.equals(*track) };
            // Loading in the cycle of the last block would put the rings' room on the path to every stage before.
            let is_free = !is_active & is_its_turn & *takes_start;
            let loads = next.stage.valid & is_free & !walk.cancel;
            next.stage.ready.drive(is_free | walk.cancel);

            active.drive(flags("active", tracks, stops, loads | finishes, *track, loads));
            let goes_on = [block + 1, from.like(0), blocks_left - 1, blocks_left.is(1)];
            places.write(!is_active | leaves, *track, is_active.mux(hw.concat(goes_on), hw.concat(new)));
            ends.write(!is_active, *track, hw.concat(fixed));
            numbers.write(leaves, *track, number + 1);

            // The rings of contexts are so small that their room ends each turn.
            let has_rows = hw.bit(rings.shape.rows() > 1);
            let ends_turn = has_rows & (!number).resize(rings.turn_blocks.ilog2()).resize(number.width()).is(0);
            let wraps = is_track(*track, tracks - 1) | runs.shares & has_rows;
            let can_load = next.stage.valid & !flag(*active, next.track) & *takes_start;
            let other = can_load.mux(next.track, wraps.mux(track.like(0), *track + 1));
            track.set_when(!loads & (!leaves | is_final | ends_turn), other);

            let position = hw.concat([next.first.resize(place_bits), number]);
            let [position, start_row, slides] = [position, next.row, next.slides].map(|field| field.delayed(1));
            let starts = Starts { valid: loads.delayed_state(1), position, row: start_row, slides };
            let span = Span { block, from, to: is_final.mux(last_line, !from.like(0)) };
            Self {
                blocks: Blocks { leaves, has_credit, span, is_wanted, track: *track, row, number },
                is_busy: next.is_busy | active.any_set() | starts.valid,
                starts,
                has_room,
                takes_start,
                is_left_behind,
            }
        })
    }

    /// Holds the generator back by the progress of the taps. Call it once.
    pub fn limit(&self, rings: &Rings, shares: Wire<'h>, taps: &[Progress<'h>]) {
        let Blocks { track, row, number, .. } = self.blocks;
        let hw = number.builder();
        let context = track.resize(track_bits(rings.shape.contexts));
        let turn = |number: Wire<'h>| number.above(rings.turn_blocks.ilog2());
        let has_room = |(tap, shape): (&Progress<'h>, &super::TapShape)| {
            let turns = rings.blocks[shape.row as usize] / rings.turn_blocks;
            let ahead = turn(number) - turn(tap.tails.read(context));
            // A tap may wait for a block that has not been asked for, and is then ahead itself.
            ahead.top_bit() | ahead.above(turns.ilog2()).is(0) | !lands_in(shape.row, row, shares)
        };
        self.has_room.drive(hw.all(taps.iter().zip(&rings.shape.taps).map(has_room)));
        let is_needed = self.starts.valid | hw.any(taps.iter().map(|tap| tap.has_starts | tap.is_open));
        self.is_left_behind.drive(!is_needed & hw.bit(rings.shape.may_end_early));
        self.takes_start.drive(hw.all(taps.iter().map(|tap| tap.takes_start)));
    }
}
