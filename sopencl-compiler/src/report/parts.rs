//! Divides a design's area among the things that its author knows: loops, kinds of operation, arrays, buffers,
//! tasks and channels.
//!
//! The netlist's modules are named after these. Each module counts towards the nearest one around it that is.

use crate::dataflow::NodeKind;
use crate::ir::{Memory, mnemonic};
use crate::plan::Plan;
use crate::system::accelerator::Accelerator;
use crate::system::graph::{Channel, Purpose, Task, task_description};
use crate::{Site, UnitKind};
use cranelift_entity::SecondaryMap;
use hdl_lib::estimate::estimate_by_scope;
use hdl_lib::netlist::{Scope, ScopeData};
use hdl_lib::target::Area;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A kind of operation is cited at no more lines than this.
const MOST_CITED_LINES: usize = 3;

pub(super) struct Part {
    /// With its place in the source.
    pub name: String,
    /// The position of the task whose plan `kind` refers to.
    pub task: usize,
    pub kind: Kind,
    pub area: Area,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// The control registers, and all else that is there once.
    #[default]
    Launch,
    /// Without its inner loops, its arrays and its large functional units.
    Loop,
    Units(UnitKind),
    Array(Memory),
    Buffer(Memory),
    /// What the buffers share of the memory system.
    Bus,
    /// What a spawned task has outside its loops.
    Task,
    Channel(usize),
}

/// A part with its task, and for a loop its label and line.
type Key<'a> = (usize, Kind, Option<(&'a str, Site)>);

pub(super) fn of(accelerator: &Accelerator) -> Vec<Part> {
    let Accelerator { netlist, tasks, channels, config, .. } = accelerator;
    let names: Vec<_> = tasks.iter().map(|task| Names::of(&task.plan)).collect();
    // The modules of tasks and channels lie at the top, and are known by their comments.
    let task = |(at, task): (usize, &Task)| (task_description(at, &task.name), (at, Kind::Task, None));
    let channel = |(number, channel): (usize, &Channel)| match channel.purpose {
        Purpose::Declared | Purpose::Port(_) => Some((channel.description(), (0, Kind::Channel(number), None))),
        _ => None,
    };
    let tops: HashMap<String, Key<'_>> =
        tasks.iter().enumerate().map(task).chain(channels.iter().enumerate().filter_map(channel)).collect();

    let areas = estimate_by_scope(netlist, config.target);
    let mut keys = SecondaryMap::<Scope, Key<'_>>::new();
    let mut parts = BTreeMap::<Key<'_>, Area>::new();
    for (scope, data) in &netlist.scopes {
        let around @ (task, kind, _) = data.parent.map(|parent| keys[parent]).unwrap_or_default();
        // All tasks share the bus.
        let mut candidates = if kind == Kind::Bus { 0..tasks.len() } else { task..task + 1 };
        let own = || candidates.find_map(|task| names[task].key(data, kind).map(|(kind, repeat)| (task, kind, repeat)));
        keys[scope] = tops.get(&data.comment).copied().or_else(own).unwrap_or(around);
        let area = parts.entry(keys[scope]).or_default();
        *area = *area + areas[scope];
    }
    let part = |(key @ (task, kind, _), area): (Key<'_>, Area)| Part {
        name: names[task].describe(accelerator, key),
        task,
        kind,
        area,
    };
    parts.into_iter().map(part).collect()
}

/// The area of each task's core.
pub(super) fn of_tasks(accelerator: &Accelerator) -> Vec<Area> {
    let mut areas = vec![Area::default(); accelerator.tasks.len()];
    for Part { task, kind, area, .. } in of(accelerator) {
        if matches!(kind, Kind::Task | Kind::Loop | Kind::Units(_) | Kind::Array(_)) {
            areas[task] = areas[task] + area;
        }
    }
    areas
}

#[derive(Default)]
struct Names<'a> {
    /// By their labels and lines.
    loops: BTreeSet<(&'a str, Site)>,
    /// By their names, and for an array by the comment of its module.
    buffers: HashMap<&'a str, Memory>,
    arrays: HashMap<String, Memory>,
    /// By the mnemonics of their operators.
    units: HashMap<String, UnitKind>,
    lines: BTreeMap<UnitKind, BTreeSet<Site>>,
}

