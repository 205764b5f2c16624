//! Where a request's window of elements falls among lines: the address and alignment logic of every port.
//!
//! A request is for a *window* of consecutive elements, which may start anywhere in a line and reach over several. It
//! is measured in *granules*: a granule is an element, or as much of one as fits a line.
//!
//! The window is laid on a *ring* of a few line-sized *slots*, where line `n` has slot `n % slots` and lies in *row* `n
//! / slots`. A line thus keeps its slot as the window slides, and aligning the data is one rotation of the ring.
//!
//! ```text
//! 4 slots of 4 granules, a window of 6 from granule 29:   slot 0   slot 1   slot 2   slot 3
//!                                                row 1:   . . . .  . . . .  . . . .  . a b c
//!                                                row 2:   d e f .  . . . .  . . . .  . . . .
//! ```
//!
//! **Ports.** [`Window::place`] takes a port's requests, one a cycle, and gives each one's window a cycle later. All
//! else but [`Window::held`] is combinational.
//!
//! **Invariant.** The ring has a slot for each line that a window can touch at its worst alignment. So the lines of one
//! window have different slots: those from its first slot up are in its first row, and those below are in the next.

use super::lines::PAGE_BITS;
use super::plumbing::{Stage, capture, chunks, encode, lowest_preferring, overlay, widen};
use super::spec::MemoryPort;
use crate::netlist::Wire;

/// The sizes that fix a port's alignment logic.
#[derive(Clone, Copy)]
pub struct Shape {
    /// A granule is an element, or as much of one as fits a line.
    pub granule_bytes: u32,
    /// In a window.
    pub granules: u32,
    pub line_bytes: u32,
    /// A power of two.
    pub slots: u32,
}

impl Shape {
    /// With the smallest ring that serves `port`.
    pub fn of(port: &MemoryPort<'_>, line_bytes: u32) -> Self {
        Self::new(port.element_bytes, port.elements, line_bytes)
    }

    pub fn new(element_bytes: u32, elements: u32, line_bytes: u32) -> Self {
        let granule_bytes = element_bytes.min(line_bytes);
        let granules = elements * (element_bytes / granule_bytes);
        let lines = (granules - 1).div_ceil(line_bytes / granule_bytes) + 1;
        Self { granule_bytes, granules, line_bytes, slots: lines.next_power_of_two() }
    }

    fn granules_per_line(self) -> u32 {
        self.line_bytes / self.granule_bytes
    }

    fn ring_granules(self) -> u32 {
        self.slots * self.granules_per_line()
    }

    /// Input alignment: the window at `offset` in `ring`, with zero for each granule that is not enabled.
    pub fn extract<'h>(self, ring: Wire<'h>, offset: Wire<'h>, enables: Wire<'h>) -> Wire<'h> {
        let granule_bits = 8 * self.granule_bytes;
        let mut kept = ring.builder().concat([ring, ring.slice(0, (self.granules - 1) * granule_bits)]);
        for digit in (0..offset.width()).rev() {
            let width = (self.granules + (1 << digit) - 1) * granule_bits;
            kept = offset.bit(digit).mux(kept.slice(granule_bits << digit, width), kept.slice(0, width));
        }
        overlay(enables, kept, kept.like(0))
    }
}

/// One request, placed on the ring.
#[derive(Clone, Copy)]
pub struct Window<'h> {
    pub shape: Shape,
    /// The place of its first granule in the ring.
    pub offset: Wire<'h>,
    /// The row of its first granule, and the row after that.
    pub rows: [Wire<'h>; 2],
    /// One bit for each granule.
    pub enables: Wire<'h>,
    /// What follows the enables in the request.
    pub payload: Wire<'h>,
}

impl<'h> Window<'h> {
    /// Takes the requests of `port`, whose buffer is at `base`, and gives their windows one cycle later.
    pub fn place(port: &MemoryPort<'h>, base: Wire<'h>, shape: Shape) -> (Stage<'h>, Self) {
        let hw = base.builder();
        let request = port.requests.data;
        let index = request.slice(0, port.index_bits);
        let enables = request.slice(port.index_bits, port.elements);
        let parts = shape.granules / port.elements;
        let scaled = hw.concat([hw.constant(0, parts.ilog2()), index]);
        let skew = base.slice(0, PAGE_BITS).above(shape.granule_bytes.ilog2());
        let ring_bits = shape.ring_granules().ilog2();
        let width = scaled.width().max(skew.width()).max(ring_bits) + 1;
        // The index is that of the last element, so the first may be disabled and lie before the page. Its number then
        // wraps round to the highest row, and the row after that is row 0, as it should be.
        let behind = u64::from(shape.granules - parts);
        let origin_bits = skew.width().max(ring_bits) + 2;
        let origin = |ahead: u32| match u64::from(ahead).checked_sub(behind) {
            Some(distance) => (skew.resize(origin_bits) + distance).resize(width),
            None => (skew.resize(origin_bits) - behind).resize_signed(width),
        };
        let [first, beyond] = [0, shape.ring_granules()].map(|ahead| scaled.resize(width) + origin(ahead));

        let stage = Stage::after("placed", port.requests);
        // An unknown offset would spread into the masks that steer the handshakes.
        let offset = enables.any_set().mux(first.resize(ring_bits), hw.constant(0, ring_bits));
        let window = Self {
            shape,
            offset: stage.hold("offset", offset),
            rows: [first, beyond].map(|granule| stage.hold("row", granule.above(ring_bits))),
            enables: stage.hold("enables", widen(enables, shape.granules)),
            payload: stage.hold("payload", request.above(port.index_bits + port.elements)),
        };
        (stage, window)
    }

