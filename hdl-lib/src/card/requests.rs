//! Takes the bursts of a buffer's streaming units in turn, and offers their words one by one.
//!
//! The streaming units make bursts, as they would for AXI4, but a bank takes single words.
//!
//! **Ports.** A stream of [`Bursts`] from each client, and one [`Request`] that the channel takes with `moves`. A
//! burst's first word is offered two cycles after its turn. Words follow at one a cycle, from one burst to the next
//! too.
//!
//! **Invariant.** A burst is offered whole and in order before the next has its turn, so each client gets its answers
//! in the order in which it asked. A word outside the channel's range is flagged but still offered, so that its client
//! has an answer and the kernel can drain.

use super::descriptor::Placed;
use crate::memory::lines::{BURST_BITS, Bursts};
use crate::memory::plumbing::{Arbiter, capture, skid, unpack};
use crate::netlist::{Builder, Forward, Wire};

/// The word that the kernel reads or writes next.
pub struct Request<'h> {
    pub valid: Wire<'h>,
    pub word: Wire<'h>,
    pub client: Wire<'h>,
    pub ends_burst: Wire<'h>,
    /// It is outside the words that the channel was given.
    pub is_out_of_range: Wire<'h>,
    pub moves: Forward<'h>,
}

impl<'h> Request<'h> {
    pub fn next(hw: &'h Builder, name: &str, clients: &[Bursts<'h>], placed: &Placed<'h>) -> Self {
        let moves = hw.forward(1);
        if clients.is_empty() {
            let never = hw.bit(false);
            let word = hw.constant(0, 32);
            let client = hw.concat([]);
            return Self { valid: never, word, client, ends_burst: never, is_out_of_range: never, moves };
        }
        hw.module(name, "", || {
            let valid = hw.state("valid", 1, 0);
            let word = hw.register("word", 32);
            let more = hw.register("more", BURST_BITS);
            let has_room = hw.forward(1);
            let is_free = !*valid | *has_room & more.is(0);
            let turn = Arbiter::new(&clients.iter().map(|bursts| bursts.first).collect::<Vec<_>>(), is_free);
            let first = turn.select(clients.iter().map(|bursts| bursts.first.data));
            let steps = !*valid | *has_room;
            word.set_when(steps, is_free.mux(first.resize(32), *word + 1));
            more.set_when(steps, is_free.mux(turn.select(clients.iter().map(|bursts| bursts.more)), *more - 1));
            valid.set_when(is_free, turn.grants);

            let is_far = capture("far", is_free, (first >> 32).any_set());
            let is_out_of_range = is_far | word.less(placed.first) | !word.less(placed.end);
            let fields = [*word, capture("client", is_free, turn.index), more.is(0), is_out_of_range];
            let (offered, room) = skid(*valid & *has_room, hw.concat(fields));
            has_room.drive(room);
            offered.ready.drive(*moves);
            let [word, client, ends_burst, is_out_of_range] = unpack(offered.data, fields);
            Self { valid: offered.valid, word, client, ends_burst, is_out_of_range, moves }
        })
    }
}
