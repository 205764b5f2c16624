//! The block diagram: the tree of loops, the memories that they reach, and the buses.

use super::shapes::{BOX_HEIGHT, Block, canvas, wire};
use super::{Measured, TaskView, legend, percent, title};
use crate::dataflow::{Action, LAUNCH, NodeKind, Region};
use crate::ir::Memory;
use crate::plan::Plan;
use crate::report::describe_memory;
use crate::system::accelerator::Accelerator;
use cranelift_entity::EntityRef;
use maud::{Markup, html};
use std::collections::BTreeMap;

const PITCH: i32 = BOX_HEIGHT + 12;
const INDENT: i32 = 22;
/// Deeper loops are indented no further.
const DEEPEST: usize = 8;
const LOOPS_END: i32 = 400;
const MEMORIES_START: i32 = 560;
const MEMORY_WIDTH: i32 = 330;
const BUS_START: i32 = MEMORIES_START + MEMORY_WIDTH + 40;
const BUS_WIDTH: i32 = 110;

/// How many ports of each loop read and write each memory.
type Accesses = BTreeMap<Memory, BTreeMap<Region, [u32; 2]>>;

pub(super) fn section(accelerator: &Accelerator, tasks: &[TaskView<'_>], measured: Option<&Measured<'_>>) -> Markup {
    let keys =
        [("reads", "reads"), ("writes", "writes"), ("memory", "buffer in external memory"), ("array", "array on chip")];
    html! {
        (legend(&keys))
        @for &task in tasks { (task.heading()) .card { (diagram(accelerator, task, measured)) } }
    }
}

fn diagram(accelerator: &Accelerator, task: TaskView<'_>, measured: Option<&Measured<'_>>) -> Markup {
    let (plan, accesses) = (&*task.task.plan, accesses(&task.task.plan));
    let memories = place_memories(&accesses);
    let bottom = memories.iter().map(|&(_, y)| y).chain(plan.flow.regions.keys().map(top)).max().unwrap_or(0);
    let buffers = || memories.iter().filter(|(memory, _)| plan.services.contains_key(memory)).map(|&(_, y)| y);
    let bus_top = buffers().sum::<i32>() / buffers().count().max(1) as i32;
    let starter = match task.task.parent {
        Some(parent) => {
            Block::new("bus", format!("T{parent} {}", accelerator.tasks[parent].name), "spawns and joins it")
        }
        None if accelerator.is_free_running() => {
            Block::new("bus", "free running", "starts after reset, and whenever it returns")
        }
        None => Block::new("bus", "s_axi_control", "AXI4-Lite: arguments, start and done"),
    };
    let has_bus = accelerator.channels.is_empty() || buffers().next().is_some();
    let drawing = html! {
        (starter.draw((0, 0), LOOPS_END))
        @for region in plan.flow.regions.keys() { (element(task, region)) }
        @for &(memory, y) in &memories {
            @for (&region, &counts) in &accesses[&memory] { (access(top(region), y, counts)) }
            (memory_block(accelerator, plan, memory, measured).draw((MEMORIES_START, y), MEMORY_WIDTH))
        }
        @for y in buffers() { (wire("", &[(MEMORIES_START + MEMORY_WIDTH, middle(y)), (BUS_START, middle(bus_top))], "")) }
        @if has_bus { (bus(accelerator).draw((BUS_START, bus_top), BUS_WIDTH)) }
    };
    canvas("Block diagram", (BUS_START + BUS_WIDTH, bottom + BOX_HEIGHT), drawing)
}

fn bus(accelerator: &Accelerator) -> Block {
    let ports = accelerator.netlist.outputs.iter();
    let masters: Vec<_> =
        ports.filter_map(|port| port.name.strip_suffix("_arvalid")).filter(|name| name.starts_with("m_")).collect();
    match masters[..] {
        _ if accelerator.card().is_some() => Block::new("bus", "card", "banks and DMA"),
        [only] => Block::new("bus", only, format!("AXI4, {} bits", accelerator.bus_bits())),
        _ => Block::new("bus", format!("{} masters", masters.len()), format!("AXI4, {} bits", accelerator.bus_bits())),
    }
}

fn accesses(plan: &Plan) -> Accesses {
    let mut accesses = Accesses::new();
    for (region, node) in plan.flow.regions.iter().flat_map(|(at, data)| data.nodes.iter().map(move |node| (at, node)))
    {
        let (memory, action) = match node.kind {
            NodeKind::Buffer(port) => (port.memory, port.action),
            NodeKind::Array { memory, action, .. } => (memory, action),
            _ => continue,
        };
        let [reads, writes] = accesses.entry(memory).or_default().entry(region).or_default();
        (*reads, *writes) = (*reads + u32::from(action != Action::Write), *writes + u32::from(action != Action::Read));
    }
    accesses
}

/// Each as near to its users as those above it allow.
fn place_memories(accesses: &Accesses) -> Vec<(Memory, i32)> {
    let wish = |users: &BTreeMap<Region, _>| users.keys().map(|&region| top(region)).sum::<i32>() / users.len() as i32;
    let mut memories: Vec<_> = accesses.iter().map(|(&memory, users)| (memory, wish(users))).collect();
    memories.sort_by_key(|&(_, y)| y);
    let mut free = 0;
    for (_, y) in &mut memories {
        *y = (*y - PITCH / 2).max(free);
        free = *y + PITCH;
    }
    memories
}

fn top(region: Region) -> i32 {
    (region.index() as i32 + 1) * PITCH
}

fn middle(top: i32) -> i32 {
    top + BOX_HEIGHT / 2
}

fn element(task: TaskView<'_>, region: Region) -> Markup {
    let (plan, report) = (&task.task.plan, task.report);
    let left = |region| plan.flow.nest(region).take(DEEPEST).count() as i32 * INDENT;
    let (parent_x, parent_y) = plan.flow.regions[region].parent.map_or((0, 0), |parent| (left(parent), top(parent)));
    let (class, kind) = match region != LAUNCH && plan.flow.regions[region].is_innermost() {
        true => ("busy", "processing element"),
        false => ("inner", "control element"),
    };
    let figures = report.loops.iter().find(|each| each.region == region);
    let detail = figures.map_or(kind.into(), |each| format!("{kind}, II {}, depth {}", each.ii, each.depth));
    let block = Block { link: Some(task.anchor(region)), ..Block::new(class, title(&plan.flow, region), detail) };
    html! {
        g.wire { path d={ "M" (parent_x + INDENT / 2) " " (parent_y + BOX_HEIGHT) "V" (middle(top(region))) "H" (left(region)) } {} }
        (block.draw((left(region), top(region)), LOOPS_END - left(region)))
    }
}

fn access(element_top: i32, memory_top: i32, [reads, writes]: [u32; 2]) -> Markup {
    let ends = |shift| [(LOOPS_END, middle(element_top) + shift), (MEMORIES_START, middle(memory_top) + shift)];
    let [near, far] = ends(-6);
    html! {
        @if reads > 0 { (wire("reads", &[far, near], &format!("read ports: {reads}"))) }
        @if writes > 0 { (wire("writes", &ends(6), &format!("write ports: {writes}"))) }
    }
}

fn memory_block(
    Accelerator { probes, .. }: &Accelerator,
    plan: &Plan,
    memory: Memory,
    run: Option<&Measured<'_>>,
) -> Block {
    let name = &plan.flow.memories[memory].name;
    let mut detail = describe_memory(plan, memory);
    if !plan.services.contains_key(&memory) {
        return Block::new("array", name, detail);
    }
    let counts = run.into_iter().flat_map(|run| {
        let own = probes.caches.iter().filter(|(buffer, _)| buffer == name);
        own.map(|(_, probes)| (run.count(probes.lookups), run.count(probes.misses)))
    });
    if let Some((lookups, misses)) = counts.reduce(|sum, more| (sum.0 + more.0, sum.1 + more.1)) {
        detail += &format!(", {} hits", percent(lookups.saturating_sub(misses), lookups));
    }
    Block::new("memory", name, detail)
}
