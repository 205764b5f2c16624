//! For keeping small buffers on chip, and a task's arrays within a budget of RAM.

/// A buffer on chip may take `cache_bytes`, and all of a kernel's together this many times that. It allows the two
/// grids of a relaxation that goes back and forth.
pub const SCRATCHPADS_PER_KERNEL: u64 = 2;

/// A buffer is kept on chip only if a launch may make this many accesses for each of its words. A word costs up to two
/// cycles to copy in and out.
pub const FEWEST_ACCESSES_A_WORD: u64 = 4;

/// A buffer that is only walked stays in memory, if so many inner iterations lie between two waits for its stores. The
/// waits then cost about what the copies would, and line buffers take less RAM than a copy for each row of a stencil.
pub const STEPS_FOR_A_STREAM: u64 = 4 * super::dataflow::STEPS_FOR_A_DRAIN;

/// The streams that a loop is taken to read, in judging whether the bus can feed its lanes.
pub const STREAMS_OF_A_LOOP: u32 = 2;

/// The banks that a large array's words are dealt out to, a power of two. Four hold a row of a 3 × 3 stencil, and take
/// the floats of the default bus in one cycle.
pub const CYCLIC_BANKS: u32 = 4;

/// The smallest array that is dealt out so. Each bank of a copy takes a block RAM, and this fills them to two thirds.
pub const FEWEST_CYCLIC_BITS: u64 = 48 << 10;

/// The smallest array whose reads may share copies. Below a block RAM a copy, the multiplexers and the waits for a
/// port would cost more than they save.
pub const FEWEST_SHARED_BITS: u64 = 16 << 10;

/// A task's budget has a block RAM for each so many of `cache_bytes`. By default that is 60, or enough for three copies
/// of the largest buffer on chip, with its transfers.
pub const CACHE_BYTES_A_BLOCK: u32 = 546;

/// What each access to a buffer takes of that budget: a ring or a queue as wide as the default bus. Arrays keep at
/// least half.
pub const BLOCKS_OF_AN_ACCESS: u32 = 4;
