//! The text forms of a plan: its slices, their shared units, and their schedules.

use super::{Binding, Plan, Source};
use crate::dataflow::Names;
use crate::ir::mnemonic;
use crate::slice::Part;

impl Plan {
    /// Each region's slices and servers, with what they receive.
    pub fn slices(&self) -> String {
        self.print(false)
    }

    /// Each slice's nodes by cycle.
    pub fn schedules(&self) -> String {
        self.print(true)
    }

    /// The inputs and steps of each shared unit, and what each turn gives and takes.
    pub fn units(&self) -> String {
        let names = Names::new(&self.flow);
        let mut lines = Vec::new();
        let source = |source: &Source| match source {
            Source::Constant(word) => word.bits.to_string(),
            Source::Input(input) => format!("in{input}"),
            Source::Step(step) => format!("s{step}"),
        };
        for (region, unit) in self.shared_units() {
            lines.push(format!("unit of {region}"));
            for (number, step) in unit.steps.iter().enumerate() {
                let operator = mnemonic(step.spec.operator);
                let sources = step.sources.iter().map(source);
                lines.push(format!("  @{} s{number} = {operator} {}", step.cycle, Vec::from_iter(sources).join(", ")));
            }
            for (turn, nodes) in unit.turns.iter().enumerate() {
                let operands = names.list(unit.inputs.iter().map(|input| input.choices[turn].0));
                let results = names.list(nodes.iter().map(|&node| self.flow.regions[region].nodes[node].outputs[0]));
                lines.push(format!("  turn: {operands} -> {results}"));
            }
        }
        lines.join("\n")
    }

    fn print(&self, with_times: bool) -> String {
        let names = Names::new(&self.flow);
        let mut lines = Vec::new();
        for (region, plan) in &self.regions {
            let nodes = &self.flow.regions[region].nodes;
            lines.push(names.region(region));
            for (number, part) in plan.sliced.parts.iter().enumerate() {
                lines.push(match part {
                    Part::Server { node } => format!("  {number}: server {}", names.node(&nodes[*node])),
                    Part::Slice { role, .. } if with_times => {
                        format!("  {number}: {} slice, II {}", mnemonic(role), plan.datapaths[&number].ii)
                    }
                    Part::Slice { role, .. } => format!("  {number}: {} slice", mnemonic(role)),
                });
                for (_, queue) in plan.sliced.inputs(number).filter(|_| !with_times) {
                    lines.push(format!("    from {}: {}", queue.from, names.list(queue.values.iter().copied())));
                }
                let mut steps: Vec<_> =
                    plan.datapaths.get(&number).iter().flat_map(|datapath| &datapath.steps).collect();
                steps.sort_by_key(|step| with_times.then_some(step.cycle));
                for step in steps {
                    let time = if with_times { format!("@{} ", step.cycle) } else { String::new() };
                    let binding = step
                        .binding
                        .filter(|_| with_times)
                        .map(|Binding { unit, step }| format!(" on u{unit}.s{step}"));
                    lines.push(format!("    {time}{}{}", names.node(&nodes[step.node]), binding.unwrap_or_default()));
                }
            }
        }
        lines.join("\n")
    }
}
