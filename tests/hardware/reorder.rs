//! Sequential products reach a systolic array in whatever order their loops are written.

use crate::common::*;
use sopencl::{Kernel, Result, prelude::*};
use std::array::from_fn;

fn on_16_lanes() -> Config {
    Config::default().lanes(16).bus_bits(512)
}

/// The design has so many arrays, and a run takes at least `rate` of its `steps` in a cycle.
#[track_caller]
fn assert_rate<K: Kernel>(design: &Design<K>, arrays: usize, run: &Run, steps: usize, rate: f64) {
    let report = design.report().to_string();
    let count = report.matches("runs on a systolic array").count() + report.matches("shares the systolic").count();
    assert_eq!(count, arrays, "{report}");
    assert!(run.cycles() as f64 * rate <= steps as f64, "{steps} steps in {}\n{report}", run.profile());
}

#[kernel(group = [1])]
fn outer_products(m: usize, n: usize, p: usize, a: &[i32], b: &[i32], c: &mut [i32]) {
    for i in 0..m {
        for j in 0..n {
            c[i * n + j] = 0;
        }
    }
    for k in 0..p {
        for i in 0..m {
            let factor = a[i * p + k];
            for j in 0..n {
                c[i * n + j] = c[i * n + j].wrapping_add(factor.wrapping_mul(b[k * n + j]));
            }
        }
    }
}

#[test]
fn the_reduction_may_be_the_outermost_loop() -> Result<()> {
    let design = outer_products::compile(&on_16_lanes())?;
    let ints = |n, seed| Vec::from_iter(words(n, seed).into_iter().map(|word| word as i32));
    let launch = |[m, n, p]: [usize; 3]| {
        design.verify(NdRange::single(), (m, n, p, &ints(m * p, 1), &ints(p * n, 2), &mut ints(m * n, 3)))
    };
    assert_rate(&design, 1, &launch([64, 64, 128])?, 64 * 64 * 128, 11.5);
    for sizes in [[37, 5, 19], [3, 4, 0], [0, 4, 3], [4, 0, 3]] {
        launch(sizes)?;
    }
    // With no column, the program still reads `a`.
    for [m, n, p] in [[5, 6, 7], [5, 0, 7]] {
        let run =
            design.simulate(NdRange::single(), (m, n, p, &ints(m * p - 1, 1), &ints(p * n, 2), &mut ints(m * n, 3)));
        assert_eq!(run.unwrap_err().kind(), ErrorKind::OutOfBounds);
    }
    Ok(())
}

#[kernel(group = [1])]
fn rows_as_slices(m: usize, n: usize, p: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    for i in 0..m {
        let sums = &mut c[i * n..(i + 1) * n];
        for k in 0..p {
            let factor = a[i * p + k];
            for (sum, term) in sums.iter_mut().zip(&b[k * n..(k + 1) * n]) {
                *sum += factor * term;
            }
        }
    }
}

#[test]
fn rows_may_be_subslices() -> Result<()> {
    let design = rows_as_slices::compile(&on_16_lanes())?;
    let (a, b) = (floats(64 * 64, 1), floats(64 * 64, 2));
    let run = design.verify(NdRange::single(), (64, 64, 64, &a, &b, &mut floats(64 * 64, 3)))?;
    assert_rate(&design, 1, &run, 64 * 64 * 64, 11.5);
    Ok(())
}

#[kernel(group = [1])]
fn lower_triangle(n: usize, p: usize, a: &[f32], c: &mut [f32]) {
    for i in 0..n {
        for k in 0..p {
            for j in 0..i {
                c[i * n + j] += a[i * p + k] * a[j * p + k];
            }
        }
    }
}

#[test]
fn a_triangle_stays_inside_its_buffers() -> Result<()> {
    let design = lower_triangle::compile(&on_16_lanes())?;
    let arguments = |n: usize, p: usize, missing: usize| (floats(n * p, 1), floats(n * n - missing, 2));
    // The last word of the square is not in the triangle.
    let (a, mut c) = arguments(64, 64, 1);
    assert_rate(&design, 1, &design.verify(NdRange::single(), (64, 64, &a, &mut c))?, 64 * 63 / 2 * 64, 5.5);
    let (a, mut c) = arguments(9, 5, 2);
    assert_eq!(design.simulate(NdRange::single(), (9, 5, &a, &mut c)).unwrap_err().kind(), ErrorKind::OutOfBounds);
    Ok(())
}

#[kernel(group = [1])]
fn there_and_back(a: &[[f32; 128]; 96], x: &[f32; 128], y: &mut [f32; 128]) {
    for row in a {
        let mut dot = 0.0;
        for (a, x) in row.iter().zip(x) {
            dot += a * x;
        }
        for (y, a) in y.iter_mut().zip(row) {
            *y += a * dot;
        }
    }
}

