//! Says where each piece that arrives belongs.
//!
//! The lines of a track lie in its rings one after the other, in the order in which they were asked for. So a plain
//! walk needs nothing here but its taps' counts of what has landed. Only a walk with several rows or tracks, or a
//! mirrored one, has to remember its bursts in a queue.
//!
//! **Ports.** A burst is asked for against a credit. A [`Landing`] is a piece in the cycle in which it arrives.
//!
//! **Why it is right.** Pieces arrive in the order of their bursts, so the head of the queue is the burst of the next
//! one. A burst arrives with rising addresses. If the walk is mirrored that is back to front, so its lines count as
//! landed only with the last.

use super::Rings;
use super::clip::Clipped;
use crate::memory::lines::{Arrivals, Bursts, Reader};
use crate::memory::plumbing::queue;
use crate::netlist::Wire;
use crate::parts::Credits;
use crate::tuning::memory::READS_IN_FLIGHT;

pub struct Landing<'h> {
    pub valid: Wire<'h>,
    pub data: Wire<'h>,
    pub track: Wire<'h>,
    pub row: Wire<'h>,
    /// How many pieces lie between those that have landed and this one.
    pub ahead: Wire<'h>,
    /// So many more pieces of `track`, less one, can be read from the next cycle on.
    pub completes: Wire<'h>,
    pub more: Wire<'h>,
}

/// `ends` pulses with the last piece of each burst. Also gives whether all bursts have landed.
pub fn build<'h>(rings: &Rings, block: &Clipped<'h>, ends: Wire<'h>) -> (Reader<'h>, Landing<'h>, Wire<'h>) {
    let &Clipped { bursts, skips, .. } = block;
    let hw = ends.builder();
    hw.module("landing", "Says where each piece that arrives belongs.", || {
        let arrivals = Arrivals::pending(hw, rings.shape.piece_bytes);
        let rest_of_line = !hw.constant(0, rings.piece_bits());
        let pieces = hw.concat([rest_of_line, bursts.more.resize(rings.block_lines.ilog2())]);
        let record = [block.track, block.row, if rings.is_mirrored() { pieces } else { hw.concat([]) }];
        let is_plain = record.iter().all(|field| field.width() == 0);
        let (first, in_flight) = match is_plain && skips.as_constant().is_some() {
            true => (bursts.first, hw.bit(false)),
            false => {
                let most = if is_plain { READS_IN_FLIGHT } else { rings.bursts_in_flight };
                let (first, credits) = Credits::throttle(most, bursts.first, ends);
                (first, credits.taken.any_set())
            }
        };
        let (oldest, [track, row, pieces]) = queue("bursts", rings.bursts_in_flight, first.moves(), record);
        oldest.ready.drive(ends);

        let arrived = hw.state("arrived", pieces.width(), 0);
        arrived.set_when(*arrivals.valid, ends.mux(arrived.like(0), *arrived + 1));
        let more_bits = pieces.width().max(rest_of_line.width());
        let landing = Landing {
            valid: *arrivals.valid,
            data: *arrivals.data,
            track: skips.mux(block.track, track),
            row,
            ahead: pieces - *arrived,
            completes: skips | if rings.is_mirrored() { ends } else { *arrivals.valid },
            more: skips.mux(rest_of_line.resize(more_bits), pieces.resize(more_bits)),
        };
        (Reader { bursts: Bursts { first, ..bursts }, arrivals }, landing, !in_flight)
    })
}
