//! A pipelined functional unit that several operations, or several copies of one pattern of operations, take turns on.
//!
//! ```text
//! turn 0: s = a + b; x = s ^ d        a, e ─▶ input ─┐
//! turn 1: t = e + b; y = t ^ f           b ─▶ input ─┴▶ add ─┬───────▶ s, t
//!                                     d, f ─▶ input ─────────┴▶ xor ─▶ x, y
//! ```
//!
//! The unit follows from its turns. An operand that one step gives in every turn is a wire, a constant that they all
//! agree on is built in, and any other comes through an input. Each step is as wide as its widest turn; the bits above
//! a narrower turn's are arbitrary.

use super::Binder;
use crate::config::tuning::sharing::LONGEST_FREE_DELAY;
use crate::dataflow::NodeKind;
use crate::dataflow::timing::Instant;
use crate::ir::{Operator, Value};
use hdl_lib::arith::{Operand, UnitSpec, Word};
use std::collections::BTreeSet;

/// A node of the region for each step of a unit.
pub type Turn = Vec<usize>;

#[derive(Clone)]
pub struct SharedUnit {
    pub turns: Vec<Turn>,
    pub inputs: Vec<UnitInput>,
    /// Each after those that it reads. Cycle zero is the one in which a turn starts.
    pub steps: Vec<Step>,
    /// About how many LUTs it takes, multiplexers included.
    pub cost: i64,
    /// How many fewer that is than with a unit for each node.
    pub saving: i64,
}

/// A multiplexer and the register behind it.
#[derive(Clone)]
pub struct UnitInput {
    /// One for each turn.
    pub choices: Vec<(Value, Cast)>,
    pub width: u32,
    /// When the multiplexer chooses.
    pub cycle: u32,
}

/// What happens to a value on its way into an input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cast {
    ZeroExtend,
    SignExtend,
    /// Lets a float adder subtract.
    FlipSign,
}

#[derive(Clone)]
pub struct Step {
    pub spec: UnitSpec,
    pub sources: Vec<Source>,
    pub cycle: u32,
    pub ready: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Constant(Word),
    Input(usize),
    Step(usize),
}

impl SharedUnit {
    /// The nodes of one step are all of one [`Binder::kind`].
    pub(super) fn new(binder: &Binder<'_>, turns: &[Turn]) -> Self {
        let mut unit = Self { turns: turns.to_vec(), inputs: Vec::new(), steps: Vec::new(), cost: 0, saving: 0 };
        (0..turns[0].len()).for_each(|step| unit.add_step(binder, step));
        let multiplexers: i64 = unit.inputs.iter().map(|input| input.cost(binder)).sum();
        unit.cost = multiplexers + unit.steps.iter().map(|step| unit.step_cost(binder, step)).sum::<i64>();
        unit.saving = unit.nodes().map(|node| binder.own_cost(node)).sum::<i64>() - unit.cost;
        unit
    }

    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.turns.iter().flatten().copied()
    }

    pub fn is_macro(&self) -> bool {
        self.steps.len() > 1
    }

    /// The cycle in which `source` first has a turn's value.
    pub fn cycle_of(&self, source: Source) -> Option<u32> {
        match source {
            Source::Constant(_) => None,
            Source::Input(input) => Some(self.inputs[input].cycle + 1),
            Source::Step(step) => Some(self.steps[step].ready.cycle),
        }
    }

    fn add_step(&mut self, binder: &Binder<'_>, step: usize) {
        let nodes: Vec<_> = self.turns.iter().map(|turn| &binder.nodes[turn[step]]).collect();
        let operator = match nodes[0].kind {
            NodeKind::Apply(operator) if nodes.iter().all(|node| node.kind == nodes[0].kind) => operator,
            _ => Operator::FloatAdd,
        };
        let old_inputs = self.inputs.len();
        let mut sources = Vec::new();
        let mut operands = Vec::new();
        for position in 0..nodes[0].inputs.len() {
            let cast = |kind: &NodeKind| match kind {
                NodeKind::Apply(Operator::MulSigned) => Cast::SignExtend,
                NodeKind::Apply(Operator::FloatSub) if operator == Operator::FloatAdd && position == 1 => {
                    Cast::FlipSign
                }
                _ => Cast::ZeroExtend,
            };
            let choices: Vec<_> = nodes.iter().map(|node| (node.inputs[position], cast(&node.kind))).collect();
            let width = binder.widest(choices.iter().map(|&(value, _)| value));
            let source = self.source(binder, choices, width);
            operands.push(match source {
                Source::Constant(word) => Operand::Constant(word),
                _ => Operand::Variable { width },
            });
            sources.push(source);
        }
        let spec = UnitSpec { operator, operands, width: binder.widest(nodes.iter().map(|node| node.outputs[0])) };
        let arrival = |source: &Source| match *source {
            Source::Step(step) => Some(self.steps[step].ready),
            _ => self.cycle_of(*source).map(|cycle| Instant { cycle, ps: 0 }),
        };
        let operands_ready = sources.iter().filter_map(arrival).fold(Instant { cycle: 1, ps: 0 }, Instant::max);
        let timing = binder.timings.of_unit(&spec);
        let start = binder.timings.start(operands_ready, &timing);
        self.inputs[old_inputs..].iter_mut().for_each(|input| input.cycle = start.cycle - 1);
        self.steps.push(Step { sources, cycle: start.cycle, ready: timing.ready(start, spec.width), spec });
    }

    /// Where the next step finds an operand that is `choices` in the turns.
    fn source(&mut self, binder: &Binder<'_>, choices: Vec<(Value, Cast)>, width: u32) -> Source {
        let (first, cast) = choices[0];
        if let Some(bits) = binder.values.as_constant(first)
            && choices.iter().all(|&choice| choice == (first, cast))
        {
            return Source::Constant(Word { bits, width });
        }
        let gives_them = |&step: &usize| {
            self.turns.iter().zip(&choices).all(|(turn, &(value, _))| binder.nodes[turn[step]].outputs[0] == value)
        };
        if let Some(step) = (0..self.steps.len()).find(gives_them) {
            return Source::Step(step);
        }
        Source::Input(self.inputs.iter().position(|input| input.choices == choices).unwrap_or_else(|| {
            self.inputs.push(UnitInput { choices, width, cycle: 0 });
            self.inputs.len() - 1
        }))
    }

    fn step_cost(&self, binder: &Binder<'_>, step: &Step) -> i64 {
        let delay = |(&source, operand): (&Source, &Operand)| match (self.cycle_of(source), *operand) {
            (Some(cycle), Operand::Variable { width }) if step.cycle - cycle > LONGEST_FREE_DELAY => width,
            _ => 0,
        };
        binder.timings.cost(&step.spec)
            + i64::from(step.sources.iter().zip(&step.spec.operands).map(delay).sum::<u32>())
    }
}

impl UnitInput {
    /// A LUT chooses among four bits, so each LUT of a tree takes three more. Constants together count as one choice.
    fn cost(&self, binder: &Binder<'_>) -> i64 {
        let choices: BTreeSet<Value> = self.choices.iter().map(|&(value, _)| value).collect();
        let constants = choices.iter().filter(|&&value| binder.values.as_constant(value).is_some()).count();
        let width = i64::from(self.width);
        match (choices.len() - constants) as i64 {
            0 => width / 2,
            variables => width * ((variables + i64::from(constants > 0) + 1) / 3),
        }
    }
}
