//! Assigns each node of a combinational circuit to a pipeline stage.
//!
//! The aims are, in this order: the fewest stages that meet the clock, stages of even length, few LUTs, and few
//! flip-flops.
//!
//! 1. Each node runs as soon as its operands are ready, and moves to the next stage if it would end too late in this
//!    one. No node could be in an earlier stage, so this gives the least latency.
//! 2. That fills the first stages and leaves the last one short. A binary search finds the shortest cycle that gives
//!    the same latency, which spreads the slack over all stages.
//! 3. The wires within a unit are short, but its operands may come from anywhere. So they are taken to arrive as late
//!    as they can without delaying the result, which leaves the slack that remains to the first stage.
//! 4. Synthesis flattens deep logic into wide LUTs, which take more room. So a node at the end of such logic moves on to
//!    the next stage, if the result does not come later for it.
//! 5. A node whose result is wider than what it is made from, such as a decoder, moves to its first user's stage if
//!    there is time for it there. The registers in between then hold its narrow operands.
//!
//! **Invariant.** No node is in an earlier stage than any of its operands, and no path within a stage is longer than
//! the budget, unless a single node is. The last two steps keep both: they work back from the result, and give each
//! node the *deadline* by which its users need it.
//!
//! A poor cut can cost the clock, but never change a value. `pipeline.rs` delays each operand by the difference of the
//! two stages, so every path from an input to the result has the same number of registers.

use super::delay::{delay_ps, half_luts};
use crate::netlist::{Net, Netlist, Op};
use crate::target::Target;
use crate::tuning::arith::{BALANCE_PS, DEEPEST_LOGIC, OPERAND_WIRE_PS};
use cranelift_entity::{PrimaryMap, SecondaryMap};

/// How a functional unit fits between its neighbours.
///
/// Neither delay passes the cycle's budget unless a single node does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// The registers between the operands and the result.
    pub latency: u32,
    /// From the operands to the first register, or to the result where there is none.
    pub before_ps: u32,
    /// From the last register to the result; zero where there is none.
    pub after_ps: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Stages {
    pub of: SecondaryMap<Net, u32>,
    pub timing: Timing,
}

impl Stages {
    /// The fewest stages that each fit in `budget_ps`, with the slack spread over them.
    pub fn cut(target: Target, circuit: &Netlist, budget_ps: u32) -> Self {
        let mut graph = Graph::new(target, circuit);
        let latency = graph.result_time(budget_ps).stage;
        let mut enough = budget_ps;
        if latency > 0 {
            enough = nearest_to(0, budget_ps, |limit_ps| graph.result_time(limit_ps).stage == latency);
            let due = graph.result_time(enough);
            let wait_ps = nearest_to(OPERAND_WIRE_PS + BALANCE_PS, 0, |wait_ps| {
                graph.delay_operands(circuit, wait_ps);
                graph.result_time(enough) <= due
            });
            graph.delay_operands(circuit, wait_ps);
        }
        let times = graph.shallow(latency, enough);
        let of = graph.postpone_widening(&times, enough);
        graph.delay_operands(circuit, 0);
        let times = graph.earliest(u32::MAX, &of);
        let before_ps = times.values().filter(|time| time.stage == 0).map(|time| time.ps).max().unwrap_or(0);
        let after_ps = if latency == 0 { 0 } else { times[graph.result].ps };
        Self { of, timing: Timing { latency, before_ps, after_ps } }
    }
}

