//! Cuts the pieces of a run into bursts.
//!
//! A burst closes at the end of a block or of the run, and before a line with nothing to write.
//!
//! **Ports.** Nothing stalls. A [`Burst`] shows one cycle after the piece that closes it.
//!
//! **Invariant.** The end of each block and of each run gives a `Burst`, if need be one with no lines. So whoever
//! counts them knows each burst's block. Of the lines in bursts, and of no others, the last piece is kept.

use super::pack::Piece;
use crate::memory::plumbing::capture;
use crate::netlist::Wire;

pub struct Burst<'h> {
    pub valid: Wire<'h>,
    pub has_lines: Wire<'h>,
    /// Its first line within its block, and how many follow.
    pub from: Wire<'h>,
    pub more: Wire<'h>,
    pub ends_block: Wire<'h>,
    pub ends_run: Wire<'h>,
    /// As for a [`Piece`].
    pub run: [Wire<'h>; 2],
}

/// The piece at hand is to be queued.
pub struct Kept<'h> {
    pub valid: Wire<'h>,
    /// Its place in its line, and whether it is the last there. Neither has any bits if a line is one piece.
    pub place: Wire<'h>,
    pub ends_line: Wire<'h>,
}

pub fn build<'h>(piece: &Piece<'h>, line_pieces: u32, is_steady: bool) -> (Burst<'h>, Kept<'h>) {
    let hw = piece.valid.builder();
    let is_last = |place: Wire<'h>| (!place).is(0);
    let place = piece.place.resize(line_pieces.ilog2());
    let ends_line = is_last(place) | piece.ends_run;
    let had_data = hw.state("line_had_data", 1, 0);
    let has_data = piece.strobes.any_set() | *had_data & hw.bit(line_pieces > 1);
    had_data.set_when(piece.valid, has_data & !ends_line);
    let kept = Kept {
        valid: piece.valid & (piece.strobes.any_set() | has_data & ends_line),
        place,
        ends_line: ends_line.resize(u32::from(line_pieces > 1)),
    };

    let has_line = piece.valid & ends_line;
    let ends_block = is_last(piece.place);
    let is_open = hw.state("open", 1, 0);
    let closes = ends_block | piece.ends_run | *is_open & !has_data;
    is_open.set_when(has_line, has_data & !closes);
    let from = capture("from", !*is_open, piece.place.above(place.width()));
    let more = hw.register("more", from.width());
    more.set_when(has_line & has_data, is_open.mux(*more + 1, more.like(0)));
    let burst = Burst {
        valid: (has_line & closes).delayed_state(1),
        has_lines: (has_data | *is_open).delayed(1),
        from,
        more: *more,
        ends_block: ends_block.delayed(1),
        ends_run: piece.ends_run.delayed(1),
        run: piece.run.map(|field| field.delayed(u32::from(!is_steady))),
    };
    (burst, kept)
}
