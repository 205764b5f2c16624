//! The twin gives temporaries blocks of their own. Whatever Rust accepts around them must still build, and mean the same.

use sopencl::Result;
use sopencl::prelude::*;

#[device]
struct View<'a> {
    words: &'a [u32],
    step: usize,
}

#[device]
impl<'a> View<'a> {
    fn first(&self) -> &'a u32 {
        &self.words[0]
    }

    const fn all(&self) -> &'a [u32] {
        self.words
    }

    fn own_step(&self) -> &usize {
        &self.step
    }

    fn sizes(&self) -> (usize, usize) {
        (self.words.len(), self.step)
    }

    fn at(&self, position: usize) -> std::result::Result<u32, u32> {
        if position < self.words.len() { Ok(self.words[position]) } else { Err(0) }
    }
}

#[device]
fn view(words: &[u32]) -> View<'_> {
    View { words, step: 2 }
}

#[device]
fn lend(words: &mut [u32]) -> &mut [u32] {
    words
}

macro_rules! bind_beside {
    ($name:ident, $value:expr) => {
        #[device]
        fn hygienic(words: &[u32]) -> usize {
            let (length, $name) = view(words).sizes();
            10 * length + $value
        }
    };
}

bind_beside!(length, length);

#[kernel(group = [1])]
#[allow(non_snake_case)]
fn outlives(x: &[u32], out: &mut [u32]) {
    let first = view(x).first();
    let all = view(x).all();
    let words: &[u32] = view(x).words;
    let &step = view(x).own_step();
    let (N, M) = view(x).sizes();
    let (Ok(mut either) | Err(mut either)) = view(x).at(1);
    let [_, rest @ ..] = view(x).all() else { return };
    let promoted = Some(7).as_ref();
    let chosen = match step {
        2 => view(x).first(),
        _ => view(rest).first(),
    };
    let (low, high) = lend(out).split_at_mut(4);
    while let Ok(word) = view(x).at(either as usize) {
        either += word;
    }
    low.copy_from_slice(&[first + all[1] + words[2], (step + N * M) as u32, either, rest[0]]);
    high[0] = chosen + promoted.copied().unwrap_or(0) + hygienic(x) as u32;
}

#[test]
fn results_outlive_the_temporaries_that_gave_them() -> Result<()> {
    let mut out = [0; 5];
    outlives::run_native(NdRange::single(), (&[1, 2, 3], &mut out))?;
    assert_eq!(out, [6, 8, 5, 2, 40]);
    Ok(())
}
