//! For the report's forecast of each loop's interval, and for how much it says.

/// From a load's request until its answer, if it hits in a read cache.
pub const CACHE_HIT_CYCLES: u32 = 9;

/// The same for a buffer that was preloaded.
pub const PRELOADED_CYCLES: u32 = 4;

/// A miss at an ordering point takes turns to write a line back and to fetch one, though others overlap its wait.
pub const MISS_CYCLES: u32 = 4;

/// From the end of an iteration until the one that waited for it at a gate passes.
pub const GATE_RELEASE_CYCLES: u32 = 1;

/// What it takes to hand an instance to its loop, and its result back.
pub const INSTANCE_CYCLES: u32 = 3;

/// A longer bound on a loop's iterations is only that of its counter's type, and tells a reader nothing.
pub const LONGEST_BOUNDED_LOOP: u64 = 60_000;

/// The most operations of a recurrence that are named. A longer chain is mostly an unrolled loop, which repeats itself.
pub const LONGEST_CHAIN_SHOWN: usize = 12;

/// Of a design that does not fit, it names at most this many parts for each resource that runs out. The HTML page has the whole tree.
pub const MOST_NAMED_PARTS: usize = 4;

/// Beside the largest, it names only parts that take at least one in this many. Shrinking a smaller one gains little.
pub const NAMED_ONE_IN: u32 = 20;

/// The iterations that the forecast of the slowest task assumes for a loop of unknown length. Beside so many, what a task
/// does only once, such as clearing an array, does not count.
pub const LONG_STREAM: f64 = 1e6;

/// A task that is forecast to take this share of the slowest one's cycles keeps the same pace.
pub const SAME_PACE: f64 = 0.9;
