//! For choosing caches, and banking the arrays on chip.

/// The word of the default bus. Sizes that are counted in lines count these on a narrower bus, so that it gets no larger
/// a part than the default one does.
pub const USUAL_LINE_BYTES: u32 = 16;

/// No cache is smaller, unless its buffer is. It takes a block RAM for its data anyway, so less would save nothing.
pub const SMALLEST_CACHE_BYTES: u32 = 1 << 10;

/// The read caches of one loop share this many times `cache_bytes`, so that a loop with many buffers does not take all
/// the RAM, while a product of two matrices gets a full cache for each.
pub const CACHES_PER_LOOP: u32 = 2;

/// The bytes that the caches of a loop with a gather share. Each of its `lanes` needs a cache of its own, as large as a
/// single lane would have, and may have that within half of the device's RAM.
pub fn cache_budget(config: &crate::Config, lanes: u32) -> u32 {
    const BLOCK_RAM_BYTES: u32 = 2 << 10;
    let single = CACHES_PER_LOOP * config.cache_bytes;
    single.saturating_mul(lanes).min(config.target.capacity().block_rams * BLOCK_RAM_BYTES / 2).max(single)
}

/// A write-back cache has `cache_bytes` over this. It is there to keep order, not for reuse, and whatever is dirty
/// must be written out before a launch ends.
pub const WRITE_BACK_DIVISOR: u32 = 4;

/// A write-back cache for a small buffer has these lines to spare, and a quarter more. A buffer may start anywhere, and
/// the skew of the sets then needs them to keep its two ends apart.
pub const SPARE_LINES: u64 = 5;

/// The most lines that are preloaded. A launch spends a cycle on each, whether it reads them or not.
pub const MOST_PRELOADED_LINES: u32 = 256;

/// The depth of a block RAM at its widest. A block cache has at least so many rows and tags, since fewer would save
/// nothing.
pub const BLOCK_RAM_DEPTH: u32 = 512;

/// A block cache may have a row on its way for each cycle of so many latencies of the memory. A row may wait for
/// its own burst, for another buffer's, and for the loads that its iteration makes after it.
pub const LATENCIES_AHEAD: u32 = 4;

/// What each lane gets of a cache that its loads pass through, unless `cache_bytes` is set. A miss costs them no cycle,
/// so more would only spare the bus.
pub const STREAMED_BYTES: u32 = 4 << 10;

/// As [`STREAMED_BYTES`], for columns that are read again. Each of their misses takes a burst. It holds
/// a strip of a matrix with 176 rows.
pub const REUSED_BYTES: u32 = 16 << 10;

/// The tags of a block cache in a loop whose instances do not take turns. Its few loads seldom collide in so many, and
/// each tag's valid flag takes a third of a LUT.
pub const FEW_STREAMS_TAGS: u32 = 256;

/// The RAM of a narrow cache is this wide, or an element: the width of one block RAM.
pub const NARROW_WORD_BYTES: u32 = 4;

/// The tags of a narrow cache: the fewest that synthesis puts in a block RAM. Fewer would take more LUTs.
pub const NARROW_TAGS: u32 = 64;

/// A narrow cache fetches ahead by its size over this, which lasts its load for hundreds of cycles.
pub const NARROW_AHEAD_DIVISOR: u32 = 8;

/// The most rows that take turns at a narrow cache. It then holds a block of each, with half to spare.
pub const MOST_NARROW_STREAMS: u32 = 8;

/// The most instances that are taken to read the same element in turn: the width of a strip.
pub const MOST_SHARERS: u32 = 16;

/// The widest row of a block cache, unless the bus is wider. Each load has a register and a multiplexer as wide.
pub const WIDEST_ROW_BYTES: u32 = 64;

/// The most loads of a buffer that get a block cache each. They all fetch the same lines, and more of them would be no
/// smaller than one cache with a port for each.
pub const MOST_SEPARATE_CACHES: usize = 4;

/// The most lines of a cache for ragged rows that take turns. It need only hold a block or two of each row.
pub const RAGGED_ROWS_LINES: u32 = 1024;

/// The lines of a block for loads that move along rows: the default burst, which DRAM serves at 1.8 cycles a line.
pub const ROW_BLOCK_LINES: u32 = 16;

/// The lines of a block for a loop whose exit depends on data. It waits for its first block at its start, and for one
/// too many at its end.
pub const SCAN_BLOCK_LINES: u32 = 8;

/// The lines of a block for gathers. Their neighbours are less sure to be wanted, and this costs DRAM less than two
/// single lines.
pub const GATHER_BLOCK_LINES: u32 = 8;

/// The largest array, with all its slots, that may have a second write port. The port doubles its RAM.
pub const MOST_DOUBLED_BITS: u64 = 256 << 10;

/// The iterations that a loop of unknown length is taken to have, and the most that any counts for, in finding the
/// loop that sets a kernel's pace. It only has to outweigh the short constant loops.
pub const LONG_LOOP: u64 = 1024;
