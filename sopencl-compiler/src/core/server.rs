//! The parts of an element that take any time to answer: memory ports, inner loops and gates.

use super::element::Tokens;
use super::interconnect::Interconnect;
use super::{ClientKind, CoreBuilder};
use crate::config::tuning::queues::REGROUPED_STORES;
use crate::dataflow::{
    AccessInputs, Action, BufferAccess, Course, GatherInputs, Gathering, Node, NodeKind, Region, Route, TapInputs,
};
use crate::ir::Value;
use crate::plan::Sizes;
use hdl_lib::memory::gather::{Awaited, Gather, find_runs, reverse};
use hdl_lib::memory::walk::Tap;
use hdl_lib::memory::{MemoryPort, PortKind};
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{self, Claim, Credits, Regrouping, Stream};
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
        let operand = |value: &Value| inputs.get(value).copied().unwrap_or_else(|| self.nearby(region, *value));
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
            &NodeKind::Buffer(BufferAccess { route: Route::Gathered(gathering), memory, .. }) => {
                let inputs = GatherInputs::of(&operands);
                let is_live = inputs.is_live;
                let (gather, answers) = match gathering.is_sorted {
                    true => sorted(node, gathering, depth, interconnect.sizes.contexts, requests, inputs),
                    false => posted(node, gathering, queue, interconnect, requests, inputs),
                };
                let (gather, is_drained) = match gathering.course {
                    Course::Forward => (gather, self.hw.bit(true)),
                    Course::Backward => reverse(gather),
                    Course::Cursor => find_runs(gather, is_live, *self.is_ending),
                };
                self.drained.push(is_drained);
                self.add_client(memory, ClientKind::Gather(gather));
                answers
            }
            NodeKind::Buffer(port) => self.port(node, port, depth, &interconnect.sizes, requests),
            NodeKind::Loop(inner) => self.element(*inner, requests),
            NodeKind::Gate { feedback, pairs } => {
                let claims: Vec<Claim<'h>> =
                    operands.chunks(2).map(|pair| Claim { address: pair[0], enable: pair[1] }).collect();
                let release = *interconnect.release(*feedback);
                parts::gate(depth, requests, &claims, pairs, release, interconnect.sizes.is_unhurried)
            }
            NodeKind::Trail(frontier) => {
                parts::trail(depth, requests, operands[0], operands[1], self.frontiers[frontier])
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
        let (responses, answers) = Stream::pending(self.hw, node.outputs.len() as u32 * access.element_bits);
        let port = MemoryPort {
            name: format!("{name}_line_{}", node.site.line),
            kind,
            element_bytes: access.element_bits / 8,
            elements: access.elements,
            index_bits: self.plan.flow.values.width(AccessInputs::of(&node.inputs).index),
            in_flight,
            is_urgent: sizes.waits_for_answers,
            requests,
            responses,
        };
        self.add_client(access.memory, ClientKind::Port(port));
        answers
    }
}

/// A gathered store of `requests`, of which at most `most` are awaited at once. Also gives a word for each of those,
/// once it is written.
fn gather<'h>(
    node: &Node,
    Gathering { shape, index_bits, is_awaited, .. }: Gathering,
    most: u32,
    requests: Stream<'h>,
    inputs: &GatherInputs<'_, Wire<'h>>,
) -> (Gather<'h>, Stream<'h>) {
    let hw = requests.valid.builder();
    let (written, complete) = Stream::pending(hw, 0);
    let gather = Gather {
        name: format!("store_line_{}", node.site.line),
        shape,
        stores: requests.with_data(hw.concat(inputs.window.iter().copied())),
        index: inputs.index.resize(index_bits),
        ends_run: inputs.ends_run,
        awaited: is_awaited.then_some(Awaited { is_set: inputs.is_last, most, written }),
    };
    (gather, complete)
}

/// Answers each store at once. Only the result of an instance may have to wait for memory.
fn posted<'h>(
    node: &Node,
    gathering: Gathering,
    queue: usize,
    interconnect: &mut Interconnect<'h>,
    requests: Stream<'h>,
    inputs: GatherInputs<'_, Wire<'h>>,
) -> (Gather<'h>, Stream<'h>) {
    let taken = Stream::new(requests.moves(), inputs.is_last);
    let offered = Stream::new(requests.valid & *taken.ready, requests.data);
    requests.ready.drive(*offered.ready & *taken.ready);
    let (gather, complete) = gather(node, gathering, interconnect.sizes.window, offered, &inputs);
    interconnect.completions.extend(gathering.is_awaited.then_some(complete));
    (gather, interconnect.link(queue, taken))
}

/// Sorts the stores of `contexts` that take turns. Their instances may end out of order, so the last store of each is
/// answered only once it is written. At most `depth` stores are unanswered.
fn sorted<'h>(
    node: &Node,
    gathering: Gathering,
    depth: u32,
    contexts: u32,
    requests: Stream<'h>,
    inputs: GatherInputs<'_, Wire<'h>>,
) -> (Gather<'h>, Stream<'h>) {
    let hw = requests.valid.builder();
    let answered = hw.forward(1);
    let (requests, _) = Credits::throttle(depth, requests, *answered);
    let (mut gather, complete) = gather(node, gathering, depth, requests, &inputs);
    let answers = parts::posted(depth, requests.moves(), inputs.is_last, complete);
    answered.drive(answers.moves());
    if contexts > 1 {
        let fields = [gather.stores.data, gather.index, gather.ends_run];
        let sizes = Regrouping { contexts, chunk: REGROUPED_STORES / contexts };
        let sorted = parts::regroup(sizes, requests.with_data(hw.concat(fields)), inputs.tag, inputs.is_last);
        let [window, index, ends_run] = sorted.stores.data.split(fields.map(Wire::width))[..] else {
            unreachable!("three fields were asked for")
        };
        let awaited = gather.awaited.map(|awaited| Awaited { is_set: sorted.is_last, ..awaited });
        let ends_run = ends_run | sorted.ends_chunk;
        gather = Gather { stores: sorted.stores.with_data(window), index, ends_run, awaited, ..gather };
    }
    (gather, answers)
}
