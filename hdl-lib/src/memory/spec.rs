//! What a design asks of its memory system.

use super::gather::Gather;
use super::lines::BURST_BITS;
use super::walk::Walk;
use crate::arith::Atomic;
use crate::netlist::Wire;
use crate::parts::{Outlet, Stream};
use crate::tuning::memory::READS_IN_FLIGHT;

/// The AXI4 masters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bus {
    /// The width of each: a power of two from 32 to 512.
    pub bits: u32,
    /// How many: `m_axi_gmem_*`, `m_axi_gmem1_*` and so on. Each has its ports even if no buffer uses it.
    pub masters: u32,
    pub limits: Limits,
    /// The cycles from a read's address to its first beat that parts are sized for. Any other is as correct.
    pub latency: u32,
}

/// What the port behind a master can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// From 16 to 64. Higher bits of a buffer's address are ignored.
    pub address_bits: u32,
    /// From 1 up.
    pub burst_beats: u32,
    /// Read bursts, from their address to their last beat: from 1 up.
    pub reads_in_flight: u32,
}

impl Limits {
    /// The most that a master ever uses.
    pub const WIDEST: Self = Self { address_bits: 64, burst_beats: 1 << BURST_BITS, reads_in_flight: READS_IN_FLIGHT };

    /// What an AXI3 port takes too.
    pub const DEFAULT: Self = Self { burst_beats: 16, ..Self::WIDEST };

    /// What a master uses of these limits: it counts in powers of two.
    #[must_use]
    pub fn used(self) -> Self {
        let within = |limit: u32, most: u32| 1 << limit.min(most).ilog2();
        Self {
            burst_beats: within(self.burst_beats, Self::WIDEST.burst_beats),
            reads_in_flight: within(self.reads_in_flight, Self::WIDEST.reads_in_flight),
            ..self
        }
    }
}

/// One array in external memory, and every place that accesses it.
pub struct Buffer<'h> {
    pub name: String,
    /// The 64-bit byte address, steady for a launch. It and the length are multiples of every port's element.
    pub base: Wire<'h>,
    /// The length in bytes, steady for a launch.
    pub bytes: Wire<'h>,
    /// Which of the [`Bus`]'s masters reaches it.
    pub master: u32,
    pub service: Service,
    pub ports: Vec<MemoryPort<'h>>,
    /// The loads that have address generators. They pass the service by, so it may not be an ordering point.
    pub walks: Vec<Walk<'h>>,
    /// The stores that step through it. They pass the service by too.
    pub gathers: Vec<Gather<'h>>,
}

/// What lies between a buffer's ports and the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// Each port has its own request generator. No atomics.
    Streamed,
    /// Each port is a load that makes one request in a launch, and keeps its elements in registers.
    Once,
    /// The first `bytes` are copied into RAM at the start of a launch. All ports are loads, and read nothing beyond.
    Preloaded { bytes: u32 },
    /// The load ports are dealt to `copies` block caches, and those of one cache get a new row a cycle among them.
    /// Stores are streamed past the caches, so no load may follow them. No atomics.
    BlockCached { blocks: Blocks, copies: u32 },
    /// As `BlockCached`, for loads that need several new lines in a cycle. They share a cache of `bytes`, a power of
    /// two, with a tag for each line. Each has a copy of the data to itself if there are that many `copies`. Otherwise
    /// they take turns, for the lines that they do not hold yet. Misses go to the bus, or through a cache of `blocks`.
    Cached { bytes: u32, copies: u32, blocks: Option<Blocks> },
    /// The ports share an ordering point: a write-back cache of `bytes`, where stores complete and atomics run. A
    /// buffer of at most `preloaded` bytes is fetched whole at the start of a launch, and written back in order. If
    /// that is zero, a miss on the first line of a block of `block_lines` fetches all of it.
    Ordered { bytes: u32, preloaded: u32, block_lines: u32 },
    /// An ordering point of `bytes` that keeps and moves single elements, not lines. Each port accesses one, and all
    /// have the same size.
    Scattered { bytes: u32 },
    /// An ordering point for ports that all access the buffer's first element and no other.
    Register,
}

impl Service {
    /// Whether all accesses meet on the chip, and stores reach memory only later.
    pub fn is_ordering_point(self) -> bool {
        matches!(self, Self::Ordered { .. } | Self::Scattered { .. } | Self::Register)
    }
}

/// The sizes of a block cache. All are powers of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    pub bytes: u32,
    /// A miss fetches an aligned block of so many lines, where that pays.
    pub block_lines: u32,
    /// A lookup gives an aligned *row* of so many lines.
    pub row_lines: u32,
    /// Each is for a block, or for a row that was fetched alone.
    pub tags: u32,
    /// About so many rows may be on their way. So much of the cache is lost to hits.
    pub ahead: u32,
    /// A line arrives in so many pieces, and holds the bus up for as many cycles. The RAM of a cache with one port for
    /// single elements is only as wide as a piece or an element.
    pub pieces: u32,
}

/// One access in a datapath, to a window of consecutive elements.
///
/// Each request gets one response, in order. Requests on one port take effect in order. A request that is made after
/// a response was given, on any port of the buffer, takes effect after the request that it answered.
#[derive(Clone)]
pub struct MemoryPort<'h> {
    pub name: String,
    pub kind: PortKind,
    /// 1, 2, 4 or 8.
    pub element_bytes: u32,
    /// The window's length, from 1 up. It may be wider than the bus, and is aligned only to an element.
    pub elements: u32,
    pub index_bits: u32,
    /// How many requests the port takes, at the least, before it needs a response to leave: a power of two.
    pub in_flight: u32,
    /// A loop waits on its responses, so low latency is worth more than long bursts.
    pub is_urgent: bool,
    /// From bit 0 up: the index of the window's *last* element; an enable bit for each element, lowest address first;
    /// then what `kind` says. A disabled element may lie outside the buffer, and its bus word is not touched for it.
    /// With none enabled, the index and the data are arbitrary, and may be X in a four-state simulator.
    pub requests: Stream<'h>,
    pub responses: Outlet<'h>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortKind {
    /// The response holds the elements, with zero for a disabled one. Unless `follows_stores`, nothing that it reads
    /// was stored in this launch, so it may keep lines for as long as it likes.
    Load { follows_stores: bool },
    /// The request ends with the elements. The response is empty.
    Store,
    /// One element. The request ends with the operands; the response is the old value, or zero if disabled.
    Atomic(Atomic),
}
