//! The ordering point of a buffer that is written: a write-back cache with dirty masks, where atomics run.
//!
//! A loop that loads what it has just stored would wait for a write and a read of external memory in each iteration,
//! and AXI4 has no atomics. So all accesses to such a buffer meet here, on the chip.
//!
//! ```text
//! load ports ───┐               ┌─▶ front: tags ─▶ fetches
//! store ports ──┼─▶ arbiter ────┤      │ plans        │ arrivals
//! atomic ports ─┤               │      ▼              ▼
//! flush ────────┘               └─▶ back: data, atomics ─▶ write-backs, and lines for the ports
//! ```
//!
//! **Ports.** [`MemoryPort`]s of any kind, which take turns at one line a cycle among them; [`Fetches`] and [`Stores`]
//! towards memory. The start of a launch empties the cache in one cycle. At its end each set that was ever dirty takes
//! a turn, to be written back, and `busy` stays set until all of those are answered. A small buffer may instead be
//! fetched and written back [`whole`], and a large one fetched in [`blocks`] or, for scattered accesses, in
//! single [`elements`].
//!
//! **Invariant.** The order of the turns is the order of the accesses. A byte's newest value is in the cache if it is
//! dirty there; otherwise it is in memory, or in a write-back on its way there.
//!
//! **Why it is right.**
//!
//! - A store can be acknowledged at its turn, since whatever follows has a later turn. A load port that holds the line
//!   is told to forget it.
//! - An atomic reads and writes its line in one turn, so atomics that collide never stall.
//! - No write is lost. A store fetches nothing and marks its bytes dirty. A load of a line that is only partly there
//!   lays the dirty bytes over what arrives, and an eviction writes only the dirty ones.
//! - No fetch returns stale data: [`front`] holds it back until the line's last write-back has been answered.
//! - Nothing deadlocks. A turn takes a credit for every queue up to the back, and a port has room for the lines that it
//!   asks for. A fetch waits only for evictions of earlier turns, and those wait for no later fetch.

mod back;
mod blocks;
pub mod elements;
mod front;
mod whole;

use super::sets::Sets;
use super::{Activity, queue_depth, shortest_timeout};
use crate::arith::Atomic;
use crate::memory::extent::Extent;
use crate::memory::lines::{Arrivals, Coalescing, Fetches, Stores, timeout};
use crate::memory::load::{Invalidation, Stale};
use crate::memory::plumbing::{Arbiter, widen};
use crate::memory::spec::{Buffer, MemoryPort, PortKind, Service};
use crate::memory::{Launch, load, store};
use crate::netlist::Wire;
use crate::parts::{Credits, Stream};
use crate::tuning::cache::STORE_TIMEOUT;
use crate::tuning::memory::{LONGEST_TIMEOUT, URGENT_TIMEOUT};
use whole::Whole;

pub struct OrderingPoint<'h> {
    pub fetches: Fetches<'h>,
    pub write_backs: Stores<'h>,
    /// The most fetches that are unanswered.
    pub depth: u32,
    /// An access or a write-back is under way, or a set awaits its flush.
    pub busy: Wire<'h>,
    pub activity: Activity<'h>,
}

/// A port, or the flush, as the arbiter sees it.
struct Accessor<'h> {
    lines: Stream<'h>,
    /// Where the line goes, if it is read.
    arrivals: Option<Arrivals<'h>>,
    /// One bit for each part of the line, if it is written.
    strobes: Option<Wire<'h>>,
    /// The data of a store, or the operands of an atomic.
    payload: Wire<'h>,
    atomic: Option<AtomicUpdate>,
}

#[derive(Clone, Copy)]
struct AtomicUpdate {
    atomic: Atomic,
    element_bits: u32,
}

