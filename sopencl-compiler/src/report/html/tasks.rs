//! The task graph, and the tables of its tasks and its channels.

use super::graph::{Graph, Node};
use super::layout::BOX_WIDTH;
use super::shapes::{BOX_HEIGHT, Block, Point, canvas, wire};
use super::{ChannelUse, Measured, TaskView, legend, number, percent, place, prose};
use crate::dataflow::LAUNCH;
use crate::report::channels::ChannelReport;
use crate::report::fit::RESOURCES;
use crate::report::{LoopReport, Report};
use crate::system::accelerator::Accelerator;
use crate::system::graph::DepthReason;
use maud::{Markup, html};

struct Section<'a> {
    report: &'a Report,
    tasks: &'a [TaskView<'a>],
    measured: Option<&'a Measured<'a>>,
    /// The tasks that set the pace.
    slowest: &'a [usize],
}

pub(super) fn section(
    accelerator: &Accelerator,
    report: &Report,
    tasks: &[TaskView<'_>],
    measured: Option<&Measured<'_>>,
) -> Markup {
    let slowest = match measured {
        _ if tasks.len() == 1 => &[],
        Some(run) => run.pace.as_slice(),
        None => &report.slowest,
    };
    let section = Section { report, tasks, measured, slowest };
    let pace = if measured.is_some() { "set the pace of this run" } else { "is forecast to set the pace" };
    let mut keys = vec![("busy", "task"), ("channel", "channel"), ("bus", "AXI4-Stream port")];
    keys.extend((!slowest.is_empty()).then_some(("dependence", pace)));
    html! {
        p.muted {
            "All tasks run at once. A channel's " b { "depth" } " is the items that it has room for. "
            @if measured.is_some() {
                "Its bar shows how much of that the exported launch used."
            } @else if slowest.is_empty() && tasks.len() > 1 {
                "No task is forecast to be slower than the others."
            }
        }
        (legend(&keys))
        .card { (section.diagram(accelerator)) }
        @if tasks.len() > 1 { .card.scroll { (section.task_table()) } }
        @if !report.channels.is_empty() { .card.scroll { (section.channel_table()) } }
    }
}

impl Section<'_> {
    fn diagram(&self, accelerator: &Accelerator) -> Markup {
        let ends = |channel: &ChannelReport| {
            let data = &accelerator.channels[channel.number];
            [&data.senders, &data.receivers]
        };
        let channels = Vec::from_iter(self.report.channels.iter().map(ends));
        // A task that only spawns others has nothing to show.
        let is_drawn = |&task: &usize| {
            channels.iter().flatten().any(|users| users.contains(&task))
                || !self.tasks[task].report.loops.is_empty()
                || self.slowest.contains(&task)
                || self.tasks.iter().all(|other| other.task.parent != Some(task))
        };
        let graph = Graph::new(&Vec::from_iter((0..self.tasks.len()).filter(is_drawn)), &channels);
        let drawing = html! {
            @for each in &graph.wires {
                (wire(if each.is_backward { "backward" } else { "" }, &each.points, &self.report.channels[each.channel].name))
            }
            @for &(node, corner) in &graph.nodes {
                @match node {
                    Node::Task(task) => (self.task_block(self.tasks[task]).draw(corner, BOX_WIDTH)),
                    Node::Channel(channel) => (self.channel_block(&self.report.channels[channel], corner)),
                }
            }
        };
        canvas("Task graph", graph.size, drawing)
    }

    fn task_block(&self, task: TaskView<'_>) -> Block {
        let figure = match self.measured {
            Some(run) => format!("{} busy", percent(run.busy[task.position], run.cycles)),
            None => slowest_loop(task).map_or("no loop".into(), |each| format!("II {}", each.ii)),
        };
        let (class, detail) = match self.slowest.contains(&task.position) {
            true => ("dependence", format!("pace: {figure}")),
            false => ("busy", figure),
        };
        Block { link: Some(link(task)), ..Block::new(class, &task.report.title, detail) }
    }

    fn channel_block(&self, channel: &ChannelReport, (x, y): Point) -> Markup {
        let why = match channel.reason {
            DepthReason::Asked(_) => "asked",
            DepthReason::Computed => "by rates",
            DepthReason::Default => "default",
        };
        let class = if channel.port.is_some() { "bus" } else { "channel" };
        let block =
            Block::new(class, channel.port.as_ref().unwrap_or(&channel.name), format!("{} deep, {why}", channel.depth));
        html! {
            (Block { link: Some(format!("channel{}", channel.number)), ..block }.draw((x, y), BOX_WIDTH))
            @if let Some(used) = self.used(channel) {
                @let width = used.peak.min(channel.depth.into()) * (BOX_WIDTH as u64 - 8) / u64::from(channel.depth.max(1));
                rect class={ "fill " (class) } x=(x + 4) y=(y + BOX_HEIGHT - 5) width=(width) height="3" {
                    title { "at most " (used.peak) " at once" }
                }
            }
        }
    }

    fn used(&self, channel: &ChannelReport) -> Option<&ChannelUse> {
        self.measured?.channels.get(&channel.number)
    }

    fn task_table(&self) -> Markup {
        html! {
            table {
                tr.muted {
                    th { "task" } th { "spawned at" } th { "slowest inner loop" }
                    @if self.measured.is_some() { th.amount { "busy" } }
                    @for resource in RESOURCES { th.amount { (resource) } }
                }
                @for &task in self.tasks {
                    tr {
                        td {
                            a href={ "#" (link(task)) } { (task.report.title) }
                            @if self.slowest.contains(&task.position) { span.badge.slow { "sets the pace" } }
                        }
                        td { @if task.position > 0 { (place(task.flow(), task.task.site)) } }
                        td { @if let Some(each) = slowest_loop(task) { (each.interval()) ", " (place(task.flow(), each.site)) } }
                        @if let Some(run) = self.measured { td.amount { (percent(run.busy[task.position], run.cycles)) } }
                        @for amount in task.report.area.amounts() { td.amount { @if amount > 0 { (number(amount)) } } }
                    }
                }
            }
        }
    }

    fn channel_table(&self) -> Markup {
        let flow = self.tasks[0].flow();
        let counts = ["items", "most held", "cycles full", "cycles empty"];
        html! {
            table {
                tr.muted {
                    th { "channel" } th { "from" } th { "to" } th.amount { "bits" } th.amount { "depth" } th { "why" }
                    @if self.measured.is_some() { @for count in counts { th.amount { (count) } } }
                }
                @for channel in &self.report.channels {
                    @let used = self.used(channel);
                    tr id={ "channel" (channel.number) } {
                        td { code { (channel.name) } " " span.muted { (place(flow, channel.site)) } }
                        td { (channel.from) } td { (channel.to) }
                        td.amount { (number(channel.bits)) } td.amount { (number(channel.depth)) }
                        td.why {
                            (prose(flow, &channel.why()))
                            @if let Some(depth) = used.and_then(|used| used.better_depth) {
                                span.badge.slow { "try sync_channel(" (depth) ")" }
                            }
                        }
                        @if let Some(used) = used {
                            @for count in [used.items, used.peak, used.full_stalls, used.empty_stalls] {
                                td.amount { (number(count)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn slowest_loop(task: TaskView<'_>) -> Option<&LoopReport> {
    let innermost = task.report.loops.iter().filter(|each| task.flow().regions[each.region].is_innermost());
    innermost.max_by(|a, b| a.ii.least.total_cmp(&b.ii.least))
}

/// The id of the schedule that says most of a task.
fn link(task: TaskView<'_>) -> String {
    task.anchor(slowest_loop(task).map_or(LAUNCH, |each| each.region))
}
