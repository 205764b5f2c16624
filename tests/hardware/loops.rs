//! Each way of issuing a loop's iterations, and each way of ordering its accesses.

use crate::common::*;
use sopencl::{Result, prelude::*};

#[kernel(group = [1])]
fn total(x: &[f32], out: &mut [f32]) {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i];
    }
    out[0] = sum;
}

#[test]
fn a_float_recurrence_sets_the_interval_that_the_report_gives() -> Result<()> {
    let design = total::compile(&Config::default())?;
    let (report, ii) = (design.report().to_string(), design.report().intervals()[0] as usize);
    assert!(ii > 1 && report.contains("through `sum` (tests/hardware/loops.rs:10)"), "{report}");
    let (x, mut out) = (floats(1000, 1), [0.0]);
    let run = design.verify(NdRange::single(), (&x, &mut out))?;
    assert_eq!(out[0], x.iter().fold(0.0, |sum, v| sum + v));
    assert_near_floor(&run, 1000 * ii, 200);
    Ok(())
}

#[kernel(group = [1])]
fn row_sums(m: &[f32], sums: &mut [f32], n: usize) {
    for row in 0..sums.len() {
        let mut sum = 0.0;
        for col in 0..n {
            sum += m[row * n + col];
        }
        sums[row] = sum;
    }
}

#[test]
fn the_outer_iterations_of_a_sequential_task_interleave() -> Result<()> {
    let (m, mut sums) = (floats(128 * 40, 1), vec![0.0; 128]);
    let run = row_sums::compile(&Config::default())?.verify(NdRange::single(), (&m, &mut sums, 40))?;
    assert_eq!(sums[3], m[120..160].iter().fold(0.0, |sum, v| sum + v));
    assert_near_floor(&run, 128 * 40, 400);
    Ok(())
}

#[kernel]
fn collatz(start: &[u32], steps: &mut [u32]) {
    let (mut n, mut count) = (start[global_id(0)], 0);
    while n > 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        count += 1;
    }
    steps[global_id(0)] = count;
}

#[test]
fn work_items_of_uneven_length_keep_the_pipeline_full() -> Result<()> {
    let (start, mut steps) = ((1..=600).collect::<Vec<u32>>(), vec![0; 600]);
    let run = collatz::compile(&Config::default())?.verify(NdRange::over(600), (&start, &mut steps))?;
    assert_eq!((steps[0], steps[26], steps[96]), (0, 111, 118));
    let tests = steps.iter().sum::<u32>() as usize + 600;
    assert_near_floor(&run, tests, tests / 12);
    Ok(())
}

#[kernel(group = [1])]
fn lengths(text: &[u8], starts: &[u32], out: &mut [u32]) {
    let mut total = 0;
    for word in 0..starts.len() {
        let mut at = starts[word] as usize + total % 2;
        while text[at] != 0 {
            at += 1;
        }
        total += at;
        out[word] = at as u32;
    }
}

#[test]
fn a_loop_runs_ahead_of_its_exit_and_never_faults_there() -> Result<()> {
    let mut text = vec![1; 1000];
    (text[2], text[500], text[999]) = (0, 0, 0);
    let (design, mut out) = (lengths::compile(&Config::default())?, [0; 4]);
    let run = design.verify(NdRange::single(), (&text, &[0, 3, 501, 998], &mut out))?;
    assert_eq!(out, [2, 500, 999, 999]);
    assert_near_floor(&run, 1000, 800);
    design.testbench().random_stalls(1).verify(NdRange::single(), (&text, &[0, 3, 501, 998], &mut out))?;
    Ok(())
}

#[kernel(group = [1])]
fn scatter_add(at: &[u32], amount: &[f32], bins: &mut [f32]) {
    for i in 0..at.len() {
        bins[at[i] as usize] += amount[i];
    }
}

#[test]
fn indirect_updates_wait_only_where_addresses_match() -> Result<()> {
    let (design, amount) = (scatter_add::compile(&Config::default())?, floats(2000, 2));
    let spread: Vec<u32> = (0..2000).map(|i| i * 37 % 256).collect();
    let run = design.verify(NdRange::single(), (&spread, &amount, &mut [0.0; 256]))?;
    // The load and the store take turns at the ordering point.
    assert_near_floor(&run, 2 * 2000, 400);

    let (colliding, mut bins, mut expected) = (below(2000, 5, 1), [0.0; 5], [0.0; 5]);
    colliding.iter().zip(&amount).for_each(|(&at, amount)| expected[at as usize] += amount);
    design.testbench().random_stalls(3).verify(NdRange::single(), (&colliding, &amount, &mut bins))?;
    assert_eq!(bins, expected);
    Ok(())
}

#[kernel(group = [1])]
fn count_twice(keys: &[u8], counts: &mut [u16], recounts: &mut [u32]) {
    let mut own = [0u32; 16];
    for &key in keys {
        counts[key as usize] += 1;
        if key % 2 == 0 {
            own[key as usize] += 2;
        }
    }
    recounts.copy_from_slice(&own);
}

#[test]
fn integer_updates_are_forwarded_even_where_addresses_match() -> Result<()> {
    let keys: Vec<u8> = below(3000, 3, 1).into_iter().map(|key| key as u8).collect();
    let (mut counts, mut recounts) = ([0; 16], [9; 16]);
    let run =
        count_twice::compile(&Config::default())?.verify(NdRange::single(), (&keys, &mut counts, &mut recounts))?;
    let twos = keys.iter().filter(|&&key| key == 2).count();
    assert_eq!((counts[2] as usize, recounts[1], recounts[2] as usize), (twos, 0, 2 * twos));
    assert_near_floor(&run, 3000, 400);
    Ok(())
}

#[kernel(group = [1])]
fn fill_rows(out: &mut [u32], rows: usize, width: usize, pitch: usize) {
    for row in 0..rows {
        for col in 0..width {
            out[row * pitch + col] = row as u32;
        }
    }
}

#[test]
fn overlapping_rows_are_written_in_order_without_a_drain() -> Result<()> {
    let mut out = vec![0; 99 * 3 + 10];
    let run = fill_rows::compile(&Config::default())?.verify(NdRange::single(), (&mut out, 100, 10, 3))?;
    assert_eq!(out, (0..307).map(|at| (at / 3).min(99)).collect::<Vec<u32>>());
    assert_near_floor(&run, 1000, 150);
    Ok(())
}

#[kernel]
fn sort_eights(v: &mut [[u16; 8]]) {
    let mut own = v[global_id(0)];
    for i in 1..8 {
        let mut at = i;
        while at > 0 && own[at - 1] > own[at] {
            own.swap(at - 1, at);
            at -= 1;
        }
    }
    v[global_id(0)] = own;
}

#[test]
fn interleaved_work_items_keep_their_private_arrays_apart() -> Result<()> {
    let mut v: Vec<[u16; 8]> =
        words(8 * 300, 1).chunks(8).map(|eight| std::array::from_fn(|i| eight[i] as u16)).collect();
    let mut expected = v.clone();
    expected.iter_mut().for_each(|eight| eight.sort_unstable());
    sort_eights::compile(&Config::default())?.testbench().random_stalls(2).verify(NdRange::over(300), (&mut v,))?;
    assert_eq!(v, expected);
    Ok(())
}
