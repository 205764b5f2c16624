//! An accelerator as a part of a rust-hdl design.

mod axi;
mod block;
mod core;
mod free_running;
mod signal;
mod streams;

pub use axi::{AxiLiteMaster, AxiLiteSlave, AxiMaster, AxiSlave, AxiStreamMaster, AxiStreamSlave};
pub use block::KernelBlock;
pub use free_running::FreeRunningBlock;
pub use rust_hdl;
