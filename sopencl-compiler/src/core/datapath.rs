//! One slice in hardware: a pipeline that waits only at its entry.
//!
//! It admits a token when its inputs are there and its outputs have room. From then on a valid bit marks the token's
//! progress, and values wait in delay lines for the cycle that the schedule gives their readers.

use super::Chip;
use super::array::Place;
use super::element::Tokens;
use super::links::Links;
use super::pool::Request;
use super::shared_unit::{self, Offer};
use super::write_ports::Writer;
use crate::dataflow::{Action, Feedback, Node, NodeKind, Region, timing};
use crate::ir::{Memory, Operator, Value};
use crate::plan::{Datapath, Loan, Port, Step, WritePort};
use hdl_lib::netlist::{Forward, Register, Wire};
use hdl_lib::parts::{Credits, Fifo};
use std::collections::HashMap;

/// At an interval above 1, a delay line starts with this many registers that each hold a token's value for a whole
/// interval. The rest of it steps in unison, so that it can be a shift register.
const HOLDING_REGISTERS: u32 = 4;

pub(super) struct Slice<'a, 'h, 'p> {
    chip: &'a mut Chip<'h, 'p>,
    links: &'a mut Links<'h>,
    region: Region,
    datapath: &'p Datapath,
    /// Whether a token is in each cycle. The first is the admission itself.
    valid: Vec<Wire<'h>>,
    /// Each value's first cycle, and its wire in that cycle and the following ones.
    lines: HashMap<Value, (u32, Vec<Wire<'h>>)>,
    registers: HashMap<Feedback, Register<'h>>,
    /// For each feedback FIFO that it reads, whether that has what the token on offer needs.
    recalled: Vec<Wire<'h>>,
    /// The cycles since the last admission, modulo the interval.
    phase: Register<'h>,
    /// Whether `phase` is zero. As an enable, a register is early and needs no inverter.
    on_beat: Register<'h>,
    /// The result of each step of each shared unit.
    shared: Vec<Vec<Forward<'h>>>,
    writes: Vec<(Memory, WritePort, u32)>,
    requests: Vec<Request<'h>>,
}

impl<'a, 'h, 'p> Slice<'a, 'h, 'p> {
    /// Builds part `part` of `region`.
    pub fn build(
        chip: &'a mut Chip<'h, 'p>,
        links: &'a mut Links<'h>,
        (region, part): (Region, usize),
        Tokens { stream: tokens, values }: Tokens<'h>,
    ) {
        let (hw, plan) = (chip.hw, chip.plan);
        let datapath = &plan.regions[region].datapaths[&part];
        let next_stage = |valid: &Wire<'h>| Some(valid.delayed_state(1).named("valid"));
        let admits = tokens.moves().named("admits");
        let valid = std::iter::successors(Some(admits), next_stage).take(datapath.depth() as usize + 2).collect();
        let lines = values.into_iter().map(|(value, wire)| (value, (0, vec![wire]))).collect();
        let phase = hw.state("phase", datapath.ii.next_power_of_two().ilog2(), 0);
        let on_beat = hw.state("on_beat", 1, 1);
        let shared = datapath
            .units
            .iter()
            .map(|unit| unit.steps.iter().map(|step| hw.forward(step.spec.width)).collect())
            .collect();
        let (registers, recalled, writes, requests) = Default::default();
        let mut slice = Self {
            chip,
            links,
            region,
            datapath,
            valid,
            lines,
            registers,
            recalled,
            phase,
            on_beat,
            shared,
            writes,
            requests,
        };

        for step in &datapath.steps {
            let node = &plan.flow.regions[region].nodes[step.node];
            hw.for_site(node.site, || slice.step(step, node));
        }
        slice.share_units(&plan.flow.regions[region].nodes);
        let rooms: Vec<Wire<'h>> = datapath.sends.iter().map(|(&channel, &cycle)| slice.send(channel, cycle)).collect();
        let (is_due, must_yield) = (hw.all(slice.recalled.iter().copied()) & slice.is_in_phase(), hw.forward(1));
        let can_admit = hw.all(rooms) & is_due;
        let borrowing = datapath.steps.iter().filter(|step| datapath.loans.contains_key(&step.node));
        let before_loans = &slice.valid[..borrowing.map(|step| step.cycle).max().unwrap_or(0) as usize];
        let has_units = slice.chip.pools.join(slice.requests, tokens.valid & can_admit, before_loans);
        tokens.ready.drive(can_admit & has_units & !*must_yield);
        let wants = tokens.valid & can_admit & has_units;
        slice.links.watch.held_by_dependence(tokens.valid & !is_due);
        slice.chip.write_ports.add(Writer { wants, valid: slice.valid, writes: slice.writes, must_yield });
    }

