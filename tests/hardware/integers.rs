//! Integer arithmetic that the compiler regroups, narrows or replaces: its results, and what it costs.

use crate::common::words;
use sopencl::{Result, prelude::*};

/// Random words, after the ends of each type and the neighbours of multiples of `divisor`.
fn longs(divisor: u64) -> Vec<u64> {
    let random =
        words(200, 1).into_iter().zip(words(200, 2)).map(|(a, b)| (u64::from(a) << 32 | u64::from(b)) >> (b % 40));
    let multiples = random.clone().map(|word| word - word % divisor).flat_map(|word| [word, word.wrapping_sub(1)]);
    [0, 1, u64::MAX, 1 << 63, (1 << 63) - 1].into_iter().chain(multiples).chain(random).collect()
}

#[kernel]
fn divide<const D: u64>(x: &[u64], out: &mut [[u64; 4]]) {
    let word = x[global_id(0)];
    let (signed, divisor) = (word as i64, (D as i64).wrapping_neg());
    out[global_id(0)] = [word / D, word % D, (signed / divisor) as u64, (signed % divisor) as u64];
}

#[test]
fn wide_dividends_are_divided_by_constants() -> Result<()> {
    fn check<const D: u64>() -> Result<()> {
        let x = longs(D);
        let design = divide::<D>::compile(&Config::default())?;
        design.verify(NdRange::over(x.len()), (&x, &mut vec![[0; 4]; x.len()])).map(drop)
    }
    check::<3>()?;
    check::<1_000_000_007>()?;
    check::<0x1_0000_0001>()?;
    check::<0xffff_ffff_0000_0001>()
}

#[test]
fn products_take_only_the_dsp_blocks_that_they_need() -> Result<()> {
    #[kernel]
    fn wrapping(x: &mut [[u32; 2]]) {
        let [a, b] = x[global_id(0)];
        x[global_id(0)][0] = a.wrapping_mul(b);
    }
    #[kernel]
    fn long(x: &mut [[u64; 2]]) {
        let [a, b] = x[global_id(0)];
        x[global_id(0)][0] = a.wrapping_mul(b);
    }
    #[kernel]
    fn last_digit(x: &mut [u64]) {
        x[global_id(0)] %= 10;
    }
    let config = Config::default();
    // Of 18-bit tiles, a triangle of two on a side covers 32 bits, and one of four covers 64.
    assert_eq!(wrapping::compile(&config)?.estimate(Target::Ecp5).dsps, 3);
    assert_eq!(long::compile(&config)?.estimate(Target::Ecp5).dsps, 10);
    assert!(last_digit::compile(&config)?.estimate(Target::Ecp5).dsps <= 5);
    Ok(())
}

#[test]
fn small_signed_numbers_keep_their_sign_in_fewer_bits() -> Result<()> {
    #[kernel]
    fn distances(x: &[[u8; 4]], weight: i16, out: &mut [[i32; 4]]) {
        let [a, b, c, d] = x[global_id(0)];
        let (first, second) = (a as i32 - b as i32, c as i8 as i32 - d as i32);
        let squares = first * first - second * second;
        let weighted = (first * weight as i32 - 3 * second) >> (d % 32);
        let ratio = if second == 0 { first / -7 } else { first / second + first % second };
        out[global_id(0)] = [squares, weighted, ratio, first.max(second).min(-first).clamp(-100, 90)];
    }
    let corners = (0..256).map(|at: usize| [0, 2, 4, 6].map(|low| [0, 127, 128, 255][at >> low & 3]));
    let x: Vec<[u8; 4]> = corners.chain(words(200, 1).into_iter().map(u32::to_le_bytes)).collect();
    let design = distances::compile(&Config::default())?;
    for weight in [i16::MIN, i16::MAX, -1] {
        design.verify(NdRange::over(x.len()), (&x, weight, &mut vec![[0; 4]; x.len()]))?;
    }
    assert!(design.estimate(Target::Ecp5).dsps <= 4);
    Ok(())
}

