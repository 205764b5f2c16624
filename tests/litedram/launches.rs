//! Launches that between them stream, stride, scatter and mix reads with writes, each on the model and on LiteDRAM.

use super::rig::{BOARDS, Outcome, Rig, config};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::prelude::*;

/// The cycles of one launch on one board.
#[derive(Debug)]
pub struct Comparison {
    pub launch: &'static str,
    pub board: &'static str,
    pub model: u64,
    pub litedram: u64,
}

/// Compares a launch on every board. The arguments are evaluated anew for each run.
macro_rules! compare {
    ($all:ident, $rig:ident, $launch:expr, $range:expr, $args:expr) => {
        for (board, dram) in BOARDS {
            let litedram = $rig.cycles(board, $range, $args)?;
            let model = $rig.design.testbench().dram(dram).simulate($range, $args)?.cycles();
            $all.push(Comparison { launch: $launch, board, model, litedram });
        }
    };
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = a * x[i] + y[i];
}

#[kernel]
fn transpose(a: &[u32], b: &mut [u32], n: usize) {
    let (x, y) = (global_id(0), global_id(1));
    b[x * n + y] = a[y * n + x];
}

#[kernel]
fn route(x: &[u32], from: &[u32], to: &[u32], y: &mut [u32]) {
    let i = global_id(0);
    y[to[i] as usize] = x[from[i] as usize];
}

pub fn streams() -> Outcome<Vec<Comparison>> {
    let rig = Rig::new(saxpy::compile(&config().lanes(4))?)?;
    let mut all = Vec::new();
    // In the first, `x[i]` and `y[i]` lie in one bank.
    for (launch, n) in [("saxpy, 16,384, 4 lanes", 16_384), ("saxpy, 17,000, 4 lanes", 17_000)] {
        let x = Vec::from_iter((0..n).map(|i| i as f32));
        compare!(all, rig, launch, NdRange::over(n), (3.0, &x, &mut x.clone()));
    }
    Ok(all)
}

pub fn tiles() -> Outcome<Vec<Comparison>> {
    let rig = Rig::new(transpose::compile(&config())?)?;
    let mut all = Vec::new();
    for (launch, n) in [("transpose, 128²", 128), ("transpose, 75²", 75)] {
        let a = Vec::from_iter(0..(n * n) as u32);
        compare!(all, rig, launch, NdRange::over([n, n]), (&a, &mut vec![0; n * n], n));
    }
    Ok(all)
}

pub fn indirect() -> Outcome<Vec<Comparison>> {
    const COUNT: u32 = 4096;
    const SPAN: u32 = 1 << 16;
    let rig = Rig::new(route::compile(&config())?)?;
    let in_order = Vec::from_iter(0..COUNT);
    let strided = Vec::from_iter((0..COUNT).map(|i| 12 * i));
    let mut random = SmallRng::seed_from_u64(1);
    let shuffled = rand::seq::index::sample(&mut random, SPAN as usize, COUNT as usize);
    let scattered = Vec::from_iter(shuffled.iter().map(|at| at as u32));
    let x: Vec<u32> = (0..SPAN).map(|_| random.random()).collect();
    let mut all = Vec::new();
    for (launch, from, to) in [
        ("gather in order", &in_order, &in_order),
        ("gather at a stride of 12", &strided, &in_order),
        ("gather at random", &scattered, &in_order),
        ("scatter at random", &in_order, &scattered),
        ("strided gather, random scatter", &strided, &scattered),
    ] {
        compare!(all, rig, launch, NdRange::over(from.len()), (&x, from, to, &mut vec![0; x.len()]));
    }
    Ok(all)
}
