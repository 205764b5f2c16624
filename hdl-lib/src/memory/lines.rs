//! The line protocol, which the parts of the memory system speak among themselves.
//!
//! A *line* is one word of the bus. Lines are numbered from the start of the 4 KiB page in which their buffer begins:
//! no part but the AXI4 adapter needs a full address, and yet each can tell where pages end. Walks and gathered
//! stores number them from the start of a smaller block.
//!
//! ```text
//!                single lines                  bursts
//!                ── Fetches ──▶               ── Reader ──▶
//! port or cache                   bursts.rs                   axi.rs, or a card's channel
//!                ── Stores ───▶               ── Writer ──▶
//! ```
//!
//! Requests are streams, and may have to wait. Answers ([`Arrivals`], [`Acks`]) are pulses: they come in order and
//! cannot be refused, so whoever asks must have room for them.

use super::spec::MemoryPort;
use crate::netlist::{Builder, Forward, Wire};
use crate::parts::Stream;
use crate::tuning::memory::{LONGEST_TIMEOUT, SHORTEST_TIMEOUT, TIMEOUT_DIVISOR, URGENT_TIMEOUT};

/// Bits of a byte address within a page, whose end AXI4 lets no burst cross.
pub const PAGE_BITS: u32 = 12;
/// A burst has at most `1 << BURST_BITS` lines, and does not cross a multiple of that. On the widest bus such a block is
/// one page.
pub const BURST_BITS: u32 = 6;

/// When to stop waiting for lines that might join a burst.
#[derive(Clone, Copy)]
pub struct Coalescing<'h> {
    /// Nothing more is on its way.
    pub quiet: Wire<'h>,
    /// The most cycles for which a line is held back, even if more may come: a power of two.
    pub timeout: u32,
}

/// Cycles for which `port` can hold a request back, and still have most of its requests under way.
pub fn timeout(port: &MemoryPort<'_>) -> u32 {
    if port.is_urgent {
        URGENT_TIMEOUT
    } else {
        (port.in_flight / TIMEOUT_DIVISOR).clamp(SHORTEST_TIMEOUT, LONGEST_TIMEOUT)
    }
}

/// The lines that come back to a reader. If `data` is narrower than a line, each comes in pieces, the lowest first.
#[derive(Clone, Copy)]
pub struct Arrivals<'h> {
    pub valid: Forward<'h>,
    pub data: Forward<'h>,
}

impl<'h> Arrivals<'h> {
    pub fn pending(hw: &'h Builder, line_bytes: u32) -> Self {
        Self { valid: hw.forward(1), data: hw.forward(8 * line_bytes) }
    }

    pub fn drive(self, valid: Wire<'h>, data: Wire<'h>) {
        self.valid.drive(valid);
        self.data.drive(data);
    }
}

/// Reads of single lines.
#[derive(Clone, Copy)]
pub struct Fetches<'h> {
    /// Line numbers.
    pub lines: Stream<'h>,
    pub coalescing: Coalescing<'h>,
    pub arrivals: Arrivals<'h>,
}

/// Writes of single lines.
#[derive(Clone, Copy)]
pub struct Stores<'h> {
    /// Line numbers. The next three fields go with each.
    pub lines: Stream<'h>,
    pub data: Wire<'h>,
    /// One bit for each of some equal parts of `data`.
    pub strobes: Wire<'h>,
    /// Any value by which the writer wants to learn how far its writes have come.
    pub mark: Wire<'h>,
    pub coalescing: Coalescing<'h>,
    pub acks: Acks<'h>,
}

/// The acknowledgements of [`Stores`].
#[derive(Clone, Copy)]
pub struct Acks<'h> {
    /// Pulses when all lines up to the one with `mark` have taken effect.
    pub valid: Forward<'h>,
    pub mark: Forward<'h>,
    /// Every line that was taken before this cycle has had its acknowledgement.
    pub drained: Forward<'h>,
}

impl<'h> Acks<'h> {
    pub fn pending(hw: &'h Builder, mark_bits: u32) -> Self {
        Self { valid: hw.forward(1), mark: hw.forward(mark_bits), drained: hw.forward(1) }
    }

    pub fn drive(self, valid: Wire<'h>, mark: Wire<'h>, drained: Wire<'h>) {
        self.valid.drive(valid);
        self.mark.drive(mark);
        self.drained.drive(drained);
    }
}

/// Runs of consecutive lines.
#[derive(Clone, Copy)]
pub struct Bursts<'h> {
    /// The number of each burst's first line.
    pub first: Stream<'h>,
    /// How many lines follow it, in [`BURST_BITS`].
    pub more: Wire<'h>,
}

#[derive(Clone, Copy)]
pub struct Reader<'h> {
    pub bursts: Bursts<'h>,
    pub arrivals: Arrivals<'h>,
}

#[derive(Clone, Copy)]
pub struct Writer<'h> {
    /// A burst is offered only once all of its data is queued for `words`.
    pub bursts: Bursts<'h>,
    pub words: Stream<'h>,
    /// One bit for each byte of `words`.
    pub strobes: Wire<'h>,
    /// Pulses when a burst has taken effect.
    pub answered: Forward<'h>,
}

/// A [`Reader`] or a [`Writer`], and the 64-bit address of its buffer.
pub struct Client<'h, Interface> {
    pub base: Wire<'h>,
    /// Its line zero lies at `base` with so many low bits cleared.
    pub origin_bits: u32,
    pub interface: Interface,
}

impl<'h, Interface> Client<'h, Interface> {
    /// One that numbers its lines from the start of a page.
    pub fn new(base: Wire<'h>, interface: Interface) -> Self {
        Self { base, origin_bits: PAGE_BITS, interface }
    }

    /// The same buffer behind another interface.
    pub fn with<Other>(&self, interface: Other) -> Client<'h, Other> {
        Client { base: self.base, origin_bits: self.origin_bits, interface }
    }
}

/// A reader that runs far ahead of its loop, and gives way to the others.
pub struct Prefetcher<'h> {
    pub client: Client<'h, Reader<'h>>,
    /// Pulses as the last piece of each burst arrives.
    pub ends_burst: Forward<'h>,
}
