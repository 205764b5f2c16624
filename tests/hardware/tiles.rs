//! Kernels whose work-items run in another order: interchanged, in tiles or in strips.

use crate::common::{assert_near_floor, floats, words};
use sopencl::{Result, prelude::*};

/// Single work-items, thin ranges, and sides on both sides of a tile's.
const AWKWARD: [[usize; 2]; 6] = [[1, 1], [1, 70], [70, 1], [3, 5], [17, 16], [65, 67]];

#[track_caller]
fn assert_at_most(run: &Run, limit: usize) {
    assert!(run.cycles() as usize <= limit, "{} cycles, above {limit}\n{}", run.cycles(), run.profile());
}

#[track_caller]
fn assert_reports(report: impl ToString, text: &str) {
    let report = report.to_string();
    assert!(report.contains(text), "no `{text}` in\n{report}");
}

#[kernel]
fn transpose<T: Number>(a: &[T], b: &mut [T]) {
    let (x, y) = (global_id(0), global_id(1));
    b[x * global_size(1) + y] = a[y * global_size(0) + x];
}

#[test]
fn a_transpose_moves_tiles() -> Result<()> {
    let design = transpose::<f32>::compile(&Config::default())?;
    assert_reports(design.report(), "tiles of 64 × 64");
    assert_reports(design.report(), "`a` is staged");
    let (a, mut b) = (floats(1 << 16, 1), vec![0.0; 1 << 16]);
    assert_at_most(&design.verify(NdRange::over([256, 256]), (&a, &mut b))?, 68_000);
    assert_eq!(b[3 * 256 + 200], a[200 * 256 + 3]);
    let on_dram = design.testbench().dram(Dram::arty_a7());
    assert_at_most(&on_dram.verify(NdRange::over([256, 256]), (&a, &mut b))?, 72_000);
    for thin in [[1, 4096], [4096, 1], [3, 1365]] {
        assert_at_most(&design.verify(NdRange::over(thin), (&a, &mut b))?, 11_000);
    }
    Ok(())
}

#[test]
fn tiles_take_any_size() -> Result<()> {
    let plain = Config::default();
    let configs = [plain.clone(), plain.clone().lanes(4).cache_bytes(1024), plain.compute_units(3).cache_bytes(4096)];
    for config in configs {
        let design = transpose::<u16>::compile(&config)?;
        assert_reports(design.report(), "`a` is staged");
        for [width, height] in AWKWARD {
            let a: Vec<u16> = words(width * height, 1).into_iter().map(|word| word as u16).collect();
            let mut b = vec![0; a.len()];
            design.testbench().random_stalls(1).verify(NdRange::over([width, height]), (&a, &mut b))?;
            assert_eq!(b[height - 1], a[(height - 1) * width]);
        }
    }
    Ok(())
}

#[test]
fn lanes_read_a_tile_without_conflicts() -> Result<()> {
    let design = transpose::<f32>::compile(&Config::default().lanes(4))?;
    let (a, mut b) = (floats(1 << 16, 1), vec![0.0; 1 << 16]);
    assert_at_most(&design.verify(NdRange::over([256, 256]), (&a, &mut b))?, 20_000);
    assert_at_most(&design.testbench().dram(Dram::arty_a7()).verify(NdRange::over([256, 256]), (&a, &mut b))?, 58_000);
    Ok(())
}

