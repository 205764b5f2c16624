//! How long each node takes, and when operations can be chained within one clock cycle.

use crate::config::tuning::sharing::{DSP_LUTS, SERIAL_DIVISION_SLACK};
use crate::dataflow::{Action, Dataflow, Node, NodeKind, Region};
use crate::ir::{Operator, Value, Values};
use hdl_lib::arith::{self, Operand, SerialDivider, Unit, UnitSpec, Word};
use hdl_lib::target::{Area, Delays, Target};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// A point in a schedule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant {
    pub cycle: u32,
    pub ps: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    pub latency: u32,
    /// To the first register, or all the way at latency zero.
    pub before_ps: u32,
    pub after_ps: u32,
    /// Cycles until the node's token.
    pub done: u32,
}

impl Timing {
    /// When a result of `width` bits is ready.
    pub fn ready(&self, start: Instant, width: u32) -> Instant {
        match (width, self.latency) {
            (0, _) => Instant { cycle: start.cycle + self.done, ps: 0 },
            (_, 0) => Instant { ps: start.ps + self.before_ps, ..start },
            (_, latency) => Instant { cycle: start.cycle + latency, ps: self.after_ps },
        }
    }
}

impl From<arith::Timing> for Timing {
    fn from(arith::Timing { latency, before_ps, after_ps }: arith::Timing) -> Self {
        Self { latency, before_ps, after_ps, done: 0 }
    }
}

/// The units of one clock rate, each designed once.
pub struct Timings {
    target: Target,
    clock_mhz: u32,
    budget_ps: u32,
    units: RefCell<HashMap<UnitSpec, Rc<Unit>>>,
    areas: RefCell<HashMap<UnitSpec, Area>>,
}

impl Timings {
    pub fn new(target: Target, clock_mhz: u32) -> Self {
        Self {
            target,
            clock_mhz,
            budget_ps: arith::logic_budget_ps(target, clock_mhz),
            units: RefCell::default(),
            areas: RefCell::default(),
        }
    }

    pub fn unit(&self, spec: &UnitSpec) -> Rc<Unit> {
        let mut units = self.units.borrow_mut();
        units.entry(spec.clone()).or_insert_with(|| Rc::new(Unit::new(spec, self.target, self.clock_mhz))).clone()
    }

    /// The size of a unit as one number, in LUTs.
    pub fn cost(&self, spec: &UnitSpec) -> i64 {
        let area = *self.areas.borrow_mut().entry(spec.clone()).or_insert_with(|| self.unit(spec).area());
        let carry_chain = if matches!(spec.operator, Operator::Add | Operator::Sub) { spec.width } else { 0 };
        (area.luts.max(carry_chain) + DSP_LUTS * area.dsps).into()
    }

    /// When an input of a slice is ready in its first cycle, if it passes `levels` of logic on its way from a register.
    pub fn entry_ps(&self, levels: u32) -> u32 {
        ((levels + 1) * self.target.description().delays.glue).min(self.budget_ps)
    }

    /// The latest time in a cycle from which so many `levels` of logic still fit.
    pub fn before_ps(&self, levels: u32) -> u32 {
        self.budget_ps.saturating_sub(levels * self.target.description().delays.glue)
    }

    /// The earliest start of a node whose inputs are ready at `inputs`.
    pub fn start(&self, inputs: Instant, timing: &Timing) -> Instant {
        let fits = inputs.ps == 0 || timing.before_ps == 0 || inputs.ps + timing.before_ps <= self.budget_ps;
        if fits { inputs } else { Instant { cycle: inputs.cycle + 1, ps: 0 } }
    }

    /// The latest time in a cycle at which a node can start.
    pub fn latest_start_ps(&self, timing: &Timing) -> u32 {
        self.budget_ps.saturating_sub(timing.before_ps)
    }

    pub fn of(&self, values: &Values, node: &Node) -> Timing {
        let Delays { glue, block_ram, .. } = self.target.description().delays;
        match node.kind {
            NodeKind::Apply(operator) => self.of_unit(&spec(values, operator, node)),
            NodeKind::Array { action, .. } => {
                let after_ps = block_ram + glue;
                match action {
                    Action::Read => Timing { latency: 1, before_ps: glue, after_ps, done: 0 },
                    Action::Write => Timing { before_ps: 2 * glue, done: 1, ..Timing::default() },
                    Action::Update(_) => Timing { latency: 1, before_ps: glue, after_ps: after_ps + glue, done: 2 },
                }
            }
            // The address of a LUT RAM goes to every bit of the word.
            NodeKind::Buffer(_) if node.is_at_cursor() => Timing { before_ps: 2 * glue, ..Timing::default() },
            NodeKind::ExitCondition | NodeKind::Finish => Timing { before_ps: 2 * glue, ..Timing::default() },
            // These load a register, whose value the token promises.
            NodeKind::Fault | NodeKind::Latch | NodeKind::Open(_) => {
                Timing { before_ps: glue, done: 1, ..Timing::default() }
            }
            _ => Timing::default(),
        }
    }

    /// The small divider that `node` has as its own unit, if any. It makes one division at a time. The launch region has
    /// only one token, and any other slice with one must have an II of its latency.
    pub fn serial_divider(&self, flow: &Dataflow, region: Region, node: &Node) -> Option<SerialDivider> {
        let NodeKind::Apply(operator) = node.kind else { return None };
        let divider = SerialDivider::new(&spec(&flow.values, operator, node), self.target, self.clock_mhz)?;
        let is_rare = flow.idle_cycles(region) >= u64::from(SERIAL_DIVISION_SLACK * divider.timing().latency);
        is_rare.then_some(divider)
    }

    /// As [`Self::of`], for a node that may have a serial divider.
    pub fn in_region(&self, flow: &Dataflow, region: Region, node: &Node) -> Timing {
        self.serial_divider(flow, region, node).map_or_else(|| self.of(&flow.values, node), |it| it.timing().into())
    }

    /// A write to a FIFO, whose RAM lies further off than a register would.
    pub fn of_push(&self) -> Timing {
        Timing { before_ps: self.target.description().delays.glue, ..Timing::default() }
    }

    /// A multiplexer of `choices` into a register.
    pub fn multiplexer(&self, choices: usize) -> Timing {
        let levels = 1 + choices.next_power_of_two().ilog2().div_ceil(2);
        Timing { latency: 1, before_ps: levels * self.target.description().delays.glue, ..Timing::default() }
    }

    /// A unit that lies outside the slice, with a register on either side. The way there gets most of a cycle.
    pub fn of_loan(&self, spec: &UnitSpec) -> Timing {
        let after_ps = 2 * self.target.description().delays.glue;
        let before_ps = self.budget_ps.saturating_sub(self.entry_ps(0));
        Timing { latency: self.of_unit(spec).latency + 2, before_ps, after_ps: after_ps.min(self.budget_ps), done: 0 }
    }

    pub fn of_unit(&self, spec: &UnitSpec) -> Timing {
        self.unit(spec).timing().into()
    }
}

/// The unit for `node`, with its constants built in.
pub fn spec(values: &Values, operator: Operator, node: &Node) -> UnitSpec {
    let operand = |&value: &Value| match (values.as_constant(value), values.width(value)) {
        (Some(bits), width) => Operand::Constant(Word { bits, width }),
        (None, width) => Operand::Variable { width },
    };
    let mut operands: Vec<Operand> = node.inputs.iter().map(operand).collect();
    if operator == Operator::FloatMul && node.inputs[0] == node.inputs[1] {
        operands[1] = Operand::Repeated;
    }
    UnitSpec { operator, operands, width: values.width(node.outputs[0]) }
}
