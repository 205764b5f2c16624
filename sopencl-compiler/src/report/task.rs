//! What the report says of one task: its loops, its units and its memories. A kernel's own body is the first task.

use super::accesses;
use super::loops::{self, LoopReport};
use crate::dataflow::{NodeKind, Region};
use crate::ir::{Memory, MemoryKind, mnemonic};
use crate::plan::{Plan, SharedUnit};
use crate::system::accelerator::Accelerator;
use crate::system::card::Layout;
use crate::{Config, Site};
use hdl_lib::arith::Operator;
use hdl_lib::memory::{Blocks, Service};
use hdl_lib::target::Area;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Debug)]
pub(crate) struct TaskReport {
    /// Such as "T2 filter". The number tells apart the tasks of one name.
    pub title: String,
    pub site: Site,
    pub loops: Vec<LoopReport>,
    /// What the passes did to code that is no loop of its own, or no longer one.
    pub transformations: Vec<String>,
    pub units: Vec<String>,
    pub macro_units: Vec<String>,
    /// Each with what it has to say of its accesses.
    pub memories: Vec<(String, Vec<String>)>,
    /// Of its core, without its channels and the ports of its buffers.
    pub area: Area,
}

impl TaskReport {
    pub fn new(accelerator: &Accelerator, position: usize, area: Area) -> Self {
        let (task, config) = (&accelerator.tasks[position], &accelerator.config);
        let mut transformations = task.order_notes.clone();
        Self {
            title: format!("T{position} {}", task.name),
            site: task.site,
            loops: loops::describe(&task.plan, config, &mut transformations),
            transformations,
            units: units(&task.plan),
            macro_units: macro_units(&task.plan),
            memories: memories(&task.plan, config, accelerator.card()),
            area,
        }
    }
}

/// The large functional units, by kind.
fn units(plan: &Plan) -> Vec<String> {
    let mut counts: BTreeMap<(Operator, u32), u32> = BTreeMap::new();
    let mut lent = BTreeSet::new();
    for (region, region_plan) in &plan.regions {
        for datapath in region_plan.datapaths.values() {
            let mut bindings = BTreeSet::new();
            for step in datapath.steps.iter().filter(|step| step.binding.is_none_or(|binding| bindings.insert(binding)))
            {
                let node = &plan.flow.regions[region].nodes[step.node];
                if let NodeKind::Apply(operator) = node.kind
                    && ((Operator::Mul..=Operator::RemSigned).contains(&operator) || operator.is_float())
                    && datapath.loans.get(&step.node).is_none_or(|loan| lent.insert(loan))
                {
                    let width =
                        node.inputs.iter().chain(&node.outputs).map(|&value| plan.flow.values.width(value)).max();
                    *counts.entry((operator, width.unwrap_or(0))).or_default() += 1;
                }
            }
        }
    }
    counts
        .into_iter()
        .map(|((operator, width), count)| format!("{count} × {}, {width} bits", mnemonic(operator)))
        .collect()
}

/// Each macro unit's operators, wiring aside.
fn macro_units(plan: &Plan) -> Vec<String> {
    let describe = |(region, unit): (Region, &SharedUnit)| {
        let mut counts: BTreeMap<Operator, u32> = BTreeMap::new();
        for operator in unit.steps.iter().map(|step| step.spec.operator) {
            if !operator.is_wiring() {
                *counts.entry(operator).or_default() += 1;
            }
        }
        let operators: Vec<_> =
            counts.iter().map(|(operator, count)| format!("{count} × {}", mnemonic(operator))).collect();
        let site = plan.flow.regions[region].nodes[unit.turns[0][0]].site;
        format!("{} at {site}: {} turns", operators.join(", "), unit.turns.len())
    };
    plan.shared_units().filter(|(_, unit)| unit.is_macro()).map(describe).collect()
}

fn memories(plan: &Plan, config: &Config, card: Option<&Layout>) -> Vec<(String, Vec<String>)> {
    let mut accesses = accesses::describe(plan, config);
    let entry = |memory: &Memory| {
        let line = format!("`{}`: {}", plan.flow.memories[*memory].name, describe_memory(plan, *memory));
        (line, accesses.remove(memory).unwrap_or_default())
    };
    let transfers = card.into_iter().flat_map(Layout::notes).map(|note| (note, Vec::new()));
    plan.services.keys().chain(plan.banks.keys()).map(entry).chain(transfers).collect()
}

/// What serves a buffer, or the shape of an array. The kernel must access it.
pub(crate) fn describe_memory(plan: &Plan, memory: Memory) -> String {
    let size = |bytes: u32| match bytes.is_multiple_of(1 << 10) {
        true => format!("{} KiB", bytes >> 10),
        false => format!("{bytes} bytes"),
    };
    let blocks = |lines: u32| if lines > 1 { format!(", in blocks of {lines} bus words") } else { String::new() };
    match plan.services.get(&memory) {
        Some(Service::Streamed) => return "streamed".into(),
        Some(Service::Once) => return "read once into registers".into(),
        Some(&Service::Preloaded { bytes }) => return format!("preloaded into {} of RAM", size(bytes)),
        Some(&Service::Scattered { bytes }) => {
            return format!("behind a write-back cache of {}, in single elements", size(bytes));
        }
        Some(Service::Register) => return "held in a register".into(),
        Some(&Service::Cached { bytes, blocks: behind, .. }) => {
            let block_lines = behind.map_or(1, |behind| behind.block_lines);
            return format!("read through a cache of {}{}", size(bytes), blocks(block_lines));
        }
        Some(&Service::BlockCached { blocks: Blocks { bytes, block_lines, .. }, copies }) => {
            let caches = if copies > 1 { format!("{copies} caches") } else { "a cache".into() };
            return format!("read through {caches} of {}{}", size(bytes), blocks(block_lines));
        }
        Some(&Service::Ordered { bytes, preloaded, block_lines }) => {
            let whole =
                if preloaded > 0 { format!(", preloaded if within {}", size(preloaded)) } else { String::new() };
            return format!("behind a write-back cache of {}{whole}{}", size(bytes), blocks(block_lines));
        }
        None => {}
    }
    let banks = &plan.banks[&memory];
    let shape = match &plan.flow.memories[memory].kind {
        MemoryKind::Array { length, sharing, .. } => format!(
            "{} RAM of {length} words, banks: {}, slots: {}{}",
            mnemonic(sharing),
            banks.written.len(),
            1 << banks.slot_bits,
            if banks.has_second_ports() { ", two write ports" } else { "" }
        ),
        _ => format!("ROM of {} words", 1u64 << banks.index_bits),
    };
    format!("{}-bit {shape}", banks.width)
}

impl fmt::Display for TaskReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "loops")?;
        for each @ LoopReport { nesting, label, site, depth, notes, .. } in &self.loops {
            let indent = "  ".repeat(*nesting);
            writeln!(f, "{indent}{label} at {site}: {}, depth {depth}", each.interval())?;
            notes.iter().try_for_each(|note| writeln!(f, "{indent}  - {note}"))?;
        }
        let with_notes =
            |(line, notes): &(String, Vec<String>)| [std::slice::from_ref(line), notes].concat().join("\n    - ");
        let memories: Vec<String> = self.memories.iter().map(with_notes).collect();
        for (heading, lines) in [
            ("other transformations", &self.transformations),
            ("units", &self.units),
            ("macro units", &self.macro_units),
            ("memories", &memories),
        ] {
            if !lines.is_empty() {
                writeln!(f, "{heading}\n  {}", lines.join("\n  "))?;
            }
        }
        Ok(())
    }
}
