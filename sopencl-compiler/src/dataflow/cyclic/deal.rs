//! Replaces a team by one access to each bank that it can reach.
//!
//! The members' rows, words and enables are rotated to their banks by the low bits of the first one's index, and the
//! words that were read are rotated back. Each new node waits for all that its team waited for, and each old token
//! stands for all the new ones.

use super::teams::{Team, pattern};
use crate::dataflow::emit::{Emitter, Prologue};
use crate::dataflow::{Action, ArrayInputs, Dataflow, KnownBits, Node, NodeKind, graph};
use crate::ir::{MemoryKind, Operator, Value};
use hdl_lib::mask;
use std::collections::{BTreeSet, HashMap};

/// The nodes of a region, with those of `teams` replaced.
pub(super) fn replace(flow: &mut Dataflow, old: Vec<Node>, teams: &[Team], is_launch: bool) -> Vec<Node> {
    // The loops are complete, so nothing can move to the launch any more.
    let mut unused = Prologue::default();
    let mut emit = Emitter::new(flow, &mut unused, old[0].site);
    let firsts: HashMap<usize, &Team> = teams.iter().map(|team| (team.members[0].0, team)).collect();
    let members: BTreeSet<usize> = teams.iter().flat_map(|team| &team.members).map(|&(at, _)| at).collect();
    for (at, node) in old.iter().enumerate() {
        if let Some(team) = firsts.get(&at) {
            emit.site = node.site;
            deal(
                &mut emit,
                team,
                &Vec::from_iter(team.members.iter().map(|&(at, offset)| (&old[at], offset as usize))),
            );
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

fn deal(emit: &mut Emitter<'_>, &Team { memory, writes, bank_bits, .. }: &Team, members: &[(&Node, usize)]) {
    let MemoryKind::Array { width, length, .. } = emit.flow.memories[memory].kind else { unreachable!("an array") };
    let index_bits = hdl_lib::bits_for(u64::from(length) - 1);
    let first = ArrayInputs::of(&members[0].0.inputs);
    let rotator = Rotator::new(emit, first.index, pattern(members[0].0), bank_bits);
    let [mut rows, mut enables, mut stored] = [(); 3].map(|()| vec![None; 1 << bank_bits]);
    for &(node, offset) in members {
        let ArrayInputs { index, enable, data, .. } = ArrayInputs::of(&node.inputs);
        rows[offset] = Some(apply(emit, Operator::Bits { low: bank_bits as u8 }, &[index], index_bits - bank_bits));
        (enables[offset], stored[offset]) = (writes.then_some(enable), data.first().copied());
    }
    let [rows, stored] = [rows, stored].map(|values| rotator.rotate(emit, values, Way::ToBanks));
    let enables = rotator.rotate(emit, enables, Way::Enables);

    let known = members.iter().map(|&(node, _)| pattern(node)).reduce(common).expect("a team has a member");
    let after: BTreeSet<Value> = members.iter().flat_map(|(node, _)| node.after.iter().copied()).collect();
    let (mut words, mut tokens) = (vec![None; rows.len()], Vec::new());
    for (bank, row) in rows.into_iter().enumerate().filter_map(|(bank, row)| Some((bank, row?))) {
        let number = emit.flow.values.constant(bank as u64, bank_bits);
        let index = apply(emit, Operator::Concat, &[number, row], index_bits);
        let enable = enables[bank].unwrap_or_else(|| emit.flow.values.bit(true));
        words[bank] = (!writes).then(|| emit.flow.values.fresh(width));
        let low = mask(bank_bits);
        let pattern = KnownBits { mask: known.mask | low, bits: known.bits & !low | bank as u64 };
        let kind = NodeKind::Array { memory, action: if writes { Action::Write } else { Action::Read }, pattern };
        let inputs = [index, enable, first.slot].into_iter().chain(stored[bank]).collect();
        tokens.push(emit.effect(kind, inputs, after.iter().copied().collect(), words[bank].into_iter().collect()));
    }
    let words = rotator.rotate(emit, words, Way::FromBanks);
    for &(node, offset) in members {
        if let Some((&result, word)) = node.outputs.first().zip(words[offset]) {
            let (enable, zero) = (ArrayInputs::of(&node.inputs).enable, emit.flow.values.constant(0, width));
            match emit.constant(enable) {
                Some(1) => emit.define(Operator::Bits { low: 0 }, vec![word], result),
                _ => emit.define(Operator::Select, vec![enable, word, zero], result),
            }
        }
        let after = tokens.clone();
        emit.nodes.push(Node { kind: NodeKind::Join, inputs: vec![], after, outputs: vec![], ..node.clone() });
    }
}

/// A barrel shifter by the first member's bank. It has the bits of that, the lowest first.
struct Rotator(Vec<Value>);

#[derive(Clone, Copy, PartialEq)]
enum Way {
    ToBanks,
    /// Likewise, but a place with no value counts as clear, where it otherwise does not matter.
    Enables,
    FromBanks,
}

impl Rotator {
    fn new(emit: &mut Emitter<'_>, index: Value, known: KnownBits, bank_bits: u32) -> Self {
        let bit = |bit: u32| match known.mask >> bit & 1 {
            1 => emit.flow.values.bit(known.bits >> bit & 1 == 1),
            _ => apply(emit, Operator::Bits { low: bit as u8 }, &[index], 1),
        };
        Self((0..bank_bits).map(bit).collect())
    }

    fn rotate(&self, emit: &mut Emitter<'_>, values: Vec<Option<Value>>, way: Way) -> Vec<Option<Value>> {
        let filler = (way == Way::Enables).then(|| emit.flow.values.bit(false));
        self.0.iter().enumerate().fold(values, |values, (bit, &moves)| {
            let distance = if way == Way::FromBanks { 1 << bit } else { values.len() - (1 << bit) };
            let choose = |(&kept, &moved): (&Option<Value>, &Option<Value>)| match emit.constant(moves) {
                Some(bit) => [kept, moved][bit as usize],
                None if kept == moved => kept,
                None => {
                    let [moved, kept] = [moved.or(filler).or(kept)?, kept.or(filler).or(moved)?];
                    let width = emit.flow.values.width(kept);
                    Some(if moved == kept { kept } else { apply(emit, Operator::Select, &[moves, moved, kept], width) })
                }
            };
            values.iter().zip(values.iter().cycle().skip(distance)).map(choose).collect()
        })
    }
}

/// What two indices have in common.
fn common(a: KnownBits, b: KnownBits) -> KnownBits {
    let mask = a.mask & b.mask & !(a.bits ^ b.bits);
    KnownBits { mask, bits: a.bits & mask }
}

/// Unlike [`Emitter::apply`], this stays in the region even if its inputs are fixed.
fn apply(emit: &mut Emitter<'_>, operator: Operator, inputs: &[Value], width: u32) -> Value {
    let result = emit.flow.values.fresh(width);
    emit.define(operator, inputs.to_vec(), result);
    result
}
