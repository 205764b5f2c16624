//! The block cache: a read cache whose misses fetch a whole *block* of lines as one burst.
//!
//! DRAM serves a block of 16 lines in little more than twice the time of one line. But a cache that gave each block a
//! fixed place could not fill that place while earlier accesses still wait to read it, so each fill would stall the
//! hits behind it. Here the data is a *ring*. Lines are written in the order in which they arrive, over the oldest
//! ones, and a block's tag says where in the ring it lies. Fills then run ahead of the accesses, and cost them nothing.
//!
//! ```text
//! lookups ─▶ front: tags ───── queue of positions ─────▶ back: reads the ring ─▶ answers
//!                └─ bursts ─▶ memory ─▶ written to the ring ──┘
//! ```
//!
//! A lookup is for a *row*: one line, or a few aligned lines side by side where [several ports](ports) take turns. A
//! fetch may as well be one row, and then takes one place in the ring. The front falls back to that where whole blocks
//! go unused, so a scattered or colliding pattern costs about what it would without blocks.
//!
//! **Ports.** [`Lookups`] go in at one a cycle, and each is answered in order, a hit after eight cycles. Answers may be
//! refused. A pulse on `clear` empties the cache; it may come only while the cache is not busy.
//!
//! **Invariant.** The rows fetched in a launch are numbered in order, and the row at *position* `p` is in the ring from
//! its arrival until that of `p + rows`. Each lookup is given a position, and reads it within that time.
//!
//! **Why it holds.** The back waits for the arrival. Positions fall into *sectors*, of which the ring has [`SECTORS`].
//! The front lets unanswered lookups begin only a few new ones, and else stands still. And it counts a block as a
//! miss once so many more, and the one under way, could reach it. A buffer that fits the ring is fetched at most once,
//! so nothing of it expires.
//!
//! **Why it cannot deadlock.** The oldest lookup waits only for its own fetch or an earlier one, which has left the
//! front. A line always has its place in the ring, whether answers are taken or not.

mod back;
mod fetch;
mod front;
pub mod ports;

use super::Activity;
use crate::memory::extent::Extent;
use crate::memory::lines::Reader;
use crate::memory::spec::Blocks;
use crate::netlist::Wire;
use crate::parts::{Credits, Stream};
use crate::tuning::cache::SECTORS;

/// All sizes are powers of two.
#[derive(Clone, Copy)]
pub struct Geometry {
    line_bytes: u32,
    row_lines: u32,
    /// What arrives in a cycle: a line, or a piece of one.
    piece_bytes: u32,
    /// What a lookup reads of its row.
    word_bytes: u32,
    /// In the ring.
    rows: u32,
    /// No more than a sector has.
    block_rows: u32,
    tags: u32,
    /// The most that unanswered lookups may have begun.
    sectors_ahead: u32,
}

impl Geometry {
    /// Rows and blocks are shorter than `blocks` says if a burst of `1 << burst_bits` lines, or a sector, is.
    pub fn new(blocks: Blocks, line_bytes: u32, burst_bits: u32) -> Self {
        let block_lines = blocks.block_lines.min(1 << burst_bits);
        let row_lines = blocks.row_lines.min(block_lines);
        let rows = (blocks.bytes / line_bytes / row_lines).max(SECTORS);
        let block_rows = (block_lines / row_lines).min(rows / SECTORS);
        let tags = blocks.tags.max(block_rows).max(SECTORS);
        let sectors_ahead = (blocks.ahead * SECTORS / rows).clamp(2, SECTORS / 2);
        let (piece_bytes, word_bytes) = (line_bytes / blocks.pieces, row_lines * line_bytes);
        Self { line_bytes, row_lines, piece_bytes, word_bytes, rows, block_rows, tags, sectors_ahead }
    }

    fn row_bytes(self) -> u32 {
        self.row_lines * self.line_bytes
    }
}

pub struct Lookups<'h> {
    /// The numbers of rows. The next two fields go with each.
    pub rows: Stream<'h>,
    /// If clear, nothing is fetched, and both the number and the row that answers it are arbitrary.
    pub is_enabled: Wire<'h>,
    /// Anything that is to come back with the answer. Its lowest bits choose the word, if a row has several.
    pub label: Wire<'h>,
    /// How many may wait between the front and the back: a power of two.
    pub in_flight: u32,
}

pub struct Answers<'h> {
    /// The rows or their words, late in their cycle. `label` goes with each.
    pub rows: Stream<'h>,
    pub label: Wire<'h>,
}

/// A cache, as the memory system sees it.
pub struct Cache<'h> {
    pub reader: Reader<'h>,
    /// Lines that no load waits for are on their way.
    pub busy: Wire<'h>,
    pub activity: Activity<'h>,
}

pub fn build<'h>(
    lookups: &Lookups<'h>,
    geometry: Geometry,
    extent: Extent<'h>,
    clear: Wire<'h>,
) -> (Answers<'h>, Cache<'h>) {
    let hw = clear.builder();
    hw.module("blocks", "Fetches whole blocks of lines into a ring.", || {
        let advances = hw.forward(1);
        lookups.rows.ready.drive(*advances);
        let step = front::build(lookups, geometry, extent, clear, *advances);
        let steps = step.valid & *advances;
        let misses = step.misses & *advances;
        let back = back::build(&step, steps, geometry, lookups.in_flight, clear);
        let (bursts, has_room) = fetch::bursts(&step.fetch, misses, extent, geometry);
        let queued = Credits::new(lookups.in_flight, steps, back.retires.delayed_state(1));
        let ahead =
            Credits::new(geometry.sectors_ahead, steps & step.begins_sector, back.frees_sector.delayed_state(1));
        advances.drive(queued.available & (has_room | !step.misses) & (ahead.available | !step.begins_sector));

        let cache = Cache {
            reader: Reader { bursts, arrivals: back.arrivals },
            busy: (!back.arrived.equals(step.head)).delayed_state(1),
            activity: Activity { looks_up: steps & step.is_enabled, misses },
        };
        (back.answers, cache)
    })
}
