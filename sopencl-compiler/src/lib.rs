//! Lowers a kernel to an accelerator. Use it through the `sopencl` crate; nothing here is a stable interface.

pub mod accelerator;
mod analysis;
pub mod card;
#[deny(missing_docs)]
mod config;
#[deny(missing_docs)]
mod error;
mod flow;
pub mod front;
pub mod html;
pub mod ir;
pub mod passes;
pub mod peak;
mod pipeline;
mod plan;
pub mod registers;
#[deny(missing_docs)]
mod report;
mod schedule;
pub mod signature;
mod slice;
mod stack;
mod template;
mod timing;

pub use config::{Config, UnitKind};
pub use error::{Error, ErrorKind, Result, Site};
pub use pipeline::compile;
pub use report::Report;
