//! How long a user waits: from `compile` to a verified result, and for each step on the way.
//!
//! `cargo bench --profile plain --bench turnaround` builds it as a plain `cargo test` would, with nothing optimised.
//! Without the profile it measures a release build.

#[path = "../examples/lud/kernels.rs"]
mod lud;

use lud::{B, lud_diagonal, lud_internal, lud_perimeter};
use sopencl::Result;
use sopencl::prelude::*;
use std::time::Instant;

const ELEMENTS: usize = 16_384;
const ORDER: usize = 256;
/// Each figure is the median of this many.
const REPEATS: usize = 5;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = a * x[i] + y[i];
}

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

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    work().map(|result| (start.elapsed().as_secs_f64(), result))
}

fn medians<const N: usize>(mut measure: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let mut samples = (0..REPEATS).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|figure| {
        samples.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        samples[REPEATS / 2][figure]
    }))
}

/// Prints one kernel's row. The first run of a design also builds its simulator, so the second shows what that took.
fn row<D>(name: &str, compile: fn(&Config) -> Result<D>, simulate: impl Fn(&D) -> Result<Run>) -> Result<()> {
    let [lower, prepare, cycles, speed] = medians(|| {
        let (lower, design) = timed(|| compile(&Config::default()))?;
        let (first, _) = timed(|| simulate(&design))?;
        let (second, run) = timed(|| simulate(&design))?;
        Ok([lower, first - second, run.cycles() as f64, run.cycles() as f64 / second])
    })?;
    println!("| {name} | {lower:.3} | {prepare:.3} | {cycles} | {speed:.0} |");
    Ok(())
}

/// Numbers with busy low bits, so that no part of a design rests by luck.
fn numbers(count: usize) -> Vec<f32> {
    (0..count).map(|i| (i as f32).sin()).collect()
}

fn main() -> Result<()> {
    let (x, range) = (numbers(ELEMENTS), NdRange::over(ELEMENTS));
    let verify = || saxpy::compile(&Config::default())?.verify(range, (2.5, &x, &mut x.clone()));
    let [whole] = medians(|| Ok([timed(verify)?.0]))?;
    println!("saxpy on {ELEMENTS} elements, from `compile` to verified: {whole:.2} s\n");

    let config = Config::default();
    let [small, large] =
        medians(|| Ok([timed(|| rounds::<200>::compile(&config))?.0, timed(|| rounds::<2000>::compile(&config))?.0]))?;
    println!("lowering 1,000 operations: {small:.2} s; 10,000 operations: {large:.2} s\n");

    let (mut m, rest) = (numbers(ORDER * ORDER), ORDER - B);
    m.iter_mut().step_by(ORDER + 1).for_each(|pivot| *pivot += ORDER as f32);
    println!("| kernel | lowering, s | building the simulator, s | cycles | cycles a second |");
    println!("| --- | --- | --- | --- | --- |");
    row("saxpy", saxpy::compile, |design| design.simulate(range, (2.5, &x, &mut x.clone())))?;
    row("lud_diagonal", lud_diagonal::compile, |design| {
        design.simulate(NdRange::new(B, B), (&mut m.clone(), ORDER, 0))
    })?;
    row("lud_perimeter", lud_perimeter::compile, |design| {
        design.simulate(NdRange::new(2 * rest, 2 * B), (&mut m.clone(), ORDER, 0))
    })?;
    row("lud_internal", lud_internal::compile, |design| {
        design.simulate(NdRange::new([rest, rest], [B, B]), (&mut m.clone(), ORDER, 0))
    })
}
