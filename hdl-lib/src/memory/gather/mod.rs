//! Gathered stores: those that step through their buffer, and so fill whole bursts.
//!
//! A *run* is one pass of a loop's fastest counter. Only its first store's index is looked at, and a short counter
//! places the others. So no address is compared, and nothing waits for a timeout. Stores at a cursor, and those that step
//! back, are first made into such runs by [`find_runs`] and [`reverse()`].
//!
//! ```text
//! stores ─▶ pack ─▶ pieces ─┬─▶ queue ─▶ lines
//!                           └─▶ cut ─▶ queue ─▶ bursts
//! ```
//!
//! **Ports.** A [`Gather`] on one side, and a `Writer` on the other. It takes a store in each cycle, from one run to
//! the next too, unless that has more than a piece. Stores queue up while reads have the bus.
//!
//! **Invariant.** A burst is a row of lines in one block, each with a byte to write. It is offered once its last piece
//! is queued. So a store that is not enabled touches nothing, and may lie outside the buffer.
//!
//! **Why it cannot deadlock.** The queue holds several whole bursts, so a full one has a closed burst to send. What is
//! open leaves at the end of its run, and nothing waits for a store before that.

mod cursor;
mod cut;
mod pack;
mod reverse;

pub use cursor::find_runs;
pub use reverse::reverse;

use super::lines::{BURST_BITS, Bursts, Client, Writer};
use super::plumbing::{add_with_carry, capture, count, is_below, queue, unpack, widen};
use super::spec::Bus;
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo, Outlet, Stream};
use crate::tuning::gather::{BURSTS_IN_A_QUEUE, PIECES, QUEUED_BURSTS, UNANSWERED_BURSTS};
use crate::tuning::memory::UNSENT_WRITES;
use cut::Burst;
use pack::Piece;

/// The pieces and the bursts that may still come once stores have been stopped.
const OVERSHOOT: u32 = 6;

/// What is known of a gathered store at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GatherShape {
    /// 1, 2, 4 or 8.
    pub element_bytes: u32,
    /// Of one store's window.
    pub elements: u32,
    /// From one store of a run to the next, in elements. It is at least the window.
    pub step: u32,
    /// The width of its queue: a power of two, from 4 up to the bus's, that [suits](Self::suits) it. A line that is
    /// made of several pieces takes as many cycles on the bus.
    pub piece_bytes: u32,
    /// The index holds still for the launch, and is that of the first store of each run. So all stores of a run are
    /// enabled, or none is.
    pub is_steady: bool,
}

impl GatherShape {
    /// Whether a step fits its piece, or is a whole number of them.
    pub fn suits(self) -> bool {
        let bytes = self.step * self.element_bytes;
        bytes <= self.piece_bytes || bytes.is_multiple_of(self.piece_bytes)
    }
}

/// One store of a loop. Its writes take effect in order, and all before the memory system is done.
pub struct Gather<'h> {
    pub name: String,
    pub shape: GatherShape,
    /// An enable bit for each element, lowest address first, and then the elements.
    pub stores: Stream<'h>,
    /// That of the window's last element, if any is enabled. Indices wrap at this width, which is at least 13 bits.
    pub index: Wire<'h>,
    /// The store is the last of its run.
    pub ends_run: Wire<'h>,
    pub awaited: Option<Awaited<'h>>,
}

/// For a loop whose stores must have taken effect before something else in the launch may go on.
#[derive(Clone, Copy)]
pub struct Awaited<'h> {
    /// The store on offer is awaited. It ends its run.
    pub is_set: Wire<'h>,
    /// No more than so many, a power of two, are awaited at once.
    pub most: u32,
    /// Gives a word for each, once it and all stores before it have taken effect.
    pub written: Outlet<'h>,
}

