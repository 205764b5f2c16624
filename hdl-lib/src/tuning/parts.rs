//! The general parts.

/// Synthesis is taken to put deeper queues in block RAM, which answers late in the cycle. Those get another register
/// where their data is needed early: a cycle and a word of flip-flops, for the sake of the clock.
pub const DEEPEST_LUT_RAM: u32 = 32;

/// The bits to which a gate hashes an address. Each costs a flip-flop and part of a comparator for every unfinished
/// iteration. A false match costs only time, and two random addresses give one once in 4,096.
pub const KEY_BITS: u32 = 12;

/// A table goes to block RAM only if each block saves at least this many LUTs, however scarce those are. A device has
/// 200 to 400 LUTs for each block, and the rest of the user's system wants blocks too.
pub const FEWEST_LUTS_FOR_A_TABLE_BLOCK: u32 = 64;

/// The bits of a wide queue that share a register for their read address. They are mostly one lane's, and lie together.
pub const COLUMN_BITS: u32 = 32;
