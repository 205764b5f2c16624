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
//! [`read`] is the cache of a buffer that is only read, with a tag for each line and a port for each load. [`blocks`]
//! has one port, and fetches whole blocks of lines: it serves loads by itself, or the misses of a read cache.
//! [`multiplexed`] puts more loads on either than it has ports. [`ordered`] is the cache of a buffer that is written.

mod blocks;
mod multiplexed;
pub mod ordered;
mod read;
mod sets;
mod table;

use super::bursts;
use super::extent::Extent;
use super::lines::{Arrivals, Coalescing, Fetches, Reader, timeout};
use super::spec::{Buffer, MemoryPort, PortKind, Service};
use crate::netlist::Wire;
use crate::parts::Fifo;
use crate::tuning::cache::{DEEPEST_QUEUE, LEAST_LONE_TAGS, SHALLOWEST_QUEUE};
use blocks::{Blocks, Geometry, Lookups};

/// What a cache does in each cycle, for a profile.
pub struct Activity<'h> {
    pub looks_up: Wire<'h>,
    pub misses: Wire<'h>,
}

pub struct ReadCache<'h> {
    pub reader: Reader<'h>,
    /// Lines that no load waits for are on their way.
    pub busy: Wire<'h>,
    pub activity: Activity<'h>,
}

/// The cache that the service of `buffer` names, for its loads. Bursts have at most `1 << burst_bits` lines.
pub fn for_loads<'h>(buffer: &Buffer<'h>, line_bytes: u32, burst_bits: u32, clear: Wire<'h>) -> ReadCache<'h> {
    let hw = clear.builder();
    let loads: Vec<_> = buffer.ports.iter().filter(|port| port.kind != PortKind::Store).cloned().collect();
    let is_cacheable = |port: &MemoryPort<'_>| port.kind == PortKind::Load { follows_stores: false };
    assert!(loads.iter().all(is_cacheable), "a read cache would hide a store");
    let on_copies = |copies: usize, suits: bool| match loads.len() <= copies && suits {
        true => (loads.clone(), buffer.base),
        // Line numbers count from the page already.
        false => (multiplexed::ports(&loads, buffer.base, line_bytes, copies, clear), buffer.base.like(0)),
    };
    let geometry = |bytes, block_lines: u32| Geometry::new(bytes, line_bytes, block_lines.min(1 << burst_bits));
    match buffer.service {
        Service::BlockCached { bytes, block_lines } => {
            let (ports, base) = on_copies(1, blocks::suits(&loads[0], line_bytes));
            let geometry = geometry(bytes, block_lines).with_tags(LEAST_LONE_TAGS);
            let depth = queue_depth(ports[0].in_flight);
            let Blocks { reader, busy, activity, .. } =
                blocks::serve(&ports[0], base, depth, geometry, Extent::of(buffer, line_bytes), clear);
            ReadCache { reader, busy, activity }
        }
        Service::Cached { bytes, copies, block_lines, ring_bytes } => {
            let (ports, base) = on_copies(copies as usize, read::suits(&loads, line_bytes));
            let (misses, activity) = read::build(&ports, base, line_bytes, bytes, clear);
            if block_lines == 1 {
                let arrivals = Arrivals::pending(hw, line_bytes);
                misses.answers.connect(Fifo::unchecked("lines", misses.in_flight, *arrivals.valid, *arrivals.data));
                let coalescing = Coalescing { quiet: misses.quiet, timeout: shortest_timeout(&loads) };
                let reader = bursts::reader(Fetches { lines: misses.lines, coalescing, arrivals }, burst_bits);
                return ReadCache { reader, busy: hw.bit(false), activity };
            }
            let read::Misses { lines, in_flight, .. } = misses;
            let lookups = Lookups { lines, is_enabled: hw.bit(true), label: hw.concat([]), in_flight };
            let geometry = geometry(ring_bytes, block_lines);
            let blocks = blocks::build(&lookups, geometry, Extent::of(buffer, line_bytes), clear);
            misses.answers.connect(blocks.answers);
            ReadCache { reader: blocks.reader, busy: blocks.busy, activity }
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
