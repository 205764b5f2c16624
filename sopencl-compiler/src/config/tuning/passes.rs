//! Where the passes draw their lines. "Cost" is on the scale of `cost` in `analysis.rs`: about one for an adder.

// `promote`

/// A private array of up to this many words becomes values however it is indexed.
///
/// A run-time index then takes a select for each word. For a pixel's channels or a small vector, that is less logic
/// than a RAM and its ports. A longer array of constants is read as a table instead.
pub const SMALL_ARRAY_WORDS: u32 = 4;

/// A longer array whose stores all have constant indices becomes values if its loads need at most this many selects.
///
/// Each load at a run-time index takes about a select for each word, so this allows one load from 128 words, or eight
/// from 16. It spends logic to spare the stores their turns on a RAM's write port.
pub const MOST_PROMOTION_SELECTS: u64 = 128;

// `unroll`

/// A loop without `#[unroll]` unrolls only if it, and each loop in it, has at most this many iterations.
///
/// Unrolling saves cycles in proportion to the area that it spends, which is the user's choice to make. The exception
/// is a loop over a few neighbours, taps or channels, which is plainly meant as straight code.
pub const MOST_AUTOMATIC_TRIPS: u64 = 8;

/// Such a loop must also cost at most this once it is unrolled. A 5 × 5 filter of floats is within it, and an 8 × 8 one
/// unrolls only its rows.
pub const MOST_AUTOMATIC_COST: u64 = 800;

/// The most stores of a loop nest that unrolls because it only fills or copies private arrays.
///
/// Such a copy turns into wires once the arrays are values, so it may be far longer than other loops. Each word may
/// become a register, though. This allows a 16 × 16 tile.
pub const MOST_COPIED_WORDS: u64 = 256;

/// A loop still counts as a copy if no operation in it costs more than this. Indices need sums and products.
pub const MOST_INDEXING_COST: u64 = super::analysis::cost::MULTIPLY;

/// A longer loop that computes on private arrays alone unrolls if they then become values, and its logic costs at most
/// this. It may have only sums, comparisons and the like.
///
/// As a loop it would keep those arrays in RAM, where each copy of one takes a cycle a word. This allows two operations
/// on each of 64 words, or eight on each of 16. Multipliers and float units are too dear to be spent unasked.
pub const MOST_UNROLLED_LOGIC: u64 = 128;

/// The loop of `from_fn` or `map` unrolls for up to this many elements, if its array then becomes values and it has
/// only simple operations, look-ups and plain loads. Such an array is meant as one wide word, as a cipher's block is.
pub const MOST_WIRED_ELEMENTS: u64 = 64;

/// Its logic may cost this much: eight operations for each element, of which a load and its index take about four.
pub const MOST_WIRED_LOGIC: u64 = 512;

/// Either loop may have this many statements once unrolled, before most of them fold away. A lookup in an argument of
/// 64 words has about 70 for each iteration.
pub const MOST_UNFOLDED_STATEMENTS: u64 = 16_384;

// The trial of unrolled loops

/// The most further plans that are made to find loops that are faster rolled. With more such loops than this, each plan
/// tries several together, so compile time grows by a bounded factor.
pub const MOST_TRIALS: usize = 4;

/// A loop stays rolled if the launch then takes at most this share of the cycles. A smaller gain is within the error of
/// the estimate, and then the attribute or the rule has its way.
pub const ROLLED_SHARE: f64 = 0.9;

/// Up to this share a loop is as fast as its copies. Where no attribute asks for those, it then stays if it is smaller.
pub const EQUAL_SHARE: f64 = 1.02;

/// The iterations that the estimate assumes for a loop of unknown length, before it is unrolled.
pub const ASSUMED_ITERATIONS: u64 = 64;

// `ring`

/// The most words that a shift may leave out of step with the rest. Each takes a load and a store, and the loop over
/// all words that they replace has just one of each. This allows a line of eight channels, which moves by eight words.
pub const MOST_STRAY_WORDS: usize = 8;

/// The most statements that are followed to see whether a loop is a shift. That covers a line of about 100,000 words.
pub const MOST_TRACED_STATEMENTS: u64 = 1 << 20;

// `isolate`

/// A branch is rare if at most one work-item in this many takes it.
///
/// Each isolated branch adds a loop to the hardware, which pays only if that loop is much shorter than the one that it
/// relieves. This admits one edge of a tile that is four work-items wide.
pub const RARE_ONE_IN: u64 = 4;

