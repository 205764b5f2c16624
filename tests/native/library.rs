//! The native run sees what the standard library reads and writes, and ends what it would go on with for ever.
#![allow(clippy::all)]

use sopencl::Result;
use sopencl::prelude::*;
use std::array;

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
        9 => _ = words.map(|word| same(word)),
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
        23 => words.fill_with(|| five()),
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
const fn greater(a: f32) -> f32 {
    a.max(-0.0).max(0.0)
}

type Real = f32;

#[kernel(group = [1])]
fn by_path(x: &[f32; 8], direct: &mut [[f32; 8]; 2], passed: &mut [[f32; 8]; 4]) {
    for k in 0..8 {
        (direct[0][k], direct[1][k]) = (x[k].sin(), greater(x[k]));
    }
    *passed = [x.map(|x| f32::sin(x)), x.map(|x| Real::sin(x)), x.map(|x| x.sin()), x.map(|x| greater(x))];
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
