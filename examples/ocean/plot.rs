//! Draws time against array size.

use plotters::prelude::*;
use sopencl::prelude::Transfer;
use std::path::Path;

const COLOURS: [RGBColor; 4] =
    [RGBColor(90, 90, 90), RGBColor(31, 95, 170), RGBColor(215, 85, 20), RGBColor(20, 140, 90)];
const GRID: RGBColor = RGBColor(225, 225, 225);
const FONT: (&str, u32) = ("sans-serif", 15);

/// A mode's milliseconds against the kilobytes of one array, in ascending order.
pub struct Curve {
    pub mode: Transfer,
    pub points: Vec<(f64, f64)>,
}

/// The size from which `late` is the slower. Their difference per kilobyte is interpolated, as that is nearly linear.
pub fn crossover(early: &Curve, late: &Curve) -> Option<f64> {
    let gaps = early.points.iter().zip(&late.points).map(|(&(size, a), &(_, b))| (size, (b - a) / size));
    let gaps: Vec<_> = gaps.collect();
    let &[(left, below), (right, above)] = gaps.array_windows().rfind(|[a, b]| a.1 < 0.0 && b.1 >= 0.0)?;
    Some(left + (right - left) * below / (below - above))
}

pub fn draw(path: &Path, curves: &[Curve], crossover: Option<f64>) -> Result<(), Box<dyn std::error::Error>> {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let (width, height) = points().fold((0.0f64, 0.0f64), |(x, y), point| (x.max(point.0), y.max(point.1)));
    let page = SVGBackend::new(path, (900, 560)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption("The barotropic operator on the SRC-6", (FONT.0, 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d(0.0..1.03 * width, 0.0..1.05 * height)?;
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(TRANSPARENT).bold_line_style(GRID).label_style(FONT);
    mesh.x_desc("size of one array, KB").x_label_formatter(&|size| format!("{size:.0}")).y_desc("time, ms").draw()?;
    for (curve, colour) in curves.iter().zip(COLOURS) {
        let line = colour.stroke_width(2);
        chart.draw_series(curve.points.iter().map(|&point| Circle::new(point, 3, colour.filled())))?;
        let series = chart.draw_series([PathElement::new(curve.points.clone(), line)])?;
        series.label(format!("{:?}", curve.mode)).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], line));
    }
    if let Some(size) = crossover {
        let label = format!(" from {size:.0} KB, Stream beats DualStream");
        chart.draw_series([PathElement::new([(size, 0.0), (size, 0.75 * height)], BLACK)])?;
        chart.draw_series([Text::new(label, (size, 0.75 * height), FONT)])?;
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperLeft).label_font(FONT).background_style(WHITE).draw()?;
    Ok(page.present()?)
}
