//! The kind and the size of each read cache, and the length of its blocks.
//!
//! A block cache is the smaller kind by far, but looks up only one row a cycle. So this adds up how many new rows the
//! loads need, and takes the narrowest row at which one cache keeps up. Failing that, a few narrow loads each get a
//! cache of their own. Only what is left gets the cache with a port for each load.
//!
//! A block's length is only the most that a miss fetches: the hardware falls back to single rows where blocks go unused.
//! So a wrong guess here costs time, and never a wrong result.

use super::locality::Locality;
use super::{Chooser, Port, Reason};
use crate::config::tuning::memory::{
    BLOCK_RAM_DEPTH, FEW_STREAMS_TAGS, GATHER_BLOCK_LINES, LATENCIES_AHEAD, MOST_SEPARATE_CACHES, RAGGED_ROWS_LINES,
    REUSED_BYTES, ROW_BLOCK_LINES, SCAN_BLOCK_LINES, STREAMED_BYTES, USUAL_LINE_BYTES, WIDEST_ROW_BYTES,
};
use crate::config::tuning::queues::COLUMN_CONTEXTS;
use crate::config::tuning::tile::STRIP_BYTES;
use crate::dataflow::{Issue, LAUNCH, NodeKind, Obstacle, Route};
use hdl_lib::memory::{Blocks, Service};

