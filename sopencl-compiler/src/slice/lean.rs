//! Whether a node's result or its operands are cheaper to keep.
//!
//! A value costs its width, or what it takes to compute it later if that is less. Its readers share that cost.

use crate::dataflow::{Action, Flow, Node, NodeKind, Region};
use crate::ir::Value;
use crate::schedule::Lean;
use std::collections::HashMap;

pub(super) fn leans(flow: &Flow, region: Region) -> Vec<Lean> {
    let nodes = &flow.regions[region].nodes;
    let mut readers: HashMap<Value, f32> = HashMap::new();
    nodes.iter().flat_map(|node| &node.inputs).for_each(|&value| *readers.entry(value).or_default() += 1.0);
    let mut costs: HashMap<Value, f32> = HashMap::new();
    let width = |value: Value| if flow.is_ambient(region, value) { 0.0 } else { flow.values.width(value) as f32 };
    let lean = |node: &Node| {
        let share = |value: &Value| costs.get(value).copied().unwrap_or_else(|| width(*value)) / readers[value];
        let operands: f32 = match node.kind {
            NodeKind::Join => return Lean::Late,
            NodeKind::Recall(_) => -1.0,
            NodeKind::Apply(_) | NodeKind::Array { action: Action::Read, .. } => node.inputs.iter().map(share).sum(),
            _ => return Lean::Early,
        };
        if operands < flow.values.width(node.outputs[0]) as f32 {
            costs.insert(node.outputs[0], operands.max(0.0));
            Lean::Late
        } else {
            Lean::Early
        }
    };
    nodes.iter().map(lean).collect()
}
