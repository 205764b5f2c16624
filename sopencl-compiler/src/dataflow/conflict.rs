//! Keeps an access behind those of earlier iterations that may touch the same place.
//!
//! Iterations overlap, so a load could overtake an earlier iteration's store. There are four remedies, the quickest first:
//!
//! | remedy | an iteration waits | it is right because |
//! | --- | --- | --- |
//! | [`fuse`] | never | The load and the store become one update, and a port's requests stay in order. |
//! | [`gate`] | while an unfinished one has the same address | The gate holds every address until its iteration's accesses are complete. |
//! | [`turnstile`] | for the one before, of any instance | It is a gate at which all addresses are equal. |
//! | [`serialize`] | for the one before, of its own instance | A token goes round the loop, from the last access to the first. |
//!
//! An iteration only ever waits for an earlier one, so none of them can deadlock.

use super::address::{Address, Addresses};
use super::carry::OpenPhi;
use super::claims::{Claim, claims};
use super::emit::Emitter;
use super::order::MemoryUse;
use super::{AccessInputs, Action, ArrayInputs, BufferAccess, Feedback, FeedbackData, Header, Node, NodeKind};
use crate::Site;
use crate::config::tuning::dataflow::MOST_GATED_ACCESSES;
use crate::ir::{Atomic, Carried, Loop, Memory, Operator, StmtKind, Value};
use std::collections::{HashMap, HashSet};

/// Turns `m[i] = m[i] + v`, and its like, into one update that the memory makes itself. The memory forwards each
/// result to the next update, so even iterations with the same address do not wait.
pub(super) fn fuse(emit: &mut Emitter<'_>, accesses: &[MemoryUse], repeat: &Loop) -> Option<()> {
    let [first, second] = accesses else { return None };
    let (load, store) = (&emit.nodes[first.node], &emit.nodes[second.node]);
    let (&[loaded], Some(Action::Read), Some(Action::Write)) =
        (&load.outputs[..], load.kind.action(), store.kind.action())
    else {
        return None;
    };
    let (&stored, place) = store.inputs.split_last()?;
    let change = emit.nodes.iter().find(|node| node.outputs == [stored])?;
    let op = match change.kind {
        NodeKind::Apply(Operator::Add) => Atomic::Add,
        NodeKind::Apply(Operator::Sub) if change.inputs[0] == loaded => Atomic::Sub,
        NodeKind::Apply(Operator::And) => Atomic::And,
        NodeKind::Apply(Operator::Or) => Atomic::Or,
        NodeKind::Apply(Operator::Xor) => Atomic::Xor,
        _ => return None,
    };
    let operand = change.inputs[1 - change.inputs.iter().position(|&input| input == loaded)?];
    // A read on chip has no guard of its own, so the store's serves if nothing else reads the word.
    let is_private = [loaded, stored].into_iter().all(|value| {
        let escapes = repeat.stop == value || repeat.carried.iter().any(|carried| carried.next == value);
        !escapes && emit.nodes.iter().flat_map(|node| &node.inputs).filter(|&&input| input == value).count() == 1
    });
    let is_guarded_alike = is_private || have_one_guard(repeat, loaded, stored);
    // A buffer answers too late for an update that needs an earlier one's answer. Apart, the load can run ahead.
    let feeds_back = if matches!(store.kind, NodeKind::Buffer(_)) { &repeat.carried[..] } else { &[] };
    let late = results_through(&emit.nodes, accesses, feeds_back);
    let (read, written) = (AccessInputs::of(&load.inputs), AccessInputs::of(place));
    if read.index != written.index
        || read.enable != written.enable && !is_guarded_alike
        || store.after != Vec::from_iter(load.done)
        || place.iter().chain([&operand]).any(|value| late.contains(value))
    {
        return None;
    }
    let mut kind = store.kind.clone();
    let inputs = [place, &[operand]].concat();
    if let NodeKind::Array { action, .. } | NodeKind::Buffer(BufferAccess { action, .. }) = &mut kind {
        *action = Action::Update(op);
    }
    log::debug!("{}: a load and a store become one update", store.site);
    (emit.nodes[first.node].kind, emit.nodes[first.node].inputs) = (kind, inputs);
    (emit.nodes[second.node].kind, emit.nodes[second.node].inputs) = (NodeKind::Join, Vec::new());
    Some(())
}

