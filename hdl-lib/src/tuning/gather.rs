//! Gathered stores. All of these are powers of two.

/// The pieces that a store queues while reads have the bus. It is the depth of a block RAM at its widest, so fewer
/// would save nothing.
pub const PIECES: u32 = 512;

/// Bursts are short enough for the queue to hold this many. So one can gather while the others wait or leave.
pub const BURSTS_IN_A_QUEUE: u32 = 4;

/// The closed bursts that a store queues. It is the depth of a LUT RAM, and outlasts a turn of the reads.
pub const QUEUED_BURSTS: u32 = 16;

/// The bursts that an awaited store has between their closing and their response. Each takes a mark in a queue.
pub const UNANSWERED_BURSTS: u32 = 32;
