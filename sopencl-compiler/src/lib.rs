//! Lowers a kernel to an accelerator. Use it through the `sopencl` crate; nothing here is a stable interface.
//!
//! `pipeline/` shows the stages in order. Each folder is a stage or a subject, and imports only those above it here.

// Subjects that the stages share.
mod support;

pub mod interface;

#[deny(missing_docs)]
pub mod config;

pub mod ir;

mod analysis;

// The stages.
pub mod front;

pub mod passes;

mod dataflow;

mod schedule;

mod slice;

mod plan;

mod core;

pub mod system;

pub mod report;

mod pipeline;

pub use config::{Config, UnitKind};
pub use pipeline::compile;
pub use report::Report;
pub use support::error::{Error, ErrorKind, Result, Site};
