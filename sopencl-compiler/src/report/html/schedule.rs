//! Each slice's modulo schedule, and its reservation table.

use super::chart::{Row, chart};
use super::{element, place};
use crate::dataflow::timing::Timings;
use crate::dataflow::{Action, Dataflow, Node, NodeKind, Region};
use crate::ir::mnemonic;
use crate::plan::{Datapath, Plan, Resource, Step};
use maud::{Markup, html};
use std::collections::{BTreeMap, HashMap};

/// Past this many, like operations share a row.
const MOST_ROWS: usize = 48;

struct Operation {
    kind: String,
    /// The variable that it gives, or nothing.
    result: String,
    place: String,
    class: &'static str,
    cycle: u32,
    latency: u32,
}

pub fn legend() -> Markup {
    super::legend(&[
        ("float", "floating point"),
        ("integer", "integer and logic"),
        ("array", "array on chip"),
        ("dependence", "carried between iterations"),
        ("control", "FIFOs and control"),
    ])
}

pub fn charts(plan: &Plan, timings: &Timings, region: Region) -> Markup {
    html! {
        @for (&part, datapath) in &plan.regions[region].datapaths {
            @let (block, operations) = (element::block(plan, region, part), operations(plan, timings, region, datapath));
            @let cycles = operations.iter().map(|each| each.cycle + each.latency.max(1)).fold(datapath.ii, u32::max);
            h3 { (block.title) " " span.muted { (block.detail) } }
            (chart("Schedule", &rows(&operations), cycles, datapath.ii))
            @if datapath.takes_turns() {
                h4 { "Reservation table: who has each shared resource, in cycles modulo " (datapath.ii) }
                (chart("Reservation table", &reservations(plan, region, datapath), datapath.ii, 1))
            }
        }
    }
}

fn operations(plan: &Plan, timings: &Timings, region: Region, datapath: &Datapath) -> Vec<Operation> {
    let flow = &plan.flow;
    let steps = datapath.steps.iter().filter_map(|step| {
        let node = &flow.regions[region].nodes[step.node];
        let (mut kind, class) = classify(flow, node)?;
        let latency = match step.binding.map(|at| (at.unit, &datapath.units[at.unit].steps[at.step])) {
            Some((unit, shared)) => {
                kind += &format!(" on U{unit}");
                shared.ready.cycle - shared.cycle
            }
            None => timings.in_region(flow, region, node).latency,
        };
        let name = node.outputs.first().and_then(|&value| flow.values.name(value)).filter(|_| class != "dependence");
        let result = name.map_or_else(String::new, |name| format!("{name} = "));
        Some(Operation { kind, result, place: place(flow, node.site), class, cycle: step.cycle, latency })
    });
    let sends = datapath.sends.iter().map(|(&queue, &cycle)| {
        let to = element::block(plan, region, plan.regions[region].sliced.queues[queue].to);
        let (result, place) = Default::default();
        Operation { kind: format!("send to {}", to.title), result, place, class: "control", cycle, latency: 1 }
    });
    let mut operations: Vec<_> = steps.chain(sends).collect();
    operations.sort_by_key(|operation| operation.cycle);
    operations
}

/// A node's name and its colour, unless it is only wiring.
fn classify(flow: &Dataflow, node: &Node) -> Option<(String, &'static str)> {
    let carried = |verb, feedback| (format!("{verb} {}", flow.feedbacks[feedback].what.replace('`', "")), "dependence");
    Some(match node.kind {
        NodeKind::Join => return None,
        NodeKind::Apply(operator) if operator.is_wiring() => return None,
        NodeKind::Apply(operator) => (mnemonic(operator), if operator.is_float() { "float" } else { "integer" }),
        NodeKind::Array { memory, action, .. } => {
            let verb = if matches!(action, Action::Update(_)) { "update".into() } else { mnemonic(action) };
            (format!("{verb} {}", flow.memories[memory].name), "array")
        }
        NodeKind::Phi(feedback) => carried("take", feedback),
        NodeKind::BackEdge(feedback) => carried("pass on", feedback),
        NodeKind::Release(feedback) => carried("release", feedback),
        NodeKind::Open(feedback) => carried("open", feedback),
        NodeKind::ExitCondition => ("decide on the exit".into(), "control"),
        NodeKind::Fault => ("report a fault".into(), "control"),
        NodeKind::Transfer(operation) => (mnemonic(operation.op).replace('_', " "), "control"),
        NodeKind::Latch => ("keep for the launch".into(), "control"),
        ref other => (mnemonic(other), "control"),
    })
}