/// Also gives whether it has stores that its master does not know of.
pub(super) fn build<'h>(gather: &Gather<'h>, base: Wire<'h>, bus: Bus) -> (Client<'h, Writer<'h>>, Wire<'h>) {
    let hw = base.builder();
    let shape = gather.shape;
    let line_bytes = bus.bits / 8;
    let line_pieces = line_bytes / shape.piece_bytes;
    let block_lines = bus.limits.used().burst_beats.min(PIECES / BURSTS_IN_A_QUEUE / line_pieces);
    let block_bytes = block_lines * line_bytes;
    hw.module(&gather.name, "A gathered store: packs its runs into whole bursts.", || {
        let has_room = hw.forward(1);
        let (piece, is_packing) = pack::build(gather, base, block_bytes, *has_room);
        let (burst, kept) = cut::build(&piece, line_pieces, shape.is_steady);

        // A loop that fills a line in a cycle or two needs more bursts to outlast a turn of the reads.
        let is_fast = line_pieces == 1 && 2 * shape.step * shape.element_bytes >= line_bytes;
        let depth = if is_fast { 2 * QUEUED_BURSTS } else { QUEUED_BURSTS };
        let (bursts, queued) = offer(&burst, depth, shape.is_steady);
        let fields = [piece.data, piece.strobes, kept.place, kept.ends_line];
        let pieces = Fifo::prompt("pieces", PIECES, kept.valid, hw.concat(fields));
        let [data, strobes, place, ends_line] = unpack(pieces.data, fields);
        let (words, strobes) = join(pieces.with_data(data), strobes, place, ends_line);

        let answered = hw.forward(1);
        let mut rooms = vec![is_below(queued, depth - OVERSHOOT)];
        if (depth + UNSENT_WRITES + 2) * block_lines * line_pieces > PIECES {
            rooms.push(is_below(Credits::new(PIECES, kept.valid, pieces.moves()).taken, PIECES - PIECES / 16));
        }
        rooms.extend(gather.awaited.map(|awaited| report(awaited, &piece, &burst, *answered)));
        has_room.drive(hw.all(rooms).delayed_state(1));
        let interface = Writer { bursts, words, strobes: widen(strobes, line_bytes), answered };
        (Client { base, origin_bits: block_bytes.ilog2(), interface }, is_packing | burst.valid | queued.any_set())
    })
}

/// Queues each `burst`, and counts the blocks of its run to give it an address. Also gives how many are queued.
fn offer<'h>(burst: &Burst<'h>, depth: u32, is_steady: bool) -> (Bursts<'h>, Wire<'h>) {
    let hw = burst.valid.builder();
    let [origin, is_later] = burst.run;
    let run = if is_steady { hw.concat([]) } else { hw.concat(burst.run) };
    let fields = [burst.from, burst.more, burst.has_lines, burst.ends_block, burst.ends_run, run];
    let (head, [from, more, has_lines, ends_block, ends_run, run]) = queue("bursts", depth, burst.valid, fields);
    let [origin, is_later] = if is_steady { [origin, is_later] } else { unpack(run, burst.run) };

    let blocks = hw.state("blocks", origin.width(), 0);
    blocks.set_when(head.moves() & (ends_block | ends_run), ends_run.mux(blocks.like(0), *blocks + 1));
    let first = Stream::new(head.valid & has_lines, hw.concat([from, add_with_carry(origin, *blocks, is_later)]));
    head.ready.drive(*first.ready | !has_lines);
    (Bursts { first, more: more.resize(BURST_BITS) }, Credits::new(depth, burst.valid, head.moves()).taken)
}

/// Puts each of `pieces` at its `place` in a line. Gives the lines and their strobes.
fn join<'h>(pieces: Stream<'h>, strobes: Wire<'h>, place: Wire<'h>, ends_line: Wire<'h>) -> (Stream<'h>, Wire<'h>) {
    if place.width() == 0 {
        return (pieces, strobes);
    }
    let hw = place.builder();
    let is_full = hw.state("line_is_full", 1, 0);
    let ready = hw.forward(1);
    let advances = !*is_full | *ready;
    pieces.ready.drive(advances);
    is_full.set_when(advances, pieces.valid & ends_line);
    let slot = |own: u64| {
        let fills = pieces.moves() & place.is(own);
        let kept = hw.state("line_strobes", strobes.width(), 0);
        (
            capture("line", fills, pieces.data),
            kept.set_when(fills | *is_full & *ready, fills.mux(strobes, kept.like(0))),
        )
    };
    let (data, strobes): (Vec<_>, Vec<_>) = (0..1 << place.width()).map(slot).unzip();
    (Stream { valid: *is_full, data: hw.concat(data), ready }, hw.concat(strobes))
}

/// Answers the awaited stores. Gives whether there is room for more bursts.
///
/// Each burst has a *mark*: the number of awaited stores that were packed when it closed. Its write response completes
/// those. A store that closed no burst is completed by a later mark, or once every burst is answered.
fn report<'h>(awaited: Awaited<'h>, piece: &Piece<'h>, burst: &Burst<'h>, answered: Wire<'h>) -> Wire<'h> {
    let hw = answered.builder();
    let mark = count("packed", awaited.most.ilog2() + 1, piece.ends_awaited).delayed_state(1);
    let closes = burst.valid & burst.has_lines;
    let marks = Fifo::unchecked("marks", UNANSWERED_BURSTS, closes, mark);
    marks.ready.drive(answered);
    let unanswered = Credits::new(UNANSWERED_BURSTS, closes, answered).taken;
    let complete = hw.state("complete", mark.width(), 0);
    complete.set_when(answered | unanswered.is(0), answered.mux(marks.data, mark.delayed_state(1)));
    let is_written = hw.forward(1);
    let written = Stream::new(*is_written, hw.concat([]));
    is_written.drive(!count("reported", mark.width(), written.moves()).equals(*complete));
    awaited.written.connect(written);
    is_below(unanswered, UNANSWERED_BURSTS - OVERSHOOT)
}
