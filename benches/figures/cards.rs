//! The operators of `examples/ocean` on the SRC-6, in each transfer mode.

#[path = "../../examples/ocean/kernels.rs"]
mod kernels;
#[path = "../../examples/ocean/modes.rs"]
mod modes;
#[path = "../../examples/ocean/plot.rs"]
#[allow(dead_code, reason = "only the example draws")]
mod plot;
#[path = "../../examples/ocean/sea.rs"]
mod sea;
#[path = "../../examples/ocean/solver.rs"]
mod solver;

use crate::Outcome;
use crate::options::Rows;
use crate::table::Table;
use kernels::{barotropic, grad};
use modes::{MODES, in_every_mode, kilobytes, microseconds, on_src6};
use plot::Curve;
use sea::Sea;
use sopencl::prelude::*;

/// The side of the grid, as in the example.
const SIDE: usize = 96;
/// Two grids on either side of the size at which `Stream` overtakes `DualStream`.
const SWEPT_SIDES: [usize; 4] = [64, 128, 160, 320];

pub fn measure(_: &Rows) -> Outcome<String> {
    let (sea, designs) = (Sea::new(SIDE), in_every_mode(|mode| barotropic::compile(&on_src6(mode)))?);
    Ok(format!("{}\n\n{}\n\n{}", by_mode(&sea, &designs)?, by_size(&designs)?, resident(&sea)?))
}

fn by_mode(sea: &Sea, designs: &[Design<barotropic>]) -> Outcome<Table> {
    let barotropic_runs = designs.iter().map(|design| sea.barotropic(&design.testbench())).collect::<Result<_, _>>()?;
    let grad_runs = in_every_mode(|mode| sea.grad(&grad::compile(&on_src6(mode))?.testbench()))?;
    let mut table =
        Table::new("operator | mode", "reordering, µs | DMA | execution | total | estimated | speed over `Staged`");
    for (operator, runs) in [("barotropic", barotropic_runs), ("grad", grad_runs)] {
        for (mode, run) in MODES.iter().zip(&runs) {
            let times = microseconds(run, run.transfers().ok_or("the run was on no card")?);
            let (times, speed) = (times.map(|time| format!("{time:.0}")), runs[0].seconds() / run.seconds());
            table.row(format!("{operator} | `{mode:?}` | {} | {speed:.2}", times.join(" | ")));
        }
    }
    Ok(table)
}

fn by_size(designs: &[Design<barotropic>]) -> Outcome<String> {
    // `Auto` comes last, and would only repeat one of the others.
    let [fixed_modes @ .., _] = MODES;
    let mut curves = fixed_modes.map(|mode| Curve { mode, points: Vec::new() });
    let mut table = Table::new("barotropic, ms", &fixed_modes.map(|mode| format!("`{mode:?}`")).join(" | "));
    for sea in SWEPT_SIDES.map(Sea::new) {
        let mut cells = format!("{:.0} KB an array", kilobytes(sea.n));
        for (curve, design) in curves.iter_mut().zip(designs) {
            let milliseconds = sea.barotropic(&design.testbench())?.seconds() * 1e3;
            curve.points.push((kilobytes(sea.n), milliseconds));
            cells += &format!(" | {milliseconds:.3}");
        }
        table.row(cells);
    }
    let [_, stream, dual_stream, _] = &curves;
    Ok(match plot::crossover(stream, dual_stream) {
        Some(size) => format!("{table}\n\n`Stream` overtakes `DualStream` at {size:.0} KB an array."),
        None => format!("{table}\n\n`Stream` and `DualStream` do not cross at these sizes."),
    })
}

fn resident(sea: &Sea) -> Outcome<Table> {
    let board = Board::new(Card::src6());
    let solver::Solution { x, iterations, launches } = solver::solve(&board, &on_src6(Transfer::Auto), sea)?;
    let residual = solver::relative_residual(sea, &x)?;
    let (milliseconds, moved) = (board.seconds() * 1e3, board.link_bytes() as f64 / 1e3);
    let mut table = Table::new("with resident buffers", "iterations | relative residual | launches | ms | KB moved");
    table.row(format!(
        "conjugate gradients | {iterations} | {residual:.1e} | {launches} | {milliseconds:.1} | {moved:.0}"
    ));
    Ok(table)
}
