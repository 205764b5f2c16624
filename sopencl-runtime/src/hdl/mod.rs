//! An accelerator as a part of a rust-hdl design.

mod axi;
mod block;
mod signal;

pub use axi::{AxiLiteMaster, AxiLiteSlave, AxiMaster, AxiSlave};
pub use block::KernelBlock;
pub use rust_hdl;
