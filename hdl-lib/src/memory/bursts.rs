//! The request generators, which coalesce consecutive lines into bursts.
//!
//! Memory serves one long burst faster than many short ones, but lines are asked for one at a time, and none says
//! whether its neighbour will follow. So a burst stays *open* for a while. It closes when it is full, when a line
//! does not continue it, when its source falls quiet, or at a timeout. Bursts end at multiples of their greatest
//! length, here 16:
//!
//! ```text
//! lines    13 14 15 16 17 40 41
//! bursts   13..=15, 16..=17, 40..=41
//! ```
//!
//! **Ports.** [`Fetches`] become a [`Reader`], and [`Stores`] a [`Writer`]. Lines pass at one a cycle, scattered or
//! not. A read is offered one cycle after its burst closes, and a write three. Lines that arrive pass straight through.
//!
//! **Invariant.** Every line that was taken is in exactly one burst, and bursts leave in the order of their lines. A
//! write's data is queued as its line is taken, so it is all there when the burst is offered. A write response
//! acknowledges the mark of the burst's last line.
//!
//! **Why it cannot deadlock.** The source may be waiting for the answer to a line of the open burst before it sends
//! another. The timeout closes that burst whatever the source does.

use super::lines::{BURST_BITS, Bursts, Coalescing, Fetches, Reader, Stores, Writer};
use super::plumbing::{capture, has_waited, queue, skid, unpack, widen};
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo, Stream};
use crate::tuning::memory::{QUEUED_LINES, UNANSWERED_WRITES};

/// Bursts have at most `1 << burst_bits` lines.
pub fn reader(fetches: Fetches<'_>, burst_bits: u32) -> Reader<'_> {
    let hw = fetches.lines.valid.builder();
    hw.module("read_bursts", "Merges reads of consecutive lines.", || {
        let room = hw.forward(1);
        let coalescer = Coalescer::new(fetches.lines, fetches.coalescing, burst_bits, *room, hw.bit(true));
        let (head, has_room) = skid(coalescer.closes, hw.concat([coalescer.first, coalescer.more]));
        room.drive(has_room);
        let [first, more] = unpack(head.data, [coalescer.first, coalescer.more]);
        Reader {
            bursts: Bursts { first: head.with_data(first), more: more.resize(BURST_BITS) },
            arrivals: fetches.arrivals,
        }
    })
}

/// Bursts have at most `1 << burst_bits` lines. There is an acknowledgement for the last line of each.
pub fn writer(stores: Stores<'_>, burst_bits: u32) -> Writer<'_> {
    let hw = stores.data.builder();
    let burst_bits = burst_bits.min(QUEUED_LINES.ilog2());
    hw.module("write_bursts", "Merges writes of consecutive lines, and holds their data.", || {
        let room = hw.forward(1);
        let answered = hw.forward(1);
        let takes = stores.lines.moves();
        let fields = [stores.data, stores.strobes];
        let words = Fifo::prompt("words", QUEUED_LINES, takes, hw.concat(fields));
        let queued = Credits::new(QUEUED_LINES, takes, words.moves().delayed_state(1));
        let coalescer = Coalescer::new(stores.lines, stores.coalescing, burst_bits, *room, queued.available);
        let [data, strobes] = unpack(words.data, fields);
        // `closes` comes too late in its cycle to write a RAM.
        let closed = coalescer.closes.delayed_state(1);
        let mark = capture("mark", takes, stores.mark).delayed(1);
        let marks = Fifo::unchecked("marks", UNANSWERED_WRITES, closed, mark);
        marks.ready.drive(*answered);

        let unanswered = Credits::new(UNANSWERED_WRITES, coalescer.closes, *answered);
        room.drive(unanswered.available);
        stores.acks.drive(*answered, marks.data, !coalescer.is_open & unanswered.taken.is(0));
        // Each queued burst is unanswered and has a line in `words`, so this queue cannot overflow.
        let fields = [coalescer.first, coalescer.more].map(|field| field.delayed(1));
        let (head, [first, more]) = queue("bursts", QUEUED_LINES.min(UNANSWERED_WRITES), closed, fields);
        let bursts = Bursts { first: head.with_data(first), more: more.resize(BURST_BITS) };
        Writer { bursts, words: words.with_data(data), strobes: widen(strobes, data.width() / 8), answered }
    })
}

struct Coalescer<'h> {
    is_open: Wire<'h>,
    closes: Wire<'h>,
    /// The open burst's first line.
    first: Wire<'h>,
    /// How many lines follow that.
    more: Wire<'h>,
}

impl<'h> Coalescer<'h> {
    /// Stands still while there is no `room` for a burst. It may close one while it cannot take a line.
    fn new(lines: Stream<'h>, coalescing: Coalescing<'h>, burst_bits: u32, room: Wire<'h>, may_take: Wire<'h>) -> Self {
        let hw = room.builder();
        lines.ready.drive(room & may_take);
        let takes = lines.moves();
        let is_open = hw.state("open", 1, 0);
        let expired = hw.forward(1);
        let place = lines.data.resize(burst_bits);
        let block = lines.data.above(burst_bits);
        // This has a bit to spare, so that no line continues a burst past the end of its block.
        let next_place = capture("next_place", takes, place.resize(burst_bits + 1) + 1);
        let open_block = capture("block", takes, block);
        let continues = block.equals(open_block) & next_place.equals(place.resize(burst_bits + 1));

        let closes =
            *is_open & room & (*expired | next_place.top_bit() | lines.valid.mux(!continues, coalescing.quiet));
        let opens = takes & (closes | !*is_open);
        expired.drive(has_waited(coalescing.timeout, opens, room));
        let first_place = capture("first_place", opens, place);
        let more = next_place.resize(burst_bits) + !first_place;
        Self {
            is_open: is_open.set(takes | (*is_open & !closes)),
            closes,
            first: hw.concat([first_place, open_block]),
            more,
        }
    }
}
