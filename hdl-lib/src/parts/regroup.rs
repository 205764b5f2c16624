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
//! **Ports.** It lies between a loop and a gathered store, and passes a store in each cycle on both sides.
//!
//! **Invariant.** Chunks leave in the order in which they were closed, and each keeps the order of its stores. A context
//! has two places for chunks, so one fills while the other waits or leaves.
//!
//! **Why it is right.** The last store of an instance closes its chunk. So last stores leave in their own order, each
//! behind all earlier stores of its instance. Whoever waits for a last store thus waits for its whole instance.

use super::{Fifo, Stream};
use crate::netlist::Wire;

/// Both are powers of two from 2 up.
#[derive(Clone, Copy)]
pub struct Regrouping {
    pub contexts: u32,
    /// The stores in a full chunk.
    pub chunk: u32,
}

pub struct Regrouped<'h> {
    pub stores: Stream<'h>,
    /// The store on offer is the last of its chunk, and the last of its instance.
    pub ends_chunk: Wire<'h>,
    pub is_last: Wire<'h>,
}

/// `context` and `is_last` belong to the store on offer.
pub fn regroup<'h>(sizes: Regrouping, stores: Stream<'h>, context: Wire<'h>, is_last: Wire<'h>) -> Regrouped<'h> {
    let hw = context.builder();
    let Regrouping { contexts, chunk } = sizes;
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
        let word = words.clocked_read(reads, hw.concat([*head, leaving]));
        let sorted =
            read.with_data(hw.concat([word, hw.register("ends_chunk", 1).set_when(reads, ends_chunk)])).registered();

        let is_waiting = hw.state("is_waiting", 2 * contexts, 0);
        let bit = |when: Wire<'h>, chunk: Wire<'h>| when.mux(is_waiting.like(1) << chunk, is_waiting.like(0));
        is_waiting.set(*is_waiting & !bit(closed.moves(), leaving) | bit(closes, own_chunk));

        stores.ready.drive(!(*is_waiting >> own_chunk).bit(0));
        let width = stores.data.width();
        let stores = sorted.with_data(sorted.data.resize(width));
        Regrouped { stores, is_last: sorted.data.bit(width), ends_chunk: sorted.data.top_bit() }
    })
}