/// A binary search for the time that is nearest to `aim_ps` and still `suffices`, as `safe_ps` does.
fn nearest_to(mut aim_ps: u32, mut safe_ps: u32, mut suffices: impl FnMut(u32) -> bool) -> u32 {
    while aim_ps.abs_diff(safe_ps) > BALANCE_PS {
        let middle = aim_ps.midpoint(safe_ps);
        if suffices(middle) { safe_ps = middle } else { aim_ps = middle }
    }
    safe_ps
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Time {
    stage: u32,
    ps: u32,
}

struct Step {
    operands: Vec<Net>,
    delay_ps: u32,
    half_luts: Option<u32>,
    width: u32,
    is_mux: bool,
}

impl Step {
    /// When its result is ready, if it starts as early as it can but not before the stage `floor`.
    fn end(&self, times: &PrimaryMap<Net, Time>, floor: u32, limit_ps: u32) -> Time {
        let start = self.operands.iter().map(|&net| times[net]).fold(Time { stage: floor, ps: 0 }, Time::max);
        let fits = start.ps == 0 || self.delay_ps == 0 || start.ps + self.delay_ps <= limit_ps;
        let start = if fits { start } else { Time { stage: start.stage + 1, ps: 0 } };
        Time { ps: start.ps + self.delay_ps, ..start }
    }
}

struct Graph {
    steps: PrimaryMap<Net, Step>,
    result: Net,
}

impl Graph {
    fn new(target: Target, circuit: &Netlist) -> Self {
        let step = |net: Net| {
            let node = &circuit.nodes[net];
            let mut operands = node.op.operands();
            operands.retain(|&operand| !matches!(circuit.nodes[operand].op, Op::Constant(_)));
            Step {
                width: node.width,
                is_mux: matches!(node.op, Op::Mux(_)),
                operands,
                delay_ps: delay_ps(target, circuit, net),
                half_luts: half_luts(circuit, net),
            }
        };
        Self { steps: circuit.nodes.keys().map(step).collect(), result: circuit.outputs[0].net }
    }

    /// Lets the circuit's inputs arrive so late in the first stage.
    fn delay_operands(&mut self, circuit: &Netlist, delay_ps: u32) {
        circuit.inputs.iter().for_each(|port| self.steps[port.net].delay_ps = delay_ps);
    }

    fn result_time(&self, limit_ps: u32) -> Time {
        self.earliest(limit_ps, &SecondaryMap::new())[self.result]
    }

    /// When each node's result is ready, if it runs as early as it can but not before its stage in `floor`.
    fn earliest(&self, limit_ps: u32, floor: &SecondaryMap<Net, u32>) -> PrimaryMap<Net, Time> {
        let mut times: PrimaryMap<Net, Time> = PrimaryMap::with_capacity(self.steps.len());
        for (net, step) in &self.steps {
            times.push(step.end(&times, floor[net], limit_ps));
        }
        times
    }

    /// The last stage that each node can be in, if the result is to be in stage `latency`.
    fn latest(&self, latency: u32, limit_ps: u32) -> SecondaryMap<Net, u32> {
        let mut deadlines: SecondaryMap<Net, Time> = SecondaryMap::with_default(Time { stage: latency, ps: limit_ps });
        let mut stages = SecondaryMap::new();
        for (net, step) in self.steps.iter().rev() {
            let mut done = deadlines[net];
            if step.delay_ps > done.ps && done.ps < limit_ps {
                done = Time { stage: done.stage.saturating_sub(1), ps: limit_ps };
            }
            stages[net] = done.stage;
            let start = Time { ps: done.ps.saturating_sub(step.delay_ps), ..done };
            step.operands.iter().for_each(|&operand| deadlines[operand] = deadlines[operand].min(start));
        }
        stages
    }

    /// As [`Self::earliest`], but logic that gets too deep goes on in the next stage wherever it has the time.
    fn shallow(&self, latency: u32, limit_ps: u32) -> PrimaryMap<Net, Time> {
        let latest = self.latest(latency, limit_ps);
        let mut times: PrimaryMap<Net, Time> = PrimaryMap::with_capacity(self.steps.len());
        let mut depths: SecondaryMap<Net, u32> = SecondaryMap::new();
        for (net, step) in &self.steps {
            let depth_in = |stage: u32| {
                let operands = step.operands.iter().filter(|&&operand| times[operand].stage == stage);
                operands.map(|&operand| depths[operand]).max().unwrap_or(0)
            };
            let mut end = step.end(&times, 0, limit_ps);
            let depth = depth_in(end.stage);
            if depth > 0
                && step.half_luts.is_some_and(|own| own > 0 && depth + own > DEEPEST_LOGIC)
                && end.stage < latest[net]
            {
                end = step.end(&times, end.stage + 1, limit_ps);
            }
            depths[net] = step.half_luts.map_or(0, |own| own + depth_in(end.stage));
            times.push(end);
        }
        times
    }

    /// The nodes whose result takes more flip-flops to hold than what it is made from.
    fn widening(&self, times: &PrimaryMap<Net, Time>) -> SecondaryMap<Net, bool> {
        let mut last_use: SecondaryMap<Net, u32> = SecondaryMap::new();
        for (net, step) in &self.steps {
            step.operands.iter().for_each(|&operand| last_use[operand] = last_use[operand].max(times[net].stage));
        }
        let mut widens = SecondaryMap::new();
        let mut cost = SecondaryMap::<Net, u32>::new();
        for (net, step) in &self.steps {
            // An operand that a later stage needs is held anyway.
            let extra = step.operands.iter().filter(|&&operand| last_use[operand] <= times[net].stage);
            let sources: u32 = extra.map(|&operand| cost[operand]).sum();
            // A multiplexer that holds hardly more than its result mostly clears bits, which its user's LUTs can do.
            let only_clears = step.is_mux && sources <= step.width + step.width / 8;
            widens[net] = !step.operands.is_empty() && (sources < step.width || only_clears);
            cost[net] = if widens[net] { sources } else { step.width };
        }
        widens
    }

    /// The stages of `times`, but with each widening node moved to its first user's stage if there is time for it.
    fn postpone_widening(&self, times: &PrimaryMap<Net, Time>, limit_ps: u32) -> SecondaryMap<Net, u32> {
        let end = |stage: u32| Time { stage, ps: limit_ps };
        let mut deadlines: SecondaryMap<Net, Time> = SecondaryMap::with_default(end(times[self.result].stage));
        let widens = self.widening(times);
        let mut stages = SecondaryMap::new();
        for (net, step) in self.steps.iter().rev() {
            let postponed = widens[net] && step.delay_ps <= deadlines[net].ps;
            stages[net] = if postponed { deadlines[net].stage } else { times[net].stage };
            let done = deadlines[net].min(end(stages[net]));
            let start = Time { ps: done.ps.saturating_sub(step.delay_ps), ..done };
            for &operand in &step.operands {
                deadlines[operand] = deadlines[operand].min(start);
            }
        }
        stages
    }
}
