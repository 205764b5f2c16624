//! Bounds checks that are made before their loops: they fail only where an access would, and name its line.

use crate::common::words;
use sopencl::{Result, prelude::*};

#[track_caller]
fn assert_fails(result: Result<Run>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("expected {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

const ROWS_LINE: u32 = line!() + 5;
#[kernel]
fn row_sums(a: &[u32], pitch: usize, n: usize, sums: &mut [u32]) {
    let mut sum = 0u32;
    for k in 0..n {
        sum = sum.wrapping_add(a[global_id(0) * pitch + k]);
    }
    sums[global_id(0)] = sum;
}

#[test]
fn the_last_corner_decides() -> Result<()> {
    let a = words(6 * 9 + 5, 1);
    let line = format!("bounds.rs:{ROWS_LINE}");
    for lanes in [1, 4] {
        let design = row_sums::compile(&Config::default().lanes(lanes))?;
        let mut sums = [0; 7];
        design.verify(NdRange::over(7), (&a, 9, 5, &mut sums))?;
        assert_eq!(sums[6], a[54..].iter().fold(0, |sum: u32, &word| sum.wrapping_add(word)));
        for (pitch, n) in [(9, 6), (10, 1), (1 << 31, 1), (u32::MAX as usize, 1)] {
            let run = design.simulate(NdRange::over(7), (&a, pitch, n, &mut sums));
            assert_fails(run, ErrorKind::OutOfBounds, &[&line, "`a`"]);
        }
        assert_fails(design.simulate(NdRange::over(8), (&a, 1, 1, &mut sums)), ErrorKind::OutOfBounds, &["`sums`"]);
        // No access is made with these strides.
        design.verify(NdRange::over(7), (&a, 1 << 31, 0, &mut sums))?;
        design.verify(NdRange::over(1), (&a, u32::MAX as usize, 59, &mut sums))?;
    }
    Ok(())
}

/// Only the last of the work-items is out of range.
#[test]
fn the_fault_comes_before_the_first_iteration() -> Result<()> {
    let design = row_sums::compile(&Config::default())?;
    let mut sums = vec![0; 100_000];
    let run = design.testbench().max_cycles(200).simulate(NdRange::over(100_000), (&words(99_999, 1), 1, 1, &mut sums));
    assert_fails(run, ErrorKind::OutOfBounds, &["`a`"]);
    Ok(())
}

#[test]
fn guards_exits_and_assertions_come_first() -> Result<()> {
    #[kernel(group = [1])]
    fn careful(x: &[u32], n: usize, mode: u32, out: &mut [u32]) {
        assert!(mode != 0 || n <= x.len(), "x is too short");
        if mode == 0 {
            for i in 0..n {
                out[0] ^= x[i];
            }
        }
        for i in 0..n {
            if i < x.len() {
                out[1] ^= x[i];
            }
        }
        for i in 0..n {
            if x[i] == 4 {
                break;
            }
            out[2] ^= x[i];
        }
    }
    let design = careful::compile(&Config::default())?;
    let mut out = [0; 3];
    design.verify(NdRange::single(), (&[1, 2, 4], 9, 1, &mut out))?;
    assert_eq!(out, [0, 7, 3]);
    assert_fails(design.simulate(NdRange::single(), (&[1, 2, 4], 9, 0, &mut out)), ErrorKind::Panic, &["too short"]);
    Ok(())
}

#[test]
fn a_loop_with_loaded_bounds_is_checked_each_time() -> Result<()> {
    #[kernel]
    fn segments(starts: &[u32], x: &[u32], sums: &mut [u32]) {
        let mut sum = 0;
        for j in starts[global_id(0)] as usize..starts[global_id(0) + 1] as usize {
            sum += x[j];
        }
        sums[global_id(0)] = sum;
    }
    for lanes in [1, 2] {
        let design = segments::compile(&Config::default().lanes(lanes))?;
        let mut sums = [9; 3];
        design.verify(NdRange::over(3), (&[70, 70, 1, 3], &[1, 2, 4], &mut sums))?;
        assert_eq!(sums, [0, 0, 6]);
        let run = design.simulate(NdRange::over(3), (&[0, 1, 1 << 30, 3], &[1, 2, 4], &mut sums));
        assert_fails(run, ErrorKind::OutOfBounds, &["`x`"]);
    }
    Ok(())
}
