//! A twin evaluates operands in Rust's order, and each once.
#![allow(unused_assignments, clippy::all)]

use crate::{assert_fails, same_as_plain_rust};
use sopencl::Result;
use sopencl::prelude::*;
use std::ops::{AddAssign, Index, IndexMut};

/// Appends a digit to a log, and gives the digit.
#[device]
fn log(digits: &mut i32, digit: usize) -> usize {
    *digits = 10 * *digits + digit as i32;
    digit
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(transparent)]
struct Sum(i32);

#[device]
impl AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

#[device]
impl Sum {
    fn add(&mut self, value: i32) {
        self.0 += value;
    }

    const fn double_and_add(&mut self, value: i32) {
        self.0 = 2 * self.0 + value;
    }

    const fn plus(self, value: i32) -> i32 {
        self.0 + value
    }
}

/// Counts how often it is indexed mutably, and cannot be read before that.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Lazy {
    uses: i32,
    sums: [Sum; 2],
}

#[device]
impl Index<usize> for Lazy {
    type Output = Sum;
    fn index(&self, at: usize) -> &Sum {
        assert!(self.uses > 0);
        &self.sums[at]
    }
}

#[device]
impl IndexMut<usize> for Lazy {
    fn index_mut(&mut self, at: usize) -> &mut Sum {
        self.uses += 1;
        &mut self.sums[at]
    }
}

#[device]
fn add_generically<T: Number>(values: &mut [T], digits: &mut i32) {
    values[log(digits, 1)] += values[log(digits, 2)];
}

#[device]
fn clear(slot: &mut Option<i32>) -> i32 {
    *slot = None;
    77
}

#[device]
fn pair(x: i32) -> [i32; 2] {
    [x, x + 1]
}

#[device]
fn second<'a>(values: &'a [i32]) -> Option<i32> {
    print!("{:.0?}", values.get(1)?);
    Some(1)
}

same_as_plain_rust! {
    slice_methods(v) {
        let mut digits = 0;
        v[log(&mut digits, 1)..].swap(log(&mut digits, 2), log(&mut digits, 3));
        v[log(&mut digits, 6)..].fill(log(&mut digits, 5) as i32);
        v[..log(&mut digits, 1)].copy_from_slice(&[log(&mut digits, 7) as i32]);
        let mut at = 1;
        v.swap(at, { at = 2; at });
        v[5] = digits;
    }

    updates(v) {
        let (mut digits, mut sums, one) = ([0; 4], [Sum(1), Sum(2), Sum(3)], &1);
        v[log(&mut digits[0], 1)] += log(&mut digits[0], 2) as i32;
        v[log(&mut digits[1], 1)] += { log(&mut digits[1], 2); one };
        sums[log(&mut digits[2], 1)] += sums[log(&mut digits[2], 2)];
        add_generically(v, &mut digits[3]);
        v[0] = sums[1].0;
        v[4..].copy_from_slice(&digits);
    }

    receivers(v) {
        let (mut slot, mut x, mut real, mut sum) = (Some(v[0]), v[1], 1.0_f32, Sum(1));
        v[0] = slot.unwrap_or(clear(&mut slot));
        v[1] = x.wrapping_add({ x = 100; 1 }).min({ x = 1000; x });
        v[2] = real.max({ real = 9.0; 2.0 }) as i32;
        v[3] = sum.plus({ sum = Sum(50); 1 });
        sum.double_and_add(sum.0);
        v[4] = v[5].max({ v[5] = 90; 0 }) + sum.0;
        v[6] = x + { x = 1; x };
    }

    indices(v) {
        let (first, second, mut digits) = ([1, 2, 3], [-7, -8, -9], 0);
        let (mut rest, rows) = (&first[..], [first, second]);
        v[0] = rest[{ rest = &second; 0 }];
        v[1] = rest[{ rest = &first; 0 }].abs();
        v[2] = rest[{ rest = &second[..1]; 2 }..][0].abs();
        rest = &first;
        v[3] = rest[1..][{ rest = &second; 0 }].abs();
        v[4] = rows[log(&mut digits, 1)][log(&mut digits, 2)].pow(log(&mut digits, 3) as u32);
        v[5] = digits;
    }

    an_overloaded_index_runs_once(v) {
        let mut lazy = Lazy { uses: 0, sums: [Sum(1); 2] };
        lazy[0].add(v[0]);
        lazy[1].double_and_add(v[2]);
        lazy[0] += Sum(1);
        (v[0], v[1], v[2]) = (lazy.uses, lazy[0].plus(1), lazy[1].0.abs());
    }

    temporaries_live_as_long(v) {
        let (low, high) = v.split_at_mut(4);
        let outputs = low.iter_mut();
        for (out, x) in outputs.zip(pair(high[0]).iter()) {
            *out = *x;
        }
        high[1] = *pair(high[2]).last().unwrap();
    }

    printed_arguments(v) {
        let mut digits = 0;
        print!("{}{:?}", matches!(log(&mut digits, 1), 1), v[0] = 8);
        for i in 0..3 {
            print!("{named}", named = if i == 1 { continue } else { log(&mut digits, i) });
            v[1] += 1;
        }
        #[cfg(any())]
        println!("{}", Sum::plus(Sum(log(&mut digits, 9) as i32), 1).abs());
        (v[2], v[3]) = (digits, second(&v[..1]).unwrap_or(-1));
    }
}

#[kernel]
fn faults_in_order(mistake: u32, n: usize, words: &mut [u32]) {
    let zero = words[0];
    match mistake {
        0 => words[n..].fill(1 / zero),
        1 => println!("{}", words[n]),
        _ => words[0] = [[1_u32; 2]; 2][n][1 / zero as usize].count_ones(),
    }
}

#[test]
fn the_first_fault_is_the_one_reported() {
    for mistake in 0..3 {
        assert_fails(
            faults_in_order::run_native(NdRange::single(), (mistake, 9, &mut [0])),
            ErrorKind::OutOfBounds,
            &[],
        );
    }
}

// rustfmt takes minutes over a nest this deep.
#[rustfmt::skip]
#[kernel(group = [1])]
fn deeply_nested(x: &mut [f32; 2]) {
    let (a, b) = (x[0], x[1]);
    x[0] = a
        .min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a.min(a))))))))))))))))
        .min(b);
    x[1] = b.min(
        a.max(a.max(a.max(a.max(a.max(a.max(a.max(a.max(a.max(a.max(a.max(a.max(a.max(a.max(a.max(a))))))))))))))),
    );
}

#[test]
fn deep_nests_of_float_functions_are_diverted_too() -> Result<()> {
    for mut zeros in [[0.0, -0.0], [-0.0, 0.0]] {
        deeply_nested::run_native(NdRange::single(), (&mut zeros,))?;
        assert_eq!(zeros.map(f32::is_sign_negative), [true; 2]);
    }
    Ok(())
}
