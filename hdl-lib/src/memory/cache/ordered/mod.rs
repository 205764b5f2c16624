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
//! a turn, to be written back, and `busy` stays set until all of those are answered.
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
mod front;
mod table;

use super::sets::Sets;
use super::{Activity, queue_depth, shortest_timeout};
use crate::arith::Atomic;
use crate::memory::lines::{Arrivals, Coalescing, Fetches, Stores, timeout};
use crate::memory::load::{Invalidation, Stale};
use crate::memory::plumbing::{Arbiter, widen};
use crate::memory::spec::{MemoryPort, PortKind};
use crate::memory::{Launch, load, store};
use crate::netlist::Wire;
use crate::parts::{Credits, Stream};
use crate::tuning::cache::STORE_TIMEOUT;

pub struct OrderingPoint<'h> {
    pub fetches: Fetches<'h>,
    pub write_backs: Stores<'h>,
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

/// A cache of `bytes`. Each atomic of `ports` fits a line.
pub fn build<'h>(
    ports: &[MemoryPort<'h>],
    base: Wire<'h>,
    line_bytes: u32,
    bytes: u32,
    launch: Launch<'h>,
) -> OrderingPoint<'h> {
    let hw = base.builder();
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
    accessors.push(Accessor::flush(dirty, launch.finishing));

    let turn = Arbiter::new(&accessors.iter().map(|accessor| accessor.lines).collect::<Vec<_>>(), *room);
    let under_way = Credits::new(depth, turn.grants, *retires);
    room.drive(under_way.available);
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
    let front = front::build(access, sets, depth, launch.start, *written_back);
    dirty_outlet.connect(front.dirty);
    let arrivals = Arrivals::pending(hw, line_bytes);
    let back = back::build(&accessors, &turn, strobes, &front.plan, depth, arrivals);
    written_back.drive(back.written_back);
    retires.drive(back.retires);
    OrderingPoint {
        fetches: Fetches {
            lines: front.fetches,
            coalescing: Coalescing { quiet: front.quiet, timeout: shortest_timeout(ports) },
            arrivals,
        },
        write_backs: back.write_backs,
        busy: under_way.taken.any_set() | dirty.valid | !front.evicted.equals(back.written_back),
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

    /// Takes a turn for each of the `dirty` lines while `finishing`.
    fn flush(dirty: Stream<'h>, finishing: Wire<'h>) -> Self {
        let lines = Stream::new(dirty.valid & finishing, dirty.data);
        dirty.ready.drive(lines.moves());
        Self::passive(lines)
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
