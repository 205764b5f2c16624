//! For cutting a launch on a card into steps. The kernel may begin a step once its words have arrived.

/// A step has about this many innermost iterations, or new words of an array. Shorter steps let the kernel start
/// sooner, and take the host longer to work out.
pub const STEP_WORK: u64 = 32;

/// Steps grow rather than exceed this number, which bounds the host's time and memory for a large launch.
pub const MOST_STEPS: u64 = 1 << 16;

/// The iterations that a loop is taken to have where they depend on data, as in a sparse row. It only sways the choice
/// between ways to transfer.
pub const GUESSED_TRIPS: u64 = 8;
