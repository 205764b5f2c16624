//! The sizes of a walk's blocks and rings.
//!
//! **Invariant.** Each ring has room for a turn beyond the blocks that its tap may wait for: a window, and in a line
//! buffer the rows below its own. The generator frees whole turns, so it can always fetch those blocks.

use super::WalkShape;
use crate::tuning::walk::{
    BLOCKS_IN_A_RING, BLOCKS_IN_A_TRACK, LONGEST_ROW_ELEMENTS, RING_LINES, SPARE_TURNS, TRACK_LINES, TURN_LINES,
    TURNS_IN_A_RING,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rings {
    pub(super) shape: WalkShape,
    pub(super) line_bytes: u32,
    /// A granule is an element, or as much of one as fits a line.
    pub(super) granule_bytes: u32,
    /// The longest burst.
    pub block_lines: u32,
    /// Room is freed in turns of this many blocks, so that their bursts follow each other.
    pub(super) turn_blocks: u32,
    /// For each row, the blocks that one of its taps has for each context.
    pub(super) blocks: Vec<u32>,
    /// Runs with a span below this keep their rows in line buffers. It is zero if none do.
    pub buffered_span: u64,
}

impl Rings {
    pub fn new(shape: &WalkShape, line_bytes: u32, burst_beats: u32) -> Self {
        let most_lines = (shape.most_bytes / line_bytes).max(BLOCKS_IN_A_RING);
        let (lines, fewest_blocks, fewest_turns) = match shape.contexts {
            1 => (most_lines.min(RING_LINES.max(BLOCKS_IN_A_RING * burst_beats)), BLOCKS_IN_A_RING, TURNS_IN_A_RING),
            contexts => ((most_lines / contexts).clamp(BLOCKS_IN_A_TRACK, TRACK_LINES), BLOCKS_IN_A_TRACK, 2),
        };
        let block_lines = burst_beats.min(lines / fewest_blocks);
        let turn_blocks = (TURN_LINES.min(lines / fewest_turns) / block_lines).max(1);
        let block_elements = |blocks: u32| u64::from(blocks * block_lines * line_bytes / shape.element_bytes);
        let blocks_of = |elements: u64| {
            let bytes = elements.saturating_mul(shape.element_bytes.into());
            bytes.div_ceil((block_lines * line_bytes).into())
        };
        // A run's span may be up to a step too long.
        let reach = u64::from(shape.width()) + shape.step.unsigned_abs();
        let window = blocks_of(reach) as u32;
        // With several contexts a tap leaves a run only at its next request, which may wait for another tap's answer.
        let awaited = if shape.contexts > 1 && shape.taps.len() > 1 { 2 * window + 1 } else { window };
        let least = (lines / block_lines).max((awaited + turn_blocks).next_power_of_two());

        let below = shape.rows() - 1;
        let spare = window + SPARE_TURNS * turn_blocks;
        let longest = blocks_of(shape.longest_span.saturating_add(reach)).saturating_add((1 + spare).into());
        let affordable = most_lines / block_lines / below.next_power_of_two();
        let row = longest.min(blocks_of(LONGEST_ROW_ELEMENTS)).min(affordable.into()) as u32;
        let blocks: Vec<u32> = (0..=below).rev().map(|rows| least.max((rows * row).next_power_of_two())).collect();
        let fitting = (1..=below).map(|rows| blocks[(below - rows) as usize].saturating_sub(spare) / rows).min();
        // A run that starts at the end of a block takes one more.
        let buffered_span = block_elements(fitting.unwrap_or(0).saturating_sub(1)).saturating_sub(reach);
        let granule_bytes = shape.element_bytes.min(line_bytes);
        Self { shape: shape.clone(), line_bytes, granule_bytes, block_lines, turn_blocks, blocks, buffered_span }
    }

    /// The RAM of all taps.
    pub fn bytes(&self) -> u32 {
        let blocks: u32 = self.shape.taps.iter().map(|tap| self.blocks[tap.row as usize]).sum();
        blocks * self.shape.contexts * self.block_lines * self.line_bytes
    }

    pub(super) fn tracks(&self) -> u32 {
        self.shape.contexts.max(self.shape.rows())
    }

    pub(super) fn is_mirrored(&self) -> bool {
        self.shape.step < 0
    }

    /// The granules in so many elements.
    pub(super) fn granules(&self, elements: u32) -> u32 {
        elements * (self.shape.element_bytes / self.granule_bytes)
    }

    /// The bits of a granule's place in its line.
    pub(super) fn offset_bits(&self) -> u32 {
        (self.line_bytes / self.granule_bytes).ilog2()
    }

    /// The bits of a granule's place in its block.
    pub(super) fn place_bits(&self) -> u32 {
        self.offset_bits() + self.block_lines.ilog2()
    }

    /// The bits of a block's number. Numbers wrap, so they have two more bits than the largest ring needs, for signed distances.
    pub(super) fn number_bits(&self) -> u32 {
        self.blocks[0].ilog2() + 2
    }
}
