//! Whether a node is best computed early or late: whether its result or its operands are cheaper to keep.
//!
//! Keeping a value costs its width, or what it takes to compute it later if that is less. Its readers share that cost. So
//! a comparison of two words is made at once, and a wide extension of a byte at the last moment. This only affects area.

use crate::dataflow::{Action, Dataflow, Node, NodeKind, Region};
use crate::ir::Value;
use crate::schedule::Bias;
use std::collections::HashMap;

pub(super) fn biases(flow: &Dataflow, region: Region) -> Vec<Bias> {
    let nodes = &flow.regions[region].nodes;
    let mut readers: HashMap<Value, f32> = HashMap::new();
    nodes.iter().flat_map(|node| &node.inputs).for_each(|&value| *readers.entry(value).or_default() += 1.0);
    let mut costs: HashMap<Value, f32> = HashMap::new();
    let width = |value: Value| if flow.is_broadcast(region, value) { 0.0 } else { flow.values.width(value) as f32 };
    let bias = |node: &Node| {
        let share = |value: &Value| costs.get(value).copied().unwrap_or_else(|| width(*value)) / readers[value];
        let operands: f32 = match node.kind {
            NodeKind::Join => return Bias::Late,
            NodeKind::Phi(_) => -1.0,
            NodeKind::Apply(_) | NodeKind::Array { action: Action::Read, .. } => node.inputs.iter().map(share).sum(),
            _ => return Bias::Early,
        };
        if operands < flow.values.width(node.outputs[0]) as f32 {
            costs.insert(node.outputs[0], operands.max(0.0));
            Bias::Late
        } else {
            Bias::Early
        }
    };
    nodes.iter().map(bias).collect()
}