impl<'a> Names<'a> {
    fn of(Plan { flow, services, .. }: &'a Plan) -> Self {
        let mut names = Self::default();
        for (memory, data) in &flow.memories {
            if services.contains_key(&memory) {
                names.buffers.insert(&data.name, memory);
            } else if !data.is_buffer() {
                names.arrays.insert(data.description(), memory);
            }
        }
        for (region, data) in &flow.regions {
            names.loops.extend(data.head.as_ref().map(|_| (flow.label(region), data.site)));
            for node in &data.nodes {
                let NodeKind::Apply(operator) = node.kind else { continue };
                let Some(kind) = UnitKind::of(operator) else { continue };
                names.units.insert(mnemonic(operator), kind);
                names.lines.entry(kind).or_default().insert(node.site);
            }
        }
        names
    }

    /// The part that a module begins, if any, where it lies in a part of the kind `around`.
    fn key(&self, module: &'a ScopeData, around: Kind) -> Option<(Kind, Option<(&'a str, Site)>)> {
        let name = module.name.as_str();
        let stem = name.rsplit_once('_').map_or(name, |(stem, _)| stem);
        let as_loop = module.site.map(|site| (name, site)).filter(|key| self.loops.contains(key));
        let kind = match around {
            _ if module.parent.is_none() => return None,
            _ if let Some(&array) = self.arrays.get(&module.comment) => Kind::Array(array),
            Kind::Bus => Kind::Buffer(*self.buffers.get(name).or_else(|| self.buffers.get(stem))?),
            Kind::Launch if matches!(name, "memory" | "card") => Kind::Bus,
            Kind::Launch | Kind::Task | Kind::Loop if as_loop.is_some() => return Some((Kind::Loop, as_loop)),
            Kind::Launch | Kind::Task | Kind::Loop => Kind::Units(*self.units.get(stem)?),
            _ => return None,
        };
        Some((kind, None))
    }

    fn describe(&self, accelerator: &Accelerator, (position, kind, repeat): Key<'_>) -> String {
        let task = &accelerator.tasks[position];
        let flow = &task.plan.flow;
        let memory = |memory: Memory| format!("`{}` at {}", flow.memories[memory].name, flow.memories[memory].site);
        let name = match (kind, repeat) {
            (_, Some((label, site))) => format!("the {label} at {site}"),
            (Kind::Units(kind), _) => {
                let lines = &self.lines[&kind];
                let cited: Vec<String> = lines.iter().take(MOST_CITED_LINES).map(Site::to_string).collect();
                let more = if lines.len() > cited.len() { " and elsewhere" } else { "" };
                format!("the {} at {}{more}", operations(kind), cited.join(", "))
            }
            (Kind::Array(array), _) => format!("the array {}", memory(array)),
            (Kind::Buffer(buffer), _) => format!("the ports of {}", memory(buffer)),
            (Kind::Task, _) => return format!("the task T{position} {} at {}", task.name, task.site),
            (Kind::Channel(number), _) => {
                format!("the channel `{}` at {}", accelerator.channels[number].name, accelerator.channels[number].site)
            }
            (Kind::Bus, _) => "the bus".into(),
            (Kind::Launch | Kind::Loop, _) => "the control registers and what runs once a launch".into(),
        };
        if position == 0 || matches!(kind, Kind::Buffer(_)) {
            name
        } else {
            format!("{name} of T{position} {}", task.name)
        }
    }
}

fn operations(kind: UnitKind) -> &'static str {
    match kind {
        UnitKind::Multiply => "integer products",
        UnitKind::Divide => "integer divisions",
        UnitKind::FloatAdd => "float sums",
        UnitKind::FloatMultiply => "float products",
        UnitKind::FloatMultiplyAdd => "fused multiply-adds",
        UnitKind::FloatDivide => "float divisions",
        UnitKind::FloatSqrt => "square roots",
    }
}
