//! The IR after each pass.

use super::{number, percent};
use crate::system::accelerator::Accelerator;
use maud::{Markup, html};

/// Of each listing. More would only slow the browser.
const MOST_LINES: usize = 2000;

pub fn section(accelerator: &Accelerator) -> Markup {
    let texts: Vec<String> = accelerator.tasks[0].stages.iter().map(|(_, kernel)| kernel.to_string()).collect();
    let longest = texts.iter().map(|text| text.lines().count()).max().unwrap_or(0) as u64;
    html! {
        p.muted { "The IR after each pass that ran. " code { "sum.10:32" } " is value 10, of 32 bits, from the variable " code { "sum" } "." }
        .card {
            @for (index, ((pass, _), text)) in accelerator.tasks[0].stages.iter().zip(&texts).enumerate() {
                @let lines = text.lines().count();
                details {
                    summary.pass {
                        span.name { (pass) }
                        span.bar { i.control style={ "width:" (percent(lines as u64, longest)) } {} }
                        span.muted { (number(lines as u64)) " lines" @if index > 0 && texts[index - 1] == *text { ", unchanged" } }
                    }
                    pre {
                        @for line in text.lines().take(MOST_LINES) { (line) "\n" }
                        @if lines > MOST_LINES { "… and " (number((lines - MOST_LINES) as u64)) " more lines" }
                    }
                }
            }
        }
    }
}
