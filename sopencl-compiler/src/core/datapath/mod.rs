//! One slice in hardware: a pipeline that waits only at its entry.
//!
//! A stall signal that reached every stage of a long pipeline would limit the clock. So a slice admits a token only when
//! nothing can hold it up later: its inputs are there, it has a credit for a place in each outgoing FIFO, and the arrays'
//! ports and borrowed functional units that it needs will be free. Its operations on channels happen there too: see
//! `transfers.rs`.
//!
//! From then on a valid bit marks the token's progress, one stage a cycle, and values wait in delay lines for the cycle
//! that the schedule gives their readers. Where operations take turns on a functional unit, tokens enter a whole number
//! of intervals apart. The modulo schedule then ensures that no two want it in the same cycle.
//!
//! A short slice with no such resources stalls instead, which saves those FIFOs: see `stages.rs`.

mod cursors;
mod lines;
mod queues;
mod stages;
mod transfers;

use super::array::Place;
use super::array_ports::Contender;
use super::element::Tokens;
use super::interconnect::Interconnect;
use super::pool::Request;
use super::shared_unit::{self, Offer};
use super::{CoreBuilder, FaultReport};
use crate::dataflow::{
    Action, ArrayInputs, BackEdgeInputs, EndInputs, FaultInputs, Feedback, KnownBits, Node, NodeKind, Region,
    TransferInputs, timing,
};
use crate::ir::{Memory, Operator, Value};
use crate::plan::{Binding, Datapath, Loan, Resource, Step, UnitInput};
use hdl_lib::netlist::{Forward, Register, Wire};
use hdl_lib::parts::ExitCondition;
use lines::{Line, Signal};
use stages::Stages;
use std::collections::HashMap;
use transfers::Turns;

pub(super) struct Slice<'a, 'h, 'p> {
    core: &'a mut CoreBuilder<'h, 'p>,
    interconnect: &'a mut Interconnect<'h>,
    region: Region,
    datapath: &'p Datapath,
    /// A token waits to be admitted.
    is_offered: Wire<'h>,
    /// Whether a token is in each cycle. The first is the admission itself.
    valid: Vec<Wire<'h>>,
    /// If it stalls. A token then counts as being in a cycle only as it arrives there.
    stages: Option<Stages<'h>>,
    lines: HashMap<Signal, Line<'h>>,
    registers: HashMap<Feedback, Register<'h>>,
    /// For each feedback FIFO that it reads, whether that has what the token on offer needs.
    phis_ready: Vec<Wire<'h>>,
    /// Likewise for each cursor's window.
    windows_ready: Vec<Wire<'h>>,
    /// The cycles since the last admission, modulo the interval.
    phase: Register<'h>,
    /// Whether `phase` is zero. As an enable, a register is early and needs no inverter.
    on_beat: Register<'h>,
    /// The result of each step of each shared unit.
    shared: Vec<Vec<Forward<'h>>>,
    /// The port of an array that each access needs, and its cycle.
    accesses: Vec<(Resource, u32)>,
    requests: Vec<Request<'h>>,
    turns: Turns<'h>,
}

impl<'a, 'h, 'p> Slice<'a, 'h, 'p> {
    /// Builds part `part` of `region`.
    pub fn build(
        core: &'a mut CoreBuilder<'h, 'p>,
        interconnect: &'a mut Interconnect<'h>,
        (region, part): (Region, usize),
        Tokens { stream: tokens, values }: Tokens<'h>,
    ) {
        let CoreBuilder { hw, plan, .. } = *core;
        let datapath = &plan.regions[region].datapaths[&part];
        let nodes = &plan.flow.regions[region].nodes;
        let next_stage = |valid: &Wire<'h>| Some(valid.delayed_state(1).named("valid"));
        let admits = tokens.moves().named("admits");
        let stages = datapath.stalls.then(|| Stages::new(admits, datapath.depth(), interconnect));
        let valid: Vec<Wire<'h>> = match &stages {
            Some(stages) => stages.arrivals(),
            None => std::iter::successors(Some(admits), next_stage).take(datapath.depth() as usize + 2).collect(),
        };
        let lines = values.into_iter().map(|(value, wire)| (Signal::Value(value), Line::new(0, [wire])));
        let lines = lines.chain([(Signal::Valid, Line::new(0, valid.iter().copied()))]).collect();
        let phase = hw.state("phase", datapath.ii.next_power_of_two().ilog2(), 0);
        let on_beat = hw.state("on_beat", 1, 1);
        let shared = datapath
            .units
            .iter()
            .map(|unit| unit.steps.iter().map(|step| hw.forward(step.spec.width)).collect())
            .collect();
        let mut slice = Self {
            core,
            interconnect,
            region,
            datapath,
            is_offered: tokens.valid,
            valid,
            stages,
            lines,
            registers: HashMap::new(),
            phis_ready: Vec::new(),
            windows_ready: Vec::new(),
            phase,
            on_beat,
            shared,
            accesses: Vec::new(),
            requests: Vec::new(),
            turns: Turns::new(hw.forward(1), datapath.steps.iter().map(|step| &nodes[step.node])),
        };

