//! An interlock between two loops: the iterations of one wait until the other has come far enough.
//!
//! **Ports.** The *frontier* is a register that one loop sets and then steps on. [`trail`] takes the other loop's
//! iterations, each with an index, and gives a word without data for each. One whose index is below the frontier passes
//! at one a cycle, and shows at the output after [`TRAIL_LATENCY`] cycles.
//!
//! **Invariant.** The frontier only grows while iterations wait for it, so one that may pass stays so.

use super::{Fifo, Stream};
use crate::netlist::Wire;

pub const TRAIL_LATENCY: u32 = 1 + Fifo::LATENCY;

/// It takes `first` at a pulse on `opens`, and grows by one at each on `steps`.
pub fn frontier<'h>(opens: Wire<'h>, first: Wire<'h>, steps: Wire<'h>) -> Wire<'h> {
    let frontier = opens.builder().state("frontier", first.width(), 0);
    frontier.set_when(opens | steps, opens.mux(first, *frontier + 1))
}

/// An iteration that is not `live` passes at once. At most `depth` have passed and are not yet taken.
pub fn trail<'h>(
    depth: u32,
    iterations: Stream<'h>,
    index: Wire<'h>,
    live: Wire<'h>,
    frontier: Wire<'h>,
) -> Stream<'h> {
    let hw = index.builder();
    hw.module("trail", "Holds each iteration back until the frontier has passed its index.", || {
        let waiting = iterations.with_data(hw.concat([live, index])).decoupled();
        let width = index.width().max(frontier.width());
        let may_pass = !waiting.data.bit(0) | waiting.data.above(1).resize(width).less(frontier.resize(width));
        let passing = Stream::new(waiting.valid & may_pass, hw.concat([]));
        waiting.ready.drive(*passing.ready & may_pass);
        Fifo::buffer("passed", depth, passing)
    })
}
