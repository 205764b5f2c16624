//! The tags of the block cache: gives each lookup its position in the ring, and decides what a miss fetches.
//!
//! **Ports.** It takes a lookup in any cycle, gives its [`Step`] four cycles later, and never stalls.
//!
//! **Invariant.** A set that is in use describes the last fetch for it: the block, whether that was fetched whole or in
//! which one line, and its *origin*, the position that the block's first line has or would have.
//!
//! Positions wrap, and a very old origin would look new again. So the tags are emptied twice in each round of them.
//!
//! **Whole or single.** A [`Budget`] decides, unless the buffer fits the ring. Then every block is fetched whole, and
//! its low bits are its set. There are more sets than such a buffer has blocks, so none is fetched twice.

use super::{Geometry, Lookups};
use crate::memory::cache::sets::{Flags, Sets};
use crate::memory::cache::table::Table;
use crate::memory::extent::{Extent, Span};
use crate::memory::plumbing::unpack;
use crate::netlist::Wire;
use crate::tuning::cache::{
    BLOCK_COST_PER_LINE, FIRST_BUDGET_BLOCKS, GAIN_OF_OTHER_LINE, GAIN_OF_SAME_LINE, MOST_BUDGET_BLOCKS, ROUND_BITS,
};

/// Cycles from a lookup until it is compared with its set.
const COMPARED: u32 = 1 + Table::LATENCY;

/// What is to be done for one lookup.
pub struct Step<'h> {
    pub valid: Wire<'h>,
    pub is_enabled: Wire<'h>,
    pub label: Wire<'h>,
    /// Where its line is, or will be.
    pub position: Wire<'h>,
    /// It fetches the line `first`, and `more` lines after that.
    pub misses: Wire<'h>,
    pub first: Wire<'h>,
    pub more: Wire<'h>,
}

pub(super) fn build<'h>(lookups: &Lookups<'h>, geometry: Geometry, extent: Extent<'h>, clear: Wire<'h>) -> Step<'h> {
    let hw = clear.builder();
    hw.module("tags", "Finds each line in the ring, and decides what a miss fetches.", || {
        let ring_bits = geometry.lines.ilog2();
        let place_bits = geometry.block_lines.ilog2();
        let block_bytes = geometry.block_lines * geometry.line_bytes;
        let sets = Sets::new(geometry.tags * block_bytes, block_bytes);
        let fits = extent.has_at_most(geometry.lines);
        let line = lookups.lines.data;
        let line = line.resize(line.width().max(place_bits + sets.bits));
        let block = line.above(place_bits);
        let start = hw.constant(0, place_bits);
        let (covered, _) = extent.clip(Span { block, from: start, to: !start });
        let [from, whole_more] =
            [covered.from, covered.to - covered.from].map(|place| place.delayed(COMPARED - Extent::LATENCY));

        // The position of the next line to be fetched.
        let head = hw.state("head", ring_bits + ROUND_BITS, 0);
        let looks_up = (lookups.lines.moves() & lookups.is_enabled).delayed_state(1);
        let set = fits.mux(block.resize(sets.bits), sets.of(block)).delayed(1);
        let place = line.resize(place_bits).delayed(COMPARED);
        let block = block.delayed(COMPARED);
        let layout = [sets.tag(block), *head, place, fits];
        let table = Table::new("tags", layout.iter().map(|field| field.width()).sum(), looks_up, set);
        let [tag, origin, last_place, was_whole] = unpack(table.old, layout);
        let turns_over = head.top_bit() ^ head.top_bit().delayed_state(1);
        let flags = Flags::new(sets, clear | turns_over, table.valid, table.address);

        // Origins and positions are kept less the margin, so that an age is too great just when it has a high bit.
        let is_fresh = fits | (*head - origin).above(ring_bits).is(0);
        let has_block = flags.read(table.address) & tag.equals(sets.tag(block)) & is_fresh;
        let is_same_line = last_place.equals(place);
        let hits = has_block & (was_whole | is_same_line);
        let misses = table.valid & !hits;

        let budget = Budget { counts: table.valid, has_block, hits, is_same_line };
        let is_whole = fits | budget.allows(geometry, clear);
        let from = is_whole.mux(from, place);
        let more = is_whole.mux(whole_more, whole_more.like(0));
        let new_origin = (*head - u64::from(geometry.margin())) - from.resize(head.width());
        let origin = hits.mux(origin, new_origin);
        table.new.drive(hw.concat([sets.tag(block), origin, place, hits.mux(was_whole, is_whole)]));
        head.set_when(clear | misses, clear.mux(head.like(0), *head - !more.resize(head.width())));

        let position_bits = ring_bits + 2;
        let position = origin.resize(position_bits).delayed(1) + place.delayed(1).resize(position_bits);
        Step {
            valid: lookups.lines.moves().delayed_state(COMPARED + 1),
            is_enabled: table.valid.delayed_state(1),
            label: lookups.label.delayed(COMPARED + 1),
            position,
            misses: misses.delayed_state(1),
            first: hw.concat([from, block]).delayed(1),
            more: more.delayed(1),
        }
    })
}

/// Keeps whole blocks from being fetched for nothing.
///
/// A lookup that finds its block's tag shows that whole blocks pay, or would have, and adds to the budget. A block that
/// is new costs its length, whether it is fetched whole or not, and so does one that is fetched whole at a later miss.
/// Blocks are fetched whole while the budget covers that. So the lines fetched for nothing are bounded by the lookups
/// that gained, and a pattern that stops or starts gaining is followed within a few blocks.
struct Budget<'h> {
    /// There is a lookup, which the other fields describe.
    counts: Wire<'h>,
    has_block: Wire<'h>,
    hits: Wire<'h>,
    /// The last lookup of the block was for the same line.
    is_same_line: Wire<'h>,
}

impl<'h> Budget<'h> {
    /// Whether a miss in this cycle may fetch its whole block.
    fn allows(self, geometry: Geometry, clear: Wire<'h>) -> Wire<'h> {
        let cost = u64::from(BLOCK_COST_PER_LINE * geometry.block_lines);
        let left = clear.builder().state("budget", (cost * MOST_BUDGET_BLOCKS).ilog2() + 1, 0);
        let allows = left.above(cost.ilog2()).any_set();
        let spends = !self.has_block | (!self.hits & allows);
        let spent = allows.mux(*left - cost, left.like(0));
        let gained = self.is_same_line.mux(*left + GAIN_OF_SAME_LINE, *left + GAIN_OF_OTHER_LINE);
        let next = spends.mux(spent, left.top_bit().mux(*left, gained));
        left.set_when(clear | self.counts, clear.mux(left.like(cost * FIRST_BUDGET_BLOCKS), next));
        allows
    }
}
