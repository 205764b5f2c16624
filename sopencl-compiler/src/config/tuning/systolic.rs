//! For choosing the shape of a systolic array. Times are in cycles, and areas in LUTs.

/// The longest side of a tile. Along a longer one, a window or a sum has nothing more to gain.
pub const LONGEST_SIDE: u32 = 1024;

/// The largest stride of a convolution that still gets a window.
pub const LONGEST_SLIDE_STEP: i64 = 4;

/// The iterations that a loop is taken to have if only a launch knows them. Fewer would not call for many lanes, and
/// many more would hide the time that the first tile takes to load.
pub const LIKELY_EXTENT: u64 = 256;

/// The same for a filter, whose window is short and whose signal is long.
pub const LIKELY_TAPS: u64 = 32;
pub const LIKELY_SAMPLES: u64 = 8192;

/// A launch that is so many times shorter along each dimension has this weight in the choice. It has only a tile or two,
/// so it calls for wide transfers and short chunks.
pub const SMALL_LAUNCH_DIVISOR: u64 = 6;
pub const SMALL_LAUNCH_WEIGHT: f64 = 0.15;

/// The sides of tiles with known ends are evened out to multiples of this, so that their rows fill whole bus words.
pub const SIDE_GRANULE: u32 = 8;

/// The widest word into which neighbouring elements of a tile are packed: that of a block RAM.
pub const PACKED_BITS: u32 = 32;

/// The most elements that a transfer moves in a cycle. Each is a bank of its tile.
pub const WIDEST_TRANSFER: u32 = 32;

/// A row of at most so many beats may be moved in one step, so that a run goes on from row to row. A run of its own
/// would take three cycles, and a burst.
pub const SHORT_ROW_BEATS: u64 = 2;

/// What an address generator takes for a run, however short.
pub const SHORTEST_RUN_CYCLES: f64 = 3.0;

/// How long a memory keeps the bus for a transfer.
#[derive(Clone, Copy)]
pub struct Memory {
    pub cycles_a_beat: f64,
    /// For the parts of words at both ends of a run, and for the row misses that any streams cause each other.
    pub cycles_a_run: f64,
    /// For each further miss of a fill, whose runs lie far apart.
    pub cycles_a_row_miss: f64,
    /// One if writes take the time of reads.
    pub shared_by_writes: f64,
}

/// A design does not know its memory, so its shape is chosen for the mean of these two.
pub const IDEAL: Memory =
    Memory { cycles_a_beat: 1.0, cycles_a_run: 0.25, cycles_a_row_miss: 0.0, shared_by_writes: 0.0 };
pub const DRAM: Memory =
    Memory { cycles_a_beat: 1.15, cycles_a_run: 4.0, cycles_a_row_miss: 11.0, shared_by_writes: 1.0 };

/// The words in a row of that DRAM.
pub const DRAM_ROW_BEATS: f64 = 128.0;

/// The share of runs that open a row anyway.
pub const USUAL_ROW_MISSES: f64 = 0.25;

/// What a block's turn takes besides its arithmetic: the sequencer's ring, the tiles' RAM and the relays behind that.
pub const TURN_CYCLES: u32 = 8;

/// From the last step of a tile until its sums are in their RAM, besides the recurrence.
pub const DRAIN_CYCLES: f64 = 20.0;

/// The shape with the least `cycles × area^AREA_EXPONENT` is built. So twice the area must save a sixth of the time.
pub const AREA_EXPONENT: f64 = 0.25;

/// Phases that overlap still delay each other if they are nearly as long. Their times are joined by this norm.
pub const OVERLAP_NORM: i32 = 8;

/// The most nests that share one array. Each adds an input to the multiplexers at its tiles and its bounds.
pub const MOST_PHASES: usize = 8;

/// A shorter nest gets no array if it must wait for memory each time that it runs. Its buffers can then stay on chip.
pub const FEWEST_STEPS_BETWEEN_WAITS: f64 = 4096.0;

/// An array must be this many times as fast as one lane, or it is not built.
pub const LEAST_GAIN: f64 = 1.25;

/// The control registers, the bus and the loops around an array.
pub const FIXED_LUTS: f64 = 6000.0;

/// The unit of `analysis::cost`.
pub const LUTS_OF_AN_ADDER: f64 = 64.0;

/// For each bit of a sum: its queues into and out of the reduction, and the multiplexers at both ends.
pub const LUTS_OF_A_SUM_BIT: f64 = 5.0;

/// For each byte of a short row that is moved in one step: the shifter that aligns it.
pub const LUTS_OF_A_ROW_BYTE: f64 = 48.0;

/// The depth of a walk's ring.
pub const RING_WORDS: u32 = 512;

/// All block RAMs of a device count as this share of its LUTs. An array runs short of multipliers before either.
pub const BLOCKS_IN_LUTS: f64 = 0.7;

/// The share of a device's block RAMs that one array may take, with its walks. The rest is for other loops.
pub const MOST_BLOCKS_SHARE: f64 = 0.7;
