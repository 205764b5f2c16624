//! The applications of `examples/dwarfs`.

use crate::applications::{APPLICATIONS, Application};
use crate::bench::{Bench, cycles_and_floor, geometric_mean};
use crate::options::Rows;
use crate::table::{AREA, Table, area, grouped};
use crate::{Outcome, machine};
use sopencl::prelude::*;

pub fn measure(_: &Rows) -> Outcome<String> {
    let mut speeds = Table::new("dwarf | application | problem", "cycles | floor | ratio");
    let mut areas = Table::new("application, as estimated", AREA);
    // The CPU's times vary from run to run. They stand apart, so that a diff of the exact figures stays clean.
    let mut times = Table::new("application", "hardware, ms | CPU, ms");
    let mut ratios = Vec::new();
    for Application { dwarf, name, run } in APPLICATIONS {
        let mut bench = Bench::new(false);
        run(&mut bench).map_err(|failure| format!("{name}: {failure}"))?;

        let (cycles, floor) = cycles_and_floor(bench.runs());
        let ratio = cycles as f64 / floor as f64;
        ratios.push(ratio);
        speeds.row(format!(
            "{dwarf} | {name} | {} | {} | {} | {ratio:.2}",
            bench.problem,
            grouped(cycles),
            grouped(floor)
        ));
        let estimate = bench.kernels.iter().map(|tally| tally.design.estimate(Target::Ecp5)).sum();
        areas.row(format!("{name} | {}", area(estimate)));
        let [hardware, cpu] = bench.milliseconds();
        times.row(format!("{name} | {hardware:.2} | {cpu:.2}"));
    }
    let mean = format!("The geometric mean of the ratios is {:.2}.", geometric_mean(&ratios));
    Ok(format!("{speeds}\n\n{mean}\n\n{areas}\n\n{}\n\n{times}", machine::description()))
}
