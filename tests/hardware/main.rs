//! Kernels in simulated hardware: their results and their cycles.

mod arrays;
mod bounds;
mod caches;
mod common;
mod cursors;
mod flatten;
mod floor;
mod growth;
mod indices;
mod integers;
mod limits;
mod loops;
mod lud;
mod pools;
mod queues;
mod relaunch;
mod scratchpads;
mod setup;
mod sharing;
mod sines;
mod streaming;
mod throughput;
mod tiles;
mod units;
mod walks;
