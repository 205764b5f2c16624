//! The applications of `examples/dwarfs`.

use crate::Outcome;
use crate::applications::{APPLICATIONS, Application};
use crate::bench::{Bench, cycles_and_floor, geometric_mean};
use crate::options::Rows;
use crate::table::{AREA, Table, area, grouped};
use crate::throughput::DRAM;
use sopencl::prelude::*;

pub fn measure(_: &Rows) -> Outcome<String> {
    let mut speeds = Table::new("dwarf | application | problem", "floor | on DRAM | ratio | on ideal memory | ratio");
    let mut areas = Table::new("application, as estimated", AREA);
    let mut dram_ratios = Vec::new();
    let mut ideal_ratios = Vec::new();
    for Application { dwarf, name, run } in APPLICATIONS {
        let run_on = |dram| -> Outcome<Bench> {
            let mut bench = Bench::new(false).on(dram);
            run(&mut bench).map_err(|failure| format!("{name}: {failure}"))?;
            Ok(bench)
        };
        let dram = run_on(Some(DRAM))?;
        let ideal = run_on(None)?;

        let (_, floor) = cycles_and_floor(ideal.runs());
        let dram_cells = cells(&dram, &mut dram_ratios);
        let ideal_cells = cells(&ideal, &mut ideal_ratios);
        speeds.row(format!("{dwarf} | {name} | {} | {} | {dram_cells} | {ideal_cells}", ideal.problem, grouped(floor)));
        let estimate = ideal.kernels.iter().map(|tally| tally.design.estimate(Target::Ecp5)).sum();
        areas.row(format!("{name} | {}", area(estimate)));
    }
    let [dram, ideal] = [dram_ratios, ideal_ratios].map(|ratios| geometric_mean(&ratios));
    let mean = format!("The geometric mean of the ratios is {dram:.2} on DRAM, and {ideal:.2} on the ideal memory.");
    Ok(format!("{speeds}\n\n{mean}\n\n{areas}"))
}

/// The cycles and their ratio to the floor, which also joins `ratios`.
fn cells(bench: &Bench, ratios: &mut Vec<f64>) -> String {
    let (cycles, floor) = cycles_and_floor(bench.runs());
    let ratio = cycles as f64 / floor as f64;
    ratios.push(ratio);
    format!("{} | {ratio:.2}", grouped(cycles))
}
