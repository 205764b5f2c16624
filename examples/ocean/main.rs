//! Runs two operators of the Parallel Ocean Program on a simulated SRC-6 in every transfer mode, plots time against
//! array size, and solves an elliptic problem with resident buffers.
//!
//! `cargo run --release --example ocean [-- --size N]`

mod kernels;
mod modes;
mod plot;
mod sea;
mod solver;

use indicatif::{ProgressBar, ProgressStyle};
use kernels::{barotropic, grad};
use modes::{MODES, in_every_mode, kilobytes, microseconds, on_src6};
use plot::Curve;
use sea::Sea;
use sopencl::prelude::*;
use std::path::Path;
use std::process::ExitCode;

/// The plot's grids, in thirds of the size. The largest must fit a bank.
const PLOTTED_THIRDS: [usize; 8] = [1, 2, 3, 4, 5, 6, 8, 10];
const SIZES: std::ops::RangeInclusive<usize> = 9..=216;
const PLOT: &str = "target/ocean/times.svg";
/// How many times as fast as its host grad ran when staged, streamed and dual-streamed, in Shida, Shibata and Oguri,
/// "An optimization method of DMA transfer for the SRC-6 reconfigurable machine".
const PUBLISHED_SPEEDUPS: [f64; 3] = [1.31, 1.37, 1.46];

type Failure = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    match size().and_then(show) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn size() -> Result<usize, Failure> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let text = match &arguments[..] {
        [] => return Ok(96),
        [flag, text] if flag == "--size" => text,
        _ => return Err("usage: ocean [--size N]".into()),
    };
    let size = text.parse().ok().filter(|size| SIZES.contains(size));
    size.ok_or_else(|| format!("--size takes a number from {} to {}, not `{text}`", SIZES.start(), SIZES.end()).into())
}

fn show(n: usize) -> Result<(), Failure> {
    let (sea, designs) = (Sea::new(n), in_every_mode(|mode| barotropic::compile(&on_src6(mode)))?);
    println!("The SRC-6, {n} × {n} cells, {:.0} KB an array. Each result equals the CPU's, bit for bit.", kilobytes(n));
    let runs = designs.iter().map(|design| sea.barotropic(&design.testbench())).collect::<Result<Vec<_>, _>>()?;
    print_times("barotropic", &runs);
    let runs = in_every_mode(|mode| sea.grad(&grad::compile(&on_src6(mode))?.testbench()))?;
    print_times("grad", &runs);

    println!("\n{:<26}{:>8}{:>8}", "grad's speed over Staged", "here", "paper");
    for ((mode, run), published) in MODES.iter().zip(&runs).zip(PUBLISHED_SPEEDUPS) {
        let (here, paper) = (runs[0].seconds() / run.seconds(), published / PUBLISHED_SPEEDUPS[0]);
        println!("{:<26}{here:>8.2}{paper:>8.2}  ({published} times its host)", format!("{mode:?}"));
    }
    sweep(n, &designs[..MODES.len() - 1])?;
    solve(&sea)
}

/// `runs` has one for each mode.
fn print_times(operator: &str, runs: &[Run]) {
    println!(
        "\n{:<16}{:>12}{:>10}{:>11}{:>10}{:>11}",
        format!("{operator}, µs"),
        "reordering",
        "DMA",
        "execution",
        "total",
        "estimated"
    );
    let transfers = || runs.iter().filter_map(Run::transfers);
    for ((mode, run), times) in MODES.iter().zip(runs).zip(transfers()) {
        let [reordering, dma, execution, total, estimated] = microseconds(run, times);
        println!(
            "{:<16}{reordering:>12.1}{dma:>10.1}{execution:>11.1}{total:>10.1}{estimated:>11.1}",
            format!("{mode:?}")
        );
    }
    transfers().next_back().inspect(|auto| println!("Auto chose {auto}"));
}

fn sweep(n: usize, designs: &[Design<barotropic>]) -> Result<(), Failure> {
    let sides = PLOTTED_THIRDS.map(|thirds| n * thirds / 3);
    let bar = ProgressBar::new(sides.iter().map(|side| (side * side * designs.len()) as u64).sum())
        .with_style(ProgressStyle::with_template("{wide_bar} {percent}% of the plot, {eta} left")?);
    let mut curves = Vec::from_iter(MODES[..designs.len()].iter().map(|&mode| Curve { mode, points: Vec::new() }));
    for sea in sides.into_iter().map(Sea::new) {
        for (curve, design) in curves.iter_mut().zip(designs) {
            curve.points.push((kilobytes(sea.n), sea.barotropic(&design.testbench())?.seconds() * 1e3));
            bar.inc(sea.field.len() as u64);
        }
    }
    bar.finish_and_clear();

    let row = |first: String, cells: Vec<String>| {
        println!("{first:<16}{}", String::from_iter(cells.iter().map(|cell| format!("{cell:>12}"))))
    };
    println!();
    row("barotropic, ms".into(), curves.iter().map(|curve| format!("{:?}", curve.mode)).collect());
    for (at, side) in sides.into_iter().enumerate() {
        row(
            format!("{:.0} KB", kilobytes(side)),
            curves.iter().map(|curve| format!("{:.3}", curve.points[at].1)).collect(),
        );
    }
    let (crossover, path) = (plot::crossover(&curves[1], &curves[2]), Path::new(PLOT));
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    plot::draw(path, &curves, crossover)?;
    match crossover {
        Some(size) => println!(
            "Stream beats DualStream from {size:.0} KB an array, where the host's time is calibrated to put it."
        ),
        None => println!("Stream and DualStream do not cross at these sizes."),
    }
    println!("The plot is in {PLOT}.");
    Ok(())
}

fn solve(sea: &Sea) -> Result<(), Failure> {
    let board = Board::new(Card::src6());
    let solver::Solution { x, iterations, launches } = solver::solve(&board, &on_src6(Transfer::Auto), sea)?;
    let residual = solver::relative_residual(sea, &x)?;
    if !(0.0..2.0 * solver::TOLERANCE).contains(&residual) {
        return Err(format!("after {iterations} iterations the relative residual is still {residual:.1e}").into());
    }
    println!("\nConjugate gradients: a relative residual of {residual:.1e} on the CPU, after {iterations} iterations.");
    let (milliseconds, moved) = (board.seconds() * 1e3, board.link_bytes() as f64 / 1e3);
    let arrays = moved / kilobytes(sea.n);
    println!(
        "The {launches} launches took {milliseconds:.2} ms, and moved {moved:.0} KB over the link: {arrays:.1} arrays in all."
    );
    Ok(())
}
