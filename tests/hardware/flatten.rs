//! Nests whose outer loop passes something through the inner one, and must not wait for a trip into it and out again.

use crate::common::*;
use sopencl::{Result, prelude::*};

/// Compiles and verifies a task, and holds it to so many cycles.
macro_rules! within {
    ($kernel:ident, $arguments:expr, $cycles:expr) => {{
        let design = $kernel::compile(&Config::default())?;
        let run = design.verify(NdRange::single(), $arguments)?;
        assert!(run.cycles() <= $cycles as u64, "{} cycles\n{}", run.cycles(), design.report());
        design
    }};
}

fn bytes(count: usize, seed: u64) -> Vec<u8> {
    words(count, seed).iter().map(|&word| (word >> 8) as u8).collect()
}

#[kernel(group = [1])]
fn expand_runs(runs: &[[u8; 2]], out: &mut [u8]) {
    let mut at = 0;
    for &[count, byte] in runs {
        for _ in 0..count {
            out[at] = byte;
            at += 1;
        }
    }
}

#[kernel(group = [1])]
fn expand_some(runs: &[[u8; 2]], out: &mut [u32]) {
    let mut at = 0;
    for &[count, byte] in runs {
        if byte % 4 != 0 {
            let end = at + u32::from(count);
            while at < end {
                out[at as usize] = byte.into();
                at += 1;
            }
        }
    }
}

#[test]
fn an_index_that_an_inner_loop_moves_needs_no_trip_through_it() -> Result<()> {
    let runs: Vec<[u8; 2]> = words(1000, 1).iter().map(|w| [(w % 8) as u8, (w >> 8) as u8]).collect();
    let total = runs.iter().map(|run| usize::from(run[0])).sum();
    let design = within!(expand_runs, (&runs, &mut vec![0; total]), total * 5 / 4);
    let error = design.verify(NdRange::single(), (&runs, &mut vec![0; total - 1])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    within!(expand_some, (&runs, &mut vec![0; total]), total * 5 / 4);
    Ok(())
}

#[kernel(group = [1])]
fn all_collatz_steps(starts: &[u32], out: &mut [u32]) {
    let mut total = 0;
    for &start in starts {
        let mut n = start;
        while n > 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            total += 1;
        }
    }
    out[0] = total;
}

#[test]
fn a_running_total_lets_the_inner_loops_take_turns() -> Result<()> {
    let (starts, mut out) = ((1..=300).collect::<Vec<u32>>(), [0]);
    within!(all_collatz_steps, (&starts, &mut out), 17_000);
    assert_eq!(out, [14_167]);
    Ok(())
}

#[kernel(group = [1])]
fn erode(image: &[[u8; 80]], out: &mut [[u8; 80]]) {
    let (mut lines, mut window) = ([[255u8; 80]; 2], [255u8; 3]);
    for y in 0..image.len() {
        for x in 0..80 {
            let column = [lines[0][x], lines[1][x], image[y][x]];
            for row in 0..2 {
                lines[row][x] = column[row + 1];
            }
            window = [window[1], window[2], column[0].min(column[1]).min(column[2])];
            out[y][x] = window[0].min(window[1]).min(window[2]);
        }
    }
}

#[kernel(group = [1])]
fn blur_down(image: &[u8], out: &mut [u8], width: usize, height: usize) {
    let (mut above, mut left, mut at) = ([0u8; 256], 0u8, 0);
    for _ in 0..height {
        for x in 0..width {
            let pixel = image[at];
            out[at] = pixel / 2 + above[x] / 4 + left / 4;
            (above[x], left) = (pixel, pixel);
            at += 1;
        }
    }
}

/// More accesses than a gate could compare one by one. The four stores take two cycles on the array's two ports.
#[kernel(group = [1])]
fn sum_of_rows(image: &[[u8; 64]], out: &mut [[u8; 64]]) {
    let (mut lines, mut left) = ([[0u8; 64]; 4], 0);
    for y in 0..image.len() {
        for x in 0..64 {
            let column = [lines[0][x], lines[1][x], lines[2][x], lines[3][x], image[y][x]];
            for row in 0..4 {
                lines[row][x] = column[row + 1];
            }
            out[y][x] = column[0] ^ column[2] ^ column[3] ^ left;
            left = column[1];
        }
    }
}

