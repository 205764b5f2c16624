//! The methods and functions of arrays and slices that are no iterators, and parameters of one element.

use crate::{assert_fails, plain_cases};
use sopencl::Result;
use sopencl::prelude::*;
use std::array;
use std::cmp::Ordering;

#[device]
fn digest(words: &[u32]) -> u32 {
    let mut hash = words.len() as u32;
    for &word in words {
        hash = hash.rotate_left(5) ^ word;
    }
    hash
}

#[device]
fn doubled<T: Number, const N: usize>(values: [T; N]) -> [T; N] {
    values.map(|value| value + value)
}

/// Is equal and ordered by its last digit.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Digit(u32);

#[device]
impl PartialEq for Digit {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 10 == other.0 % 10
    }
}

#[device]
impl PartialOrd for Digit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.0 % 10).partial_cmp(&(other.0 % 10))
    }
}

impl Default for Digit {
    fn default() -> Self {
        Self(9)
    }
}

plain_cases! {
    fn arrays_from_closures(x, all, out: 8) {
        let mut calls = 0;
        let mut short: [u32; 3] = array::from_fn(|i| { calls += 1; x * calls + i as u32 });
        let long = array::from_fn::<_, 40, _>(|i| all[i % 12].wrapping_add(x));
        let grid: [[(u8, u32); 2]; 3] = std::array::from_fn(|i| array::from_fn(|j| (j as u8, short[i])));
        let none: [u32; 0] = array::from_fn(|_| unreachable!());
        let taken = short.map(|word| { short[2] = 5; word + short[1] });
        let [.., last] = doubled(*out);
        let same = array::repeat::<u32, 3>(x);
        *out = [calls, digest(&long), grid[x as usize % 3][1].1, digest(&none), digest(&taken), last, short[2], same[2]];
    }

    fn rotations_of_arrays(x, all, out: 12) {
        let k = x as usize;
        let (mut five, mut eight) = ([1, 2, x, 4, 5], [(x, 0u8), (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (7, 7)]);
        let mut long: [u32; 50] = array::from_fn(|i| i as u32 * x);
        five.rotate_left(k % 6);
        five.rotate_right(1);
        eight.rotate_right(k % 9);
        long.rotate_left(k % 51);
        long.rotate_right(47);
        long[3..].rotate_right(12);
        long[k % 4..9].rotate_left(2);
        out.copy_from_slice(all);
        out[..k % 13].rotate_right(k % 13 / 3);
        out.rotate_left(1);
        out[0] ^= digest(&five) ^ digest(&long) ^ eight[2].0 ^ x.rotate_left(3);
    }

    fn copies_within_a_slice(x, all, out: 12) {
        let k = x as usize;
        out.clone_from_slice(all);
        out.copy_within(k % 3..k % 3 + 9, k % 4);
        out.copy_within(..=2, k % 10);
        let mut private: [u32; 12] = array::from_fn(|i| i as u32 + x);
        private.copy_within(2.., 0);
        private.copy_within(..k % 11, 1);
        private[..5].swap_with_slice(&mut out[7..]);
        let mut next = digest(&private);
        out[..k % 3].fill_with(|| { next = next.wrapping_add(1); next });
    }

    fn ends_and_order(x, all, out: 8) {
        let part = &all[..x as usize % 13];
        let digits = [Digit(x), Digit(13), Digit(24)];
        *out = [
            part.starts_with(&[0, 1, 2]),
            part.ends_with(&[3, 4]),
            all[..5].starts_with(part),
            all[2..7].ends_with(&all[x as usize % 8..7]),
            part.is_sorted() && [1.0, x as f32, 7.0].is_sorted(),
            [0.0, (x as f32 - 3.0).sqrt()].is_sorted(),
            digits.is_sorted(),
            digits.starts_with(&[Digit(12)]),
        ]
        .map(|holds| holds as u32);
    }

    fn parts_at_the_ends(x, all, out: 10) {
        let part = &all[..x as usize % 6];
        if let Some((first, rest)) = part.split_first() { out[0] = first + digest(rest) }
        if let Some((last, rest)) = part.split_last() { out[1] = last + digest(rest) }
        if let Some(&[a, b]) = part.first_chunk() { out[2] = a + b }
        if let Some(three) = part.last_chunk::<3>() { out[3] = digest(three) }
        if let Some((front, back)) = part.split_at_checked(2) { out[4] = digest(front) ^ digest(back) }
        if let Some((rest, two)) = part.split_last_chunk::<2>() { out[5] = digest(rest) + two[0] }
        let mut rest = &mut out[6..6 + x as usize % 5];
        while let Some((pair, others)) = std::mem::take(&mut rest).split_first_chunk_mut::<2>() {
            (*pair, rest) = ([x, others.len() as u32], others);
        }
        if let Some((last, _)) = out.split_last_mut() { *last += 1 }
        if let Some((front, _)) = out.split_at_mut_checked(x as usize) { front.reverse() }
    }

    fn chunks_and_flat_views(x, all, out: 11) {
        let k = x as usize;
        let (pairs, rest) = all[k % 4..].as_chunks::<2>();
        let (head, triples) = all[..7 + k % 4].as_rchunks::<3>();
        out[0] = pairs[k % 4][1] + digest(rest) + digest(head) + digest(triples[1..].as_flattened());
        let mut private: [(u8, [u32; 2]); 15] = array::from_fn(|i| (i as u8, [x, i as u32]));
        let (threes, _) = private[k % 3..].as_chunks_mut::<3>();
        threes[k % 4][2].1[1] += 100;
        let (squares, _) = threes.as_chunks_mut::<2>();
        squares[k % 2][1].rotate_left(1);
        squares[1..].as_flattened_mut().as_flattened_mut()[k % 6].0 = 50;
        for (tag, words) in private {
            out[1] = out[1].rotate_left(3) ^ tag as u32 ^ words[1];
        }
        let mut grid = [[x, 1], [2, 3], [4, 5]];
        grid[1..].as_flattened_mut()[k % 4] = 9;
        let (lone, quads) = grid.as_rchunks::<2>();
        out[2] = digest(quads[0].as_flattened()) + lone[0][0];
        for triple in out[3 + k % 2..].as_chunks_mut::<3>().0 {
            *triple = [x, triple[0], 3];
        }
    }

    fn taking_leaves_the_default(x, _all, out: 4) {
        let (mut pair, mut digit) = ((x, Some(x)), Digit(x));
        out[1] = std::mem::take(&mut out[0]) + std::mem::take(&mut pair).0 + std::mem::take(&mut digit).0;
        (out[2], out[3]) = (pair.0 + pair.1.is_some() as u32, digit.0);
    }
}

#[kernel(group = [1])]
fn overreach(way: u32, count: usize, words: &mut [u32]) {
    match way {
        0 => words.rotate_left(count),
        1 => words[..count - 3].rotate_right(3),
        2 => words.copy_within(2..count, 0),
        3 => words.copy_within(..2, count - 1),
        _ => words[..count - 3].swap_with_slice(&mut [0]),
    }
}

#[test]
fn moving_past_the_end_faults() -> Result<()> {
    let design = overreach::compile(&Config::default())?;
    for way in 0..5 {
        let kind = if way == 2 { ErrorKind::OutOfBounds } else { ErrorKind::Panic };
        assert_fails(design.simulate(NdRange::single(), (way, 5, &mut [0; 4])), kind, &[]);
        assert_fails(overreach::run_native(NdRange::single(), (way, 5, &mut [0; 4])), kind, &[]);
    }
    Ok(())
}

#[kernel(group = [1])]
fn delay_by_rotation<const N: usize>(x: &[u32], y: &mut [u32]) {
    let mut line = [0; N];
    for (&x, y) in x.iter().zip(y) {
        line.rotate_right(1);
        line[0] = x;
        *y = line[N - 1] ^ line[N / 2];
    }
}

#[kernel(group = [1])]
fn delay_by_loop<const N: usize>(x: &[u32], y: &mut [u32]) {
    let mut line = [0; N];
    for (&x, y) in x.iter().zip(y) {
        for k in (1..N).rev() {
            line[k] = line[k - 1];
        }
        line[0] = x;
        *y = line[N - 1] ^ line[N / 2];
    }
}

#[test]
fn a_rotation_costs_what_a_shift_does() -> Result<()> {
    fn compare<const N: usize>() -> Result<()> {
        let (x, mut y) = (Vec::from_iter(0..2000), vec![0; 2000]);
        let rotated = delay_by_rotation::<N>::compile(&Config::default())?;
        let shifted = delay_by_loop::<N>::compile(&Config::default())?;
        let cycles = shifted.verify(NdRange::single(), (&x, &mut y))?.cycles();
        let own = rotated.verify(NdRange::single(), (&x, &mut y))?.cycles();
        assert!(own <= cycles + 8, "{own} cycles for {cycles}, with {N} words");
        let (own, luts) = (rotated.estimate(Target::Ecp5).luts, shifted.estimate(Target::Ecp5).luts);
        assert!(own <= luts * 21 / 20, "{own} LUTs for {luts}, with {N} words");
        Ok(())
    }
    compare::<6>().and(compare::<40>()).and(compare::<500>())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Span {
    low: i16,
    high: i64,
}

#[kernel(group = [1])]
fn summary<T: DeviceCopy>(x: &[i16], gain: &i16, span: &mut Span, pair: &mut (u8, f32), from: &T, to: &mut T) {
    for &x in x {
        span.low = span.low.min(x * gain);
        span.high += i64::from(x);
        pair.1 += x as f32;
    }
    *pair = (pair.0 + 1, pair.1);
    *to = *from;
}

#[kernel]
fn count_odd(x: &[i16], total: &mut u32) {
    atomic_add(total, (x[global_id(0)] & 1) as u32);
}

#[test]
fn a_reference_is_a_buffer_of_one_element() -> Result<()> {
    let (mut span, mut pair, mut to, mut total) = (Span { low: 0, high: 10 }, (1, 0.5), [0u8; 3], 5);
    let design = summary::<[u8; 3]>::compile(&Config::default())?;
    design.verify(NdRange::single(), (&[3, -4, 8], &2, &mut span, &mut pair, &[1, 2, 3], &mut to))?;
    assert_eq!((span, pair, to), (Span { low: -8, high: 17 }, (2, 7.5), [1, 2, 3]));
    count_odd::compile(&Config::default())?.verify(NdRange::over(3), (&[3, -4, 7], &mut total))?;
    assert_eq!(total, 7);
    Ok(())
}
