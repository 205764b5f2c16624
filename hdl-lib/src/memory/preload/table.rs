//! A small buffer that is only read, copied into RAM in bursts at the start of each launch.
//!
//! The RAM has a bank for each line of the widest window. Each port has its own read port on every bank, which
//! synthesis makes a copy, so ports never wait for each other. For single elements a word of the RAM is only a piece of
//! a line, which makes the copy slower but fills fewer block RAMs.
//!
//! **Ports.** Load [`MemoryPort`]s, each at a request a cycle, and [`Fetches`]. A pulse on `start` begins the copy, and
//! requests wait until it is complete. After that each is answered in five cycles.
//!
//! **Invariant.** Once the copy is complete, word `n` of the RAM is word `n` of the buffer's lines.
//! Nothing that these ports read is written during a launch, and no element that they enable lies beyond the copy.

use crate::memory::extent::Extent;
use crate::memory::lines::{Arrivals, BURST_BITS, Coalescing, Fetches};
use crate::memory::plumbing::{Stage, bits, count_since};
use crate::memory::spec::{Buffer, MemoryPort};
use crate::memory::window::{Shape, Window};
use crate::netlist::{Memory, Wire};
use crate::parts::Fifo;
use crate::tuning::cache::{LEAST_PRELOADED_REQUESTS, MOST_PRELOADED_WORDS, NARROWEST_WORD_BYTES};

/// Copies the first `bytes` of `buffer`, or all of it if it is shorter. Also gives whether the copy is under way.
pub fn build<'h>(buffer: &Buffer<'h>, line_bytes: u32, bytes: u32, start: Wire<'h>) -> (Fetches<'h>, Wire<'h>) {
    let hw = start.builder();
    let sweep = Extent::of_first(buffer, bytes, line_bytes).sweep(start);
    // The buffer may start as late as one element before the end of a line.
    let element_bytes = buffer.ports.iter().map(|port| port.element_bytes).max().unwrap_or(1);
    let lines = (bytes + line_bytes - element_bytes.min(line_bytes)).div_ceil(line_bytes);
    let word_bytes = match buffer.ports.iter().all(|port| port.elements == 1) {
        true => (lines * line_bytes).div_ceil(MOST_PRELOADED_WORDS).next_power_of_two(),
        false => line_bytes,
    };
    let word_bytes = word_bytes.max(element_bytes).max(NARROWEST_WORD_BYTES).min(line_bytes);
    let piece_bits = (line_bytes / word_bytes).ilog2();
    let slots = buffer.ports.iter().map(|port| Shape::of(port, word_bytes).slots).max().unwrap_or(1);
    let rows = (lines << piece_bits).div_ceil(slots).max(2);
    let row_bits = rows.next_power_of_two().ilog2();

    let arrivals = Arrivals::pending(hw, word_bytes);
    let arrived = count_since("arrived", slots.ilog2() + row_bits + 1, start, *arrivals.valid);
    let asked = count_since("asked", arrived.width() - piece_bits, start, sweep.lines.moves());
    let bank = |slot: u32| {
        let bank = hw.ram("bank", 8 * word_bytes, rows).without_collisions();
        let is_its_line = (arrived & u64::from(slots - 1)).is(slot.into());
        bank.write(*arrivals.valid & is_its_line, arrived.slice(slots.ilog2(), row_bits), *arrivals.data);
        bank
    };
    let banks = (0..slots).map(bank).collect();
    let is_copying = (sweep.is_busy | !arrived.above(piece_bits).equals(asked)).delayed_state(1);

    let table = Table { banks, row_bits, word_bytes, is_copying };
    let base = buffer.base.resize(line_bytes.ilog2()).resize(buffer.base.width());
    for port in &buffer.ports {
        hw.module(&port.name, "A load port: reads its window from the copy.", || table.serve(port, base));
    }
    let coalescing = Coalescing { quiet: !sweep.lines.valid, timeout: 1 << BURST_BITS };
    (Fetches { lines: sweep.lines, coalescing, arrivals }, is_copying)
}

struct Table<'h> {
    banks: Vec<Memory<'h>>,
    row_bits: u32,
    word_bytes: u32,
    is_copying: Wire<'h>,
}

impl<'h> Table<'h> {
    /// `base` is the buffer's place within its first line.
    fn serve(&self, port: &MemoryPort<'h>, base: Wire<'h>) {
        let hw = base.builder();
        let shape = Shape { slots: self.banks.len() as u32, ..Shape::of(port, self.word_bytes) };
        // Rows wrap, so the higher bits of an index make no difference.
        let index_bits = self.row_bits + (shape.slots * self.word_bytes / port.element_bytes).ilog2();
        let index_bits = index_bits.min(port.index_bits);
        let request = hw.concat([port.requests.data.resize(index_bits), port.requests.data.above(port.index_bits)]);
        let depth = port.in_flight.max(LEAST_PRELOADED_REQUESTS);
        let requests = Fifo::buffer("requests", depth, port.requests.with_data(request));
        let narrowed = MemoryPort { name: String::new(), index_bits, requests, ..*port };
        let (placed, window) = Window::place(&narrowed, base, shape);

        let read = Stage::new("reading", placed.valid & !self.is_copying);
        placed.ready.drive(read.advances & !self.is_copying);
        let line = |(bank, wraps): (&Memory<'h>, Wire<'h>)| {
            bank.clocked_read(read.advances, wraps.mux(window.rows[1], window.rows[0]).resize(self.row_bits))
        };
        let ring = hw.concat(self.banks.iter().zip(bits(window.wraps())).map(line));

        let response = Stage::after("responding", read.stream(ring));
        let hold = |name, wire| response.hold(name, read.hold(name, wire));
        let data =
            shape.extract(response.hold("ring", ring), hold("offset", window.offset), hold("enables", window.enables));
        port.responses.connect(response.stream(data));
    }
}
