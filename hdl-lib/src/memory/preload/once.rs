//! A load port for one request a launch, such as the taps of a filter: small, and slow.
//!
//! It has no queue and no ring. It reads a line for each granule of the window, picks that granule as the line arrives,
//! and shifts it into the registers of the response. So all granules share one multiplexer, and the registers need none.
//!
//! **Ports.** A [`MemoryPort`] that takes its next request only once the last is answered, and a [`Reader`].
//!
//! **Invariant.** The first `filled` granules have been shifted in, and those from there to `asked` are on their way, in
//! order. A disabled granule waits until none is, and is then shifted in as zero.

use crate::memory::lines::{Arrivals, BURST_BITS, Bursts, PAGE_BITS, Reader};
use crate::memory::plumbing::{Stage, bits, capture, chunks, widen};
use crate::memory::spec::MemoryPort;
use crate::memory::window::Shape;
use crate::netlist::Wire;
use crate::parts::Stream;

pub fn build<'h>(port: &MemoryPort<'h>, base: Wire<'h>, line_bytes: u32) -> Reader<'h> {
    let hw = base.builder();
    hw.module(&port.name, "A load port that serves one request at a time.", || {
        let Shape { granule_bytes, granules, .. } = Shape::of(port, line_bytes);
        let per_line = line_bytes / granule_bytes;
        let parts = granules / port.elements;
        let request = port.requests.data;
        let serving = Stage::after("serving", port.requests);
        let enables = serving.hold("enables", widen(request.slice(port.index_bits, port.elements), granules));
        let index = hw.concat([hw.constant(0, parts.ilog2()), request.resize(port.index_bits)]);
        let skew = base.resize(PAGE_BITS).above(granule_bytes.ilog2());
        let count_bits = crate::bits_for(granules.into());
        let index_bits = index.as_constant().map_or(index.width(), crate::bits_for);
        let width = index_bits.max(skew.width()).max(count_bits) + 1;
        let first = serving.hold("first", index.resize(width) - u64::from(granules - parts) + skew.resize(width));

        let responds = hw.forward(1);
        let [asked, filled] = ["asked", "filled"].map(|name| hw.state(name, count_bits, 0));
        let has_more = serving.valid & !asked.is(granules.into());
        let is_enabled = asked.pick(&bits(enables));
        let line = (first + asked.resize(width)).above(per_line.ilog2());
        let lines = Stream::new(has_more & is_enabled, line);
        let skips = has_more & !is_enabled & asked.equals(*filled);

        let arrivals = Arrivals::pending(hw, line_bytes);
        let shifts = *arrivals.valid | skips;
        for (count, steps) in [(asked, lines.moves() | skips), (filled, shifts)] {
            count.set_when(*responds | steps, responds.mux(count.like(0), *count + 1));
        }
        let place = first.resize(per_line.ilog2()) + filled.resize(per_line.ilog2());
        let granule = place.pick(&chunks(*arrivals.data, per_line));
        let newest = capture("granule", shifts, arrivals.valid.mux(granule, granule.like(0)));
        let older = |&later: &Wire<'h>| Some(capture("granule", shifts, later));
        let mut window: Vec<_> = std::iter::successors(Some(newest), older).take(granules as usize).collect();
        window.reverse();

        let responses = Stream::new(filled.is(granules.into()), hw.concat(window));
        responds.drive(responses.moves());
        serving.ready.drive(*responds);
        port.responses.connect(responses);
        Reader { bursts: Bursts { first: lines, more: hw.constant(0, BURST_BITS) }, arrivals }
    })
}
