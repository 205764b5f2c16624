//! Launches kernels natively and in simulated hardware. Use it through the `sopencl` crate.
//!
//! Each folder is a subject, and imports only those above it here.

#![deny(missing_docs)]

pub mod stream;

mod arguments;

pub mod native;

#[doc(hidden)]
mod launch;

mod sim;

mod card;

mod export;

mod design;

pub mod hdl;

mod explore;

pub use arguments::{Argument, Header, NdRange, Parameter, View};
pub use card::{Board, Resident};
pub use design::{Design, Synthesis, Testbench};
pub use explore::{Candidate, Exploration, Explorer};
pub use export::Exported;
pub use hdl_lib::sim::axi::Dram;
pub use hdl_lib::synthesis::PathStep;
pub use hdl_lib::target::{Area, Target};
pub use launch::{Difference, Kernel, Launch, NativeRun, run_native};
pub use sim::{ChannelProfile, Engine, Profile, Run, TaskProfile, Transfers};
