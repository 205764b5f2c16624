//! For sizing FIFOs and sequencers. Too small a size costs cycles, and too large a one RAM.

/// Cycles from a request to its answer, with the memory port's own.
#[derive(Clone, Copy)]
pub struct Latencies {
    pub load: u32,
    pub store: u32,
    /// A store that walks also waits for its burst to fill, and for the turn of the writes.
    pub gathered_store: u32,
    pub ordering_point: u32,
    pub preloaded: u32,
}

/// What recurrences are sized for: a memory 32 cycles away, as near DRAM is. Each instance that takes turns to hide a
/// recurrence costs a copy of its carried values.
pub const TYPICAL: Latencies = Latencies { load: 48, store: 32, gathered_store: 64, ordering_point: 14, preloaded: 6 };

/// What FIFOs are sized for: once they are rounded up to powers of two, a memory about 200 cycles away, as behind a
/// busy interconnect.
pub const GENEROUS: Latencies =
    Latencies { load: 136, store: 72, gathered_store: 320, ordering_point: 136, preloaded: 6 };

/// Cycles until a gathered store is answered, if it is not its instance's last.
pub const POSTED_LATENCY: u32 = 7;

/// The cycles by which a loop's address generators should lead its sequencer: a turn of the bus for each of a few
/// streams.
pub const WALK_LEAD: u32 = 256;

/// The most instances that wait for a sequencer while their walks are fetched, unless more take turns. It is the most
/// that a queue holds in LUTs.
pub const MOST_WAITING_INSTANCES: u32 = 32;

/// The depth of a block RAM at its widest. A deeper FIFO takes more of them.
pub const DEEPEST_FIFO: u32 = 512;

/// The most requests that a server has in flight: the power of two above the [`GENEROUS`] load.
pub const MOST_REQUESTS: u32 = 256;

/// The most instances that take turns in a loop, and the most iterations issued past an exit. It hides a recurrence
/// through two [`TYPICAL`] loads.
pub const MOST_CONTEXTS: u32 = 128;

/// The instances that take turns in a loop down columns. Their words of one row make a burst, so more would make it
/// longer, but this is the most that a queue holds in LUTs.
pub const COLUMN_CONTEXTS: u32 = 32;

/// The stores of an interleaved loop that are sorted at a time, over all its instances. Twice as many take a few block
/// RAMs, and eight instances then fill the default burst with 32-bit words.
pub const REGROUPED_STORES: u32 = 512;

/// The most iterations that a gate remembers. It compares each new one with all of them at once, in LUTs.
pub const LARGEST_GATE: u32 = 64;

/// The most work-groups that queues are sized for. Each group is many iterations, so a few cover any latency.
pub const MOST_GROUPS_IN_FLIGHT: u32 = 16;

/// Instances of uneven length retire in order, so short ones pile up behind a long one. Each that takes turns gets
/// room for this many.
pub const OVERTAKING_ROOM: u32 = 3;

/// The iterations that a loop of unknown length is taken to have, for the room in which its instances drain. A low
/// guess is the safe side: short instances need the most room.
pub const FEWEST_ITERATIONS: u32 = 2;

/// The longest that an instance rests in a sequencer's ring, which takes a register for each cycle. Longer recurrences
/// hold the sequencer back by themselves.
pub const LONGEST_SPACING: u32 = 32;

/// The groups that wait at a compute unit, so that a slow one does not hold up the dealing at once.
pub const WAITING_GROUPS: u32 = 4;
