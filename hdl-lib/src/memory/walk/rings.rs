//! The sizes of a walk's blocks and rings.
//!
//! **Invariant.** Each ring has room for a turn and a block beyond the lines that its tap may wait for: a window, and
//! in a line buffer the rows below its own. The generator waits for no more room than that, so it can always fetch
//! those lines.

use super::WalkShape;
use crate::memory::Bus;
use crate::tuning::walk::{
    BLOCKS_IN_A_RING, BLOCKS_IN_A_TRACK, FEWEST_RUNS_AHEAD, LIKELY_ROW_ELEMENTS, RING_PIECES, SHORT_RUN_CYCLES,
    SPARE_TURNS, TRACK_PIECES, TURN_LINES, TURNS_IN_A_RING,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rings {
    pub(super) shape: WalkShape,
    pub(super) line_bytes: u32,
    /// A granule is an element, or as much of one as fits a piece.
    pub(super) granule_bytes: u32,
    /// The longest burst.
    pub block_lines: u32,
    /// A ring that was full waits for room for this many blocks, so that their bursts follow each other.
    pub(super) turn_blocks: u32,
    /// For each row, the blocks that one of its taps has for each context.
    pub(super) blocks: Vec<u32>,
    /// Runs with a span below this keep their rows in line buffers. It is zero if none do.
    pub buffered_span: u64,
    /// The runs by which the generator may lead a tap, and the bursts that it can remember.
    pub(super) queued_starts: u32,
    pub(super) bursts_in_flight: u32,
}

impl Rings {
    pub fn new(shape: &WalkShape, bus: Bus) -> Self {
        let line_bytes = bus.bits / 8;
        let burst_beats = bus.limits.used().burst_beats;
        let in_lines = |pieces: u32| pieces * shape.piece_bytes / line_bytes;
        let most_lines = (shape.most_bytes / line_bytes).max(BLOCKS_IN_A_RING);
        let ring_pieces = RING_PIECES.max((2 * bus.latency).next_power_of_two());
        let (lines, fewest_blocks, fewest_turns) = match shape.contexts {
            1 => (in_lines(ring_pieces).min(most_lines), BLOCKS_IN_A_RING, TURNS_IN_A_RING),
            contexts => {
                let lines = in_lines(TRACK_PIECES.max(ring_pieces / contexts)).min(most_lines / contexts);
                (lines.max(BLOCKS_IN_A_TRACK), BLOCKS_IN_A_TRACK, 2)
            }
        };
        let block_lines = burst_beats.min(lines / fewest_blocks);
        let turn_blocks = (TURN_LINES.min(lines / fewest_turns) / block_lines).max(1);
        let lines_of = |elements: u64| elements.saturating_mul(shape.element_bytes.into()).div_ceil(line_bytes.into());
        // A run's span may be up to a step too long.
        let reach = u64::from(shape.width()) + shape.step.unsigned_abs();
        let window = lines_of(reach).div_ceil(block_lines.into()) as u32;
        // With several contexts a tap leaves a run only at its next request, which may wait for another tap's answer.
        let awaited = if shape.contexts > 1 && shape.taps.len() > 1 { 2 * window + 1 } else { window };
        let least = (lines / block_lines).max((awaited + turn_blocks + 1).next_power_of_two());

        let below = shape.rows() - 1;
        let spare = window + 1 + SPARE_TURNS * turn_blocks;
        let likely_span = shape.longest_span.min(shape.pitch.unwrap_or(LIKELY_ROW_ELEMENTS));
        // A run that starts at the end of a line takes one more.
        let row_lines = lines_of(likely_span.saturating_add(reach + 1)).min(most_lines.into()) as u32 + 1;
        let affordable = (most_lines / block_lines).saturating_sub(spare) * block_lines / below.max(1);
        let holding = |rows: u32| (rows * row_lines.min(affordable)).div_ceil(block_lines) + spare * rows.min(1);
        let blocks: Vec<u32> = (0..=below).rev().map(|rows| least.max(holding(rows).next_power_of_two())).collect();
        let fitting = |rows: u32| blocks[(below - rows) as usize].saturating_sub(spare) * block_lines / rows;
        let fitting_bytes = (1..=below).map(fitting).min().unwrap_or(0).saturating_sub(1) * line_bytes;
        let runs_ahead = (bus.latency / SHORT_RUN_CYCLES).next_power_of_two().max(FEWEST_RUNS_AHEAD);
        Self {
            shape: shape.clone(),
            line_bytes,
            granule_bytes: shape.element_bytes.min(shape.piece_bytes),
            block_lines,
            turn_blocks,
            blocks,
            buffered_span: u64::from(fitting_bytes / shape.element_bytes).saturating_sub(reach),
            queued_starts: runs_ahead.max(shape.contexts),
            bursts_in_flight: runs_ahead,
        }
    }

    /// The RAM of all taps.
    pub fn bytes(&self) -> u32 {
        let blocks: u32 = self.shape.taps.iter().map(|tap| self.blocks[tap.row as usize]).sum();
        blocks * self.shape.contexts * self.block_lines * self.line_bytes
    }

    /// Whether the line buffers hold the rows of every run that there can be.
    pub fn holds_all_rows(&self) -> bool {
        self.shape.rows() == 1 || self.shape.longest_span < self.buffered_span
    }

    pub(super) fn tracks(&self) -> u32 {
        if self.holds_all_rows() { self.shape.contexts } else { self.shape.rows() }
    }

    pub(super) fn is_mirrored(&self) -> bool {
        self.shape.step < 0
    }

    /// The granules in so many elements.
    pub(super) fn granules(&self, elements: u32) -> u32 {
        elements * (self.shape.element_bytes / self.granule_bytes)
    }

    /// The bits of a piece's place in its line.
    pub(super) fn piece_bits(&self) -> u32 {
        (self.line_bytes / self.shape.piece_bytes).ilog2()
    }

    /// The bits of a granule's place in its line.
    pub(super) fn offset_bits(&self) -> u32 {
        (self.line_bytes / self.granule_bytes).ilog2()
    }

    /// The bits of a granule's place in its block.
    pub(super) fn place_bits(&self) -> u32 {
        self.offset_bits() + self.block_lines.ilog2()
    }

    /// The bits of a granule's position on its track. Positions wrap, so they have a sign bit beyond what the largest
    /// ring needs. A tap of a line buffer passes over the rows above its own, which takes another.
    pub(super) fn position_bits(&self) -> u32 {
        self.place_bits() + self.blocks[0].ilog2() + 1 + u32::from(self.shape.rows() > 1)
    }
}
