//! The steps and the inputs of each kernel.

use super::kernels::{self, Matrix, Plain};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::{Kernel, Result, prelude::*};
use std::array;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// What is done with a kernel.
pub trait Meter {
    /// `steps` are the iterations of the source's innermost loops, summed. `launch` verifies a run on fresh inputs.
    fn measure<K: Kernel>(
        &mut self,
        name: &str,
        steps: usize,
        design: &Design<K>,
        launch: impl Fn(Testbench<K>) -> Result<Run>,
    ) -> Result<()>;
}

/// A kernel's fastest design against the CPU, on the same inputs.
pub struct Race {
    pub name: &'static str,
    pub fastest: fn(&Config, Dram) -> Result<Candidate>,
    /// The time of one run on fresh inputs.
    pub on_cpu: fn() -> Duration,
}

macro_rules! race {
    ($name:ident, $arguments:expr) => {
        Race {
            name: stringify!($name),
            fastest: |base, dram| {
                let explorer = Explorer::new(kernels::$name::compile, base).dram(dram);
                explorer.fastest(|design| design.verify(NdRange::single(), $arguments))?.best().cloned()
            },
            on_cpu: || time::<kernels::$name>($arguments),
        }
    };
}

fn time<K: Plain>(arguments: K::Args<'_>) -> Duration {
    let start = Instant::now();
    K::run_plain(black_box(arguments));
    start.elapsed()
}

/// Gives each kernel a function of its name, and lists those in `all`. It lists them in `races` too.
macro_rules! cases {
    ($($name:ident: $steps:expr, $arguments:expr;)*) => {
        /// `gemm_medium` only races, as on one lane it takes longer than all the others together.
        pub fn races() -> Vec<Race> {
            vec![race!(gemm_medium, (1.5, 1.2, &matrix(1), &matrix(2), &mut matrix(3))), $(race!($name, $arguments)),*]
        }

        $(pub fn $name(meter: &mut impl Meter) -> Result<()> {
            let design = kernels::$name::compile(&Config::default())?;
            meter.measure(stringify!($name), $steps, &design, |bench| bench.verify(NdRange::single(), $arguments))
        })*

        pub fn all<M: Meter>() -> Vec<(&'static str, fn(&mut M) -> Result<()>)> {
            vec![$((stringify!($name), $name)),*]
        }
    };
}

