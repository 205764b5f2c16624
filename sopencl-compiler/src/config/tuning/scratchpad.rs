//! For keeping small buffers on chip.

/// The largest buffer that is kept on chip. One copy of it takes 16 block RAMs, and a stencil wants three.
pub const LARGEST_SCRATCHPAD_BYTES: u64 = 32 << 10;

/// All such buffers of a kernel together. It allows the two grids of a relaxation that goes back and forth.
pub const SCRATCHPAD_BUDGET_BYTES: u64 = 64 << 10;

/// A buffer is kept on chip only if a launch may make this many accesses for each of its words. A word costs up to two
/// cycles to copy in and out.
pub const FEWEST_ACCESSES_A_WORD: u64 = 4;
