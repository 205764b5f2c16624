//! Narrows the block caches of loads that need little data, once it is known how many instances take turns.
//!
//! A line of 128 bits takes four block RAMs however few lines there are. A cache whose RAM is one word wide takes one,
//! but the bus must wait while each line goes in word by word. That costs nothing if the load needs only a small part
//! of the bus, as when 16 work-items in turn all read the same `a[row * n + k]`.

use super::locality::Locality;
use super::{Chooser, Port};
use crate::config::tuning::memory::{
    BLOCK_RAM_DEPTH, MOST_NARROW_STREAMS, MOST_SHARERS, NARROW_AHEAD_DIVISOR, NARROW_TAGS, NARROW_WORD_BYTES,
};
use crate::dataflow::{Issue, LAUNCH, Region};
use crate::plan::Sizes;
use cranelift_entity::PrimaryMap;
use hdl_lib::memory::Blocks;

impl Chooser<'_> {
    /// The narrow form of the `blocks` that each of `loads` has to itself, if they are all slow.
    pub(super) fn narrowed(&self, blocks: Blocks, loads: &[Port], sizes: &PrimaryMap<Region, Sizes>) -> Option<Blocks> {
        let word_bytes = loads.iter().map(|(_, port)| port.element_bits / 8).fold(NARROW_WORD_BYTES, u32::max);
        let has_bus_to_spare = self.config.lanes == 1 && self.config.compute_units == 1;
        let is_narrow = loads.iter().all(|(_, port)| port.elements == 1);
        let bytes = blocks.bytes.min(BLOCK_RAM_DEPTH * word_bytes);
        let ahead = bytes / (blocks.row_lines * self.line_bytes()) / NARROW_AHEAD_DIVISOR;
        let pieces = (self.line_bytes() / word_bytes).max(1);
        (has_bus_to_spare && is_narrow && loads.iter().all(|&load| self.is_slow(load, sizes))).then_some(Blocks {
            bytes,
            tags: NARROW_TAGS,
            ahead,
            pieces,
            ..blocks
        })
    }

    /// Whether `load` needs at most a new byte a cycle, from few enough places at once.
    fn is_slow(&self, load @ (region, port): Port, sizes: &PrimaryMap<Region, Sizes>) -> bool {
        let (Some(head), Some(stride), Locality::Row) =
            (&self.flow.regions[region].head, port.stride, self.locality(load))
        else {
            return false;
        };
        let own = &sizes[region];
        let is_shared = own.contexts > 1 && self.is_same_in_next_instance(load, sizes);
        let sharers = if is_shared { own.contexts.min(MOST_SHARERS) } else { 1 };
        let cycles = u64::from(sharers * own.interval);
        let has_few_streams = is_shared || own.contexts <= MOST_NARROW_STREAMS;
        match stride.unsigned_abs() {
            // Each instance may need a line of its own.
            0 => {
                let iterations = head.constant_iterations(&self.flow.values).unwrap_or(1);
                iterations.saturating_mul(cycles) >= u64::from(MOST_SHARERS)
            }
            bytes => has_few_streams && bytes <= cycles,
        }
    }

    /// Whether successive instances of its loop read the same elements.
    fn is_same_in_next_instance(&self, (region, port): Port, sizes: &PrimaryMap<Region, Sizes>) -> bool {
        // They come from successive iterations of the first loop around it whose own instances do not take turns.
        let takes_turns = |&region: &Region| {
            region != LAUNCH && self.issue(region) == Some(Issue::Interleaved) && sizes[region].contexts > 1
        };
        let heads = self.flow.nest(region).take_while(takes_turns).flat_map(|region| &self.flow.regions[region].head);
        let dimension: usize = heads.map(|head| head.counters.len().max(1)).sum();
        matches!(self.flow.patterns[port.pattern].motions.get(dimension), Some(Some(motion)) if motion.stride.is_zero())
    }
}
