//! The memory system, against the AXI models.

mod program;
mod rig;
mod stress;
mod throughput;
mod walks;
