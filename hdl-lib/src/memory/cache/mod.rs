//! The caches, which are built on one idea.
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
//! [`blocks`] is the usual cache of a buffer that is only read. It looks up one row a cycle, and fetches whole blocks of
//! lines. [`read`] is for loads that need more: it has a tag for each line and a port for each load, or [`multiplexed`]
//! ones, and a block cache may serve its misses. [`ordered`] is the cache of a buffer that is written.

mod blocks;
mod multiplexed;
pub mod ordered;
mod read;
mod sets;
mod table;

use super::bursts;
use super::extent::Extent;
use super::lines::{Arrivals, Coalescing, Fetches, timeout};
use super::spec::{Blocks, Buffer, MemoryPort, PortKind, Service};
use crate::netlist::Wire;
use crate::parts::Fifo;
use crate::tuning::cache::{DEEPEST_QUEUE, SHALLOWEST_QUEUE};
pub use blocks::Cache;
use blocks::{Geometry, Lookups};

/// What a cache does in each cycle, for a profile.
pub struct Activity<'h> {
    pub looks_up: Wire<'h>,
    pub misses: Wire<'h>,
}

/// The caches that the service of `buffer` names, for its loads. Bursts have at most `1 << burst_bits` lines.
pub fn for_loads<'h>(buffer: &Buffer<'h>, line_bytes: u32, burst_bits: u32, clear: Wire<'h>) -> Vec<Cache<'h>> {
    let hw = clear.builder();
    let loads: Vec<_> = buffer.ports.iter().filter(|port| port.kind != PortKind::Store).cloned().collect();
    let is_cacheable = |port: &MemoryPort<'_>| port.kind == PortKind::Load { follows_stores: false };
    assert!(loads.iter().all(is_cacheable), "a read cache would hide a store");
    let extent = Extent::of(buffer, line_bytes);
    match buffer.service {
        Service::BlockCached { blocks, copies } => {
            let geometry = Geometry::new(blocks, line_bytes, burst_bits);
            let cache = |copy: usize| {
                let ports: Vec<_> = loads.iter().skip(copy).step_by(copies as usize).cloned().collect();
                blocks::ports::serve(&ports, buffer.base, geometry, extent, clear)
            };
            (0..loads.len().min(copies as usize)).map(cache).collect()
        }
        Service::Cached { bytes, copies, blocks } => {
            let (ports, base) = match loads.len() <= copies as usize && read::suits(&loads, line_bytes) {
                true => (loads.clone(), buffer.base),
                // Line numbers count from the page already.
                false => {
                    (multiplexed::ports(&loads, buffer.base, line_bytes, copies as usize, clear), buffer.base.like(0))
                }
            };
            let (misses, activity) = read::build(&ports, base, line_bytes, bytes, clear);
            let Some(blocks) = blocks else {
                let arrivals = Arrivals::pending(hw, line_bytes);
                misses.answers.connect(Fifo::unchecked("lines", misses.in_flight, *arrivals.valid, *arrivals.data));
                let coalescing = Coalescing { quiet: misses.quiet, timeout: shortest_timeout(&loads) };
                let reader = bursts::reader(Fetches { lines: misses.lines, coalescing, arrivals }, burst_bits);
                return vec![Cache { reader, busy: hw.bit(false), activity }];
            };
            let read::Misses { lines, in_flight, .. } = misses;
            let lookups = Lookups { rows: lines, is_enabled: hw.bit(true), label: hw.concat([]), in_flight };
            let geometry = Geometry::new(Blocks { row_lines: 1, pieces: 1, ..blocks }, line_bytes, burst_bits);
            let (answers, cache) = blocks::build(&lookups, geometry, extent, clear);
            misses.answers.connect(answers.rows);
            vec![Cache { activity, ..cache }]
        }
        service => unreachable!("{service:?} has no read cache"),
    }
}

/// Cycles for which a miss of any of `ports` may be held back.
fn shortest_timeout(ports: &[MemoryPort<'_>]) -> u32 {
    ports.iter().map(timeout).min().unwrap_or(1)
}

/// Places in the queue between front and back, for ports that want `in_flight` requests under way.
fn queue_depth(in_flight: u32) -> u32 {
    in_flight.next_power_of_two().clamp(SHALLOWEST_QUEUE, DEEPEST_QUEUE)
}
