//! Draws a search's designs and their Pareto front.

use super::Candidate;
use super::space::Settings;
use plotters::prelude::*;
use std::io;

const FRONT: RGBColor = RGBColor(31, 95, 170);
const OTHERS: RGBColor = RGBColor(175, 175, 175);
const BEST: RGBColor = RGBColor(215, 85, 20);
const FONT: (&str, u32) = ("sans-serif", 15);

/// The text of an SVG file. There is at least one candidate.
pub fn draw(candidates: &[Candidate], front: &[Candidate], best: Option<&Candidate>) -> io::Result<String> {
    let mut picture = String::new();
    chart(SVGBackend::with_string(&mut picture, (900, 560)), candidates, front, best).map_err(io::Error::other)?;
    Ok(picture)
}

fn chart(
    backend: SVGBackend<'_>,
    candidates: &[Candidate],
    front: &[Candidate],
    best: Option<&Candidate>,
) -> Result<(), DrawingAreaErrorKind<io::Error>> {
    let page = backend.into_drawing_area();
    page.fill(&WHITE)?;
    let (sizes, cycles): (Vec<f64>, Vec<f64>) = candidates.iter().map(place).unzip();
    let most = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    let fewest_cycles = cycles.iter().copied().fold(f64::MAX, f64::min);
    let mut chart = ChartBuilder::on(&page)
        .caption("Pareto front: lanes, II, bus bits, cache", (FONT.0, 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(84)
        .build_cartesian_2d(0.0..1.25 * most(&sizes), (fewest_cycles / 1.5..1.5 * most(&cycles)).log_scale())?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(OTHERS.mix(0.3))
        .label_style(FONT)
        .y_labels(20)
        .x_desc("estimated share of the device")
        .x_label_formatter(&|size| format!("{size:.1}%"))
        .y_desc("cycles")
        .y_label_formatter(&|cycles| format!("{cycles:.0}"))
        .draw()?;
    chart.draw_series(candidates.iter().map(|candidate| Circle::new(place(candidate), 3, OTHERS.filled())))?;
    chart.draw_series([PathElement::new(Vec::from_iter(front.iter().map(place)), FRONT.stroke_width(2))])?;
    chart.draw_series(front.iter().map(|candidate| {
        let is_best = best.is_some_and(|best| best.settings == candidate.settings);
        let Settings { lanes, target_ii, bus_bits, .. } = candidate.settings;
        let (colour, remark) = if is_best { (BEST, " (best)") } else { (FRONT, "") };
        let label = format!("{lanes}, {target_ii}, {bus_bits}, {}{remark}", candidate.settings.cache_label());
        EmptyElement::at(place(candidate))
            + Circle::new((0, 0), 5, colour.filled())
            + Text::new(label, (8, -14), FONT.into_font().color(&colour))
    }))?;
    page.present()
}

fn place(candidate: &Candidate) -> (f64, f64) {
    (candidate.size(), candidate.cycles().max(1) as f64)
}
