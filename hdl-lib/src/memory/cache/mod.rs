//! The two caches, which are built on one idea.
//!
//! The tags are looked up and replaced at the *front*, where a miss asks for its line at once. The access then waits in
//! a queue, and reads or writes the data at the *back*, where a miss takes its line as it arrives. Tags and data see
//! the same accesses in the same order, only at different times. So any number of misses can be in flight, an access
//! to a line that is on its way is a plain hit, and a miss costs a beat of the bus but no cycle of the cache.

pub mod multiplexed;
pub mod ordered;
pub mod read;
mod sets;

use super::lines::timeout;
use super::spec::MemoryPort;
use crate::netlist::Wire;
use crate::tuning::cache::{DEEPEST_QUEUE, SHALLOWEST_QUEUE};

/// What a cache does in each cycle, for a profile.
pub struct Activity<'h> {
    pub looks_up: Wire<'h>,
    pub misses: Wire<'h>,
}

/// Cycles for which a miss of any of `ports` may be held back.
fn shortest_timeout(ports: &[MemoryPort<'_>]) -> u32 {
    ports.iter().map(timeout).min().unwrap_or(1)
}

/// Places in the queue between front and back, for ports that want `in_flight` requests under way.
fn queue_depth(in_flight: u32) -> u32 {
    in_flight.next_power_of_two().clamp(SHALLOWEST_QUEUE, DEEPEST_QUEUE)
}
