//! Lets the reads of a task's arrays share copies, where a copy for each would take too much RAM.
//!
//! A copy of an array has one read port. Reads give up having their own in three steps, the cheapest first:
//!
//! | reads share a port | when | it costs |
//! | --- | --- | --- |
//! | with those of other nests | whenever that saves block RAM | Nothing, as nests on one array follow each other. |
//! | with those of other loops | over the budget | A cycle whenever both loops want it. |
//! | with those of their own loop | still over the budget, if that gets within it | A larger II. |
//!
//! No choice changes a result: the schedule keeps the reads of one slice apart, and `core/array_ports.rs` those of
//! different slices.

use super::banks::{Banks, weight};
use crate::Config;
use crate::config::tuning::scratchpad::{BLOCKS_OF_AN_ACCESS, CACHE_BYTES_A_BLOCK, FEWEST_SHARED_BITS};
use crate::dataflow::{Action, Dataflow, KnownBits, LAUNCH, NodeKind, Region};
use crate::ir::{Memory, MemoryKind, Value};
use std::collections::{BTreeMap, BTreeSet};

/// One of the copies of the words that have `pattern`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReadPort {
    pub pattern: KnownBits,
    pub copy: u32,
}

/// A read's part in a port that it shares.
#[derive(Clone, Copy)]
pub struct SharedRead {
    pub port: ReadPort,
    /// How many reads have the port.
    pub users: u32,
    /// It has the port whenever no other does. So it needs no valid bit, and may be in its slice's first cycle.
    pub is_default: bool,
}

#[derive(Clone, Copy, Debug)]
enum Level {
    Own,
    AcrossNests,
    /// With at most so many copies.
    AcrossLoops(u32),
}

struct Read {
    region: Region,
    pattern: KnownBits,
    done: Value,
}

struct Candidate<'a> {
    flow: &'a Dataflow,
    config: &'a Config,
    banks: &'a Banks,
    reads: Vec<Read>,
    level: Level,
}

pub(super) fn share(banks: &mut BTreeMap<Memory, Banks>, flow: &Dataflow, config: &Config) {
    if !flow.is_sequential_task() {
        return;
    }
    let mut arrays: BTreeMap<Memory, Candidate<'_>> = BTreeMap::new();
    let mut buffer_accesses = 0;
    for (region, node) in flow.regions.iter().flat_map(|(region, it)| it.nodes.iter().map(move |node| (region, node))) {
        buffer_accesses += u32::from(matches!(node.kind, NodeKind::Buffer(_)));
        if let (NodeKind::Array { memory, action: Action::Read, pattern }, Some(done)) = (&node.kind, node.done)
            && let MemoryKind::Array { width, length, .. } = flow.memories[*memory].kind
            && u64::from(width) * u64::from(length) >= FEWEST_SHARED_BITS
            && !flow.is_tiled(region)
        {
            let new = || Candidate { flow, config, banks: &banks[memory], reads: Vec::new(), level: Level::Own };
            arrays.entry(*memory).or_insert_with(new).reads.push(Read { region, pattern: *pattern, done });
        }
    }
    // Lanes would gain nothing if their reads took turns, so the budget grows with them, as far as the device allows.
    let lanes = flow.regions.keys().map(|region| flow.lanes(region)).max().unwrap_or(1);
    let single = config.cache_bytes / CACHE_BYTES_A_BLOCK;
    let whole = (single * lanes).min(config.target.capacity().block_rams).max(single);
    let budget = whole.saturating_sub(buffer_accesses * BLOCKS_OF_AN_ACCESS).max(whole / 2);
    let total = |arrays: &BTreeMap<Memory, Candidate<'_>>| arrays.values().map(|it| it.blocks(it.level)).sum::<u32>();
    arrays.values_mut().for_each(|array| array.try_level(Level::AcrossNests));
    if total(&arrays) > budget {
        arrays.values_mut().for_each(|array| array.try_level(Level::AcrossLoops(u32::MAX)));
    }
    if arrays.values().map(|it| it.blocks(Level::AcrossLoops(1)).min(it.blocks(it.level))).sum::<u32>() <= budget {
        // The array that takes most gives way first, and no array takes more turns while another could take as many.
        let mut turns = 1;
        while total(&arrays) > budget {
            turns += 1 + turns / 8;
            let mut order = Vec::from_iter(arrays.iter().map(|(&memory, it)| (it.blocks(it.level), memory)));
            order.sort_unstable();
            while total(&arrays) > budget
                && let Some(array) = order.pop().and_then(|(_, memory)| arrays.get_mut(&memory))
            {
                array.try_level(Level::AcrossLoops(array.most_copies().div_ceil(turns)));
            }
        }
    }
    let shared: Vec<_> = arrays.into_iter().map(|(memory, array)| (memory, array.shared_reads(memory))).collect();
    for (memory, reads) in shared {
        banks.entry(memory).and_modify(|banks| banks.shared_reads = reads);
    }
}

