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
//! Reading the other's mark takes a cycle, so a mark is written one cycle after its word. For that cycle the write is
//! *pending*, and both the reads and the other port compare addresses with it and bypass the stale mark.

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

/// The copy of the words that one write port keeps.
struct Replica<'h> {
    words: Memory<'h>,
    marks: Memory<'h>,
    /// The write of the cycle before, whose mark is set only in this one.
    is_pending: Forward<'h>,
    pending_address: Forward<'h>,
}

impl<'h> TwoWriteRam<'h> {
    pub fn new(hw: &'h Builder, width: u32, depth: u32) -> Self {
        let replica = || Replica {
            words: hw.ram("words", width, depth),
            // Synthesis makes a copy of the marks for each reader, and all must start out alike.
            marks: hw.cleared_ram("marks", 1, depth),
            is_pending: hw.forward(1),
            pending_address: hw.forward(depth.next_power_of_two().ilog2()),
        };
        Self { hw, replicas: [replica(), replica()] }
    }

    pub fn read(&self, address: Wire<'h>) -> Wire<'h> {
        let always = self.hw.bit(true);
        let [words, marks] = [|replica: &Replica<'h>| replica.words, |replica: &Replica<'h>| replica.marks]
            .map(|memory| self.replicas.each_ref().map(|replica| memory(replica).clocked_read(always, address)));
        let is_fresh = self.replicas.each_ref().map(|replica| replica.is_marking(address).delayed(1));
        (is_fresh[1] | !is_fresh[0] & (marks[0] ^ marks[1])).mux(words[1], words[0])
    }

    /// Connects both write ports.
    pub fn write(&self, writes: [RamWrite<'h>; 2]) {
        let new_marks = [(); 2].map(|()| self.hw.forward(1));
        for (number, RamWrite { enable, address, word }) in writes.into_iter().enumerate() {
            let own = &self.replicas[number];
            let other = &self.replicas[1 - number];
            own.words.write(enable, address, word);
            own.is_pending.drive(enable.delayed_state(1));
            own.pending_address.drive(address.delayed(1));
            let stored = other.marks.clocked_read(self.hw.bit(true), address);
            let others = other.is_marking(address).delayed(1).mux(new_marks[1 - number].delayed(1), stored);
            new_marks[number].drive(others ^ self.hw.bit(number == 1));
            own.marks.write(*own.is_pending, *own.pending_address, *new_marks[number]);
        }
    }
}

impl<'h> Replica<'h> {
    fn is_marking(&self, address: Wire<'h>) -> Wire<'h> {
        *self.is_pending & self.pending_address.equals(address)
    }
}
