//! The text form of nodes.

use super::{Action, BufferAccess, Dataflow, Node, NodeKind, Region, Route};
use crate::ir::{Value, mnemonic};
use std::cell::RefCell;
use std::collections::HashMap;

/// Numbers values as they first appear, so that the text does not depend on how many were made on the way.
pub struct Names<'f> {
    flow: &'f Dataflow,
    numbers: RefCell<HashMap<Value, usize>>,
}

impl<'f> Names<'f> {
    pub fn new(flow: &'f Dataflow) -> Self {
        Self { flow, numbers: RefCell::default() }
    }

    pub fn value(&self, value: Value) -> String {
        let values = &self.flow.values;
        let mut numbers = self.numbers.borrow_mut();
        if let Some(bits) = values.as_constant(value) {
            return bits.to_string();
        }
        let count = numbers.len();
        let number = numbers.entry(value).or_insert(count);
        match values.name(value) {
            Some(name) => format!("{name}.{number}"),
            None if values.width(value) == 0 => format!("t{number}"),
            None => format!("v{number}"),
        }
    }

    pub fn list(&self, values: impl IntoIterator<Item = Value>) -> String {
        values.into_iter().map(|value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    pub fn region(&self, region: Region) -> String {
        let mut text = format!("{region}: {}", self.flow.label(region));
        if let Some(head) = &self.flow.regions[region].head {
            text += &format!(", {}", mnemonic(head.issue));
            for count in &head.counters {
                let [index, start, limit, step] =
                    [count.index, count.start, count.limit, count.step].map(|v| self.value(v));
                let end = if count.counts_ahead { "below" } else { "to one past" };
                text += &format!(" ({index} from {start} by {step} {end} {limit})");
            }
            for sum in &head.sums {
                let [value, start, step] = [sum.value, sum.start, sum.step].map(|value| self.value(value));
                text += &format!("\n  {value} from {start} by {step} with counter {}", sum.counter);
            }
            for (number, walk) in head.walks.iter().enumerate() {
                let [start, span] = [walk.start, walk.span].map(|value| self.value(value));
                let name = &self.flow.memories[walk.memory].name;
                text += &format!("\n  walk{number}: {name} from {start} by {} over {span}", walk.shape.step);
                if !walk.strides.is_empty() {
                    text += &format!(", then by {}", self.list(walk.strides.iter().copied()));
                }
            }
        }
        text
    }

    pub fn node(&self, node: &Node) -> String {
        let results = self.list(node.definitions());
        let mut text = if results.is_empty() { results } else { results + " = " };
        text += &self.kind(&node.kind);
        for (prefix, values) in [(" ", &node.inputs), (" after ", &node.after)] {
            if !values.is_empty() {
                text += &format!("{prefix}{}", self.list(values.iter().copied()));
            }
        }
        text
    }

    fn kind(&self, kind: &NodeKind) -> String {
        let access = |action: &Action, memory| match action {
            Action::Update(op) => format!("atomic_{} {}", mnemonic(op), self.flow.memories[memory].name),
            _ => format!("{} {}", mnemonic(action), self.flow.memories[memory].name),
        };
        match kind {
            NodeKind::Apply(operator) => mnemonic(operator),
            NodeKind::Array { memory, action, .. } => access(action, *memory),
            NodeKind::Buffer(port @ BufferAccess { route: Route::Tap { walk, .. }, .. }) => {
                format!("tap of walk{walk}[{}]", port.elements)
            }
            NodeKind::Buffer(port @ BufferAccess { route: Route::Cursor { .. }, .. }) => {
                format!("window of {}[{}]", self.flow.memories[port.memory].name, port.elements)
            }
            NodeKind::Buffer(port) => format!("port {}[{}]", access(&port.action, port.memory), port.elements),
            NodeKind::Transfer(operation) => format!("{} {}", mnemonic(operation.op), operation.channel),
            NodeKind::Loop(region) => format!("loop {region}"),
            NodeKind::Gate { .. } => "gate".into(),
            NodeKind::Release(_) => "release".into(),
            NodeKind::Open(_) => "open".into(),
            NodeKind::Trail(_) => "trail".into(),
            NodeKind::Phi(_) => "phi".into(),
            NodeKind::BackEdge(_) => "back_edge".into(),
            other => mnemonic(other),
        }
    }
}
