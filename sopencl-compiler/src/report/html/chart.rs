//! Rows of bars over an axis of cycles.

use super::shapes::{canvas, clipped};
use maud::{Markup, html};
use std::collections::BTreeMap;

const ROW: i32 = 18;
const NAMES_WIDTH: i32 = 200;
const LABELS_WIDTH: i32 = NAMES_WIDTH + 90;
const PLOT_WIDTH: f32 = 730.0;
const WIDEST_CYCLE: f32 = 36.0;
/// The least distance between two numbers on the axis.
const TICK_SPACING: f32 = 30.0;

pub struct Row {
    pub name: String,
    pub place: String,
    pub class: &'static str,
    /// How many operations have each first cycle and latency.
    pub bars: BTreeMap<(u32, u32), u32>,
}

/// Above an interval of 1, every other interval is shaded.
pub fn chart(label: &str, rows: &[Row], cycles: u32, interval: u32) -> Markup {
    let cycle_width = (PLOT_WIDTH / cycles as f32).min(WIDEST_CYCLE);
    let x = |cycle: u32| LABELS_WIDTH + (cycle as f32 * cycle_width) as i32;
    let mut steps = (0..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u32.pow(power)));
    let step = steps.find(|&step| step as f32 * cycle_width >= TICK_SPACING).unwrap_or(u32::MAX);
    let height = (rows.len() as i32 + 1) * ROW;
    let drawing = html! {
        @if interval > 1 && x(interval) - x(0) > 3 {
            @for start in (interval..cycles).step_by(2 * interval as usize) {
                rect.stage x=(x(start)) y=(ROW) width=(x((start + interval).min(cycles)) - x(start)) height=(height - ROW) {}
            }
        }
        text.muted x=(LABELS_WIDTH - 8) y="12" text-anchor="end" { "cycle" }
        @for cycle in (0..cycles).step_by(step as usize) {
            path.grid d={ "M" (x(cycle)) " 3V" (height) } {}
            text.muted x=(x(cycle) + 3) y="12" { (cycle) }
        }
        @for (y, row) in (ROW..).step_by(ROW as usize).zip(rows) {
            g class={ "row " (row.class) } {
                text x=(LABELS_WIDTH - 8) y=(y + 13) text-anchor="end" { title { (row.name) } (clipped(&row.name, NAMES_WIDTH)) }
                text.muted x="0" y=(y + 13) { (clipped(&row.place, 98)) }
                @for (&(start, latency), &count) in &row.bars {
                    // An operation that ends within its cycle takes half of it.
                    @let width = if latency == 0 { (x(start + 1) - x(start)) / 2 } else { x(start + latency) - x(start) };
                    rect x=(x(start) + 1) y=(y + 3) width=((width - 1).max(2)) height=(ROW - 6) rx="2" {
                        title { (count) " from cycle " (start) ", latency " (latency) }
                    }
                }
            }
        }
    };
    canvas(label, (x(cycles) + TICK_SPACING as i32, height), drawing)
}
