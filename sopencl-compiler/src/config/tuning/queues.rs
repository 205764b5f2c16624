//! For sizing FIFOs and sequencers. Too small a size costs cycles, and too large a one RAM.

/// Cycles from a request to its answer, with the memory port's own.
#[derive(Clone, Copy)]
pub struct Latencies {
    pub load: u32,
    /// A load that shares a burst with its neighbours waits for all of it, and often for another load's too.
    pub block: u32,
    pub store: u32,
    /// The last store of an instance also waits for the stores before it, and for the turn of the writes.
    pub gathered_store: u32,
    /// Any other gathered store is answered as it is taken.
    pub posted_store: u32,
    pub ordering_point: u32,
    /// There, an access with no stride may miss every time, and its fetch wait behind another buffer's block.
    pub scattered: u32,
    pub preloaded: u32,
    /// By how much a loop's address generators should lead its sequencer: a turn of the bus for each of a few streams.
    pub walk_lead: u32,
}

impl Latencies {
    /// What recurrences are sized for, with the memory so many `cycles` away. Each instance that takes turns to hide a
    /// recurrence costs a copy of its carried values, so an ordering point is taken to hit.
    pub fn typical(cycles: u32) -> Self {
        Self {
            load: cycles + 16,
            block: cycles + 16,
            store: cycles,
            gathered_store: cycles + 32,
            posted_store: 7,
            ordering_point: 14,
            scattered: 14,
            preloaded: 6,
            walk_lead: cycles + 224,
        }
    }

    /// What FIFOs are sized for. At the default latency, those beside a load then round up to 64 words.
    pub fn generous(cycles: u32) -> Self {
        let load = cycles + 20;
        Self {
            load,
            block: load + 48,
            // A store also waits for its line to fill.
            store: load + 16,
            gathered_store: cycles + 192,
            ordering_point: load,
            scattered: load + 48,
            ..Self::typical(cycles)
        }
    }

    /// The most requests that a server has in flight, however long its answers wait for those of others.
    pub fn most_requests(&self) -> u32 {
        self.block.next_power_of_two()
    }
}

/// The fastest clock at which slices may stall. Above it, a `ready` has time for little more than one handshake.
pub const MOST_STALLING_MHZ: u32 = 110;

/// The most stages of a slice that stalls. Each is one more handshake on the path of its `ready`.
pub const MOST_STALLING_STAGES: u32 = 4;

/// The most bits that a slice may take, compute and send if it stalls. They all hang on its enables.
pub const MOST_STALLED_BITS: u32 = 768;

/// The most handshakes that a `ready` passes in one cycle. A LUT takes about two, and the sequencer needs two LUTs more.
pub const LONGEST_READY_PATH: u32 = 9;

/// The handshakes between a register and the `ready` of a memory port.
pub const PORT_READY_PATH: u32 = 2;

/// The most registers in a row that stand in for a FIFO. They take no LUTs, but a flip-flop for each bit of each word.
pub const LONGEST_CHAIN: u32 = 4;

/// The most bits that pass through a slice in the place of a queue around it: a tag and a few flags. Each takes a
/// flip-flop for each of the slice's cycles.
pub const MOST_RELAYED_BITS: u32 = 12;

/// The depth of a LUT RAM. A shallower FIFO saves next to nothing.
pub const CHEAPEST_DEPTH: u32 = 16;

/// The most instances that wait for a sequencer while their walks are fetched, unless more take turns. It is the most
/// that a queue holds in LUTs.
pub const MOST_WAITING_INSTANCES: u32 = 32;

/// The depth of a block RAM at its widest. A deeper FIFO takes more of them.
pub const DEEPEST_FIFO: u32 = 512;

/// The most instances that take turns in a loop, and the most iterations issued past an exit. It hides a recurrence
/// through two typical loads.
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
pub const OVERTAKING_ROOM: u32 = 2;

/// The same where data decides the exit. Searches and iterations to a limit differ far more than rows do.
pub const OVERTAKING_ROOM_OF_EXITS: u32 = 4;

/// The iterations that a loop of unknown length is taken to have, if its instances are alike. A low guess is the safe
/// side: short instances need the most room.
pub const EVEN_ITERATIONS: u32 = 8;

/// The same if they differ, as the rows of a sparse matrix do.
pub const UNEVEN_ITERATIONS: u32 = 4;

/// The same for the lead of its walks. Shorter rows make short bursts, so the bus holds them up whatever the lead.
pub const WALK_ITERATIONS: u32 = 32;

/// From the result of an instance, or the release of a gate, until its place is taken by another. The loops of a
/// systolic array have room for that too, as all its lanes would wait.
pub const HANDOVER_CYCLES: u32 = 4;

/// The longest that an instance rests in a sequencer's ring, which takes a register for each cycle. Longer recurrences
/// hold the sequencer back by themselves.
pub const LONGEST_SPACING: u32 = 32;

/// The groups that wait at a compute unit, so that a slow one does not hold up the dealing at once.
pub const WAITING_GROUPS: u32 = 4;
