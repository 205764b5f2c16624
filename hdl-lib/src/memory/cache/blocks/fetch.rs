//! The fetches of the block cache: which rows a miss asks for, and the bursts that bring them.
//!
//! **Ports.** A [`Fetch`] may be pushed in each cycle in which there is room, and leaves as [`Bursts`] a cycle later.
//!
//! **Invariant.** No line outside the buffer is read, and yet each row of a fetch gets all its beats. Where the buffer
//! begins or ends within a row, a line that it does cover is read again in the place of each that it lacks.

use super::Geometry;
use crate::memory::extent::Extent;
use crate::memory::lines::{BURST_BITS, Bursts};
use crate::memory::plumbing::{skid, unpack};
use crate::netlist::Wire;
use crate::parts::Stream;

/// The rows `from..=to` of a block.
#[derive(Clone, Copy)]
pub struct Fetch<'h> {
    pub block: Wire<'h>,
    pub from: Wire<'h>,
    pub to: Wire<'h>,
    /// Two bits: the block has the buffer's first row, and its last.
    ends: Wire<'h>,
}

impl<'h> Fetch<'h> {
    /// For a miss of `row`: that alone, or as much of its block as lies in `rows`. `ends` is what [`Extent::ends`] says.
    pub fn new(row: Wire<'h>, is_single: Wire<'h>, ends: [Wire<'h>; 2], rows: Extent<'h>, place_bits: u32) -> Self {
        let place = row.resize(place_bits);
        let [first, last] = rows.places(place_bits);
        Self {
            block: row.above(place_bits),
            from: is_single.mux(place, ends[0].mux(first, place.like(0))),
            to: is_single.mux(place, ends[1].mux(last, !place.like(0))),
            ends: row.builder().concat(ends),
        }
    }

    pub fn map(self, change: impl Fn(Wire<'h>) -> Wire<'h>) -> Self {
        Self { block: change(self.block), from: change(self.from), to: change(self.to), ends: change(self.ends) }
    }
}

/// Takes `fetch` at a pulse on `push`. Also gives whether there is room for that.
pub fn bursts<'h>(fetch: &Fetch<'h>, push: Wire<'h>, lines: Extent<'h>, geometry: Geometry) -> (Bursts<'h>, Wire<'h>) {
    let hw = push.builder();
    hw.module("bursts", "Asks for the lines of each miss.", || {
        let column_bits = geometry.row_lines.ilog2();
        let [first, last] = lines.places(column_bits + fetch.from.width());
        // The lines of its first and its last row that lie outside the buffer.
        let lacks = |is_end: Wire<'h>, place: Wire<'h>, end: Wire<'h>, columns: Wire<'h>| {
            (is_end & place.equals(end.above(column_bits))).mux(columns, columns.like(0))
        };
        let before = lacks(fetch.ends.bit(0), fetch.from, first, first.resize(column_bits));
        let after = lacks(fetch.ends.bit(1), fetch.to, last, !last.resize(column_bits));
        let from = hw.concat([before, fetch.from]);
        let fields = [hw.concat([from, fetch.block]), hw.concat([!after, fetch.to]) - from, after];
        let (next, has_room) = skid(push, hw.concat(fields));
        let [first, more, after] = unpack(next.data, fields);
        let more = more.resize(BURST_BITS);
        if column_bits == 0 {
            return (Bursts { first: next.with_data(first), more }, has_room);
        }

        let before = first.resize(column_bits).resize(column_bits + 1);
        let first = Stream::new(next.valid, first);
        let sent = hw.state("sent", before.width(), 0);
        let is_last = sent.equals(before + after.resize(before.width()));
        sent.set_when(first.moves(), is_last.mux(sent.like(0), *sent + 1));
        next.ready.drive(*first.ready & is_last);
        (Bursts { first, more: sent.equals(before).mux(more, more.like(0)) }, has_room)
    })
}
