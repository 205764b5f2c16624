//! How long a user waits: from `compile` to a verified result, and for each step on the way.

use crate::Outcome;
use crate::applications::lu::kernels::{B, lud_diagonal, lud_internal, lud_perimeter};
use crate::designs::{matrix, numbers};
use crate::machine;
use crate::options::Rows;
use crate::table::{Table, grouped};
use crate::throughput::kernels::saxpy;
use sopencl::{Result, prelude::*};

const ELEMENTS: usize = 16_384;
const ORDER: usize = 256;
/// Each figure is the median of this many.
const REPEATS: usize = 5;

/// Five operations a round, in one long chain with a load in every tenth.
#[kernel]
fn rounds<const ROUNDS: usize>(keys: &[u32], words: &mut [u32]) {
    let (mut a, mut b) = (words[global_id(0)], 1u32);
    #[unroll]
    for round in 0..ROUNDS {
        a = a.wrapping_add(b).rotate_left(7);
        b = (b ^ a).wrapping_sub(a >> 3);
        if round % 10 == 0 {
            b ^= keys[round / 10];
        }
    }
    words[global_id(0)] = a ^ b;
}

pub fn measure(_: &Rows) -> Outcome<String> {
    Ok(format!("{}\n\n{}\n\n{}", machine::description(), whole_steps()?, by_kernel()?))
}

fn whole_steps() -> Outcome<Table> {
    let (config, x) = (Config::default(), numbers(ELEMENTS));
    let verify = || saxpy::compile(&config)?.verify(NdRange::over(ELEMENTS), (2.5, &x, &mut x.clone()));
    let [whole, small, large] = medians(|| {
        Ok([
            timed(verify)?.1,
            timed(|| rounds::<200>::compile(&config))?.1,
            timed(|| rounds::<2000>::compile(&config))?.1,
        ])
    })?;
    let mut table = Table::new("step", "s");
    table.row(format!("saxpy on {} elements, from `compile` to verified | {whole:.2}", grouped(ELEMENTS)));
    table.row(format!("compiling a kernel of 1,000 operations | {small:.2}"));
    table.row(format!("compiling a kernel of 10,000 operations | {large:.2}"));
    Ok(table)
}

fn by_kernel() -> Outcome<Table> {
    let (x, m, rest) = (numbers(ELEMENTS), matrix(ORDER), ORDER - B);
    let mut table = Table::new("kernel", "compiling, s | building the simulator, s | cycles | cycles/s");
    table.row(row("saxpy", saxpy::compile, |design| {
        design.simulate(NdRange::over(ELEMENTS), (2.5, &x, &mut x.clone()))
    })?);
    table.row(row("lud_diagonal", lud_diagonal::compile, |design| {
        design.simulate(NdRange::new(B, B), (&mut m.clone(), ORDER, 0))
    })?);
    table.row(row("lud_perimeter", lud_perimeter::compile, |design| {
        design.simulate(NdRange::new(2 * rest, 2 * B), (&mut m.clone(), ORDER, 0))
    })?);
    table.row(row("lud_internal", lud_internal::compile, |design| {
        design.simulate(NdRange::new([rest, rest], [B, B]), (&mut m.clone(), ORDER, 0))
    })?);
    Ok(table)
}

/// The first run of a design also builds its simulator, so the second shows what that took.
fn row<D>(name: &str, compile: fn(&Config) -> Result<D>, simulate: impl Fn(&D) -> Result<Run>) -> Outcome<String> {
    let [compiling, building, cycles, speed] = medians(|| {
        let (design, compiling) = timed(|| compile(&Config::default()))?;
        let (_, first) = timed(|| simulate(&design))?;
        let (run, second) = timed(|| simulate(&design))?;
        Ok([compiling, first - second, run.cycles() as f64, run.cycles() as f64 / second])
    })?;
    Ok(format!("`{name}` | {compiling:.3} | {building:.3} | {} | {:.2} M", grouped(cycles as u64), speed / 1e6))
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Outcome<(T, f64)> {
    machine::timed(|| Ok(work()?))
}

fn medians<const N: usize>(mut measure: impl FnMut() -> Outcome<[f64; N]>) -> Outcome<[f64; N]> {
    let mut samples = (0..REPEATS).map(|_| measure()).collect::<Outcome<Vec<_>>>()?;
    Ok(std::array::from_fn(|figure| {
        samples.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        samples[REPEATS / 2][figure]
    }))
}
