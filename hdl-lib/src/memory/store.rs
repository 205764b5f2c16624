//! A port that writes: packs the elements of its requests into lines with strobes.
//!
//! Writing each element by itself would spend a beat of the bus on a few bytes. So the last line of a request stays
//! *open* for the next request to add to, and sequential windows write each line once, aligned or not. The open line
//! leaves when another opens, at a timeout, or when the port falls quiet.
//!
//! **Ports.** A [`MemoryPort`] on one side, and [`Stores`] on the other. A request takes a cycle for each line that it
//! opens, and one if it opens none. Its response, which is empty, follows the acknowledgement of its lines.
//!
//! **Invariant.** Each enabled element of a request that has been packed is in the open line or in a line that has
//! left. Lines leave in order, and within one a later element replaces an earlier, so the last store to an address
//! wins.
//!
//! **Why it is right.** A line leaves with a *mark*: the number of requests that were wholly packed before it left.
//! When it is acknowledged so are all earlier lines, and so that many requests may have their responses. A request
//! whose last line carries too low a mark, or that has no line, is answered by a later mark, or once no line is open or
//! unacknowledged. The timeout sees to it that no response waits for a request that may never come.

use super::lines::{Acks, Coalescing, Stores};
use super::plumbing::{Stage, at_most_one, bits, capture, chunks, count, encode, has_waited, is_quiet, overlay};
use super::spec::MemoryPort;
use super::window::{Shape, Window};
use crate::netlist::Wire;
use crate::parts::{Credits, Stream};
use crate::tuning::memory::LEAST_STORES_IN_FLIGHT;

/// A line stays open for at most `timeout` cycles, a power of two.
pub fn build<'h>(port: &MemoryPort<'h>, base: Wire<'h>, line_bytes: u32, timeout: u32) -> Stores<'h> {
    let hw = base.builder();
    let shape = Shape::of(port, line_bytes);
    hw.module(&port.name, "A store port: aligns each request, and packs lines.", || {
        let capacity = port.in_flight.max(LEAST_STORES_IN_FLIGHT);
        let steps = hw.forward(1);
        let responds = hw.forward(1);
        let joinable = hw.forward(shape.slots);
        let step = Step::new(Window::place(port, base, shape), *joinable, *steps);
        let finishes = *steps & step.is_last;
        let active = step.valid & Credits::new(capacity, finishes, responds.delayed_state(1)).available;

        let slot = hw.state("open_slot", shape.slots, 0);
        let expired = hw.forward(1);
        let is_open = slot.any_set();
        let quiet = is_quiet(active);
        let wants_another = active & step.opens.any_set();
        let leaves = is_open & (wants_another | quiet | *expired);
        let ready = hw.forward(1);
        steps.drive(active & (*ready | !leaves));
        let opens = *steps & wants_another;
        slot.set_when(opens | (leaves & *ready), opens.mux(step.opens, slot.like(0)));
        expired.drive(has_waited(timeout, opens, *ready | !leaves));
        joinable.drive(expired.mux(slot.like(0), *slot));
        let (data, strobes) = pack(&step, *slot, active & step.joins, opens);
        let lines = Stream { valid: leaves, data: capture("open_line", opens, step.window.line(step.opens)), ready };

        let mark = count("packed", capacity.ilog2() + 1, finishes);
        let acks = Acks::pending(hw, mark.width());
        let responses = respond(acks, mark, is_open);
        responds.drive(responses.moves());
        port.responses.connect(responses);
        Stores { lines, data, strobes, mark, coalescing: Coalescing { quiet, timeout }, acks }
    })
}

/// What the request at hand does next.
struct Step<'h> {
    valid: Wire<'h>,
    window: Window<'h>,
    /// It adds to the open line.
    joins: Wire<'h>,
    /// The slot whose line it opens after that, as one bit, if any.
    opens: Wire<'h>,
    /// That completes it.
    is_last: Wire<'h>,
}

impl<'h> Step<'h> {
    /// `joinable` has the bit of the open line's slot, while that line takes more.
    fn new((placed, incoming): (Stage<'h>, Window<'h>), joinable: Wire<'h>, steps: Wire<'h>) -> Self {
        let stage = Stage::new("packing", placed.valid);
        placed.ready.drive(stage.advances);
        let window = incoming.held(stage, placed.valid);
        let pending = steps.builder().register("pending", incoming.shape.slots);
        let joins = *pending & stage.hold("shared", incoming.shares_with(window)) & joinable;
        let rest = *pending & !joins;
        let opens = window.first_of(rest);
        let is_last = at_most_one(rest);
        pending.set_when(stage.advances | steps, (stage.advances | is_last).mux(incoming.needs(), rest & !opens));
        stage.ready.drive(steps & is_last);
        Self { valid: stage.valid, window, joins: joins.any_set(), opens, is_last }
    }
}

/// Keeps the data and strobes of the line that is open in `slot`, and gives them as they leave.
fn pack<'h>(step: &Step<'h>, slot: Wire<'h>, joins: Wire<'h>, opens: Wire<'h>) -> (Wire<'h>, Wire<'h>) {
    let hw = slot.builder();
    let shape = step.window.shape;
    let all_data = step.window.aligned_payload();
    let all_strobes = chunks(step.window.strobes(), shape.slots);
    let part = |slot: Wire<'h>| [&all_data, &all_strobes].map(|parts| encode(slot).pick(parts));
    let [joined_data, joined] = part(slot);
    let [opened_data, opened] = part(step.opens);
    let joined = joins.mux(joined, joined.like(0));

    let strobes = hw.register("open_strobes", joined.width());
    let (written, new_data) = (opens.mux(opened, joined), opens.mux(opened_data, joined_data));
    let granules = bits(written).into_iter().zip(chunks(new_data, written.width()));
    let data = hw.concat(granules.map(|(written, granule)| capture("open_data", written, granule)));
    strobes.set(opens.mux(opened, *strobes | joined));
    // Only a window of several lines can add to a line in the cycle in which that leaves.
    if shape.slots == 1 { (data, *strobes) } else { (overlay(joined, joined_data, data), *strobes | joined) }
}

/// One response for each of the `packed` requests, once no line of it or of an earlier one is unwritten.
fn respond<'h>(acks: Acks<'h>, packed: Wire<'h>, is_open: Wire<'h>) -> Stream<'h> {
    let hw = packed.builder();
    let all_written = *acks.drained & !is_open;
    let complete = hw.state("complete", packed.width(), 0);
    complete.set_when(*acks.valid | all_written, acks.valid.mux(*acks.mark, packed));
    let ready = hw.forward(1);
    let valid = hw.forward(1);
    valid.drive(!count("responded", packed.width(), *valid & *ready).equals(*complete));
    Stream { valid: *valid, data: hw.constant(0, 0), ready }
}
