//! Splits arrays into banks, each with a write port of its own.
//!
//! The bits of the index that every write knows at compile time, and that differ between writes, choose the bank.
//! Reads get copies of the words that they can reach, which `read_ports.rs` may share. Where the writes to one bank
//! would still set the kernel's pace, the banks get a second port, which doubles their RAM.

use super::{RegionPlan, SharedRead, Sizes};
use crate::config::tuning::memory::{LONG_LOOP, MOST_DOUBLED_BITS};
use crate::dataflow::{Action, ArrayInputs, Dataflow, KnownBits, Node, NodeKind, Region};
use crate::ir::{Memory, MemoryKind, Value};
use cranelift_entity::PrimaryMap;
use std::collections::{BTreeMap, BTreeSet};

pub struct Banks {
    pub width: u32,
    length: u64,
    pub index_bits: u32,
    /// The width of the slot number, which tells the copies for overlapping iterations apart.
    pub slot_bits: u32,
    /// The bits of the index that choose the bank.
    pub mask: u64,
    /// Their values in the banks that are ever written.
    pub written: BTreeSet<u64>,
    /// A read may need the old value of a word that is written in the same cycle.
    pub has_collisions: bool,
    /// The tokens of the writes that use their bank's second port.
    second_writes: BTreeSet<Value>,
    /// The reads that have no copy of their own, by their tokens.
    pub(super) shared_reads: BTreeMap<Value, SharedRead>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct WritePort {
    pub bank: u64,
    pub is_second: bool,
}

impl Banks {
    /// The bank that a write goes to.
    pub fn of(&self, pattern: KnownBits) -> u64 {
        pattern.bits & self.mask
    }

    /// The words of a copy that leaves out the index bits in `mask`, with the slot in its lowest address bits.
    pub fn depth(&self, mask: u64) -> u32 {
        let low_bits = u64::BITS - mask.leading_zeros();
        (self.length.max(1).div_ceil(1 << low_bits) << (low_bits - mask.count_ones() + self.slot_bits)) as u32
    }

    /// The banks in which a read with `pattern` may find a written word.
    pub fn reachable(&self, pattern: KnownBits) -> impl Iterator<Item = u64> {
        self.written.iter().copied().filter(move |bank| (bank ^ pattern.bits) & pattern.mask & self.mask == 0)
    }

    pub fn shared_read(&self, read: &Node) -> Option<SharedRead> {
        self.shared_reads.get(&read.done?).copied()
    }

    pub fn has_second_ports(&self) -> bool {
        !self.second_writes.is_empty()
    }

    pub fn port(&self, write: &Node, pattern: KnownBits) -> WritePort {
        WritePort {
            bank: self.of(pattern),
            is_second: write.done.is_some_and(|done| self.second_writes.contains(&done)),
        }
    }