        for step in &datapath.steps {
            let node = &nodes[step.node];
            hw.for_site(node.site, || slice.step(step, node));
        }
        slice.share_units(nodes);
        slice.promise();
        slice.settle(nodes, &plan.regions[region].sliced.admission);
        let has_room = slice.send_all();
        let is_due = hw.all(slice.phis_ready.iter().copied()) & slice.is_in_phase();
        let must_yield = hw.forward(1);
        let can_admit = has_room & is_due & hw.all(slice.windows_ready.iter().copied()) & slice.turns.are_served;
        let borrowing = datapath.steps.iter().filter(|step| datapath.loans.contains_key(&step.node));
        let before_loans = &slice.valid[..borrowing.map(|step| step.cycle).max().unwrap_or(0) as usize];
        let has_units = slice.core.pools.join(slice.requests, tokens.valid & can_admit, before_loans);
        tokens.ready.drive(can_admit & has_units & !*must_yield);
        let wants = tokens.valid & can_admit & has_units;
        slice.interconnect.stalls.held_by_dependence(tokens.valid & !is_due);
        slice.core.array_ports.add(Contender { wants, valid: slice.valid, accesses: slice.accesses, must_yield });
    }

    /// Set whenever a token that keeps to the phase is in `cycle`.
    fn beat(&self, cycle: u32) -> Wire<'h> {
        match cycle % self.datapath.ii {
            0 => *self.on_beat,
            phase => self.phase.is(phase.into()),
        }
    }

    fn step(&mut self, step: &Step, node: &Node) {
        if let Some(Binding { unit, step: at }) = step.binding {
            let value = node.outputs[0];
            let data = &self.datapath.units[unit].steps[at];
            let result = self.shared[unit][at].resize(self.core.plan.flow.values.width(value));
            return self.define(value, step.cycle + data.ready.cycle - data.cycle, result);
        }
        let cycle = step.cycle;
        let valid = self.valid[cycle as usize];
        if node.is_at_cursor() {
            return self.read_window(cycle, node);
        }
        // A register is loaded whether or not the instance ends, so the schedule has not waited to know that.
        if let NodeKind::BackEdge(feedback) = node.kind
            && self.datapath.registers.contains(&feedback)
        {
            let next = self.at(BackEdgeInputs::of(&node.inputs).next, cycle);
            let valid = self.tap(Signal::Valid, cycle, node);
            let leaves = self.stages.as_ref().map_or(valid, |stages| stages.leaves(cycle));
            self.registers[&feedback].set_when(leaves, next);
            return;
        }
        let inputs: Vec<Wire<'h>> =
            node.inputs.iter().map(|&value| self.tap(Signal::Value(value), cycle, node)).collect();
        match node.kind {
            NodeKind::Apply(operator) => self.apply(step, node, operator, inputs),
            NodeKind::Array { memory, action, pattern } => {
                self.array(step, node, (memory, action), pattern, ArrayInputs::of(&inputs))
            }
            NodeKind::Transfer(operation) => self.transfer(node, operation, TransferInputs::of(&inputs)),
            NodeKind::Phi(feedback) => self.phi(cycle, node, feedback),
            NodeKind::BackEdge(feedback) => {
                let BackEdgeInputs { next, ends } = BackEdgeInputs::of(&inputs);
                let valid = self.tap(Signal::Valid, cycle, node);
                self.interconnect.back_edge(feedback, valid & !ends, next);
            }
            NodeKind::Release(feedback) => self.interconnect.release(feedback).drive(valid),
            NodeKind::Open(feedback) => {
                let frontier =
                    hdl_lib::parts::frontier(valid & inputs[1], inputs[0], *self.interconnect.release(feedback));
                self.core.frontiers.insert(feedback, frontier);
            }
            NodeKind::ExitCondition => {
                let EndInputs { ends, tag, .. } = EndInputs::of(&inputs);
                self.interconnect.decide_exit(ExitCondition { valid, ends, tag });
            }
            NodeKind::Fault => {
                let FaultInputs { ok, code } = FaultInputs::of(&inputs);
                self.core.faults.push(FaultReport::registered(valid & !ok, code));
            }
            NodeKind::Latch => {
                let latch = self.core.hw.register("latched", inputs[0].width()).set_when(valid, inputs[0]);
                self.core.fixed(node.inputs[0]).drive(latch);
            }
            NodeKind::Finish => self.interconnect.finish(valid, EndInputs::of(&inputs)),
            NodeKind::Join => {}
            NodeKind::Buffer(_) | NodeKind::Loop(_) | NodeKind::Gate { .. } | NodeKind::Trail(_) => {
                unreachable!("a server is a part of its own")
            }
        }
    }

    fn apply(&mut self, step: &Step, node: &Node, operator: Operator, operands: Vec<Wire<'h>>) {
        let CoreBuilder { hw, timings, plan, .. } = *self.core;
        if let Some(loan) = self.datapath.loans.get(&step.node) {
            let result = self.borrow(loan, node, operands);
            return self.define(node.outputs[0], step.cycle + timings.of_loan(&loan.spec).latency, result);
        }
        if let Some(divider) = timings.serial_divider(&plan.flow, self.region, node) {
            log::debug!("{}: this division runs seldom, so it takes a bit a cycle", node.site);
            let result = divider.build(self.valid[step.cycle as usize], operands[0], operands[1]);
            return self.define(node.outputs[0], step.cycle + divider.timing().latency, result);
        }
        let unit = timings.unit(&timing::spec(&plan.flow.values, operator, node));
        self.define(node.outputs[0], step.cycle + unit.timing().latency, unit.build(hw, &operands));
    }

    fn borrow(&mut self, loan: &Loan, node: &Node, mut operands: Vec<Wire<'h>>) -> Wire<'h> {
        if node.kind == NodeKind::Apply(Operator::FloatSub) {
            operands[1] = hdl_lib::arith::negate_float(operands[1]);
        }
        let (result, holds) = (self.core.hw.forward(loan.spec.width), self.core.hw.forward(1));
        self.requests.push(Request { loan: loan.clone(), site: node.site, operands, result, holds });
        *result
    }

    fn share_units(&mut self, nodes: &[Node]) {
        for (number, (unit, starts)) in self.datapath.units.iter().zip(&self.datapath.turns).enumerate() {
            let offers: Vec<_> = unit.inputs.iter().map(|input| self.offers(input, starts)).collect();
            let build = || shared_unit::build(unit, &offers, self.core.timings);
            let results = self.core.hw.for_site(nodes[unit.turns[0][0]].site, build);
            self.shared[number].iter().zip(results).for_each(|(forward, result)| forward.drive(result));
        }
    }

    /// What the turns that begin at `starts` bring to `input`.
    fn offers(&mut self, input: &UnitInput, starts: &[u32]) -> Vec<Offer<'h>> {
        let offer = |(&(value, _), start): (&(Value, _), &u32)| {
            let cycle = start + input.cycle;
            Offer { operand: self.at(value, cycle), is_next: self.beat(cycle - 1) }
        };
        input.choices.iter().zip(starts).map(offer).collect()
    }

    fn array(
        &mut self,
        step: &Step,
        node: &Node,
        (memory, action): (Memory, Action),
        pattern: KnownBits,
        ArrayInputs { index, enable, slot, data }: ArrayInputs<'_, Wire<'h>>,
    ) {
        let place = Place { index, slot, pattern };
        let valid = self.tap(Signal::Valid, step.cycle, node);
        let port = self.core.plan.banks[&memory].port(node, place.pattern);
        let late = u32::from(node.outputs.first().is_some_and(|word| self.datapath.relays.gathered.contains(word)));
        let array = self.core.arrays.get_mut(&memory).expect("an accessed array");
        let word = match action {
            Action::Read if let Some(shared) = self.core.plan.banks[&memory].shared_read(node) => {
                self.accesses.push((Resource::ReadPort { memory, port: shared.port }, step.cycle));
                Some(array.shared_read(place, shared, valid))
            }
            Action::Read => Some(array.read(place, late)),
            Action::Update(op) => Some(array.update(place, port, valid & enable, op, data)),
            Action::Write => {
                array.write(place, port, valid & enable, data[0]);
                None
            }
        };
        if let Some(word) = word {
            self.define(node.outputs[0], step.cycle + 1 + late, enable.delayed(1 + late).mux(word, word.like(0)));
        }
        if action != Action::Read {
            self.accesses.push((Resource::WritePort { memory, port }, step.cycle + u32::from(action != Action::Write)));
        }
    }

    /// Whether the interval allows a token now. Where operations take turns, it must come a whole number of intervals
    /// after those that are still in the pipeline.
    fn is_in_phase(&self) -> Wire<'h> {
        let hw = self.core.hw;
        let ii = u64::from(self.datapath.ii);
        if ii == 1 {
            return hw.bit(true);
        }
        let pace_setters = if self.datapath.takes_turns() { &self.valid[..] } else { &self.valid[..1] };
        let phase = self.phase;
        let runs = !*self.on_beat | hw.any(pace_setters.iter().copied());
        let wraps = phase.is(ii - 1);
        phase.set_when(runs, wraps.mux(phase.like(0), *phase + 1));
        self.on_beat.set_when(runs, wraps)
    }
}