#[test]
fn a_staged_load_faults_where_the_program_does() -> Result<()> {
    let design = transpose::<u32>::compile(&Config::default().cache_bytes(1024))?;
    let error = design.simulate(NdRange::over([20, 20]), (&words(399, 1), &mut vec![0; 400])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    assert!(error.to_string().contains("`a`"), "{error}");
    Ok(())
}

#[kernel(group = [8, 8])]
fn add_columns(a: &[f32], sum: &mut [f32], n: usize) {
    let at = global_id(0) * n + global_id(1);
    sum[at] += a[at];
}

#[test]
fn columns_are_interchanged() -> Result<()> {
    let design = add_columns::compile(&Config::default())?;
    assert_reports(design.report(), "dimension 1 runs fastest");
    let (a, mut sum) = (floats(96 * 96, 1), floats(96 * 96, 2));
    let run = design.verify(NdRange::new([96, 96], [8, 8]), (&a, &mut sum, 96))?;
    assert_near_floor(&run, 96 * 96, 300);
    assert_eq!(run.bytes_read(), 2 * 4 * 96 * 96);
    Ok(())
}

#[kernel]
fn scale_channels(gains: &[f32], samples: &mut [f32]) {
    samples[global_id(0) * 8 + global_id(1)] *= gains[global_id(1)];
}

#[test]
fn interleaved_channels_are_passed_once() -> Result<()> {
    let (gains, mut samples) = (floats(8, 1), floats(8 * 500, 2));
    let run = scale_channels::compile(&Config::default())?.verify(NdRange::over([500, 8]), (&gains, &mut samples))?;
    assert_near_floor(&run, 8 * 500, 300);
    assert!(run.bytes_read() < 2 * 4 * samples.len() as u64, "{} bytes read", run.bytes_read());
    Ok(())
}

#[kernel(group = [4, 32])]
fn number_columns(out: &mut [u32], n: usize) {
    out[global_id(0) * n + global_id(1)] = (group_id(0) * 1000 + local_id(1)) as u32;
}

#[test]
fn so_are_those_of_a_group() -> Result<()> {
    let design = number_columns::compile(&Config::default().lanes(2))?;
    assert_reports(design.report(), "dimension 1 runs fastest");
    let mut out = vec![0; 64 * 64];
    assert_near_floor(&design.verify(NdRange::new([64, 64], [4, 32]), (&mut out, 64))?, 64 * 64 / 2, 200);
    assert_eq!(out[9 * 64 + 40], 2008);
    Ok(())
}

#[kernel]
fn rotate_and_copy(image: &[u8], copy: &mut [u8], turned: &mut [u8]) {
    let (x, y, width, height) = (global_id(0), global_id(1), global_size(0), global_size(1));
    let pixel = image[y * width + x];
    copy[y * width + x] = pixel;
    if pixel != 7 {
        turned[x * height + (height - 1 - y)] = pixel;
    }
}

#[test]
fn a_guarded_backward_store_is_staged() -> Result<()> {
    let design = rotate_and_copy::compile(&Config::default())?;
    assert_reports(design.report(), "`turned` is staged");
    for [width, height] in AWKWARD.into_iter().chain([[256, 256]]) {
        let image: Vec<u8> = words(width * height, 1).into_iter().map(|word| word as u8).collect();
        let (mut copy, mut turned) = (vec![0; image.len()], vec![7; image.len()]);
        let bench = design.testbench().dram(Dram::arty_a7());
        let run = bench.verify(NdRange::over([width, height]), (&image, &mut copy, &mut turned))?;
        assert_eq!(turned[height - 1], image[0]);
        assert_at_most(&run, image.len() * 3 / 2 + 500);
    }
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy, PartialEq, Debug)]
#[repr(C)]
struct Point {
    x: u32,
    y: u32,
    z: u32,
}

#[kernel]
fn swap_outer_axes(a: &[Point], b: &mut [Point]) {
    let (x, y, z) = (global_id(0), global_id(1), global_id(2));
    b[(x * global_size(1) + y) * global_size(2) + z] = a[(z * global_size(1) + y) * global_size(0) + x];
}

#[test]
fn structs_are_permuted_in_three_dimensions() -> Result<()> {
    let design = swap_outer_axes::compile(&Config::default())?;
    assert_reports(design.report(), "`a` is staged");
    let a: Vec<Point> = (0..45 * 3 * 50).map(|at| Point { x: at, y: !at, z: at * 7 }).collect();
    let mut b = a.clone();
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over([45, 3, 50]), (&a, &mut b))?;
    assert_eq!(b[(44 * 3 + 1) * 50 + 2], a[(2 * 3 + 1) * 45 + 44]);
    assert_at_most(&run, 4 * a.len());
    Ok(())
}

