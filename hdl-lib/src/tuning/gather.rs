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

/// The stores that step back are turned round so many at a time. Words then fill a burst of 16 lines of the usual bus,
/// and a loop ends no more than this many cycles later for it.
pub const REVERSED_STORES: u32 = 64;

/// The chunks of those that can wait, which fill the depth of a block RAM. Short runs need several to hide its latency.
pub const REVERSED_CHUNKS: u32 = 8;
