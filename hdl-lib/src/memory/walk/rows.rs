//! Line buffers: the runs of a stencil, whose taps lie in rows that are a *pitch* apart.
//!
//! Each run of the loop stands for a run in each row. If it starts one pitch after the run before, it *slides*: all its
//! rows but the last were fetched already. So where rows are short enough, the taps *share* one track. A row then lands
//! in the ring of each tap that will come to it, and is fetched once:
//!
//! ```text
//! run of the loop     0          1     2     3, elsewhere
//! fetched             a  b  c    d     e     p  q  r
//! tap of row 0        a          b     c     p
//! tap of row 1           b       c     d        q
//! tap of row 2              c    d     e           r
//! ```
//!
//! Rows that do not fit get a track each, and are all fetched for every run. That costs bandwidth, and changes nothing
//! else. Either every span fits, or all runs of a launch have the same one, so the choice holds for the launch.
//!
//! **Ports.** [`RowRuns::new`] takes the loop's runs, and gives one run for each row to fetch, two cycles later.
//! [`RowRuns::deal`] tells each tap where in its ring each of its runs starts.
//!
//! **Why it is right.** Sliding is found by comparing addresses, so it rests on nothing that the compiler believes
//! about outer loops. Row `r` of a run that slides has the start and span of row `r + 1` of the run before.

use super::generator::Starts;
use super::table::{is_track, track_bits};
use super::{Rings, Runs, Walk};
use crate::memory::plumbing::{Stage, capture};
use crate::netlist::Wire;
use crate::parts::Stream;

pub struct RowRuns<'h> {
    /// The context of each is its track.
    pub runs: Runs<'h>,
    /// The row of the run on offer.
    pub row: Wire<'h>,
    /// The run on offer is the one new row of a run that slides.
    pub slides: Wire<'h>,
    /// All taps are on the same tracks.
    pub shares: Wire<'h>,
    pub is_busy: Wire<'h>,
}

/// The position in its ring at which a run of one tap starts.
#[derive(Clone, Copy)]
pub struct Start<'h> {
    /// A pulse, which cannot be refused.
    pub valid: Wire<'h>,
    pub position: Wire<'h>,
    pub is_wanted: Wire<'h>,
}

impl<'h> RowRuns<'h> {
    pub fn new(&Walk { runs, pitch, .. }: &Walk<'h>, rings: &Rings, clear: Wire<'h>) -> Self {
        let hw = clear.builder();
        let rows = rings.shape.rows();
        if rows == 1 {
            let no = hw.bit(false);
            return Self { runs, row: hw.constant(0, 0), slides: no, shares: hw.bit(true), is_busy: no };
        }
        hw.module("rows", "Finds the rows of each run that the line buffers do not hold.", || {
            let Runs { starts, span, is_wanted, is_fresh, .. } = runs;
            let takes = starts.moves();
            let wide_span = span.resize(span.width().max(crate::bits_for(rings.buffered_span)));
            let shares = match rings.holds_all_rows() {
                true => hw.bit(true),
                false => hw.state("shares", 1, 0).set_when(takes, wide_span.less(wide_span.like(rings.buffered_span))),
            };
            let follows = hw.state("follows", 1, 0).set_when(takes | clear, is_wanted & !clear);
            let expected = capture("expected", takes, starts.data + pitch);
            let compared = Stage::after("compared", starts);
            let is_next = compared.hold("is_next", follows & is_wanted & !is_fresh & starts.data.equals(expected));
            let slides = is_next & shares;

            let row = hw.state("row", track_bits(rows), 0);
            let is_last = row.is(u64::from(rows) - 1);
            let offered = Stage::new("offered", compared.valid);
            compared.ready.drive(offered.advances);
            let start = hw.register("start", starts.data.width());
            let out = Stream::new(offered.valid, *start);
            offered.ready.drive(*out.ready & is_last);
            let loads = offered.advances & compared.valid;
            let steps = loads | out.moves() & !is_last;
            // A run that slides goes on from the last row of the run before, which is still in these registers.
            start.set_when(steps, (loads & !slides).mux(compared.hold("start", starts.data), *start + pitch));
            row.set_when(steps, loads.mux(slides.mux(*row, row.like(0)), *row + 1));

            let passed = |name, field| offered.hold(name, compared.hold(name, field));
            let span = if rings.shape.has_one_span { span } else { passed("span", span) };
            let is_wanted = passed("is_wanted", is_wanted);
            Self {
                runs: Runs { starts: out, span, is_wanted, is_fresh, context: shares.mux(row.like(0), *row) },
                row: *row,
                slides: offered.hold("slides", slides),
                shares,
                is_busy: compared.valid | offered.valid,
            }
        })
    }

    /// The starts for each tap, from those that the generator gives for these runs.
    pub fn deal(&self, rings: &Rings, starts: &Starts<'h>) -> Vec<Start<'h>> {
        let mut rows: Vec<Start<'h>> = Vec::new();
        for row in (0..rings.shape.rows()).rev() {
            let valid = starts.valid & (starts.slides | is_track(starts.row, row));
            let inherited = rows.last().map(|below| capture("below", below.valid, below.position));
            let position = inherited.map_or(starts.position, |below| starts.slides.mux(below, starts.position));
            rows.push(Start { valid, position, is_wanted: starts.is_wanted });
        }
        rows.reverse();
        rings.shape.taps.iter().map(|tap| rows[tap.row as usize]).collect()
    }
}

/// Whether a block that is fetched for `row` lands in the rings of `own_row`.
pub fn lands_in<'h>(own_row: u32, row: Wire<'h>, shares: Wire<'h>) -> Wire<'h> {
    let row = row.resize(row.width().max(1));
    shares.mux(!row.less(row.like(own_row.into())), row.is(own_row.into()))
}
