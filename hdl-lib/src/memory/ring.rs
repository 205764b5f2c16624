//! RAM that is written a line at a time, and read a window at a time at any alignment.
//!
//! It is cut into *banks* that are narrower than a line, each with its own address. So a window that runs over the end
//! of one line takes its first banks from the next, in the same cycle and from the same amount of RAM:
//!
//! ```text
//! a window of 3 from granule 6:    bank 0   bank 1
//!                         row 1:   . .      a b
//!                         row 2:   c .      . .
//! ```
//!
//! **Ports.** A write takes effect at the end of its cycle. A read takes two stages, as block RAM answers late in its
//! cycle.
//!
//! **Invariant.** There is a bank for each bank-sized piece that a window can touch. The RAM has one or more *parts*,
//! and addresses wrap within each.

use super::plumbing::{Stage, chunks, widen};
use super::window::Shape;
use crate::netlist::{Builder, Memory, Wire};
use crate::tuning::walk::NARROWEST_BANK_BYTES;

pub struct Ring<'h> {
    /// Its lines are the banks.
    shape: Shape,
    banks: Vec<Memory<'h>>,
    /// A row has a word of each bank. It is this many lines of the bus.
    row_lines: u32,
    /// Of a row's number within its part.
    row_bits: u32,
}

impl<'h> Ring<'h> {
    /// `parts` of `lines` each, both powers of two, for windows of `elements`. A part must hold the widest window.
    pub fn new(hw: &'h Builder, element_bytes: u32, elements: u32, line_bytes: u32, lines: u32, parts: u32) -> Self {
        let with_banks_of = |bytes: u32| {
            let shape = Shape::new(element_bytes, elements, bytes);
            Shape { slots: shape.slots.max(line_bytes / bytes), ..shape }
        };
        let narrowest = element_bytes.max(NARROWEST_BANK_BYTES.min(line_bytes / 2)).min(line_bytes);
        let choices = (narrowest.ilog2()..=line_bytes.ilog2()).map(|power| with_banks_of(1 << power));
        let shape =
            choices.min_by_key(|shape| (shape.slots * shape.line_bytes, shape.slots)).expect("a line is a bank");
        let row_lines = shape.slots * shape.line_bytes / line_bytes;
        let rows = lines / row_lines;
        let banks =
            (0..shape.slots).map(|_| hw.ram("ring", 8 * shape.line_bytes, rows * parts).without_collisions()).collect();
        Self { shape, banks, row_lines, row_bits: rows.ilog2() }
    }

    /// Call it once.
    pub fn write(&self, enable: Wire<'h>, part: Wire<'h>, line: Wire<'h>, data: Wire<'h>) {
        let place_bits = self.row_lines.ilog2();
        let pieces = chunks(data, self.shape.slots / self.row_lines);
        let address = self.address(part, line.above(place_bits));
        for (place, banks) in (0..).zip(self.banks.chunks(pieces.len())) {
            let enable = enable & line.resize(place_bits).resize(place_bits + 1).is(place);
            banks.iter().zip(&pieces).for_each(|(bank, &piece)| bank.write(enable, address, piece));
        }
    }

    /// The window that starts at the granule `first`, with zero for each element that `enables` lacks. The read passes
    /// through `stages`.
    pub fn read(&self, stages: [Stage<'h>; 2], part: Wire<'h>, first: Wire<'h>, enables: Wire<'h>) -> Wire<'h> {
        let hw = first.builder();
        let [reading, holding] = stages;
        let bank_bits = (self.shape.line_bytes / self.shape.granule_bytes).ilog2();
        let offset = first.resize(bank_bits + self.shape.slots.ilog2());
        let row = first.above(offset.width()).resize(self.row_bits);
        let first_bank = offset.above(bank_bits).resize(self.shape.slots.ilog2() + 1);
        let word = |(number, bank): (u32, &Memory<'h>)| {
            let wraps = first_bank.like(number.into()).less(first_bank) & hw.bit(number + 1 < self.shape.slots);
            bank.clocked_read(reading.advances, self.address(part, wraps.mux(row + 1, row)))
        };
        let words = hw.concat((0..).zip(&self.banks).map(word));
        let offset = holding.hold("offset", reading.hold("offset", offset));
        let enables = reading.hold("enables", enables);
        // One element is cleared as it is held, which takes no LUT.
        let (words, enables) = match enables.width() {
            1 => (enables.mux(words, words.like(0)), hw.bit(true)),
            _ => (words, holding.hold("enables", enables)),
        };
        self.shape.extract(holding.hold("words", words), offset, widen(enables, self.shape.granules))
    }

    fn address(&self, part: Wire<'h>, row: Wire<'h>) -> Wire<'h> {
        part.builder().concat([row.resize(self.row_bits), part])
    }
}
