//! For choosing the loads that get address generators.

/// The most taps that one loop has on one buffer. Each takes a ring of block RAM, so more are better off sharing a
/// cache. It allows a stencil of 15 rows, or 16 lanes that each walk a row.
const MOST_TAPS: u32 = 16;

/// A ring is as wide as the bus, so a wide bus gets fewer taps: as many as make this many bits.
const MOST_TAP_BITS: u32 = 2048;

/// Even the widest bus gets this many, which a stencil of seven rows needs.
const FEWEST_TAPS: u32 = 8;

/// The most taps that one loop has on one buffer, with a bus of this width.
pub fn most_taps(bus_bits: u32) -> u32 {
    (MOST_TAP_BITS / bus_bits).clamp(FEWEST_TAPS, MOST_TAPS)
}

/// The most rows of one walk. Its first tap's ring holds them all.
pub const MOST_ROWS: u64 = 16;

/// A walk has at most this many rows for each tap. Rows with no tap take room in the line buffers all the same, which
/// pays for a dilated stencil, but not for two loads that merely lie some rows apart.
pub const LARGEST_ROW_GAP: u64 = 3;

/// Loads of one row that lie further apart than this get address generators of their own. Each run fetches the distance
/// between them on top of its length.
pub const WIDEST_ROW_BYTES: u64 = 256;

/// Runs of fewer lines than this go to a cache, if data decides their places. DRAM serves them little better than single
/// words, and a cache may hold them.
pub const SHORT_RUN_LINES: u64 = 4;

/// A product with a constant of up to this many set bits is made of shifts and sums, and spares a multiplier.
pub const MOST_SHIFTS: u32 = 3;

/// The lines that a walk fetches ahead in a loop that data may end. They are wasted at the exit, and the launch waits
/// for them. This many still give DRAM turns of 32 beats.
pub const SPECULATED_LINES: u64 = 128;

/// A ring is no smaller, however small its buffer. Below this its blocks would be too short to make bursts.
pub const SMALLEST_RING_BYTES: u64 = 1 << 10;

/// No piece is narrower. It is the width of a block RAM at its widest.
pub const NARROWEST_PIECE_BYTES: u32 = 4;

/// The share of the bus's time that one stream may take by having narrow pieces, whatever else uses the bus.
pub const SHARE_OF_ONE: f64 = 0.125;

/// The same beside a gather, which may need the bus in every cycle.
pub const SHARE_BESIDE_A_GATHER: f64 = 0.03125;

/// The share that all streams together may take in that way. DRAM needs the rest to change rows and directions.
pub const SHARE_OF_ALL: f64 = 0.5;

/// The iterations that an inner loop of unknown length is taken to have, in finding how slow the loop around it is. A
/// low guess is the safe side, as it gives that loop wider pieces.
pub const LIKELY_ITERATIONS: u64 = 8;

/// From this many iterations on, the partly used lines at the ends of a run are too few to count.
pub const LONG_RUN_ITERATIONS: u64 = 256;

/// The most places that an iteration may move a cursor whose loads are streamed. A stream gives one place a cycle, so
/// beyond this a cache would answer as soon.
pub const LONGEST_CURSOR_STEP: i64 = 8;

/// The cycles that a cursor's window bridges if a tap fills it: the tap's own, and those of the window's counters.
pub const CURSOR_TAP_CYCLES: u32 = 7;

/// The same if a memory port fills it. It covers a hit in a cache, and makes the window 32 places deep.
pub const CURSOR_PORT_CYCLES: u32 = 20;