/// Branches are isolated only if a work-item has more stores than this to one local array.
///
/// Up to two need not wait for each other, since planning can give a bank a second write port.
pub const MOST_UNCROWDED_STORES: u32 = 2;

/// At least one in this many of those stores must be in rare branches. With fewer, the loop that stays would be
/// nearly as slow as before.
pub const RARE_STORES_ONE_IN: u32 = 2;

// `fission`

/// A value that is needed after a barrier is computed again if that costs at most this, and is otherwise kept in a RAM.
///
/// It is generous, because an index that comes out of a RAM hides its pattern from banking and coalescing. It is below
/// the cost of a division, so no divider is ever built twice.
pub const MOST_RECOMPUTED_COST: u64 = 36;

// `precheck`

/// A new early check is compared with this many of the last ones, to see whether either implies the other.
///
/// The taps of a stencil follow each other closely. Comparing all pairs would take quadratic time.
pub const MOST_COMPARED_CHECKS: usize = 32;

// `forward_across`

/// The most iterations for which a stored word waits in registers for the load that needs it.
///
/// Each iteration of distance takes a register, and a load before the loop. The gain shrinks as the distance grows,
/// since more iterations can then overlap even if the word goes through memory.
pub const LONGEST_FORWARDING_DISTANCE: u64 = 16;

// `speculate`

/// How far, in bits, a load may lie from the neighbour that it runs with.
///
/// This is a word of the default bus, so a load that turns out to be needless mostly reads what was fetched anyway.
pub const NEIGHBOUR_BITS: u64 = 128;

// `strength`

/// A product with a constant becomes shifts and sums if the constant has at most this many set bits.
///
/// Two bits take one adder. Each further bit would add another adder's area and delay, to save the same multiplier.
pub const MOST_SHIFTED_TERMS: u32 = 2;

/// A dividend of more than 32 bits is divided by a constant in digits of at most this many bits.
///
/// Each digit takes a product of two words that are two bits wider, which is what one DSP block holds on every target.
pub const QUOTIENT_DIGIT_BITS: u32 = 15;

// `compare`

/// The upper bits of an operand are tested for zero, and not compared, if there are more than this many. With fewer, the
/// gate that joins the two results would cost what the test saves.
pub const FEWEST_TESTED_BITS: u32 = 3;

/// Comparisons of indices up to this far apart share a subtractor. Each still compares the bits of its offset, so this
/// leaves it a few LUTs.
pub const FARTHEST_NEIGHBOUR: u64 = 255;

// The folding that all passes share

/// The largest constant that is moved to the end of a sum, so that `(i + 1) + n` shares `i + n` with its neighbours.
///
/// Offsets between neighbouring indices are far smaller. A larger constant is more likely part of a hash or a cipher,
/// where nothing is shared and moving it only adds adders.
pub const LARGEST_MOVED_OFFSET: u64 = 1 << 24;

/// `reorder` leaves a nest with more stores than this alone, as it compares each pair of them.
pub const MOST_REORDERED_STORES: usize = 32;

/// It looks at this many nests in a row at once: one that starts the sums, one that adds, and one that finishes them.
pub const MOST_FUSED_NESTS: usize = 3;

/// The most sums that it keeps in an array between two nests. They fill a few block RAMs.
pub const MOST_SPILLED_SUMS: u64 = 4096;

/// An operation of this cost takes several cycles, so a recurrence through it is worth reshaping a nest for.
pub const SLOW_OPERATION: u64 = super::analysis::cost::FLOAT;

/// The lags that skewing tries, by which each row runs behind the one before. Powers of two need no divider.
pub const LAGS: [u64; 4] = [0, 1, 2, 4];

/// A load waits for a store at most so many iterations back. From there on, a float operation or two fit in between.
pub const NEAR_DEPENDENCE: i64 = 8;

/// A nest of fewer rows is not skewed. Its wavefronts would be too short to pay for the wait after each.
pub const FEWEST_SKEWED_ROWS: u64 = 8;

/// A load whose guard closes a recurrence runs in every iteration if it steps by at most so many words. With longer
/// steps it could fetch many words of the bus in vain.
pub const LONGEST_UNGUARDED_STEP: u64 = 4;

/// With fewer lanes, a reduction over a triangle is quicker in lockstep than on an array, where half its steps are idle.
/// With more, lockstep runs short of ports.
pub const FEWEST_LANES_FOR_A_HULL: u32 = 16;

/// The most arrays that one is split into. It covers the rows of a 17 × 17 window, and each may take a block RAM.
pub const MOST_ARRAY_PARTS: u32 = 16;
