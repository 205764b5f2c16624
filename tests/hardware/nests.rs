//! Sequential nests overlap as far as their dependences allow, and no further.

use crate::common::*;
use sopencl::{Kernel, Result, prelude::*};

/// Verifies a task in at most `pace` cycles for each of its `steps`. Then once more, under random stalls.
macro_rules! paced {
    ($kernel:ident, $arguments:expr, $steps:expr, $pace:expr) => {{
        let design = $kernel::compile(&Config::default())?;
        assert_pace(&design.verify(NdRange::single(), $arguments)?, $steps, $pace);
        design.testbench().random_stalls(1).verify(NdRange::single(), $arguments)?;
        design
    }};
}

#[track_caller]
fn assert_pace(run: &Run, steps: usize, pace: f64) {
    assert!(run.cycles() as f64 <= steps as f64 * pace, "{steps} steps in {}", run.profile());
}

#[track_caller]
fn assert_says<K: Kernel>(design: &Design<K>, words: &str) {
    assert!(design.report().to_string().contains(words), "{}", design.report());
}

/// A square matrix with a heavy diagonal.
fn dominant(n: usize) -> Vec<f32> {
    let mut a = floats(n * n, 1);
    a.iter_mut().step_by(n + 1).for_each(|pivot| *pivot += n as f32);
    a
}

#[kernel(group = [1])]
fn differences(v: &mut [u32]) {
    for i in 0..v.len() - 1 {
        v[i] = v[i + 1].wrapping_sub(v[i]);
    }
}

#[kernel(group = [1])]
fn make_room(v: &mut [u32]) {
    for i in (1..v.len()).rev() {
        v[i] = v[i - 1];
    }
}

#[test]
fn a_word_that_is_read_before_it_is_overwritten_makes_no_recurrence() -> Result<()> {
    paced!(differences, (&mut words(3000, 1),), 3000, 1.05);
    // Its last stores are still to be turned round when the loop ends.
    paced!(make_room, (&mut words(3000, 1),), 3000, 1.06);
    Ok(())
}

#[kernel(group = [1])]
fn triangular_product(a: &[f32], b: &mut [f32], m: usize, n: usize) {
    for i in 0..m {
        for j in 0..n {
            for k in i + 1..m {
                b[i * n + j] += a[k * m + i] * b[k * n + j];
            }
        }
    }
}

#[test]
fn sums_in_memory_take_turns_in_registers() -> Result<()> {
    let design = paced!(triangular_product, (&floats(24 * 24, 1), &mut floats(24 * 30, 2), 24, 30), 24 * 23 * 15, 1.1);
    assert_says(&design, "keeps a word of `b` in a register");
    Ok(())
}

#[kernel(group = [1])]
fn substitute(l: &[f32], x: &mut [f32], from: usize, n: usize) {
    for i in from..n {
        let mut sum = x[i];
        for j in 0..i {
            sum -= l[i * n + j] * x[j];
        }
        x[i] = sum / l[i * n + i];
    }
}

#[test]
fn the_rows_of_a_forward_substitution_trail_each_other() -> Result<()> {
    let design = paced!(substitute, (&dominant(100), &mut floats(100, 2), 0, 100), 4950, 2.4);
    for (from, n) in [(0, 0), (0, 1), (0, 3), (9, 30), (29, 30), (31, 30)] {
        design.verify(NdRange::single(), (&dominant(30), &mut floats(30, 2), from, n))?;
    }
    Ok(())
}

#[test]
fn rows_that_trail_each_other_drain_after_a_fault() -> Result<()> {
    let design = substitute::compile(&Config::default())?;
    for (matrix, vector) in [(900, 17), (400, 30)] {
        let outcome = design.simulate(NdRange::single(), (&dominant(30)[..matrix], &mut floats(vector, 2), 0, 30));
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutOfBounds);
    }
    Ok(())
}

#[kernel(group = [1])]
fn eliminate(a: &mut [f32], n: usize) {
    for k in 0..n {
        for i in k + 1..n {
            a[i * n + k] /= a[k * n + k];
            for j in k + 1..n {
                a[i * n + j] -= a[i * n + k] * a[k * n + j];
            }
        }
    }
}

#[test]
fn the_rows_of_an_elimination_stream_between_its_steps() -> Result<()> {
    let design = paced!(eliminate, (&mut dominant(48), 48), 47 * 48 * 95 / 6, 1.35);
    assert_says(&design, "an address generator fetches it ahead");
    Ok(())
}

#[kernel(group = [1])]
fn scale_rows(a: &mut [u32], rows: usize, columns: usize, stride: usize) {
    for i in 0..rows {
        for j in 0..columns {
            a[i * stride + j] = a[i * stride + j].wrapping_mul(3) ^ i as u32;
        }
    }
}

#[test]
fn rows_whose_stride_may_be_shorter_keep_their_order() -> Result<()> {
    let design = scale_rows::compile(&Config::default())?;
    for stride in [0, 1, 7, 8, 9] {
        design.verify(NdRange::single(), (&mut words(200, 1), 20, 8, stride))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn rows_and_columns(a: &[[f32; 100]], columns: &mut [f32; 100], rows: &mut [f32]) {
    for i in 0..rows.len() {
        for j in 0..100 {
            columns[j] += a[i][j];
            rows[i] += a[i][j];
        }
    }
}

#[test]
fn a_sum_along_rows_leaves_the_loop_that_sums_columns() -> Result<()> {
    let a = floats(6000, 1);
    let design = paced!(rows_and_columns, (a.as_chunks().0, &mut [0.0; 100], &mut [0.0; 60]), 6000, 1.5);
    assert_says(&design, "its sum gets a loop of its own");
    Ok(())
}

#[kernel(group = [1])]
fn relax(a: &mut [[f32; 40]; 40]) {
    for _ in 0..2 {
        for i in 1..39 {
            for j in 1..39 {
                a[i][j] = (a[i][j - 1] + a[i - 1][j + 1] + a[i + 1][j] + a[i][j + 1]) * 0.25;
            }
        }
    }
}

#[kernel(group = [1])]
fn relax_flat(a: &mut [f32], n: usize) {
    for i in 1..n - 1 {
        for j in 1..n - 1 {
            a[i * n + j] = (a[i * n + j - 1] + a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j + 1]) * 0.25;
        }
    }
}

#[test]
fn a_sweep_in_place_runs_in_wavefronts() -> Result<()> {
    let grid: [[f32; 40]; 40] = floats(1600, 1).as_chunks().0.try_into().unwrap();
    assert_says(&paced!(relax, (&mut grid.clone(),), 2 * 38 * 38, 5.0), "each row 2 behind");
    let design = paced!(relax_flat, (&mut floats(1600, 1), 40), 38 * 38, 8.0);
    assert_says(&design, "each row 1 behind");
    (1..6).try_for_each(|n| design.verify(NdRange::single(), (&mut floats(n * n, 1), n)).map(drop))
}
