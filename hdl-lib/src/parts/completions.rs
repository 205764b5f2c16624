//! Finds, among the answers of a server, those to the requests that end an instance.
//!
//! Nothing waits for a gathered store but the end of its instance. A queue that held each store's flag until its answer
//! would be as deep as the memory is far. This keeps a word for each instance instead.
//!
//! **Ports.** Requests pass through in the same cycle. Answers are taken at once. The output has a word without data
//! for each last request that has been answered, a few cycles after that answer.
//!
//! **Invariant.** Two pointers step with the requests and with the answers. Each last request leaves its pointer in a
//! queue as a *mark*. No more requests are unanswered than the pointers have values, so the answer that finds its
//! pointer equal to the oldest mark is that request's. With one instance at a time, no request follows a last one
//! before its answer, so it is enough to wait until none is unanswered.

use super::{Credits, Fifo, Stream, pointer};
use crate::netlist::Wire;

/// Both are powers of two.
#[derive(Clone, Copy)]
pub struct Outstanding {
    /// The caller sees to it that no more have made their last request, and not had their word taken.
    pub instances: u32,
    /// Further requests are held back.
    pub requests: u32,
}

/// `is_last` belongs to the request on offer. Gives the requests for the server, and then the completions.
pub fn completions<'h>(
    most: Outstanding,
    requests: Stream<'h>,
    is_last: Wire<'h>,
    answers: Stream<'h>,
) -> (Stream<'h>, Stream<'h>) {
    let hw = is_last.builder();
    hw.module("completions", "Says when the last store of an instance has its answer.", || {
        answers.ready.drive(hw.bit(true));
        // An answer must not come before its mark shows.
        let answered = answers.valid.delayed_state(if most.instances == 1 { 0 } else { Fifo::LATENCY + 1 });
        let (passed, unanswered) = Credits::throttle(most.requests, requests, answered);
        if most.instances == 1 {
            let ended = Fifo::unchecked("ended", 1, requests.moves() & is_last, hw.concat([]));
            let complete = Stream::new(ended.valid & unanswered.taken.is(0), ended.data);
            ended.ready.drive(complete.moves());
            return (passed, complete);
        }
        let sends = requests.moves().delayed_state(1);
        let sent = pointer("sent", most.requests, sends);
        let marks = Fifo::unchecked("marks", most.instances, sends & is_last.delayed(1), sent);
        marks.ready.drive(answered & marks.data.equals(pointer("answered", most.requests, answered)));
        (passed, Fifo::unchecked("complete", most.instances, marks.moves(), hw.concat([])))
    })
}
