//! The kind and the size of each cache and preload, and the length of its blocks.
//!
//! A block's length is only the most that a miss fetches: the hardware falls back to single lines where blocks go
//! unused. So a wrong guess here costs little time, and never a wrong result. Only a preload relies on its bound.

use super::{Chooser, Reason};
use crate::config::tuning::memory::{
    CACHES_PER_LOOP, GATHER_BLOCK_LINES, LEAST_BLOCK_CACHE_LINES, MOST_PRELOADED_LINES, RAGGED_ROWS_LINES,
    ROW_BLOCK_LINES, SMALLEST_CACHE_BYTES, SPARE_LINES, WRITE_BACK_DIVISOR,
};
use crate::dataflow::{Action, BufferAccess, Issue, LAUNCH, NodeKind, Obstacle, Region, Route};
use crate::ir::MemoryKind;
use hdl_lib::memory::Service;

/// Where an access goes from one iteration to the next, from the nearest to the farthest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Locality {
    /// It skips no line.
    Row,
    /// It has no stride, but follows from the counters alone. Such an index mostly stays close to the last one.
    Unknown,
    /// Its stride is long, or known only at the launch.
    Column,
    Gather,
}

impl Chooser<'_> {
    fn line_bytes(&self) -> u32 {
        self.config.bus_bits / 8
    }

    /// How many bytes from the start of their buffer `ports` can touch.
    fn reach(&self, ports: &[(Region, BufferAccess)]) -> u64 {
        let by_indices = ports.iter().map(|(_, port)| port.reach).fold(1, u64::max);
        let MemoryKind::Buffer(param) = self.flow.memories[ports[0].1.memory].kind else { return by_indices };
        self.flow.signature.params[param].fixed_bytes().map_or(by_indices, |bytes| bytes.clamp(1, by_indices))
    }

    /// A card's data arrives piecemeal, so there nothing is read before a load asks for it.
    fn may_read_ahead(&self) -> bool {
        self.config.on_card.card.is_none()
    }

    fn most_preloaded_bytes(&self) -> u32 {
        (MOST_PRELOADED_LINES * self.line_bytes()).min(self.config.cache_bytes)
    }

    /// The reach of `ports`, if each can have a copy of that much.
    pub(super) fn preloaded_bytes(&self, ports: &[(Region, BufferAccess)]) -> Option<u32> {
        let share = (CACHES_PER_LOOP * self.config.cache_bytes / ports.len() as u32).max(SMALLEST_CACHE_BYTES);
        let bytes = u32::try_from(self.reach(ports)).ok()?;
        (self.may_read_ahead() && bytes <= share.min(self.most_preloaded_bytes())).then_some(bytes)
    }

    pub(super) fn ordering_point(&self, ports: &[(Region, BufferAccess)]) -> (Service, Reason) {
        let line_bytes = u64::from(self.line_bytes());
        let reach = self.reach(ports);
        let largest = (self.config.cache_bytes / WRITE_BACK_DIVISOR).max(SMALLEST_CACHE_BYTES);
        let lines = reach.min(largest.into()).div_ceil(line_bytes);
        let bytes = largest.min(((lines + lines / 4 + SPARE_LINES).next_power_of_two() * line_bytes) as u32);

        // Lines that are first touched in order make bursts as they are.
        let most = bytes.min(self.most_preloaded_bytes());
        let mut readers = ports.iter().filter(|(_, port)| port.action != Action::Write);
        let gains = self.may_read_ahead()
            && readers.any(|&port| reach <= u64::from(most) || self.locality(port) == Locality::Gather);
        let reason = match ports.iter().any(|(_, port)| matches!(port.action, Action::Update(_))) {
            true => "Its atomics need one place on the chip.",
            false => "A loop waits for its own stores to it.",
        };
        let mut repeated = ports.iter().filter(|&&(region, port)| region != LAUNCH && port.action != Action::Write);
        let has_blocks = self.may_read_ahead()
            && bytes >= LEAST_BLOCK_CACHE_LINES * self.line_bytes()
            && repeated.clone().next().is_some()
            && repeated.all(|&port| self.goes_far_forward(port));
        let (preloaded, block_lines) = match (gains, has_blocks) {
            (true, _) => (most, 1),
            (false, true) => (0, self.block_lines(ROW_BLOCK_LINES)),
            (false, false) => (0, 1),
        };
        (Service::Ordered { bytes, preloaded, block_lines }, reason)
    }

    /// Whether `port` moves forward along a row that may be longer than a block.
    fn goes_far_forward(&self, (region, port): (Region, BufferAccess)) -> bool {
        let head = self.flow.regions[region].head.as_ref();
        let iterations = head.and_then(|head| head.constant_iterations(&self.flow.values)).unwrap_or(u64::MAX);
        let stride = port.stride.unwrap_or(0).max(0).unsigned_abs();
        stride <= u64::from(self.span(&port))
            && stride.saturating_mul(iterations) > u64::from(ROW_BLOCK_LINES * self.line_bytes())
    }

    pub(super) fn read_cache(&self, loads: &[(Region, BufferAccess)]) -> (Service, Reason) {
        let bytes = self.cache_bytes(loads);
        let copies = self.copies(loads);
        let cached =
            |lines, ring_bytes| Service::Cached { bytes, copies, block_lines: self.block_lines(lines), ring_bytes };
        let in_lines = cached(1, 0);
        let in_rows = cached(ROW_BLOCK_LINES, self.least_block_cache());
        if !self.may_read_ahead() {
            return (in_lines, "Its loads may meet a word again, and a card cannot read ahead of them.");
        }
        if !self.fetches_blocks(loads) {
            return (
                in_lines,
                "Its loads may meet a word again, and its cache or the bursts are too small for blocks.",
            );
        }
        let repeated = loads.iter().filter(|&&(region, _)| region != LAUNCH);
        match repeated.map(|&load| self.locality(load)).max().unwrap_or(Locality::Row) {
            Locality::Row => {
                let is_ragged = loads.iter().all(|(_, port)| port.route == Route::OnDemand(Obstacle::Ragged));
                let bytes = if is_ragged { bytes.min(RAGGED_ROWS_LINES * self.line_bytes()) } else { bytes };
                let alone = Service::BlockCached { bytes, block_lines: self.block_lines(ROW_BLOCK_LINES) };
                // A window may need two lines in a cycle.
                let is_narrow = copies == 1 && (loads.len() > 1 || loads[0].1.elements == 1);
                (if is_narrow { alone } else { in_rows }, "Its loads move along rows, but are not walks.")
            }
            Locality::Unknown => (in_rows, "Its indices have no fixed stride, as when they are clamped."),
            Locality::Column => (in_lines, "It is read down columns, so the rest of a block would be wanted too late."),
            // The lines of a block are asked for far apart in time, so the ring must be able to hold the whole table.
            Locality::Gather => (cached(GATHER_BLOCK_LINES, bytes), "Its indices depend on data."),
        }
    }

    fn locality(&self, (region, port): (Region, BufferAccess)) -> Locality {
        match (port.stride, &self.flow.patterns[port.pattern].motions[..]) {
            (Some(stride), _) if stride.unsigned_abs() <= u64::from(self.span(&port)) => Locality::Row,
            (Some(_), _) | (_, [Some(_), ..]) => Locality::Column,
            _ if self.gathers.contains(&(region, port.memory)) => Locality::Gather,
            _ => Locality::Unknown,
        }
    }

    /// The bytes by which `port` can move without skipping a line.
    fn span(&self, port: &BufferAccess) -> u32 {
        self.line_bytes().max(port.elements * port.element_bits / 8)
    }

    /// The size of a read cache for `loads`, before it shares with others.
    fn cache_bytes(&self, loads: &[(Region, BufferAccess)]) -> u32 {
        (self.reach(loads).min(self.config.cache_bytes.into()) as u32).next_power_of_two()
    }

    pub(super) fn least_block_cache(&self) -> u32 {
        LEAST_BLOCK_CACHE_LINES * self.line_bytes()
    }

    pub(super) fn block_lines(&self, wanted: u32) -> u32 {
        wanted.min(self.config.limits.used().burst_beats)
    }

    pub(super) fn fetches_blocks(&self, loads: &[(Region, BufferAccess)]) -> bool {
        self.may_read_ahead()
            && self.config.limits.burst_beats > 1
            && self.cache_bytes(loads) >= self.least_block_cache()
    }

    /// Whether `loads` are one that steps through the buffer in a loop whose exit depends on data. The loop must have
    /// other accesses: by itself it stays in one row of a DRAM, where short bursts cost little.
    pub(super) fn is_scan(&self, loads: &[(Region, BufferAccess)]) -> bool {
        let &[(region, port)] = loads else { return false };
        let mut accesses =
            self.flow.regions[region].nodes.iter().filter(|node| matches!(node.kind, NodeKind::Buffer(_)));
        matches!(self.issue(region), Some(Issue::Speculative | Issue::Stepwise))
            && port.elements == 1
            && port.stride != Some(0)
            && accesses.nth(1).is_some()
    }

    pub(super) fn issue(&self, region: Region) -> Option<Issue> {
        self.flow.regions[region].head.as_ref().map(|head| head.issue)
    }
}
