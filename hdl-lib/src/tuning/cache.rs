//! The caches and the preloads. All queue depths and timeouts are powers of two.

/// The least depth of the queue between a cache's front and its back. That queue bounds the accesses in flight, so even
/// with no miss it must outlast the cache's own pipeline. A queue this shallow still lies in LUTs.
pub const SHALLOWEST_QUEUE: u32 = 32;

/// The greatest depth of that queue, and so the longest latency that a cache hides. It is the depth of a block RAM at
/// its widest: more would double the blocks. The ordering point's stamps must count far beyond it.
pub const DEEPEST_QUEUE: u32 = 512;

/// Sets the skew of the index: tiles up to this wide do not collide with themselves when their rows lie a cache size
/// apart. A larger skew suits wider tiles, but shortens the sliding range that stays free of conflicts.
pub const TILE_BYTES: u32 = 128;

/// The skew is at most about the cache's size divided by this, so that a small cache keeps most of its sliding range.
pub const SKEW_DIVISOR: u32 = 8;

/// Places in a read cache's queue for each request that a port has in flight. A request takes a step for each line that
/// it misses, and ports that have drifted apart do not share their steps, so one place would be too few.
pub const STEPS_PER_REQUEST: u32 = 2;

/// The most banks of a read cache, and so the most lines of a window that it serves in one cycle. Each bank has its own
/// tags and comparators for every port; past this they would be too many and too shallow to be worth it.
pub const MOST_BANKS: u32 = 16;

/// Misses come in clumps. This many can wait for the bus while the lookups go on: two whole bursts, and the most that a
/// queue holds in LUTs.
pub const QUEUED_MISSES: u32 = 32;

/// The least depth of each port's queue of responses. A request reserves its place there on entry, and a hit takes up
/// to fifteen cycles, so a shallower queue would slow down even a port that always hits.
pub const LEAST_RESPONSES: u32 = 16;

/// Up to this many ports, each compares its lookup with every other's while the miss to serve is still being chosen.
/// That keeps the path short, but takes the square of their number in comparators. More ports wait for the choice,
/// which saves the area and may lower the clock.
pub const MOST_COMPARED_PORTS: usize = 32;

/// Ports that share a copy of the data often want lines in the same cycle. Each has this many wait for its turn, rather
/// than stall. The queue holds only line numbers, and is no deeper than the smallest RAM in LUTs.
pub const QUEUED_FETCHES: u32 = 16;

/// Cycles for which a store port of an ordering point may keep a line open. That saves turns, but delays responses. The
/// cache merges stores anyway, so a short line costs no bandwidth on the bus, and this can be short.
pub const STORE_TIMEOUT: u32 = 4;

/// The bits of its last victim's tag that each set remembers. A fetch of another line with the same bits waits for a
/// write-back needlessly: with six, one tag in 64 does. Each bit widens the RAM of tags.
pub const VICTIM_BITS: u32 = 6;

/// Evictions that can wait for the bus. It is the depth of the smallest RAM in LUTs, and covers the cycles from reserving
/// a place to getting it back, so it allows an eviction in every cycle.
pub const QUEUED_EVICTIONS: u32 = 16;

/// The accesses that an ordering point takes past a fetch that has to wait. They would wait for its line anyway, so this
/// need only outlast the pipeline of the tags.
pub const QUEUED_PLANS: u32 = 16;

/// Cycles for which a write-back waits for its neighbours: enough to fill a burst at a byte a cycle. The wait ends at
/// once when a fetch or the end of the launch needs the write-back, so it delays nothing.
pub const WRITE_BACK_TIMEOUT: u32 = 256;

/// An ordering point takes to blocks once its fetches have waited so many cycles more than they have not. That outlasts
/// a DRAM's refresh and another client's turn, neither of which blocks would help.
pub const SLOW_MEMORY_CYCLES: u32 = 128;

/// The parts in which a block cache accounts for its ring. A block is no longer than one.
pub const SECTORS: u32 = 16;

/// The width of a block RAM. A block cache's positions get as many bits as leave a tag within it.
pub const TAG_WORD_BITS: u32 = 36;

/// A position counts two to this many rounds of the ring. Each bit widens the tags, and halves how often they are
/// emptied. But only that renews a budget which is spent.
pub const ROUND_BITS: std::ops::RangeInclusive<u32> = 3..=4;

/// What a whole block costs its cache's budget for each of its rows. The gains below are in the same unit.
pub const COST_PER_ROW: u32 = 2;

/// The gain of a lookup that moves on within a block: a row and a half. A pass through all rows of even a block of four
/// then pays for it, and no more than a third of the lines fetched go unused.
pub const GAIN_OF_OTHER_ROW: u64 = 3;

/// The gain of a lookup that stays in its row: half a row, so that what it pays for leaves the bus half free.
pub const GAIN_OF_SAME_ROW: u64 = 1;

/// The blocks that a budget starts with, and the most that it saves up: two for each of 16 interleaved loops.
pub const BUDGET_BLOCKS: u64 = 32;

/// The requests that wait at a port which shares a block cache, so that it can fall behind the others. It is the depth
/// of the smallest RAM in LUTs.
pub const WAITING_REQUESTS: u32 = 16;

/// The least depth of the queue at a port of a preload: the shallowest that passes one in every cycle.
pub const LEAST_PRELOADED_REQUESTS: u32 = 4;

/// A preload's RAM is as narrow as leaves it so many words. A launch spends a cycle on each, before anything else.
pub const MOST_PRELOADED_WORDS: u32 = 128;

/// The width of one block RAM. A narrower word would save none.
pub const NARROWEST_WORD_BYTES: u32 = 4;
