//! Differential fuzzing: random kernels, as rustc compiles them, against their simulated hardware.
//!
//! [`generate`] turns a seed into a test case in Rust source, [`Runner`] builds and runs cases in batches, and
//! [`shrink`] cuts a failing case down. A case links to this crate for its [`harness`].

mod code;
mod generate;
pub mod harness;
mod items;
mod runner;
mod scalar;
mod shrink;

pub use code::Code;
pub use generate::{generate, is_contraction, is_graph, is_in_place, is_lockstep};
pub use runner::{Failure, Runner};
pub use shrink::shrink;

// A batch names this crate `sopencl` too, so that it gets the very build that the harness was compiled against.
#[doc(hidden)]
pub use sopencl::*;
