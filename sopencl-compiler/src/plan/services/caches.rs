//! The sizes of preloads and of ordering points. Only a preload and a register rely on the reach of their accesses.

use super::locality::Locality;
use super::{Chooser, Port, Reason};
use crate::config::tuning::memory::{
    BLOCK_RAM_DEPTH, CACHES_PER_LOOP, MOST_PRELOADED_LINES, REUSED_BYTES, ROW_BLOCK_LINES, SMALLEST_CACHE_BYTES,
    SPARE_LINES, USUAL_LINE_BYTES, WRITE_BACK_DIVISOR,
};
use crate::dataflow::{Action, LAUNCH};
use hdl_lib::memory::Service;

impl Chooser<'_> {
    /// A card's data arrives piecemeal, so there nothing is read before a load asks for it.
    pub(super) fn may_read_ahead(&self) -> bool {
        self.config.on_card.card.is_none()
    }

    fn most_preloaded_bytes(&self) -> u32 {
        (MOST_PRELOADED_LINES * self.line_bytes().max(USUAL_LINE_BYTES)).min(self.config.cache_bytes)
    }

    /// The reach of `ports`, if each can have a copy of that much.
    pub(super) fn preloaded_bytes(&self, ports: &[Port]) -> Option<u32> {
        let share = (CACHES_PER_LOOP * self.config.cache_bytes / ports.len() as u32).max(SMALLEST_CACHE_BYTES);
        let bytes = u32::try_from(self.reach(ports)).ok()?;
        (self.may_read_ahead() && bytes <= share.min(self.most_preloaded_bytes())).then_some(bytes)
    }

    pub(super) fn ordering_point(&self, ports: &[Port]) -> (Service, Reason) {
        let reason = match ports.iter().any(|(_, port)| matches!(port.action, Action::Update(_))) {
            true => "Its atomics need one place on the chip.",
            false => "A loop waits for its own stores to it.",
        };
        let reach = self.reach(ports);
        if ports.iter().all(|(_, port)| port.elements == 1 && u64::from(port.element_bits / 8) == reach) {
            return (Service::Register, reason);
        }
        let line_bytes = u64::from(self.line_bytes());
        let largest = (self.config.cache_bytes / WRITE_BACK_DIVISOR).max(SMALLEST_CACHE_BYTES);
        // Where nothing bounds the index, the buffer may well be a few bins that are fetched whole.
        if self.is_scattered(ports) && (u64::from(largest) + 1..u32::MAX.into()).contains(&reach) {
            return (Service::Scattered { bytes: largest.min(BLOCK_RAM_DEPTH * ports[0].1.element_bits / 8) }, reason);
        }
        let lines = reach.min(largest.into()).div_ceil(line_bytes);
        let bytes = largest.min(((lines + lines / 4 + SPARE_LINES).next_power_of_two() * line_bytes) as u32);

        // Lines that are first touched in order make bursts as they are.
        let most = bytes.min(self.most_preloaded_bytes());
        let mut readers = ports.iter().filter(|(_, port)| port.action != Action::Write);
        let gains = self.may_read_ahead()
            && readers.any(|&port| reach <= u64::from(most) || self.locality(port) == Locality::Gather);
        let mut repeated = ports.iter().filter(|&&(region, port)| region != LAUNCH && port.action != Action::Write);
        let has_blocks = self.may_read_ahead()
            && bytes >= BLOCK_RAM_DEPTH * self.line_bytes()
            && repeated.clone().next().is_some()
            && repeated.all(|&port| self.goes_far_forward(port));
        let (preloaded, block_lines) = match (gains, has_blocks) {
            (true, _) => (most, 1),
            (false, true) => (0, self.block_lines(ROW_BLOCK_LINES)),
            (false, false) => (0, 1),
        };
        (Service::Ordered { bytes, preloaded, block_lines }, reason)
    }

    /// Whether `ports` each take one element, at places that data decides, and no set size hints at more reuse.
    fn is_scattered(&self, ports: &[Port]) -> bool {
        let is_alike = |&(_, port): &Port| port.elements == 1 && port.element_bits == ports[0].1.element_bits;
        let mut repeated = ports.iter().filter(|&&(region, _)| region != LAUNCH);
        self.may_read_ahead()
            && !self.is_cache_enlarged()
            && ports.iter().all(is_alike)
            && repeated.all(|&port| self.locality(port) == Locality::Gather)
    }

    /// Whether `cache_bytes` was set, and to more than any pattern gets unasked.
    pub(super) fn is_cache_enlarged(&self) -> bool {
        self.config.is_cache_sized && self.config.cache_bytes > REUSED_BYTES
    }

    /// Whether `port` moves forward along a row that may be longer than a block.
    fn goes_far_forward(&self, (region, port): Port) -> bool {
        let head = self.flow.regions[region].head.as_ref();
        let iterations = head.and_then(|head| head.constant_iterations(&self.flow.values)).unwrap_or(u64::MAX);
        let stride = port.stride.unwrap_or(0).max(0).unsigned_abs();
        stride <= u64::from(self.span(&port))
            && stride.saturating_mul(iterations) > u64::from(ROW_BLOCK_LINES * self.line_bytes())
    }

    pub(super) fn block_lines(&self, wanted: u32) -> u32 {
        wanted.min(self.config.limits.used().burst_beats)
    }
}
