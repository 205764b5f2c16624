//! The parts of an element that take any time to answer: memory ports, inner loops and gates.

use super::Chip;
use super::element::Tokens;
use super::links::Links;
use crate::dataflow::{Action, Node, NodeKind, Port};
use crate::ir::Value;
use hdl_lib::memory::{self, PortKind, Service};
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{self, Claim, Stream};
use std::collections::HashMap;

impl<'h> Chip<'h, '_> {
    /// Builds a unit with room for `depth` tokens, and gives its answers.
    pub(super) fn unit(&mut self, node: &Node, depth: u32, tokens: Tokens<'h>, links: &mut Links<'h>) -> Stream<'h> {
        let inputs: HashMap<Value, Wire<'h>> = tokens.values.into_iter().collect();
        let operand = |value: &Value| inputs.get(value).copied().unwrap_or_else(|| self.ambient(*value));
        let operands: Vec<Wire<'h>> = node.inputs.iter().map(operand).collect();
        let requests = tokens.stream.with_data(self.hw.concat(operands.iter().copied()));
        let answers = match &node.kind {
            NodeKind::Port(port) => self.port(node, port, depth, links.sizes.waits_for_answers, requests),
            NodeKind::Loop(inner) => self.element(*inner, requests),
            NodeKind::Gate { feedback, pairs } => {
                let claims: Vec<Claim<'h>> =
                    operands.chunks(2).map(|pair| Claim { address: pair[0], enable: pair[1] }).collect();
                parts::gate(depth, requests, &claims, pairs, *links.release(*feedback))
            }
            _ => unreachable!("the other nodes are in slices"),
        };
        links.watch.unit(&self.plan.flow, node, requests, answers);
        answers
    }

    fn port(&mut self, node: &Node, port: &Port, in_flight: u32, is_urgent: bool, requests: Stream<'h>) -> Stream<'h> {
        let (name, kind) = match port.action {
            Action::Read => ("load", PortKind::Load { follows_stores: port.follows_stores }),
            Action::Write => ("store", PortKind::Store),
            Action::Update(op) => ("atomic", PortKind::Atomic(op)),
        };
        let (responses, answers) = Stream::pending(self.hw, node.outputs.len() as u32 * port.element_bits);
        // All compute units meet at one ordering point.
        let is_own =
            self.config.master_per_unit && !matches!(self.plan.services[&port.memory], Service::Ordered { .. });
        let master = if is_own { self.compute_unit } else { 0 };
        self.ports.entry((port.memory, master)).or_default().push(memory::MemoryPort {
            name: format!("{name}_line_{}", node.site.line),
            kind,
            element_bytes: port.element_bits / 8,
            elements: port.elements,
            index_bits: self.plan.flow.values.width(node.inputs[0]),
            in_flight,
            is_urgent,
            requests,
            responses,
        });
        answers
    }
}
