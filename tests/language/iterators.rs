//! Iterators give Rust's items, run their closures as often as Rust does, and keep their place between two uses.

use crate::{plain_cases, refusals};
use sopencl::prelude::*;
use std::iter;

#[device]
fn mix(all: u32, item: u32) -> u32 {
    all.wrapping_mul(31).wrapping_add(item)
}

#[device]
fn hash(items: impl IntoIterator<Item = u32>) -> u32 {
    items.into_iter().fold(7, mix)
}

plain_cases! {
    fn adaptors(x, all, out: 10) {
        let some = || all[..x as usize % 13].iter().copied();
        *out = [
            hash(some().map(|v| v * 3).filter(|v| v % 2 == 1)),
            hash(some().filter_map(|v| v.checked_sub(x / 4)).enumerate().map(|(i, v)| v << i)),
            hash(some().take_while(|&v| v < 6).chain(some().skip_while(|&v| v != 3))),
            hash(some().map_while(|v| 9u32.checked_sub(v))),
            hash(some().scan(x, |sum, v| { *sum += v; if *sum < 300 { Some(*sum) } else { None } })),
            hash(some().flat_map(|v| 0..v % 4)),
            hash([[x, 1], [2, 3]].into_iter().flatten().chain(some().map(|v| v.checked_sub(3)).flatten())),
            hash(some().filter(|&v| v != 2).skip(1).step_by(2).take(x as usize % 5)),
            hash(some().filter(|v| v % 2 == 0).zip((x..).filter(|v| v % 3 == 0)).map(|(a, b)| a * b)),
            hash(some().cycle().take(9).zip(some().filter(|&v| v > 1).cycle()).map(|(a, b)| a + 2 * b)),
        ];
    }

    fn from_the_back(x, all, out: 5) {
        let some = || all[..x as usize % 13].iter().copied();
        *out = [
            hash(some().map(|v| v + 1).filter(|v| v % 3 > 0).rev()),
            hash(some().chain(20..23).rev()),
            hash(some().flat_map(|v| 0..v % 3).rev()),
            hash(some().map(|v| v ^ 5).skip(1).step_by(2).zip(1..5).enumerate().rev().map(|(i, (a, b))| a * b + i as u32)),
            some().rfold(1, mix) + some().rposition(|v| v % 2 == 1).unwrap_or(50) as u32 + some().rfind(|v| v % 4 == 0).unwrap_or(9),
        ];
    }

    fn consumers(x, all, out: 10) {
        let some = &all[..x as usize % 13];
        let mut visited = 0;
        some.iter().for_each(|&v| visited = mix(visited, v));
        *out = [
            some.iter().sum::<u32>() + some.iter().skip(1).take(5).product::<u32>(),
            (some.iter().count() * 100 + some.iter().filter(|&&v| v > 2).count()) as u32,
            some.iter().last().copied().unwrap_or(1000) + some.iter().filter(|&&v| v < 6).last().copied().unwrap_or(2000),
            some.iter().nth(3).copied().unwrap_or(1000) + some.iter().filter(|&&v| v != 1).nth(2).copied().unwrap_or(2000),
            *some.iter().find(|&&v| v > x / 8).unwrap_or(&999) + some.iter().find_map(|v| v.checked_sub(4)).unwrap_or(5000),
            some.iter().position(|&v| v == x).unwrap_or(99) as u32,
            u32::from(some.iter().any(|&v| v == 7)) + 2 * u32::from(some.iter().all(|&v| v < 5)),
            some.iter().copied().reduce(mix).unwrap_or(3),
            visited,
            (some.iter().map(|&v| v as f32 * 0.1).sum::<f32>().to_bits()),
        ];
    }

    fn the_least_is_the_first_and_the_greatest_the_last(x, all, out: 7) {
        let some = || all[..x as usize % 13].iter().enumerate();
        let place = |found: Option<(usize, &u32)>| found.unwrap_or((99, &0)).0 as u32;
        *out = [
            some().map(|(_, &v)| (v ^ x) as i8).max().unwrap_or(0) as u32,
            *all.iter().skip(x as usize).min().unwrap_or(&1000),
            place(some().max_by_key(|&(_, v)| v % 3)) * 100 + place(some().min_by_key(|&(_, v)| (v + 1) % 3)),
            place(some().max_by_key(|&(_, v)| (v % 2, v % 3 == 0))) * 100 + place(some().min_by_key(|_| u32::MAX)),
            place(some().max_by(|a, b| (a.1 % 4).cmp(&(b.1 % 4)))),
            place(some().min_by(|a, b| (*b.1 as f32 % 3.0).partial_cmp(&1.0).unwrap())),
            some().map(|(i, &v)| (v % 3, i)).min().unwrap_or((5, 5)).1 as u32,
        ];
    }

    fn an_iterator_keeps_its_place(x, all, out: 7) {
        let mut rest = all.iter().copied();
        out[0] = rest.nth(x as usize % 3).unwrap() + rest.next_back().unwrap();
        out[1] = hash(rest.by_ref().take_while(|&v| v < x % 6));
        for v in &mut rest {
            if v % 2 == 1 {
                break;
            }
        }
        let mut copy = rest.clone();
        for (a, b) in rest.by_ref().zip(0..2) {
            out[2] = mix(out[2], a + b);
        }
        out[3] = rest.len() as u32 * 100 + rest.position(|v| v > 63).unwrap_or(9) as u32;
        out[4] = hash(rest);
        out[5] = hash(copy.by_ref().skip(1).step_by(2).take(2));
        out[6] = copy.nth_back(1).unwrap_or(4000) + hash(copy);
    }

    fn counted_adaptors_keep_their_place_at_both_ends(x, all, out: 3) {
        let mut it = all.iter().skip(x as usize % 3).step_by(2).zip((0..20).rev()).take(5).enumerate();
        let mut sum = 0;
        for turn in 0..x % 8 {
            if let Some((i, (a, b))) = if turn % 3 == 1 { it.next_back() } else { it.next() } {
                sum = mix(sum, i as u32 * 1000 + a + b);
            }
        }
        *out = [sum, it.len() as u32, hash(it.map(|(i, (a, b))| i as u32 + a * b))];
    }

    fn ranges_keep_their_place(x, _all, out: 7) {
        let mut crossed = x..5;
        out[6] = crossed.nth(1).unwrap_or(50) + 100 * crossed.start;
        let (mut bytes, mut letters, mut open) = (250 + x as u8 % 6..=255, '\u{d7fe}'..'\u{e003}', x..);
        out[0] = hash(bytes.by_ref().take(3).map(u32::from));
        out[1] = u32::from(bytes.is_empty()) + 2 * u32::from(bytes.contains(&255)) + 4 * bytes.len() as u32;
        out[2] = bytes.next_back().unwrap_or(1) as u32 + hash(bytes.map(u32::from));
        out[3] = letters.nth(x as usize % 4).unwrap() as u32 + hash(letters.map(u32::from));
        out[4] = open.nth(3).unwrap() + open.find(|v| v % 5 == 0).unwrap();
        out[5] = open.start;
    }

    fn adaptors_keep_their_state(x, all, out: 4) {
        let mut inner = all.iter().flat_map(|&v| 0..v % 4).chain([x, 9]).skip_while(|&v| v == 0).enumerate();
        let mut flickering = (0..).scan((), |_, v| if v % 3 == 2 { None } else { Some(v) });
        let mut fused = flickering.clone().fuse();
        let mut sums = [0; 3];
        for _ in 0..x % 17 {
            let (i, v) = inner.next().unwrap_or((0, 77));
            sums = [mix(sums[0], i as u32 + v), mix(sums[1], flickering.next().unwrap_or(50)), mix(sums[2], fused.next().unwrap_or(50))];
        }
        *out = [sums[0], sums[1], sums[2], hash(inner.map(|(_, v)| v))];
    }

    fn peeking(x, all, out: 2) {
        let mut it = all.iter().map(|v| v / (x + 1)).peekable();
        let mut runs = 0;
        while let Some(first) = it.next() {
            let mut length = 1;
            while it.next_if(|&v| v == first).is_some() || it.next_if_eq(&(first + 1)).is_some() {
                length += 1;
            }
            runs = mix(runs, length + it.peek().copied().unwrap_or(9));
            if let Some(next) = it.peek_mut() && *next > 10 {
                *next = 10;
                break;
            }
        }
        *out = [runs, hash(it)];
    }

    fn closures_run_for_the_items_that_are_dropped(x, all, out: 4) {
        let mut calls = 0;
        let some = &all[..x as usize % 13];
        out[0] = hash(some.iter().map(|&v| { calls += 1; v + calls }).skip(2).step_by(3));
        out[1] = some.iter().inspect(|&&v| calls = mix(calls, v)).count() as u32;
        for (a, b) in some.iter().rev().map(|&v| { calls += 1; v }).zip(0..3).take(x as usize) {
            out[2] = mix(out[2], a + b);
        }
        let mut count = 0;
        out[3] = calls + some.iter().map(move |v| { count += v; count }).last().unwrap_or(0);
    }

    fn a_zip_of_indexed_iterators_takes_no_item_too_many(x, all, out: 3) {
        out[2] = (0..20).rev().map(|i| all[19 - i]).zip(all).map(|(a, b)| a * b + x).sum();
        let beyond = || (x as usize % 4..20).map(|i| all[i]);
        out[0] = hash(beyond().zip(&all[x as usize % 4..]).map(|(a, b)| a * b));
        out[1] = hash(beyond().skip(1).zip(beyond().zip(&all[5..])).map(|(a, (b, c))| a + b * c));
    }

    fn windows_and_chunks(x, all, out: 8) {
        let (some, size) = (&all[..x as usize % 13], x as usize % 3 + 1);
        let of = |piece: &[u32]| hash(piece.iter().copied());
        let mut own = [1, 2, 3, 4, 5, 6, 7];
        own.chunks_mut(size).for_each(|chunk| chunk.reverse());
        let mut pairs = own.rchunks_exact_mut(2);
        pairs.next().unwrap()[0] += x;
        pairs.into_remainder()[0] = 9;
        *out = [
            hash(some.windows(3).map(of)),
            hash(some.windows(size).rev().map(of)),
            hash(some.chunks(4).map(of)),
            hash(some.chunks(size).rev().map(of)),
            hash(some.chunks_exact(3).map(of)) + of(some.chunks_exact(size).remainder()),
            hash(some.rchunks(5).map(of)),
            hash(some.rchunks_exact(size).map(of)) + of(some.rchunks_exact(5).remainder()),
            hash(own),
        ];
    }

    fn sources(x, all, out: 4) {
        let (mut a, mut maybe) = (x, x.checked_sub(3));
        maybe.iter_mut().for_each(|v| *v += 1);
        *out = [
            hash(iter::once(x).chain(iter::repeat_n(2, x as usize % 3)).chain(iter::repeat(5).take(2)).chain(maybe)),
            hash(iter::successors(Some(x), |v| if *v > 0 { Some(v / 3) } else { None })),
            hash(iter::from_fn(|| { a /= 2; a.checked_sub(1) })),
            hash(iter::zip(iter::repeat_with(|| x + 1), all).map(|(a, b)| a * b)),
        ];
    }

    fn results_and_options(x, all, out: 5) {
        let mut rest = all.iter().copied();
        let checked = |v: u32| if v < x { Ok(v) } else { Err(v as u8) };
        *out = [
            rest.try_fold(250u8, |sum, v| sum.checked_add(v.min(x) as u8)).map_or(999, u32::from),
            rest.try_for_each(|v| checked(v).map(|_| ())).err().map_or(999, u32::from),
            hash(rest),
            hash(all.iter().copied().flat_map(checked).map(Some).flatten()),
            all.iter().map(|&v| std::num::Wrapping(v.wrapping_mul(x) as u8)).sum::<std::num::Wrapping<u8>>().0.into(),
        ];
    }

    fn a_cycle_keeps_its_place(x, all, out: 3) {
        let mut round = all[..x as usize % 5].iter().copied().cycle();
        *out = [hash(round.by_ref().take(3)), round.nth(4).unwrap_or(99), hash((0..7).zip(round.skip(1)).map(|(a, b)| a * b))];
    }

    fn either_side_of_a_zip_may_make_the_loop(x, all, out: 4) {
        let (mut calls, few) = (0, || 0..x % 7);
        let of = |(a, b): (u32, u32)| a * 1000 + b;
        out[0] = hash(few().zip(all.iter().copied().filter(|v| { calls += 1; v % 2 == 1 })).map(of));
        out[1] = hash(few().zip(all.iter().scan(0, |sum, v| { calls += 100; *sum += v; (*sum < 9).then_some(*sum) })).map(of));
        out[2] = hash(few().zip(few().flat_map(|v| 0..v)).map(of));
        out[3] = calls;
    }

    fn an_iterator_is_a_value(x, all, out: 2) {
        let own = [5, 6, 7];
        let mut chosen = if x > 3 { all[2..].iter() } else { own.iter() };
        if x % 2 == 0 {
            chosen.next();
        }
        let mut pair = (chosen, 0..x);
        *out = [hash(pair.0.by_ref().copied().take(2)), hash(pair.0.copied().chain(pair.1))];
    }
}