impl Chooser<'_> {
    pub(super) fn read_cache(&self, loads: &[Port]) -> (Service, Reason) {
        if !self.may_read_ahead() {
            let bytes = self.within_reach(self.config.cache_bytes, loads);
            let reason = "Its loads may meet a word again, and a card cannot read ahead of them.";
            return (Service::Cached { bytes, copies: self.copies(loads), blocks: None }, reason);
        }
        let repeated = loads.iter().filter(|&&(region, _)| region != LAUNCH);
        let locality = repeated.map(|&load| self.locality(load)).max().unwrap_or(Locality::Row);
        let (block_lines, reason) = match locality {
            Locality::Row => (ROW_BLOCK_LINES, "Its loads move along rows, but are not walks."),
            Locality::Unknown => (ROW_BLOCK_LINES, "Its indices have no fixed stride, as when they are clamped."),
            Locality::Column => (self.column_lines(loads), "It is read down columns, so its blocks are short."),
            Locality::Gather => (GATHER_BLOCK_LINES, "Its indices depend on data."),
        };
        let wanted = self.wanted_bytes(loads, locality);
        // Of a table that does not fit, a cache with a place for each line keeps about twice as much.
        let keeps_lines =
            locality == Locality::Gather && self.is_cache_enlarged() && self.reach(loads) > u64::from(wanted);
        // Lanes that gather, or read neighbouring ragged rows, want the same lines. Separate caches would each fetch
        // them.
        let is_ragged = loads.iter().all(|(_, port)| port.route == Route::OnDemand(Obstacle::Ragged));
        let overlap = self.config.lanes > 1 && (locality == Locality::Gather || is_ragged);
        let suits = |&(_, copies): &(u32, u32)| !(keeps_lines || overlap && copies > 1);
        let Some((row_lines, copies)) = self.rows_and_copies(loads).filter(suits) else {
            let bytes = self.within_reach(wanted, loads);
            // A gather's lines are asked for far apart in time, so its ring must be able to hold the whole table.
            let ring_bytes = if locality == Locality::Gather { bytes } else { 0 };
            let has_blocks = locality != Locality::Column && self.fetches_blocks(loads);
            let blocks = has_blocks.then(|| self.blocks(ring_bytes, block_lines, 1));
            return (Service::Cached { bytes, copies: self.copies(loads), blocks }, reason);
        };
        let mut blocks = self.blocks(self.within_reach(wanted, loads), block_lines, row_lines);
        let is_alone = loads.len() == copies as usize && loads.iter().all(|(_, port)| port.elements == 1);
        if is_alone && locality != Locality::Gather {
            blocks = self.with_usual_rows(blocks);
        }
        let row_lines = blocks.row_lines;
        let rows = blocks.bytes / (row_lines * self.line_bytes());
        // Loads that use a line for several cycles need fewer on their way, which leaves more room for rows in turn.
        let bytes: u32 = loads.iter().map(|(_, port)| self.window_bytes(port)).sum();
        let takes_turns = loads.iter().any(|&(region, _)| self.issue(region) == Some(Issue::Interleaved));
        if takes_turns
            && locality == Locality::Row
            && rows <= BLOCK_RAM_DEPTH
            && 2 * bytes <= row_lines * self.line_bytes()
        {
            blocks.ahead /= 2;
        }
        match locality {
            Locality::Gather => blocks.tags = blocks.tags.max(rows.min(blocks.bytes / USUAL_LINE_BYTES)),
            Locality::Row | Locality::Unknown if !takes_turns && rows <= BLOCK_RAM_DEPTH => {
                blocks.tags = FEW_STREAMS_TAGS
            }
            _ => {}
        }
        (Service::BlockCached { blocks, copies }, reason)
    }

    /// The cache of a load that [`Self::is_scan`].
    pub(super) fn scan_cache(&self) -> Service {
        Service::BlockCached { blocks: self.blocks(0, SCAN_BLOCK_LINES, 1), copies: 1 }
    }

    /// A block cache of `bytes`, or of as many more as its block RAMs have anyway.
    fn blocks(&self, bytes: u32, block_lines: u32, row_lines: u32) -> Blocks {
        let row_bytes = row_lines * self.line_bytes();
        let bytes = bytes.max(BLOCK_RAM_DEPTH * row_bytes).min(self.config.cache_bytes);
        let tags = (bytes / row_bytes.max(USUAL_LINE_BYTES) / 2).max(BLOCK_RAM_DEPTH);
        let ahead = (LATENCIES_AHEAD * self.config.memory_latency).next_power_of_two();
        Blocks { bytes, block_lines: self.block_lines(block_lines.max(row_lines)), row_lines, tags, ahead, pieces: 1 }
    }

    /// On a narrow bus, rows of several lines. Shorter ones would need longer tags, and so a larger cache.
    fn with_usual_rows(&self, blocks: Blocks) -> Blocks {
        let row_lines = (USUAL_LINE_BYTES / self.line_bytes()).min(blocks.block_lines).max(blocks.row_lines);
        Blocks { row_lines, ahead: blocks.ahead * blocks.row_lines / row_lines, ..blocks }
    }

    /// What the pattern of `loads` has use for. A size that the user has set says that there is more reuse than shows.
    fn wanted_bytes(&self, loads: &[Port], locality: Locality) -> u32 {
        let is_ragged = loads.iter().all(|(_, port)| port.route == Route::OnDemand(Obstacle::Ragged));
        let wanted = match locality {
            Locality::Row if is_ragged && self.config.is_cache_sized => RAGGED_ROWS_LINES * self.line_bytes(),
            _ if self.config.is_cache_sized => self.config.cache_bytes,
            Locality::Gather => self.config.cache_bytes,
            Locality::Column if loads.iter().any(|&load| self.comes_back(load)) => REUSED_BYTES * self.config.lanes,
            _ => STREAMED_BYTES * self.config.lanes,
        };
        wanted.min(self.config.cache_bytes)
    }

    fn within_reach(&self, bytes: u32, loads: &[Port]) -> u32 {
        (self.reach(loads).min(bytes.into()) as u32).next_power_of_two()
    }

    /// The lines of a matrix's row that the work-items which take turns want together.
    fn column_lines(&self, loads: &[Port]) -> u32 {
        let bytes = |&(region, port): &Port| match &self.flow.regions[region].head {
            Some(head) if head.shares_bursts => COLUMN_CONTEXTS * self.window_bytes(&port),
            _ => STRIP_BYTES as u32,
        };
        let lines = loads.iter().map(bytes).fold(1, u32::max).div_ceil(self.line_bytes());
        lines.next_power_of_two().min(ROW_BLOCK_LINES)
    }

    /// The lines of a row, and the number of block caches, with which `loads` keep up.
    fn rows_and_copies(&self, loads: &[Port]) -> Option<(u32, u32)> {
        // A load in an outer loop takes one turn for a whole run of the inner one.
        let is_busy = |&&(region, _): &&Port| region != LAUNCH && self.flow.regions[region].is_innermost();
        let busy: Vec<Port> = loads.iter().filter(is_busy).copied().collect();
        if let Some(row_lines) = self.narrowest_row(&busy) {
            return Some((row_lines, 1));
        }
        // Separate caches fetch the same lines, so the bus must be able to feed them all.
        let bytes: u32 = loads.iter().map(|(_, port)| self.window_bytes(port)).sum();
        if loads.len() > MOST_SEPARATE_CACHES || bytes > self.line_bytes().max(USUAL_LINE_BYTES) {
            return None;
        }
        let row_lines = loads.iter().try_fold(1, |widest, &load| Some(self.narrowest_row(&[load])?.max(widest)))?;
        Some((row_lines, loads.len() as u32))
    }

    /// The fewest lines of a row at which `loads` together need no more than a new row a cycle.
    fn narrowest_row(&self, loads: &[Port]) -> Option<u32> {
        let most = self.block_lines((WIDEST_ROW_BYTES / self.line_bytes()).max(1));
        (0..=most.ilog2()).map(|power| 1 << power).find(|lines| {
            let row_bytes = lines * self.line_bytes();
            let demand: u64 = loads.iter().map(|&load| self.new_bytes(load, row_bytes)).sum();
            let supply = u64::from(row_bytes * self.config.target_ii);
            // Loads that take turns need some to spare, for the ends of their runs.
            demand < supply || demand == supply && (loads.len() == 1 || self.config.target_ii > 1)
        })
    }

    /// How many copies of a cache's data its ports need. Ports that take a new line only every few cycles can share one.
    fn copies(&self, ports: &[Port]) -> u32 {
        let fastest = ports.iter().map(|&port| self.bytes_a_cycle(port)).fold(1, u64::max);
        let sharers = (u64::from(self.line_bytes()) / fastest).max(1) as u32;
        let ports = ports.len() as u32;
        // An even split gets one more, as the ends of rows take extra lines.
        (ports / sharers + 1).min(ports)
    }

    pub(super) fn fetches_blocks(&self, loads: &[Port]) -> bool {
        self.may_read_ahead()
            && self.config.limits.burst_beats > 1
            && self.within_reach(self.config.cache_bytes, loads) >= BLOCK_RAM_DEPTH * self.line_bytes()
    }

    /// Whether `loads` are one that steps through the buffer in a loop whose exit depends on data. The loop must have
    /// other accesses: by itself it stays in one row of a DRAM, where short bursts cost little.
    pub(super) fn is_scan(&self, loads: &[Port]) -> bool {
        let &[(region, port)] = loads else { return false };
        let mut accesses =
            self.flow.regions[region].nodes.iter().filter(|node| matches!(node.kind, NodeKind::Buffer(_)));
        matches!(self.issue(region), Some(Issue::Speculative | Issue::Stepwise))
            && port.elements == 1
            && port.stride != Some(0)
            && accesses.nth(1).is_some()
    }
}
