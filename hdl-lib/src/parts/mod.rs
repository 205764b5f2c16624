//! The general parts of the accelerator template.
//!
//! They talk through the valid/ready handshake of a [`Stream`]. A pipeline that cannot stall instead takes [`Credits`]
//! before it starts a word, so that the [`Fifo`] at its end is sure to have room.

pub mod channel;
mod counter;
mod fifo;
mod frontier;
mod gate;
mod pointer;
mod posted;
mod regroup;
mod reorder;
mod sequencer;
mod stream;
mod two_write_ram;

pub use counter::{Counter, RunningSum};
pub use fifo::{Credits, Fifo};
pub use frontier::{TRAIL_LATENCY, frontier, trail};
pub use gate::{Claim, gate};
pub use pointer::pointer;
pub use posted::posted;
pub use regroup::{Regrouped, Regrouping, regroup};
pub use reorder::reorder;
pub use sequencer::{Bounds, ExitCondition, Policy, Ring, Sequencer, Token};
pub use stream::{Outlet, Stream};
pub use two_write_ram::{RamWrite, TwoWriteRam};