#[device]
struct Bits<'a> {
    words: &'a [u32],
    at: usize,
}

#[device]
impl<'a> Bits<'a> {
    fn new(words: &'a [u32]) -> Self {
        Self { words, at: 0 }
    }
}

#[device]
impl Iterator for Bits<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let word = self.words.get(self.at / 4)?;
        self.at += 1;
        Some(word >> ((self.at - 1) % 4) & 1)
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Countdown<const STEP: u32>(u32);

#[device]
impl<const STEP: u32> Iterator for Countdown<STEP> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(STEP)?;
        Some(self.0)
    }
}

/// Ordered the other way round.
#[device]
#[derive(Clone, Copy, PartialEq, Eq, DeviceCopy)]
#[repr(C)]
struct Rank(u32);

#[device]
impl PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(Ord::cmp(self, other))
    }
}

#[device]
impl Ord for Rank {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        other.0.cmp(&self.0)
    }
}

plain_cases! {
    fn the_users_own(x, all, out: 5) {
        let mut bits = Bits::new(&all[..x as usize % 13]);
        out[0] = bits.next().unwrap_or(9) + hash(bits.by_ref().take(x as usize % 7));
        out[1] = bits.at as u32 + hash(bits.zip(Countdown::<3>(x)).map(|(bit, v)| bit * v));
        let (countdown, mut sum) = (Countdown::<7>(x), 0);
        for v in countdown {
            sum += v;
        }
        out[2] = sum + Iterator::count(countdown) as u32;
        out[3] = hash(all.chunks(5).flat_map(Bits::new));
        out[4] = all.iter().map(|&v| (Rank(v ^ x), v)).max().unwrap().1;
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Unmarked(u32);

impl Iterator for Unmarked {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        None
    }
}

#[device]
struct Overriding(u32);

#[device]
impl Iterator for Overriding {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0.checked_sub(1)
    }

    fn nth(&mut self, _: usize) -> Option<u32> {
        Some(1)
    }
}

