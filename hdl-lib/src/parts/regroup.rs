//! Sorts the stores of instances that take turns, so that each instance's stores reach memory together.
//!
//! In an interleaved loop, neighbouring stores belong to different rows, and each would be a burst by itself. So each
//! *context* collects its stores in a *chunk*, which leaves whole once it is full or an instance ends.
//!
//! ```text
//! in     A0 B0 A1 B1 A2 B2 A3 B3
//! out    A0 A1 A2 A3 B0 B1 B2 B3
//! ```
//!
//! **Ports.** It lies between a loop and a memory port, and passes a request in each cycle on both sides. Nothing in the
//! loop may wait for these stores but the end of their instance. So a store is answered at once unless it is its
//! instance's last.
//!
//! **Invariant.** Chunks leave in the order in which they were closed, and each keeps the order of its stores. A context
//! has two places for chunks, so one fills while the other waits or leaves.
//!
//! **Why it is right.** The last store of an instance closes its chunk. So last stores reach the port in their own
//! order, each behind all earlier stores of its instance. The port answers in order too, and the answer to a last store
//! thus says that its whole instance is written. A chunk that is not closed holds only stores that have been answered.

use super::{Credits, Fifo, Stream, posted};
use crate::netlist::Wire;

/// All are powers of two from 2 up.
#[derive(Clone, Copy)]
pub struct Regrouping {
    pub contexts: u32,
    /// The stores in a full chunk.
    pub chunk: u32,
    /// The most stores that are unanswered, on either side.
    pub in_flight: u32,
}

pub struct Regrouped<'h> {
    /// For the memory port.
    pub requests: Stream<'h>,
    /// The request on offer is the last of its instance.
    pub is_last: Wire<'h>,
    /// For the loop.
    pub answers: Stream<'h>,
}

/// `context` and `is_last` belong to the store on offer. `written` has the responses of the memory port.
pub fn regroup<'h>(
    sizes: Regrouping,
    stores: Stream<'h>,
    context: Wire<'h>,
    is_last: Wire<'h>,
    written: Stream<'h>,
) -> Regrouped<'h> {
    let hw = context.builder();
    let Regrouping { contexts, chunk, in_flight } = sizes;
    hw.module("regroup", "Sorts the stores of instances that take turns.", || {
        let context = context.resize(contexts.ilog2());
        let takes = stores.moves();
        // Above the place in the chunk lies the bit that tells a context's two chunks apart.
        let tails = hw.ram("tails", chunk.ilog2() + 1, contexts);
        let has_tail = hw.state("has_tail", contexts, 0);
        let tail = (*has_tail >> context).bit(0).mux(tails.read(context), hw.constant(0, chunk.ilog2() + 1));
        let place = tail.resize(chunk.ilog2());
        let own_chunk = hw.concat([tail.top_bit(), context]);
        let closes = takes & (is_last | (!place).is(0));
        tails.write(takes, context, is_last.mux(tail | u64::from(chunk - 1), tail) + 1);
        has_tail.set_when(takes, *has_tail | has_tail.like(1) << context);

        let words = hw.ram("chunks", stores.data.width() + 1, 2 * contexts * chunk).without_collisions();
        words.write(takes, hw.concat([place, own_chunk]), hw.concat([stores.data, is_last]));
        let closed = Fifo::unchecked("closed", 2 * contexts, closes, hw.concat([place, own_chunk]));
        let leaving = closed.data.above(place.width());
        let head = hw.state("head", place.width(), 0);
        let addresses = Stream::new(closed.valid, hw.concat([]));
        let read = addresses.registered();
        let reads = addresses.moves();
        let ends_chunk = head.equals(closed.data.resize(place.width()));
        head.set_when(reads, ends_chunk.mux(head.like(0), *head + 1));
        closed.ready.drive(reads & ends_chunk);
        let sorted = read.with_data(words.clocked_read(reads, hw.concat([*head, leaving]))).registered();

        let is_waiting = hw.state("is_waiting", 2 * contexts, 0);
        let bit = |when: Wire<'h>, chunk: Wire<'h>| when.mux(is_waiting.like(1) << chunk, is_waiting.like(0));
        is_waiting.set(*is_waiting & !bit(closed.moves(), leaving) | bit(closes, own_chunk));

        written.ready.drive(hw.bit(true));
        let (requests, _) = Credits::throttle(in_flight, sorted, written.valid);
        let sent = Fifo::unchecked("sent", in_flight, requests.moves(), sorted.data.top_bit());
        sent.ready.drive(written.valid);

        let ended = hw.forward(1);
        let complete = Credits::new(in_flight, (written.valid & sent.data).delayed_state(1), *ended).taken.any_set();
        let complete = Stream::new(complete, hw.concat([]));
        ended.drive(complete.moves());
        let answers = posted(in_flight, takes, is_last, complete);
        stores
            .ready
            .drive(!(*is_waiting >> own_chunk).bit(0) & Credits::new(in_flight, takes, answers.moves()).available);
        let requests = requests.with_data(sorted.data.resize(stores.data.width()));
        Regrouped { requests, is_last: sorted.data.top_bit(), answers }
    })
}
