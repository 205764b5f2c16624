//! For choosing caches, and banking the arrays on chip.

/// No cache is smaller. It takes a block RAM for its data anyway, so less would save nothing.
pub const SMALLEST_CACHE_BYTES: u32 = 1 << 10;

/// The read caches of one loop share this many times `cache_bytes`, so that a loop with many buffers does not take all
/// the RAM, while a product of two matrices gets a full cache for each.
pub const CACHES_PER_LOOP: u32 = 2;

/// A write-back cache has `cache_bytes` over this. It is there to keep order, not for reuse, and whatever is dirty
/// must be written out before a launch ends.
pub const WRITE_BACK_DIVISOR: u32 = 4;

/// The largest array, with all its slots, that may have a second write port. The port doubles its RAM.
pub const MOST_DOUBLED_BITS: u64 = 256 << 10;

/// The iterations that a loop of unknown length is taken to have, and the most that any counts for, in finding the
/// loop that sets a kernel's pace. It only has to outweigh the short constant loops.
pub const LONG_LOOP: u64 = 1024;
