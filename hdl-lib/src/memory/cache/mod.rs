//! The two caches, which are built on one idea.
//!
//! A cache that stops at each miss hides none of memory's latency, and one that keeps a table of its misses must search
//! it on every access. These caches do neither: they run their tags ahead of their data.
//!
//! ```text
//! accesses ─▶ front: tags ─────── queue of accesses ──────▶ back: data ─▶ responses
//!                 └─ misses ─▶ memory ─▶ queue of lines ──────┘
//! ```
//!
//! The tags are looked up and replaced at the *front*, where a miss asks for its line at once. The access then waits in
//! a queue, and reads or writes the data at the *back*, where a miss takes its line as it arrives.
//!
//! **Invariant.** Tags and data see the same accesses in the same order, only at different times. So the tags say what
//! the data will be once the queue has drained, and each access finds at the back just what the front promised it.
//!
//! It follows that as many misses can be in flight as the queue is deep, that an access to a line that is on its way is
//! a plain hit, and that a miss costs a beat of the bus but no cycle of the cache.
//!
//! [`read`] is the cache of a buffer that is only read, and [`multiplexed`] puts more ports on it than it has copies of
//! its data. [`ordered`] is the cache of a buffer that is written.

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
