//! The functional units.

/// A product with a constant of up to this many nonzero signed digits is built from shifts and adders, and any other
/// from DSP blocks. Each digit after the first costs an adder, so this spends only about two to save the scarcer
/// blocks.
pub const SPARSE_DIGITS: usize = 3;

/// The search for evenly long stages stops within this time. Each halving costs the compiler one more pass over the
/// circuit, and this is already less than the delay of any gate.
pub const BALANCE_PS: u32 = 200;

/// The most time that a unit's first stage keeps free for its operands, if it has that to spare. A wire across a third
/// of an ECP5 takes about this much longer than one between neighbours.
pub const OPERAND_WIRE_PS: u32 = 2000;

/// Operands up to this wide are compared in LUTs, even on a target that otherwise subtracts them. A LUT or two can tell
/// which is less, sooner than a signal gets into a carry chain and out of it.
pub const WIDEST_LUT_COMPARISON: u32 = 4;

/// A comparison with a constant tests its leading run of equal bits apart, if that is at least this long. The test adds
/// a gate behind the carry chain, which a shorter run would not pay for.
pub const SHORTEST_TESTED_RUN: u32 = 6;

/// A circuit of more nodes than this gets a module of its own, which the Verilog prints once for all copies. A smaller
/// one reads better as a few lines in its parent than as a module with ports.
pub const INLINE_NODES: usize = 24;

/// A normalizer tests this many bits for zero on a carry chain alone. Fewer are left to LUTs, which are quicker, and
/// more are first joined in fours. Yosys builds no chain of under five bits, so the second bound cannot be lower.
pub const ZERO_TEST_CHAIN: std::ops::RangeInclusive<u32> = 8..=12;

/// In halves of a LUT. Yosys makes no logic deeper than the deepest that a design must have, which is about four LUTs,
/// and pays for that with wide ones.
pub const DEEPEST_LOGIC: u32 = 8;

/// The narrowest division that a serial divider takes on. Below it, that saves under 200 LUTs for the cycles it costs.
pub const NARROWEST_SERIAL_DIVISION: u32 = 12;
