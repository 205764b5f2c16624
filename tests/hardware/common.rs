//! Random inputs, and the bound on a run's cycles.

use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::prelude::*;

pub fn words(n: usize, seed: u64) -> Vec<u32> {
    SmallRng::seed_from_u64(seed).random_iter().take(n).collect()
}

pub fn below(n: usize, bound: u32, seed: u64) -> Vec<u32> {
    words(n, seed).into_iter().map(|word| word % bound).collect()
}

pub fn floats(n: usize, seed: u64) -> Vec<f32> {
    words(n, seed).into_iter().map(|word| word as i32 as f32 / 2147483648.0).collect()
}

/// Holds a run between its floor and `slack` cycles above that.
#[track_caller]
pub fn assert_near_floor(run: &Run, floor: usize, slack: usize) {
    let cycles = run.cycles() as usize;
    assert!((floor..=floor + slack).contains(&cycles), "{cycles} cycles against a floor of {floor}\n{}", run.profile());
}
