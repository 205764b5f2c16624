//! The cycles of plainly written kernels beside their floors, and their estimated area.

mod cases;
pub mod kernels;

use crate::bench::{Bench, cycles_and_floor};
use crate::options::Rows;
use crate::table::{AREA, Table, area, grouped, percent_over};
use crate::{Outcome, applications, designs};
use sopencl::prelude::*;

pub fn measure(_: &Rows) -> Outcome<String> {
    Ok(format!("{}\n\n{}", cycles()?, estimated_area()?))
}

fn cycles() -> Outcome<Table> {
    let runs = [
        ("saxpy, 131,072, 8 lanes, 512 bits, latency 100", "saxpy_8_lanes", cases::saxpy_on_8_lanes(1 << 17)?),
        ("matrix multiply, f32, 128²", "gemm", cases::gemm_f32(128)?),
        ("matrix multiply, f64, 64², 16 lanes, 512 bits", "gemm_16_lanes", cases::gemm_f64_on_16_lanes(64)?),
        ("Jacobi, 1024²", "jacobi", cases::jacobi_step(1024, 1)?),
        ("Jacobi, 1024², 4 lanes", "jacobi_4_lanes", cases::jacobi_step(1024, 4)?),
        ("3 × 3 filter, 64 × 128", "filter3x3", cases::stencil2d(128)?),
        ("ELLPACK product, 494 × 10", "spmv_ellpack", cases::ellpack(494, 10)?),
        ("CRS product, 494 rows, 1,666 entries", "spmv_crs", cases::crs(494, 1666)?),
        ("Mandelbrot, 128 × 96", "mandelbrot", cases::mandelbrot_rows(96)?),
        ("histogram by atomics, 65,536", "histogram", cases::skewed_histogram(1 << 16)?),
        ("prefix sum, 10,000", "running_sum", cases::prefix_sum(10_000)?),
        ("data-dependent exit, 501 iterations", "products_up_to", cases::early_exit(501)?),
    ];
    let mut table = Table::new("kernel | design", "floor | cycles | over the floor");
    let mut row = |kernel: &str, design: &str, (cycles, floor): (u64, u64)| {
        let over = percent_over(cycles, floor);
        table.row(format!("{kernel} | {design} | {} | {} | {over:.1}%", grouped(floor), grouped(cycles)));
    };
    for (kernel, design, run) in &runs {
        row(kernel, &format!("`{design}`"), cycles_and_floor([run]));
    }

    let mut lu = Bench::new(false);
    applications::lu::run(&mut lu)?;
    row(&format!("blocked LU, {}", lu.problem), "the three below", cycles_and_floor(lu.runs()));
    for tally in &lu.kernels {
        let launches = format!("– {} launches of", tally.runs.len());
        row(&launches, &format!("`{}`", tally.name), cycles_and_floor(&tally.runs));
    }
    Ok(table)
}

fn estimated_area() -> Outcome<Table> {
    let mut table = Table::new("design, as estimated", AREA);
    for (name, design) in designs::all()? {
        table.row(format!("`{name}` | {}", area(design.estimate(Target::Ecp5))));
    }
    Ok(table)
}
