//! The ordering point of a buffer of one element, such as a counter: a register.
//!
//! The first enabled request fetches the element. After that the ports take turns at it, and it is written back at the
//! end of the launch if any of them wrote.
//!
//! **Ports.** [`MemoryPort`]s of any kind for that one element, which get one turn a cycle among them, and answer three
//! cycles after their request. A [`Reader`] and a [`Writer`] move the element a line at a time.
//!
//! **Invariant.** Once it is loaded, the register holds the element as all turns so far have left it. A turn reads and
//! writes it in one cycle, and a response follows its turn.

use crate::memory::Launch;
use crate::memory::lines::{Arrivals, BURST_BITS, Bursts, PAGE_BITS, Reader, Writer};
use crate::memory::plumbing::{Arbiter, Stage, chunks, count_since, widen};
use crate::memory::spec::{Buffer, MemoryPort, PortKind};
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo, Stream};
use crate::tuning::cache::LEAST_PRELOADED_REQUESTS;

pub struct Register<'h> {
    pub reader: Reader<'h>,
    pub writer: Writer<'h>,
    /// The element has been written here, and not yet in memory.
    pub busy: Wire<'h>,
}

pub fn build<'h>(buffer: &Buffer<'h>, line_bytes: u32, launch: Launch<'h>) -> Register<'h> {
    let hw = buffer.base.builder();
    let element_bytes = buffer.ports[0].element_bytes;
    let granule_bytes = element_bytes.min(line_bytes);
    let per_line = line_bytes / granule_bytes;
    let granules = element_bytes / granule_bytes;
    let place = buffer.base.slice(granule_bytes.ilog2(), per_line.ilog2());
    // Counts the element's lines. Its top bit is set once all have had their `event`.
    let progress = |name, event| count_since(name, granules.ilog2() + 1, launch.start, event);
    let bursts = |name, is_wanted: Wire<'h>| {
        let sends = hw.forward(1);
        let sent = progress(name, *sends);
        let line = buffer.base.resize(PAGE_BITS).above((granules * line_bytes).ilog2());
        let first = Stream::new(is_wanted & !sent.top_bit(), hw.concat([sent.resize(granules.ilog2()), line]));
        sends.drive(first.moves());
        Bursts { first, more: hw.constant(0, BURST_BITS) }
    };

    let element = hw.register("element", 8 * element_bytes);
    let arrivals = Arrivals::pending(hw, line_bytes);
    let is_loaded = progress("arrived", *arrivals.valid).top_bit();
    let turns: Vec<_> = buffer.ports.iter().map(|port| Turn::of(port, *element, is_loaded)).collect();
    let arbiter = Arbiter::new(&turns.iter().map(|turn| turn.updates).collect::<Vec<_>>(), hw.bit(true));
    let writes = arbiter.grants & arbiter.select(turns.iter().map(|turn| turn.writes));
    let loaded = hw.concat([element.above(8 * granule_bytes), place.pick(&chunks(*arrivals.data, per_line))]);
    let updated = arbiter.select(turns.iter().map(|turn| turn.updates.data));
    element.set_when(*arrivals.valid | writes, is_loaded.mux(updated, loaded));
    let is_needed = hw.any(turns.iter().map(|turn| turn.needs_element));

    let is_dirty = hw.state("dirty", 1, 0).set_when(launch.start | writes, !launch.start);
    let is_due = is_dirty & launch.finishing;
    let takes = hw.forward(1);
    let granule = progress("taken", *takes).resize(granules.ilog2()).pick(&chunks(*element, granules));
    let words = Stream::new(is_due, hw.concat((0..per_line).map(|_| granule)));
    takes.drive(words.moves());
    let strobes = widen(hw.constant(1, per_line) << place, line_bytes);
    let answered = hw.forward(1);
    Register {
        reader: Reader { bursts: bursts("asked", is_needed), arrivals },
        writer: Writer { bursts: bursts("offered", is_due), words, strobes, answered },
        busy: is_dirty & !progress("answered", *answered).top_bit(),
    }
}

/// One port's next request.
struct Turn<'h> {
    /// The element as the request leaves it. It is offered once the request can be answered.
    updates: Stream<'h>,
    writes: Wire<'h>,
    needs_element: Wire<'h>,
}

impl<'h> Turn<'h> {
    fn of(port: &MemoryPort<'h>, element: Wire<'h>, is_loaded: Wire<'h>) -> Self {
        let hw = element.builder();
        assert_eq!((port.elements, 8 * port.element_bytes), (1, element.width()), "`{}` is too wide", port.name);
        hw.module(&port.name, "A port of the register.", || {
            let request = Stage::after("requested", port.requests);
            let is_enabled = request.hold("enabled", port.requests.data.bit(port.index_bits));
            let payload = request.hold("payload", port.requests.data.above(port.index_bits + 1));
            let (new, old) = match port.kind {
                PortKind::Load { .. } => (element, element),
                PortKind::Store => (payload.resize(element.width()), element.resize(0)),
                PortKind::Atomic(atomic) => (atomic.build(element, &chunks(payload, atomic.operand_count())), element),
            };
            let answer = Stream::new(request.valid & (is_loaded | !is_enabled), is_enabled.mux(old, old.like(0)));
            let leaves = hw.forward(1);
            let depth = port.in_flight.max(LEAST_PRELOADED_REQUESTS);
            let (updates, _) = Credits::throttle(depth, answer.with_data(new), *leaves);
            request.ready.drive(updates.moves());
            let responses = Fifo::unchecked("responses", depth, updates.moves(), answer.data);
            leaves.drive(responses.moves());
            port.responses.connect(responses);
            let writes = is_enabled & hw.bit(!matches!(port.kind, PortKind::Load { .. }));
            Self { updates, writes, needs_element: request.valid & is_enabled }
        })
    }
}
