//! Answers stores at once, unless something depends on their effect.
//!
//! **Ports.** A pulse stands for a store, and cannot be refused. Its answer is offered two or three cycles later at the
//! soonest, and answers keep their order.
//!
//! **Invariant.** The answer to the `n`th awaited store leaves together with the `n`th word of `written`.

use super::{Fifo, Stream};
use crate::netlist::Wire;

/// `is_awaited` goes with each pulse of `stores`, and `written` has a word for each such store once it has taken effect.
/// The caller sees to it that no more than `depth` are unanswered, a power of two from 2 up.
pub fn posted<'h>(depth: u32, stores: Wire<'h>, is_awaited: Wire<'h>, written: Stream<'h>) -> Stream<'h> {
    let unanswered = Fifo::prompt("unanswered", depth, stores, is_awaited);
    let answers = Stream::new(unanswered.valid & (written.valid | !unanswered.data), written.data);
    unanswered.ready.drive(answers.moves());
    written.ready.drive(answers.moves() & unanswered.data);
    answers
}
