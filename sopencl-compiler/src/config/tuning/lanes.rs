//! For choosing the loops that get lanes, and how many.

/// More lanes, or lanes in an outer loop in the place of an inner one, must bring a nest's estimate down to this share.
/// A smaller gain is within the estimate's error, and not worth twice the units.
pub const PAYING_SHARE: f64 = 0.9;

/// A loop gives up lanes as long as that adds at most this share to the whole launch.
pub const NEGLIGIBLE_SHARE: f64 = 1.0 / 64.0;

/// The most statements that the lanes of one loop may make. Beyond it a design fits no device, and compiling it takes
/// minutes.
pub const MOST_WIDENED_STATEMENTS: u64 = 1 << 15;

/// The most banks that an array is dealt out to for its lanes. Each access passes a rotator with `n log n`
/// multiplexers.
pub const MOST_BANKS: u32 = 16;

/// The iterations assumed for a loop whose bounds come with the launch. It has work for the most lanes that there are.
pub const UNKNOWN_TRIPS: u64 = 1 << 10;

/// The same for an outermost loop, which may run through as many elements as a nest of two beside it.
pub const FLAT_TRIPS: u64 = UNKNOWN_TRIPS * UNKNOWN_TRIPS;

/// The same where data decides them, as for the rows of a sparse matrix.
pub const RAGGED_TRIPS: u64 = 8;

/// The cycles that each instance of an inner loop adds: its walks start a run, whose last bus word is partly unused.
pub const START_CYCLES: f64 = 1.0;

/// The same if the next instance must wait until this one has drained.
pub const DRAIN_CYCLES: f64 = 20.0;

/// How much dearer an iteration counts if each lane has a stream of its own. Those take a ring each and make shorter
/// bursts, so lanes along a row win wherever they are legal.
pub const SCATTER_PENALTY: f64 = 1.25;

/// Roughly the cycles of a slow operation at 100 MHz, from its cost: four for a float sum, and twelve for a quotient.
pub fn latency(cost: u64) -> u64 {
    (cost * 2 / 3).min(12)
}
