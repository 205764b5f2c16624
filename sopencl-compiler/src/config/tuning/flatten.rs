//! For deciding whether a nest of two loops is better as one.

/// The cycles that an outer iteration spends on the way into its inner loop and out again, at the least.
pub const ROUND_TRIP_CYCLES: u64 = 12;

/// What an inner loop adds to that if it loads from a buffer, since it can fetch nothing before it starts.
pub const FIRST_LOAD_CYCLES: u64 = 12;

/// Instances of more than this many cycles hide the round trip: it is then under a percent of their time.
pub const LONG_INSTANCE_CYCLES: u64 = 2048;

/// The iterations expected of an inner loop that data ends, and that reads memory. It searches or inserts, and mostly
/// stops soon.
pub const SEARCH_ITERATIONS: u64 = 4;

/// The same for one that only computes, and so may well go on for long. Its flat form may be slower by one cycle.
pub const COMPUTING_ITERATIONS: u64 = 8;

/// The same for a counter of unknown length. Unless it waits for a load, its flat form may then be no slower.
pub const UNKNOWN_ITERATIONS: u64 = 16;

/// The most that the code around the inner loop may cost. In the flat loop it must keep up with every iteration, so its
/// operations can share no units. This allows a division and a few float operations.
pub const MOST_SURROUNDING_COST: u64 = 128;

/// The rough delay of an operation, in levels of LUTs, whatever its width and the target.
pub mod levels {
    /// What fits between two registers at the default clock.
    pub const CYCLE: u64 = 7;
    /// A select or a bitwise operation.
    pub const LOGIC: u64 = 1;
    /// A test for equality, or the word of a stream.
    pub const TREE: u64 = 2;
    /// A sum, a comparison by order or a shift.
    pub const CHAIN: u64 = 4;
    /// A RAM gives its word about half way into the next cycle.
    pub const READ: u64 = CYCLE + 3;
    pub const MULTIPLY: u64 = 2 * CYCLE;
    pub const FLOAT: u64 = 4 * CYCLE;
    pub const DIVIDE: u64 = 16 * CYCLE;
    /// A load from a buffer that hits in a cache.
    pub const LOAD: u64 = 10 * CYCLE;
}
