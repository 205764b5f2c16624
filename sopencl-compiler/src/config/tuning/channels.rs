//! For channels between tasks, and the operations on them.

/// The depth of a channel whose rates are not known: the least that passes an item in every cycle.
pub const DEFAULT_DEPTH: u32 = 2;

/// The levels of logic from the condition of an operation to the registers that it enables: one to see that all
/// operations can go on, and one to admit the token.
pub const HANDSHAKE_LEVELS: u32 = 2;

/// About so many gates on single bits fit in one LUT.
pub const GATES_PER_LUT: u32 = 3;

/// The levels of logic that a condition may always have, whatever the clock. `for item in receiver` needs so many, and
/// would otherwise start an iteration only every few cycles.
pub const LEAST_CONDITION_LEVELS: u32 = 2;
