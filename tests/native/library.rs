//! The native run sees what the standard library reads and writes, and ends what it would go on with for ever.
#![allow(clippy::all)]

use crate::{assert_fails, marked};
use sopencl::Result;
use sopencl::prelude::*;
use std::{array, iter};

/// Tries each way, of which the first `racing` must race unless a barrier comes first.
#[track_caller]
fn assert_races(ways: u32, racing: u32, run: impl Fn(u32, bool) -> Result<()>) -> Result<()> {
    for way in 0..ways {
        run(way, true)?;
        let expected = (way < racing).then_some(ErrorKind::DataRace);
        assert_eq!(run(way, false).err().map(|error| error.kind()), expected, "way {way}");
    }
    Ok(())
}

#[device]
fn five() -> u32 {
    5
}

#[device]
fn same(word: u32) -> u32 {
    word
}

/// Work-item 0 writes element 2. Work-item 1 then hands the array to a method.
#[kernel(group = [2])]
fn slices(way: u32, ordered: bool, words: &mut [u32; 4]) {
    if local_id(0) == 0 {
        words[2] = 5;
    }
    if ordered {
        barrier();
    }
    if local_id(0) == 0 {
        return;
    }
    let mut private = [0; 2];
    match way {
        0 => words.rotate_left(1),
        1 => words[2..].rotate_right(1),
        2 => words.copy_within(2.., 0),
        3 => words.copy_within(..=1, 1),
        4 => _ = words.starts_with(&[0, 0, 5]),
        5 => _ = words.ends_with(&private),
        6 => _ = private.starts_with(&words[1..3]),
        7 => _ = words.is_sorted(),
        8 => _ = words.map(|word| word + 1),
        9 => _ = words.map(same),
        10 => words.fill_with(|| 6),
        11 => words[2..].swap_with_slice(&mut private),
        12 => private.swap_with_slice(&mut words[1..3]),
        13 => private.clone_from_slice(&words[2..]),
        14 => _ = std::mem::take(&mut words[2]),
        15 => _ = words.as_chunks::<2>().0[1],
        16 => private = *words.last_chunk().unwrap(),
        17 => private = array::from_fn(|at| words[at + 1]),
        // These leave the written element alone, or write the same.
        18 => words[..2].rotate_left(1),
        19 => words.copy_within(..1, 3),
        20 => _ = words.starts_with(&private),
        21 => _ = words.ends_with(&[1]),
        22 => _ = private.starts_with(words),
        23 => words.fill_with(five),
        24 => _ = words.split_first(),
        _ => _ = words.as_chunks::<2>().0[0],
    }
    words[0] = private[0];
}

#[test]
fn the_methods_of_slices_are_watched() -> Result<()> {
    assert_races(26, 18, |way, ordered| slices::run_native(NdRange::over(2), (way, ordered, &mut [0; 4])))
}

type Outcome = std::result::Result<u32, u8>;

/// Work-item 0 writes element 0 of the first three buffers, and reads `maybe[1]`.
#[kernel(group = [2])]
fn sums(way: u32, ordered: bool, maybe: &mut [Option<u32>; 2], outcome: &mut [Outcome], bytes: &mut [u8]) {
    if local_id(0) == 0 {
        (maybe[0], outcome[0], bytes[0]) = (maybe[1], Ok(5), b'a');
    }
    if ordered {
        barrier();
    }
    if local_id(0) == 0 {
        return;
    }
    match way {
        0 => _ = maybe[1].take(),
        1 => _ = maybe[1].insert(6),
        2 => _ = maybe[1].replace(6),
        3 => _ = maybe[1].take_if(|word| *word > 0),
        4 => _ = maybe[0].get_or_insert(1),
        5 => _ = maybe[0].get_or_insert_with(|| 1),
        6 => _ = maybe[0].as_ref(),
        7 => _ = maybe[0].as_mut(),
        8 => _ = maybe[0].map(|word| word + 1),
        9 => _ = maybe[0].unwrap_or_default(),
        10 => _ = maybe[0].is_some_and(|word| word > 1),
        11 => _ = outcome[0].ok(),
        12 => _ = outcome[0].and_then(|word| Ok(word + 1)),
        13 => _ = bytes.first().ok_or(0).copied(),
        14 => _ = bytes.first_mut().copied(),
        15 => _ = bytes.first().filter(|_| ordered || way > 0).copied(),
        16 => _ = <[u8; 2]>::try_from(&bytes[..2]),
        17 => {
            let _pair: [u8; 2] = bytes[..2].try_into().unwrap();
        }
        18 => _ = bytes[0].is_ascii_digit(),
        // These only read what is only read, write the same, or only borrow.
        19 => _ = maybe[1].get_or_insert(1),
        20 => _ = maybe[1].take_if(|word| *word == 0),
        21 => _ = maybe[0].insert(5),
        22 => {
            let _pair: &[u8; 2] = bytes[..2].try_into().unwrap();
        }
        _ => _ = bytes.first().map(|_| 1),
    }
}

