//! The cards, inputs, checks and kernels that several files use.

use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::prelude::*;

pub use Transfer::{Auto, DualStream, Gather, Staged, Stream};

pub fn on_src6(transfer: Transfer) -> Config {
    Config::default().card(Card::src6()).transfer(transfer)
}

/// Its banks hold 1,024 words each.
pub fn small_card() -> Card {
    Card::src6().bank_bytes(8 << 10)
}

pub fn on_small_card(transfer: Transfer) -> Config {
    Config::default().card(small_card()).transfer(transfer)
}

pub fn words(n: usize, seed: u64) -> Vec<u32> {
    SmallRng::seed_from_u64(seed).random_iter().take(n).collect()
}

pub fn longs(n: usize, seed: u64) -> Vec<u64> {
    SmallRng::seed_from_u64(seed).random_iter().take(n).collect()
}

pub fn transfers(run: &Run) -> &Transfers {
    run.transfers().expect("a run on a card")
}

#[track_caller]
pub fn assert_explains(run: &Run, phrase: &str) {
    assert!(transfers(run).to_string().contains(phrase), "no `{phrase}` in {}", transfers(run));
}

/// Holds a run between its floor and `slack` cycles above that.
#[track_caller]
pub fn assert_near(run: &Run, floor: usize, slack: usize) {
    let cycles = run.cycles() as usize;
    assert!(
        (floor..=floor + slack).contains(&cycles),
        "{cycles} cycles against a floor of {floor}\n{}",
        transfers(run)
    );
}

#[track_caller]
pub fn assert_fails<T>(result: sopencl::Result<T>, kind: ErrorKind, phrase: &str) {
    let error = result.err().expect("an error");
    assert!(error.kind() == kind && error.to_string().contains(phrase), "{:?}: {error}", error.kind());
}

#[kernel]
pub fn add(a: &[u64], b: &[u64], sum: &mut [u64]) {
    let i = global_id(0);
    sum[i] = a[i].wrapping_add(b[i]);
}

#[kernel]
pub fn accumulate(x: &[u32], y: &mut [u32]) {
    let i = global_id(0);
    y[i] = y[i].wrapping_add(x[i]);
}

/// Leaves the edge of the grid unwritten.
#[kernel]
pub fn blur(grid: &[u32], out: &mut [u32], width: usize) {
    let c = (global_id(1) + 1) * width + global_id(0) + 1;
    out[c] = grid[c - width] ^ grid[c - 1].wrapping_add(grid[c + 1]) ^ grid[c + width];
}

#[kernel(group = [16])]
pub fn reverse_groups(x: &[u32], out: &mut [u32]) {
    #[local]
    let mut tile: [u32; 16];
    tile[local_id(0)] = x[global_id(0)];
    barrier();
    out[global_id(0)] = tile[15 - local_id(0)];
}

#[kernel]
pub fn histogram(x: &[u32], bins: &mut [u32]) {
    atomic_add(&mut bins[x[global_id(0)] as usize % 512], 1);
}
