//! Contractions keep the lanes of a systolic array busy, at any size, and keep every bit.

use crate::common::*;
use sopencl::{Kernel, Result, prelude::*};
use std::array::from_fn;

fn lanes(count: u32) -> Config {
    Config::default().lanes(count)
}

fn halves(n: usize, seed: u64) -> Vec<i16> {
    words(n, seed).iter().map(|&word| word as i16).collect()
}

fn matrix<const R: usize, const C: usize>(seed: u64) -> [[f32; C]; R] {
    from_fn(|row| floats(C, seed * 1009 + row as u64).try_into().unwrap())
}

/// At least `percent` of the `lanes` take one of the `steps` in each cycle.
#[track_caller]
fn assert_busy<K: Kernel>(design: &Design<K>, run: &Run, steps: usize, lanes: u64, percent: u64) {
    let busy = 100 * steps as u64 / (lanes * run.cycles());
    assert!(busy >= percent, "{busy}% busy: {}\n{}", design.report(), run.profile());
}

#[track_caller]
fn assert_says<K: Kernel>(design: &Design<K>, words: &str) {
    assert!(design.report().to_string().contains(words), "{}", design.report());
}

#[kernel]
fn product(a: &[i16], b: &[i16], c: &mut [i32], depth: usize) {
    let (col, row, columns) = (global_id(0), global_id(1), global_size(0));
    let mut sum = 0i32;
    for k in 0..depth {
        sum = sum.wrapping_add(a[row * depth + k] as i32 * b[k * columns + col] as i32);
    }
    c[row * columns + col] = sum;
}

#[test]
fn sizes_at_run_time_need_not_fill_a_tile() -> Result<()> {
    let design = product::compile(&lanes(32))?;
    let launch = |bench: Testbench<'_, product>, [columns, rows, depth]: [usize; 3]| {
        let (a, b) = (halves(rows * depth, 1), halves(depth * columns, 2));
        bench.verify(NdRange::over([columns, rows]), (&a, &b, &mut vec![7; rows * columns], depth))
    };
    for sizes in [[1, 1, 1], [5, 3, 0], [37, 21, 19], [3, 2, 700], [131, 2, 5], [2, 133, 9]] {
        launch(design.testbench().random_stalls(1), sizes)?;
    }
    assert_busy(&design, &launch(design.testbench().dram(Dram::arty_a7()), [128, 128, 96])?, 128 * 128 * 96, 32, 90);
    // No multiplier serves an address.
    assert_eq!(design.estimate(Target::Ecp5).dsps, 32);
    Ok(())
}

#[test]
fn a_short_buffer_faults_with_its_line() -> Result<()> {
    let design = product::compile(&lanes(8))?;
    let error = design
        .simulate(NdRange::over([9, 7]), (&halves(7 * 5, 1), &halves(5 * 9 - 1, 2), &mut [0; 63], 5))
        .unwrap_err();
    assert!(error.kind() == ErrorKind::OutOfBounds && error.to_string().contains("`b`"), "{error}");
    Ok(())
}

#[kernel]
fn guarded(m: usize, n: usize, depth: usize, alpha: f32, a: &[f32], b: &[f32], c: &mut [f32]) {
    let (j, i) = (global_id(0), global_id(1));
    if i < m && j < n {
        let mut sum = c[i * n + j] * alpha;
        for k in 0..depth {
            sum += a[i * depth + k] * b[j * depth + k];
        }
        c[i * n + j] = sum;
    }
}

#[test]
fn floats_keep_their_order_under_a_guard() -> Result<()> {
    let design = guarded::compile(&lanes(16))?;
    let launch = |[m, n, depth]: [usize; 3]| {
        let mut c = floats(m * n, 3);
        c[0] = -0.0;
        let range = NdRange::over([n.next_multiple_of(8), m.next_multiple_of(8)]);
        design.verify(range, (m, n, depth, 1.5, &floats(m * depth, 1), &floats(n * depth, 2), &mut c))
    };
    for sizes in [[3, 5, 0], [9, 13, 1], [2, 3, 301]] {
        launch(sizes)?;
    }
    assert_busy(&design, &launch([64, 64, 64])?, 64 * 64 * 64, 16, 80);
    Ok(())
}

