//! The parts of an element that take any time to answer: memory ports, inner loops and gates.

use super::element::Tokens;
use super::interconnect::Interconnect;
use super::{BufferPort, CoreBuilder};
use crate::config::tuning::queues::REGROUPED_STORES;
use crate::dataflow::{AccessInputs, Action, BufferAccess, Node, NodeKind, Region, Route, TAG_BITS, TapInputs};
use crate::ir::Value;
use crate::plan::Sizes;
use hdl_lib::memory::walk::Tap;
use hdl_lib::memory::{MemoryPort, PortKind};
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{self, Claim, Outstanding, Regrouping, Stream};
use std::collections::HashMap;

impl<'h> CoreBuilder<'h, '_> {
    /// Builds a server and gives its answers, which are `queue`.
    pub(super) fn server(
        &mut self,
        region: Region,
        node: &Node,
        queue: usize,
        tokens: Tokens<'h>,
        interconnect: &mut Interconnect<'h>,
    ) -> Stream<'h> {
        let depth = interconnect.sizes.depths[queue];
        let inputs: HashMap<Value, Wire<'h>> = tokens.values.into_iter().collect();
        let operand = |value: &Value| inputs.get(value).copied().unwrap_or_else(|| self.broadcast(*value));
        let operands: Vec<Wire<'h>> = node.inputs.iter().map(operand).collect();
        let requests = tokens.stream.with_data(self.hw.concat(operands.iter().copied()));
        let answers = match &node.kind {
            &NodeKind::Buffer(BufferAccess { route: Route::Tap { walk, tap }, elements, element_bits, .. }) => {
                let TapInputs { ends_run, tag, enables } = TapInputs::of(&operands);
                let (responses, answers) = Stream::pending(self.hw, elements * element_bits);
                let requests = requests.with_data(self.hw.concat(enables.iter().copied()));
                self.taps.insert((region, walk, tap), Tap { requests, ends_run, context: tag, responses });
                answers
            }
            NodeKind::Buffer(port) if node.is_gathered() => {
                let is_last = requests.data.top_bit();
                let taken = Stream::new(requests.moves(), is_last);
                let offered = Stream::new(requests.valid & *taken.ready, requests.data);
                requests.ready.drive(*offered.ready & *taken.ready);
                let (outlet, stores) = Stream::pending(self.hw, requests.data.width());
                let written = self.port(node, port, depth, &interconnect.sizes, stores);
                let most = Outstanding { instances: interconnect.sizes.window, requests: depth };
                let (passed, complete) = parts::completions(most, offered, is_last, written);
                outlet.connect(passed);
                interconnect.completions.push(complete);
                interconnect.stalls.server(&self.plan.flow, node, stores, written);
                return interconnect.link(queue, taken);
            }
            NodeKind::Buffer(port) => self.port(node, port, depth, &interconnect.sizes, requests),
            NodeKind::Loop(inner) => self.element(*inner, requests),
            NodeKind::Gate { feedback, pairs } => {
                let claims: Vec<Claim<'h>> =
                    operands.chunks(2).map(|pair| Claim { address: pair[0], enable: pair[1] }).collect();
                parts::gate(depth, requests, &claims, pairs, *interconnect.release(*feedback))
            }
            _ => unreachable!("the other nodes are in slices"),
        };
        interconnect.stalls.server(&self.plan.flow, node, requests, answers);
        answers
    }

    fn port(
        &mut self,
        node: &Node,
        access: &BufferAccess,
        in_flight: u32,
        sizes: &Sizes,
        requests: Stream<'h>,
    ) -> Stream<'h> {
        let (name, kind) = match access.action {
            Action::Read => ("load", PortKind::Load { follows_stores: access.follows_stores }),
            Action::Write => ("store", PortKind::Store),
            Action::Update(op) => ("atomic", PortKind::Atomic(op)),
        };
        let (responses, mut answers) = Stream::pending(self.hw, node.outputs.len() as u32 * access.element_bits);
        let mut port = MemoryPort {
            name: format!("{name}_line_{}", node.site.line),
            kind,
            element_bytes: access.element_bits / 8,
            elements: access.elements,
            index_bits: self.plan.flow.values.width(AccessInputs::of(&node.inputs).index),
            in_flight,
            is_urgent: sizes.waits_for_answers,
            continues: None,
            requests,
            responses,
        };
        if let Route::Gathered | Route::Regrouped = access.route {
            let tag_bits = if access.route == Route::Regrouped { TAG_BITS } else { 0 };
            let fields = requests.data.split([requests.data.width() - tag_bits - 1, tag_bits, 1]);
            let [store, tag, mut is_last] = fields[..] else { unreachable!("three fields were asked for") };
            port.requests = requests.with_data(store);
            if access.route == Route::Regrouped && sizes.contexts > 1 {
                let regrouping =
                    Regrouping { contexts: sizes.contexts, chunk: REGROUPED_STORES / sizes.contexts, in_flight };
                let regrouped = parts::regroup(regrouping, port.requests, tag, is_last, answers);
                (port.requests, is_last, answers) = (regrouped.requests, regrouped.is_last, regrouped.answers);
            }
            port.requests = port.requests.with_data(self.hw.concat([port.requests.data, is_last]));
            // Past an exit, the sequencer's last token is still far off, but no store is enabled any more.
            let enables = port.requests.data.slice(port.index_bits, port.elements);
            let continues = if sizes.speculates { enables.any_set() } else { self.hw.bit(true) };
            // Only the end of an instance waits for it, and that does not wait for a burst to fill.
            (port.is_urgent, port.continues) = (false, Some(!is_last & continues));
        }
        self.ports.push(BufferPort { buffer: access.memory, compute_unit: self.compute_unit, port });
        answers
    }
}
