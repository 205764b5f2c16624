//! A RAM that takes two writes a cycle, made of RAMs that take one.
//!
//! Each write port has its own copy of the words. The problem is to know which copy of a word is the newer, in a table
//! that has only one write port too. So each copy has a one-bit *mark* beside each word.
//!
//! **Ports.** Two writes, and any number of reads; none ever waits. A read answers in the next cycle, and sees the
//! writes of all earlier cycles. After two writes to one word in one cycle, each read may give either value.
//!
//! **Invariant.** The XOR of a word's two marks is the number of the port that wrote it last. Port 0 keeps that true by
//! copying the other's mark, and port 1 by inverting it, so each writes only its own.
//!
//! Reading the other's mark takes a cycle, so a write reaches its RAM one cycle late, with the mark as one more bit of
//! the word. Block RAM has that bit to spare. For that cycle the write is *pending*, and both the reads and the other
//! port compare addresses with it and bypass the RAM.

use crate::netlist::{Builder, Forward, Memory, Wire};

pub struct TwoWriteRam<'h> {
    hw: &'h Builder,
    replicas: [Replica<'h>; 2],
}

/// What one write port does in this cycle.
#[derive(Clone, Copy)]
pub struct RamWrite<'h> {
    pub enable: Wire<'h>,
    pub address: Wire<'h>,
    pub word: Wire<'h>,
}

/// The widest RAM that can start out as zero.
const MOST_CLEARED_BITS: u32 = 64;

/// The copy of the words that one write port keeps.
struct Replica<'h> {
    /// The low half of each word, if a whole one leaves no room for its mark.
    low: Memory<'h>,
    /// The rest of each word, and above it the mark.
    marked: Memory<'h>,
    /// The marks again, for the other port.
    marks: Memory<'h>,
    /// The write of the cycle before, which reaches the RAM only in this one.
    is_pending: Forward<'h>,
    pending_address: Forward<'h>,
    pending_word: Forward<'h>,
}

fn low_bits(width: u32) -> u32 {
    if width < MOST_CLEARED_BITS { 0 } else { width / 2 }
}

impl<'h> TwoWriteRam<'h> {
    pub fn new(hw: &'h Builder, width: u32, depth: u32) -> Self {
        let replica = || Replica {
            low: hw.ram("low_words", low_bits(width), depth).without_collisions(),
            // Synthesis makes a copy of the marks for each reader, and all must start out alike.
            marked: hw.cleared_ram("words", width - low_bits(width) + 1, depth).without_collisions(),
            marks: hw.cleared_ram("marks", 1, depth),
            is_pending: hw.forward(1),
            pending_address: hw.forward(depth.next_power_of_two().ilog2()),
            pending_word: hw.forward(width),
        };
        Self { hw, replicas: [replica(), replica()] }
    }

    pub fn read(&self, address: Wire<'h>) -> Wire<'h> {
        let Self { hw, replicas: [first, second] } = self;
        let stored = |replica: &Replica<'h>| {
            hw.concat([replica.low, replica.marked].map(|ram| ram.clocked_read(hw.bit(true), address)))
        };
        let [of_first, of_second] = [first, second].map(stored);
        let newer = (of_first.top_bit() ^ of_second.top_bit()).mux(of_second, of_first);
        let [in_first, in_second] = [first, second].map(|replica| replica.is_pending_at(address));
        let pending = in_second.mux(*second.pending_word, *first.pending_word).delayed(1);
        (in_first | in_second).delayed(1).mux(pending, newer.resize(pending.width()))
    }

    /// Connects both write ports.
    pub fn write(&self, writes: [RamWrite<'h>; 2]) {
        let new_marks = [(); 2].map(|()| self.hw.forward(1));
        for (number, RamWrite { enable, address, word }) in writes.into_iter().enumerate() {
            let own = &self.replicas[number];
            let other = &self.replicas[1 - number];
            own.is_pending.drive(enable.delayed_state(1));
            own.pending_address.drive(address.delayed(1));
            own.pending_word.drive(word.delayed(1));
            let stored = other.marks.clocked_read(self.hw.bit(true), address);
            let others = other.is_pending_at(address).delayed(1).mux(new_marks[1 - number].delayed(1), stored);
            let mark = others ^ self.hw.bit(number == 1);
            new_marks[number].drive(mark);

            let low = own.pending_word.resize(low_bits(word.width()));
            let marked = self.hw.concat([own.pending_word.above(low.width()), mark]);
            for (ram, data) in [(own.low, low), (own.marked, marked), (own.marks, mark)] {
                ram.write(*own.is_pending, *own.pending_address, data);
            }
        }
    }
}

impl<'h> Replica<'h> {
    fn is_pending_at(&self, address: Wire<'h>) -> Wire<'h> {
        *self.is_pending & self.pending_address.equals(address)
    }
}