#[kernel(group = [1])]
fn two_products(
    alpha: f32,
    a: &[[f32; 42]; 40],
    b: &[[f32; 48]; 42],
    c: &[[f32; 36]; 48],
    ab: &mut [[f32; 48]; 40],
    d: &mut [[f32; 36]; 40],
) {
    for i in 0..40 {
        for j in 0..48 {
            ab[i][j] = 0.0;
            for k in 0..42 {
                ab[i][j] += alpha * a[i][k] * b[k][j];
            }
        }
    }
    for i in 0..40 {
        for j in 0..36 {
            d[i][j] *= 0.3;
            for k in 0..48 {
                d[i][j] += ab[i][k] * c[k][j];
            }
        }
    }
}

#[test]
fn nests_that_follow_each_other_share_one_array() -> Result<()> {
    let design = two_products::compile(&lanes(16))?;
    let launch = |bench: Testbench<'_, two_products>| {
        bench.verify(NdRange::single(), (1.5, &matrix(1), &matrix(2), &matrix(3), &mut matrix(4), &mut matrix(5)))
    };
    launch(design.testbench().random_stalls(1))?;
    assert_busy(&design, &launch(design.testbench())?, 40 * 48 * (42 + 36), 16, 75);
    assert_says(&design, "16 × float_add");
    Ok(())
}

#[kernel]
fn filter(x: &[i16], taps: &[i16], y: &mut [i32]) {
    let (i, mut sum) = (global_id(0), 0i32);
    for k in 0..taps.len() {
        sum = sum.wrapping_add(x[i + k] as i32 * taps[k] as i32);
    }
    y[i] = sum;
}

#[kernel(group = [1])]
fn decimate(x: &[i16], taps: &[i16; 48], y: &mut [i32]) {
    for i in 0..y.len() {
        y[i] = 0;
        for k in 0..48 {
            y[i] = y[i].wrapping_add(x[2 * i + k] as i32 * taps[k] as i32);
        }
    }
}

#[kernel]
fn convolve(x: &[f32], taps: &[f32; 32], y: &mut [f32]) {
    let (i, mut sum) = (global_id(0), 0.0);
    for k in 0..32 {
        sum += x[i + 31 - k] * taps[k];
    }
    y[i] = sum;
}

#[test]
fn a_sliding_window_is_fetched_once() -> Result<()> {
    let design = filter::compile(&lanes(32))?;
    design.verify(NdRange::over(13), (&halves(13 + 600, 1), &halves(601, 2), &mut [0; 13]))?;
    let run = design.verify(NdRange::over(4000), (&halves(4063, 1), &halves(64, 2), &mut [0; 4000]))?;
    assert_busy(&design, &run, 4000 * 64, 32, 85);
    assert!(run.bytes_read() < 3 * 8000, "{}", run.profile());

    let design = decimate::compile(&lanes(16))?;
    let run =
        design.verify(NdRange::single(), (&halves(4048, 1), &halves(48, 2).try_into().unwrap(), &mut vec![1; 2001]))?;
    assert_busy(&design, &run, 2001 * 48, 16, 85);

    let design = convolve::compile(&lanes(8))?;
    let run = design.verify(NdRange::over(2003), (&floats(2034, 1), &matrix::<1, 32>(2)[0], &mut [0.0; 2003]))?;
    assert_busy(&design, &run, 2003 * 32, 8, 85);
    Ok(())
}

/// A backward window is filled from the end of a whole tile, which lies beyond the buffer here.
#[test]
fn a_fill_stays_in_its_buffer_without_bounds_checks() -> Result<()> {
    let design = convolve::compile(&lanes(4).bounds_checks(false))?;
    design.verify(NdRange::over(3), (&floats(34, 1), &matrix::<1, 32>(2)[0], &mut [0.0; 3])).map(drop)
}

