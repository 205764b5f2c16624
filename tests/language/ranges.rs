//! Ranges at the ends of their types.

use crate::{assert_fails, plain_cases};
use sopencl::Result;
use sopencl::prelude::*;

#[device]
fn mix(hash: &mut u32, item: u64) {
    *hash = hash.wrapping_mul(31).wrapping_add(item as u32 ^ (item >> 32) as u32).wrapping_add(1);
}

plain_cases! {
    fn a_step_over_all_of_a_type(x, _all, out: 7) {
        let (step, low) = (usize::MAX / (x as usize % 6 + 1), u64::from(x / 64));
        for i in (0..=u64::MAX).step_by(usize::MAX / 5) { mix(&mut out[0], i); }
        for i in (low..=u64::MAX).step_by(step) { mix(&mut out[1], i); }
        for i in (i64::MIN..=i64::MAX).rev().step_by(step) { mix(&mut out[2], i as u64); }
        for (k, i) in (0..=usize::MAX).step_by(1).step_by(usize::MAX / 3).enumerate() { mix(&mut out[3], (i - k) as u64); }
        for i in (0..usize::MAX).step_by(usize::MAX / 3).rev() { mix(&mut out[4], i as u64); }
        for i in (0..=u64::MAX).skip(usize::MAX - x as usize % 3) { mix(&mut out[5], i); }
        for (a, b) in (0..=u64::MAX).skip(usize::MAX - 1).zip(i64::MIN..=i64::MAX) { mix(&mut out[6], a ^ b as u64); }
    }

    fn narrow_types(x, _all, out: 5) {
        for i in (0..=u8::MAX).step_by(x as usize + 51) { mix(&mut out[0], i.into()); }
        for i in (i8::MIN..=i8::MAX).step_by(85).rev() { mix(&mut out[1], i as u64); }
        for i in (0..=u32::MAX).step_by(u32::MAX as usize / 3) { mix(&mut out[2], i.into()); }
        for i in (i32::MIN..i32::MAX).rev().step_by(1 << 30).skip(x as usize % 5) { mix(&mut out[3], i as u64); }
        for i in (u16::MAX - 1..=u16::MAX).step_by(usize::MAX) { mix(&mut out[4], i.into()); }
    }

    fn endless_ranges(x, _all, out: 3) {
        for i in (u64::from(x)..).step_by(1 << 61).take(7) { mix(&mut out[0], i); }
        for (i, k) in (x..).skip(3).step_by(2).zip(0..3u32) { mix(&mut out[1], (i + k).into()); }
        for (k, i) in (5u8..).enumerate().take(x as usize % 4) { mix(&mut out[2], u64::from(i) << k); }
    }

    fn characters_skip_the_surrogates(x, _all, out: 5) {
        let first = ['\u{d7fd}', '\u{e000}', 'x'][x as usize % 3];
        for c in '\u{d7fe}'..'\u{e002}' { mix(&mut out[0], c.into()); }
        for c in (first..='\u{e001}').rev().take(5) { mix(&mut out[1], c.into()); }
        for c in ('\0'..=char::MAX).step_by(0xd801) { mix(&mut out[2], c.into()); }
        for (c, _) in (first..).zip(0..5) { mix(&mut out[3], c.into()); }
        out[4] = u32::from(('a'..='z').contains(&first));
    }
}

#[kernel]
fn letters(first: char, out: &mut [u32]) {
    for c in (first..).take(3) {
        out[0] = c as u32;
    }
}

#[test]
fn no_character_follows_the_last() -> Result<()> {
    let design = letters::compile(&Config::default())?;
    design.verify(NdRange::single(), ('\u{10fffc}', &mut [0]))?;
    assert_fails(design.simulate(NdRange::single(), ('\u{10fffd}', &mut [0])), ErrorKind::Panic, &["char::MAX"]);
    Ok(())
}
