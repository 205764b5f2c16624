//! The ring of the block cache: writes lines as they arrive, and answers the steps.
//!
//! **Ports.** Steps are pushed into a queue, and cannot be refused. One is answered in each cycle, as soon as its own
//! row is there: it does not wait for the rest of its block.
//!
//! **Invariant.** Bursts are answered in the order of their steps, so counting the lines that arrive gives their
//! positions. A step's position is less than a round of the ring from that count, so one more bit tells which is ahead.

use super::front::Step;
use super::{Answers, Geometry};
use crate::memory::lines::Arrivals;
use crate::memory::plumbing::{Stage, count_since, staged_queue};
use crate::netlist::Wire;

pub struct Back<'h> {
    pub answers: Answers<'h>,
    pub arrivals: Arrivals<'h>,
    /// The position of the next row to arrive.
    pub arrived: Wire<'h>,
    /// Pulses as a step leaves its queue.
    pub retires: Wire<'h>,
    /// That step began a sector.
    pub frees_sector: Wire<'h>,
}

/// Queues `step` at a pulse on `push`. At most `depth` are queued at once.
pub(super) fn build<'h>(step: &Step<'h>, push: Wire<'h>, geometry: Geometry, depth: u32, clear: Wire<'h>) -> Back<'h> {
    let hw = clear.builder();
    hw.module("data", "Holds the lines in the order of their arrival.", || {
        let ring_bits = geometry.rows.ilog2();
        let bank_bits = (geometry.word_bytes / geometry.piece_bytes).ilog2();
        let word_bits = (geometry.row_bytes() / geometry.word_bytes).ilog2();
        let arrivals = Arrivals::pending(hw, geometry.piece_bytes);
        let pieces = count_since("arrived", bank_bits + word_bits + step.position.width(), clear, *arrivals.valid);
        let arrived = pieces.above(bank_bits + word_bits);

        let queued = [step.is_enabled, step.position, step.begins_sector, step.label];
        let (oldest, [is_enabled, position, began_sector, label]) = staged_queue("steps", depth, push, queued);
        let can_go = oldest.valid & (!is_enabled | (position - arrived).top_bit());
        let answer = Stage::new("answering", can_go);
        let goes = can_go & answer.advances;
        oldest.ready.drive(goes);
        let bank = |number: u32| {
            let bank = hw.ram("ring", arrivals.data.width(), geometry.rows << word_bits).without_collisions();
            let address = |word: Wire<'h>, row: Wire<'h>| hw.concat([word.resize(word_bits), row.resize(ring_bits)]);
            let is_its_piece = pieces.resize(bank_bits).is(number.into());
            bank.write(*arrivals.valid & is_its_piece, address(pieces.above(bank_bits), arrived), *arrivals.data);
            bank.clocked_read(answer.advances, address(label, position))
        };
        let rows = answer.stream(hw.concat((0..1 << bank_bits).map(bank)));
        let answers = Answers { rows, label: answer.hold("label", label) };
        Back { answers, arrivals, arrived, retires: goes, frees_sector: goes & began_sector }
    })
}
