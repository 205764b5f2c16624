//! The ring of the block cache: sends the steps' bursts, writes their lines as they arrive, and answers the steps.
//!
//! **Ports.** Steps are pushed into a queue, and cannot be refused. One is answered in each cycle, as soon as its own
//! line is there: it does not wait for the rest of its block.
//!
//! **Invariant.** Bursts leave and are answered in the order of their steps, so counting the lines that arrive gives
//! their positions. The steps that are unanswered have fetched fewer lines than the margin.

use super::Geometry;
use super::front::Step;
use crate::memory::lines::{Arrivals, BURST_BITS, Bursts, Reader};
use crate::memory::plumbing::{Stage, staged_queue};
use crate::netlist::Wire;
use crate::parts::Stream;

pub struct Back<'h> {
    pub answers: Stream<'h>,
    pub label: Wire<'h>,
    /// Pulses as a step leaves its queue.
    pub retires: Wire<'h>,
    pub reader: Reader<'h>,
    /// A line that was asked for has not arrived.
    pub busy: Wire<'h>,
}

/// At most `depth` steps are queued at once.
pub(super) fn build<'h>(step: &Step<'h>, geometry: Geometry, depth: u32, clear: Wire<'h>) -> Back<'h> {
    let hw = clear.builder();
    hw.module("data", "Holds the lines in the order of their arrival.", || {
        let ring_bits = geometry.lines.ilog2();
        let ring = hw.ram("ring", 8 * geometry.line_bytes, geometry.lines).without_collisions();
        let arrivals = Arrivals::pending(hw, geometry.line_bytes);
        // The front keeps positions less the margin.
        let first_position = step.position.like(u64::from(geometry.margin()).wrapping_neg());
        let arrived = hw.state("arrived", first_position.width(), 0);
        arrived.set_when(clear | *arrivals.valid, clear.mux(first_position, *arrived + 1));
        ring.write(*arrivals.valid, arrived.resize(ring_bits), *arrivals.data);
        let asked = hw.state("asked", arrived.width(), 0);
        asked.set_when(clear | step.misses, clear.mux(first_position, *asked - !step.more.resize(asked.width())));

        let queued = [step.is_enabled, step.position, step.misses, step.more, step.label];
        let (oldest, [is_enabled, position, missed, more, label]) = staged_queue("steps", depth, step.valid, queued);
        let can_go = oldest.valid & (!is_enabled | (position - *arrived).top_bit());
        let answer = Stage::new("answering", can_go);
        let goes = can_go & answer.advances;
        oldest.ready.drive(goes);
        let line = ring.clocked_read(goes, position.resize(ring_bits));

        let ahead_bits = geometry.ahead().ilog2() + 1;
        let released = (goes & missed).mux(more.resize(ahead_bits) + 1, hw.constant(0, ahead_bits)).delayed_state(1);
        Back {
            answers: answer.stream(line),
            label: answer.hold("label", label),
            retires: goes,
            reader: Reader { bursts: bursts(step, depth, released), arrivals },
            busy: (!arrived.equals(*asked)).delayed_state(1),
        }
    })
}

/// Queues the bursts of the steps that miss. In each cycle, steps that fetched `released` lines have been answered. The
/// top bit of that width stands for the most lines that may be fetched ahead.
fn bursts<'h>(step: &Step<'h>, depth: u32, released: Wire<'h>) -> Bursts<'h> {
    let (next, [first, more]) = staged_queue("bursts", depth, step.misses, [step.first, step.more]);
    let ahead = released.builder().state("ahead", released.width(), 0);
    let first = Stream::new(next.valid & !ahead.top_bit(), first);
    next.ready.drive(first.moves());
    let left = *ahead - released;
    ahead.set(first.moves().mux(left - !more.resize(ahead.width()), left));
    Bursts { first, more: more.resize(BURST_BITS) }
}
