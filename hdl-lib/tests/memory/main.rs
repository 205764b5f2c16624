//! The memory system, against the AXI models.

mod gathers;
mod program;
mod rig;
mod stress;
mod throughput;
mod walks;
