//! The native run sees into a `const fn`, which stays usable in constants.

use crate::{assert_fails, same_as_plain_rust};
use sopencl::Result;
use sopencl::prelude::*;
use sopencl_runtime::Launch;
use std::ops::Sub;

/// Endless unless `v` is zero.
#[device]
const fn spin(mut v: u32) -> u32 {
    while v != 0 {
        v |= 1;
    }
    v
}

#[device]
const fn spin_with<T, const N: usize>(value: T, v: u32) -> T {
    spin(v * N as u32);
    value
}

#[device]
const fn word(words: &[u32], at: usize) -> u32 {
    words[at]
}

struct Field;

#[device]
impl Field {
    const fn reduce(v: u32) -> u32 {
        spin(v)
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Pair<T>(T, u32);

#[device]
impl<T> Pair<T> {
    const fn new(first: T, v: u32) -> Self {
        Self(first, spin(v))
    }

    const fn by_value(self) -> u32 {
        spin(self.1)
    }

    const fn by_ref(&self, v: u32) -> &u32 {
        spin(v);
        &self.1
    }

    const fn by_mut(&mut self, v: u32) {
        self.1 = spin(v) + 6;
    }

    const fn plus(self, v: u32, w: u32) -> Self {
        Self(self.0, spin(self.1) + v + w)
    }

    const fn first(&self) -> T {
        self.0
    }

    const fn through_self(v: u32) -> u32 {
        Self::inner(v)
    }

    const fn inner(v: u32) -> u32 {
        spin(v)
    }

    fn indirectly(self, v: u32) -> u32 {
        Self::through_self(v)
    }
}

const ON_THE_HOST: u32 = {
    let mut pair = Pair::new(spin_with::<u8, 1>(1, 0), Field::reduce(0));
    let zero = pair.by_value();
    pair.by_mut(zero);
    *pair.by_ref(0) + word(&[1], 0)
};

#[kernel]
fn endless(way: u32, v: u32, out: &mut [u32]) {
    let mut pairs = [Pair(1_u8, v); 2];
    let (mut pair, shared) = (pairs[0], &pairs[1]);
    out[0] = match way {
        0 => spin(v),
        1 => spin_with::<_, 1>(0, v),
        2 => Field::reduce(v),
        3 => Pair::new(1_u8, v).1,
        4 => Pair::by_value(pair),
        5 => pair.by_value(),
        6 => shared.by_value(),
        7 => *pair.by_ref(v),
        8 => *shared.by_ref(v),
        9 => Pair(1_u8, v).by_value().wrapping_add(1),
        10 => pair.indirectly(v),
        11 => {
            pairs[1].by_mut(v);
            pairs[1].1
        }
        12 => {
            let unique = &mut pair;
            unique.by_mut(0);
            *unique.by_ref(v)
        }
        13 => {
            let make = |v: u32| Pair::new(1_u8, v);
            make(v).1
        }
        _ => {
            let mut step = || pair.by_mut(v);
            step();
            pair.1
        }
    };
}

#[test]
fn an_endless_const_fn_times_out_however_it_is_called() -> Result<()> {
    assert_eq!(ON_THE_HOST, 7);
    for (way, want) in (0..).zip([0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 6, 6, 0, 6]) {
        let mut out = [9];
        endless::run_native(NdRange::single(), (way, 0, &mut out))?;
        assert_eq!(out, [want], "{way}");
        let launch = Launch::new::<endless>(NdRange::single(), (way, 1, &mut out), true)?;
        assert_fails(launch.run_native(1000), ErrorKind::Timeout, &["constants.rs"]);
    }
    Ok(())
}

const PAIRS: [Pair<u8>; 2] = [Pair(1, 0), Pair(2, 0)];

/// Only the outermost call of each way is endless.
#[rustfmt::skip]
#[kernel]
fn endless_around_operands(way: u32, v: u32, out: &mut [u32]) {
    let (pairs, zero) = ([Pair(1_u8, v); 2], Pair(1_u8, 0));
    let mut pair = zero;
    out[0] = match way {
        0 => {
            pairs[0]
                .plus(1, {
                    let add = |a: u32| a + 1;
                    add(2)
                })
                .1
        }
        1 => *pairs[global_id(0) + 1].by_ref({
            let copy = || v;
            copy()
        }),
        2 => {
            pair.by_mut({
                let sum = |a: u32| a + v;
                sum(pair.1)
            });
            pair.1
        }
        3 => *PAIRS[global_id(0)].by_ref(v),
        4 => *PAIRS[global_id(0)].by_ref({
            let copy = || v;
            copy()
        }),
        _ => {
            let (a, z) = (pairs[1], zero);
            let sum = a.plus(1, z.plus(1, z.plus(1, z.plus(1, z.plus(1, z.plus(1, z.plus(1, z.plus(1, z.plus(1,
                z.plus(1, z.plus(1, z.plus(1, z.plus(1, 0).1).1).1).1).1).1).1).1).1).1).1).1);
            sum.1
        }
    };
}

#[test]
fn closures_and_deep_calls_among_the_arguments_hide_no_const_fn() -> Result<()> {
    for (way, want) in (0..).zip([4, 0, 6, 0, 0, 13]) {
        let mut out = [9];
        endless_around_operands::run_native(NdRange::single(), (way, 0, &mut out))?;
        assert_eq!(out, [want], "{way}");
        let launch = Launch::new::<endless_around_operands>(NdRange::single(), (way, 1, &mut out), true)?;
        assert_fails(launch.run_native(1000), ErrorKind::Timeout, &["constants.rs"]);
    }
    Ok(())
}

#[kernel(group = [2])]
fn racing(way: u32, words: &mut [u32], pairs: &mut [Pair<u32>]) {
    if local_id(0) == 0 {
        (words[1], pairs[0].1) = (5, 0);
        return;
    }
    match way {
        0 => words[0] = word(words, 1),
        1 => words[0] = pairs[0].by_value(),
        2 => pairs[0].by_mut(0),
        3 => words[0] = word(words, 0),
        _ => words[0] = pairs[0].first(),
    }
}

#[test]
fn races_in_a_const_fn_are_found_and_no_others() {
    for way in 0..5 {
        let result = racing::run_native(NdRange::over(2), (way, &mut [0; 2], &mut [Pair(0, 0)]));
        assert_eq!(result.err().map(|error| error.kind()), (way < 3).then_some(ErrorKind::DataRace), "{way}");
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(transparent)]
struct Meters(i32);

#[device]
impl Meters {
    const fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }

    const fn store(self, before: i32, to: &mut [i32], after: i32) {
        to[0] = 100 * self.0 + 10 * before + after;
    }

    fn scale(&mut self, by: i32) -> i32 {
        self.0 *= by;
        self.0
    }
}

#[device]
impl Sub<Meters> for &Meters {
    type Output = Meters;
    fn sub(self, other: Meters) -> Meters {
        Meters(100 * self.0 - other.0)
    }
}

same_as_plain_rust! {
    a_trait_that_comes_first_is_not_diverted(v) {
        let (length, shared) = (Meters(v[0]), &Meters(v[2]));
        v[0] = length.sub(Meters(1)).0;
        v[1] = shared.sub(Meters(1)).0;
    }

    operands_around_a_closure_keep_their_order(v) {
        let (mut length, mut count, mut words) = (Meters(v[0]), v[1], [0; 2]);
        let to = &mut words;
        length.store(count, to, {
            let mut change = || (length, count) = (Meters(7), 8);
            change();
            2
        });
        (v[0], v[1]) = (to[0], length.0 + count);

        let mut lengths = [Meters(2), Meters(3)];
        let mut next = 0;
        v[2] = lengths[next].scale({ let mut step = || next += 1; step(); 5 });
        for round in 0..3 {
            v[3 + round] = lengths[{ next ^= 1; next }].scale({
                let is_skipped = |round: usize| round == 1;
                if is_skipped(round) { continue } else { 2 }
            });
        }
    }

    a_plain_function_that_shadows_one_is_not_diverted(v) {
        fn spin(v: u32) -> u32 {
            v + 1
        }
        v[0] = spin(v[0] as u32) as i32;
    }
}

const GAIN: f32 = 2.5;
const STEP: i32 = 3;
const GAINS: [f32; 2] = [0.5, 4.0];

#[device]
fn promoted_sum() -> &'static [i32; 2] {
    &[STEP + 1, -2]
}

same_as_plain_rust! {
    a_computed_constant_is_a_receiver(v) {
        v[0] = ((6.11f32 - 19.46f32) * 2.23f32).max(-40.0) as i32;
        v[1] = (v[1] as f32).copysign((GAIN / GAINS[0]).max(-1.0)) as i32;
        v[2] = (-GAINS[1]).min(GAIN) as i32 + (STEP * 2).max(v[2]);
        v[3] = if STEP > 2 { GAIN } else { 1.0 }.max(v[3] as f32) as i32;
        v[4] = promoted_sum()[0] + [STEP / 2, STEP << 1].len() as i32;
    }
}