impl Bits<'_> {
    fn count(self) -> usize {
        7
    }
}

impl iter::Sum<Rank> for u32 {
    fn sum<I: Iterator<Item = Rank>>(_: I) -> u32 {
        7
    }
}

#[device]
fn total<T, S: iter::Sum<T>>(items: impl Iterator<Item = T>) -> S {
    items.sum()
}

refusals! {
    fn an_impl_without_the_attribute(x) = hash(Unmarked(x)) => ["`#[device]`", "`impl Iterator`"];
    fn an_overridden_method(x) = hash(Overriding(x).skip(1)) => ["`Overriding`", "`nth`"];
    fn a_namesake(x) = Bits::new(&[x]).count() as u32 => ["`count`"];
    fn a_sum_of_the_users_in_generic_code(x) = total((0..x).map(Rank)) => ["`fold`"];
    fn a_zip_that_rust_leaves_open(x) = {
        let mut calls = 0;
        (0..x).map(|_| calls += 1).zip(0..3).count() as u32 + calls
    } => ["`zip`", "the second"];
    fn a_borrowed_iterator_in_a_folded_zip(x) = {
        let mut rest = 0..x;
        rest.by_ref().zip(0..3).count() as u32 + rest.start
    } => ["`zip`", "the second"];
    fn the_back_of_a_skip_with_effects(x) = hash((0..x).map(|v| 9 / v).skip(1).rev()) => ["`rev`"];
}

#[test]
fn an_iterator_that_surely_has_no_item_keeps_its_type() -> sopencl::Result<()> {
    #[kernel(group = [1])]
    fn nothing(out: &mut [u8; 4]) {
        out[0] = (2u8..7).map(|_| 12u8).find(|&x| x % 2 != 0).unwrap_or(1);
        out[1] = (2u8..7).take_while(|_| false).map(|x| x + 1).next().unwrap_or(2);
        out[2] = (2u8..7).find_map(|_| None::<u8>).unwrap_or(3);
        out[3] = iter::from_fn(|| None::<u8>).next().unwrap_or(4);
    }
    let mut out = [0; 4];
    nothing::compile(&Config::default())?.verify(NdRange::single(), (&mut out,))?;
    assert_eq!(out, [1, 2, 3, 4]);
    Ok(())
}
