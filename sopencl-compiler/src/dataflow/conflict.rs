//! Ways to order accesses that may meet those of another iteration, the quickest first.

use super::address::{Address, Motion};
use super::carry::Open;
use super::emit::Emitter;
use super::order::Touch;
use super::{Action, FeedbackData, Head, Node, NodeKind, Port};
use crate::Site;
use crate::ir::{Atomic, Loop, Memory, Operator, Value};
use std::collections::{HashMap, HashSet};

/// A gate compares pairs of these for every iteration in flight.
pub(super) const MOST_GATED_ACCESSES: usize = 6;

/// Turns `m[i] = m[i] + v`, and its like, into one update that the memory makes itself. The memory forwards each
/// result to the next update, so even iterations with the same address do not wait.
pub(super) fn fuse(emit: &mut Emitter<'_>, touches: &[Touch], repeat: &Loop) -> Option<()> {
    let [first, second] = touches else { return None };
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
    let late = results_of(&emit.nodes, touches);
    if load.inputs[0] != place[0]
        || load.inputs[1] != place[1] && !is_private
        || store.after != Vec::from_iter(load.done)
        || place.iter().chain([&operand]).any(|value| late.contains(value))
    {
        return None;
    }
    let (mut kind, inputs) = (store.kind.clone(), [place, &[operand]].concat());
    if let NodeKind::Array { action, .. } | NodeKind::Port(Port { action, .. }) = &mut kind {
        *action = Action::Update(op);
    }
    (emit.nodes[first.node].kind, emit.nodes[first.node].inputs) = (kind, inputs);
    (emit.nodes[second.node].kind, emit.nodes[second.node].inputs) = (NodeKind::Join, Vec::new());
    Some(())
}

/// Whether two of `touches` are known to conflict in consecutive iterations, so that comparing addresses gains nothing.
pub(super) fn neighbours_meet(touches: &[Touch], motion: &Motion) -> bool {
    let meet = |a: &Touch, b: &Touch| {
        (a.node != b.node && a.writes)
            && Option::zip(a.address.as_ref(), b.address.as_ref()).is_some_and(|(a, b)| a.meets_in_neighbour(b, motion))
    };
    touches.len() <= MOST_GATED_ACCESSES && touches.iter().any(|a| touches.iter().any(|b| meet(a, b)))
}

/// Makes `touches` wait only for earlier iterations with the same addresses, of any instance. Fails where the
/// addresses are not known ahead of the accesses.
pub(super) fn gate(emit: &mut Emitter<'_>, head: &Head, memory: Memory, touches: &[Touch]) -> Option<()> {
    let addresses: Vec<&Address> = touches.iter().map(|touch| touch.address.as_ref()).collect::<Option<_>>()?;
    if touches.len() > MOST_GATED_ACCESSES {
        return None;
    }
    let followers: Vec<HashSet<Value>> = touches.chunks(1).map(|touch| results_of(&emit.nodes, touch)).collect();
    let is_late = |value: Value| followers.iter().any(|late| late.contains(&value));
    if addresses.iter().any(|address| address.size != addresses[0].size || is_late(address.index)) {
        return None;
    }
    let mut inputs = Vec::new();
    for (touch, address) in touches.iter().zip(addresses) {
        let enable = emit.nodes[touch.node].inputs[1];
        inputs.extend([address.index, if is_late(enable) { head.live } else { emit.and(enable, head.live) }]);
    }
    // An access that follows another within an iteration follows it in all earlier iterations too.
    let can_overtake = |&(new, old): &(usize, usize)| {
        (touches[new].writes || touches[old].writes)
            && !emit.nodes[touches[new].node].done.is_some_and(|done| followers[old].contains(&done))
    };
    let pairs =
        (0..touches.len()).flat_map(|new| (0..touches.len()).map(move |old| (new, old))).filter(can_overtake).collect();
    add_gate(emit, memory, touches, inputs, pairs);
    Some(())
}

/// Makes `touches` of each iteration wait for those of the one before, of any instance.
pub(super) fn turnstile(emit: &mut Emitter<'_>, head: &Head, memory: Memory, touches: &[Touch]) {
    let everywhere = emit.flow.values.bit(false);
    add_gate(emit, memory, touches, vec![everywhere, head.live], vec![(0, 0)]);
}

fn add_gate(emit: &mut Emitter<'_>, memory: Memory, touches: &[Touch], claims: Vec<Value>, pairs: Vec<(usize, usize)>) {
    emit.site = first_write(emit, touches);
    let data = FeedbackData { what: accesses_to(emit, memory), site: emit.site, memory: Some(memory) };
    let feedback = emit.flow.feedbacks.push(data);
    let passed = emit.effect(NodeKind::Gate { feedback, pairs }, claims, vec![], vec![]);
    let done = hold_back(emit, touches, passed);
    emit.effect(NodeKind::Release(feedback), vec![], done, vec![]);
}

/// Makes `touches` of each iteration wait for those of the one before in the same instance.
pub(super) fn serialize(emit: &mut Emitter<'_>, head: &Head, memory: Memory, touches: &[Touch], ends: Value) {
    emit.site = first_write(emit, touches);
    let open = Open::new(emit, head, 0, accesses_to(emit, memory), Some(memory));
    let done = hold_back(emit, touches, open.previous);
    let done = emit.join(done);
    open.close(emit, done, ends);
}

fn accesses_to(emit: &Emitter<'_>, memory: Memory) -> String {
    format!("the accesses to `{}`", emit.flow.memories[memory].name)
}

fn first_write(emit: &Emitter<'_>, touches: &[Touch]) -> Site {
    touches.iter().find(|touch| touch.writes).map_or(emit.site, |touch| emit.nodes[touch.node].site)
}

/// Makes `touches` wait for `token`, and returns their own tokens.
fn hold_back(emit: &mut Emitter<'_>, touches: &[Touch], token: Value) -> Vec<Value> {
    let hold = |touch: &Touch| {
        emit.nodes[touch.node].after.push(token);
        emit.nodes[touch.node].done
    };
    touches.iter().filter_map(hold).collect()
}

/// The values that can only be known after one of `touches`.
fn results_of(nodes: &[Node], touches: &[Touch]) -> HashSet<Value> {
    let mut readers: HashMap<Value, Vec<&Node>> = HashMap::new();
    nodes.iter().for_each(|node| node.uses().for_each(|value| readers.entry(value).or_default().push(node)));
    let mut pending: Vec<Value> = touches.iter().flat_map(|touch| nodes[touch.node].definitions()).collect();
    let mut late = HashSet::new();
    while let Some(value) = pending.pop() {
        late.insert(value);
        pending.extend(readers.remove(&value).into_iter().flatten().flat_map(Node::definitions));
    }
    late
}
