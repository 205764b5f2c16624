//! Finds the runs in the stores at a cursor, which moves on in some iterations and stays in the others.
//!
//! ```text
//! index      7  7  8  8  8  9  40  41
//! enabled    -  a  -  b  c  -  d   e        =>      runs of  a c -  and  d e
//! ```
//!
//! The latest store is *held* until the next one shows where the cursor went. One to the same place replaces the
//! elements that it enables. Otherwise the held store leaves, and ends its run unless the new one lies a step further.
//! A run so goes on from one instance to the next.
//!
//! **Ports.** A [`Gather`] on either side, at a store a cycle. The index of every store of a live instance counts,
//! enabled or not.
//!
//! **Why it is right.** Nothing is assumed of the indices, as each is compared with the last. A store is held for longer
//! only while nothing waits for it: an awaited one leaves at once, and any other at the end of the launch at the latest.

use super::{Awaited, Gather};
use crate::memory::plumbing::{Stage, bits, capture, chunks};
use crate::netlist::Wire;
use crate::parts::Stream;

/// `is_live` goes with the store on offer, and `flushes` says that no more will come. Also gives whether all have left.
pub fn find_runs<'h>(gather: Gather<'h>, is_live: Wire<'h>, flushes: Wire<'h>) -> (Gather<'h>, Wire<'h>) {
    let hw = is_live.builder();
    let Gather { shape, stores, index, awaited, .. } = gather;
    hw.module("runs", "Finds the runs in the stores at a cursor.", || {
        let next = Stage::after("compared", stores);
        let latest = hw.state("latest", index.width(), 0);
        let stays = next.hold("stays", !is_live | index.equals(*latest));
        let follows = next.hold("follows", index.equals(*latest + u64::from(shape.step)));
        latest.set_when(stores.moves() & is_live, index);
        let window = next.hold("window", stores.data);

        let is_held = hw.state("is_held", 1, 0);
        let takes = next.valid & *next.ready;
        let is_awaited = awaited.map_or(hw.bit(false), |it| capture("awaited", takes, next.hold("awaited", it.is_set)));
        let is_final = is_awaited | flushes & !next.valid;
        let leaving = Stream::new(*is_held & (is_final | next.valid & !stays), hw.concat([]));
        next.ready.drive(!leaving.valid | *leaving.ready);
        is_held.set(takes | *is_held & !leaving.moves());

        let enables = window.resize(shape.elements);
        let held = hw.register("enables", shape.elements);
        held.set_when(takes, (*is_held & !leaving.valid).mux(*held | enables, enables));
        let is_new = !*is_held | leaving.valid;
        let elements = bits(enables).into_iter().zip(chunks(window.above(shape.elements), shape.elements));
        let elements = elements.map(|(enable, element)| capture("element", takes & (enable | is_new), element));
        let runs = Gather {
            stores: leaving.with_data(hw.concat([*held, hw.concat(elements)])),
            index: capture("index", takes, *latest),
            ends_run: is_final | !follows,
            awaited: awaited.map(|awaited| Awaited { is_set: is_awaited, ..awaited }),
            ..gather
        };
        (runs, !next.valid & !*is_held)
    })
}