/// A row for each cycle's like operations if they are few, or else for each kind and line, or else for each kind.
fn rows(operations: &[Operation]) -> Vec<Row> {
    let by_line = || grouped(operations, |each| (0, each.kind.clone(), &each.place));
    let by_kind = || grouped(operations, |each| (0, each.kind.clone(), ""));
    if operations.len() <= MOST_ROWS {
        return grouped(operations, |each| (each.cycle, format!("{}{}", each.result, each.kind), &each.place));
    }
    Some(by_line()).filter(|rows| rows.len() <= MOST_ROWS).unwrap_or_else(by_kind)
}

/// `key` gives a cycle, a name and a place. Operations that agree in all three share a row.
fn grouped(operations: &[Operation], key: impl Fn(&Operation) -> (u32, String, &str)) -> Vec<Row> {
    let mut rows = Vec::<Row>::new();
    let mut known = HashMap::new();
    for operation in operations {
        let row = *known.entry(key(operation)).or_insert_with_key(|(_, name, place)| {
            rows.push(Row {
                name: name.clone(),
                place: (*place).into(),
                class: operation.class,
                bars: BTreeMap::new(),
            });
            rows.len() - 1
        });
        *rows[row].bars.entry((operation.cycle, operation.latency)).or_default() += 1;
    }
    for row in &mut rows {
        if let count @ 2.. = row.bars.values().sum::<u32>() {
            row.name = format!("{count} × {}", row.name);
        }
    }
    rows
}

fn reservations(plan: &Plan, region: Region, datapath: &Datapath) -> Vec<Row> {
    let flow = &plan.flow;
    let nodes = &plan.flow.regions[region].nodes;
    let row = |resource: &Resource| {
        let (name, class, cycles) = match *resource {
            Resource::Unit(unit) => {
                let steps: Vec<_> =
                    datapath.units[unit].turns[0].iter().filter_map(|&at| classify(flow, &nodes[at])).collect();
                let names = Vec::from_iter(steps.iter().map(|(name, _)| &**name)).join(", ");
                (
                    format!("U{unit}: {names}"),
                    steps.first().map_or("integer", |step| step.1),
                    datapath.turns[unit].clone(),
                )
            }
            Resource::ReadPort { memory, port } => {
                let is_here = |step: &&Step| {
                    plan.banks[&memory].shared_read(&nodes[step.node]).is_some_and(|read| read.port == port)
                };
                let name = format!("read port of {}, copy {}", flow.memories[memory].name, port.copy);
                (name, "array", datapath.steps.iter().filter(is_here).map(|step| step.cycle).collect())
            }
            Resource::WritePort { memory, port } => {
                let write = |step: &Step| {
                    let node = &nodes[step.node];
                    let NodeKind::Array { memory: own, action, pattern } = node.kind else { return None };
                    let is_here =
                        own == memory && action != Action::Read && plan.banks[&own].port(node, pattern) == port;
                    is_here.then_some(step.cycle + u32::from(action != Action::Write))
                };
                let name = format!("write port of {}, bank {}", flow.memories[memory].name, port.bank);
                (name, "array", datapath.steps.iter().filter_map(write).collect())
            }
        };
        let bars = cycles.iter().map(|cycle| ((cycle % datapath.ii, 1), 1)).collect();
        Row { name, place: format!("{} of {}", cycles.len(), datapath.ii), class, bars }
    };
    datapath.resources.iter().map(row).collect()
}
