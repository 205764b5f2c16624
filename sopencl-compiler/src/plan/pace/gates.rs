//! How often a gate holds an iteration back.

use super::{Cause, Cycles, Limit};
use crate::analysis::Pattern;
use crate::dataflow::{AccessInputs, Action, Feedback, Node, NodeKind, Region};
use crate::ir::Value;
use crate::plan::Plan;
use crate::slice::Part;
use std::collections::HashSet;

/// The limit of the gate that is the part `gate`, whose iterations take a `trip` until they are released.
pub(super) fn limit(
    plan: &Plan,
    region: Region,
    gate: usize,
    feedback: Feedback,
    trip: Cycles,
    follows_data: &HashSet<Value>,
) -> Limit {
    let sliced = &plan.regions[region].sliced;
    let Part::Server { node } = sliced.parts[gate] else { unreachable!("a gate is a server") };
    let room = sliced.outputs(gate).map(|(queue, _)| plan.sizes[region].depths[queue]).max().unwrap_or(1);
    let meetings = Meetings::at(plan, region, &plan.flow.regions[region].nodes[node], room, follows_data);
    let nearest = meetings.sure.unwrap_or(room);
    // An iteration that matches finds its word in the cache, where the other one has just left it.
    let matched = if plan.flow.regions[region].is_innermost() { Cycles::exactly(trip.least) } else { trip };
    let worst = (matched / if meetings.may_be_nearer { 1 } else { nearest }).max(trip / room);
    let cycles = Cycles::between((trip / nearest).least, worst.most);
    Limit { cycles, cause: Cause::Gate { feedback, trip: matched, distance: meetings.sure } }
}

#[derive(Default)]
struct Meetings {
    /// The fewest iterations between two that are sure to meet.
    sure: Option<u32>,
    may_be_nearer: bool,
}

impl Meetings {
    /// Looks no farther than the `room` of the gate.
    fn at(plan: &Plan, region: Region, gate: &Node, room: u32, follows_data: &HashSet<Value>) -> Self {
        let flow = &plan.flow;
        let head = flow.regions[region].head.as_ref().expect("a gate is in a loop");
        if gate.inputs.iter().step_by(2).all(|&index| flow.is_broadcast(region, index)) {
            let is_sure = !gate.inputs.iter().any(|input| follows_data.contains(input));
            return Self { sure: is_sure.then_some(1), may_be_nearer: !is_sure };
        }
        let waiting =
            flow.regions[region].nodes.iter().filter(|node| gate.done.is_some_and(|it| node.after.contains(&it)));
        let mut accesses = Vec::new();
        for node in waiting {
            let NodeKind::Buffer(port) = node.kind else { return Self { sure: None, may_be_nearer: true } };
            let is_sure = !follows_data.contains(&AccessInputs::of(&node.inputs).enable);
            accesses.push((port.action, &flow.patterns[port.pattern], is_sure));
        }
        let length = head.constant_iterations(&flow.values).and_then(|length| i64::try_from(length).ok());
        let mut meetings = Self { sure: None, may_be_nearer: accesses.is_empty() };
        for &(_, old, is_old_sure) in accesses.iter().filter(|access| access.0 != Action::Read) {
            for &(_, new, is_new_sure) in accesses.iter().filter(|access| access.0 != Action::Write) {
                match distance(old, new, length, room) {
                    Some(None) => {}
                    Some(Some(apart)) if is_old_sure && is_new_sure => {
                        meetings.sure = Some(meetings.sure.map_or(apart, |sure| sure.min(apart)));
                    }
                    _ => meetings.may_be_nearer = true,
                }
            }
        }
        meetings
    }
}

/// How many iterations after `old` the access `new` comes to its word, if that is within `room`. An instance has
/// `length` iterations. Gives nothing at all where it is not known.
fn distance(old: &Pattern, new: &Pattern, length: Option<i64>, room: u32) -> Option<Option<u32>> {
    let offset = new.index.distance_to(&old.index)?;
    let stride = new.constant_stride(0)?;
    if let Some(apart) = (1..room).find(|&apart| stride.checked_mul(apart.into()) == Some(offset)) {
        return Some(Some(apart));
    }
    if new.motions.len() == 1 {
        return Some(None);
    }
    let (length, pitch) = (length.filter(|&length| length > 0)?, new.constant_stride(1)?);
    let meets = |&apart: &u32| {
        let (rows, columns) = (i64::from(apart) / length, i64::from(apart) % length);
        let moved = |rows: i64, columns: i64| rows.wrapping_mul(pitch).wrapping_add(columns.wrapping_mul(stride));
        moved(rows, columns) == offset || columns > 0 && moved(rows + 1, columns - length) == offset
    };
    Some((1..room).find(meets))
}
