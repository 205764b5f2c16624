//! The pipelined functional unit for one operator on given operands.

use super::delay::multiply_ps;
use super::multiply::Multiplier;
use super::stages::Stages;
use super::{Operator, Timing, Word, circuit, logic_budget_ps, pipeline};
use crate::estimate::estimate_area;
use crate::netlist::{Builder, Netlist, Wire};
use crate::target::Area;
use crate::target::Target;
use crate::tuning::arith::INLINE_NODES;

/// What is known of an operand when the functional unit is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Variable {
        width: u32,
    },
    Constant(Word),
    /// The same as the first.
    Repeated,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitSpec {
    pub operator: Operator,
    pub operands: Vec<Operand>,
    /// Of the result.
    pub width: u32,
}

impl UnitSpec {
    /// A netlist with an input for each variable operand, and one output.
    fn netlist(&self, build: impl for<'h> FnOnce(&'h Builder, &[Wire<'h>]) -> Wire<'h>) -> Netlist {
        let hw = Builder::new("unit", "");
        let mut operands: Vec<Wire<'_>> = Vec::new();
        for (operand, name) in self.operands.iter().zip(["a", "b", "c"]) {
            operands.push(match *operand {
                Operand::Variable { width } => hw.input(name, width),
                Operand::Constant(word) => hw.constant(word.bits, word.width),
                Operand::Repeated => operands[0],
            });
        }
        let result = build(&hw, &operands);
        assert_eq!(result.width(), self.width, "{self:?} has a result of another width");
        hw.output("result", result);
        hw.finish().expect("a functional unit has no feedback")
    }

    /// Such as `float_add_32`.
    pub(super) fn module_name(&self) -> String {
        let mut name = String::new();
        for letter in format!("{:?}", self.operator).chars().take_while(char::is_ascii_alphabetic) {
            if letter.is_ascii_uppercase() && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_lowercase());
        }
        format!("{name}_{}", self.width)
    }
}

/// A functional unit. It takes operands in every cycle and gives their result [`Timing::latency`] cycles later. It has
/// no stall or reset.
#[derive(Clone, Debug)]
pub struct Unit {
    spec: UnitSpec,
    target: Target,
    budget_ps: u32,
    circuit: Netlist,
    stages: Stages,
}

impl Unit {
    /// The shallowest functional unit that meets the clock.
    pub fn new(spec: &UnitSpec, target: Target, clock_mhz: u32) -> Self {
        let budget_ps = logic_budget_ps(target, clock_mhz);
        // An `f32` product takes four blocks of an ECP5 however it is tiled. In Xilinx's tiles it takes two of those,
        // so that a design for the default target suits both.
        let (long, short) = Target::Xilinx7.description().dsp;
        let is_portable =
            (spec.operator, spec.width) == (Operator::FloatMul, 32) && multiply_ps(target, long, short) <= budget_ps;
        Self::with(spec, target, budget_ps, Multiplier::of(if is_portable { Target::Xilinx7 } else { target }))
    }

    fn with(spec: &UnitSpec, target: Target, budget_ps: u32, multiplier: Multiplier) -> Self {
        let circuit = spec.netlist(|_, operands| circuit::build(spec.operator, operands, spec.width, multiplier));
        Self { spec: spec.clone(), target, budget_ps, stages: Stages::cut(target, &circuit, budget_ps), circuit }
    }

    pub fn timing(&self) -> Timing {
        self.stages.timing
    }

    /// Builds it to count its parts. Functional units are always compared in six-input LUTs, whose count is the
    /// steadier.
    pub fn area(&self) -> Area {
        let target = Target::Xilinx7;
        let retiled = Self::with(&self.spec, self.target, self.budget_ps, Multiplier::of(target));
        estimate_area(&Self { target, ..retiled }.netlist(), target)
    }

    /// As a design of its own: variable operands are inputs `a`, `b` and `c`, and the output is `result`.
    pub fn netlist(&self) -> Netlist {
        self.spec.netlist(|hw, operands| self.build(hw, operands))
    }

    /// Adds it to `hw` and gives its result. `operands` holds every operand of the spec, constants too.
    pub fn build<'h>(&self, hw: &'h Builder, operands: &[Wire<'h>]) -> Wire<'h> {
        assert_eq!(operands.len(), self.spec.operands.len(), "operands for {:?}", self.spec);
        let variables = operands.iter().zip(&self.spec.operands);
        let inputs = variables.filter(|(_, operand)| matches!(operand, Operand::Variable { .. }));
        let inputs: Vec<Wire<'h>> = inputs.map(|(&wire, _)| wire).collect();
        let build = || pipeline::build(hw, self.target, &self.circuit, &self.stages, &inputs);
        if self.circuit.nodes.len() <= INLINE_NODES {
            return build();
        }
        hw.module(&self.spec.module_name(), &format!("Latency {}.", self.timing().latency), build)
    }
}