#[test]
fn a_long_sum_takes_the_registers_of_a_tree() -> Result<()> {
    #[kernel]
    fn dot<const N: usize>(seeds: &[u32], out: &mut [i32]) {
        let seed = seeds[global_id(0)];
        let mut sum = 0;
        #[unroll]
        for k in 0..N as u32 {
            sum += (seed.rotate_left(k % 32) as i8 as i32) * (seed.rotate_left(k / 32 + 9) as u8 as i32);
        }
        out[global_id(0)] = sum;
    }
    let (short, long) = (dot::<1>::compile(&Config::default())?, dot::<144>::compile(&Config::default())?);
    long.verify(NdRange::over(50), (&words(50, 1), &mut [0; 50]))?;
    // The products have 16 bits, and a tree has fewer partial sums than terms, of 18 bits on average.
    let (short, long) = (short.estimate(Target::Ecp5), long.estimate(Target::Ecp5));
    assert!(long.flip_flops - short.flip_flops < 144 * (16 + 18), "{long}");
    assert!(long.luts - short.luts < 144 * 20, "{long}");
    Ok(())
}

#[kernel]
fn weigh_columns(x: &[u32], n: usize, first: usize, out: &mut [u32]) {
    let (column, row) = (global_id(0), global_id(1));
    let mut sum = 0.0f32;
    // The float sum makes the loop interleave its instances, which differ in length.
    for k in first..n - column % 3 {
        sum += x[k * n + column] as f32;
    }
    let mut hash = 0u32;
    for k in (row..n).step_by(2) {
        hash = hash.rotate_left(5) ^ x[(n - 1 - k) * n + column];
    }
    out[(global_id(2) * global_size(1) + row) * n + column] = hash ^ sum.to_bits();
}

#[test]
fn products_of_counters_keep_their_bits_as_running_sums() -> Result<()> {
    let base = Config::default();
    for config in [base.clone(), base.clone().lanes(2), base.compute_units(2)] {
        let design = weigh_columns::compile(&config)?;
        for (n, first) in [(7, 2), (5, 5)] {
            let range = NdRange::new([n, 3, 2], [1, 3, 1]);
            design.verify(range, (&words(n * n, 1), n, first, &mut vec![0; 6 * n]))?;
        }
    }
    Ok(())
}

#[kernel]
fn page_sums(bytes: &[u8], page: usize, length: usize, sums: &mut [u32]) {
    let mut sum = 0;
    for &byte in &bytes[global_id(0) * page..][..length] {
        sum += u32::from(byte);
    }
    sums[global_id(0)] = sum;
}

#[test]
fn an_index_takes_no_multiplier() -> Result<()> {
    let design = page_sums::compile(&Config::default())?;
    let mut sums = [0; 3];
    design.verify(NdRange::over(3), (&[1, 2, 3, 4, 5, 6, 7, 8], 3, 2, &mut sums))?;
    assert_eq!((sums, design.estimate(Target::Ecp5).dsps), ([3, 9, 15], 0));
    Ok(())
}

#[test]
fn a_running_sum_remembers_that_it_outgrew_a_word() -> Result<()> {
    #[kernel]
    fn sample(x: &[u32], stride: usize, out: &mut [u32]) {
        let at = global_id(0) * stride;
        out[global_id(1) * 8 + global_id(0)] = if at < x.len() { x[at] } else { 0 };
    }
    // The low word of the product is zero again at every second step, and its 33rd bit at every fourth.
    let (design, mut out) = (sample::compile(&Config::default())?, [1; 16]);
    design.verify(NdRange::over([8, 2]), (&[7, 8], 1 << 31, &mut out))?;
    assert_eq!(out, [7, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(design.estimate(Target::Ecp5).dsps, 0);
    Ok(())
}