#[test]
fn a_window_slides_from_one_row_into_the_next() -> Result<()> {
    let pixels = bytes(80 * 50, 1);
    within!(erode, (pixels.as_chunks().0, &mut vec![[0; 80]; 50]), 4000 + 450);
    within!(sum_of_rows, (&pixels.as_chunks().0[..60], &mut vec![[0; 64]; 60]), 2 * 60 * 64 + 550);
    let design = within!(blur_down, (&pixels, &mut vec![0; 4000], 100, 40), 4000 + 550);
    // Short rows meet what the row before has only just stored.
    for (width, height) in [(0, 5), (5, 0), (1, 40), (2, 40), (3, 1), (7, 9)] {
        design.verify(NdRange::single(), (&pixels, &mut vec![0; 4000], width, height))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn crc(words: &[u32], bits: u32, out: &mut [u32]) {
    let mut crc = !0;
    for (i, &word) in words.iter().enumerate() {
        crc ^= word;
        for _ in 0..bits {
            crc = if crc & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 };
        }
        out[i] = crc;
    }
}

#[test]
fn the_code_around_an_inner_loop_takes_no_cycle_of_its_own() -> Result<()> {
    let words = words(300, 1);
    let design = within!(crc, (&words, 16, &mut vec![0; 300]), 300 * 16 + 300);
    for bits in [0, 1] {
        design.verify(NdRange::single(), (&words, bits, &mut vec![0; 300]))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn bubble_down(keys: &[u32], best: &mut [u32; 16]) {
    let mut top = [0; 16];
    for &key in keys {
        let mut at = 0;
        while at < 16 && key > top[at] {
            if at > 0 {
                top[at - 1] = top[at];
            }
            at += 1;
        }
        if at > 0 {
            top[at - 1] = key;
        }
    }
    *best = top;
}

#[test]
fn an_inner_loop_that_seldom_runs_costs_a_few_cycles() -> Result<()> {
    let design = within!(bubble_down, (&words(4000, 1), &mut [0; 16]), 4000 * 4);
    design.verify(NdRange::single(), (&words(0, 1), &mut [0; 16]))?;
    Ok(())
}

#[kernel(group = [1])]
fn insertion_sort(keys: &[u32; 200], out: &mut [u32; 200]) {
    let mut sorted = *keys;
    for i in 1..200 {
        let (key, mut j) = (sorted[i], i);
        while j > 0 && sorted[j - 1] > key {
            sorted[j] = sorted[j - 1];
            j -= 1;
        }
        sorted[j] = key;
    }
    *out = sorted;
}

#[kernel(group = [1])]
fn keep_largest(keys: &[u32], out: &mut [u32; 63]) {
    let mut heap = [0; 63];
    for &key in keys {
        if key > heap[0] {
            let mut at = 0;
            while at < 31 {
                let (left, right) = (heap[2 * at + 1], heap[2 * at + 2]);
                if left.min(right) >= key {
                    break;
                }
                heap[at] = left.min(right);
                at = if left < right { 2 * at + 1 } else { 2 * at + 2 };
            }
            heap[at] = key;
        }
    }
    *out = heap;
}

#[kernel(group = [1])]
fn count_matches(pattern: [u8; 12], borders: [u8; 12], text: &[u8], out: &mut [u32]) {
    let (mut matched, mut count) = (0, 0);
    for &letter in text {
        while matched > 0 && pattern[matched] != letter {
            matched = borders[matched - 1] as usize;
        }
        matched += usize::from(pattern[matched] == letter);
        if matched == 12 {
            count += 1;
            matched = borders[11] as usize;
        }
    }
    out[0] = count;
}

#[test]
fn searches_and_insertions_follow_each_other() -> Result<()> {
    let nearly_sorted = std::array::from_fn(|i| 4 * i as u32 + words(1, i as u64)[0] % 16);
    within!(insertion_sort, (&nearly_sorted, &mut [0; 200]), 2000);
    within!(keep_largest, (&words(3000, 1), &mut [0; 63]), 3000 * 7);
    let text: Vec<u8> = bytes(3000, 1).iter().map(|byte| b"aaaaab"[usize::from(byte % 6)]).collect();
    let borders = [0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 5, 6];
    within!(count_matches, (*b"aaaaabaaaaab", borders, &text, &mut [0]), 3000 * 4);
    Ok(())
}

#[kernel(group = [1])]
fn decode_varints(bytes: &[u8], out: &mut [u32]) {
    let mut at = 0;
    'numbers: for slot in out {
        let (mut number, mut shift) = (0u32, 0);
        loop {
            let byte = bytes[at];
            at += 1;
            match byte {
                0 if shift > 14 => return,
                1 => continue 'numbers,
                _ => number |= u32::from(byte & 127).wrapping_shl(shift),
            }
            shift += 7;
            if byte < 128 {
                break;
            }
        }
        *slot = number;
    }
}

#[test]
fn exits_and_faults_keep_their_meaning_in_a_flat_loop() -> Result<()> {
    let mut bytes: Vec<u8> = bytes(3000, 1).iter().map(|&byte| byte.max(1)).collect();
    let count = bytes.iter().filter(|&&byte| byte < 128).count();
    let design = within!(decode_varints, (&bytes, &mut vec![7; count]), 3000 + 300);
    let error = design.verify(NdRange::single(), (&bytes, &mut vec![7; count + 1])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    bytes[100..104].copy_from_slice(&[200, 200, 200, 0]);
    design.verify(NdRange::single(), (&bytes, &mut vec![7; count + 1]))?;
    Ok(())
}

#[kernel(group = [1])]
fn encode_runs(bytes: &[u8], out: &mut [[u8; 2]]) {
    let (mut i, mut at) = (0, 0);
    while i < bytes.len() {
        let (byte, mut count) = (bytes[i], 0);
        while i < bytes.len() && bytes[i] == byte && count < 255 {
            count += 1;
            i += 1;
        }
        out[at] = [count, byte];
        at += 1;
    }
}

#[test]
fn a_scan_reads_on_from_where_its_inner_loop_stopped() -> Result<()> {
    let mut bytes: Vec<u8> = bytes(2000, 1).iter().map(|byte| byte % 2).collect();
    bytes[100..400].fill(7);
    within!(encode_runs, (&bytes, &mut vec![[0; 2]; 2000]), 2000 * 8 / 5);
    Ok(())
}
