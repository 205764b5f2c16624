//! The built-in simulator beside Verilator, on the same exported designs and in CPU time.
//!
//! It needs `verilator`, `make` and a C++ compiler. Both sides must give the same cycles and the same bits.

mod verilated;

use crate::Outcome;
use crate::applications::lu::kernels::{B, lud_diagonal, lud_internal, lud_perimeter};
use crate::arrays::kernels::product;
use crate::bench::random;
use crate::designs::{matrix, numbers};
use crate::machine::{self, peak_memory, timed};
use crate::options::Rows;
use crate::table::{Table, grouped};
use crate::throughput::kernels::{gemm, saxpy};
use rand::Rng;
use sopencl::Kernel;
use sopencl::prelude::*;
use verilated::Argument::{Floats, Halves, Integers, Word};
use verilated::{Goal, Verilated};

type Compile<K> = fn(&Config) -> sopencl::Result<Design<K>>;
/// The global size and the size of a group.
type Sizes = [[usize; 2]; 2];

/// Each speed is the best of this many samples, for which the two sides take turns.
const SAMPLES: usize = 7;
/// A shorter launch is repeated within a sample.
const SAMPLE_CYCLES: u64 = 200_000;

/// Makes both reads and writes for as long as asked, in a buffer of one size.
#[kernel(group = [1])]
fn churn(words: &mut [u32], steps: usize) {
    for step in 0..steps {
        words[step % 4096] ^= step as u32;
    }
}

pub fn measure(rows: &Rows) -> Outcome<String> {
    machine::require_times_of_children()?;
    let mut parts =
        vec![machine::description(), machine::versions(&[("verilator", "--version"), ("c++", "--version")])?];
    // First, as the peak never falls.
    if rows.include("memory") {
        parts.push(memory_growth()?.to_string());
    }
    parts.push(speeds(rows)?.to_string());
    if rows.include("result") {
        parts.push(time_to_result(64)?.to_string());
    }
    Ok(parts.join("\n\n"))
}

fn speeds(rows: &Rows) -> Outcome<Table> {
    let mut table = Table::new(
        "kernel",
        "cycles | built in, cycles/s | Verilator, cycles/s | ratio | built in, build s | Verilator, build s",
    );
    let n = 1 << 18;
    let x = numbers(n);
    steady_state(
        &mut table,
        rows,
        ("saxpy, 262,144", saxpy::compile, numbers(n)),
        |design, y| design.simulate(NdRange::new(n, 256), (2.5, &x, y)),
        |program, y, repeats| {
            program.launch(
                [[n, 1], [256, 1]],
                &mut [Word(2.5f32.to_bits()), Floats(&mut x.clone()), Floats(y)],
                repeats,
            )
        },
    )?;
    let n = 64;
    let a = numbers(n * n);
    steady_state(
        &mut table,
        rows,
        ("matrix multiply, 64²", gemm::<f32>::compile, numbers(n * n)),
        |design, c| design.simulate(NdRange::new([n, n], [16, 16]), (&a, &a, c, n)),
        |program, c, repeats| {
            let (mut a, mut b) = (a.clone(), a.clone());
            program.launch(
                [[n, n], [16, 16]],
                &mut [Floats(&mut a), Floats(&mut b), Floats(c), Word(n as u32)],
                repeats,
            )
        },
    )?;
    let n = 128;
    let halves: Vec<i16> = random().random_iter().take(2 * n * n).collect();
    let (a, b) = halves.split_at(n * n);
    steady_state(
        &mut table,
        rows,
        ("i16 product, 128², 128 lanes", |config| product::compile(&config.clone().lanes(128)), vec![0; n * n]),
        |design, c| design.simulate(NdRange::new([n, n], [16, 16]), (a, b, c, n)),
        |program, c, repeats| {
            program.launch([[n, n], [16, 16]], &mut [Halves(a), Halves(b), Integers(c), Word(n as u32)], repeats)
        },
    )?;
    let [diagonal, ..] = lu_step(B, 0);
    let [_, perimeter, internal] = lu_step(256, 0);
    lu_steady_state(&mut table, rows, "lud_diagonal, 16²", lud_diagonal::compile, diagonal, B)?;
    lu_steady_state(&mut table, rows, "lud_perimeter, 256²", lud_perimeter::compile, perimeter, 256)?;
    lu_steady_state(&mut table, rows, "lud_internal, 256²", lud_internal::compile, internal, 256)?;
    Ok(table)
}

fn memory_growth() -> Outcome<Table> {
    let design = churn::compile(&Config::default())?;
    let mut table = Table::new("cycles simulated", "peak memory");
    for steps in [100_000, 10_000_000] {
        let run = design.simulate(NdRange::single(), (&mut [0; 4096], steps))?;
        table.row(format!("{} | {}", grouped(run.cycles()), peak_memory()));
    }
    Ok(table)
}

