//! The setup of a launch, for which a start must wait.

/// The most passes. Four hold a minimum of minima, a product of that and its comparison. What would need more is left
/// to circuits that take a word at a time.
pub const MOST_PASSES: u32 = 4;

/// The most cycles in a pass: the 64 bits of a product, after some twenty operators in a row.
pub const LONGEST_PASS: u32 = 90;
