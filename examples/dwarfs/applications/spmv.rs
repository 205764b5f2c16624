//! A sparse matrix in compressed rows, times a vector. Checked against a product by coordinates.

use crate::bench::{Bench, Outcome, expect_equal, random};
use rand::Rng;
use sopencl::prelude::*;

/// A work-item for each row.
#[kernel]
fn spmv_csr(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = global_id(0);
    let entries = starts[row] as usize..starts[row + 1] as usize;
    y[row] = entries.map(|entry| values[entry] * x[columns[entry] as usize]).sum();
}

pub fn run(bench: &mut Bench) -> Outcome {
    let (n, count) = bench.size((256, 4096), (16_384, 524_288));
    bench.problem = format!("{n} rows, {count} entries at random");
    let mut random = random();
    let mut entries: Vec<(usize, u32, f32)> =
        (0..count).map(|_| (random.random_range(0..n), random.random_range(0..n as u32), random.random())).collect();
    entries.sort_by_key(|&(row, column, _)| (row, column));
    let x: Vec<f32> = (0..n).map(|_| random.random()).collect();
    let expected = bench.on_cpu(|| {
        let mut y = vec![0.0; n];
        entries.iter().for_each(|&(row, column, value)| y[row] += value * x[column as usize]);
        y
    });

    let starts: Vec<u32> = (0..=n).map(|row| entries.partition_point(|entry| entry.0 < row) as u32).collect();
    let (columns, values): (Vec<u32>, Vec<f32>) = entries.iter().map(|&(_, column, value)| (column, value)).unzip();
    let (design, mut y) = (bench.compile(spmv_csr::compile)?, vec![0.0; n]);
    bench.launch(&design, NdRange::over(n), (&starts, &columns, &values, &x, &mut y))?;
    expect_equal("y", &y, &expected)
}
