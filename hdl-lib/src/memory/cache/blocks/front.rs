//! The tags of the block cache: gives each lookup its position in the ring, and decides what a miss fetches.
//!
//! **Ports.** It takes a lookup in each cycle in which it `advances`, and gives its [`Step`] four such cycles later.
//!
//! **Invariant.** A set that is in use describes the last fetch for it: the block, whether that was fetched whole or in
//! which one row, and its *origin*, the position that the block's first row has or would have.
//!
//! Positions wrap, and a very old origin would look new again. So the tags are emptied twice in each round of them.
//!
//! **Whole or single.** Blocks are fetched whole until a [`Budget`] is spent. From then until the tags are next
//! emptied, each row is fetched alone and has a set of its own. A buffer that fits the ring needs no budget. Each of its
//! blocks has a set of its own, so none is fetched twice.

use super::fetch::Fetch;
use super::{Geometry, Lookups};
use crate::memory::cache::sets::{Flags, Sets};
use crate::memory::cache::table::Table;
use crate::memory::extent::Extent;
use crate::memory::plumbing::{capture, unpack};
use crate::netlist::Wire;
use crate::tuning::cache::{
    BUDGET_BLOCKS, COST_PER_ROW, GAIN_OF_OTHER_ROW, GAIN_OF_SAME_ROW, ROUND_BITS, SECTORS, TAG_WORD_BITS,
};

/// Cycles from a lookup until it is compared with its set.
const COMPARED: u32 = 1 + Table::LATENCY;

/// What is to be done for one lookup.
pub struct Step<'h> {
    pub valid: Wire<'h>,
    pub is_enabled: Wire<'h>,
    pub label: Wire<'h>,
    /// Where its row is, or will be. It counts two rounds of the ring.
    pub position: Wire<'h>,
    pub misses: Wire<'h>,
    pub fetch: Fetch<'h>,
    /// The position after its fetch, and all earlier ones.
    pub head: Wire<'h>,
    /// Its fetch has moved the head into a new sector.
    pub begins_sector: Wire<'h>,
}

pub(super) fn build<'h>(
    lookups: &Lookups<'h>,
    geometry: Geometry,
    extent: Extent<'h>,
    clear: Wire<'h>,
    advances: Wire<'h>,
) -> Step<'h> {
    let hw = clear.builder();
    hw.module("tags", "Finds each row in the ring, and decides what a miss fetches.", || {
        let later = |cycles, wire| (0..cycles).fold(wire, |wire, _| capture("staged", advances, wire));
        let later_state = |cycles, bit| (0..cycles).fold(bit, |bit, _| hw.state("valid", 1, 0).set_when(advances, bit));
        let ring_bits = geometry.rows.ilog2();
        let place_bits = geometry.block_rows.ilog2();
        let block_bytes = geometry.block_rows * geometry.row_bytes();
        let sets = Sets::new(geometry.tags * block_bytes, block_bytes);
        let extent = extent.in_rows(geometry.row_lines);
        let fits = extent.fits(geometry.rows, sets.count() * geometry.block_rows);
        let row = lookups.rows.data;
        let row = row.resize(row.width().max(place_bits + sets.bits));
        let place = row.resize(place_bits);
        let block = row.above(place_bits);

        let is_single = hw.forward(1);
        let spread = hw.concat([hw.constant(0, sets.bits - place_bits), is_single.mux(place, place.like(0))]);
        let set = later(1, sets.of(block) ^ spread);
        let looks_up = later_state(1, lookups.rows.valid & lookups.is_enabled);
        let ends = extent.ends(later(COMPARED - 2, block), place_bits).map(|end| later(1, end));
        let fetch = Fetch::new(later(COMPARED - 1, row), later(COMPARED - 1, *is_single), ends, extent, place_bits);
        let fetch = fetch.map(|field| later(1, field));
        let place = later(COMPARED, place);
        let key = hw.concat([sets.tag(fetch.block), later(COMPARED, *is_single)]);

        let other_bits = key.width() + place_bits + ring_bits;
        let round_bits = TAG_WORD_BITS.saturating_sub(other_bits).clamp(*ROUND_BITS.start(), *ROUND_BITS.end());
        let head = hw.state("head", ring_bits + round_bits, 0);
        let table = Table::new("tags", other_bits + round_bits, looks_up, set, advances);
        let [old_key, last_place, origin] = unpack(table.old, [key, place, *head]);
        let turns_over = head.top_bit() ^ head.top_bit().delayed_state(1);
        let empties = clear | turns_over;
        let counts = table.valid & advances;
        let is_used = Flags::raise(sets, empties, counts, table.address);

        let sector_bits = ring_bits - SECTORS.ilog2();
        let age = head.above(sector_bits) - origin.above(sector_bits);
        let is_near_its_end = (!age.resize(SECTORS.ilog2()).above(geometry.sectors_ahead.ilog2())).is(0);
        let is_fresh = fits | (age.above(SECTORS.ilog2()).is(0) & !is_near_its_end);
        let is_same_row = last_place.equals(place);
        let hits = is_used & old_key.equals(key) & is_fresh & (!key.top_bit() | is_same_row);
        let misses = table.valid & !hits;
        let origin = hits.mux(origin, *head - fetch.from.resize(head.width()));
        table.new.drive(hw.concat([key, place, origin]));
        let more = (fetch.to - fetch.from).resize(head.width());
        head.set_when(clear | (misses & advances), clear.mux(head.like(0), *head - !more));

        let is_enabled = later_state(1, table.valid);
        let misses = later_state(1, misses);
        let budget = Budget { counts: is_enabled & advances & !fits, misses, is_same_row: later(1, is_same_row) };
        is_single.drive(budget.is_spent(geometry.block_rows, empties));
        let position = later(1, origin.resize(ring_bits + 1)) + later(1, place).resize(ring_bits + 1);
        let sector = head.bit(sector_bits);
        Step {
            valid: later_state(COMPARED + 1, lookups.rows.valid),
            is_enabled,
            label: later(COMPARED + 1, lookups.label),
            position,
            misses,
            fetch: fetch.map(|field| later(1, field)),
            head: head.resize(ring_bits + 1),
            begins_sector: misses & (sector ^ later(1, sector)),
        }
    })
}

/// Keeps whole blocks from being fetched for nothing.
///
/// Each miss costs the length of a block, and each hit gains a little. So the rows that are fetched in vain are bounded
/// by the hits, and by what the budget has at first.
struct Budget<'h> {
    /// There is a lookup, which the other fields describe.
    counts: Wire<'h>,
    misses: Wire<'h>,
    /// The last lookup of the block was for the same row.
    is_same_row: Wire<'h>,
}

impl<'h> Budget<'h> {
    /// Whether it has run out since the last pulse on `renews`.
    fn is_spent(&self, block_rows: u32, renews: Wire<'h>) -> Wire<'h> {
        let hw = renews.builder();
        if block_rows == 1 {
            return hw.bit(false);
        }
        let cost = u64::from(COST_PER_ROW * block_rows);
        let full = cost * BUDGET_BLOCKS;
        let left = hw.state("budget", full.ilog2() + 2, 0);
        let is_spent = left.top_bit();
        let gain = self.is_same_row.mux(left.like(GAIN_OF_SAME_ROW), left.like(GAIN_OF_OTHER_ROW));
        let change = self.misses.mux(left.like(cost.wrapping_neg()), gain);
        let changes = self.counts & !is_spent & (self.misses | !left.bit(full.ilog2()));
        left.set_when(renews | changes, renews.mux(left.like(full), *left + change));
        is_spent
    }
}