#[kernel]
fn match_template(width: usize, image: &[u8], template: &[[u8; 12]; 12], out: &mut [u32]) {
    let (x, y, mut sum) = (global_id(0), global_id(1), 0);
    for dy in 0..12 {
        for dx in 0..12 {
            sum += u32::from(image[(y + dy) * width + x + dx].abs_diff(template[dy][dx]));
        }
    }
    out[y * global_size(0) + x] = sum;
}

#[kernel]
fn correlate(image: &[[i16; 74]; 74], mask: &[[i16; 11]; 11], out: &mut [[i32; 64]; 64]) {
    let (x, y, mut sum) = (global_id(0), global_id(1), 0i32);
    for dy in 0..11 {
        for dx in 0..11 {
            sum = sum.wrapping_add(image[y + dy][x + dx] as i32 * mask[dy][dx] as i32);
        }
    }
    out[y][x] = sum;
}

#[test]
fn windows_slide_in_two_dimensions() -> Result<()> {
    let bytes = |n, seed| Vec::from_iter(words(n, seed).iter().map(|&word| word as u8));
    let template = from_fn(|row| bytes(12, row as u64).try_into().unwrap());
    let design = match_template::compile(&lanes(32))?;
    let run = design.verify(NdRange::over([64, 50]), (75, &bytes(75 * 61, 20), &template, &mut [0; 64 * 50]))?;
    assert_busy(&design, &run, 64 * 50 * 144, 32, 85);

    let image = from_fn(|row| halves(74, row as u64).try_into().unwrap());
    let mask = from_fn(|row| halves(11, 100 + row as u64).try_into().unwrap());
    let design = correlate::compile(&lanes(32))?;
    let run = design.verify(NdRange::over([64, 64]), (&image, &mask, &mut [[0; 64]; 64]))?;
    assert_busy(&design, &run, 64 * 64 * 121, 32, 85);
    Ok(())
}

#[kernel]
fn nearest(points: &[[i16; 2]], centres: &[[i16; 2]], out: &mut [u32]) {
    let (point, mut least, mut best) = (points[global_id(0)], i32::MAX, 0);
    for (at, centre) in centres.iter().enumerate() {
        let (dx, dy) = ((point[0] >> 2) - (centre[0] >> 2), (point[1] >> 2) - (centre[1] >> 2));
        let distance = dx as i32 * dx as i32 + dy as i32 * dy as i32;
        if distance < least {
            (least, best) = (distance, at as u32);
        }
    }
    out[global_id(0)] = best;
}

#[test]
fn a_step_may_choose_and_read_its_counter() -> Result<()> {
    let pairs = |n, seed| Vec::from_iter(words(n, seed).iter().map(|&word| [word as i16, (word >> 16) as i16]));
    let design = nearest::compile(&lanes(16))?;
    design.verify(NdRange::over(5), (&pairs(5, 1), &pairs(1031, 2), &mut [0; 5]))?;
    let run = design.verify(NdRange::over(1000), (&pairs(1000, 1), &pairs(100, 2), &mut [0; 1000]))?;
    assert_busy(&design, &run, 1000 * 100, 16, 80);
    Ok(())
}

#[kernel(group = [1])]
fn power(steps: u32, a: &[[f32; 96]; 96], x: &mut [f32; 96], y: &mut [f32; 96]) {
    for _ in 0..steps {
        for i in 0..96 {
            y[i] = 0.0;
            for j in 0..96 {
                y[i] += a[i][j] * x[j];
            }
        }
        for i in 0..96 {
            x[i] = 0.0;
            for j in 0..96 {
                x[i] += a[j][i] * y[j];
            }
        }
    }
}

#[test]
fn the_bus_bounds_the_lanes_of_a_matrix_and_a_vector() -> Result<()> {
    let design = power::compile(&lanes(64))?;
    let run = design.verify(NdRange::single(), (2, &matrix(1), &mut matrix::<1, 96>(2)[0], &mut [0.0; 96]))?;
    assert_busy(&design, &run, 4 * 96 * 96, 4, 65);
    assert_says(&design, "more would wait for the bus");
    Ok(())
}

