//! Unrolling and updates in memory are chosen only where they pay.

use crate::common::{assert_near_floor, below, floats, words};
use sopencl::{Result, prelude::*};

#[kernel(group = [1])]
fn histogram<const COPIES: usize>(keys: &[u32], counts: &mut [u32]) {
    #[unroll(COPIES)]
    for i in 0..keys.len() {
        counts[keys[i] as usize] += 1;
    }
}

#[test]
fn a_factor_that_would_slow_a_loop_is_not_applied() -> Result<()> {
    let design = histogram::<4>::compile(&Config::default())?;
    let run = design.verify(NdRange::single(), (&below(2001, 256, 1), &mut [0; 256]))?;
    assert_near_floor(&run, 2001, 400);
    assert!(design.report().to_string().contains("`#[unroll(4)]` is not applied"));
    Ok(())
}

#[kernel(group = [1])]
fn product_by_rows<const COPIES: usize>(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    for y in 0..n {
        for k in 0..n {
            #[unroll(COPIES)]
            for x in 0..n {
                c[y * n + x] += a[y * n + k] * b[k * n + x];
            }
        }
    }
}

#[kernel]
fn product<const COPIES: usize>(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let (x, y) = (global_id(0), global_id(1));
    #[unroll(COPIES)]
    for k in 0..n {
        c[y * n + x] += a[y * n + k] * b[k * n + x];
    }
}

#[test]
fn a_factor_speeds_up_a_matrix_product_or_leaves_it_alone() -> Result<()> {
    let (a, b, config) = (floats(18 * 18, 1), floats(18 * 18, 2), Config::default());
    let plain = product_by_rows::<1>::compile(&config)?.verify(NdRange::single(), (&a, &b, &mut a.clone(), 18))?;
    let asked = product_by_rows::<4>::compile(&config)?.verify(NdRange::single(), (&a, &b, &mut a.clone(), 18))?;
    assert!(asked.cycles() <= plain.cycles(), "{} cycles against {}", asked.cycles(), plain.cycles());

    let run = product::<4>::compile(&config)?.verify(NdRange::over([18, 18]), (&a, &b, &mut a.clone(), 18))?;
    assert_near_floor(&run, 18 * 18 * 5, 700);
    Ok(())
}

#[kernel(group = [1])]
fn count_in_blocks(keys: &[[u32; 4]], counts: &mut [u32]) {
    for block in keys {
        for i in 0..4 {
            counts[block[i] as usize] += 1;
        }
    }
}

#[test]
fn a_short_loop_of_updates_stays_a_loop() -> Result<()> {
    let keys = below(2000, 64, 1);
    let design = count_in_blocks::compile(&Config::default())?;
    assert_near_floor(&design.verify(NdRange::single(), (keys.as_chunks().0, &mut [0; 64]))?, 2000, 400);
    Ok(())
}

#[kernel(group = [1])]
fn sort_by_digit(keys: &[u32], out: &mut [u32]) {
    let mut counts = [0u32; 16];
    for &key in keys {
        counts[key as usize % 16] += 1;
    }
    let mut sum = 0;
    for count in &mut counts {
        (*count, sum) = (sum, sum + *count);
    }
    for &key in keys {
        let digit = key as usize % 16;
        out[counts[digit] as usize] = key;
        counts[digit] += 1;
    }
}

#[test]
fn an_update_on_chip_gives_its_old_word_every_cycle() -> Result<()> {
    let design = sort_by_digit::compile(&Config::default())?;
    assert_near_floor(&design.verify(NdRange::single(), (&words(1000, 1), &mut [0; 1000]))?, 2000, 700);
    Ok(())
}

#[kernel(group = [1])]
fn repeated_scans(v: &mut [u32], rounds: usize) {
    for _ in 0..rounds {
        for i in 1..v.len() {
            v[i] ^= v[i - 1];
        }
    }
}

#[test]
fn an_update_is_not_fused_inside_its_own_recurrence() -> Result<()> {
    let design = repeated_scans::compile(&Config::default())?;
    assert_near_floor(&design.verify(NdRange::single(), (&mut words(200, 1), 10))?, 1990, 1200);
    assert!(!design.report().to_string().contains("atomic"));
    Ok(())
}