/// Whether the program stores wherever it loads. Their enables may then still differ in iterations that do not count.
fn have_one_guard(repeat: &Loop, loaded: Value, stored: Value) -> bool {
    let load = repeat.body.iter().find_map(|stmt| match stmt.kind {
        StmtKind::Load { result, access } if result == loaded => Some(access),
        _ => None,
    });
    let mut stores = repeat.body.iter().filter_map(|stmt| match stmt.kind {
        StmtKind::Store { access, value } if value == stored && access.memory == load?.memory => Some(access),
        _ => None,
    });
    stores.next().is_some_and(|store| Some(store) == load) && stores.next().is_none()
}

/// Whether two of `accesses` are known to conflict in consecutive iterations, so that comparing addresses gains nothing.
pub(super) fn neighbours_meet(accesses: &[MemoryUse]) -> bool {
    let meet = |a: &MemoryUse, b: &MemoryUse| {
        (a.node != b.node && a.writes)
            && Option::zip(a.address.as_ref(), b.address.as_ref()).is_some_and(|(a, b)| a.meets_in_neighbour(b))
    };
    accesses.len() <= MOST_GATED_ACCESSES && accesses.iter().any(|a| accesses.iter().any(|b| meet(a, b)))
}

/// Makes `accesses` wait only for earlier iterations with the same addresses, of any instance. Fails where the
/// addresses are not known ahead of the accesses.
pub(super) fn gate(
    emit: &mut Emitter<'_>,
    head: &Header,
    known: &Addresses<'_>,
    lanes: u32,
    memory: Memory,
    accesses: &[MemoryUse],
) -> Option<()> {
    let addresses: Vec<&Address> = accesses.iter().map(|access| access.address.as_ref()).collect::<Option<_>>()?;
    let claims = claims(known, lanes, addresses.iter().zip(accesses).map(|(at, access)| (at.index, access.writes)));
    if claims.len() > MOST_GATED_ACCESSES {
        return None;
    }
    let followers: Vec<HashSet<Value>> = accesses.chunks(1).map(|access| results_of(&emit.nodes, access)).collect();
    let is_late = |value: Value| followers.iter().any(|late| late.contains(&value));
    if addresses.iter().any(|address| address.size != addresses[0].size || is_late(address.index)) {
        return None;
    }
    let mut inputs = Vec::new();
    for Claim { members, .. } in &claims {
        let mut index = addresses[members[0].0].index;
        let enable = AccessInputs::of(&emit.nodes[accesses[members[0].0].node].inputs).enable;
        if lanes > 1 {
            let width = emit.flow.values.width(index).saturating_sub(lanes.ilog2()).max(1);
            index = emit.apply(Operator::Bits { low: lanes.ilog2() as u8 }, &[index], width);
        }
        inputs.extend([
            index,
            if is_late(enable) || members.len() > 1 { head.live } else { emit.and(enable, head.live) },
        ]);
    }
    // An access that follows another within an iteration follows it in all earlier iterations too.
    let can_overtake = |new: usize, old: usize| {
        (accesses[new].writes || accesses[old].writes)
            && !emit.nodes[accesses[new].node].done.is_some_and(|done| followers[old].contains(&done))
    };
    let conflict = |&(new, old): &(usize, usize)| {
        claims[new].members.iter().any(|&(new, place)| {
            let may_meet = |other: Option<u64>| place.zip(other).is_none_or(|(place, other)| place == other);
            claims[old].members.iter().any(|&(old, other)| may_meet(other) && can_overtake(new, old))
        })
    };
    let pairs =
        (0..claims.len()).flat_map(|new| (0..claims.len()).map(move |old| (new, old))).filter(conflict).collect();
    add_gate(emit, memory, accesses, inputs, pairs);
    Some(())
}

/// Makes `accesses` wait only for earlier iterations in the same `column`. One comparison serves any number of them.
pub(super) fn gate_columns(
    emit: &mut Emitter<'_>,
    head: &Header,
    memory: Memory,
    accesses: &[MemoryUse],
    column: Value,
) {
    add_gate(emit, memory, accesses, vec![column, head.live], vec![(0, 0)]);
}

/// Makes `accesses` to tiles wait only for the same block of an earlier instance. The first one's word names the block.
pub(super) fn gate_blocks(emit: &mut Emitter<'_>, head: &Header, memory: Memory, accesses: &[MemoryUse]) {
    let ArrayInputs { index, slot, .. } = ArrayInputs::of(&emit.nodes[accesses[0].node].inputs);
    let width = emit.flow.values.width(index) + emit.flow.values.width(slot);
    let block =
        if emit.flow.values.width(slot) == 0 { index } else { emit.apply(Operator::Concat, &[index, slot], width) };
    gate_columns(emit, head, memory, accesses, block);
}

