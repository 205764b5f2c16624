//! Turns stores that step back into runs that step on, as a burst's addresses must rise.
//!
//! ```text
//! indices    9 8 7 6 5 4 3      =>      runs of  6 7 8 9  and  3 4 5
//! ```
//!
//! Stores fill a *chunk* of RAM, which closes when it is full or its run ends. It then leaves back to front, as a run of
//! its own, while the next ones fill.
//!
//! **Ports.** A [`Gather`] on either side, at a store a cycle.
//!
//! **Why it is right.** The stores of one run do not overlap, so their order is free. Chunks keep theirs.

use super::{Awaited, Gather};
use crate::memory::plumbing::{Stage, count, queue};
use crate::netlist::Wire;
use crate::parts::Credits;
use crate::tuning::gather::{REVERSED_CHUNKS, REVERSED_STORES};

/// Also gives whether all stores have left.
pub fn reverse<'h>(gather: Gather<'h>) -> (Gather<'h>, Wire<'h>) {
    let Gather { shape, stores, index, ends_run, awaited, .. } = gather;
    let hw = index.builder();
    hw.module("reverse", "Turns stores that step back into runs that step on.", || {
        let takes = stores.moves();
        let place = hw.state("place", REVERSED_STORES.ilog2(), 0);
        let closes = takes & (ends_run | (!*place).is(0));
        place.set_when(takes, ends_run.mux(place.like(0), *place + 1));
        let words = hw.ram("chunks", stores.data.width(), REVERSED_CHUNKS * REVERSED_STORES).without_collisions();
        words.write(takes, hw.concat([*place, count("filling", REVERSED_CHUNKS.ilog2(), closes)]), stores.data);
        // Only a store that enables something has an index.
        let lowest = hw.register("lowest", index.width());
        let has_index = stores.data.resize(shape.elements).any_set();
        lowest.set_when(takes, has_index.mux(index, *lowest - u64::from(shape.step)));
        let is_awaited = awaited.map_or(hw.bit(false), |awaited| awaited.is_set);
        let fields = [*lowest, place.delayed(1), is_awaited.delayed(1)];
        let (closed, [lowest, top, is_awaited]) = queue("closed", REVERSED_CHUNKS, closes.delayed_state(1), fields);
        let chunks = Credits::new(REVERSED_CHUNKS, closes, closed.moves());
        stores.ready.drive(chunks.available);

        let reading = Stage::new("reading", closed.valid);
        let reads = closed.valid & reading.advances;
        let read = hw.state("read", place.width(), 0);
        let ends_chunk = read.equals(top);
        read.set_when(reads, ends_chunk.mux(read.like(0), *read + 1));
        let offset = hw.state("offset", crate::bits_for(u64::from(REVERSED_STORES * shape.step)), 0);
        offset.set_when(reads, ends_chunk.mux(offset.like(0), *offset + u64::from(shape.step)));
        closed.ready.drive(reading.advances & ends_chunk);
        let address = hw.concat([top - *read, count("leaving", REVERSED_CHUNKS.ilog2(), closed.moves())]);
        let window = words.clocked_read(reading.advances, address);

        let holding = Stage::after("holding", reading.stream(window));
        let late = |name, field| holding.hold(name, reading.hold(name, field));
        let runs = Gather {
            stores: holding.stream(holding.hold("window", window)),
            index: late("index", lowest + offset.resize(lowest.width())),
            ends_run: late("ends_run", ends_chunk),
            awaited: awaited.map(|awaited| Awaited { is_set: late("awaited", is_awaited & ends_chunk), ..awaited }),
            ..gather
        };
        (runs, chunks.taken.is(0) & !reading.valid & !holding.valid)
    })
}
