//! The read cache that the load ports of one buffer share.
//!
//! It has a bank for each slot of the widest port's ring, so that all lines of a window are looked up at once. Each
//! port has its own read port on every bank, which synthesis makes a copy of the data. In each cycle the cache makes a
//! *step*, which serves the hits of all ports and one miss. Another port that misses waits, and its requests queue up;
//! so ports that miss at the same times drift apart until the misses of one overlap the hits of the others.
//!
//! **Ports.** Load [`MemoryPort`]s, each at a request a cycle, and its [`Misses`]. A hit is answered in
//! thirteen cycles, or in fifteen where there are several ports. A pulse on `clear` empties the cache in one cycle.
//!
//! **Invariant.** That of [all caches](super): the back repeats the front's steps in order. Nothing that these ports
//! read is written during a launch, so no line goes stale.
//!
//! **Why it cannot deadlock.** A request enters only with room for its response, and a step is made only with room for
//! its line. So the back waits for nothing but memory, whichever responses the datapath takes.

mod back;
mod front;

use super::sets::Sets;
use super::{Activity, queue_depth};
use crate::memory::plumbing::is_quiet;
use crate::memory::spec::MemoryPort;
use crate::memory::window::{Shape, Window};
use crate::netlist::{Forward, Wire};
use crate::parts::{Credits, Fifo, Outlet, Stream};
use crate::tuning::cache::{LEAST_RESPONSES, MOST_BANKS, QUEUED_MISSES, STEPS_PER_REQUEST};
use back::Response;
use front::Front;

/// The lines that the cache asks for.
pub struct Misses<'h> {
    /// Line numbers.
    pub lines: Stream<'h>,
    /// No more are on their way.
    pub quiet: Wire<'h>,
    /// The most that are unanswered: a power of two.
    pub in_flight: u32,
    /// Takes the lines in the same order, as the back comes to them.
    pub answers: Outlet<'h>,
}

fn banks(ports: &[MemoryPort<'_>], line_bytes: u32) -> u32 {
    ports.iter().map(|port| Shape::of(port, line_bytes).slots).max().unwrap_or(1)
}

/// Whether the windows of `ports` are narrow enough for this cache.
pub fn suits(ports: &[MemoryPort<'_>], line_bytes: u32) -> bool {
    banks(ports, line_bytes) <= MOST_BANKS
}

/// A cache of `bytes`, which a pulse on `clear` empties.
pub fn build<'h>(
    ports: &[MemoryPort<'h>],
    base: Wire<'h>,
    line_bytes: u32,
    bytes: u32,
    clear: Wire<'h>,
) -> (Misses<'h>, Activity<'h>) {
    let hw = base.builder();
    let slots = banks(ports, line_bytes);
    let sets = Sets::new(bytes, slots * line_bytes);
    let in_flight = ports.iter().map(|port| port.in_flight).max().unwrap_or(1);
    let depth = queue_depth(STEPS_PER_REQUEST * in_flight);

    let place = |port| Entry::new(port, base, Shape { slots, ..Shape::of(port, line_bytes) }, ports.len() > 1);
    let entries: Vec<_> = ports.iter().map(place).collect();
    let steps = hw.forward(1);
    let retires = hw.forward(1);
    let front = Front::new(&entries, sets, clear, *steps);

    let active = front.valid & Credits::new(depth, *steps, retires.delayed_state(1)).available;
    let missed = Stream::new(active & front.filled_bank.any_set(), front.missed_line);
    let lines = Fifo::buffer("misses", QUEUED_MISSES, missed);
    steps.drive(active & *missed.ready);
    let (answers, arrivals) = Stream::pending(hw, 8 * line_bytes);
    let back = back::build(&front, &entries, sets, depth, *steps, arrivals);
    retires.drive(back.retires);
    for ((entry, port), Response { valid, data }) in entries.iter().zip(ports).zip(back.responses) {
        let responses = Fifo::unchecked(&format!("{}_responses", port.name), entry.responses, valid, data);
        entry.responds.drive(responses.moves());
        port.responses.connect(responses);
    }
    let quiet = is_quiet(active | lines.valid);
    (Misses { lines, quiet, in_flight: depth, answers }, Activity { looks_up: *steps, misses: missed.moves() })
}

/// Where a port's requests enter. One is admitted only with room for its response, so no port holds up another.
struct Entry<'h> {
    valid: Wire<'h>,
    window: Window<'h>,
    /// The port's stages in the front move on.
    advances: Forward<'h>,
    /// The size of the port's queue of responses.
    responses: u32,
    responds: Forward<'h>,
}

impl<'h> Entry<'h> {
    /// A port that `may_lag` behind others queues its requests.
    fn new(port: &MemoryPort<'h>, base: Wire<'h>, shape: Shape, may_lag: bool) -> Self {
        let hw = base.builder();
        hw.module(&port.name, "A load port: finds the lines of each request.", || {
            let responses = port.in_flight.max(LEAST_RESPONSES);
            let responds = hw.forward(1);
            let advances = hw.forward(1);
            let requests = if may_lag { Fifo::buffer("requests", responses, port.requests) } else { port.requests };
            let (placed, window) = Window::place(&MemoryPort { name: String::new(), requests, ..*port }, base, shape);
            let room = Credits::new(responses, placed.valid & *placed.ready, responds.delayed_state(1)).available;
            placed.ready.drive(room & *advances);
            Self { valid: placed.valid & room, window, advances, responses, responds }
        })
    }
}