/// Makes `accesses` of each iteration wait for those of the one before, of any instance.
pub(super) fn turnstile(emit: &mut Emitter<'_>, head: &Header, memory: Memory, accesses: &[MemoryUse]) {
    let everywhere = emit.flow.values.bit(false);
    add_gate(emit, memory, accesses, vec![everywhere, head.live], vec![(0, 0)]);
}

fn add_gate(
    emit: &mut Emitter<'_>,
    memory: Memory,
    accesses: &[MemoryUse],
    claims: Vec<Value>,
    pairs: Vec<(usize, usize)>,
) {
    let feedback = feedback_of(emit, memory, accesses);
    log::debug!("{}: a gate orders {}, by {} comparisons", emit.site, accesses_to(emit, memory), pairs.len());
    let passed = emit.effect(NodeKind::Gate { feedback, pairs }, claims, vec![], vec![]);
    let done = hold_back(emit, accesses, passed);
    emit.effect(NodeKind::Release(feedback), vec![], done, vec![]);
}

/// Makes `accesses` of each iteration wait for those of the one before in the same instance.
pub(super) fn serialize(
    emit: &mut Emitter<'_>,
    head: &Header,
    memory: Memory,
    accesses: &[MemoryUse],
    ends: Value,
    is_rare: bool,
) -> Feedback {
    emit.site = first_write(emit, accesses);
    log::debug!("{}: a token orders {}", emit.site, accesses_to(emit, memory));
    let open = OpenPhi::new(emit, head, 0, accesses_to(emit, memory), Some(memory));
    emit.flow.feedbacks[open.feedback].is_rare = is_rare;
    let done = hold_back(emit, accesses, open.previous);
    let done = emit.join(done);
    let feedback = open.feedback;
    open.close(emit, done, ends);
    feedback
}

/// A new path that keeps `accesses` in order. What follows is blamed on the first write among them.
pub(super) fn feedback_of(emit: &mut Emitter<'_>, memory: Memory, accesses: &[MemoryUse]) -> Feedback {
    emit.site = first_write(emit, accesses);
    let what = accesses_to(emit, memory);
    emit.flow.feedbacks.push(FeedbackData { what, site: emit.site, memory: Some(memory), is_rare: false, distance: 1 })
}

fn accesses_to(emit: &Emitter<'_>, memory: Memory) -> String {
    format!("the accesses to `{}`", emit.flow.memories[memory].name)
}

fn first_write(emit: &Emitter<'_>, accesses: &[MemoryUse]) -> Site {
    accesses.iter().find(|access| access.writes).map_or(emit.site, |access| emit.nodes[access.node].site)
}

/// Makes `accesses` wait for `token`, and returns their own tokens.
pub(super) fn hold_back(emit: &mut Emitter<'_>, accesses: &[MemoryUse], token: Value) -> Vec<Value> {
    let hold = |access: &MemoryUse| {
        emit.nodes[access.node].after.push(token);
        emit.nodes[access.node].done
    };
    accesses.iter().filter_map(hold).collect()
}

/// The values that can only be known after one of `accesses`.
fn results_of(nodes: &[Node], accesses: &[MemoryUse]) -> HashSet<Value> {
    results_through(nodes, accesses, &[])
}

/// The same, and those that the `carried` values hold back in later iterations.
fn results_through(nodes: &[Node], accesses: &[MemoryUse], carried: &[Carried]) -> HashSet<Value> {
    let mut passed_on: HashMap<Value, Vec<Value>> = HashMap::new();
    carried.iter().for_each(|it| passed_on.entry(it.next).or_default().push(it.current));
    let mut readers: HashMap<Value, Vec<&Node>> = HashMap::new();
    nodes.iter().for_each(|node| node.uses().for_each(|value| readers.entry(value).or_default().push(node)));
    let mut pending: Vec<Value> = accesses.iter().flat_map(|access| nodes[access.node].definitions()).collect();
    let mut late = HashSet::new();
    while let Some(value) = pending.pop() {
        late.insert(value);
        pending.extend(passed_on.remove(&value).into_iter().flatten());
        pending.extend(readers.remove(&value).into_iter().flatten().flat_map(Node::definitions));
    }
    late
}
