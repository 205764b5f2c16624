//! Code slicing: cuts a region where it waits for a server, into slices of fixed latency, joined by queues.
//!
//! ```text
//! j = load columns[i]          load slice:     i ─▶ port columns ─▶ load slice: j ─▶ port x ─┐
//! v = load x[j]                store slice:    i * n ─────────────────────┐                  │
//! store y[i * n], v + 1        compute slice:  v + 1 ─────────────────▶ port y ◀─────────────┘
//! ```
//!
//! So addresses run ahead of the data, and no load waits on itself.

mod admission;
mod baton;
mod bias;
mod level;
mod relay;

use crate::config::tuning::queues::MOST_RELAYED_BITS;
use crate::dataflow::timing::Timings;
use crate::dataflow::{Action, Dataflow, LAUNCH, Node, NodeKind, Region};
use crate::ir::Value;
use crate::schedule::Bias;
use admission::Admission;
pub use baton::Baton;
use level::Place;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A region as a graph of parts, through each of which every token passes once and in order.
pub struct Sliced {
    /// Each after those that send to it. The first is the slice that the sequencer feeds.
    pub parts: Vec<Part>,
    pub queues: Vec<Queue>,
    /// For each node of the region.
    pub biases: Vec<Bias>,
    /// For each node that runs as its slice admits a token, when in that cycle its results are ready.
    pub admission: Vec<Option<u32>>,
    pub baton: Option<Baton>,
    /// For each part, the numbers of the queues into it, and of those out of it.
    into: Vec<Vec<usize>>,
    out_of: Vec<Vec<usize>>,
}

pub enum Part {
    Slice { role: Role, nodes: Vec<usize> },
    Server { node: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Generates the addresses of loads.
    Load,
    Compute,
    /// Generates the addresses of stores.
    Store,
    /// Starts inner loops.
    Control,
    /// Only waits until an iteration's effects are complete.
    Retire,
}

/// A FIFO from a slice, or the whole answer of a server.
pub struct Queue {
    pub from: usize,
    pub to: usize,
    pub values: Vec<Value>,
}

impl Sliced {
    pub fn inputs(&self, part: usize) -> impl Iterator<Item = (usize, &Queue)> {
        self.into[part].iter().map(|&number| (number, &self.queues[number]))
    }

    pub fn outputs(&self, part: usize) -> impl Iterator<Item = (usize, &Queue)> {
        self.out_of[part].iter().map(|&number| (number, &self.queues[number]))
    }
}

pub fn slice(flow: &Dataflow, region: Region, timings: &Timings) -> Sliced {
    let nodes = &flow.regions[region].nodes;
    let biases = bias::biases(flow, region);
    let level::Levels { places, homes, admission } =
        level::assign(nodes, &biases, Admission::new(flow, region, timings), region != LAUNCH);

    let mut members: BTreeMap<Place, Vec<usize>> = BTreeMap::from([(Place::Slice(0), Vec::new())]);
    homes.values().for_each(|&home| _ = members.entry(home).or_default());
    places.iter().enumerate().for_each(|(node, &place)| members.entry(place).or_default().push(node));
    let numbers: HashMap<Place, usize> = members.keys().copied().zip(0..).collect();

    let mut queues = Vec::new();
    let mut echoed = BTreeSet::new();
    let mut origins: HashMap<Value, usize> = HashMap::new();
    for (at, node) in nodes.iter().enumerate() {
        let origin = numbers[homes.get(&at).unwrap_or(&places[at])];
        origins.extend(node.definitions().map(|value| (value, origin)));
        if node.is_server() {
            // A gathered store hands its flag on, which saves the slice behind it a second queue.
            let flag = node.inputs.last().copied().filter(|_| node.is_gathered());
            echoed.extend(flag.map(|flag| (origin, flag)));
            let values = node.definitions().chain(flag).collect();
            queues.push(Queue { from: numbers[&places[at]], to: origin, values });
        }
    }
    let mut sent: BTreeMap<(usize, usize), BTreeSet<Value>> = BTreeMap::new();
    for (node, place) in nodes.iter().zip(&places) {
        for value in node.uses().filter(|&value| !flow.is_broadcast(region, value)) {
            let from = origins.get(&value).copied().unwrap_or(0);
            let to = numbers[place];
            if from != to && !echoed.contains(&(to, value)) {
                sent.entry((from, to)).or_default().insert(value);
            }
        }
    }
    relay::relay(&mut sent, &queues, members.len(), |values| {
        values.iter().all(|value| !origins.contains_key(value))
            && values.iter().map(|&value| flow.values.width(value)).sum::<u32>() <= MOST_RELAYED_BITS
    });
    queues.extend(sent.into_iter().map(|((from, to), values)| Queue {
        from,
        to,
        values: values.into_iter().collect(),
    }));
    let fed: BTreeSet<usize> = queues.iter().map(|queue| queue.to).collect();
    let unfed = (1..members.len()).filter(|part| !fed.contains(part));
    queues.extend(unfed.map(|to| Queue { from: 0, to, values: Vec::new() }));
    let mut into = vec![Vec::new(); members.len()];
    let mut out_of = into.clone();
    for (number, queue) in queues.iter().enumerate() {
        into[queue.to].push(number);
        out_of[queue.from].push(number);
    }

    let server_of: Vec<Option<&Node>> = members.keys().map(|place| place.server().map(|node| &nodes[node])).collect();
    let part = |(number, (place, members)): (usize, (Place, Vec<usize>))| match place {
        Place::Server { node, .. } => Part::Server { node },
        Place::Store(_) => Part::Slice { role: Role::Store, nodes: members },
        Place::Slice(_) => {
            let fed = out_of[number].iter().filter_map(|&queue| server_of[queues[queue].to]);
            Part::Slice { role: role(members.iter().map(|&node| &nodes[node]), fed.collect()), nodes: members }
        }
    };
    let baton = baton::of(flow, region, |node| numbers[&places[node]]);
    Sliced {
        parts: members.into_iter().enumerate().map(part).collect(),
        queues,
        biases,
        admission,
        baton,
        into,
        out_of,
    }
}

fn role<'n>(mut members: impl Iterator<Item = &'n Node>, fed: Vec<&Node>) -> Role {
    let feeds = |wanted: fn(&NodeKind) -> bool| fed.iter().any(|server| wanted(&server.kind));
    if feeds(|kind| matches!(kind, NodeKind::Buffer(port) if port.action == Action::Read)) {
        Role::Load
    } else if feeds(|kind| matches!(kind, NodeKind::Loop(_))) {
        Role::Control
    } else if fed.is_empty()
        && members.all(|node| node.outputs.is_empty() && !matches!(node.kind, NodeKind::Array { .. }))
    {
        Role::Retire
    } else {
        Role::Compute
    }
}
