//! Private arrays that are copied, shifted or used in turn: registers, rings and distant recurrences.

use crate::common::{assert_near_floor, floats, words};
use sopencl::{Result, prelude::*};

#[kernel(group = [1])]
fn whiten(seed: [u32; 16], out: &mut [u32]) {
    for i in 0..out.len() {
        let mut before = seed;
        before[12] = i as u32;
        let mut after = before;
        after[0] ^= after[12];
        let mut mixed = 0u32;
        for k in 0..16 {
            mixed ^= before[k].wrapping_add(after[k]);
        }
        out[i] = mixed;
    }
}

#[test]
fn a_copy_of_a_small_array_costs_nothing() -> Result<()> {
    let seed = words(16, 1).try_into().unwrap();
    let run = whiten::compile(&Config::default())?.verify(NdRange::single(), (seed, &mut [0; 500]))?;
    assert_near_floor(&run, 500, 100);
    Ok(())
}

#[kernel(group = [1])]
fn filter<const TAPS: usize>(every: usize, taps: &[i16; TAPS], samples: &[i16], out: &mut [i32]) {
    let mut line = [0i16; TAPS];
    for (i, &sample) in samples.iter().enumerate() {
        for k in (1..TAPS).rev() {
            line[k] = line[k - 1];
        }
        line[0] = sample;
        if i & (every - 1) == 0 {
            let mut sum = 0i32;
            for k in 0..TAPS {
                sum = sum.wrapping_add(line[k] as i32 * taps[k] as i32);
            }
            out[i] = sum;
        }
    }
}

/// Checks the cycles for each product and the multipliers, and gives the report.
fn filter_at<const TAPS: usize>(every: usize, count: usize, pace: f64) -> Result<String> {
    let samples: Vec<i16> = words(count, 1).iter().map(|&word| word as i16).collect();
    let design = filter::<TAPS>::compile(&Config::default())?;
    let taps = std::array::from_fn(|k| (k * 7) as i16);
    let run = design.verify(NdRange::single(), (every, &taps, &samples, &mut vec![0; count]))?;
    let products = count / every * TAPS;
    assert_near_floor(&run, products, (products as f64 * (pace - 1.0)) as usize);
    assert_eq!(design.estimate(Target::Ecp5).dsps, 1);
    Ok(design.report().to_string())
}

#[test]
fn a_short_delay_line_is_a_shift_register() -> Result<()> {
    assert!(!filter_at::<48>(8, 512, 1.25)?.contains("ring in RAM"));
    Ok(())
}

#[test]
fn a_long_delay_line_is_a_ring() -> Result<()> {
    assert!(filter_at::<1024>(8, 128, 1.3)?.contains("`line` is a ring in RAM"));
    assert!(filter_at::<130>(1, 300, 1.2)?.contains("`line` is a ring in RAM"));
    Ok(())
}

#[kernel(group = [1])]
fn echo(x: &[f32], out: &mut [f32]) {
    let mut line = [0.0; 300];
    for i in 0..x.len() {
        let y = x[i] + line[0] * 0.75;
        for k in 0..299 {
            line[k] = line[k + 1];
        }
        line[299] = y;
        out[i] = y;
    }
}

#[test]
fn feedback_through_a_ring_starts_every_cycle() -> Result<()> {
    let run = echo::compile(&Config::default())?.verify(NdRange::single(), (&floats(1500, 1), &mut [0.0; 1500]))?;
    assert_near_floor(&run, 300 + 1500, 150);
    Ok(())
}

#[kernel(group = [1])]
fn in_turn<const PARTS: usize, const STEP: usize, const BEHIND: usize>(x: &[f32], out: &mut [f32; PARTS]) {
    let mut parts = [0.0; PARTS];
    for i in (0..x.len()).step_by(STEP) {
        parts[i % PARTS] = parts[(i + PARTS - BEHIND) % PARTS] + x[i];
    }
    *out = parts;
}

fn interval_of<const PARTS: usize, const STEP: usize, const BEHIND: usize>() -> Result<u64> {
    let design = in_turn::<PARTS, STEP, BEHIND>::compile(&Config::default())?;
    Ok(design.verify(NdRange::single(), (&floats(1000 * STEP, 1), &mut [0.0; PARTS]))?.cycles() / 1000)
}

#[test]
fn partial_sums_wait_only_for_their_own_word() -> Result<()> {
    assert_eq!(interval_of::<8, 1, 0>()?, 1);
    assert_eq!(interval_of::<4, 1, 0>()?, 2);
    // These come back to a word after 4, 3 and 1 iterations, whatever the array's length.
    assert_eq!(interval_of::<8, 2, 0>()?, 2);
    assert_eq!(interval_of::<16, 1, 3>()?, 3);
    assert!(interval_of::<16, 1, 1>()? > 4);
    Ok(())
}