#[test]
fn the_methods_of_option_and_result_are_watched() -> Result<()> {
    let run = |way, ordered| {
        sums::run_native(NdRange::over(2), (way, ordered, &mut [None, Some(5)], &mut [Err(0)], &mut [0; 2]))
    };
    assert_races(24, 19, run)
}

#[device]
fn total<'a>(words: impl Iterator<Item = &'a u32>) -> u32 {
    words.sum()
}

#[device]
fn tail(words: &[u32]) -> impl Iterator<Item = &u32> {
    words.iter().skip(1)
}

/// Gives every other element, and has a `count` of its own.
#[device]
struct Evens<'a>(&'a [u32], usize);

#[device]
impl<'a> Iterator for Evens<'a> {
    type Item = &'a u32;

    fn next(&mut self) -> Option<&'a u32> {
        self.1 += 2;
        self.0.get(self.1 - 2)
    }
}

#[device]
impl Evens<'_> {
    fn count(self) -> u8 {
        7
    }
}

/// Work-item 0 writes element 2 of both buffers. Work-item 1 then iterates.
#[kernel(group = [2])]
fn iterators(way: u32, ordered: bool, words: &mut [u32], maybe: &mut [Option<u32>]) {
    if local_id(0) == 0 {
        (words[2], maybe[2]) = (5, None);
    }
    if ordered {
        barrier();
    }
    if local_id(0) == 0 {
        return;
    }
    let mut items = words.iter();
    match way {
        0 => _ = words.iter().sum::<u32>(),
        1 => _ = words.iter().rev().product::<u32>(),
        2 => _ = words.iter().max(),
        3 => _ = items.by_ref().skip(1).min(),
        4 => _ = (&mut items).sum::<u32>(),
        5 => _ = words.iter().zip(0..).max(),
        6 => _ = words.chunks(2).flatten().copied().count(),
        7 => _ = (0..3).map(|at| &words[at]).cloned().last(),
        8 => _ = words.windows(2).max(),
        9 => _ = words.iter().map(u32::clone).last(),
        10 => _ = words.iter().fold(0, std::ops::Add::add),
        11 => _ = words.iter().fold(0, |sum, word| sum + word),
        12 => _ = words.iter().position(|&word| word == 9),
        13 => _ = words.iter().any(|word| *word == 9),
        14 => _ = words.iter().filter(|&word| word % 2 == 0).count(),
        15 => _ = words.iter().map(|word| word.count_ones()).last(),
        16 => _ = words.iter().max_by_key(|&word| word),
        17 => _ = words.iter().max_by(Ord::cmp),
        18 => _ = total(words.iter()),
        19 => _ = tail(words).max(),
        20 => _ = tail(words).copied().last(),
        21 => _ = Evens(words, 0).copied().sum::<u32>(),
        22 => _ = maybe.iter().flatten().count(),
        23 => _ = maybe[2].iter().count(),
        24 => _ = items.nth(2).copied(),
        25 => _ = words.iter().skip(1).reduce(|a, b| a.max(b)),
        26 => _ = words.iter().reduce(Ord::max),
        // These leave the written element unread.
        27 => _ = words.iter().count(),
        28 => _ = words.iter().last(),
        29 => _ = words.iter().take(2).sum::<u32>(),
        30 => _ = words.iter().copied().step_by(3).max(),
        31 => _ = words.iter().copied().find(|&word| word == 0),
        _ => assert_eq!(Evens(words, 0).count(), 7),
    }
}

#[test]
fn iterators_are_watched() -> Result<()> {
    let run = |way, ordered| iterators::run_native(NdRange::over(2), (way, ordered, &mut [0; 4], &mut [None; 3]));
    assert_races(33, 27, run)
}

