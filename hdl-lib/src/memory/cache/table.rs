//! A block RAM in which one word is read, changed and written in every cycle, at any address.
//!
//! **Ports.** An access begins with a pulse and an address, and never stalls. Two cycles later `old` shows the word,
//! and the caller drives `new` in that same cycle.
//!
//! ```text
//! cycle 0: read the RAM     cycle 1: register the word     cycle 2: old → new, write the RAM
//! ```
//!
//! **Invariant.** `old` is the word as all earlier accesses left it. The RAM's answer lacks only the writes of accesses
//! that began in the two cycles before. Their addresses are compared, and on a match their `new` is forwarded in its
//! place, the later one first.

use crate::netlist::{Forward, Wire};

/// The access that was begun [`Table::LATENCY`] cycles ago.
pub struct Table<'h> {
    pub valid: Wire<'h>,
    pub address: Wire<'h>,
    /// The word as all earlier accesses left it. It comes from a register.
    pub old: Wire<'h>,
    /// What replaces it.
    pub new: Forward<'h>,
}

impl<'h> Table<'h> {
    pub const LATENCY: u32 = 2;

    pub fn new(name: &str, width: u32, valid: Wire<'h>, address: Wire<'h>) -> Self {
        let hw = valid.builder();
        let words = hw.ram(name, width, 1 << address.width());
        let new = hw.forward(width);
        let reading = valid.delayed_state(1);
        let read_address = address.delayed(1);
        let writing = reading.delayed_state(1);
        let write_address = read_address.delayed(1);
        words.write(writing, write_address, *new);

        // The read misses the writes of the two accesses before it.
        let follows = |valid: Wire<'h>, earlier: Wire<'h>| (valid & earlier.equals(address)).delayed(1);
        let stored = follows(writing, write_address).mux(new.delayed(1), words.clocked_read(valid, address));
        let old = hw.register(&format!("{name}_word"), width).set(follows(reading, read_address).mux(*new, stored));
        Self { valid: writing, address: write_address, old, new }
    }
}
