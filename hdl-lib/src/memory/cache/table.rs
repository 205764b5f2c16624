//! A block RAM in which one word is read, changed and written in every cycle, at any address.
//!
//! **Ports.** An access begins with a pulse and an address. Two cycles later `old` shows the word, and the caller drives
//! `new` in that same cycle. A cycle without `advances` does not count: all of it stands still.
//!
//! ```text
//! cycle 0: read the RAM     cycle 1: register the word     cycle 2: old → new, write the RAM
//! ```
//!
//! **Invariant.** `old` is the word as all earlier accesses left it. The RAM's answer lacks only the writes of accesses
//! that began in the two cycles before. Their addresses are compared, and on a match their `new` is forwarded in its
//! place, the later one first.
//!
//! Each of those three sources has a register, which is cleared unless it is the right one. Clearing costs no logic, so
//! the choice takes one OR for each bit.

use crate::memory::plumbing::capture;
use crate::netlist::{Forward, Wire};

/// The access that was begun [`Table::LATENCY`] cycles ago.
pub struct Table<'h> {
    pub valid: Wire<'h>,
    pub address: Wire<'h>,
    /// The word as all earlier accesses left it, one gate after its registers.
    pub old: Wire<'h>,
    /// What replaces it.
    pub new: Forward<'h>,
}

impl<'h> Table<'h> {
    pub const LATENCY: u32 = 2;

    pub fn new(name: &str, width: u32, valid: Wire<'h>, address: Wire<'h>, advances: Wire<'h>) -> Self {
        let hw = valid.builder();
        let hold = |name: &str, wire| capture(name, advances, wire);
        let words = hw.ram(name, width, 1 << address.width()).without_collisions();
        let new = hw.forward(width);
        let reading = hw.state("reading", 1, 0).set_when(advances, valid);
        let read_address = hold("read_address", address);
        let writing = hw.state("writing", 1, 0).set_when(advances, reading);
        let write_address = hold("write_address", read_address);
        words.write(writing & advances, write_address, *new);

        let follows = |valid: Wire<'h>, earlier: Wire<'h>| hold("follows", valid & earlier.equals(address));
        let follows_last = follows(reading, read_address);
        let follows_earlier = follows(writing, write_address);
        let only_if = |is_right: Wire<'h>, word: Wire<'h>| hold(name, is_right.mux(word, word.like(0)));
        let old = only_if(follows_last, *new)
            | only_if(follows_earlier & !follows_last, hold("written", *new))
            | only_if(!follows_earlier & !follows_last, words.clocked_read(advances, address));
        Self { valid: writing, address: write_address, old, new }
    }
}
