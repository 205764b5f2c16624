//! For scheduling a slice, and sharing its functional units. Costs are in LUTs.

/// What a DSP block is worth. Devices have a few hundred LUTs for each, and a multiplexer of this size is about the
/// most that sharing one should cost.
pub const DSP_LUTS: u32 = 100;

/// The levels of logic assumed before an input that comes from no register, such as a load that is being aligned.
/// Fewer would chain more operations behind it, and risk the clock.
pub const LATE_LEVELS: u32 = 4;

/// After this many failures in a row, the search for an initiation interval takes steps that are one longer. So it
/// ends soon even far above the lower bound, at most an eighth too high.
pub const TRIES_PER_STEP: u32 = 8;

/// At an interval above 1, a delay line starts with this many registers that each hold a token's value for a whole
/// interval. The rest of it steps in unison, so that it can be a shift register, which is smaller once it is long.
pub const HOLDING_REGISTERS: u32 = 4;

/// The longest interval given to a region because its tokens are rare. Each turn delays the first result.
pub const LONGEST_IDLE_II: u32 = 4;

/// Sharing that no setting asks for adds latency, so it must save this much in a slice: more than a few adders.
pub const LEAST_UNASKED_SAVING: i64 = 200;

/// The numbers of choices that fill two LUTs and one for each bit. Small operators may gain from no more turns.
pub const FULL_MULTIPLEXERS: [usize; 2] = [7, 4];

/// A delay of up to this many cycles is flip-flops, which are spare. A longer one is a shift register, which takes a
/// LUT for each bit.
pub const LONGEST_FREE_DELAY: u32 = 2;

/// Borrowing a functional unit from outside the slice adds two cycles and long wires, so it must save this much. That
/// admits floats, dividers and wide products.
pub const LEAST_LOAN_SAVING: i64 = 200;

/// The most slices in a pool, whose multiplexers grow with them. A slice also tries only so many pools, the newest,
/// which keeps the search linear.
pub const MOST_POOLED_SLICES: usize = 32;

/// The rounds of grammar induction. Each takes linear time, and can double the size of a pattern.
pub const MOST_GRAMMAR_ROUNDS: usize = 32;

/// The most operations in a macro unit. Larger patterns seldom recur, and pricing one takes time by its size.
pub const LARGEST_MACRO_UNIT: usize = 64;

/// Two groups of operations with more than this between them stay apart, so that a test for a cycle takes bounded time.
pub const LONGEST_CYCLE_SEARCH: usize = 64;

/// A division in a loop gets a serial divider if the loop's iterations lie so many of its latencies apart. Even in a
/// recurrence, its longer latency then costs only a few percent.
pub const SERIAL_DIVISION_SLACK: u32 = 8;
