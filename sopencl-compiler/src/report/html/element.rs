//! The inside of one element: its slices and units, and the FIFOs between them.

use super::layout::{BOX_WIDTH, lay_out};
use super::shapes::{Block, canvas, wire};
use super::{place, short_title};
use crate::dataflow::{Action, NodeKind, Region};
use crate::ir::mnemonic;
use crate::plan::Plan;
use crate::slice::{Channel, Part};
use maud::{Markup, html};
use std::collections::BTreeSet;

/// A larger diagram could not be read.
const MOST_CHANNELS: usize = 200;

pub fn diagram(plan: &Plan, region: Region) -> Markup {
    let sliced = &plan.regions[region].sliced;
    if sliced.channels.len() > MOST_CHANNELS {
        let (parts, channels) = (sliced.parts.len(), sliced.channels.len());
        return html! { p.muted { (parts) " slices and units with " (channels) " channels are too many to draw." } };
    }
    let edges: Vec<_> = sliced.channels.iter().map(|channel| (channel.from, channel.to)).collect();
    let layout = lay_out(sliced.parts.len(), &edges);
    let drawing = html! {
        @for ((channel, depth), route) in sliced.channels.iter().zip(&plan.sizes[region].depths).zip(&layout.routes) {
            (wire("", route, &describe(plan, channel, *depth)))
        }
        @for (part, &corner) in layout.corners.iter().enumerate() { (block(plan, region, part).draw(corner, BOX_WIDTH)) }
    };
    canvas("Slices and units", layout.size, drawing)
}

fn describe(plan: &Plan, channel: &Channel, depth: u32) -> String {
    let values = &plan.flow.values;
    let bits: u32 = channel.values.iter().map(|&value| values.width(value)).sum();
    let names: BTreeSet<_> =
        channel.values.iter().filter_map(|&value| values.name(value)).map(|name| &**name).collect();
    format!("up to {depth} words of {bits} bits\n{}", Vec::from_iter(names).join(", "))
}

pub fn block(plan: &Plan, region: Region, part: usize) -> Block {
    let flow = &plan.flow;
    let node = match &plan.regions[region].sliced.parts[part] {
        Part::Unit { node } => &flow.regions[region].nodes[*node],
        Part::Slice { role, .. } => {
            let datapath = &plan.regions[region].datapaths[&part];
            let number = plan.regions[region].datapaths.range(..=part).count();
            let detail = format!("II {}, depth {}", datapath.ii, datapath.depth());
            return Block::new("busy", format!("S{number} {}", mnemonic(role)), detail);
        }
    };
    let detail = place(flow, node.site);
    match node.kind {
        NodeKind::Port(port) => {
            let verb = match port.action {
                Action::Read => "load",
                Action::Write => "store",
                Action::Update(_) => "update",
            };
            let detail = if port.elements > 1 { format!("{} wide, {detail}", port.elements) } else { detail };
            Block::new("memory", format!("{verb} {}", flow.memories[port.memory].name), detail)
        }
        NodeKind::Loop(inner) => {
            Block { link: Some(inner.to_string()), ..Block::new("inner", short_title(flow, inner), detail) }
        }
        _ => Block::new("dependence", "address gate", detail),
    }
}
