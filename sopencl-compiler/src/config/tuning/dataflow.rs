//! For laying out loops as dataflow graphs.

/// Past this many accesses to a memory in one loop body, the earlier ones count as one. Each new access is compared
/// with all that are tracked, so this keeps the search linear. It is above what a fully unrolled 8 × 8 block needs.
pub const MOST_TRACKED_ACCESSES: usize = 192;

/// The most accesses whose addresses a gate compares. It has a comparator for each pair of them and each iteration in
/// flight, so its area grows with the square. Six cover an update of three places.
pub const MOST_GATED_ACCESSES: usize = 6;

/// A recurrence through memory of at most this many cycles is left alone, unless its loop uses channels: a trip
/// through a gate takes as long.
pub const GATE_CYCLES: u32 = 4;

/// An outer loop waits for its stores to a buffer to reach memory, if it has so many inner iterations between two
/// waits. Each takes about 150 cycles. A loop that waits more often gets a gate or an ordering point, and no walks.
pub const STEPS_FOR_A_DRAIN: u64 = 1024;

/// The same for an array, where a wait takes about 20 cycles.
pub const STEPS_FOR_A_DRAIN_ON_CHIP: u64 = 512;

/// The iterations that a loop of unknown length is taken to have in that. One such loop is too short, and two are not.
pub const UNKNOWN_ITERATIONS: u64 = 64;

/// An index that goes round an array is taken to come back after this many iterations at the latest. That hides any
/// chain of a few float operations, and bounds the search.
pub const FARTHEST_RECURRENCE: u32 = 128;

/// The most accesses to one array among which that search is made. It takes time for each pair.
pub const MOST_PERIODIC_ACCESSES: usize = 32;

/// The widest window of neighbouring elements on one memory port. Its data moves in one cycle, so a wider one would
/// take more multiplexers than the second port that it saves.
pub const LARGEST_WINDOW_BYTES: u64 = 256;

/// The widest hole between two elements of a window: one word of the default bus. A wider one may fetch words that
/// nothing reads.
pub const LARGEST_HOLE_BYTES: u64 = 16;

/// How much RAM the slots of local arrays may take together, in one copy. More slots let more work-groups overlap.
/// This is about 8 block RAMs, and each read has a copy.
pub const GROUP_SLOT_BITS: u64 = 128 << 10;

/// The same for just two slots, of which the second gains the most: one group can then load while the other computes.
/// Private arrays may take this much too.
pub const SLOT_BUDGET_BITS: u64 = 256 << 10;

/// Work-items that must be under way to keep one lane busy behind a memory about a hundred cycles away.
pub const ITEMS_IN_FLIGHT: u32 = 128;

/// The fewest work-groups that get a slot: one loads, one computes, one drains, and one is spare.
pub const FEWEST_GROUP_SLOTS: u32 = 4;

/// A phase of so many iterations hides the memory's latency by itself.
pub const LONG_PHASE_ITERATIONS: u64 = 4 * ITEMS_IN_FLIGHT as u64;

/// The most work-groups that get a slot. Small groups need more to reach [`ITEMS_IN_FLIGHT`], but each costs RAM.
pub const MOST_GROUP_SLOTS: u32 = 16;

/// The slots for private arrays. Every lane has RAM of its own, so a fixed number would make it grow with the lanes,
/// and dividing by them would leave too few iterations to cover the latency. The square root lies between.
pub fn item_slots(lanes: u32) -> u32 {
    ITEMS_IN_FLIGHT / lanes.isqrt()
}

/// An operator of the launch moves to the setup if an operand is this wide. A bit at a time, it takes two LUTs or so,
/// and may add a pass. A narrower one takes hardly more as it is.
pub const NARROWEST_SERIAL_BITS: u32 = 8;