/// Adds one kernel's row. Both sides change a copy of `buffer`.
fn steady_state<K: Kernel, T: Clone + PartialEq>(
    table: &mut Table,
    rows: &Rows,
    (name, compile, buffer): (&str, Compile<K>, Vec<T>),
    simulate: impl Fn(&Design<K>, &mut [T]) -> sopencl::Result<Run>,
    launch: impl Fn(&Verilated, &mut [T], u32) -> Outcome<(u64, f64)>,
) -> Outcome<()> {
    if !rows.include(name) {
        return Ok(());
    }
    let design = compile(&Config::default())?;
    let (program, their_build) = timed(|| Verilated::build(|folder| design.export(folder), Goal::FastestRun))?;
    let (_, our_build) = timed(|| Ok(hdl_lib::sim::Model::new(&design.accelerator().netlist)))?;
    let mut ours = buffer.clone();
    let cycles = simulate(&design, &mut ours)?.cycles();

    let (repeats, mut seconds) = (SAMPLE_CYCLES.div_ceil(cycles), [f64::MAX; 2]);
    for _ in 0..SAMPLES {
        let repeated = || (0..repeats).try_for_each(|_| simulate(&design, &mut buffer.clone()).map(drop));
        let ((), our_seconds) = timed(|| Ok(repeated()?))?;
        let mut theirs = buffer.clone();
        let (their_cycles, their_seconds) = launch(&program, &mut theirs, repeats as u32)?;
        assert!(their_cycles == cycles && theirs == ours, "{name}: {their_cycles} cycles for {cycles}, or other bits");
        seconds = [seconds[0].min(our_seconds), seconds[1].min(their_seconds)];
    }
    let [ours, theirs] = seconds.map(|seconds| (repeats * cycles) as f64 / seconds / 1e6);
    let ratio = ours / theirs;
    let cycles = grouped(cycles);
    table.row(format!(
        "{name} | {cycles} | {ours:.2} M | {theirs:.2} M | {ratio:.2} | {our_build:.3} | {their_build:.1}"
    ));
    Ok(())
}

fn lu_steady_state<K: for<'a> Kernel<Args<'a> = (&'a mut [f32], usize, usize)>>(
    table: &mut Table,
    rows: &Rows,
    name: &str,
    compile: Compile<K>,
    sizes: Sizes,
    n: usize,
) -> Outcome<()> {
    steady_state(
        table,
        rows,
        (name, compile, matrix(n)),
        |design, m| design.simulate(NdRange::new(sizes[0], sizes[1]), (m, n, 0)),
        |program, m, repeats| program.launch(sizes, &mut [Floats(m), Word(n as u32), Word(0)], repeats),
    )
}

/// A whole factorisation, from the first `compile` to the result.
fn time_to_result(n: usize) -> Outcome<Table> {
    let config = Config::default();
    let compile = || -> Outcome<_> {
        Ok((lud_diagonal::compile(&config)?, lud_perimeter::compile(&config)?, lud_internal::compile(&config)?))
    };
    let (expected, ours) = timed(|| {
        let (diagonal, perimeter, internal) = compile()?;
        factor(n, |kernel, [global, group], m, at| {
            let (range, arguments) = (NdRange::new(global, group), (m, n, at));
            let run = match kernel {
                0 => diagonal.simulate(range, arguments),
                1 => perimeter.simulate(range, arguments),
                _ => internal.simulate(range, arguments),
            };
            Ok(run.map(drop)?)
        })
    })?;
    let mut table = Table::new(&format!("LU of {n}², from `compile` to the result"), "s | ratio");
    table.row(format!("built in | {ours:.2} | 1"));
    for (name, goal) in [("Verilator -O3", Goal::FastestRun), ("Verilator, C++ not optimised", Goal::FastestBuild)] {
        let (result, theirs) = timed(|| {
            let (diagonal, perimeter, internal) = compile()?;
            let programs = [
                Verilated::build(|folder| diagonal.export(folder), goal)?,
                Verilated::build(|folder| perimeter.export(folder), goal)?,
                Verilated::build(|folder| internal.export(folder), goal)?,
            ];
            factor(n, |kernel, sizes, m, at| {
                programs[kernel].launch(sizes, &mut [Floats(m), Word(n as u32), Word(at as u32)], 1).map(drop)
            })
        })?;
        assert!(result == expected, "{name} gives other factors");
        table.row(format!("{name} | {theirs:.1} | {:.0}", theirs / ours));
    }
    Ok(table)
}

fn factor(n: usize, launch: impl Fn(usize, Sizes, &mut [f32], usize) -> Outcome<()>) -> Outcome<Vec<f32>> {
    let mut m = matrix(n);
    for at in (0..n).step_by(B) {
        let mut launches = lu_step(n, at).into_iter().enumerate().filter(|(_, [global, _])| global[0] > 0);
        launches.try_for_each(|(kernel, sizes)| launch(kernel, sizes, &mut m, at))?;
    }
    Ok(m)
}

/// The launches of the diagonal, the perimeter and the internal kernel.
fn lu_step(n: usize, at: usize) -> [Sizes; 3] {
    let rest = n - at - B;
    [[[B, 1], [B, 1]], [[2 * rest, 1], [2 * B, 1]], [[rest, rest], [B, B]]]
}
