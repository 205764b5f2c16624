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

/// The greatest depth that the compiler chooses by itself. It holds two lines of a 1080p picture, and takes two block
/// RAMs for each byte of an item. A channel that needs more keeps the default.
pub const DEEPEST_COMPUTED: u32 = 4096;

/// A smaller depth may cost one of so many cycles, or these few, which a pipeline takes to fill in any case.
pub const CYCLES_PER_LOST_CYCLE: f64 = 200.0;
pub const FEWEST_LOST_CYCLES: f64 = 4.0;

/// The horizon of a rehearsal, in iterations and operations. At about three steps for an item, the deepest channel is
/// filled several times over.
pub const STEPS_PER_TASK: usize = 1 << 16;

/// These bound the compile time of a large graph: the steps of all tasks, the lines of code that they take, and the
/// steps of all replays. Together they take a debug build a few seconds.
pub const MOST_STEPS: usize = 1 << 19;
pub const MOST_REHEARSED_LINES: usize = 1 << 23;
pub const MOST_REPLAYED_STEPS: usize = 1 << 25;

/// The lines that a task rehearses before the next has its turn, unless it waits first.
pub const LINES_PER_TURN: usize = 64;

/// The rounds of turns between two searches for tasks that are deadlocked while others run on.
pub const ROUNDS_PER_SEARCH: usize = 64;

/// The passes over a task that look for what may be assumed. Each helps where one exit's condition hides another's.
pub const ASSUMING_ROUNDS: u32 = 8;
