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
//! A fetch may as well be one line, and then takes one place in the ring. The front falls back to that where whole
//! blocks go unused, so a scattered or colliding pattern costs about what it would without blocks.
//!
//! **Ports.** [`Lookups`] go in at one a cycle, and each is answered in order, a hit after eight cycles. Answers may be
//! refused. A pulse on `clear` empties the cache; it may come only while the cache is not busy.
//!
//! **Invariant.** The lines fetched in a launch are numbered in order, and the line at *position* `p` is in the ring
//! from its arrival until that of `p + lines`. Each lookup is given a position, and reads it within that time.
//!
//! **Why it holds.** The back waits for the arrival. And fetches run at most [`Geometry::margin`] lines ahead of the
//! oldest lookup that is unanswered, while the front counts a block as a miss once it is within that margin of being
//! overwritten. A buffer that fits the ring is fetched at most once, so nothing of it expires.
//!
//! **Why it cannot deadlock.** The oldest lookup waits only for its own fetch or an earlier one, which the margin lets
//! pass. A line always has its place in the ring, whether answers are taken or not.

mod back;
mod front;

use super::Activity;
use crate::memory::extent::Extent;
use crate::memory::lines::Reader;
use crate::memory::plumbing::{Stage, unpack};
use crate::memory::spec::MemoryPort;
use crate::memory::window::{Shape, Window};
use crate::netlist::Wire;
use crate::parts::{Credits, Stream};
use crate::tuning::cache::{AHEAD_DIVISOR, FEWEST_BLOCKS, MOST_LINES_AHEAD, TAGS_PER_BLOCK};

/// All sizes are powers of two.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub line_bytes: u32,
    /// In the ring.
    lines: u32,
    block_lines: u32,
    tags: u32,
}

impl Geometry {
    /// A ring of `bytes`. Its blocks are shorter than `block_lines` if it would otherwise hold too few.
    pub fn new(bytes: u32, line_bytes: u32, block_lines: u32) -> Self {
        let lines = (bytes / line_bytes).max(FEWEST_BLOCKS);
        let block_lines = block_lines.min(lines / FEWEST_BLOCKS);
        Self { line_bytes, lines, block_lines, tags: TAGS_PER_BLOCK * lines / block_lines }
    }

    /// With at least so many `tags`, unless that is more than it has lines.
    pub fn with_tags(self, tags: u32) -> Self {
        Self { tags: self.tags.max(tags.min(self.lines)), ..self }
    }

    /// A fetch may begin while fewer lines than this have been fetched for unanswered lookups.
    fn ahead(self) -> u32 {
        (self.lines / AHEAD_DIVISOR).min(MOST_LINES_AHEAD).max(self.block_lines)
    }

    /// More lines than can have been fetched for unanswered lookups.
    fn margin(self) -> u32 {
        self.ahead() + self.block_lines
    }
}

pub struct Lookups<'h> {
    /// Line numbers. The next two fields go with each.
    pub lines: Stream<'h>,
    /// If clear, nothing is fetched, and both the number and the line that answers it are arbitrary.
    pub is_enabled: Wire<'h>,
    /// Anything that is to come back with the answer.
    pub label: Wire<'h>,
    /// How many may be unanswered: a power of two.
    pub in_flight: u32,
}

pub struct Blocks<'h> {
    /// The lines, late in their cycle. `label` goes with each.
    pub answers: Stream<'h>,
    pub label: Wire<'h>,
    pub reader: Reader<'h>,
    /// The rest of a block is on its way.
    pub busy: Wire<'h>,
    pub activity: Activity<'h>,
}

pub fn build<'h>(lookups: &Lookups<'h>, geometry: Geometry, extent: Extent<'h>, clear: Wire<'h>) -> Blocks<'h> {
    let hw = clear.builder();
    hw.module("blocks", "Fetches whole blocks of lines into a ring.", || {
        let retires = hw.forward(1);
        let enters = lookups.lines.moves();
        lookups.lines.ready.drive(Credits::new(lookups.in_flight, enters, retires.delayed_state(1)).available);
        let step = front::build(lookups, geometry, extent, clear);
        let back = back::build(&step, geometry, lookups.in_flight, clear);
        retires.drive(back.retires);
        Blocks {
            answers: back.answers,
            label: back.label,
            reader: back.reader,
            busy: back.busy,
            activity: Activity { looks_up: step.valid & step.is_enabled, misses: step.misses },
        }
    })
}

/// Whether no window of `port` is in more than one line, as [`serve`] needs.
pub fn suits(port: &MemoryPort<'_>, line_bytes: u32) -> bool {
    Shape::of(port, line_bytes).slots == 1
}

/// A block cache for one `port`, which takes `in_flight` requests.
pub fn serve<'h>(
    port: &MemoryPort<'h>,
    base: Wire<'h>,
    in_flight: u32,
    geometry: Geometry,
    extent: Extent<'h>,
    clear: Wire<'h>,
) -> Blocks<'h> {
    let hw = base.builder();
    let shape = Shape::of(port, geometry.line_bytes);
    let (placed, window) = Window::place(port, base, shape);
    let label = [window.offset, window.enables];
    let lookups = Lookups {
        lines: placed.stream(window.rows[0]),
        is_enabled: window.needs(),
        label: hw.concat(label),
        in_flight,
    };
    let blocks = build(&lookups, geometry, extent, clear);

    let response = Stage::after("responding", blocks.answers);
    let [offset, enables] = unpack(response.hold("label", blocks.label), label);
    let data = shape.extract(response.hold("line", blocks.answers.data), offset, enables);
    port.responses.connect(response.stream(data));
    blocks
}
