//! Searches through a text.

use crate::common::*;
use sopencl::{Result, prelude::*};

fn text(n: usize) -> Vec<u8> {
    below(n, 8, 1).iter().map(|&letter| letter as u8).collect()
}

#[kernel(group = [1])]
fn find(text: &[u8], places: usize, pattern: &[u8], found: &mut [u32; 1]) {
    'places: for i in 0..places {
        for j in 0..pattern.len() {
            if text[i + j] != pattern[j] {
                continue 'places;
            }
        }
        found[0] = i as u32;
        return;
    }
}

#[test]
fn a_search_runs_ahead_of_the_exit_and_faults_only_before_it() -> Result<()> {
    let (text, design) = (text(8000), find::compile(&Config::default())?);
    assert_near_floor(&design.verify(NdRange::single(), (&text, 9000, &text[7990..], &mut [0]))?, 8000, 4000);
    for (pattern, places) in [(&text[..3], 9000), (&text[..0], 5), (&[9][..], 8000), (&text[40..90], 0)] {
        design.testbench().random_stalls(1).verify(NdRange::single(), (&text, places, pattern, &mut [7]))?;
    }
    let error = design.simulate(NdRange::single(), (&text[..99], 100, &[9], &mut [0])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    Ok(())
}

#[kernel(group = [1])]
fn count_matches(text: &[u8], pattern: &[u8; 4], fallback: &[u8; 4], count: &mut [u32; 1]) {
    let (mut matched, mut found) = (0, 0);
    for &letter in text {
        while matched > 0 && pattern[matched] != letter {
            matched = fallback[matched - 1] as usize;
        }
        matched += usize::from(pattern[matched] == letter);
        if matched == 4 {
            (found, matched) = (found + 1, fallback[3] as usize);
        }
    }
    count[0] = found;
}

#[test]
fn a_table_that_decides_its_own_index_is_kept_on_chip() -> Result<()> {
    let design = count_matches::compile(&Config::default())?;
    let run = design.verify(NdRange::single(), (&text(8000), &[1, 2, 1, 3], &[0, 0, 1, 0], &mut [0]))?;
    assert_near_floor(&run, 8000, 32_000);
    Ok(())
}

#[kernel(group = [1])]
fn mark_escaped(text: &[u8], escaped: &mut [bool]) {
    let mut is_escaped = false;
    for i in 0..escaped.len() {
        escaped[i] = is_escaped;
        is_escaped = !is_escaped && text[i] == 0;
    }
}

#[test]
fn a_load_does_not_wait_for_a_guard_that_it_decides() -> Result<()> {
    let design = mark_escaped::compile(&Config::default())?;
    assert_near_floor(&design.verify(NdRange::single(), (&text(8000), &mut vec![false; 8000]))?, 8000, 200);
    // The last load is outside, and is not needed.
    design.verify(NdRange::single(), (&[1, 0], &mut [false; 3]))?;
    Ok(())
}
