//! The small designs: their cycles, and what Yosys and nextpnr make of them.

mod cases;
mod kernels;

use crate::Outcome;
use crate::options::Rows;
use crate::synthesis::{ToolTable, Tools};
use crate::table::{AREA, area, grouped};
use cases::*;
use sopencl::{Kernel, Result, prelude::*};

pub fn measure(rows: &Rows) -> Outcome<String> {
    let mut table = ToolTable::new(rows, &format!("cycles | floor | {AREA} | LUTs as estimated | MHz"))?;
    let plain = Config::default();
    table.add("halve", halve::compile, &COPY_BUS(), cells(halve_samples))?;
    table.add("vector_sum", vector_sum::compile, &SUM_BUS(), cells(sum_vectors))?;
    table.add("checksums", checksums::compile, &plain, cells(check_pages))?;
    table.add("video_filter", video_filter::compile, &plain, cells(filter_rows))?;
    table.add("matrix_product", matrix_product::compile, &plain, cells(multiply_matrices))?;
    table.add("sparse_product", sparse_product::compile, &plain, cells(multiply_rows))?;
    Ok(table.to_string())
}

fn cells<K: Kernel>(launch: fn(&Design<K>) -> Result<Run>) -> impl FnOnce(&Design<K>, Tools<'_>) -> Outcome<String> {
    move |design, tools| {
        let run = launch(design)?;
        let routed = tools.route()?;
        let [cycles, floor] = [run.cycles(), run.floor().unwrap_or(0)].map(grouped);
        let estimate = grouped(design.estimate(Target::Ecp5).luts);
        Ok(format!("{cycles} | {floor} | {} | {estimate} | {}", area(routed.area), routed.mhz))
    }
}
