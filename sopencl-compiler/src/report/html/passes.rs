//! The IR after each pass.

use super::{TaskView, number, percent};
use crate::ir::Kernel;
use maud::{Markup, html};

/// Of each listing. More would only slow the browser.
const MOST_LINES: usize = 2000;
/// Tasks share those lines, but each gets at least so many.
const FEWEST_LINES: usize = 100;

pub(super) fn section(tasks: &[TaskView<'_>]) -> Markup {
    let most_lines = (MOST_LINES / tasks.len()).max(FEWEST_LINES);
    html! {
        p.muted { "The IR after each pass that ran. " code { "sum.10:32" } " is value 10, of 32 bits, from the variable " code { "sum" } "." }
        @for task in tasks {
            // Every task begins with the whole kernel, as the front end gave it.
            @let listings = listings(&task.task.stages[usize::from(task.position > 0)..], most_lines);
            @if task.is_alone { .card { (listings) } } @else { details.card { summary { b { (task.report.title) } } (listings) } }
        }
    }
}

fn listings(stages: &[(&str, Kernel)], most_lines: usize) -> Markup {
    let texts: Vec<String> = stages.iter().map(|(_, kernel)| kernel.to_string()).collect();
    let longest = texts.iter().map(|text| text.lines().count()).max().unwrap_or(0) as u64;
    html! {
        @for (index, ((pass, _), text)) in stages.iter().zip(&texts).enumerate() {
            @let lines = text.lines().count();
            details {
                summary.pass {
                    span.name { (pass) }
                    span.bar { i.control style={ "width:" (percent(lines as u64, longest)) } {} }
                    span.muted { (number(lines as u64)) " lines" @if index > 0 && texts[index - 1] == *text { ", unchanged" } }
                }
                pre {
                    @for line in text.lines().take(most_lines) { (line) "\n" }
                    @if lines > most_lines { "… and " (number((lines - most_lines) as u64)) " more lines" }
                }
            }
        }
    }
}
