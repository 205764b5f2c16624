//! A reorder buffer: puts results that finish in any order back in the order of their tags.
//!
//! **Ports.** A push is a pulse with a tag and data, and cannot be refused. The output is a stream. A result shows
//! there two cycles after its push at the soonest, or three in a deep buffer, and one can leave in every cycle.
//!
//! **Invariant.** A result lies in a RAM at its tag. Each entry has a *lap bit* that flips when it is filled, and the
//! head has one that flips each time it wraps. The entry at the head is filled exactly when the two differ, so nothing
//! needs to be cleared as a result leaves.
//!
//! That holds because the caller has no more tags in use than there are entries: none is filled a second time before
//! the head has passed it.

use super::Stream;
use super::fifo::promptly;
use crate::netlist::Wire;

/// Tags count from zero modulo `depth`, a power of two from 2 up. The caller sees to it that no more than `depth` are
/// in use.
pub fn reorder<'h>(depth: u32, push: Wire<'h>, tag: Wire<'h>, data: Wire<'h>) -> Stream<'h> {
    let hw = push.builder();
    hw.module("reorder", "", || {
        let tag = tag.resize(depth.ilog2());
        // An entry's bit flips when it is filled, and the head's lap bit flips with each round.
        let laps = hw.state("laps", depth, 0);
        let head = hw.state("head", depth.ilog2() + 1, 0);
        let valid = hw.state("valid", 1, 0);
        let ready = hw.forward(1);
        let place = head.resize(depth.ilog2());
        let is_filled = (*laps >> place).bit(0) ^ head.top_bit();
        let advance = !*valid | *ready;
        let fetch = is_filled & advance;
        let words = hw.ram("results", data.width(), depth).without_collisions();
        words.write(push, tag, data);
        laps.set_when(push, *laps ^ (laps.like(1) << tag));
        head.set_when(fetch, *head + 1);
        let results =
            Stream { valid: valid.set_when(advance, is_filled), data: words.clocked_read(fetch, place), ready };
        promptly(results, depth)
    })
}
