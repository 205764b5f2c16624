//! Cyclic partitioning: deals the words of a task's large array out to four banks, by the low bits of their index.
//!
//! ```text
//! a = read m[i - 1]           w0 = read bank 0, at the row of whichever index lies in it
//! b = read m[i]         =>    ..and so w1, w2 and w3
//! c = read m[i + 1]           a, b, c = w0..w3, rotated by i % 4
//! ```
//!
//! Each read needs a copy of the words that it can reach. The three on the left so take three copies of the array, and
//! the four on the right one between them. A write becomes one for each bank, of which its index enables one, so a loop
//! that writes four neighbours can do so in one cycle.
//!
//! Reads form a *team* only if their indices differ modulo four by constants, which holds on every path. So no two of
//! them want one bank. They have equally many accesses and servers before them, so none depends on another. Each new
//! node waits for all that its team waited for, and each old token stands for all the new ones.

use super::emit::{Emitter, Prologue};
use super::facts::Facts;
use super::{Action, ArrayInputs, Dataflow, KnownBits, LAUNCH, Node, NodeKind, graph};
use crate::analysis::Affines;
use crate::config::tuning::scratchpad::{CYCLIC_BANKS, FEWEST_CYCLIC_BITS};
use crate::ir::{self, Memory, MemoryKind, Operator, StmtKind, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const BANK_BITS: u32 = CYCLIC_BANKS.ilog2();
const BANK_MASK: u64 = CYCLIC_BANKS as u64 - 1;

/// Accesses of one region that go to the banks together: several reads, or one write.
struct Team {
    memory: Memory,
    /// The position of each node, and how many banks after the first one's it lies.
    members: Vec<(usize, u64)>,
}

pub(super) fn partition(flow: &mut Dataflow, facts: &Facts<'_>) {
    let is_large = |memory: &Memory| match flow.memories[*memory].kind {
        MemoryKind::Array { width, length, .. } => u64::from(width) * u64::from(length) >= FEWEST_CYCLIC_BITS,
        _ => false,
    };
    let mut large: BTreeSet<Memory> = flow.memories.keys().filter(is_large).collect();
    let mut indices = HashMap::new();
    ir::walk(&facts.kernel.body, &mut |stmt| {
        if let StmtKind::Load { result, access } = stmt.kind {
            indices.insert(result, access.index);
        }
    });
    // An update forwards its result at its write port, and so needs the array in one piece. A tile has its banks already.
    for (region, node) in flow.regions.iter().flat_map(|(region, it)| it.nodes.iter().map(move |node| (region, node))) {
        if let NodeKind::Array { memory, action, .. } = node.kind
            && (matches!(action, Action::Update(_)) || flow.is_tiled(region) && action == Action::Write)
        {
            large.remove(&memory);
        }
    }
    if large.is_empty() || !flow.is_sequential_task() {
        return;
    }
    let affines = Affines::modulo(BANK_BITS, facts.kernel, &facts.addresses.ranges);
    let teams: Vec<Vec<Team>> = flow.regions.values().map(|it| teams(&it.nodes, &large, &indices, &affines)).collect();
    let mut gaining: BTreeSet<Memory> =
        teams.iter().flatten().filter(|team| team.members.len() > 1).map(|team| team.memory).collect();
    gaining.extend(flow.regions.values().flat_map(|data| in_every_bank(&data.nodes)).filter(|it| large.contains(it)));
    for &memory in &gaining {
        log::debug!("{}: `{}` is dealt out to banks", flow.memories[memory].site, flow.memories[memory].name);
    }
    for (region, mut teams) in flow.regions.keys().zip(teams) {
        teams.retain(|team| gaining.contains(&team.memory));
        if !teams.is_empty() {
            let old = std::mem::take(&mut flow.regions[region].nodes);
            flow.regions[region].nodes = replace(flow, old, &teams, region == LAUNCH);
        }
    }
}

/// The accesses to `large` arrays that do not know their bank.
fn teams(nodes: &[Node], large: &BTreeSet<Memory>, indices: &HashMap<Value, Value>, affines: &Affines) -> Vec<Team> {
    let mut teams: Vec<Team> = Vec::new();
    // The team that each kind of read may still join, and the bank of its first member.
    let mut open = HashMap::new();
    let mut depths: HashMap<Value, u32> = HashMap::new();
    for (at, node) in nodes.iter().enumerate() {
        let depth = node.uses().filter_map(|value| depths.get(&value)).copied().max().unwrap_or(0);
        let is_step = node.is_server() || node.kind.action().is_some();
        depths.extend(node.definitions().map(|value| (value, depth + u32::from(is_step))));
        let NodeKind::Array { memory, pattern, .. } = node.kind else { continue };
        if !large.contains(&memory) || pattern.mask & BANK_MASK == BANK_MASK {
            continue;
        }
        if let Some(&index) = node.outputs.first().and_then(|result| indices.get(result)) {
            let form = affines.get(index);
            let candidates: &mut Vec<(usize, u64)> = open.entry((memory, depth, form.terms)).or_default();
            let offset = |first: u64| form.constant.wrapping_sub(first) & BANK_MASK;
            let has_room = |&&(team, first): &&(usize, u64)| teams[team].members.iter().all(|it| it.1 != offset(first));
            if let Some(&(team, first)) = candidates.iter().rev().take(CYCLIC_BANKS as usize).find(has_room) {
                teams[team].members.push((at, offset(first)));
                continue;
            }
            candidates.push((teams.len(), form.constant));
        }
        teams.push(Team { memory, members: vec![(at, 0)] });
    }
    teams
}

/// The arrays of which `nodes` read, or write, a word in each bank, as the copies of a scratchpad do.
fn in_every_bank(nodes: &[Node]) -> impl Iterator<Item = Memory> {
    let mut banks: BTreeMap<(Memory, bool), BTreeSet<u64>> = BTreeMap::new();
    for node in nodes {
        if let NodeKind::Array { memory, action, pattern } = node.kind
            && pattern.mask & BANK_MASK == BANK_MASK
        {
            banks.entry((memory, action == Action::Read)).or_default().insert(pattern.bits & BANK_MASK);
        }
    }
    banks.into_iter().filter(|(_, banks)| banks.len() == CYCLIC_BANKS as usize).map(|((memory, _), _)| memory)
}

/// The nodes of a region, with those of `teams` replaced.
fn replace(flow: &mut Dataflow, old: Vec<Node>, teams: &[Team], is_launch: bool) -> Vec<Node> {
    // The loops are complete, so nothing can move to the launch any more.
    let mut unused = Prologue::default();
    let mut emit = Emitter::new(flow, &mut unused, old[0].site);
    let firsts: HashMap<usize, &Team> = teams.iter().map(|team| (team.members[0].0, team)).collect();
    let members: BTreeSet<usize> = teams.iter().flat_map(|team| &team.members).map(|&(at, _)| at).collect();
    for (at, node) in old.iter().enumerate() {
        if let Some(team) = firsts.get(&at) {
            emit.site = node.site;
            deal(&mut emit, team.memory, &Vec::from_iter(team.members.iter().map(|&(at, offset)| (&old[at], offset))));
        } else if !members.contains(&at) {
            emit.nodes.push(node.clone());
        }
    }
    let mut nodes = graph::sort(emit.nodes);
    graph::prune(&mut nodes);
    if is_launch {
        flow.fixed.extend(nodes.iter().flat_map(|node| node.outputs.iter().copied()));
    }
    nodes
}

/// Adds an access to each bank, in the place of `members`.
fn deal(emit: &mut Emitter<'_>, memory: Memory, members: &[(&Node, u64)]) {
    let MemoryKind::Array { width, length, .. } = emit.flow.memories[memory].kind else { unreachable!("an array") };
    let index_bits = hdl_lib::bits_for(u64::from(length) - 1);
    let first = ArrayInputs::of(&members[0].0.inputs);
    let low = apply(emit, Operator::Bits { low: 0 }, &[first.index], BANK_BITS);
    let rows: Vec<Value> = members
        .iter()
        .map(|(node, _)| ArrayInputs::of(&node.inputs).index)
        .map(|index| apply(emit, Operator::Bits { low: BANK_BITS as u8 }, &[index], index_bits - BANK_BITS))
        .collect();
    let starts_in: Vec<Value> = (0..=BANK_MASK)
        .map(|bank| {
            let bank = emit.flow.values.constant(bank, BANK_BITS);
            apply(emit, Operator::Equal, &[low, bank], 1)
        })
        .collect();
    let known = known_bits(members.iter().map(|&(node, _)| node));
    let after: BTreeSet<Value> = members.iter().flat_map(|(node, _)| node.after.iter().copied()).collect();
    let (mut words, mut tokens) = (Vec::new(), Vec::new());
    for bank in 0..=BANK_MASK {
        let is_here = |offset: u64| starts_in[(bank.wrapping_sub(offset) & BANK_MASK) as usize];
        let row = members.iter().zip(&rows).skip(1).fold(rows[0], |row, (&(_, offset), &own)| {
            apply(emit, Operator::Select, &[is_here(offset), own, row], index_bits - BANK_BITS)
        });
        let number = emit.flow.values.constant(bank, BANK_BITS);
        let index = apply(emit, Operator::Concat, &[number, row], index_bits);
        let (action, enable, word) = match first.data {
            [] => (Action::Read, emit.flow.values.bit(true), Some(emit.flow.values.fresh(width))),
            _ => (Action::Write, apply(emit, Operator::And, &[is_here(0), first.enable], 1), None),
        };
        let pattern = KnownBits { mask: known.mask | BANK_MASK, bits: known.bits & !BANK_MASK | bank };
        let inputs = [&[index, enable, first.slot], first.data].concat();
        let kind = NodeKind::Array { memory, action, pattern };
        tokens.push(emit.effect(kind, inputs, after.iter().copied().collect(), word.into_iter().collect()));
        words.extend(word);
    }
    let words = rotated(emit, words, low, width);
    for &(node, offset) in members {
        if let Some(&result) = node.outputs.first() {
            let (enable, word) = (ArrayInputs::of(&node.inputs).enable, words[offset as usize]);
            let zero = emit.flow.values.constant(0, width);
            match emit.constant(enable) {
                Some(1) => emit.define(Operator::Bits { low: 0 }, vec![word], result),
                _ => emit.define(Operator::Select, vec![enable, word, zero], result),
            }
        }
        let after = tokens.clone();
        emit.nodes.push(Node { kind: NodeKind::Join, inputs: vec![], after, outputs: vec![], ..node.clone() });
    }
}

/// `words` from the one at position `start` on, and round again.
fn rotated(emit: &mut Emitter<'_>, words: Vec<Value>, start: Value, width: u32) -> Vec<Value> {
    (0..BANK_BITS).fold(words, |words, bit| {
        let moves = apply(emit, Operator::Bits { low: bit as u8 }, &[start], 1);
        let moved = words.iter().cycle().skip(1 << bit);
        words
            .iter()
            .zip(moved)
            .map(|(&kept, &moved)| apply(emit, Operator::Select, &[moves, moved, kept], width))
            .collect()
    })
}

/// What the indices of all `accesses` have in common.
fn known_bits<'n>(accesses: impl Iterator<Item = &'n Node>) -> KnownBits {
    let patterns = accesses.filter_map(|node| match node.kind {
        NodeKind::Array { pattern, .. } => Some(pattern),
        _ => None,
    });
    let common = |a: KnownBits, b: KnownBits| {
        let mask = a.mask & b.mask & !(a.bits ^ b.bits);
        KnownBits { mask, bits: a.bits & mask }
    };
    patterns.reduce(common).expect("a team has a member")
}

/// Unlike [`Emitter::apply`], this stays in the region even if its inputs are fixed.
fn apply(emit: &mut Emitter<'_>, operator: Operator, inputs: &[Value], width: u32) -> Value {
    let result = emit.flow.values.fresh(width);
    emit.define(operator, inputs.to_vec(), result);
    result
}
