//! For the sites of DSP blocks, which are chosen before nextpnr runs.

/// Up to this share of a device's blocks is left to nextpnr, which then has many sites to choose from.
pub const MOST_LOOSE_PERCENT: u32 = 50;

/// A larger group spans much of the device wherever its blocks lie.
pub const LARGEST_GROUP: usize = 32;

/// A group counts as a wire for each of its flip-flops, up to an operand's. A sum is wider, but the groups of an adder
/// tree lie within each other, and so count several times.
pub const HEAVIEST_GROUP: u32 = 16;

/// A wire of so many tiles takes most of a cycle. It counts twice its length, so two short ones are better than one
/// long.
pub const LONG_SPAN: f64 = 100.0;

/// The time goes with it, and is small beside nextpnr's.
pub const MOVES_FOR_A_BLOCK: u32 = 20_000;

/// At the start and the end, in tiles of wire. The first lets a block cross the device, and the last hardly move at
/// all.
pub const TEMPERATURES: [f64; 2] = [1500.0, 15.0];
