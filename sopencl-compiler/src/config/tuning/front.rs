//! For lowering copies, comparisons and lookups of arrays.

/// An array of more words than this is copied by a loop. Fewer become one access each, which keeps every index constant
/// and lets the array stay in registers. More would multiply the memory ports.
pub const STRAIGHT_LINE_WORDS: usize = 8;

/// Arrays of up to this many elements are compared without a loop, so that a key or a digest costs no inner loop.
pub const STRAIGHT_LINE_ELEMENTS: u64 = 32;

/// Constants that an index picks from become a ROM if there are more than this. Up to here a multiplexer takes one LUT
/// for each bit, and no cycle.
pub const MULTIPLEXED_CONSTANTS: usize = 4;

/// A rotation by a constant sets the elements that wrap around aside, if they have at most this many words. Beyond that
/// it reverses the slice three times, which needs no room.
pub const ROTATED_ASIDE_WORDS: usize = 256;

/// An array of up to this many words is rotated by a run-time distance in one step, by a barrel shifter. That takes a
/// multiplexer for each word and each bit of the distance, which up to here is about as much as three loops take.
pub const BARREL_ROTATED_WORDS: usize = 32;

/// A product of more than 64 bits is built from digits of this many bits, times the rest of 64. Every target's DSP
/// blocks take such a digit whole, so no block is spent on a sliver.
pub const FACTOR_DIGIT_BITS: u32 = 17;
