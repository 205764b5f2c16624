//! Lanes in loops that are no contractions: they pay where they are built, and cost nothing where they are not.

use crate::common::*;
use sopencl::{Kernel, Result, prelude::*};
use std::array::from_fn;

/// No multiple of any lanes.
const LENGTH: usize = 2047;

/// Verifies a task on `lanes` within so many `cycles`. Then once more, under random stalls.
macro_rules! widened {
    ($kernel:ident, $lanes:expr, $arguments:expr, $cycles:expr) => {{
        let design = $kernel::compile(&Config::default().lanes($lanes))?;
        let run = design.verify(NdRange::single(), $arguments)?;
        assert!(run.cycles() <= $cycles as u64, "{}\n{}", design.report(), run.profile());
        assert!(run.floor() <= Some(run.cycles()));
        design.testbench().random_stalls(1).verify(NdRange::single(), $arguments)?;
        design
    }};
}

#[track_caller]
fn assert_says<K: Kernel>(design: &Design<K>, words: &str) {
    assert!(design.report().to_string().contains(words), "{}", design.report());
}

fn integers(n: usize, seed: u64) -> Vec<i32> {
    words(n, seed).into_iter().map(|word| word as i32 >> 22).collect()
}

fn grid<const ROWS: usize, const COLUMNS: usize>(seed: u64) -> [[f32; COLUMNS]; ROWS] {
    from_fn(|row| floats(COLUMNS, seed + row as u64).try_into().unwrap())
}

#[kernel(group = [1])]
fn differences(v: &mut [i32]) {
    for i in 0..v.len() - 1 {
        v[i] = v[i + 1] - v[i];
    }
}

#[kernel(group = [1])]
fn make_room(v: &mut [i32]) {
    for i in (1..v.len()).rev() {
        v[i] = v[i - 1];
    }
}

#[test]
fn lockstep_keeps_forward_dependences() -> Result<()> {
    widened!(differences, 4, (&mut integers(LENGTH, 1),), LENGTH / 4 + 100);
    widened!(make_room, 4, (&mut integers(LENGTH, 1),), LENGTH / 4 + 220);
    Ok(())
}

#[kernel(group = [1])]
fn statistics(samples: &[i32], out: &mut [i32; 6]) {
    let (mut positive, mut others, mut count) = (0, 0, 0);
    let (mut least, mut place, mut greatest_even) = (i32::MAX, 0, i32::MIN);
    for (at, &sample) in samples.iter().enumerate() {
        if sample > 0 {
            positive += sample;
            count += 1;
        } else {
            others ^= sample;
        }
        if sample < least {
            (least, place) = (sample, at as i32);
        }
        if sample & 1 == 0 && sample > greatest_even {
            greatest_even = sample;
        }
    }
    *out = [positive, others, count, least, place, greatest_even];
}

#[test]
fn integer_reductions_widen_at_any_length() -> Result<()> {
    let design = widened!(statistics, 4, (&integers(LENGTH, 1), &mut [0; 6]), LENGTH / 4 + 110);
    for length in 0..10 {
        design.verify(NdRange::single(), (&integers(length, 2), &mut [0; 6]))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn prefix_sums(v: &mut [i32]) {
    for i in 1..v.len() {
        v[i] += v[i - 1];
    }
}

#[kernel(group = [1])]
fn delay_line(x: &[f32], y: &mut [f32]) {
    let (mut previous, mut oldest) = (0.0, 0.0);
    for (y, &x) in y.iter_mut().zip(x) {
        *y = x + previous + oldest;
        (oldest, previous) = (previous, x);
    }
}

#[test]
fn variables_pass_from_lane_to_lane() -> Result<()> {
    widened!(prefix_sums, 4, (&mut integers(LENGTH, 1),), LENGTH / 4 + 150);
    widened!(delay_line, 4, (&floats(LENGTH, 1), &mut floats(LENGTH, 2)), LENGTH / 4 + 120);
    Ok(())
}

#[kernel(group = [1])]
fn float_sum(x: &[f32], out: &mut f32) {
    for &x in x {
        *out += x;
    }
}

#[kernel(group = [1])]
fn smooth(v: &mut [f32]) {
    for i in 1..v.len() {
        v[i] = 0.5 * (v[i] + v[i - 1]);
    }
}

#[test]
fn lanes_that_cannot_be_used_are_not_built() -> Result<()> {
    let design = smooth::compile(&Config::default().lanes(1024))?;
    assert_eq!(design.estimate(Target::Ecp5), smooth::compile(&Config::default())?.estimate(Target::Ecp5));
    assert_says(&design, "smooth: 1 lane,");
    assert_eq!(design.verify(NdRange::single(), (&mut floats(100, 1),))?.floor(), Some(99));
    let design = float_sum::compile(&Config::default().lanes(8))?;
    assert_says(&design, "has no lanes, as each iteration needs `out` from the one before");
    design.verify(NdRange::single(), (&floats(100, 1), &mut 0.0))?;
    Ok(())
}

#[kernel]
fn add(x: &[i32], y: &[i32], z: &mut [i32]) {
    z[global_id(0)] = x[global_id(0)] + y[global_id(0)];
}

#[test]
fn the_bus_bounds_the_lanes() -> Result<()> {
    for (bus_bits, lanes) in [(128, 2), (512, 8)] {
        let config = Config::default().bus_bits(bus_bits);
        let design = add::compile(&config.clone().lanes(1024))?;
        assert_says(&design, &format!("has {lanes} lanes, as the bus can feed no more"));
        assert_eq!(design.estimate(Target::Ecp5), add::compile(&config.lanes(lanes))?.estimate(Target::Ecp5));
        let run =
            design.verify(NdRange::over(LENGTH), (&integers(LENGTH, 1), &integers(LENGTH, 2), &mut [0; LENGTH]))?;
        assert_near_floor(&run, LENGTH / lanes as usize, 120);
    }
    Ok(())
}

#[kernel(group = [1])]
fn relax(a: &mut [f32], b: &mut [f32], n: usize, steps: usize) {
    for _ in 0..steps {
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                b[i * n + j] = a[i * n + j - 1] + a[i * n + j + 1] + a[(i + 1) * n + j] + a[(i - 1) * n + j];
            }
        }
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                a[i * n + j] = b[i * n + j];
            }
        }
    }
}

