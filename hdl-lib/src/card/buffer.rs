//! The stream buffer: a ring of the newest words of one array, which spares its bank's one port.
//!
//! Without it each word of an array that streams would take two cycles of its bank: one to go in, and one to come out.
//!
//! **Ports.** One write and some reads in every cycle, none of which waits. A read answers in the next cycle.
//!
//! **Invariant.** Word `n` lies at `n % BUFFER_WORDS`. An input is sent in order, so the ring holds just the last
//! `BUFFER_WORDS` that were sent, and a subtraction tells whether a read hits: there are no tags.
//!
//! **Why no word is lost.** If the kernel may still read a word when a newer one takes its place, it is *spilled* to
//! the bank. The spill enters the channel's queue in that same cycle, ahead of any read that misses it. An output
//! passes through the ring and never reaches a bank; the host must permit no iteration that would overwrite a word
//! before it has been fetched.

use super::BUFFER_WORDS;
use super::commands::Commands;
use crate::memory::plumbing::{bits, chunks};
use crate::netlist::Wire;

/// A read port. It gives what was there before this cycle's write, in the next cycle, and holds it.
#[derive(Clone, Copy)]
pub struct Read<'h> {
    pub enable: Wire<'h>,
    /// The word's number in its array.
    pub word: Wire<'h>,
}

/// Whether the buffer of an input holds `word`, which has been sent.
pub fn holds<'h>(link: &Commands<'h>, word: Wire<'h>) -> Wire<'h> {
    (link.sent + !word).above(BUFFER_WORDS.ilog2()).is(0)
}

/// Writes the equal parts of `data` that `enables` has a bit set for. Gives the data of each of `reads`.
pub fn build<'h, const READS: usize>(
    enables: Wire<'h>,
    word: Wire<'h>,
    data: Wire<'h>,
    reads: [Read<'h>; READS],
) -> [Wire<'h>; READS] {
    let hw = data.builder();
    let slot = |word: Wire<'h>| word.resize(BUFFER_WORDS.ilog2());
    hw.module("stream_buffer", "The newest words of an array that streams.", || {
        let lane = |(enable, part): (Wire<'h>, Wire<'h>)| {
            let words = hw.ram("words", part.width(), BUFFER_WORDS);
            words.write(enable, slot(word), part);
            words
        };
        let lanes: Vec<_> = bits(enables).into_iter().zip(chunks(data, enables.width())).map(lane).collect();
        reads.map(|Read { enable, word }| hw.concat(lanes.iter().map(|words| words.clocked_read(enable, slot(word)))))
    })
}
