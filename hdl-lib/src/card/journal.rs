//! Tells the host which bytes the kernel wrote, so that an array need not be sent for the rest of it to survive.
//!
//! Consecutive words with equal strobes make one *run*. So an array that is written in order costs one beat of the
//! link, and a scattered one a beat for each write.
//!
//! **Ports.** A pulse on `records` with each written word's number and strobes, in any cycle in which there is room.
//! Runs leave as [`Packets`] of one beat.
//!
//! **Invariant.** Every recorded write is in the open run, or in one that has been queued. A run closes when a write
//! does not continue it, when it is as long as its field allows, or when the kernel ends.
//!
//! **Why none is lost.** Room is withdrawn when the queue is half full, which leaves places for the writes that are on
//! their way. The journal is busy until its last run has left, so the launch cannot end before that.

use super::Wiring;
use super::descriptor::RUN_BITS;
use super::uplink::Packets;
use crate::memory::plumbing::capture;
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo};

/// Writes stop when half of these are taken. The other half must hold the runs of the writes that are on their way
/// until the stop takes effect, a few cycles later.
const QUEUED_RUNS: u32 = 16;

/// Gives the runs, and whether `records` may be set. The last run leaves once the kernel is no longer `running`.
pub fn build<'h>(
    wiring: Wiring,
    records: Wire<'h>,
    word: Wire<'h>,
    strobes: Wire<'h>,
    running: Wire<'h>,
) -> (Packets<'h>, Wire<'h>) {
    let hw = records.builder();
    hw.module("journal", "Merges the kernel's writes into runs for the host.", || {
        let records = records.delayed_state(1);
        let word = word.delayed(1);
        let strobes = strobes.delayed(1);
        let is_open = hw.state("open", 1, 0);
        let length = hw.register("length", RUN_BITS);
        let has_room = hw.forward(1);
        let next = capture("next", records, word + 1);
        let run_strobes = capture("strobes", records, strobes);
        let continues = *is_open & word.equals(next) & strobes.equals(run_strobes) & !length.top_bit();
        let opens = records & !continues;
        let closes = *is_open & (opens | !running & *has_room);
        is_open.set(records | *is_open & !closes);
        length.set_when(records, continues.mux(*length + 1, length.like(1)));

        let run = hw.concat([capture("first", opens, word), *length, run_strobes]);
        let runs = Fifo::unchecked("runs", QUEUED_RUNS, closes, run);
        let queued = Credits::new(QUEUED_RUNS, closes, runs.moves());
        // Half of the queue is spare, for the writes that are on their way.
        has_room.drive(queued.taken.above(QUEUED_RUNS.ilog2() - 1).is(0).delayed_state(1));
        let packets = Packets {
            beats: runs.with_data(runs.data.resize(wiring.beat_bits())),
            words: hw.constant(1, wiring.link_words),
            is_last: hw.bit(true),
            is_journal: true,
            is_busy: records | *is_open | queued.taken.any_set(),
        };
        (packets, *has_room)
    })
}
