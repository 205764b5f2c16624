//! One loop's interval, what limits it, and where its cycles went.

use super::{Measured, TaskView, number, percent, prose, short_title};
use crate::dataflow::Dataflow;
use crate::report::LoopReport;
use crate::system::accelerator::{Accelerator, LoopProbes, WaitCause};
use maud::{Markup, html};
use std::cmp::Reverse;

/// Of a loop's waits, only the longest are named.
const MOST_WAITS: usize = 4;

pub fn legend(accelerator: &Accelerator) -> Markup {
    let mut keys = vec![
        ("busy", "starts an iteration"),
        ("memory", "waits for memory"),
        ("channel", "waits on a channel"),
        ("dependence", "waits on a dependence"),
        ("inner", "waits for an inner loop"),
        ("rest", "keeps its II, fills or drains"),
    ];
    keys.retain(|&(class, _)| class != "channel" || !accelerator.channels.is_empty());
    super::legend(&keys)
}

pub fn badges(each: &LoopReport) -> Markup {
    html! { span.badge.slow[each.ii.least > 1.0] { (each.interval()) } span.badge { "depth " (each.depth) } }
}

pub(super) fn note(
    accelerator: &Accelerator,
    task: TaskView<'_>,
    each: &LoopReport,
    measured: Option<&Measured<'_>>,
) -> Markup {
    let is_copy = |probes: &&LoopProbes| (probes.task, probes.region) == (task.position, each.region);
    let copies: Vec<&LoopProbes> = accelerator.probes.loops.iter().filter(is_copy).collect();
    html! {
        .note {
            a href={ "#" (task.anchor(each.region)) } {
                @if !task.is_alone { (task.report.title) ": " }
                (short_title(task.flow(), each.region))
            }
            (badges(each))
            @if let Some(measured) = measured { (stalls(task.flow(), &copies, measured)) }
            @for note in &each.notes { p { (prose(task.flow(), note)) } }
        }
    }
}

/// The sums over the loop's copies in all compute units.
fn stalls(flow: &Dataflow, copies: &[&LoopProbes], measured: &Measured<'_>) -> Markup {
    let iterations: u64 = copies.iter().map(|probes| measured.count(probes.starts)).sum();
    let active: u64 = copies.iter().map(|probes| measured.count(probes.active)).sum();
    let mut waits: Vec<(u64, WaitCause, &str)> = Vec::new();
    for wait in copies.iter().flat_map(|probes| &probes.waits).filter(|wait| measured.count(wait.probe) > 0) {
        match waits.iter_mut().find(|known| known.2 == wait.what) {
            Some(known) => known.0 += measured.count(wait.probe),
            None => waits.push((measured.count(wait.probe), wait.cause, &wait.what)),
        }
    }
    waits.sort_by_key(|wait| Reverse(wait.0));
    let class = |cause| match cause {
        WaitCause::Memory => "memory",
        WaitCause::Channel => "channel",
        WaitCause::Dependence => "dependence",
        WaitCause::InnerLoop => "inner",
    };
    let shares = waits.iter().map(|&(cycles, cause, what)| (cycles, class(cause), what));
    html! {
        span.bar {
            @for (cycles, class, what) in [(iterations, "busy", "busy")].into_iter().chain(shares) {
                i class=(class) style={ "width:" (percent(cycles, active)) } title={ (number(cycles)) " cycles: " (what) } {}
            }
        }
        span { (number(iterations)) " iteration" @if iterations != 1 { "s" } " in " (number(active)) " cycles" }
        @for &(cycles, cause, what) in waits.iter().take(MOST_WAITS).filter(|wait| wait.0 >= active / 100) {
            p.legend { i class=(class(cause)) {} (percent(cycles, active)) " waiting for " (prose(flow, what)) }
        }
    }
}