    /// `value` as the token in `cycle` has it.
    fn at(&mut self, value: Value, cycle: u32) -> Wire<'h> {
        let Some((first, mut taps)) = self.lines.remove(&value) else { return self.chip.ambient(value) };
        let age = (cycle - first) as usize;
        while taps.len() <= age {
            taps.push(self.chip.named(value, self.keep(taps[taps.len() - 1], first, taps.len() as u32 - 1)));
        }
        let wire = taps[age];
        self.lines.insert(value, (first, taps));
        wire
    }

    /// Where a value of cycle `first`, which is on `wire` `age` cycles later, is in the cycle after that.
    fn keep(&self, wire: Wire<'h>, first: u32, age: u32) -> Wire<'h> {
        let (ii, cycle) = (self.datapath.ii, first + age);
        let is_holding = age < HOLDING_REGISTERS * ii;
        if ii == 1 || wire.as_constant().is_some() || !is_holding && !self.datapath.takes_turns() {
            return wire.delayed(1);
        }
        if !age.is_multiple_of(ii) {
            return wire;
        }
        // The admission is known too late in its cycle to load a word.
        let steps = if is_holding && cycle > 0 { self.valid[cycle as usize] } else { self.beat(cycle) };
        self.chip.hw.register("held", wire.width()).set_when(steps, wire)
    }

    /// Set whenever a token that keeps to the phase is in `cycle`.
    fn beat(&self, cycle: u32) -> Wire<'h> {
        match cycle % self.datapath.ii {
            0 => *self.on_beat,
            phase => self.phase.is(phase.into()),
        }
    }

    fn define(&mut self, value: Value, cycle: u32, wire: Wire<'h>) {
        self.lines.insert(value, (cycle, vec![self.chip.named(value, wire)]));
    }

    fn step(&mut self, step: &Step, node: &Node) {
        if let Some((unit, at)) = step.seat {
            let (value, data) = (node.outputs[0], &self.datapath.units[unit].steps[at]);
            let result = self.shared[unit][at].resize(self.chip.plan.flow.values.width(value));
            return self.define(value, step.cycle + data.ready.cycle - data.cycle, result);
        }
        let (cycle, valid) = (step.cycle, self.valid[step.cycle as usize]);
        let inputs = match node.kind {
            NodeKind::Pass(feedback) if self.datapath.registers.contains(&feedback) => &node.inputs[..1],
            _ => &node.inputs,
        };
        let inputs: Vec<Wire<'h>> = inputs.iter().map(|&value| self.at(value, cycle)).collect();
        match node.kind {
            NodeKind::Apply(operator) => self.apply(step, node, operator, inputs),
            NodeKind::Array { memory, action, pattern } => {
                self.array(step, node, (memory, action), Place { index: inputs[0], slot: inputs[2], pattern }, &inputs);
            }
            NodeKind::Recall(feedback) => self.recall(cycle, node, feedback),
            NodeKind::Pass(feedback) => match self.registers.get(&feedback) {
                Some(register) => _ = register.set_when(valid, inputs[0]),
                None => self.links.pass(feedback, valid & !inputs[1], inputs[0]),
            },
            NodeKind::Release(feedback) => self.links.release(feedback).drive(valid),
            NodeKind::ExitCondition => self.links.exit(valid, inputs[0], inputs[1]),
            NodeKind::Report => self.chip.faults.report(valid & !inputs[0], inputs[1]),
            NodeKind::Latch => {
                let latch = self.chip.hw.register("latched", inputs[0].width()).set_when(valid, inputs[0]);
                self.chip.fixed(node.inputs[0]).drive(latch);
            }
            NodeKind::Finish => self.links.finish(valid, inputs[0], inputs[1], &inputs[2..]),
            NodeKind::Join => {}
            NodeKind::Port(_) | NodeKind::Loop(_) | NodeKind::Gate { .. } => {
                unreachable!("a unit is a part of its own")
            }
        }
    }

    fn apply(&mut self, step: &Step, node: &Node, operator: Operator, operands: Vec<Wire<'h>>) {
        let Chip { hw, timings, plan, .. } = *self.chip;
        if let Some(loan) = self.datapath.loans.get(&step.node) {
            let result = self.borrow(loan, node, operands);
            return self.define(node.outputs[0], step.cycle + timings.of_loan(&loan.spec).latency, result);
        }
        let unit = timings.unit(&timing::spec(&plan.flow.values, operator, node));
        self.define(node.outputs[0], step.cycle + unit.timing().latency, unit.build(hw, &operands));
    }

    fn borrow(&mut self, loan: &Loan, node: &Node, mut operands: Vec<Wire<'h>>) -> Wire<'h> {
        if node.kind == NodeKind::Apply(Operator::FloatSub) {
            operands[1] = hdl_lib::arith::negate_float(operands[1]);
        }
        let (result, holds) = (self.chip.hw.forward(loan.spec.width), self.chip.hw.forward(1));
        self.requests.push(Request { loan: loan.clone(), site: node.site, operands, result, holds });
        *result
    }

    fn share_units(&mut self, nodes: &[Node]) {
        for (number, (unit, starts)) in self.datapath.units.iter().zip(&self.datapath.turns).enumerate() {
            let offers: Vec<_> = unit.ports.iter().map(|port| self.offers(port, starts)).collect();
            let build = || shared_unit::build(unit, &offers, self.chip.timings);
            let results = self.chip.hw.for_site(nodes[unit.turns[0][0]].site, build);
            self.shared[number].iter().zip(results).for_each(|(forward, result)| forward.drive(result));
        }
    }

    /// What the turns that begin at `starts` bring to `port`.
    fn offers(&mut self, port: &Port, starts: &[u32]) -> Vec<Offer<'h>> {
        let offer = |(&(value, _), start): (&(Value, _), &u32)| {
            let cycle = start + port.cycle;
            Offer { operand: self.at(value, cycle), is_next: self.beat(cycle - 1) }
        };
        port.choices.iter().zip(starts).map(offer).collect()
    }

    fn array(
        &mut self,
        step: &Step,
        node: &Node,
        (memory, action): (Memory, Action),
        place: Place<'h>,
        inputs: &[Wire<'h>],
    ) {
        let (enable, valid) = (inputs[1], self.valid[step.cycle as usize]);
        let port = self.chip.plan.banks[&memory].port(node, place.pattern);
        let array = self.chip.arrays.get_mut(&memory).expect("an accessed array");
        let word = match action {
            Action::Read => Some(array.read(place)),
            Action::Update(op) => Some(array.update(place, port, valid & enable, op, &inputs[3..])),
            Action::Write => {
                array.write(place, port, valid & enable, inputs[3]);
                None
            }
        };
        if let Some(word) = word {
            self.define(node.outputs[0], step.cycle + 1, enable.delayed(1).mux(word, word.like(0)));
        }
        if action != Action::Read {
            self.writes.push((memory, port, step.cycle + u32::from(action != Action::Write)));
        }
    }

    fn recall(&mut self, cycle: u32, node: &Node, feedback: Feedback) {
        let (previous, hw) = (node.outputs[0], self.chip.hw);
        let width = self.chip.plan.flow.values.width(previous);
        if self.datapath.registers.contains(&feedback) {
            let register = hw.register("carried", width);
            self.registers.insert(feedback, register);
            self.define(previous, cycle, *register);
        } else {
            let (passed, first) = (self.links.recall(feedback, width), self.at(node.inputs[0], 0));
            passed.ready.drive(self.valid[0] & !first);
            self.recalled.push(first | passed.valid);
            self.define(previous, 0, passed.data);
        }
    }

    /// Builds the FIFO of an outgoing channel, and returns whether it has room for one more token.
    fn send(&mut self, channel: usize, cycle: u32) -> Wire<'h> {
        let Chip { hw, plan, .. } = *self.chip;
        let values = plan.regions[self.region].sliced.channels[channel].values.iter();
        let data =
            hw.concat(values.filter(|&&value| plan.flow.values.width(value) > 0).map(|&value| self.at(value, cycle)));
        let depth = plan.sizes[self.region].depths[channel];
        let output = Fifo::prompt("channel", depth, self.valid[cycle as usize], data);
        self.links.channels.insert(channel, output);
        Credits::new(depth, self.valid[0], output.moves()).available
    }

    /// Whether the interval allows a token now. Where operations take turns, it must come a whole number of intervals
    /// after those that are still in the pipeline.
    fn is_in_phase(&self) -> Wire<'h> {
        let (hw, ii) = (self.chip.hw, u64::from(self.datapath.ii));
        if ii == 1 {
            return hw.bit(true);
        }
        let pace_setters = if self.datapath.takes_turns() { &self.valid[..] } else { &self.valid[..1] };
        let (phase, runs) = (self.phase, !*self.on_beat | hw.any(pace_setters.iter().copied()));
        let wraps = phase.is(ii - 1);
        phase.set_when(runs, wraps.mux(phase.like(0), *phase + 1));
        self.on_beat.set_when(runs, wraps)
    }
}
