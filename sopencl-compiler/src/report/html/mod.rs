//! The report as one self-contained HTML page, with no script. `maud` escapes all text that is not markup of its own.

mod area;
mod chart;
mod element;
mod graph;
mod highlight;
mod layout;
mod loops;
mod overview;
mod passes;
mod schedule;
mod shapes;
mod source;
mod tasks;

use crate::dataflow::timing::Timings;
use crate::dataflow::{Dataflow, Region};
use crate::ir::nesting;
use crate::report::fit::RESOURCES;
use crate::report::{Report, TaskReport};
use crate::support::stack;
use crate::system::accelerator::Accelerator;
use crate::system::graph::Task;
use crate::{Result, Site};
use cranelift_entity::EntityRef;
use hdl_lib::netlist::Probe;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::collections::BTreeMap;

/// In a larger design only the first elements start unfolded.
const MOST_OPEN_ELEMENTS: usize = 8;

/// What a simulation of the design counted.
pub struct Measured<'a> {
    pub cycles: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    /// For each probe of the netlist, the cycles in which it was set.
    pub probes: &'a [u64],
    /// The task that set the pace.
    pub pace: Option<usize>,
    /// For each task, the cycles in which it was busy.
    pub busy: Vec<u64>,
    /// By the positions of the channels.
    pub channels: BTreeMap<usize, ChannelUse>,
}

pub struct ChannelUse {
    pub items: u64,
    /// The most items that it held at once.
    pub peak: u64,
    /// The cycles in which its sender waited for room, and its receiver for an item.
    pub full_stalls: u64,
    pub empty_stalls: u64,
    pub better_depth: Option<u32>,
}

/// One task of the design, with what the report says of it.
#[derive(Clone, Copy)]
struct TaskView<'a> {
    position: usize,
    task: &'a Task,
    report: &'a TaskReport,
    /// It is the kernel's body, which spawns no task.
    is_alone: bool,
}

impl<'a> TaskView<'a> {
    fn flow(self) -> &'a Dataflow {
        &self.task.plan.flow
    }

    /// The id of a loop's schedule.
    fn anchor(self, region: Region) -> String {
        if self.position == 0 { region.to_string() } else { format!("task{}-{region}", self.position) }
    }

    /// Nothing where there is no other task to tell it from.
    fn heading(self) -> Markup {
        html! { @if !self.is_alone { h3 { (self.report.title) " " span.muted { (place(self.flow(), self.task.site)) } } } }
    }
}

impl Measured<'_> {
    fn count(&self, probe: Probe) -> u64 {
        self.probes[probe.index()]
    }
}

/// With `measured`, it also shows where that run's cycles went.
pub fn page(accelerator: &Accelerator, measured: Option<&Measured<'_>>) -> Result<String> {
    let depths = accelerator.tasks.iter().map(|task| nesting(&task.stages[0].1.body));
    let bytes = stack::bytes_for(depths.max().unwrap_or(0));
    stack::with_stack(bytes, accelerator.signature.site, || Ok(document(accelerator, measured).into_string()))
}

fn document(accelerator: &Accelerator, measured: Option<&Measured<'_>>) -> Markup {
    let name = &accelerator.name;
    let report = &Report::new(accelerator);
    let is_alone = report.tasks.len() == 1;
    let view = |(position, (task, report))| TaskView { position, task, report, is_alone };
    let tasks = &Vec::from_iter(accelerator.tasks.iter().zip(&report.tasks).enumerate().map(view));
    let has_graph = !is_alone || !report.channels.is_empty();
    let sections = [
        ("tasks", "Tasks", has_graph.then(|| tasks::section(accelerator, report, tasks, measured))),
        ("source", "Source", Some(source::section(accelerator, tasks, measured))),
        ("blocks", "Block diagram", Some(overview::section(accelerator, tasks, measured))),
        ("memories", "Memories", (!has_graph || has_memories(report)).then(|| memories(tasks))),
        ("schedules", "Schedules", Some(elements(accelerator, tasks))),
        ("area", "Area", Some(area::section(accelerator, report, tasks))),
        ("passes", "Passes", Some(passes::section(tasks))),
    ];
    let sections = Vec::from_iter(sections.into_iter().filter_map(|(id, title, body)| Some((id, title, body?))));
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (name) " · sopencl report" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                nav { b { (name) } @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } } }
                main {
                    h1 { (name) }
                    p.muted { (report.settings) ", for the " (report.target) ". From " (accelerator.signature.site) "." }
                    (figures(report, measured))
                    (area::warning(&accelerator.tasks[0].plan.flow, report))
                    @for (id, title, body) in &sections { section id=(id) { h2 { (title) } (body) } }
                }
            }
        }
    }
}

