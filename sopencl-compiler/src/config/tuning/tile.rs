//! For choosing the order of work-items. Costs are in cycles of a DRAM for each work-item, of which a beat takes one.

/// The longest stride, in elements, that still counts as a walk. It covers the channels of a pixel and decimation.
pub const LONGEST_WALK_STRIDE: u64 = 8;

/// The cost of an access that needs a burst of its own: about the time that a DRAM takes to open another row.
pub const JUMP_COST: f64 = 10.0;

/// The cost of an access that mostly stays near its last place, as a clamped index or a row of an inner loop does.
pub const NEAR_COST: f64 = 1.0;

/// What staging a load must save to be worth its RAM and its loop.
pub const STAGED_LOAD_COST: f64 = 1.0;

/// A little more than for a load, as a store may need a second array for its guard.
pub const STAGED_STORE_COST: f64 = 1.25;

/// How many accesses of a work-item one in an inner loop counts for. It only has to outweigh those outside.
pub const INNER_LOOP_WEIGHT: f64 = 16.0;

/// The beats that a row of a tile should have. Opening the DRAM's row then takes less time than moving the data.
pub const TILE_ROW_BEATS: u64 = 16;

/// No side of a staged tile is shorter, as its bursts would save too little.
pub const SHORTEST_SIDE: u32 = 4;

/// A range that fills no more than this part of a tile's side lends the rest to another counter: a power of two. A
/// batch of small matrices would otherwise have one in each tile, and wait for the memory at every one.
pub const LENT_FACTOR: u32 = 4;

/// The elements that the loop of one lane stages in a cycle. Nothing overlaps the filling of the first tile, or the
/// draining of the last, so these should take a fraction of a tile's time. Each costs a bank.
pub const STAGED_AT_ONCE: u32 = 4;

/// The most lanes of a loop with staged tiles. Lanes write a tile along one side and read it along another, so its RAMs
/// grow with their square.
pub const MOST_STAGING_LANES: u32 = 16;

/// The width of a strip in each row of the operand that it keeps in a cache. A narrower one fits the cache for longer
/// columns, but its bursts are shorter, and the other operand is read once for each strip.
pub const STRIP_BYTES: u64 = 64;

/// The fewest work-items across a strip. The other operand then needs a new word for at most one work-item in so many.
pub const NARROWEST_STRIP: u32 = 8;

/// The side of a tile that is made only to be dealt to a compute unit. Small ranges must have enough tiles for all.
pub const DEALT_SIDE: u32 = 16;