/// The ordering point that the service of `buffer` names. Each atomic fits a line.
pub fn build<'h>(
    buffer @ &Buffer { base, ref ports, .. }: &Buffer<'h>,
    line_bytes: u32,
    launch: Launch<'h>,
) -> OrderingPoint<'h> {
    let hw = base.builder();
    let (bytes, preloaded, block_lines) = match buffer.service {
        Service::Ordered { bytes, preloaded, block_lines } => (bytes, preloaded, block_lines),
        Service::Scattered { bytes } => (bytes, 0, 1),
        service => unreachable!("{service:?} is no write-back cache"),
    };
    let sets = Sets::new(bytes, line_bytes);
    let depth = queue_depth(ports.iter().map(|port| port.in_flight).sum());
    let writes = hw.forward(1);
    let room = hw.forward(1);
    let retires = hw.forward(1);
    let written = hw.forward(u64::BITS);
    let stale =
        Stale { all: launch.start, line: Some(Invalidation { pulse: writes.delayed_state(1), line: *written }) };
    let mut accessors: Vec<_> = ports.iter().map(|port| Accessor::of(port, base, line_bytes, stale)).collect();
    let line_bits = accessors.iter().map(|accessor| accessor.lines.data.width()).fold(sets.bits, u32::max);
    let (dirty_outlet, dirty) = Stream::pending(hw, line_bits);
    let whole = (preloaded > 0).then(|| Whole::new(buffer, preloaded, line_bytes, launch));
    let blocks = (whole.is_none() && block_lines > 1).then(|| blocks::join(&mut accessors, line_bits, line_bytes));
    match &whole {
        Some(whole) => whole.join(&mut accessors, dirty, launch.finishing),
        None => accessors.push(Accessor::passive(dirty).only_while(launch.finishing)),
    }

    let turn = Arbiter::new(&accessors.iter().map(|accessor| accessor.lines).collect::<Vec<_>>(), *room);
    let under_way = Credits::new(depth, turn.grants, *retires);
    let parts = accessors.iter().filter_map(|accessor| accessor.strobes).map(Wire::width).fold(1, u32::max);
    let strobes = turn.select(accessors.iter().map(|accessor| accessor.strobes_in(parts)));
    let access = front::Access {
        valid: turn.grants,
        line: turn.select(accessors.iter().map(|accessor| accessor.lines.data)),
        reads: turn.select(accessors.iter().map(|accessor| hw.bit(accessor.arrivals.is_some()))),
        writes: turn.select(accessors.iter().map(|accessor| hw.bit(accessor.strobes.is_some()))),
        strobes,
    };
    writes.drive(access.valid & access.writes);
    written.drive(access.line.delayed(1).resize(u64::BITS));

    let written_back = hw.forward(front::STAMP_BITS);
    let front = front::build(access, sets, launch.start, *written_back);
    room.drive(under_way.available & front.has_room);
    // The reader of a whole buffer may count in more bits than any line that is written has.
    dirty_outlet.connect(Stream { data: front.dirty.data.resize(line_bits), ..front.dirty });
    if let Some((outlet, _)) = blocks {
        let is_slow = blocks::is_slow(front.fetches, launch.start);
        outlet.connect(blocks::lines(&front.plan, Extent::of(buffer, line_bytes), block_lines, is_slow));
    }
    let arrivals = Arrivals::pending(hw, line_bytes);
    let is_awaited = front.is_waiting | launch.finishing;
    let back = back::build(&accessors, &turn, strobes, &front.plan, depth, arrivals, is_awaited);
    written_back.drive(back.written_back);
    retires.drive(back.retires);
    let timeout = shortest_timeout(ports);
    let is_reading = whole.map(|whole| whole.is_busy()).or(blocks.map(|(_, has_lines)| has_lines));
    let coalescing = match is_reading {
        // A reader's fetches follow each other without a gap, so even an urgent port's timeout need not cut them up.
        Some(_) => Coalescing { quiet: front.quiet | hw.bit(timeout == URGENT_TIMEOUT), timeout: LONGEST_TIMEOUT },
        None => Coalescing { quiet: front.quiet, timeout },
    };
    let is_reading = is_reading.unwrap_or(hw.bit(false));
    OrderingPoint {
        fetches: Fetches { lines: front.fetches, coalescing, arrivals },
        write_backs: back.write_backs,
        depth,
        busy: under_way.taken.any_set() | dirty.valid | is_reading | !front.evicted.equals(back.written_back),
        activity: Activity {
            looks_up: front.plan.valid & front.is_access,
            misses: front.plan.valid & front.plan.fetches,
        },
    }
}

impl<'h> Accessor<'h> {
    /// Builds `port`. Only a load that follows stores heeds the single lines of `stale`. An atomic keeps no line at
    /// all.
    fn of(port: &MemoryPort<'h>, base: Wire<'h>, line_bytes: u32, stale: Stale<'h>) -> Self {
        let hw = base.builder();
        let reading = |stale| {
            let load::Load { fetches, window } = load::build(port, base, line_bytes, stale);
            (Self { arrivals: Some(fetches.arrivals), ..Self::passive(fetches.lines) }, window)
        };
        match port.kind {
            PortKind::Load { follows_stores } => reading(if follows_stores { stale } else { Stale::all(stale.all) }).0,
            PortKind::Atomic(atomic) => {
                let (reader, window) = reading(Stale::all(hw.bit(true)));
                let atomic = Some(AtomicUpdate { atomic, element_bits: 8 * port.element_bytes });
                Self { strobes: Some(window.strobes()), payload: window.payload, atomic, ..reader }
            }
            PortKind::Store => {
                let stores = store::build(port, base, line_bytes, timeout(port).min(STORE_TIMEOUT));
                stores.acks.drive(stores.lines.moves(), stores.mark, hw.bit(true));
                Self { strobes: Some(stores.strobes), payload: stores.data, ..Self::passive(stores.lines) }
            }
        }
    }

    /// Adds one that only brings `lines` into the cache. All of `accessors` so far wait while it `is_busy`.
    fn add_reader(accessors: &mut Vec<Self>, lines: Stream<'h>, is_busy: Wire<'h>, line_bytes: u32) {
        let is_free = !is_busy.delayed_state(1);
        *accessors = accessors.drain(..).map(|accessor| accessor.only_while(is_free)).collect();
        let unused = Arrivals::pending(is_busy.builder(), line_bytes);
        accessors.push(Self { arrivals: Some(unused), ..Self::passive(lines) });
    }

    /// Takes turns only while `condition` holds.
    fn only_while(self, condition: Wire<'h>) -> Self {
        let lines = Stream::new(self.lines.valid & condition, self.lines.data);
        self.lines.ready.drive(lines.moves());
        Self { lines, ..self }
    }

    /// An accessor that neither reads nor writes: it evicts what is dirty in the set of each line.
    fn passive(lines: Stream<'h>) -> Self {
        Self { lines, arrivals: None, strobes: None, payload: lines.data.resize(0), atomic: None }
    }

    /// Its strobes for a line of `parts`.
    fn strobes_in(&self, parts: u32) -> Wire<'h> {
        self.strobes.map_or(self.payload.builder().constant(0, parts), |strobes| widen(strobes, parts))
    }
}