impl Candidate<'_> {
    /// The port of each read.
    fn ports(&self, level: Level) -> Vec<ReadPort> {
        let mut counts: BTreeMap<(Region, KnownBits), u32> = BTreeMap::new();
        let port = |read: &Read| {
            // Bits that only some reads know would keep their copies apart.
            let mask =
                if matches!(level, Level::Own) { read.pattern.mask } else { read.pattern.mask & self.banks.mask };
            let pattern = KnownBits { mask, bits: read.pattern.bits & mask };
            let (group, most) = match level {
                Level::Own => (None, u32::MAX),
                Level::AcrossNests => (self.flow.nest(read.region).filter(|&it| it != LAUNCH).last(), u32::MAX),
                Level::AcrossLoops(most) => (Some(read.region), most),
            };
            let count = counts.entry((group.unwrap_or(LAUNCH), pattern)).or_default();
            *count += 1;
            ReadPort { pattern, copy: (*count - 1) % most }
        };
        self.reads.iter().map(port).collect()
    }

    /// The most copies that one loop can use at once.
    fn most_copies(&self) -> u32 {
        self.ports(Level::AcrossLoops(u32::MAX)).iter().map(|port| port.copy + 1).max().unwrap_or(1)
    }

    /// About how many block RAMs the copies take.
    fn blocks(&self, level: Level) -> u32 {
        let Self { banks, config, .. } = *self;
        let of_port = |port: ReadPort| {
            let known = port.pattern.mask & hdl_lib::mask(banks.index_bits);
            let depth = banks.depth(known | banks.mask);
            let shapes = config.target.description().costs.block_ram_shapes.iter();
            let of_bank = shapes.map(|&(bits, words)| banks.width.div_ceil(bits) * depth.div_ceil(words)).min();
            let reached = banks.reachable(port.pattern).count() as u32;
            of_bank.unwrap_or(0) * reached * (1 + u32::from(banks.has_second_ports()))
        };
        BTreeSet::from_iter(self.ports(level)).into_iter().map(of_port).sum()
    }

    fn try_level(&mut self, level: Level) {
        if self.blocks(level) < self.blocks(self.level) {
            self.level = level;
        }
    }

    fn shared_reads(&self, memory: Memory) -> BTreeMap<Value, SharedRead> {
        let data = &self.flow.memories[memory];
        let blocks = self.blocks(self.level);
        log::debug!("{}: the read ports of `{}` are {:?}, in {blocks} block RAMs", data.site, data.name, self.level);
        let mut users: BTreeMap<ReadPort, Vec<&Read>> = BTreeMap::new();
        self.ports(self.level)
            .into_iter()
            .zip(&self.reads)
            .for_each(|(it, read)| users.entry(it).or_default().push(read));
        let mut shared = BTreeMap::new();
        for (port, mut reads) in users.into_iter().filter(|(_, reads)| reads.len() > 1) {
            reads.sort_by(|a, b| weight(self.flow, b.region).total_cmp(&weight(self.flow, a.region)));
            let users = reads.len() as u32;
            shared.extend(
                reads.iter().zip(0..).map(|(it, rank)| (it.done, SharedRead { port, users, is_default: rank == 0 })),
            );
        }
        shared
    }
}