#[test]
fn a_stencil_in_a_loop_over_time_keeps_its_line_buffers() -> Result<()> {
    widened!(relax, 4, (&mut floats(61 * 61, 1), &mut floats(61 * 61, 2), 61, 2), 4 * 59 * 15 + 700);
    Ok(())
}

#[kernel(group = [1])]
fn eliminate(a: &mut [[f32; 45]; 45]) {
    for k in 0..45 {
        for i in k + 1..45 {
            let factor = a[i][k] / a[k][k];
            for j in k + 1..45 {
                a[i][j] -= factor * a[k][j];
            }
        }
    }
}

#[test]
fn an_array_gets_a_bank_for_each_lane_at_any_start() -> Result<()> {
    let design = widened!(eliminate, 8, (&mut grid(1),), 8000);
    assert_says(&design, "banks: 8");
    Ok(())
}

#[kernel(group = [1])]
fn stir(v: &mut [u32], keys: &[u32]) {
    for &key in keys {
        for word in v.iter_mut() {
            *word = word.rotate_left(3) ^ key;
        }
    }
}

#[test]
fn a_gate_lets_the_instances_of_a_short_loop_overlap() -> Result<()> {
    let design = widened!(stir, 4, (&mut words(50, 1), &words(100, 2)), 100 * 15 + 200);
    for length in [1, 4, 5] {
        design.verify(NdRange::single(), (&mut words(length, 1), &words(20, 2)))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn filter_rows(x: &[f32], y: &mut [f32], rows: usize, columns: usize) {
    for i in 0..rows {
        let mut state = 0.0;
        for j in 0..columns {
            state = 0.5 * state + x[i * columns + j];
            y[i * columns + j] = state;
        }
    }
}

#[test]
fn rows_get_the_lanes_where_each_has_a_recurrence() -> Result<()> {
    let design = widened!(filter_rows, 4, (&floats(127 * 50, 1), &mut floats(127 * 50, 2), 127, 50), 127 * 50 / 2);
    assert!(!design.report().to_string().contains("not gathered"), "{}", design.report());
    Ok(())
}

#[kernel(group = [1])]
fn border_and_body(edge: &mut [f32; 64], body: &mut [[f32; 64]; 256]) {
    for word in edge.iter_mut() {
        *word *= 3.0;
    }
    for row in body.iter_mut() {
        for word in row.iter_mut() {
            *word += 1.0;
        }
    }
}

#[test]
fn a_rare_loop_gets_no_lanes() -> Result<()> {
    let design = widened!(border_and_body, 4, (&mut grid::<1, 64>(1)[0], &mut grid(2)), 256 * 16 + 400);
    assert_says(&design, "has no lanes, as other loops set the pace");
    assert_says(&design, "1 × float_mul");
    assert_says(&design, "4 × float_add");
    Ok(())
}

#[kernel]
fn gather(places: &[u32], table: &[u32], out: &mut [u32]) {
    out[global_id(0)] = table[places[global_id(0)] as usize];
}

#[test]
fn lanes_that_gather_fetch_their_table_once() -> Result<()> {
    let design = gather::compile(&Config::default().lanes(4))?;
    let run = design.verify(NdRange::over(8192), (&below(8192, 4096, 1), &words(4096, 2), &mut [0; 8192]))?;
    assert!(run.bytes_read() <= 4 * (8192 + 4096) + 512 && run.cycles() <= 4096, "{}", run.profile());
    Ok(())
}

#[kernel]
fn transpose(x: &[u32], y: &mut [u32]) {
    let (column, row) = (global_id(0), global_id(1));
    y[column * global_size(1) + row] = x[row * global_size(0) + column];
}

#[test]
fn too_many_lanes_do_not_cost_a_transpose_its_tiles() -> Result<()> {
    let design = transpose::compile(&Config::default().lanes(64))?;
    let run = design.verify(NdRange::over([128, 128]), (&words(1 << 14, 1), &mut words(1 << 14, 2)))?;
    assert_near_floor(&run, 1 << 12, 1600);
    Ok(())
}

#[kernel(group = [1])]
fn extremes(image: &[i32], rows: usize, columns: usize, out: &mut [i32; 3]) {
    let (mut least, mut greatest, mut common) = (300, -300, -1);
    for i in 0..rows {
        for j in 0..columns {
            let pixel = image[i * columns + j];
            (least, greatest, common) = (least.min(pixel), greatest.max(pixel), common & (pixel | 0x55));
        }
    }
    *out = [least, greatest, common];
}

#[test]
fn the_rows_of_a_reduction_do_not_wait_for_each_other() -> Result<()> {
    let design = widened!(extremes, 4, (&integers(64 * 31, 1), 64, 31, &mut [0; 3]), 64 * 9 + 150);
    for (rows, columns) in [(0, 3), (3, 0), (2, 1)] {
        design.verify(NdRange::single(), (&[5, 7], rows, columns, &mut [0; 3]))?;
    }
    Ok(())
}