fn figures(report: &Report, measured: Option<&Measured<'_>>) -> Markup {
    let run = measured
        .into_iter()
        .flat_map(|run| [(run.cycles, "cycles"), (run.bytes_read, "bytes read"), (run.bytes_written, "bytes written")]);
    html! {
        .figures {
            @for (amount, what) in run { div { b { (number(amount)) } (what) } }
            @for (amount, what) in report.area.amounts().into_iter().zip(RESOURCES) {
                div { b { (number(amount)) } (what) ", estimated" }
            }
        }
    }
}

fn has_memories(report: &Report) -> bool {
    report.tasks.iter().any(|task| !task.memories.is_empty())
}

fn memories(tasks: &[TaskView<'_>]) -> Markup {
    html! {
        @for task in tasks.iter().filter(|task| task.is_alone || !task.report.memories.is_empty()) {
            (task.heading())
            .card {
                @for (line, notes) in &task.report.memories {
                    p { (prose(task.flow(), line)) }
                    ul { @for note in notes { li { (prose(task.flow(), note)) } } }
                }
            }
        }
    }
}

fn elements(Accelerator { config, .. }: &Accelerator, tasks: &[TaskView<'_>]) -> Markup {
    let timings = Timings::new(config.target, config.clock_mhz);
    let is_innermost = |task: &TaskView<'_>, region| {
        let data = &task.flow().regions[region];
        data.is_innermost() && (task.is_alone || data.head.is_some())
    };
    let regions = tasks.iter().flat_map(|task| task.flow().regions.keys().map(move |region| (task, region)));
    let innermost = regions.filter(|&(task, region)| is_innermost(task, region));
    let open = Vec::from_iter(innermost.take(MOST_OPEN_ELEMENTS).map(|(task, region)| (task.position, region)));
    html! {
        p.muted {
            "Each loop is cut into slices wherever it waits for memory or an inner loop. FIFOs join them, and each "
            "slice has a modulo schedule of its own."
        }
        (schedule::legend())
        @for &task in tasks {
            (task.heading())
            @for region in task.flow().regions.keys() {
                details.card id=(task.anchor(region)) open[open.contains(&(task.position, region))] {
                    summary {
                        b { (title(task.flow(), region)) }
                        @if let Some(each) = task.report.loops.iter().find(|each| each.region == region) { (loops::badges(each)) }
                    }
                    (element::diagram(task, region))
                    (schedule::charts(&task.task.plan, &timings, region))
                }
            }
        }
    }
}

/// Such as "L2 work-items, line 12". The number tells apart the loops of one line.
fn title(flow: &Dataflow, region: Region) -> String {
    match flow.regions[region].head {
        Some(_) => format!("{}, {}", short_title(flow, region), place(flow, flow.regions[region].site)),
        None => flow.label(region).into(),
    }
}

fn short_title(flow: &Dataflow, region: Region) -> String {
    format!("L{} {}", region.index(), flow.label(region))
}

/// The line, with its file's name if that is not the kernel's file.
fn place(flow: &Dataflow, site: Site) -> String {
    match site.file == flow.signature.site.file {
        true => format!("line {}", site.line),
        false => format!("{}:{}", site.file.rsplit(['/', '\\']).next().unwrap_or_default(), site.line),
    }
}

/// Each key is a class of the style sheet, and what its colour means.
fn legend(keys: &[(&str, &str)]) -> Markup {
    html! { p.legend { @for (class, meaning) in keys { span { i class=(class) {} (meaning) } } } }
}

/// With commas between the thousands.
fn number(amount: impl Into<u64>) -> String {
    match amount.into() {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", number(large / 1000), large % 1000),
    }
}

fn percent(part: impl Into<u64>, whole: impl Into<u64>) -> String {
    format!("{:.1}%", 100.0 * part.into() as f64 / whole.into().max(1) as f64)
}

/// Text whose code is between backticks, without the name of the kernel's own file.
fn prose(flow: &Dataflow, text: &str) -> Markup {
    let text = text.replace(&format!("{}:", flow.signature.site.file), "line ");
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}
