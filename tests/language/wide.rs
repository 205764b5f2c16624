//! Integers of 128 bits where they are stored and passed, and the hardware that they become.
//! `numbers.rs` has their methods.

use crate::{interpret, plain_cases};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::Result;
use sopencl::prelude::*;

/// Numbers of every length, with long runs of zeros and of ones.
fn samples(count: usize, seed: u64) -> Vec<u128> {
    let mut random = SmallRng::seed_from_u64(seed);
    let sample = |_| {
        let word = random.random::<u128>() >> random.random_range(0..128) << (random.random_range(0..2) * 40);
        if random.random_ratio(1, 4) { !word } else { word }
    };
    (0..count).map(sample).collect()
}

const GOLDILOCKS: u128 = 0xffff_ffff_0000_0001;
const POWERS: [u128; 6] = [1, 1 << 63, 1 << 64, 3 << 63, 1 << 127, u128::MAX];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Account {
    tag: u8,
    balance: i128,
}

#[test]
fn they_lie_in_parameters_buffers_arrays_and_tables() -> Result<()> {
    #[kernel(group = [1])]
    fn ledger(step: i128, x: &[u128], accounts: &mut [Account], totals: &mut [Option<u128>; 8]) {
        let mut bins = [0u128; 8];
        for (&x, account) in x.iter().zip(accounts) {
            bins[x as usize % 8] ^= x.wrapping_add(POWERS[account.tag as usize % 6]);
            account.balance = account.balance.wrapping_add(step);
            account.tag = match x as i128 {
                i128::MIN..-0x1_0000_0000_0000_0000 => 1,
                -1 => 2,
                0x1_0000_0000_0000_0000.. => 3,
                _ => 4,
            };
        }
        for (total, bin) in totals.iter_mut().zip(bins) {
            *total = bin.checked_sub(0x8000_0000_0000_0000_0000_0000_0000_0000);
        }
    }
    let x = [samples(60, 1), vec![u128::MAX]].concat();
    let mut accounts: Vec<_> = (0..61).map(|tag| Account { tag, balance: 1 }).collect();
    let args = (-1 << 100, &x[..], &mut accounts[..], &mut [None; 8]);
    ledger::compile(&Config::default())?.verify(NdRange::single(), args)?;
    assert_eq!((accounts[60].tag, accounts[60].balance), (2, 1 - (1 << 100)));
    Ok(())
}

#[test]
fn extended_and_constant_operands_give_the_same_bits() -> Result<()> {
    #[kernel]
    fn mixed(x: &[u128], y: &[u128], unsigned: &mut [[u128; 16]], signed: &mut [[i128; 14]]) {
        let (x, y) = (x[global_id(0)], y[global_id(0)]);
        let (a, b) = (x as u64 as u128, y as u64 as u128);
        unsigned[global_id(0)] = [
            a * b,
            a * (y as u32 as u128) + b,
            a.wrapping_sub(b),
            x % GOLDILOCKS,
            x / GOLDILOCKS,
            x / 3,
            x % 1_000_000_007,
            x / (1 << 70) + x % (1 << 70),
            x % (u128::MAX >> 1),
            x / u128::MAX,
            a % (GOLDILOCKS << 9),
            x % (b | 1),
            a / (y | 1),
            x.wrapping_mul(GOLDILOCKS << 30),
            (x as f64 * 1.5) as u128,
            (x as f32 * 0.7) as u128,
        ];
        let (x, a, b) = (x as i128, x as i64 as i128, y as i64 as i128);
        signed[global_id(0)] = [
            a * b,
            (a * b) >> 32,
            (a * b + a) >> 70,
            (a - b) * (y as i16 as i128),
            a * -7,
            a * (y as u64 as i128),
            (a as i8 as i128) * (b as i32 as i128),
            x.wrapping_mul(b),
            (a << 32) / (b | 1),
            (a << 32) % (b | 1),
            x / -1000,
            x.rem_euclid(GOLDILOCKS as i128),
            (x as f64 * 1.5) as i128,
            (a as f32 * x as f32) as i128,
        ];
    }
    let (x, y) = (samples(300, 2), samples(300, 3));
    let (mut unsigned, mut signed) = (vec![[0; 16]; 300], vec![[0; 14]; 300]);
    interpret::<mixed>(NdRange::over(300), (&x, &y, &mut unsigned, &mut signed))
}

#[test]
fn a_product_of_two_extended_words_is_one_product() -> Result<()> {
    #[kernel]
    fn unsigned(a: &[u64], b: &[u64], out: &mut [u128]) {
        out[global_id(0)] = a[global_id(0)] as u128 * b[global_id(0)] as u128;
    }
    #[kernel]
    fn signed(a: &[i64], b: &[i64], out: &mut [i128]) {
        out[global_id(0)] = i128::from(a[global_id(0)]) * i128::from(b[global_id(0)]);
    }
    let (unsigned, signed) = (unsigned::compile(&Config::default())?, signed::compile(&Config::default())?);
    assert_eq!([unsigned.estimate(Target::Ecp5).dsps, signed.estimate(Target::Ecp5).dsps], [16, 16]);
    let [a, b] = [4, 5].map(|seed| samples(50, seed).into_iter().map(|x| x as i64).collect::<Vec<_>>());
    signed.verify(NdRange::over(50), (&a, &b, &mut [0; 50])).map(drop)
}

#[test]
fn modular_products_give_a_result_in_every_cycle() -> Result<()> {
    #[kernel]
    fn residues(a: &[[u64; 2]], modulus: u64, out: &mut [[u64; 2]]) {
        let [a, b] = a[global_id(0)];
        let product = a as u128 * b as u128;
        out[global_id(0)] = [(product % GOLDILOCKS) as u64, (product % modulus as u128) as u64];
    }
    let a: Vec<_> = samples(1000, 6).into_iter().map(|x| [x as u64, !(x >> 64) as u64]).collect();
    let design = residues::compile(&Config::default())?;
    let run = design.verify(NdRange::over(1000), (&a, 0xd1b5_4a32_d192_ed03, &mut vec![[0; 2]; 1000]))?;
    println!("{} cycles, {}", run.cycles(), design.estimate(Target::Ecp5));
    assert!(run.cycles() < 1500, "{}", run.profile());
    Ok(())
}

plain_cases! {
    fn ranges(x, _all, out: 8) {
        let (n, carry) = (u128::from(x % 9), u128::from(u64::MAX) - 2);
        let mix = |all: u32, item: u128| all.wrapping_mul(31).wrapping_add(item as u32 ^ (item >> 64) as u32);
        out[0] = 0;
        for item in carry..carry + n {
            out[0] = mix(out[0], item);
        }
        out[1] = (u128::MAX - n..=u128::MAX).fold(1, mix) ^ (0..=n).rev().fold(2, mix);
        out[2] = (-3..n as i128 - 4).rev().map(|item| item as u128).fold(3, mix);
        out[3] = (carry..).step_by(2).skip(1).zip(0..x % 5).map(|(item, _)| item).fold(4, mix);
        out[4] = (0..u128::MAX).rev().take(3).fold(5, mix) + (n..4).count() as u32;
        let mut rest = carry..=carry + n;
        out[5] = [rest.next(), rest.next_back(), rest.nth(2)].into_iter().flatten().fold(6, mix);
        out[6] = u32::from(rest.is_empty()) + 2 * u32::from((n..4).is_empty()) + 4 * u32::from(rest.contains(&carry));
        out[7] = rest.fold(7, mix);
    }
}
