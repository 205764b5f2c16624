//! The simulator. These trade its time and memory, and change no simulated value.

/// The nodes that a module needs to be a cluster of its own. Smaller clusters sleep more often, but each value that
/// leaves one is stored and compared in every cycle. With only a few dozen nodes that costs more than running them.
pub const FEWEST_CLUSTER_NODES: usize = 48;

/// Edges between two looks for clusters that can sleep. A look compares the registers of all that are awake, so it must
/// be rare beside the cycles themselves; but a cluster that has come to rest runs on until the next one.
pub const SWEEP_PERIOD: u32 = 16;

/// The operations that a branch must be able to skip. A branch may be mispredicted, and most operations are a single
/// instruction, so one around only a few costs more than it saves.
pub const FEWEST_GUARDED_OPERATIONS: usize = 8;

/// The most operations in one block, and about the most in one function. Cranelift's time grows faster than the size of
/// a function, while smaller ones cost more calls and pass more values through memory.
pub const BLOCK_OPERATIONS: usize = 384;

/// The changes that FST's writer keeps in memory before it is told to write a block. Each block has a cost for every
/// signal, so blocks should be large; a megabyte is still small beside the simulator.
pub const FST_BLOCK_BYTES: usize = 1 << 20;
