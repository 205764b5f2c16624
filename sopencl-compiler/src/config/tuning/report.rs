//! How much the report says of a design that does not fit.

/// It names at most this many parts for each resource that runs out. The HTML page has the whole tree.
pub const MOST_NAMED_PARTS: usize = 4;

/// Beside the largest, it names only parts that take at least one in this many. Shrinking a smaller one gains little.
pub const NAMED_ONE_IN: u32 = 20;
