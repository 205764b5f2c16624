//! The user's functions, with each loop's figures beside its line.

use super::{Measured, TaskView, highlight, loops, prose};
use crate::Site;
use crate::interface::signature::Listing;
use crate::report::LoopReport;
use crate::system::accelerator::Accelerator;
use maud::{Markup, html};
use std::collections::BTreeMap;

pub(super) fn section(accelerator: &Accelerator, tasks: &[TaskView<'_>], measured: Option<&Measured<'_>>) -> Markup {
    let mut unplaced: BTreeMap<Site, Vec<(TaskView<'_>, &LoopReport)>> = BTreeMap::new();
    for &task in tasks {
        task.report.loops.iter().for_each(|each| unplaced.entry(each.site).or_default().push((task, each)));
    }
    let note = |&(task, each): &(TaskView<'_>, &LoopReport)| loops::note(accelerator, task, each, measured);
    html! {
        p.muted {
            "A loop starts an iteration every " b { "II" } " cycles, and one takes " b { "depth" } " cycles. "
            "A range means that data or the launch's sizes decide. "
            @if measured.is_some() {
                "The bars show how each loop spent the cycles in which it had work, in the exported launch."
            } @else {
                "To see how long each loop stalls, export with a launch: "
                code { "design.testbench().export(dir, range, args)" } "."
            }
        }
        @if measured.is_some() { (loops::legend(accelerator)) }
        @for (index, listing) in accelerator.signature.listings.iter().enumerate() {
            @let lines: Vec<_> = lines(listing).map(|(site, text)| (site, text, unplaced.remove(&site))).collect();
            details.card open[index == 0 || lines.iter().any(|(.., loops)| loops.is_some())] {
                summary { b { (listing.name) } " " span.muted { (listing.start) } }
                .listing {
                    @for (site, text, loops) in &lines {
                        .line.marked[loops.is_some()] { span.number { (site.line) } code { (highlight::line(text)) } }
                        @for each in loops.iter().flatten() { (note(each)) }
                    }
                }
            }
        }
        @for task in tasks.iter().filter(|task| !task.report.transformations.is_empty()) {
            .card {
                b { "Other transformations" @if !task.is_alone { " of " (task.report.title) } }
                @for note in &task.report.transformations { p { (prose(task.flow(), note)) } }
            }
        }
        @if !unplaced.is_empty() {
            .card { b { "Loops from elsewhere" } @for each in unplaced.values().flatten() { (note(each)) } }
        }
    }
}

fn lines(listing: &Listing) -> impl Iterator<Item = (Site, &'static str)> {
    (listing.start.line..).zip(listing.text.lines()).map(|(line, text)| (Site { line, ..listing.start }, text))
}
