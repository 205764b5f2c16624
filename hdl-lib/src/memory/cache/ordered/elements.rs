//! Joins an ordering point whose lines are single elements to the bus.
//!
//! Accesses that are scattered over a large buffer use one element of each line before it is evicted. Keeping whole
//! lines would make every RAM, queue and multiplexer several times as wide, and merging bursts would find nothing to
//! merge. So here each fetch and each write-back is a burst of one beat, of which only the element counts.
//!
//! **Ports.** [`Fetches`] of elements become a [`Reader`], and [`Stores`] a [`Writer`], at one a cycle.
//!
//! **Invariant.** Answers come in order. So a queue of places tells where in its line each element arrives, and counting
//! the write responses gives the number of the last eviction that is written.

use crate::memory::lines::{Arrivals, BURST_BITS, Bursts, Fetches, Reader, Stores, Writer};
use crate::memory::plumbing::{chunks, count, queue, widen};
use crate::parts::{Credits, Fifo};
use crate::tuning::cache::QUEUED_EVICTIONS;

/// At most `depth` fetches are unanswered.
pub fn reader(Fetches { lines: elements, arrivals, .. }: Fetches<'_>, line_bytes: u32, depth: u32) -> Reader<'_> {
    let hw = elements.valid.builder();
    hw.module("read_elements", "Reads a line for each element, and picks it.", || {
        let per_line = 8 * line_bytes / arrivals.data.width();
        let place = elements.data.resize(per_line.ilog2());
        let places = Fifo::unchecked("places", depth, elements.moves(), place);
        let lines = Arrivals::pending(hw, line_bytes);
        places.ready.drive(*lines.valid);
        arrivals.drive(*lines.valid, places.data.pick(&chunks(*lines.data, per_line)));
        let first = elements.with_data(elements.data.above(place.width()));
        Reader { bursts: Bursts { first, more: hw.constant(0, BURST_BITS) }, arrivals: lines }
    })
}

/// The marks of `stores` must count them from one.
pub fn writer(stores: Stores<'_>, line_bytes: u32) -> Writer<'_> {
    let hw = stores.data.builder();
    hw.module("write_elements", "Writes each element by itself.", || {
        let per_line = 8 * line_bytes / stores.data.width();
        let place = stores.lines.data.resize(per_line.ilog2());
        let (head, [element, queued_place]) =
            queue("words", QUEUED_EVICTIONS, stores.lines.moves(), [stores.data, place]);
        let (elements, _) = Credits::throttle(QUEUED_EVICTIONS, stores.lines, head.moves());
        let first = elements.with_data(elements.data.above(place.width()));

        let answered = hw.forward(1);
        let written = count("written", stores.mark.width(), *answered);
        stores.acks.drive(hw.bit(true), written, written.equals(stores.mark - 1));
        Writer {
            bursts: Bursts { first, more: hw.constant(0, BURST_BITS) },
            words: head.with_data(hw.concat((0..per_line).map(|_| element))),
            strobes: widen(hw.constant(1, per_line) << queued_place, line_bytes),
            answered,
        }
    })
}
