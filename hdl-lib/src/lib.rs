//! Hardware for sopencl: netlists, the parts that accelerators are made of, Verilog and simulation.
//!
//! This crate is internal to `sopencl` and makes no promise of a stable interface. It knows nothing of kernels.
//!
//! Each folder imports only folders above it in this table, and so does its test code. A test that simulates what a
//! folder builds therefore goes in `tests/`.
//!
//! | layer | folder | holds |
//! | --- | --- | --- |
//! | tools | `tuning` | The numbers that trade speed against area, each with its reason. |
//! | | [`netlist`] | The circuit as data, and the builder that makes it. |
//! | | [`target`] | The devices: their sizes, delays and costs. |
//! | | [`verilog`] | A netlist as text. |
//! | | [`estimate`] | A netlist's area, without synthesis. |
//! | | [`synthesis`] | Its area and clock, from Yosys and nextpnr. |
//! | hardware | [`arith`] | The operators, and the functional units that compute them. |
//! | | [`parts`] | Streams, queues, the loop sequencer and other general parts. |
//! | | [`memory`] | The streaming units: ports, caches, bursts and AXI4 masters. |
//! | | [`control`] | The registers through which the host starts a kernel. |
//! | | [`card`] | A DMA link and memory banks, in the place of the AXI4 masters. |
//! | simulation | [`sim`] | Runs a netlist, and models what lies outside its pins. |
//!
//! A part is a function that adds its nodes to a [`netlist::Builder`]. A one-bit signal that is named by a verb, such
//! as `moves` or `retires`, is a *pulse*: it is set for one cycle each time that this happens.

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
