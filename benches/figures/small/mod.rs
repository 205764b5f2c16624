//! The small designs: their cycles, and what Yosys and nextpnr make of them.

mod cases;
mod kernels;

use crate::options::Rows;
use crate::table::{AREA, Table, area, grouped};
use crate::{Outcome, machine, synthesis};
use cases::*;
use sopencl::{Kernel, Result, prelude::*};

pub fn measure(rows: &Rows) -> Outcome<String> {
    let version = machine::versions(&[("yosys", "-V")])?;
    let table = Table::new("design", &format!("cycles | floor | {AREA} | LUTs as estimated | MHz"));
    let mut section = Section { rows, version: &version, table };
    section.add("halve", halve::compile(&COPY_BUS())?, halve_samples)?;
    section.add("vector_sum", vector_sum::compile(&SUM_BUS())?, sum_vectors)?;
    section.add("checksums", checksums::compile(&Config::default())?, check_pages)?;
    section.add("video_filter", video_filter::compile(&Config::default())?, filter_rows)?;
    section.add("matrix_product", matrix_product::compile(&Config::default())?, multiply_matrices)?;
    section.add("sparse_product", sparse_product::compile(&Config::default())?, multiply_rows)?;
    Ok(format!("{version}\n\n{}", section.table))
}

struct Section<'a> {
    rows: &'a Rows,
    version: &'a str,
    table: Table,
}

impl Section<'_> {
    fn add<K: Kernel>(&mut self, name: &str, design: Design<K>, launch: fn(&Design<K>) -> Result<Run>) -> Outcome<()> {
        if self.rows.include(name) {
            let run = launch(&design)?;
            let routed = synthesis::route(name, &design, self.version)?;
            let [cycles, floor] = [run.cycles(), run.floor().unwrap_or(0)].map(grouped);
            let estimate = grouped(design.estimate(Target::Ecp5).luts);
            self.table.row(format!(
                "`{name}` | {cycles} | {floor} | {} | {estimate} | {}",
                area(routed.area),
                routed.mhz
            ));
        }
        Ok(())
    }
}
