//! A port that reads: turns requests into fetches of lines, and the lines that arrive into responses.
//!
//! It keeps the lines of its last request in a ring (see [`super::window`]), so a sequential or sliding window reads
//! each line once. It has two halves, so that it need not wait for memory. The *walk* decides which lines a request
//! lacks and fetches them. Much later, the *gather* repeats those decisions on the data.
//!
//! ```text
//! requests → place → walk ─ fetches →           arrivals → lines ┐
//!                     └──────────── steps ───────────────────────┴→ ring → align → responses
//! ```
//!
//! **Ports.** A [`MemoryPort`] on one side, and [`Fetches`] on the other. A request takes one *step*, of one cycle, for
//! each line that the ring does not hold yet, and one step if it holds them all. A fetch is offered two cycles after
//! its request; the response is offered three cycles after the arrival.
//!
//! **Invariant.** The walk's `held` says what the ring will hold once all steps so far have been gathered. Steps and
//! lines both stay in order, so the next line to arrive is always that of the next step that fetches.
//!
//! **Why it is right.** A step takes a credit for a place in both queues, so a line that arrives has room even if no
//! response is being taken. When a store may have changed a line, [`Stale`] clears its bit in `held`. That happens
//! before a request that follows the store's response can reach the walk, so such a request fetches the line anew.

use super::lines::{Arrivals, Coalescing, Fetches, timeout};
use super::plumbing::{Stage, at_most_one, bits, capture, is_quiet, staged_queue};
use super::spec::MemoryPort;
use super::window::{Shape, Window};
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo, Stream};
use crate::tuning::memory::LEAST_STEPS;

pub struct Load<'h> {
    pub fetches: Fetches<'h>,
    /// The request that the offered fetch is for.
    pub window: Window<'h>,
}

/// Which of the lines that a port holds are of no use to later requests.
#[derive(Clone, Copy)]
pub struct Stale<'h> {
    pub all: Wire<'h>,
    pub line: Option<Invalidation<'h>>,
}

/// Tells a port that one line has been written.
#[derive(Clone, Copy)]
pub struct Invalidation<'h> {
    pub pulse: Wire<'h>,
    pub line: Wire<'h>,
}

impl<'h> Stale<'h> {
    pub fn all(all: Wire<'h>) -> Self {
        Self { all, line: None }
    }

    /// One bit for each slot of `window`.
    fn slots(self, window: Window<'h>) -> Wire<'h> {
        let all = self.all.spread(window.shape.slots);
        self.line.map_or(all, |Invalidation { pulse, line }| all | pulse.mux(window.slot_of(line), all.like(0)))
    }
}

pub fn build<'h>(port: &MemoryPort<'h>, base: Wire<'h>, line_bytes: u32, stale: Stale<'h>) -> Load<'h> {
    let hw = base.builder();
    let shape = Shape::of(port, line_bytes);
    hw.module(&port.name, "A load port: finds the lines of each request, and aligns them.", || {
        let depth = (port.in_flight * shape.slots).max(LEAST_STEPS);
        let (placed, incoming) = Window::place(port, base, shape);
        let steps = hw.forward(1);
        let retires = hw.forward(1);
        let room = Credits::new(depth, *steps, retires.delayed_state(1)).available;
        let walk = Walk::new(placed, incoming, stale, *steps);

        let active = walk.valid & room;
        let lines = Stream::new(active & walk.slot.any_set(), walk.window.line(walk.slot));
        steps.drive(active & (*lines.ready | walk.slot.is(0)));
        let arrivals = Arrivals::pending(hw, line_bytes);
        let (responses, retired) = gather(&walk, *steps, arrivals, depth);
        retires.drive(retired);
        port.responses.connect(responses);
        let coalescing = Coalescing { quiet: is_quiet(active), timeout: timeout(port) };
        Load { fetches: Fetches { lines, coalescing, arrivals }, window: walk.window }
    })
}

/// The step that is next.
#[derive(Clone, Copy)]
pub struct Walk<'h> {
    pub valid: Wire<'h>,
    pub window: Window<'h>,
    /// The slot that it fills, as one bit, if any.
    pub slot: Wire<'h>,
    /// It completes its request.
    pub is_last: Wire<'h>,
}

impl<'h> Walk<'h> {
    /// Makes a step at each pulse on `steps`.
    pub fn new(placed: Stage<'h>, incoming: Window<'h>, stale: Stale<'h>, steps: Wire<'h>) -> Self {
        let hw = steps.builder();
        let slots = incoming.shape.slots;
        let stage = Stage::new("walking", placed.valid);
        placed.ready.drive(stage.advances);
        let window = incoming.held(stage, placed.valid);

        let held = hw.state("held", slots, 0);
        let missing = hw.register("missing", slots);
        let needs = incoming.needs();
        let fresh = *held & !stale.slots(window);
        let kept = fresh & incoming.shares_with(window);
        let moves_on = stage.advances & placed.valid & needs.any_set();
        held.set(moves_on.mux(kept | needs, fresh));

        let slot = window.first_of(*missing);
        let is_last = at_most_one(*missing);
        missing.set_when(stage.advances | steps, (stage.advances | is_last).mux(needs & !kept, *missing & !slot));
        stage.ready.drive(steps & is_last);
        Self { valid: stage.valid, window, slot, is_last }
    }
}

/// Replays the steps as their lines arrive. Gives the responses, and a pulse for each step that is over.
fn gather<'h>(walk: &Walk<'h>, steps: Wire<'h>, arrivals: Arrivals<'h>, depth: u32) -> (Stream<'h>, Wire<'h>) {
    let hw = steps.builder();
    let window = walk.window;
    let (step, [slot, is_last, offset, enables]) =
        staged_queue("steps", depth, steps, [walk.slot, walk.is_last, window.offset, window.enables]);
    let lines = Fifo::unchecked("lines", depth, *arrivals.valid, *arrivals.data);

    let can_go = step.valid & (lines.valid | slot.is(0));
    let response = Stage::new("responding", can_go & is_last);
    let goes = can_go & response.advances;
    step.ready.drive(goes);
    lines.ready.drive(goes & slot.any_set());
    let ring = hw.concat(bits(slot).into_iter().map(|fills| capture("slot", goes & fills, lines.data)));
    let data = window.shape.extract(ring, response.hold("offset", offset), response.hold("enables", enables));
    (response.stream(data), goes)
}
