//! Walks: their address generators and rings. All of these are powers of two.

/// The lines of a ring. It is the depth of a block RAM at its widest, so less would save nothing, and it lets the
/// datapath run on while the bus gives several other streams their turns.
pub const RING_LINES: u32 = 512;

/// A ring has at least this many blocks. Each run starts a new one, so this bounds the short runs that are in flight.
pub const BLOCKS_IN_A_RING: u32 = 16;

/// The lines that a walk asks for at a time. DRAM loses about eleven cycles whenever the stream changes, which is a
/// sixth of such a turn. Longer turns would keep other streams waiting for little gain.
pub const TURN_LINES: u32 = 64;

/// A small ring has shorter turns, so that it holds this many, and most of it is full at any time.
pub const TURNS_IN_A_RING: u32 = 4;

/// The lines of ring for each instance of an interleaved loop: one turn is read while the next arrives. Eight instances,
/// which hide a float sum, then fill one block RAM's depth.
pub const TRACK_LINES: u32 = 64;

/// An instance's part of the ring has at least this many blocks, so that its next run can arrive beside a short one.
pub const BLOCKS_IN_A_TRACK: u32 = 4;

/// Line buffers are not sized for longer rows than this, however much RAM they may take. It holds a row of a 1080p
/// image with room to spare.
pub const LONGEST_ROW_ELEMENTS: u64 = 4096;

/// The turns that a line buffer has beyond its rows. One is needed against deadlock, and one lets it read ahead.
pub const SPARE_TURNS: u32 = 2;

/// The blocks that a walk has asked for and not yet got. It is the most that a queue holds in LUTs.
pub const BLOCKS_IN_FLIGHT: u32 = 32;

/// The runs by which the address generator may lead a tap, unless it has more contexts. The bound is that of the blocks.
pub const QUEUED_STARTS: u32 = 32;

/// A bank of a ring is at least as wide as a block RAM at its widest, as narrower ones would take more of them.
pub const NARROWEST_BANK_BYTES: u32 = 4;