#[kernel(group = [1])]
fn sum_of_unwritten(out: &mut u32) {
    #[local]
    let mut tile: [u32; 4];
    tile[..3].fill_with(five);
    *out = tile.iter().sum();
}

#[test]
fn an_iterator_may_not_read_unwritten_memory() {
    assert_fails(sum_of_unwritten::run_native(NdRange::single(), (&mut 0,)), ErrorKind::UnwrittenLocal, &["`tile[3]`"]);
}

#[kernel(group = [1])]
fn consume(way: u32, words: &[u32], out: &mut u32) {
    *out = match way {
        0 => words.iter().sum(),
        1 => words.iter().filter(|&&word| word > 1).map(|word| word * 3).max().unwrap_or(0),
        2 => words.iter().fold(0, |all, word| all ^ word),
        3 => words.iter().map(|word| word * 3).step_by(2).sum(),
        // The inner sum is unrolled, so its 3,144 items take no cycles. Only the bus words count.
        _ => words.windows(8).map(|window| window[..8].iter().sum::<u32>()).fold(0, |all, sum| all ^ sum),
    };
}

#[test]
fn the_loops_of_iterators_count_for_the_floor() -> Result<()> {
    let design = consume::compile(&Config::default())?;
    for (way, floor) in (0..).zip([400, 400, 400, 200, 100]) {
        assert_eq!(design.verify(NdRange::single(), (way, &[1; 400], &mut 0))?.floor(), Some(floor), "way {way}");
    }
    Ok(())
}

#[device]
fn never(_: &u64) -> bool {
    false
}

#[kernel(group = [1])]
fn endless(way: u32, out: &mut u64) {
    *out = match way {
        0 => (0u64..).count() as u64, // counts
        1 => (0..).find(|_| false).unwrap_or(0),
        2 => iter::repeat(1).sum(),
        3 => (0..).find(never).unwrap_or(0),
        4 => (0..u64::MAX).sum(),
        5 => [1].into_iter().cycle().max().unwrap_or(0),
        6 => iter::repeat(None).flatten().next().unwrap_or(0),
        7 => iter::repeat(1u64)
            .any(u64::is_power_of_two)
            .then(|| iter::repeat(2).all(u64::is_power_of_two))
            .is_some()
            .into(),
        8 => (0..).last().unwrap_or(0),
        _ => (0..u64::MAX).count() as u64 + (0..0).max().unwrap_or(0),
    };
}

#[test]
fn fuel_ends_an_endless_iterator() -> Result<()> {
    let run = |way| sopencl_runtime::Launch::new::<endless>(NdRange::single(), (way, &mut 0), true)?.run_native(1000);
    (1..9).for_each(|way| assert_fails(run(way), ErrorKind::Timeout, &["library.rs"]));
    assert_fails(run(0), ErrorKind::Timeout, &[&marked!("library.rs", "counts"), "this iterator"]);
    run(9).map(drop)
}

#[device]
const fn greater(a: f32) -> f32 {
    a.max(-0.0).max(0.0)
}

type Real = f32;

#[kernel(group = [1])]
fn by_path(x: &[f32; 8], direct: &mut [[f32; 8]; 2], passed: &mut [[f32; 8]; 4]) {
    for k in 0..8 {
        (direct[0][k], direct[1][k]) = (x[k].sin(), greater(x[k]));
    }
    *passed = [x.map(f32::sin), x.map(Real::sin), x.map(|x| x.sin()), x.map(greater)];
}

#[test]
fn functions_of_floats_are_our_own_by_path_and_in_closures() -> Result<()> {
    let (mut direct, mut passed, mut differences) = ([[0.0; 8]; 2], [[0.0; 8]; 4], 0);
    for round in 0..200 {
        let x = array::from_fn(|k| (round * 8 + k) as f32 * -0.37);
        by_path::run_native(NdRange::single(), (&x, &mut direct, &mut passed))?;
        let bits = |rows: [[f32; 8]; 4]| rows.map(|row| row.map(f32::to_bits));
        assert_eq!(bits(passed), bits([direct[0], direct[0], direct[0], direct[1]]));
        differences += usize::from(direct[0] != x.map(f32::sin));
    }
    assert!(differences > 0, "the platform's sine gives the same bits, so this test shows nothing");
    Ok(())
}