#[kernel]
fn transpose_each(a: &[u32], b: &mut [u32]) {
    let (x, y, width, height) = (global_id(0), global_id(1), global_size(0), global_size(1));
    let matrix = global_id(2) * width * height;
    b[matrix + x * height + y] = a[matrix + y * width + x];
}

#[test]
fn small_matrices_share_a_tile() -> Result<()> {
    let design = transpose_each::compile(&Config::default())?;
    for range @ [width, height, count] in [[4, 4, 301], [16, 17, 9], [17, 3, 70], [16, 16, 19]] {
        let (a, mut b) = (words(width * height * count, 1), vec![0; width * height * count]);
        assert_at_most(&design.verify(NdRange::over(range), (&a, &mut b))?, a.len() * 3 / 2);
        assert_eq!(b[width * height + 1], a[width * height + width]);
    }
    Ok(())
}

#[kernel]
fn transpose_in_place(m: &mut [u32], n: usize) {
    let (x, y) = (global_id(0), global_id(1));
    if x < y {
        (m[y * n + x], m[x * n + y]) = (m[x * n + y], m[y * n + x]);
    }
}

#[test]
fn a_matrix_is_transposed_in_place() -> Result<()> {
    let design = transpose_in_place::compile(&Config::default().cache_bytes(4096))?;
    assert_reports(design.report(), "`m` is staged");
    let before = words(70 * 70, 1);
    let mut m = before.clone();
    assert_at_most(&design.testbench().dram(Dram::arty_a7()).verify(NdRange::over([70, 70]), (&mut m, 70))?, 8000);
    assert!((0..70 * 70).all(|at| m[at] == before[at % 70 * 70 + at / 70]));
    Ok(())
}

#[kernel]
fn rank_columns(count: &mut [u32], ranks: &mut [u32], n: usize) {
    ranks[global_id(0) * n + global_id(1)] = atomic_add(&mut count[0], 1);
}

#[test]
fn an_order_that_shows_is_kept() -> Result<()> {
    let design = rank_columns::compile(&Config::default())?;
    assert_reports(design.report(), "may show the order of work-items");
    let mut ranks = vec![0; 25];
    design.verify(NdRange::over([5, 5]), (&mut [0], &mut ranks, 5))?;
    assert_eq!(ranks[..3], [0, 5, 10]);
    Ok(())
}

#[kernel]
fn product(a: &[f32], b: &[f32], c: &mut [f32], inner: usize) {
    let (column, row, width) = (global_id(0), global_id(1), global_size(0));
    let mut sum = 0.0;
    for k in 0..inner {
        sum += a[row * inner + k] * b[k * width + column];
    }
    c[row * width + column] = sum;
}

#[test]
fn a_product_keeps_a_strip_in_its_cache() -> Result<()> {
    let design = product::compile(&Config::default())?;
    assert_reports(design.report(), "strips");
    let (a, b, mut c) = (floats(8 * 128, 1), floats(128 * 128, 2), vec![0.0; 8 * 128]);
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over([128, 8]), (&a, &b, &mut c, 128))?;
    assert_eq!(c[129], (0..128).fold(0.0, |sum, k| sum + a[128 + k] * b[k * 128 + 1]));
    assert_at_most(&run, 8 * 128 * 128 * 11 / 10);
    assert!(run.bytes_read() < 2 * 4 * b.len() as u64, "{} bytes read", run.bytes_read());
    Ok(())
}

#[test]
fn strips_take_any_size() -> Result<()> {
    for config in [Config::default().lanes(2), Config::default().compute_units(2)] {
        let design = product::compile(&config)?;
        for ([width, height], inner) in AWKWARD.into_iter().zip([5, 0, 3, 1, 4, 2]) {
            let (a, b, mut c) = (floats(height * inner, 1), floats(inner * width, 2), vec![1.0; width * height]);
            design.verify(NdRange::over([width, height]), (&a, &b, &mut c, inner))?;
            assert_eq!(c[width - 1], (0..inner).fold(0.0, |sum, k| sum + a[k] * b[k * width + width - 1]));
        }
    }
    Ok(())
}
