//! Closures, functions and iterators as the arguments and results of helpers.

use crate::{plain_cases, refusals};
use sopencl::prelude::*;
use std::iter::Peekable;
use std::slice::{Chunks, Iter};

#[device]
fn smooth(at: impl Fn(usize) -> u32) -> u32 {
    (at(0) + 2 * at(1) + at(2)) / 4
}

#[device]
fn each<F: FnMut(u32)>(words: &[u32], mut visit: F) {
    words.iter().for_each(|&word| visit(word));
}

#[device]
fn twice<T, F>(value: T, step: &mut F) -> T
where
    F: FnMut(T) -> T,
{
    let once = step(value);
    step(once)
}

#[device]
fn total<const N: usize>(term: impl Fn(usize) -> u32) -> u32 {
    (0..N).map(term).sum()
}

#[device]
fn finish(last: impl FnOnce() -> u32) -> u32 {
    last() + 1
}

#[device]
fn adder(step: u32) -> impl Fn(u32) -> u32 + Copy {
    move |value| value.wrapping_add(step)
}

#[device]
fn counter(mut count: u32) -> impl FnMut() -> u32 {
    move || {
        count += 1;
        count
    }
}

#[device]
fn compose(first: impl Fn(u32) -> u32, second: impl Fn(u32) -> u32) -> impl Fn(u32) -> u32 {
    move |value| second(first(value))
}

/// Only the bound makes these literals bytes.
#[device]
fn inverted() -> impl Iterator<Item = u8> {
    (1..4).map(|value| !value)
}

#[device]
fn odd(words: &[u32]) -> impl DoubleEndedIterator<Item = &u32> {
    words.iter().filter(|word| *word % 2 == 1)
}

#[device]
fn take_two(words: &mut impl Iterator<Item = u32>) -> u32 {
    words.next().unwrap_or(0) * 100 + words.next().unwrap_or(0)
}

#[device]
fn small_ones(words: &mut Peekable<Iter<'_, u32>>, limit: u32) -> u32 {
    let mut sum = 0;
    while let Some(word) = words.next_if(|&&word| word < limit) {
        sum += word;
    }
    sum
}

#[device]
fn triple(value: u32) -> u32 {
    3 * value
}

#[device]
fn square<T: Number>(value: T) -> T {
    value * value
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Row<const N: usize>([u32; N]);

#[device]
impl<const N: usize> Row<N> {
    fn from_fn(word: impl Fn(usize) -> u32) -> Self {
        Self(std::array::from_fn(word))
    }

    fn update<F: FnMut(&mut u32)>(&mut self, change: F) {
        self.0.iter_mut().for_each(change);
    }

    fn words(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.iter().copied()
    }

    fn pairs(&self) -> Chunks<'_, u32> {
        self.0.chunks(2)
    }

    fn first(self) -> u32 {
        self.0[0]
    }
}

plain_cases! {
    fn closures_as_arguments(x, all, out: 6) {
        let (mut sum, mut calls) = (0, 0);
        each(&all[..x as usize % 13], |word| sum += word);
        let mut step = |value: u32| { calls += 1; value * 2 + calls };
        let own = [x, 2];
        *out = [
            smooth(|row| smooth(|column| all[row * 3 + column] * x)),
            sum,
            twice(x, &mut step) + twice(1, &mut |value| step(value).pow(2)),
            total::<4>(|i| all[i].min(x)),
            finish(move || own.into_iter().sum()),
            calls,
        ];
    }

    fn closures_as_results(x, _all, out: 3) {
        let (mut next, add) = (counter(x), adder(x));
        next();
        *out = [add(1) + adder(2)(3), next() * next(), compose(add, compose(triple, |value| value ^ 5))(4)];
    }

    fn iterators_as_arguments_and_results(x, all, out: 4) {
        let mut rest = odd(all).rev().map(|word| word + x);
        let mut peeking = all.iter().peekable();
        *out = [
            inverted().map(u32::from).sum(),
            take_two(&mut rest) + take_two(&mut rest),
            rest.sum(),
            small_ones(&mut peeking, x) * 1000 + small_ones(&mut peeking, 2 * x),
        ];
    }

    fn functions_by_name(x, all, out: 4) {
        *out = [
            all.iter().copied().map(triple).fold(x, u32::wrapping_add),
            all.iter().copied().map(u32::count_ones).fold(x, std::cmp::max),
            [[x, 1], [2, x]].into_iter().map(Row).map(Row::first).sum(),
            all.iter().map(|&word| word as f32 - x as f32).map(f32::abs).fold(0.0, f32::max) as u32,
        ];
    }

    fn generic_functions_by_name(x, all, out: 4) {
        use self::square as renamed;
        *out = [
            all.iter().copied().map(square).sum::<u32>() + x,
            (0..x % 7).map(|item| item as f32).map(renamed).sum::<f32>() as u32,
            (0..x).map(square::<u32>).map(self::shifted::<3>).sum(),
            twice(five, &mut |value| value + x) + compose(square, triple)(x),
        ];
    }

    fn methods(x, all, out: 2) {
        let mut row = Row::<5>::from_fn(|i| all[i + 2]);
        let mut carry = x;
        row.update(|word| { carry += *word; *word = carry });
        let halve = |word: &mut u32| *word /= 2;
        row.update(halve);
        *out = [row.words().max().unwrap(), row.pairs().map(|pair| pair[0] * pair.len() as u32).sum()];
    }
}

struct Pointers;

#[allow(non_upper_case_globals)]
impl Pointers {
    const triple: fn(u32) -> u32 = triple;
}

#[allow(non_upper_case_globals)]
const five: u32 = 5;

#[device]
fn shifted<const BITS: u32>(value: u32) -> u32 {
    value << BITS
}

refusals! {
    fn a_pointer_to_a_function(x) = (0..x).map(Pointers::triple).sum() => ["function pointer"];
}