    /// Every other write to a bank, if one port would make some loop take more cycles than `pace`. Atomic updates
    /// need all on one port.
    fn choose_second_writes(&self, writes: &[Write], pace: f64) -> BTreeSet<Value> {
        let mut by_bank: BTreeMap<(Region, u64), Vec<&Write>> = BTreeMap::new();
        writes.iter().for_each(|write| by_bank.entry((write.region, self.of(write.pattern))).or_default().push(write));
        let is_needed = by_bank.values().any(|writes| writes.len() as f64 * writes[0].weight > pace);
        if !is_needed || writes.iter().any(|write| write.is_update) {
            return BTreeSet::new();
        }
        by_bank.values().flat_map(|writes| writes.iter().skip(1).step_by(2)).filter_map(|write| write.done).collect()
    }
}

/// A write or an atomic update of an array.
struct Write {
    region: Region,
    /// The [`weight`] of an innermost region. Any other sets no pace, and has zero.
    weight: f64,
    pattern: KnownBits,
    is_update: bool,
    done: Option<Value>,
}

/// A guess at how many iterations `region` has in a launch.
pub(super) fn weight(flow: &Dataflow, region: Region) -> f64 {
    let heads = flow.nest(region).filter_map(|region| flow.regions[region].head.as_ref());
    heads.map(|head| head.most_iterations.unwrap_or(LONG_LOOP).clamp(1, LONG_LOOP) as f64).product()
}

pub(super) fn choose(flow: &Dataflow, target_ii: u32) -> BTreeMap<Memory, Banks> {
    let mut accesses: BTreeMap<Memory, (u32, Vec<Write>)> = BTreeMap::new();
    for (region, data) in &flow.regions {
        let weight = if data.is_innermost() { weight(flow, region) } else { 0.0 };
        for node in &data.nodes {
            if let NodeKind::Array { memory, action, pattern } = node.kind {
                let (_, writes) = accesses
                    .entry(memory)
                    .or_insert((flow.values.width(ArrayInputs::of(&node.inputs).slot), Vec::new()));
                let write = Write { region, weight, pattern, is_update: action != Action::Write, done: node.done };
                writes.extend((action != Action::Read).then_some(write));
            }
        }
    }
    let pace = flow.regions.keys().map(|region| weight(flow, region)).fold(0.0, f64::max) * f64::from(target_ii);
    let banks = |(memory, (slot_bits, writes)): (Memory, (u32, Vec<Write>))| {
        let (width, length) = match &flow.memories[memory].kind {
            MemoryKind::Array { width, length, .. } => (*width, u64::from(*length)),
            MemoryKind::Table { width, words } => (*width, words.len() as u64),
            MemoryKind::Buffer(_) | MemoryKind::Channels => unreachable!("only arrays have banks"),
        };
        let index_bits = hdl_lib::bits_for(length.saturating_sub(1));
        let patterns = || writes.iter().map(|write| write.pattern);
        let known = patterns().fold(hdl_lib::mask(index_bits), |known, write| known & write.mask);
        let mask = known & patterns().fold(0, |differing, write| differing | (write.bits ^ writes[0].pattern.bits));
        let written = patterns().map(|write| write.bits & mask).collect();
        let mut banks = Banks {
            width,
            length,
            index_bits,
            slot_bits,
            mask,
            written,
            has_collisions: false,
            second_writes: BTreeSet::new(),
            shared_reads: BTreeMap::new(),
        };
        if (u64::from(width) * length) << slot_bits <= MOST_DOUBLED_BITS {
            banks.second_writes = banks.choose_second_writes(&writes, pace);
        }
        let data = &flow.memories[memory];
        let ports = 1 + u32::from(banks.has_second_ports());
        log::debug!("{}: `{}` has {} banks with {ports} write ports", data.site, data.name, banks.written.len());
        (memory, banks)
    };
    accesses.into_iter().map(banks).collect()
}

/// Gives each array no more slots than its loop uses, and finds the arrays that have collisions.
///
/// A write that must follow a read is never sooner, and it is later if a queue lies between them. Within a slice, it can
/// be in the same cycle, for the same token or a later one, only if it is not scheduled after the read.
pub(super) fn fit(
    banks: &mut BTreeMap<Memory, Banks>,
    flow: &Dataflow,
    plans: &PrimaryMap<Region, RegionPlan>,
    sizes: &PrimaryMap<Region, Sizes>,
) {
    for (region, data) in &flow.regions {
        for array in &data.arrays {
            banks.entry(*array).and_modify(|banks| banks.slot_bits = banks.slot_bits.min(sizes[region].slots.ilog2()));
        }
        for datapath in plans[region].datapaths.values() {
            // For each array, the cycles of its last read and of its first write.
            let mut cycles: BTreeMap<Memory, (Option<u32>, u32)> = BTreeMap::new();
            for step in &datapath.steps {
                let NodeKind::Array { memory, action, .. } = data.nodes[step.node].kind else { continue };
                let (read, write) = cycles.entry(memory).or_insert((None, u32::MAX));
                *read = (*read).max((action != Action::Write).then_some(step.cycle));
                match action {
                    Action::Read => {}
                    Action::Write => *write = step.cycle.min(*write),
                    Action::Update(_) => *write = (step.cycle + 1).min(*write),
                }
            }
            for (memory, (read, write)) in cycles {
                banks.entry(memory).and_modify(|banks| banks.has_collisions |= read.is_some_and(|read| write <= read));
            }
        }
    }
}
