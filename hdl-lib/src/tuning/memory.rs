//! The ports, the bursts and the AXI4 masters. All sizes and timeouts are powers of two.

/// The most read bursts that a master has unanswered. Scattered reads make bursts of one beat, so this is also the
/// longest latency, in cycles, behind which they still keep the bus busy. Each costs only a client's number in a queue.
pub const READS_IN_FLIGHT: u32 = 128;

/// The most write bursts that a master has unanswered. The trade is the same as for reads.
pub const WRITES_IN_FLIGHT: u32 = 128;

/// A master with several clients queues the client of each unanswered burst, so it has no more than it needs. This many
/// fill a LUT RAM, and do for walks and gathered stores, whose bursts are long.
pub const FEWEST_BURSTS_IN_FLIGHT: u32 = 16;

/// Write bursts whose address may run ahead of their data. This is the shallowest queue that passes a burst in every
/// cycle. A deeper one would cost LUTs, and the data would leave no sooner.
pub const UNSENT_WRITES: u32 = 4;

/// Write bursts that one writer has unanswered. Each takes a mark in a queue. Scattered stores run at one a cycle while
/// a write's round trip is shorter than this.
pub const UNANSWERED_WRITES: u32 = 32;

/// The lines that a writer of scattered stores queues, and so its longest burst. It is the depth of a LUT RAM, and
/// twice as many take nearly three times the LUTs.
pub const QUEUED_LINES: u32 = 16;

/// The beats after which a client gives way to another. A change of stream costs DRAM about eleven cycles.
pub const CLIENT_TURN_BEATS: u32 = 64;

/// The beats after which reads give way to writes, or writes to reads. A change of direction costs more than one of
/// stream, and what waits meanwhile must fit its queues.
pub const DIRECTION_TURN_BEATS: u32 = 128;

/// Reads ahead wait while this many beats that were asked for cannot have crossed the bus yet. So a load that a loop
/// waits for never queues behind more than that, and the bus still has its next burst in hand.
pub const PREFETCH_BACKLOG_BEATS: u32 = 16;

/// Cycles without a stalled address after which a memory counts as free. DRAM takes an address for each burst that it
/// finishes, and the next then stalls at once, so this need only outlast a change of direction.
pub const CONGESTED_CYCLES: u32 = 16;

/// A port waits for a burst to fill for at most its requests in flight divided by this, in cycles. Longer waits give
/// longer bursts, but a request that waits hides none of the bus's latency. With a quarter, most of them still do.
pub const TIMEOUT_DIVISOR: u32 = 4;

/// The least timeout of a port that is not urgent, so that even one with few requests in flight coalesces some lines.
pub const SHORTEST_TIMEOUT: u32 = 2;

/// The greatest timeout of a port. At a line a cycle the longest burst is full by then, so more would add latency for
/// the sake of slow ports, which put little load on the bus.
pub const LONGEST_TIMEOUT: u32 = 16;

/// The timeout of a port that a loop waits for. Every cycle of it lengthens an iteration, so it is the least there is.
pub const URGENT_TIMEOUT: u32 = 1;

/// The least depth of a load port's queues. A step that fetches nothing passes them in fewer cycles than this, so even
/// the smallest port serves lines that it holds at one request a cycle.
pub const LEAST_STEPS: u32 = 8;

/// Requests that a store port takes at the least before it needs a response to leave. They hide the wait for a write
/// response. Doubling them costs only a bit in a few counters, so this is generous.
pub const LEAST_STORES_IN_FLIGHT: u32 = 64;
