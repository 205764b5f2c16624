//! The report as one self-contained HTML page, with no script. `maud` escapes all text that is not markup of its own.

mod area;
mod chart;
mod element;
mod highlight;
mod layout;
mod loops;
mod overview;
mod passes;
mod schedule;
mod shapes;
mod source;

use crate::dataflow::timing::Timings;
use crate::dataflow::{Dataflow, Region};
use crate::ir::nesting;
use crate::report::Report;
use crate::report::fit::RESOURCES;
use crate::support::stack;
use crate::system::accelerator::Accelerator;
use crate::{Result, Site};
use cranelift_entity::EntityRef;
use hdl_lib::netlist::Probe;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// In a larger design only the first elements start unfolded.
const MOST_OPEN_ELEMENTS: usize = 8;

/// What a simulation of the design counted.
pub struct Measured<'a> {
    pub cycles: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    /// For each probe of the netlist, the cycles in which it was set.
    pub probes: &'a [u64],
}

impl Measured<'_> {
    fn count(&self, probe: Probe) -> u64 {
        self.probes[probe.index()]
    }
}

/// With `measured`, it also shows where that run's cycles went.
pub fn page(accelerator: &Accelerator, measured: Option<&Measured<'_>>) -> Result<String> {
    let bytes = stack::bytes_for(nesting(&accelerator.tasks[0].stages[0].1.body));
    stack::with_stack(bytes, accelerator.signature.site, || Ok(document(accelerator, measured).into_string()))
}

fn document(accelerator: &Accelerator, measured: Option<&Measured<'_>>) -> Markup {
    let name = &accelerator.name;
    let report = &Report::new(accelerator);
    let sections = [
        ("source", "Source", source::section(accelerator, report, measured)),
        ("blocks", "Block diagram", overview::section(accelerator, report, measured)),
        ("memories", "Memories", memories(&accelerator.tasks[0].plan.flow, report)),
        ("schedules", "Schedules", elements(accelerator, report)),
        ("area", "Area", area::section(accelerator, report)),
        ("passes", "Passes", passes::section(accelerator)),
    ];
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

fn memories(flow: &Dataflow, report: &Report) -> Markup {
    html! {
        .card {
            @for (line, notes) in &report.memories {
                p { (prose(flow, line)) }
                ul { @for note in notes { li { (prose(flow, note)) } } }
            }
        }
    }
}

fn elements(Accelerator { tasks, config, .. }: &Accelerator, report: &Report) -> Markup {
    let plan = &tasks[0].plan;
    let timings = Timings::new(config.target, config.clock_mhz);
    let mut innermost = report.loops.iter().filter(|each| plan.flow.regions[each.region].is_innermost());
    let last_open = innermost.nth(MOST_OPEN_ELEMENTS - 1).map(|each| each.region);
    html! {
        p.muted {
            "Each loop is cut into slices wherever it waits for memory or an inner loop. FIFOs join them, and each "
            "slice has a modulo schedule of its own."
        }
        (schedule::legend())
        @for region in plan.flow.regions.keys() {
            @let is_open = plan.flow.regions[region].is_innermost() && last_open.is_none_or(|last| region <= last);
            details.card id=(region) open[is_open] {
                summary {
                    b { (title(&plan.flow, region)) }
                    @if let Some(each) = report.loops.iter().find(|each| each.region == region) { (loops::badges(each)) }
                }
                (element::diagram(plan, region))
                (schedule::charts(plan, &timings, region))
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
