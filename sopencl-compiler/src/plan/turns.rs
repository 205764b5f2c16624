//! A slice as the scheduler sees it: each turn on a shared unit is one node.

use super::SharedUnit;
use crate::dataflow::{Node, NodeKind, ranks};
use std::collections::HashMap;

/// What a node to schedule stands for.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Node(usize),
    Turn { unit: usize, turn: usize },
}

/// The nodes to schedule, each after those that it reads. A turn has the result of each step as an output.
pub(super) fn contract(nodes: &[Node], members: &[usize], units: &[SharedUnit]) -> (Vec<Origin>, Vec<Node>) {
    let mut places = HashMap::new();
    for (unit, data) in units.iter().enumerate() {
        for (turn, steps) in data.turns.iter().enumerate() {
            places.extend(steps.iter().enumerate().map(|(step, &node)| (node, (step == 0).then_some((unit, turn)))));
        }
    }
    let contracted = |&at: &usize| {
        let Some(&place) = places.get(&at) else { return Some((Origin::Node(at), nodes[at].clone())) };
        let (unit, turn) = place?;
        let inputs = units[unit].inputs.iter().map(|input| input.choices[turn].0).collect();
        let outputs = units[unit].turns[turn].iter().map(|&node| nodes[node].outputs[0]).collect();
        Some((Origin::Turn { unit, turn }, Node { kind: NodeKind::Join, inputs, outputs, ..nodes[at].clone() }))
    };
    let (origins, nodes): (Vec<Origin>, Vec<Node>) = members.iter().filter_map(contracted).unzip();
    let mut ranked: Vec<_> = ranks(&nodes).into_iter().zip(origins.into_iter().zip(nodes)).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, node)| node).unzip()
}
