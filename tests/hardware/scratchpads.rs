//! Small buffers that a task keeps on chip, and arrays whose reads share copies.

use crate::common::*;
use sopencl::{Result, prelude::*};

#[test]
fn sweeps_follow_each_other_closely() -> Result<()> {
    #[kernel(group = [1])]
    fn smooth(a: &mut [f32; 60], b: &mut [f32; 60]) {
        for _ in 0..30 {
            for i in 1..59 {
                b[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
            }
            for i in 1..59 {
                a[i] = 0.33333 * (b[i - 1] + b[i] + b[i + 1]);
            }
        }
    }
    let design = smooth::compile(&Config::default())?;
    let [mut a, mut b] = [1, 2].map(|seed| floats(60, seed).try_into().unwrap());
    assert_near_floor(&design.verify(NdRange::single(), (&mut a, &mut b))?, 60 * 58, 60 * 27);
    assert!(design.report().to_string().contains("`a` is kept on chip"));
    Ok(())
}

#[test]
fn a_slice_is_copied_as_far_as_it_and_the_indices_reach() -> Result<()> {
    #[kernel(group = [1])]
    fn stir(picks: &[u32], v: &mut [[u16; 3]]) {
        for &pick in picks {
            let (from, to) = (pick as usize % 1024, (pick >> 16) as usize % 1024);
            if from < v.len() && to < v.len() {
                v[to] = [v[from][1], v[from][2], v[from][0].wrapping_add(1)];
            }
        }
        for _ in 0..9 {
            for i in 0..1024 {
                if i < v.len() && i > 0 {
                    v[i][0] ^= v[i / 2][1];
                }
            }
        }
    }
    let design = stir::compile(&Config::default())?;
    assert!(design.report().to_string().contains("`v` is kept on chip"), "{}", design.report());
    for length in [0, 1, 703, 1024, 1100] {
        let mut v: Vec<[u16; 3]> = words(length, 2).iter().map(|&w| [w as u16, (w >> 8) as u16, 7]).collect();
        design.verify(NdRange::single(), (&words(300, 1), &mut v))?;
    }
    Ok(())
}

/// Gauss-Seidel by wavefronts, on which no point depends on another.
#[kernel(group = [1])]
fn wavefronts(a: &mut [[f32; 80]; 80]) {
    for _ in 0..2 {
        for t in 3..235usize {
            for i in (t.max(79) - 77) / 2..((t + 1) / 2).min(79) {
                let j = t - 2 * i;
                let above = a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1];
                let so_far = above + a[i][j - 1] + a[i][j] + a[i][j + 1];
                a[i][j] = (so_far + a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) / 9.0;
            }
        }
    }
}

#[test]
fn a_stencil_takes_a_copy_for_each_row() -> Result<()> {
    let mut a: Box<[[f32; 80]; 80]> = floats(6400, 1).as_chunks().0.to_vec().try_into().unwrap();
    let design = wavefronts::compile(&Config::default())?;
    let run = design.verify(NdRange::single(), (&mut a,))?;
    assert!(design.estimate(Target::Ecp5).block_rams <= 56, "{}", design.report());
    assert_near_floor(&run, 2 * 78 * 78, 2 * 78 * 78 * 9 / 4);
    Ok(())
}

#[test]
fn scattered_reads_take_turns_within_the_budget() -> Result<()> {
    #[kernel(group = [1])]
    fn lookups(seed: u32, picks: &[u32], out: &mut [u32]) {
        let mut table = [0; 4096];
        for i in 0..4096 {
            table[i] = seed.wrapping_mul(i as u32);
        }
        for i in 0..picks.len() {
            let mut sum = 0;
            #[unroll]
            for shift in 0..12 {
                sum ^= table[(picks[i] >> shift) as usize % 4096];
            }
            out[i] = sum;
        }
    }
    for (cache_bytes, ii, most_rams) in [(16 << 10, 6, 30), (32 << 10, 2, 60), (64 << 10, 1, 120)] {
        let design = lookups::compile(&Config::default().cache_bytes(cache_bytes))?;
        let run = design.verify(NdRange::single(), (77777, &words(1000, 1), &mut vec![0; 1000]))?;
        assert!(design.estimate(Target::Ecp5).block_rams <= most_rams, "{}", design.report());
        assert_near_floor(&run, 2 * 4096 + 1000 * ii, 300);
    }
    Ok(())
}
