//! Ties one loop of the kernel to the transfers: holds its iterations back until they are permitted, and counts those
//! that have ended.
//!
//! **Ports.** The loop's iterations pass through [`Pacer::admit`] with no delay. Each compute unit gives a pulse as one
//! of its iterations ends. Each channel gives the number that it permits, and reads the [`Progress`].
//!
//! **Invariant.** No more iterations have started than any channel permits. A count of `n` ended iterations means that
//! the *first* `n` have ended.
//!
//! **Why it holds.** The least of the permits takes a few cycles to find. They only grow while the kernel runs, so a
//! late value errs on the safe side, and the kernel's start is delayed as long, so that it sees none of an earlier
//! launch.
//!
//! Compute units take iterations in turn, but one may run ahead of another. So each has a counter of its *lead*, and
//! the ends are counted in the same turns: the count waits at a compute unit that has not ended its next iteration.

use super::DIMENSIONS;
use crate::memory::plumbing::count_since;
use crate::netlist::{Builder, Forward, Wire};
use crate::parts::Stream;

/// The width of the count of iterations that one compute unit has ended ahead of the others. It must never wrap.
const LEAD_BITS: u32 = 16;

/// The kernel's side of a card. It is made before the kernel, and given to [`build`](super::build) after it.
pub struct Pacer<'h> {
    start: Forward<'h>,
    permitted: Forward<'h>,
    shares: [[Forward<'h>; 2]; DIMENSIONS],
    retires: Vec<Wire<'h>>,
}

/// The part of one counter's range that this FPGA runs.
#[derive(Clone, Copy)]
pub struct Share<'h> {
    pub start: Wire<'h>,
    pub end: Wire<'h>,
}

/// How far the kernel has come.
#[derive(Clone, Copy)]
pub(super) struct Progress<'h> {
    pub running: Wire<'h>,
    retired: Wire<'h>,
}

impl<'h> Progress<'h> {
    /// A kernel that is not running is past any number, so that a fault or an early exit holds no transfer up.
    pub fn is_past(&self, iterations: Wire<'h>) -> Wire<'h> {
        !(self.running & self.retired.less(iterations))
    }
}

impl<'h> Pacer<'h> {
    pub fn new(hw: &'h Builder) -> Self {
        let shares = [[(); 2]; DIMENSIONS].map(|ends| ends.map(|()| hw.forward(32)));
        Self { start: hw.forward(1), permitted: hw.forward(32), shares, retires: Vec::new() }
    }

    /// Pulses when the kernel is to begin.
    pub fn start(&self) -> Wire<'h> {
        *self.start
    }

    /// This FPGA's share of a counter of the outermost loop.
    pub fn share(&self, counter: usize) -> Share<'h> {
        let [start, end] = self.shares[counter];
        Share { start: *start, end: *end }
    }

    /// Passes on the iterations that every channel permits.
    pub fn admit(&self, iterations: Stream<'h>) -> Stream<'h> {
        let is_permitted = !count_since("admitted", 32, *self.start, iterations.moves()).equals(*self.permitted);
        let admitted = Stream::new(iterations.valid & is_permitted, iterations.data);
        iterations.ready.drive(*admitted.ready & is_permitted);
        admitted
    }

    /// Adds a compute unit, by the pulse at the end of each of its iterations. Compute units take iterations in turn.
    pub fn add_compute_unit(&mut self, retires: Wire<'h>) {
        self.retires.push(retires);
    }

    pub(super) fn progress(&self, starts: Wire<'h>, done: Wire<'h>) -> Progress<'h> {
        let running = starts.builder().state("running", 1, 0);
        let retired = count_since("retired", 32, starts, self.retires_in_order(starts));
        Progress { running: running.set(starts | *running & !done), retired }
    }

    fn retires_in_order(&self, starts: Wire<'h>) -> Wire<'h> {
        let hw = starts.builder();
        let compute_units = self.retires.len() as u64;
        if compute_units < 2 {
            return hw.any(self.retires.iter().copied());
        }
        let turn = hw.state("turn", crate::bits_for(compute_units - 1), 0);
        let counts = |(index, &retires): (u64, &Wire<'h>)| {
            let lead = hw.state("lead", LEAD_BITS, 0);
            let counts = turn.is(index) & lead.any_set();
            lead.set(*lead + retires.resize(LEAD_BITS) - counts.resize(LEAD_BITS));
            counts
        };
        let counts = hw.any((0..).zip(&self.retires).map(counts));
        turn.set_when(starts | counts, (starts | turn.is(compute_units - 1)).mux(turn.like(0), *turn + 1));
        counts
    }

    /// Each of `permitted` only grows during a launch, so it is safe to find their least in a pipeline.
    pub(super) fn connect(self, starts: Wire<'h>, mut permitted: Vec<Wire<'h>>, shares: &[Share<'h>]) {
        let mut levels = 0;
        while permitted.len() > 1 {
            let least = |pair: &[Wire<'h>]| pair.get(1).map_or(pair[0], |&odd| odd.less(pair[0]).mux(odd, pair[0]));
            permitted = permitted.chunks(2).map(|pair| least(pair).delayed_state(1)).collect();
            levels += 1;
        }
        self.permitted.drive(permitted.pop().unwrap_or_else(|| !self.permitted.like(0)));
        self.start.drive(starts.delayed_state(levels + 1));
        for ([start, end], share) in self.shares.iter().zip(shares) {
            start.drive(share.start);
            end.drive(share.end);
        }
    }
}
