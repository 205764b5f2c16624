//! A load port for one request a launch, such as the taps of a filter: small, and slow.
//!
//! It has no queue and no ring. Each line is turned as it arrives, so that every granule of the window comes by at a
//! fixed place, and the registers of the response take their granules straight from there.
//!
//! ```text
//! lines of 4 granules, a window of 6 from granule 3:    . . . a    b c d e    f . . .
//!                                              turned:  a . . .    e b c d    . f . .
//! ```
//!
//! **Ports.** A [`MemoryPort`] that takes its next request only once the last is answered, and [`Fetches`].
//!
//! **Invariant.** `awaited` has a bit for each line of the request that is needed and has not arrived. Lines arrive in
//! order, so the next is that of its lowest bit.

use crate::memory::lines::{Arrivals, BURST_BITS, Coalescing, Fetches};
use crate::memory::plumbing::{bits, capture, chunks, lowest, widen};
use crate::memory::spec::MemoryPort;
use crate::memory::window::{Shape, Window};
use crate::netlist::Wire;
use crate::parts::Stream;

pub fn build<'h>(port: &MemoryPort<'h>, base: Wire<'h>, line_bytes: u32) -> Fetches<'h> {
    let hw = base.builder();
    hw.module(&port.name, "A load port that serves one request at a time.", || {
        let shape = Shape { slots: 1, ..Shape::of(port, line_bytes) };
        let per_line = line_bytes / shape.granule_bytes;
        let line_count = (shape.granules - 1).div_ceil(per_line) + 1;
        let (placed, window) = Window::place(port, base, shape);
        let offset = window.offset.resize(window.offset.width().max(1));
        let strobes = window.enables.resize(line_count * per_line) << offset;
        let needs = hw.concat(chunks(strobes, line_count).into_iter().map(Wire::any_set));
        let is_serving = hw.state("serving", 1, 0);
        let begins = placed.valid & !*is_serving;

        let unasked = hw.state("unasked", line_count, 0);
        let line = hw.register("line", window.rows[0].width());
        let lines = Stream::new(unasked.bit(0), *line);
        let steps = begins | lines.moves() | (unasked.any_set() & !lines.valid);
        unasked.set_when(steps, begins.mux(needs, *unasked >> 1));
        line.set_when(steps, begins.mux(window.rows[0], *line + 1));

        let arrivals = Arrivals::pending(hw, line_bytes);
        let awaited = hw.state("awaited", line_count, 0);
        let arriving = arrivals.valid.mux(lowest(*awaited), awaited.like(0));
        awaited.set(begins.mux(needs, *awaited & !arriving));
        let takes = (widen(arriving, strobes.width()) >> offset).resize(shape.granules) & window.enables;
        // It is zero while no line arrives, which clears the response as a request begins.
        let places = shape.granules.min(per_line);
        let turned =
            Shape { granules: places, ..shape }.extract(*arrivals.data, window.offset, arrivals.valid.spread(places));
        let granules = bits(takes).into_iter().zip(chunks(turned, places).into_iter().cycle());
        let data = hw.concat(granules.map(|(takes, granule)| capture("granule", begins | takes, granule)));

        let responses = Stream::new(*is_serving & awaited.is(0), data);
        placed.ready.drive(responses.moves());
        is_serving.set(placed.valid & !responses.moves());
        port.responses.connect(responses);
        Fetches { lines, coalescing: Coalescing { quiet: !lines.valid, timeout: 1 << BURST_BITS }, arrivals }
    })
}