#[kernel]
pub fn shortest_paths(n: u32, a: &[u32], b: &[u32], c: &mut [u32]) {
    let (j, i, mut least) = (global_id(0) as u32, global_id(1) as u32, u32::MAX);
    for k in 0..n {
        least = least.min(a[(i * n + k) as usize].saturating_add(b[(k * n + j) as usize]));
    }
    c[(i * n + j) as usize] = least;
}

#[test]
fn a_check_that_stays_in_the_loop_is_made_by_a_fill() -> Result<()> {
    let (design, n) = (shortest_paths::compile(&lanes(16))?, 61);
    let run =
        design.verify(NdRange::over([n, n]), (n as u32, &words(n * n, 1), &words(n * n, 2), &mut vec![0; n * n]))?;
    assert_busy(&design, &run, n * n * n, 16, 75);
    let error = design.simulate(NdRange::over([5, 5]), (5, &words(24, 1), &words(25, 2), &mut [0; 25])).unwrap_err();
    assert!(error.kind() == ErrorKind::OutOfBounds && error.to_string().contains("`a`"), "{error}");
    Ok(())
}

#[kernel]
fn assign(points: &[f32], centres: &[f32], cluster: &mut [u32], moved: &mut u32, count: usize, features: usize) {
    let (point, mut nearest, mut least) = (global_id(0), 7, f32::INFINITY);
    for centre in 0..count {
        let mut distance = 0.0;
        for feature in 0..features {
            let gap = points[point * features + feature] - centres[centre * features + feature];
            distance += gap * gap;
        }
        if distance < least {
            (nearest, least) = (centre as u32, distance);
        }
    }
    if cluster[point] != nearest {
        cluster[point] = nearest;
        atomic_add(moved, 1);
    }
}

#[test]
fn a_fold_takes_the_sums_in_order() -> Result<()> {
    let design = assign::compile(&lanes(16))?;
    let launch = |bench: Testbench<'_, assign>, [n, count, features]: [usize; 3]| {
        let (points, centres) = (floats(n * features, 1), floats(count * features, 2));
        bench.verify(NdRange::over(n), (&points, &centres, &mut below(n, 3, 3), &mut 0, count, features))
    };
    for sizes in [[3, 0, 4], [3, 4, 0], [1, 300, 3], [70, 3, 1], [2, 2, 300]] {
        launch(design.testbench().random_stalls(1), sizes)?;
    }
    assert_busy(&design, &launch(design.testbench(), [400, 32, 32])?, 400 * 32 * 32, 16, 75);
    Ok(())
}

#[kernel]
fn members(points: &[i32], cluster: &[u32], sums: &mut [i32], features: usize) {
    let (feature, centre, mut sum) = (global_id(0), global_id(1), 0i32);
    for point in 0..cluster.len() {
        if cluster[point] == centre as u32 {
            sum = sum.wrapping_add(points[point * features + feature]);
        }
    }
    sums[centre * features + feature] = sum;
}

#[test]
fn a_check_under_data_faults_only_where_it_is_reached() -> Result<()> {
    let design = members::compile(&lanes(16))?;
    let (points, mut cluster) = (Vec::from_iter(words(500 * 32, 1).iter().map(|&it| it as i32)), below(501, 16, 2));
    // The last point has no features.
    let error = design.simulate(NdRange::over([32, 16]), (&points, &cluster, &mut [0; 512], 32)).unwrap_err();
    assert!(error.kind() == ErrorKind::OutOfBounds && error.to_string().contains("`points`"), "{error}");
    cluster[500] = 99;
    let run = design.verify(NdRange::over([32, 16]), (&points, &cluster, &mut [0; 512], 32))?;
    assert_busy(&design, &run, 501 * 32 * 16, 16, 75);
    Ok(())
}

