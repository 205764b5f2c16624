//! The inside of one element: its slices and servers, and the FIFOs between them.

use super::layout::{BOX_WIDTH, lay_out};
use super::shapes::{Block, canvas, wire};
use super::{TaskView, place, short_title};
use crate::dataflow::{Action, NodeKind, Region};
use crate::ir::mnemonic;
use crate::plan::Plan;
use crate::slice::{Part, Queue};
use maud::{Markup, html};
use std::collections::BTreeSet;

/// A larger diagram could not be read.
const MOST_QUEUES: usize = 200;

pub(super) fn diagram(task: TaskView<'_>, region: Region) -> Markup {
    let plan = &*task.task.plan;
    let sliced = &plan.regions[region].sliced;
    if sliced.queues.len() > MOST_QUEUES {
        let (parts, queues) = (sliced.parts.len(), sliced.queues.len());
        return html! { p.muted { (parts) " slices and servers with " (queues) " queues are too many to draw." } };
    }
    let edges: Vec<_> = sliced.queues.iter().map(|queue| (queue.from, queue.to)).collect();
    let layout = lay_out(sliced.parts.len(), &edges);
    let link = |part: usize| match sliced.parts[part] {
        Part::Server { node } if let NodeKind::Loop(inner) = plan.flow.regions[region].nodes[node].kind => {
            Some(task.anchor(inner))
        }
        _ => None,
    };
    let drawing = html! {
        @for (number, (queue, route)) in sliced.queues.iter().zip(&layout.routes).enumerate() {
            (wire("", route, &describe(plan, queue, plan.sizes[region].capacity(number))))
        }
        @for (part, &corner) in layout.corners.iter().enumerate() {
            (Block { link: link(part), ..block(plan, region, part) }.draw(corner, BOX_WIDTH))
        }
    };
    canvas("Slices and servers", layout.size, drawing)
}

fn describe(plan: &Plan, queue: &Queue, depth: u32) -> String {
    let values = &plan.flow.values;
    let bits: u32 = queue.values.iter().map(|&value| values.width(value)).sum();
    let names: BTreeSet<_> = queue.values.iter().filter_map(|&value| values.name(value)).map(|name| &**name).collect();
    format!("up to {depth} words of {bits} bits\n{}", Vec::from_iter(names).join(", "))
}

pub fn block(plan: &Plan, region: Region, part: usize) -> Block {
    let flow = &plan.flow;
    let node = match &plan.regions[region].sliced.parts[part] {
        Part::Server { node } => &flow.regions[region].nodes[*node],
        Part::Slice { role, .. } => {
            let datapath = &plan.regions[region].datapaths[&part];
            let number = plan.regions[region].datapaths.range(..=part).count();
            let detail = format!("II {}, depth {}", datapath.ii, datapath.depth());
            return Block::new("busy", format!("S{number} {}", mnemonic(role)), detail);
        }
    };
    let detail = place(flow, node.site);
    match node.kind {
        NodeKind::Buffer(port) => {
            let verb = match port.action {
                Action::Read => "load",
                Action::Write => "store",
                Action::Update(_) => "update",
            };
            let detail = if port.elements > 1 { format!("{} wide, {detail}", port.elements) } else { detail };
            Block::new("memory", format!("{verb} {}", flow.memories[port.memory].name), detail)
        }
        NodeKind::Loop(inner) => Block::new("inner", short_title(flow, inner), detail),
        _ => Block::new("dependence", "address gate", detail),
    }
}
