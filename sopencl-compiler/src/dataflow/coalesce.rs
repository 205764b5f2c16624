//! Merges accesses to neighbouring elements of a buffer into one port with a window.
//!
//! ```text
//! a = load u[i - 1] if p
//! b = load u[i + 1] if q          a, _, b = load u[..=i + 1] if p, 0, q
//! ```
//!
//! The port takes the index of the last element, even where that is disabled and out of range. `analysis/forms.rs` says
//! why its low bits are right all the same.

use super::emit::Emitter;
use super::{AccessInputs, Action, BufferAccess, Node, NodeKind};
use crate::analysis::Polynomial;
use crate::config::tuning::dataflow::{LARGEST_HOLE_BYTES, LARGEST_WINDOW_BYTES};
use crate::ir::{Memory, Operator, Value};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Accesses that may share a port.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    memory: Memory,
    writes: bool,
    element_bits: u32,
    base: Polynomial,
    /// Servers of equal depth do not depend on each other, so merging them makes no cycle.
    depth: u32,
}

/// Leaves the nodes unsorted.
pub(super) fn coalesce(emit: &mut Emitter<'_>) {
    let depths = depths(&emit.nodes);
    let awaited: HashSet<Value> = emit.nodes.iter().flat_map(|node| node.after.iter().copied()).collect();
    let mut families: BTreeMap<Family, Vec<(i64, usize)>> = BTreeMap::new();
    for (at, node) in emit.nodes.iter().enumerate() {
        let NodeKind::Buffer(BufferAccess {
            memory,
            action: action @ (Action::Read | Action::Write),
            element_bits,
            pattern,
            ..
        }) = node.kind
        else {
            continue;
        };
        let form = &emit.flow.patterns[pattern].index;
        let can_wait = !node.definitions().any(|value| awaited.contains(&value)) && action == Action::Write;
        let depth = if can_wait { u32::MAX } else { depths[at] };
        let writes = action == Action::Write;
        let family = Family { memory, writes, element_bits, base: form.base(), depth };
        families.entry(family).or_default().push((form.constant_term(), at));
    }
    let mut merged = HashSet::new();
    for (family, mut members) in families {
        members.sort_unstable();
        let bytes = u64::from(family.element_bits / 8);
        let mut rest = &members[..];
        while let Some(&(first, _)) = rest.first() {
            let fits = |pair: &&[(i64, usize)]| {
                pair[1].0.abs_diff(pair[0].0) <= LARGEST_HOLE_BYTES / bytes + 1
                    && pair[1].0.abs_diff(first) < LARGEST_WINDOW_BYTES / bytes
            };
            let window;
            (window, rest) = rest.split_at(1 + rest.windows(2).take_while(fits).count());
            if window.len() > 1 {
                merge(emit, window, family.base.bits);
                merged.extend(window.iter().map(|&(_, at)| at));
            }
        }
    }
    let mut positions = 0..;
    emit.nodes.retain(|_| positions.next().is_some_and(|at| !merged.contains(&at)));
}

/// The most servers on a path to each node.
fn depths(nodes: &[Node]) -> Vec<u32> {
    let mut after: HashMap<Value, u32> = HashMap::new();
    let depth = |node: &Node| {
        let depth = node.uses().filter_map(|value| after.get(&value)).copied().max().unwrap_or(0);
        after.extend(
            node.definitions().map(|value| (value, depth + u32::from(node.is_server() || node.operation().is_some()))),
        );
        depth
    };
    nodes.iter().map(depth).collect()
}

/// Adds the port that stands for `window`, whose members are in ascending order of position.
fn merge(emit: &mut Emitter<'_>, window: &[(i64, usize)], index_bits: u32) {
    let first = window[0].0;
    let (last, top) = window[window.len() - 1];
    let NodeKind::Buffer(mut port) = emit.nodes[top].kind else { unreachable!("a window holds ports") };
    port.elements = (last - first + 1) as u32;
    emit.site = emit.nodes[window[0].1].site;
    log::debug!("{}: {} accesses share a window of {} elements", emit.site, window.len(), port.elements);
    let clear = emit.flow.values.bit(false);
    let zero = emit.flow.values.constant(0, port.element_bits);
    let mut enables = vec![clear; port.elements as usize];
    let mut words: Vec<Value> = match port.action {
        Action::Read => enables.iter().map(|_| emit.flow.values.fresh(port.element_bits)).collect(),
        _ => vec![zero; enables.len()],
    };
    let members: Vec<(usize, Node)> =
        window.iter().map(|&(at, node)| ((at - first) as usize, emit.nodes[node].clone())).collect();
    for (element, member) in &members {
        let NodeKind::Buffer(access) = &member.kind else { unreachable!("a window holds ports") };
        port.follows_stores |= access.follows_stores;
        port.reach = port.reach.max(access.reach);
        let AccessInputs { enable, rest: data, .. } = AccessInputs::of(&member.inputs);
        match member.outputs.first() {
            Some(&result) => emit.define(Operator::Bits { low: 0 }, vec![words[*element]], result),
            None if enables[*element] == clear => words[*element] = data[0],
            // Two stores here have no order, so their indices differ, and at most one is in range.
            None => words[*element] = emit.select(enable, data[0], words[*element]),
        }
        enables[*element] = emit.or(enables[*element], enable);
    }
    let (stored, loaded) = if port.action == Action::Read { (vec![], words) } else { (words, vec![]) };
    let mut index = AccessInputs::of(&emit.nodes[top].inputs).index;
    if emit.flow.values.width(index) > index_bits {
        index = emit.apply(Operator::Bits { low: 0 }, &[index], index_bits);
    }
    let inputs = [vec![index], enables, stored].concat();
    let after = members.iter().flat_map(|(_, member)| member.after.iter().copied()).collect();
    let done = emit.effect(NodeKind::Buffer(port), inputs, after, loaded);
    for (_, member) in members {
        emit.nodes.push(Node { kind: NodeKind::Join, inputs: vec![], after: vec![done], outputs: vec![], ..member });
    }
}