#[kernel]
fn channels_first(x: &[[[i8; 18]; 18]; 16], w: &[[[[i8; 3]; 3]; 16]; 16], y: &mut [[[i32; 16]; 16]; 16]) {
    let (px, py, filter, mut sum) = (global_id(0), global_id(1), global_id(2), 0);
    for channel in 0..16 {
        for ky in 0..3 {
            for kx in 0..3 {
                sum += x[channel][py + ky][px + kx] as i32 * w[filter][channel][ky][kx] as i32;
            }
        }
    }
    y[filter][py][px] = sum;
}

#[test]
fn a_layer_whose_taps_are_unrolled() -> Result<()> {
    let mut noise = words(1 << 13, 1).into_iter().map(|word| word as i8);
    let x = from_fn(|_| from_fn(|_| from_fn(|_| noise.next().unwrap())));
    let w = from_fn(|_| from_fn(|_| from_fn(|_| from_fn(|_| noise.next().unwrap()))));
    let design = channels_first::compile(&lanes(8))?;
    let run = design.verify(NdRange::over([16, 16, 16]), (&x, &w, &mut [[[0; 16]; 16]; 16]))?;
    assert_busy(&design, &run, 1 << 16, 8, 80);
    Ok(())
}

#[kernel(group = [1])]
fn large_and_small(
    a: &[[i16; 128]; 128],
    b: &[[i16; 128]; 128],
    c: &mut [[i32; 128]; 128],
    peaks: &mut [[i16; 16]; 16],
) {
    for i in 0..128 {
        for j in 0..128 {
            for k in 0..128 {
                c[i][j] = c[i][j].wrapping_add(a[i][k] as i32 * b[k][j] as i32);
            }
        }
    }
    for i in 0..16 {
        for j in 0..16 {
            for k in 0..16 {
                peaks[i][j] = peaks[i][j].max(a[i][k].wrapping_mul(b[k][j]));
            }
        }
    }
}

#[test]
fn a_nest_with_little_work_gets_few_lanes() -> Result<()> {
    let [a, b] = [1, 100].map(|seed| from_fn(|row| halves(128, seed + row as u64).try_into().unwrap()));
    let design = large_and_small::compile(&lanes(32))?;
    let run = design.verify(NdRange::single(), (&a, &b, &mut [[5; 128]; 128], &mut [[0; 16]; 16]))?;
    assert_busy(&design, &run, 128 * 128 * 128, 32, 70);
    assert!(design.estimate(Target::Ecp5).dsps <= 32 + 8, "{}", design.report());
    Ok(())
}

#[kernel]
fn mix(weights: &[i16], x: &[[i16; 12]], y: &mut [i32; 12]) {
    let mut sum = 0i32;
    for k in 0..weights.len() {
        sum = sum.wrapping_add(weights[k] as i32 * x[k][global_id(0)] as i32);
    }
    y[global_id(0)] = sum;
}

#[kernel(group = [1])]
fn project(basis: &[[i16; 10]; 12], x: &[[i16; 10]], y: &mut [[i32; 12]]) {
    for row in 0..x.len() {
        for j in 0..12 {
            y[row][j] = 0;
            for k in 0..10 {
                y[row][j] = y[row][j].wrapping_add(x[row][k] as i32 * basis[j][k] as i32);
            }
        }
    }
}

#[test]
fn short_rows_that_follow_each_other_share_their_bursts() -> Result<()> {
    let design = mix::compile(&lanes(4))?;
    let run = design.verify(NdRange::over(12), (&halves(2001, 1), halves(12 * 2001, 2).as_chunks().0, &mut [0; 12]))?;
    assert_busy(&design, &run, 12 * 2001, 4, 80);

    let basis = from_fn(|row| halves(10, row as u64).try_into().unwrap());
    let design = project::compile(&lanes(16).bus_bits(256))?;
    let run = design.verify(NdRange::single(), (&basis, halves(10 * 999, 1).as_chunks().0, &mut [[0; 12]; 999]))?;
    assert_busy(&design, &run, 999 * 120, 16, 70);
    Ok(())
}

