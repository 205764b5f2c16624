//! The cycles that sequential loop nests take for an innermost iteration.

pub mod cases;
mod kernels;

use crate::Outcome;
use crate::bench::geometric_mean;
use crate::options::Rows;
use crate::table::{AREA, Table, area, grouped};
use crate::throughput::DRAM;
use sopencl::{Kernel, Result, prelude::*};

pub fn measure(rows: &Rows) -> Outcome<String> {
    let table = Table::new("kernel", &format!("steps | on DRAM | a step | on ideal memory | a step | {AREA}"));
    let mut section = Section { table, dram_paces: Vec::new(), ideal_paces: Vec::new() };
    for (name, case) in cases::all().into_iter().filter(|(name, _)| rows.include(name)) {
        case(&mut section).map_err(|failure| format!("{name}: {failure}"))?;
    }
    let [dram, ideal] = [section.dram_paces, section.ideal_paces].map(|paces| geometric_mean(&paces));
    let mean = format!("The geometric mean is {dram:.2} cycles a step on DRAM, and {ideal:.2} on the ideal memory.");
    Ok(format!("{}\n\n{mean}", section.table))
}

struct Section {
    table: Table,
    dram_paces: Vec<f64>,
    ideal_paces: Vec<f64>,
}

impl cases::Meter for Section {
    fn measure<K: Kernel>(
        &mut self,
        name: &str,
        steps: usize,
        design: &Design<K>,
        launch: impl Fn(Testbench<K>) -> Result<Run>,
    ) -> Result<()> {
        let cells = |run: Run, paces: &mut Vec<f64>| {
            let pace = run.cycles() as f64 / steps as f64;
            paces.push(pace);
            format!("{} | {pace:.2}", grouped(run.cycles()))
        };
        let dram = cells(launch(design.testbench().dram(DRAM))?, &mut self.dram_paces);
        let ideal = cells(launch(design.testbench())?, &mut self.ideal_paces);
        let estimate = area(design.estimate(Target::Ecp5));
        self.table.row(format!("`{name}` | {} | {dram} | {ideal} | {estimate}", grouped(steps)));
        Ok(())
    }
}
