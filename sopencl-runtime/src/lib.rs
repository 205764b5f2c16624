//! Launches kernels natively and in simulated hardware. Use it through the `sopencl` crate.

#![deny(missing_docs)]

#[doc(hidden)]
mod argument;
mod explore;
mod export;
mod faults;
#[doc(hidden)]
pub mod gate;
pub mod hdl;
mod kernel;
#[doc(hidden)]
mod launch;
pub mod native;
mod range;
mod sim;
mod synthesis;

pub use argument::{Argument, View};
pub use explore::{Candidate, Exploration, Explorer};
pub use export::Exported;
pub use hdl_lib::synthesis::PathStep;
pub use hdl_lib::target::{Area, Target};
pub use kernel::{Header, Kernel};
pub use launch::{Difference, Launch, NativeRun, run_native};
pub use range::NdRange;
pub use sim::{Board, Design, Engine, Profile, Resident, Run, Testbench, Transfers};
pub use synthesis::Synthesis;