cases! {
    gemm: 30 * 50 + 30 * 40 * 50, (1.5, 1.2, &matrix(1), &matrix(2), &mut matrix(3));
    gemver: 3 * 120 * 120 + 120, (
        1.5, 1.2, &mut matrix(1), &vector(2), &vector(3), &vector(4), &vector(5),
        &mut vector(6), &mut vector(7), &vector(8), &vector(9),
    );
    gesummv: 150 * 150, (1.5, 1.2, &matrix(1), &matrix(2), &vector(3), &mut vector(4), &mut vector(5));
    symm: pairs(40) * 50, (1.5, 1.2, &matrix(1), &matrix(2), &mut matrix(3));
    syrk: pairs(61) * (1 + 30), (1.5, 1.2, &matrix(1), &mut matrix(2));
    syr2k: pairs(61) * (1 + 30), (1.5, 1.2, &matrix(1), &matrix(2), &mut matrix(3));
    trmm: pairs(40) * 50, (1.5, &matrix(1), &mut matrix(2));
    two_mm: 24 * 30 * 42 + 24 * 48 * 30, (1.5, 1.2, &matrix(1), &matrix(2), &matrix(3), &mut matrix(4), &mut matrix(5));
    three_mm: 20 * 25 * 30 + 25 * 35 * 40 + 20 * 35 * 25, (
        &matrix(1), &matrix(2), &matrix(3), &matrix(4), &mut matrix(5), &mut matrix(6), &mut matrix(7),
    );
    atax: 124 + 2 * 116 * 124, (&matrix(1), &vector(2), &mut vector(3), &mut vector(4));
    bicg: 140 + 150 * 140, (&matrix(1), &vector(2), &vector(3), &mut vector(4), &mut vector(5));
    doitgen: 10 * 8 * (30 * 30 + 30), (&mut tensor(1), &matrix(2), &mut vector(3));
    mvt: 2 * 120 * 120, (&matrix(1), &vector(2), &vector(3), &mut vector(4), &mut vector(5));
    cholesky: triples(64) + pairs(64), (&mut dominant(),);
    durbin: 3 * pairs(120), (&autocorrelations(), &mut vector(1));
    gramschmidt: 2 * 40 * (36 + pairs(36)), (&mut dominant(), &mut matrix(1), &mut matrix(2));
    lu: triples(56) + (0..56).map(|i| (56 - i) * i).sum::<usize>(), (&mut dominant(),);
    trisolv: pairs(204), (&dominant(), &vector(1), &mut vector(2));
    covariance: 2 * 50 * 40 + pairs(41) * 50, (&mut matrix(1), &mut vector(2), &mut matrix(3));
    deriche: 6 * 72 * 64, (
        [0.11, -0.06, 0.12, -0.07], [0.84, -0.61], &matrix(1), &mut matrix(2), &mut matrix(3), &mut matrix(4),
    );
    floyd_warshall: 40 * 40 * 40, (&mut array::from_fn(|i| random(i as u64, |random| random.random_range(1..1000))),);
    nussinov: triples(64), (&random(1, |random| random.random_range(0..4)), &mut [[0; 64]; 64]);
    adi: 4 * 4 * 38 * 38, (0.8, &mut matrix(1), &mut matrix(2), &mut matrix(3), &mut matrix(4));
    fdtd_2d: 8 * (60 + 39 * 60 + 40 * 59 + 39 * 59), (&vector(1), &mut matrix(2), &mut matrix(3), &mut matrix(4));
    heat_3d: 4 * 2 * 18 * 18 * 18, (&mut tensor(1), &mut tensor(2));
    jacobi_1d: 100 * 2 * 118, (&mut vector(1), &mut vector(2));
    jacobi_2d: 8 * 2 * 58 * 58, (&mut matrix(1), &mut matrix(2));
    seidel_2d: 3 * 88 * 88, (&mut matrix(1),);
}

/// The number of `j < i < n`.
fn pairs(n: usize) -> usize {
    n * (n - 1) / 2
}

/// The number of `k < j < i < n`.
fn triples(n: usize) -> usize {
    n * (n - 1) * (n - 2) / 6
}

fn random<T, const N: usize>(seed: u64, draw: impl Fn(&mut SmallRng) -> T) -> [T; N] {
    let mut random = SmallRng::seed_from_u64(seed);
    array::from_fn(|_| draw(&mut random))
}

fn vector<const N: usize>(seed: u64) -> [f32; N] {
    random(seed, |random| random.random_range(-1.0..1.0))
}

fn matrix<const R: usize, const C: usize>(seed: u64) -> Box<Matrix<R, C>> {
    let rows = Vec::from_iter((0..R as u64).map(|row| vector(seed << 16 | row)));
    rows.try_into().expect("there are R rows")
}

fn tensor<const P: usize, const R: usize, const C: usize>(seed: u64) -> [Matrix<R, C>; P] {
    array::from_fn(|plane| *matrix(seed << 16 | plane as u64))
}

/// Its diagonal outweighs the rest of each row and column, so no pivot is small, and it is positive definite.
fn dominant<const R: usize, const C: usize>() -> Box<Matrix<R, C>> {
    let mut a = matrix::<R, C>(1);
    for i in 0..R.min(C) {
        a[i][i] = R.max(C) as f32;
    }
    a
}

/// Their magnitudes add up to less than a half, so their Toeplitz matrix has a dominant diagonal.
fn autocorrelations<const N: usize>() -> [f32; N] {
    vector(1).map(|r| r / (2 * N) as f32)
}
