//! Cyclic partitioning: deals the words of an array out to banks, by the low bits of their index.
//!
//! ```text
//! a = read m[i - 1]           w0 = read bank 0, at the row of whichever index lies in it
//! b = read m[i]         =>    ..and so w1, w2 and w3
//! c = read m[i + 1]           a, b, c = w0..w3, rotated by i % 4
//! ```
//!
//! Each read needs a copy of the words that it can reach. The three on the left so take three copies of the array, and
//! the four on the right one between them. A write becomes one for each bank, of which its index enables one, so a loop
//! that writes four neighbours can do so in one cycle. A task's large arrays get four banks where that gains, and an
//! array that lanes access gets as many as those need.
//!
//! `teams.rs` finds the accesses that can go to the banks together, and `deal.rs` replaces them.

mod deal;
mod teams;

use super::facts::Facts;
use super::{Action, Dataflow, LAUNCH, Node, NodeKind, Region};
use crate::Config;
use crate::config::tuning::lanes::MOST_BANKS;
use crate::config::tuning::scratchpad::{CYCLIC_BANKS, FEWEST_CYCLIC_BITS};
use crate::ir::{LoopKind, Memory, MemoryKind};
use hdl_lib::{bits_for, mask};
use std::collections::{BTreeMap, BTreeSet};
use teams::{Finder, Team};

pub(super) fn partition(flow: &mut Dataflow, facts: &Facts<'_>, config: &Config) {
    let finder = Finder::new(facts);
    let mut bank_bits = for_lanes(flow, &finder, config);
    for memory in gaining(flow, &finder) {
        let bits = bank_bits.entry(memory).or_default();
        *bits = CYCLIC_BANKS.ilog2().max(*bits);
    }
    // An update forwards its result at its write port, and so needs the array in one piece. A tile has its banks
    // already.
    for (region, node) in flow.regions.iter().flat_map(|(region, it)| it.nodes.iter().map(move |node| (region, node))) {
        if let NodeKind::Array { memory, action, .. } = node.kind
            && (matches!(action, Action::Update(_)) || flow.is_tiled(region) && action == Action::Write)
        {
            bank_bits.remove(&memory);
        }
    }
    for (&memory, bits) in &bank_bits {
        let data = &flow.memories[memory];
        log::debug!("{}: `{}` is dealt out to {} banks", data.site, data.name, 1 << bits);
    }
    for region in flow.regions.keys().filter(|_| !bank_bits.is_empty()) {
        let mut teams = finder.teams(&flow.regions[region].nodes, &bank_bits, lanes(flow, region, config) > 1);
        teams.retain(|team| !team.knows_its_banks(&flow.regions[region].nodes));
        if !teams.is_empty() {
            let old = std::mem::take(&mut flow.regions[region].nodes);
            flow.regions[region].nodes = deal::replace(flow, old, &teams, region == LAUNCH);
        }
    }
}

/// Those of the loop that `region` is or lies in. Over work-items, they are its step.
fn lanes(flow: &Dataflow, region: Region, config: &Config) -> u32 {
    let heads = flow.nest(region).filter_map(|region| flow.regions[region].head.as_ref());
    let steps = heads.filter(|head| head.kind == LoopKind::Items).map(|head| head.counters[0].step);
    let of_items = steps.filter_map(|step| flow.values.as_constant(step)).max().unwrap_or(1);
    flow.lanes(region).max(of_items.min(config.lanes.into()) as u32)
}

/// The bank bits of the arrays that lanes access: the fewest with which they take as few turns to write as they can,
/// and no more copies to read than a single lane would.
fn for_lanes(flow: &Dataflow, finder: &Finder<'_, '_>, config: &Config) -> BTreeMap<Memory, u32> {
    let most_bits = |memory: Memory| match flow.memories[memory].kind {
        MemoryKind::Array { length, .. } => bits_for(u64::from(length).saturating_sub(1) / 2).min(MOST_BANKS.ilog2()),
        _ => 0,
    };
    let mut chosen = BTreeMap::new();
    for (region, data) in &flow.regions {
        let lanes @ 2.. = lanes(flow, region, config) else { continue };
        let teams = |bits: u32| {
            let bank_bits = flow.memories.keys().map(|memory| (memory, bits.min(most_bits(memory)))).collect();
            finder.teams(&data.nodes, &bank_bits, true)
        };
        let count = |teams: Vec<Team>| {
            let mut counts: BTreeMap<(Memory, bool), usize> = BTreeMap::new();
            teams.into_iter().for_each(|team| *counts.entry((team.memory, team.writes)).or_default() += 1);
            counts
        };
        let counts: Vec<_> = (0..=MOST_BANKS.ilog2()).map(teams).map(count).collect();
        // Work-items mostly know their banks, and all loops of a group have the same lanes. So they need no rotator.
        let mut in_need = teams(lanes.ilog2());
        in_need.retain(|it| flow.lanes(region) > 1 || it.members.len() > 1 && !it.knows_its_banks(&data.nodes));
        for key @ (memory, writes) in count(in_need).into_keys() {
            let fewest = counts[counts.len() - 1][&key];
            let enough = if writes { fewest } else { fewest.max(counts[0][&key].div_ceil(lanes as usize)) };
            if let Some(bits @ 1..) = counts.iter().position(|counts| counts[&key] <= enough) {
                let most = chosen.entry(memory).or_default();
                *most = u32::max(*most, bits as u32);
            }
        }
    }
    chosen
}

/// A task's large arrays in which some loop accesses neighbouring words.
fn gaining(flow: &Dataflow, finder: &Finder<'_, '_>) -> BTreeSet<Memory> {
    let is_large = |memory: &Memory| match flow.memories[*memory].kind {
        MemoryKind::Array { width, length, .. } => u64::from(width) * u64::from(length) >= FEWEST_CYCLIC_BITS,
        _ => false,
    };
    let large = flow.memories.keys().filter(is_large).filter(|_| flow.is_sequential_task());
    let large: BTreeMap<Memory, u32> = large.map(|memory| (memory, CYCLIC_BANKS.ilog2())).collect();
    let mut gaining = BTreeSet::new();
    for nodes in flow.regions.values().map(|data| &data.nodes).filter(|_| !large.is_empty()) {
        let teams = finder.teams(nodes, &large, false).into_iter();
        gaining.extend(teams.filter(|it| it.members.len() > 1 && !it.knows_its_banks(nodes)).map(|team| team.memory));
        gaining.extend(in_every_bank(nodes).filter(|memory| large.contains_key(memory)));
    }
    gaining
}

/// The arrays of which `nodes` read, or write, a word in each of four banks, as the copies of a scratchpad do.
fn in_every_bank(nodes: &[Node]) -> impl Iterator<Item = Memory> {
    let low = mask(CYCLIC_BANKS.ilog2());
    let mut banks: BTreeMap<(Memory, bool), BTreeSet<u64>> = BTreeMap::new();
    for node in nodes {
        if let NodeKind::Array { memory, action, pattern } = node.kind
            && pattern.mask & low == low
        {
            banks.entry((memory, action == Action::Read)).or_default().insert(pattern.bits & low);
        }
    }
    banks.into_iter().filter(|(_, banks)| banks.len() == CYCLIC_BANKS as usize).map(|((memory, _), _)| memory)
}
