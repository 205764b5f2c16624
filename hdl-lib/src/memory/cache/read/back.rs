//! The data of the read cache: replays the steps as their lines arrive.
//!
//! **Ports.** Steps are pushed into a queue, and cannot be refused; lines are a stream. One step goes in each cycle,
//! unless it has a miss whose line is not there yet. A response is a pulse, two cycles after the step that completes
//! its request.
//!
//! **Invariant.** Before each step, the banks hold the lines that the tags named before the same step at the front.
//!
//! **Why it is right.** A step reads its hits before it writes its line, so a line may replace one that the same step
//! uses. A request with several misses takes several steps. Each read port keeps its answer meanwhile, so a line that
//! has been read may be evicted. The last missing line bypasses the banks, and the window is then aligned.

use super::Entry;
use super::front::{Front, Outcome};
use crate::memory::cache::sets::Sets;
use crate::memory::plumbing::{bits, chunks, staged_queue, unpack};
use crate::netlist::Wire;
use crate::parts::Stream;

pub struct Back<'h> {
    /// Pulses for each step that is over.
    pub retires: Wire<'h>,
    /// One for each port.
    pub responses: Vec<Response<'h>>,
}

pub struct Response<'h> {
    /// A pulse, which cannot be refused.
    pub valid: Wire<'h>,
    pub data: Wire<'h>,
}

/// Queues the step at `front` on a pulse of `steps`.
pub(super) fn build<'h>(
    front: &Front<'h>,
    entries: &[Entry<'h>],
    sets: Sets,
    depth: u32,
    steps: Wire<'h>,
    lines: Stream<'h>,
) -> Back<'h> {
    let hw = steps.builder();
    hw.module("data", "Holds the lines, in one bank for each line of a window.", || {
        let packed: Vec<_> = front.ports.iter().map(|port| hw.concat(fields(port))).collect();
        let queued = [front.filled_bank, front.filled_set, hw.concat(packed.iter().copied())];
        let (step, [filled_bank, filled_set, ports]) = staged_queue("steps", depth, steps, queued);
        let goes = step.valid & (lines.valid | filled_bank.is(0));
        step.ready.drive(goes);
        lines.ready.drive(goes & filled_bank.any_set());

        let bank = |fills: Wire<'h>| {
            let bank = hw.ram("bank", lines.data.width(), sets.count());
            bank.write(goes & fills, filled_set, lines.data);
            bank
        };
        let banks: Vec<_> = bits(filled_bank).into_iter().map(bank).collect();
        let arrived = lines.data.delayed(1);
        let answer = |((port, entry), packed): ((&Outcome<'h>, &Entry<'h>), Wire<'h>)| {
            let [completes, hits, fetches, sets, offset, enables] = unpack(packed, fields(port));
            let line = |(bank, set): (u32, Wire<'h>)| {
                let stored = banks[bank as usize].clocked_read(goes & hits.bit(bank), set);
                fetches.bit(bank).delayed(1).mux(arrived, stored).delayed(1)
            };
            let ring = hw.concat((0..).zip(chunks(sets, hits.width())).map(line));
            let data = entry.window.shape.extract(ring, offset.delayed(2), enables.delayed(2));
            Response { valid: (goes & completes).delayed_state(2), data }
        };
        let ports = ports.split(packed.iter().map(|port| port.width()));
        Back { retires: goes, responses: front.ports.iter().zip(entries).zip(ports).map(answer).collect() }
    })
}

/// What the back needs to know of a port.
fn fields<'h>(Outcome { lookup, hits, fetches, completes }: &Outcome<'h>) -> [Wire<'h>; 6] {
    let sets = hits.builder().concat(lookup.places.iter().map(|place| place.set));
    [*completes, *hits, *fetches, sets, lookup.offset, lookup.enables]
}
