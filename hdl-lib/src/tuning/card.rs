//! A card's channels. All queue depths are powers of two.

/// Sends and fetches that can wait at one channel. While its queue is full, the descriptors for all other channels wait
/// too. An entry has over a hundred bits, so the queue is no deeper than the smallest RAM in LUTs.
pub const QUEUED_COMMANDS: u32 = 16;

/// The cycles from a read to its answer, beside the bank's latency. A channel allows that many reads in flight, rounded
/// up to a power of two. Too low a figure slows reads below one a cycle; too high a one deepens three queues.
pub const READ_CYCLES: u32 = 10;
