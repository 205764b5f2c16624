//! Cuts a kernel into one kernel for each task, which talk only through channels.

mod channel;

pub use channel::{Channel, DepthReason, Purpose};