#[test]
fn a_sum_passes_from_one_array_to_the_next() -> Result<()> {
    let design = there_and_back::compile(&on_16_lanes())?;
    let row = |seed| <[f32; 128]>::try_from(floats(128, seed)).unwrap();
    let run = design.verify(NdRange::single(), (&from_fn(|at| row(at as u64)), &row(100), &mut row(101)))?;
    assert_rate(&design, 2, &run, 2 * 96 * 128, 5.5);
    Ok(())
}

#[kernel]
fn two_sums(m: usize, a: &[f32], b: &[f32], x: &[f32], y: &mut [f32]) {
    let (i, n) = (global_id(0), x.len());
    if i < m {
        let mut first = 0.0;
        for j in 0..n {
            first += a[i * n + j] * x[j];
        }
        let mut second = 0.0;
        for j in 0..n {
            second += b[i * n + j] * x[j];
        }
        y[i] = 1.5 * first + second;
    }
}

#[test]
fn neighbouring_sums_share_an_array_under_a_guard() -> Result<()> {
    let design = two_sums::compile(&on_16_lanes())?;
    let (a, b, x) = (floats(125 * 128, 1), floats(125 * 128, 2), floats(128, 3));
    let run = design.verify(NdRange::over(128), (125, &a, &b, &x, &mut [0.0; 125]))?;
    assert_rate(&design, 1, &run, 125 * 128, 3.5);
    Ok(())
}

#[kernel(group = [1])]
fn batch(count: u32, n: u32, a: &[f32], b: &[f32], c: &mut [f32]) {
    for q in 0..count {
        for i in 0..n {
            for k in 0..n {
                for j in 0..n {
                    let [left, right] = [(q * n + i) * n + k, (q * n + k) * n + j];
                    c[((q * n + i) * n + j) as usize] += a[left as usize] * b[right as usize];
                }
            }
        }
    }
}

#[test]
fn an_index_that_counts_through_its_nest_does_not_wrap() -> Result<()> {
    let design = batch::compile(&on_16_lanes())?;
    let [a, b, mut c] = [1, 2, 3].map(|seed| floats(2 * 64 * 64, seed));
    assert_rate(&design, 1, &design.verify(NdRange::single(), (2, 64, &a, &b, &mut c))?, 2 * 64 * 64 * 64, 11.5);
    for (count, n) in [(3, 64), (1, 65_536)] {
        let run = design.simulate(NdRange::single(), (count, n, &a, &b, &mut c));
        assert_eq!(run.unwrap_err().kind(), ErrorKind::OutOfBounds);
    }
    Ok(())
}

type Image<T> = [[[T; 16]; 12]; 12];

#[kernel]
fn padded(x: &Image<i8>, w: &[[[[i8; 16]; 3]; 3]; 16], y: &mut Image<i32>) {
    let (filter, px, py) = (global_id(0), global_id(1), global_id(2));
    let mut sum = 0;
    for ky in 0..3 {
        for kx in 0..3 {
            if py + ky == 0 || py + ky > 12 || px + kx == 0 || px + kx > 12 {
                continue;
            }
            for channel in 0..16 {
                sum += x[py + ky - 1][px + kx - 1][channel] as i32 * w[filter][ky][kx][channel] as i32;
            }
        }
    }
    y[py][px][filter] = sum;
}

#[test]
fn a_convolution_may_skip_the_taps_beyond_its_image() -> Result<()> {
    let design = padded::compile(&on_16_lanes())?;
    let mut noise = words(1 << 13, 1).into_iter().map(|word| word as i8);
    let x = from_fn(|_| from_fn(|_| from_fn(|_| noise.next().unwrap())));
    let w = from_fn(|_| from_fn(|_| from_fn(|_| from_fn(|_| noise.next().unwrap()))));
    let run = design.verify(NdRange::over([16, 12, 12]), (&x, &w, &mut [[[0; 16]; 12]; 12]))?;
    assert_rate(&design, 1, &run, 12 * 12 * 16 * 9 * 16, 11.5);
    Ok(())
}

#[kernel(group = [1])]
fn row_of_sums(a: &[[f32; 48]; 64], b: &[[f32; 64]; 48], c: &mut [[f32; 64]; 64]) {
    for (row, results) in a.iter().zip(c) {
        let mut sums = [0.0f32; 64];
        for (factor, terms) in row.iter().zip(b) {
            for j in 0..64 {
                sums[j] += factor * terms[j];
            }
        }
        for j in 0..64 {
            results[j] = 0.5 * sums[j];
        }
    }
}

#[test]
fn a_private_row_of_sums_disappears() -> Result<()> {
    let design = row_of_sums::compile(&on_16_lanes())?;
    let a = from_fn(|row| floats(48, row as u64).try_into().unwrap());
    let b = from_fn(|row| floats(64, 100 + row as u64).try_into().unwrap());
    assert_rate(&design, 1, &design.verify(NdRange::single(), (&a, &b, &mut [[0.0; 64]; 64]))?, 64 * 64 * 48, 11.5);
    Ok(())
}
