//! Code that runs once a launch.

use sopencl::Result;
use sopencl::prelude::*;

#[kernel]
fn mix(a: i32, b: u64, small: [u8; 3], out: &mut [u64]) {
    let product = (a as i64).wrapping_mul(b as i32 as i64);
    let clamped = product.clamp(-1000, 1 << 40) as u64;
    let weighted = b.wrapping_mul(1920).wrapping_sub(small[2] as u64) >> 7;
    out[global_id(0)] = (clamped ^ weighted).wrapping_add(global_id(0) as u64);
}

/// Each minimum waits for the one before, and so takes a pass more. The division has no serial circuit.
#[kernel]
fn deep(words: [u32; 8], out: &mut [u32]) {
    let mut least = words[0];
    #[unroll]
    for i in 1..8 {
        least = least.wrapping_add(words[i - 1]).min(words[i]);
    }
    out[global_id(0)] = (least / (words[3] | 1)).wrapping_add(least).wrapping_add(global_id(0) as u32);
}

/// The figure in the report.
fn setup_cycles(report: &str) -> u32 {
    let (_, rest) = report.split_once("\nsetup\n").expect("the report gives the setup");
    rest.split_whitespace().next().and_then(|cycles| cycles.parse().ok()).expect("a number of cycles")
}

#[test]
fn products_of_arguments_take_no_multiplier() -> Result<()> {
    let design = mix::compile(&Config::default())?;
    assert_eq!(design.estimate(Target::Ecp5).dsps, 0, "{}", design.report());
    for (a, b) in [(0, 0), (-1, 5), (i32::MIN, u64::MAX), (i32::MAX, 0x7654_3210_7edc_ba98), (-77, 1 << 31)] {
        design.verify(NdRange::over(3), (a, b, [1, 2, 250], &mut [0; 3]))?;
    }
    Ok(())
}

#[test]
fn code_that_is_too_deep_for_the_setup_runs_in_the_launch() -> Result<()> {
    let design = deep::compile(&Config::default())?;
    assert!(setup_cycles(&design.report().to_string()) <= 370, "{}", design.report());
    for seed in 1..6u32 {
        let words = [1, 2, 3, 4, 5, 6, 7, 8].map(|i: u32| (i * seed).wrapping_mul(0x9e37_79b9) >> (i % seed));
        design.verify(NdRange::over(2), (words, &mut [0; 2]))?;
    }
    Ok(())
}

#[kernel]
fn number(out: &mut [u32]) {
    out[global_id(0)] = global_id(0) as u32 + 1;
}

#[test]
fn a_dimension_that_nothing_reads_runs_once_unless_it_is_empty() -> Result<()> {
    let design = number::compile(&Config::default())?;
    let mut out = [0; 4];
    design.verify(NdRange::over([4, 0]), (&mut out,))?;
    assert_eq!(out, [0; 4]);
    let once = design.verify(NdRange::over(4), (&mut out,))?;
    let often = design.verify(NdRange::over([4, 50, 3]), (&mut [0; 4],))?;
    assert_eq!((out, often.cycles()), ([1, 2, 3, 4], once.cycles()));
    Ok(())
}

#[kernel]
fn look_up(table: [u32; 2048], out: &mut [u32]) {
    out[global_id(0)] = table[0] ^ table[1023].wrapping_add(table[2047]);
}

#[test]
fn thousands_of_registers_keep_their_own_words() -> Result<()> {
    let table = std::array::from_fn(|i| (i as u32 + 1).wrapping_mul(0x9e37_79b9));
    look_up::compile(&Config::default())?.verify(NdRange::over(1), (table, &mut [0])).map(drop)
}

#[kernel]
fn split(total: u64, parts: &[u32], a: i32, b: i32, out: &mut [u64]) {
    let share = total / parts[0] as u64;
    let rest = (total % (share | 1)).wrapping_add((a / b) as u64) ^ (a % b) as u64;
    out[global_id(0)] = rest.wrapping_add(global_id(0) as u64);
}

#[test]
fn divisions_that_run_once_a_launch_take_a_bit_a_cycle() -> Result<()> {
    let design = split::compile(&Config::default())?;
    // One pipelined divider of 64 bits takes 8,900 LUTs.
    assert!(design.estimate(Target::Ecp5).luts < 3000, "{}", design.report());
    for (total, parts, a, b) in [(u64::MAX, 7, i32::MIN, 3), (5, u32::MAX, -7, -2), (1 << 63, 1, 9, i32::MIN)] {
        let run = design.verify(NdRange::over(8), (total, &[parts], a, b, &mut [0; 8]))?;
        assert!(run.cycles() < 280, "{}", run.cycles());
    }
    let error = design.simulate(NdRange::over(8), (1, &[0], 1, 1, &mut [0; 8])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Arithmetic);

    // Where a step is too slow for the clock, or a limit makes them share, they keep their pipelines.
    for config in [Config::default().clock_mhz(300), Config::default().unit_limit(UnitKind::Divide, 1)] {
        split::compile(&config)?.verify(NdRange::over(8), (1 << 40, &[3], -100, 7, &mut [0; 8]))?;
    }
    Ok(())
}

#[kernel]
fn weighted_means(rows: &[[u16; 300]], weights: &[u32], means: &mut [u32]) {
    let (row, mut sum) = (global_id(0), 0);
    for &sample in &rows[row] {
        sum += sample as u32;
    }
    means[row] = sum / weights[row] + weights[row] % (row as u32 + 7);
}

#[test]
fn divisions_beside_a_long_loop_take_a_bit_a_cycle() -> Result<()> {
    let design = weighted_means::compile(&Config::default())?;
    // Two pipelined dividers take 4,400 LUTs.
    assert!(design.estimate(Target::Ecp5).luts < 3500, "{}", design.report());
    let samples = Vec::from_iter((0..6000u16).map(|at| at.wrapping_mul(40_503)));
    let weights = Vec::from_iter((1..=20).map(|row| row * row * 31));
    let run = design.verify(NdRange::over(20), (samples.as_chunks().0, &weights, &mut [0; 20]))?;
    assert!(run.cycles() < 6300, "{}", run.profile());
    design.testbench().random_stalls(2).verify(NdRange::over(20), (samples.as_chunks().0, &weights, &mut [0; 20]))?;
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn no_unknown_bit_leaves_a_serial_divider() -> Result<()> {
    let design = split::compile(&Config::default())?;
    design.testbench().engine(Engine::Icarus).verify(NdRange::over(8), (1 << 40, &[3], -100, 7, &mut [0; 8]))?;
    Ok(())
}