#[kernel]
fn layer(x: &[i16], w: &[i16], y: &mut [i32], channels: usize, taps: usize, width: usize) {
    let (filter, px, py, mut sum) = (global_id(0), global_id(1), global_id(2), 0i32);
    for ky in 0..taps {
        for kx in 0..taps {
            for channel in 0..channels {
                let weight = w[((filter * taps + ky) * taps + kx) * channels + channel];
                sum = sum.wrapping_add(x[((py + ky) * width + px + kx) * channels + channel] as i32 * weight as i32);
            }
        }
    }
    y[(py * global_size(1) + px) * global_size(0) + filter] = sum;
}

#[test]
fn a_layer_may_get_its_sizes_at_run_time() -> Result<()> {
    let design = layer::compile(&lanes(32))?;
    let launch = |short: usize| {
        let (x, w) = (halves(14 * 10 * 32 - short, 1), halves(16 * 9 * 32, 2));
        design.verify(NdRange::over([16, 12, 8]), (&x, &w, &mut [0; 16 * 96], 32, 3, 14))
    };
    assert_busy(&design, &launch(0)?, 16 * 96 * 288, 32, 80);
    assert_eq!(launch(1).unwrap_err().kind(), ErrorKind::OutOfBounds);
    Ok(())
}

#[kernel]
fn flat_product(a: &[i16], b: &[i16], c: &mut [i32], n: usize) {
    let (i, j, mut sum) = (global_id(0) / n, global_id(0) % n, 0i32);
    for k in 0..n {
        sum = sum.wrapping_add(a[i * n + k] as i32 * b[k * n + j] as i32);
    }
    c[global_id(0)] = sum;
}

#[kernel]
fn flat_square(a: &[[i16; 32]], b: &[[i16; 32]; 32], c: &mut [i32]) {
    let mut sum = 0i32;
    for k in 0..32 {
        sum = sum.wrapping_add(a[global_id(0) / 32][k] as i32 * b[k][global_id(0) % 32] as i32);
    }
    c[global_id(0)] = sum;
}

#[test]
fn a_flat_range_gets_its_rows_back() -> Result<()> {
    let design = flat_product::compile(&lanes(16))?;
    let launch = |size: usize, n: usize| {
        let (a, b) = (halves(size.div_ceil(n) * n, 1), halves(n * n, 2));
        design.verify(NdRange::over(size), (&a, &b, &mut vec![0; size], n))
    };
    for (size, n) in [(1, 1), (3, 40), (23, 5)] {
        launch(size, n)?;
    }
    assert_busy(&design, &launch(4096, 64)?, 4096 * 64, 16, 85);
    let error = design.simulate(NdRange::over(3), (&[], &[], &mut [0; 3], 0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Arithmetic);

    let design = flat_square::compile(&lanes(16))?;
    let b = from_fn(|row| halves(32, row as u64).try_into().unwrap());
    let run = design.verify(NdRange::over(4001), (halves(4032, 40).as_chunks().0, &b, &mut [0; 4001]))?;
    assert_busy(&design, &run, 4001 * 32, 16, 80);
    Ok(())
}

/// Lanes past the end of a tile read words that were never written.
#[test]
#[ignore = "needs iverilog"]
fn no_unknown_bit_leaves_an_array() -> Result<()> {
    let design = product::compile(&lanes(16))?;
    for depth in [0, 5] {
        let (a, b) = (halves(3 * depth, 1), halves(depth * 7, 2));
        design.testbench().engine(Engine::Icarus).verify(NdRange::over([7, 3]), (&a, &b, &mut [0; 21], depth))?;
    }
    let design = assign::compile(&lanes(4))?;
    for count in [0, 3] {
        let (points, centres) = (floats(5 * 3, 1), floats(count * 3, 2));
        let bench = design.testbench().engine(Engine::Icarus);
        bench.verify(NdRange::over(5), (&points, &centres, &mut [0; 5], &mut 0, count, 3))?;
    }
    let design = convolve::compile(&lanes(4))?;
    let bench = design.testbench().engine(Engine::Icarus);
    bench.verify(NdRange::over(3), (&floats(34, 1), &matrix::<1, 32>(2)[0], &mut [0.0; 3])).map(drop)
}
