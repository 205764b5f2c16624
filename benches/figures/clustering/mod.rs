//! The LUTs that clustering saves on Xilinx 7-series devices: by the estimate, and as Yosys maps the datapath.

mod datapath;
mod kernels;

use crate::options::Rows;
use crate::table::{Table, grouped};
use crate::{Outcome, machine};
use hdl_lib::synthesis::synthesize;
use kernels::*;
use sopencl::{Kernel, prelude::*};

const INTERVALS: [u32; 3] = [2, 4, 8];
const TARGET: Target = Target::Xilinx7;

pub fn estimated(_: &Rows) -> Outcome<String> {
    Savings::measure(Method::EstimateTheWhole, &Rows::default())
}

pub fn synthesized(rows: &Rows) -> Outcome<String> {
    let version = machine::versions(&[("yosys", "-V")])?;
    Ok(format!("{version}\n\n{}", Savings::measure(Method::SynthesizeTheDatapath, rows)?))
}

enum Method {
    EstimateTheWhole,
    SynthesizeTheDatapath,
}

struct Savings<'a> {
    method: Method,
    rows: &'a Rows,
    table: Table,
    percents: Vec<f64>,
}

impl Savings<'_> {
    fn measure(method: Method, rows: &Rows) -> Outcome<String> {
        let table = Table::new("kernel", "II | unshared | shared | clustered | LUTs saved | flip-flops | DSPs");
        let mut savings = Savings { method, rows, table, percents: Vec::new() };
        savings.add("dct8", dct8::compile)?;
        savings.add("half_samples", half_samples::compile)?;
        savings.add("transform4x4", transform4x4::compile)?;
        savings.add("block_distance", block_distance::compile)?;
        savings.add("sort8", sort8::compile)?;
        savings.add("scramble", scramble::compile)?;
        let Savings { table, percents, .. } = savings;
        if percents.is_empty() {
            return Err("`--only` matches no kernel".into());
        }
        Ok(format!("{table}\n\nThe mean saving is {:.1}%.", percents.iter().sum::<f64>() / percents.len() as f64))
    }

    /// Adds a row for each interval.
    fn add<K: Kernel>(&mut self, name: &str, compile: fn(&Config) -> sopencl::Result<Design<K>>) -> Outcome<()> {
        if !self.rows.include(name) {
            return Ok(());
        }
        let area = |ii: u32, clustering: bool| -> Outcome<Area> {
            let design = compile(&Config::default().target(TARGET).target_ii(ii).clustering(clustering))?;
            Ok(match self.method {
                Method::EstimateTheWhole => design.estimate(TARGET),
                Method::SynthesizeTheDatapath => synthesize(&datapath::of(&design.accelerator().netlist), TARGET)?,
            })
        };
        let unshared = area(1, false)?;
        for ii in INTERVALS {
            let (shared, clustered) = (area(ii, false)?, area(ii, true)?);
            // A design that shares nothing meets any interval too.
            let best = if unshared.luts < shared.luts { unshared } else { shared };
            let saving = 100.0 * (1.0 - f64::from(clustered.luts) / f64::from(best.luts));
            let luts = [unshared, shared, clustered].map(|area| grouped(area.luts)).join(" | ");
            let flip_flops = [best, clustered].map(|area| grouped(area.flip_flops)).join(" → ");
            let dsps = [best, clustered].map(|area| grouped(area.dsps)).join(" → ");
            self.table.row(format!("`{name}` | {ii} | {luts} | {saving:.1}% | {flip_flops} | {dsps}"));
            self.percents.push(saving);
        }
        Ok(())
    }
}
