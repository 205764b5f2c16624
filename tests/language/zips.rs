//! A `zip` takes one item too many from its first iterator just where plain Rust does, whatever the twin watches in it.

use crate::plain_cases;
use sopencl::prelude::*;
use std::iter::{self, Zip};
use std::ops::RangeFrom;
use std::panic::catch_unwind;
use std::slice::Iter;

const WORDS: [u32; 7] = [1, 2, 3, 4, 0, 0, 0];

#[device]
fn inverses(words: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    words.map(|word| 12 / word)
}

/// Each body divides by zero if it takes an item too many. The native run must do as a plain function does, and
/// the IR must have no fault that the function lacks.
macro_rules! zips {
    ($words:ident: $($name:ident = $body:expr;)*) => {$(
        #[test]
        #[allow(clippy::all, reason = "a case spells things oddly on purpose")]
        fn $name() {
            #[kernel]
            fn case($words: &[u32], out: &mut [u32]) {
                out[0] = $body;
            }
            fn plain($words: &[u32]) -> u32 {
                #[allow(dead_code)]
                fn inverses(words: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
                    words.map(|word| 12 / word)
                }
                $body
            }
            let expected = catch_unwind(|| plain(&WORDS)).map_err(|_| ErrorKind::Arithmetic);
            let mut out = [77];
            let native = case::run_native(NdRange::single(), (&WORDS, &mut out));
            assert_eq!(native.map(|()| out[0]).map_err(|error| error.kind()), expected, "natively");
            if expected.is_ok() {
                crate::interpret::<case>(NdRange::single(), (&WORDS, &mut [77])).unwrap();
            }
        }
    )*};
}

/// Asks for one item after another, where `sum` would fold.
#[device]
fn steps(mut items: impl Iterator) -> u32 {
    let mut count = 0;
    while items.next().is_some() {
        count += 1;
    }
    count
}

zips! { w:
    copied_first = steps(w.iter().copied().map(|v| 12 / v).zip(0..4));
    cloned_second = steps(w.iter().map(|v| 12 / v).zip(w[..4].iter().cloned()));
    through_a_helper = steps(inverses(w.iter().copied()).zip(&w[..4]));
    of_an_array = steps(inverses(w.iter().copied()).zip([5; 4]));
    as_a_function = steps(iter::zip(inverses(w.iter().copied()), w[..5].windows(2)));
    by_its_path = steps(Iterator::zip(inverses(w.iter().copied()), w.chunks(2)));
    nested = steps(inverses(w.iter().copied()).zip(0..9).zip(0..4));
    skipped = steps(inverses(w.iter().copied()).skip(1).enumerate().zip(0..3));
    fused = steps(inverses(w.iter().copied()).fuse().zip(0..4));
    skipped_past_its_end = steps(inverses(w.iter().copied()).zip(0..4).skip(5));
    taken = steps(inverses(w.iter().copied()).take(6).zip(0..4));
    inclusive = steps(inverses(w.iter().copied()).zip(0..=3));
    of_letters = steps(inverses(w.iter().copied()).zip('a'..'e'));
    of_an_option = steps(inverses(w[3..].iter().copied()).zip(Some(1)));
    of_once = steps(inverses(w[3..].iter().copied()).zip(iter::once(1)));
    stepped = steps(inverses(w.iter().copied()).step_by(2).zip(0..2));
    folded = inverses(w.iter().copied()).zip(0..4).map(|(a, b)| a * b).sum();
    folded_taken = inverses(w.iter().copied()).take(6).zip(0..=3).map(|(a, b)| a * b).sum();
    folded_array = inverses(w.iter().copied()).zip([5; 5].into_iter().skip(1)).count() as u32;
    folded_stepped = inverses(w.iter().copied()).step_by(2).zip(0..2).count() as u32;
    folded_chained = inverses(w.iter().copied().chain(1..3)).zip((0..4).rev()).count() as u32;
    folded_with_a_chain = inverses(w.iter().copied()).zip((0..2).chain(0..2)).map(|(a, b)| a * b).sum();
    folded_chains = inverses(w.iter().copied().chain(1..3)).zip((0..1).chain(0..3)).map(|(a, b)| a * b).sum();
    folded_wide = inverses(w.iter().copied()).zip(0..4u128).count() as u32;
    of_a_wide_range = steps(inverses(w.iter().copied()).zip(0..4u128));
    folded_flattened = inverses([[w[0], w[1]], [w[2], w[4]]].into_iter().flatten()).zip(0..3).count() as u32;
    folded_filtered = inverses(w.iter().copied().filter(|&v| v < 9)).zip(0..4).count() as u32;
    folded_inspected = inverses(w.iter().copied().inspect(|_| ())).zip(0..4).count() as u32;
    folded_skipped_behind_take = inverses(w.iter().copied()).take(6).skip(1).zip(0..3).count() as u32;
}

#[device]
fn numbered<I: Iterator>(items: I) -> Zip<I, RangeFrom<u32>> {
    items.zip(1..)
}

#[device]
fn dot(pairs: Zip<Iter<u32>, Iter<u32>>) -> u32 {
    pairs.map(|(a, b)| a * b).sum()
}

plain_cases! {
    fn a_signature_may_name_a_zip(x, all, out: 2) {
        *out = [numbered(0..x).map(|(a, b)| a * b).sum(), dot(all.iter().zip(&all[x as usize % 5..]))];
    }
}
