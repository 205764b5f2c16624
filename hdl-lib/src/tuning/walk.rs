//! Walks: their address generators and rings. All of these are powers of two.

/// The pieces of a ring, unless the memory is very far away. It is the depth of a block RAM at its widest, so less would
/// save nothing, and it lets the datapath run on while the bus gives several other streams their turns.
pub const RING_PIECES: u32 = 512;

/// A ring has at least this many blocks. Room is counted in blocks, so up to one of them goes unused.
pub const BLOCKS_IN_A_RING: u32 = 8;

/// The lines that a walk asks for at a time. DRAM loses about eleven cycles whenever the stream changes, which is a
/// sixth of such a turn. Longer turns would keep other streams waiting for little gain.
pub const TURN_LINES: u32 = 64;

/// A small ring has shorter turns, so that it holds this many, and most of it is full at any time.
pub const TURNS_IN_A_RING: u32 = 4;

/// The pieces of ring for each instance of an interleaved loop: one turn is read while the next arrives. Eight instances,
/// which hide a float sum, then fill one block RAM's depth.
pub const TRACK_PIECES: u32 = 64;

/// An instance's part of the ring has at least this many blocks, so that its next run can arrive beside a short one.
pub const BLOCKS_IN_A_TRACK: u32 = 4;

/// Line buffers are sized for rows this long, if nothing says how long they are. It holds a row of a 1080p image.
pub const LIKELY_ROW_ELEMENTS: u64 = 2048;

/// The turns that a line buffer has beyond its rows. One is needed against deadlock, and one lets it read ahead.
pub const SPARE_TURNS: u32 = 2;

/// The runs by which the address generator may lead a tap, and the bursts that it may remember, at the least. It is the
/// depth of a LUT RAM.
pub const FEWEST_RUNS_AHEAD: u32 = 16;

/// A distant memory raises that, so that runs of this many cycles still hide its latency.
pub const SHORT_RUN_CYCLES: u32 = 4;

/// A bank of a ring is at least as wide as a block RAM at its widest, as narrower ones would take more of them.
/// Only the narrowest ring has two banks of half that.
pub const NARROWEST_BANK_BYTES: u32 = 4;

/// The most places that the iterations in flight may take a cursor on. More would need a deeper window, whose
/// multiplexer lies in the loop's recurrence, so fewer iterations are let in instead.
pub const MOST_PLACES_NEEDED: u32 = 16;
