//! Hardware for sopencl: netlists, the parts that accelerators are made of, Verilog and simulation.
//!
//! This crate is internal to `sopencl` and makes no promise of a stable interface.

pub mod arith;
pub mod card;
pub mod control;
pub mod estimate;
pub mod memory;
pub mod netlist;
pub mod parts;
pub mod sim;
pub mod synthesis;
pub mod target;
mod tuning;
pub mod verilog;

/// The low `width` bits set, or all 64 where `width` is larger.
pub fn mask(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

/// The low `width` bits of `bits` as a two's complement number. `width` is 1 to 64.
pub fn signed(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}

/// How many bits hold every number up to and including `largest`.
pub fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}
