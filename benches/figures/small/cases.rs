//! The settings and a verified launch of each small design.

pub use super::kernels::*;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::{Result, prelude::*};

pub const COPY_BUS: fn() -> Config = || Config::default().bus_bits(32).address_bits(32);
pub const SUM_BUS: fn() -> Config = || Config::default().bus_bits(64);

fn random<T>(count: usize, number: impl Fn(&mut SmallRng) -> T) -> Vec<T> {
    let mut random = SmallRng::seed_from_u64(count as u64);
    (0..count).map(|_| number(&mut random)).collect()
}

pub fn halve_samples(design: &Design<halve>) -> Result<Run> {
    design.verify(NdRange::single(), (&random(20_000, Rng::random), &mut vec![0; 20_000]))
}

pub fn sum_vectors(design: &Design<vector_sum>) -> Result<Run> {
    let words = random(2 << 16, Rng::random);
    let (a, b) = words.split_at(1 << 16);
    design.verify(NdRange::over(a.len()), (a, b, &mut vec![0; a.len()]))
}

pub fn check_pages(design: &Design<checksums>) -> Result<Run> {
    design.verify(NdRange::over(64), (&random(64_000, Rng::random), 1000, &mut [0; 64]))
}

pub fn filter_rows(design: &Design<video_filter>) -> Result<Run> {
    let pixels: Vec<u8> = random(1920 * 66, Rng::random);
    let taps = [16, 32, 16, 32, 70, 32, -16, 32, 16];
    design.verify(NdRange::over([1918, 64]), (&taps, pixels.as_chunks().0, &mut vec![[0; 1920]; 64]))
}

pub fn multiply_matrices(design: &Design<matrix_product>) -> Result<Run> {
    let numbers = random(2 << 14, Rng::random);
    let (a, b) = numbers.split_at(1 << 14);
    design.verify(NdRange::new([128, 128], [16, 16]), (a, b, &mut vec![0.0; a.len()], 128))
}

/// Rows of 1 to 15 entries.
pub fn multiply_rows(design: &Design<sparse_product>) -> Result<Run> {
    let mut starts = vec![0];
    random(2000, |random| random.random_range(1..16))
        .iter()
        .for_each(|length| starts.push(starts[starts.len() - 1] + length));
    let entries = starts[2000] as usize;
    let columns = random(entries, |random| random.random_range(0..500));
    let x = std::array::from_fn(|column| (column as f32).sin());
    design.verify(NdRange::over(2000), (&random(entries, Rng::random), &columns, &starts, &x, &mut vec![0.0; 2000]))
}
