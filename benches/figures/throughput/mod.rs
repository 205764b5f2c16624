//! The cycles of plainly written kernels on a DRAM and on the ideal memory, their traffic, and their estimated area.

mod cases;
pub mod kernels;

use crate::bench::{Bench, cycles_and_floor};
use crate::options::Rows;
use crate::table::{AREA, Table, area, grouped, percent_over};
use crate::{Outcome, applications, designs};
use sopencl::prelude::*;

/// The DRAM of every figure that names no other.
pub const DRAM: Dram = Dram::arty_a7();
/// Four of its chips side by side, as on a 64-bit module. This can fill a 512-bit bus.
const WIDE_DRAM: Dram = DRAM.word_bits(512).row_bytes(8192);

/// Runs on a DRAM, or with `None` on the ideal memory.
type Workload = fn(Option<Dram>) -> sopencl::Result<Run>;

/// The name of each launch, and that of its design.
const CASES: [(&str, &str, Workload); 17] = [
    ("saxpy, 65,536", "saxpy", |on| cases::saxpy_f32(on, 1 << 16, 1)),
    ("saxpy, 65,536, 4 lanes", "saxpy_4_lanes", |on| cases::saxpy_f32(on, 1 << 16, 4)),
    ("saxpy, 131,072, 8 lanes, 512 bits", "saxpy_8_lanes", |on| cases::saxpy_on_8_lanes(on, 1 << 17)),
    ("transpose, 256²", "transpose", |on| cases::plain_transpose(on, 256)),
    ("matrix × vector, 512², 4 lanes", "gemv_4_lanes", |on| cases::gemv_on_4_lanes(on, 512)),
    ("matrix multiply, f32, 128²", "gemm", |on| cases::gemm_f32(on, 128)),
    ("matrix multiply, f64, 64², 16 lanes, 512 bits", "gemm_16_lanes", |on| cases::gemm_f64_on_16_lanes(on, 64)),
    ("Jacobi, 500²", "jacobi", |on| cases::jacobi_step(on, 500, 1)),
    ("Jacobi, 1024²", "jacobi", |on| cases::jacobi_step(on, 1024, 1)),
    ("Jacobi, 1024², 4 lanes", "jacobi_4_lanes", |on| cases::jacobi_step(on, 1024, 4)),
    ("3 × 3 filter, 64 × 128", "filter3x3", |on| cases::stencil2d(on, 128)),
    ("ELLPACK product, 494 × 10", "spmv_ellpack", |on| cases::ellpack(on, 494, 10)),
    ("CRS product, 494 rows, 1,666 entries", "spmv_crs", |on| cases::crs(on, 494, 1666)),
    ("Mandelbrot, 128 × 96", "mandelbrot", |on| cases::mandelbrot_rows(on, 96)),
    ("histogram by atomics, 65,536", "histogram", |on| cases::skewed_histogram(on, 1 << 16)),
    ("prefix sum, 10,000", "running_sum", |on| cases::prefix_sum(on, 10_000)),
    ("data-dependent exit, 501 iterations", "products_up_to", |on| cases::early_exit(on, 501)),
];

pub fn measure(_: &Rows) -> Outcome<String> {
    let mut cycles =
        Table::new("kernel | design", "floor | on DRAM | over the floor | on ideal memory | over the floor");
    let mut traffic =
        Table::new("kernel, on DRAM", "read burst | write burst | row misses | turnarounds | share of peak");
    for (kernel, design, workload) in CASES {
        let ideal = [workload(None)?];
        let mut drams = vec![(kernel, DRAM)];
        drams.extend(kernel.ends_with("512 bits").then_some(("– on four chips", WIDE_DRAM)));
        for (label, dram) in drams {
            let run = workload(Some(dram))?;
            traffic.row(format!("{label} | {}", traffic_cells(run.profile())));
            cycles.row(format!("{label} | `{design}` | {}", cycle_cells([&run], &ideal)));
        }
    }
    add_lu(&mut cycles)?;
    Ok(format!("{cycles}\n\n{traffic}\n\n{}", estimated_area()?))
}

fn add_lu(cycles: &mut Table) -> Outcome<()> {
    let mut dram = Bench::new(false).on(Some(DRAM));
    let mut ideal = Bench::new(false);
    applications::lu::run(&mut dram)?;
    applications::lu::run(&mut ideal)?;
    cycles.row(format!("blocked LU, {} | the three below | {}", dram.problem, cycle_cells(dram.runs(), ideal.runs())));
    for (dram, ideal) in dram.kernels.iter().zip(&ideal.kernels) {
        let cells = cycle_cells(&dram.runs, &ideal.runs);
        cycles.row(format!("– {} launches of | `{}` | {cells}", dram.runs.len(), dram.name));
    }
    Ok(())
}

fn cycle_cells<'a>(dram: impl IntoIterator<Item = &'a Run>, ideal: impl IntoIterator<Item = &'a Run>) -> String {
    let (dram, floor) = cycles_and_floor(dram);
    let (ideal, _) = cycles_and_floor(ideal);
    let cells = |cycles: u64| format!("{} | {:.1}%", grouped(cycles), percent_over(cycles, floor));
    format!("{} | {} | {}", grouped(floor), cells(dram), cells(ideal))
}

fn traffic_cells(profile: &Profile) -> String {
    let bursts =
        [profile.mean_read_burst(), profile.mean_write_burst()].map(|mean| mean.map(|mean| format!("{mean:.1}")));
    let counts = [profile.row_misses(), profile.turnarounds()].map(|count| count.map(grouped));
    let share = profile.share_of_peak().map(|share| format!("{:.0}%", 100.0 * share));
    Vec::from_iter(bursts.into_iter().chain(counts).chain([share]).map(Option::unwrap_or_default)).join(" | ")
}

fn estimated_area() -> Outcome<Table> {
    let mut table = Table::new("design, as estimated", AREA);
    for (name, design) in designs::all()? {
        table.row(format!("`{name}` | {}", area(design.estimate(Target::Ecp5))));
    }
    Ok(table)
}