    /// The window that `stage` took last. One with nothing enabled has an arbitrary index, so it keeps the
    /// offset and the rows of the window before it.
    pub fn held(self, stage: Stage<'h>, offered: Wire<'h>) -> Self {
        let moves_on = stage.advances & offered & self.enables.any_set();
        let offset = self.offset.builder().state("offset", self.offset.width(), 0);
        Self {
            shape: self.shape,
            offset: offset.set_when(moves_on, self.offset),
            rows: self.rows.map(|row| capture("row", moves_on, row)),
            enables: stage.hold("enables", self.enables),
            payload: stage.hold("payload", self.payload),
        }
    }

    /// The enables at their places in the ring.
    pub fn strobes(self) -> Wire<'h> {
        let ring = self.shape.ring_granules();
        let shifted = self.enables.resize(ring + self.shape.granules - 1) << self.offset;
        shifted.resize(ring) | shifted.above(ring).resize(ring)
    }

    /// One bit for each slot: it holds an enabled granule.
    pub fn needs(self) -> Wire<'h> {
        match self.shape.slots {
            1 => self.enables.any_set(),
            slots => self.offset.builder().concat(chunks(self.strobes(), slots).into_iter().map(Wire::any_set)),
        }
    }

    /// One bit for each slot: its line is in the second row.
    pub fn wraps(self) -> Wire<'h> {
        let all = !self.offset.builder().constant(0, self.shape.slots);
        !(all << self.offset.above(self.shape.granules_per_line().ilog2()))
    }

    /// One bit for each slot: it stands for the same line as in `other`.
    pub fn shares_with(self, other: Self) -> Wire<'h> {
        let (wraps, other_wraps) = (self.wraps(), other.wraps());
        let where_equal = |row: Wire<'h>, other_row, slots: Wire<'h>| row.equals(other_row).mux(slots, slots.like(0));
        where_equal(self.rows[0], other.rows[0], !(wraps ^ other_wraps))
            | where_equal(self.rows[0], other.rows[1], !wraps & other_wraps)
            | where_equal(self.rows[1], other.rows[0], wraps & !other_wraps)
    }

    /// The one of `slots` with the lowest address.
    pub fn first_of(self, slots: Wire<'h>) -> Wire<'h> {
        lowest_preferring(slots, !self.wraps())
    }

    /// The number of the line in `slot`, which has one bit set.
    pub fn line(self, slot: Wire<'h>) -> Wire<'h> {
        let row = (slot & self.wraps()).any_set().mux(self.rows[1], self.rows[0]);
        slot.builder().concat([encode(slot), row])
    }

    /// The bit of the slot that stands for `line`, if any does.
    pub fn slot_of(self, line: Wire<'h>) -> Wire<'h> {
        let wraps = self.wraps();
        let slot_bits = self.shape.slots.ilog2();
        let slot = wraps.like(1) << line.resize(slot_bits);
        let row = line >> slot_bits;
        let [in_first, in_second] = self.rows.map(|own| own.equals(row.resize(own.width())).mux(slot, slot.like(0)));
        (in_first & !wraps) | (in_second & wraps)
    }

    /// Output alignment: for each slot, the payload's granules at their places in its line. Other granules are
    /// arbitrary.
    pub fn aligned_payload(self) -> Vec<Wire<'h>> {
        // The payload repeats around the ring, so it need only be rotated within its own length, rounded up to a
        // power of two.
        let hw = self.offset.builder();
        let granule_bits = 8 * self.shape.granule_bytes;
        let period = self.shape.granules.next_power_of_two();
        let turn = |turned: Wire<'h>, digit: u32| {
            let stays = turned.width() - (granule_bits << digit);
            self.offset.bit(digit).mux(hw.concat([turned.above(stays), turned.resize(stays)]), turned)
        };
        let turned = (0..period.ilog2()).fold(self.payload.resize(period * granule_bits), turn);
        let line_bits = 8 * self.shape.line_bytes;
        let repeated = hw.concat((0..line_bits.div_ceil(turned.width())).map(|_| turned));
        let lines = chunks(repeated, repeated.width() / line_bits);
        lines.into_iter().cycle().take(self.shape.slots as usize).collect()
    }
}
