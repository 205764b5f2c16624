//! Rewriting a body into its twin changes nothing that it computes.

use crate::same_as_plain_rust;
use sopencl::Result;
use sopencl::prelude::*;
use std::ops::{Add, AddAssign, Index, IndexMut};

#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Pair<T>(T, T);

#[device]
impl<T: Number> Pair<T> {
    fn new(a: T, b: T) -> Self {
        Self(a, b)
    }

    fn fill(&mut self, value: T) {
        *self = Self(value, value);
    }

    fn min(self, other: Self) -> Self {
        if self.0 < other.0 { self } else { other }
    }

    fn exp(mut self) -> T {
        self.0 *= self.1;
        self.0
    }

    const fn second(&self) -> T {
        self.1
    }
}

#[device]
impl<T: Number> Add for Pair<T> {
    type Output = Self;
    fn add(self, Pair(a, b): Self) -> Self::Output {
        Self::new(self.0 + a, self.1 + b)
    }
}

#[device]
impl<T: Number> AddAssign for Pair<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[device]
impl<T> Index<usize> for Pair<T> {
    type Output = T;
    fn index(&self, at: usize) -> &T {
        if at == 0 { &self.0 } else { &self.1 }
    }
}

#[device]
impl<T> IndexMut<usize> for Pair<T> {
    fn index_mut(&mut self, at: usize) -> &mut T {
        if at == 0 { &mut self.0 } else { &mut self.1 }
    }
}

#[device]
fn next(counter: &mut usize) -> usize {
    *counter += 1;
    *counter
}

#[device]
fn accumulate<T: Number>(values: &mut [T], weight: impl Into<T>) {
    values[0] = weight.into();
    for i in 1..values.len() {
        values[i] += values[i - 1];
    }
}

#[device]
fn half_of<'a>(values: &'a mut [i32], upper: &bool) -> &'a mut [i32] {
    let middle = values.len() / 2;
    if *upper { &mut values[middle..] } else { &mut values[..middle] }
}

#[device]
const fn cube(x: i32) -> i32 {
    x * x * x
}

#[device]
fn halved(x: i32) -> Option<i32> {
    Some(x.checked_sub(1)?.checked_div(x % 2)? / 2)
}

same_as_plain_rust! {
    order_of_evaluation(v) {
        let mut n = 0;
        v[next(&mut n)] = next(&mut n) as i32;
        v[next(&mut n)] += next(&mut n) as i32;
        v[0] = v[next(&mut n)].wrapping_mul(next(&mut n) as i32);
        (v[n], n, v[n]) = (20, 7, 30);
    }

    borrows_in_two_phases(v) {
        v[v[1] as usize] = v[v.len() - 2];
        v.swap(0, v.len() - 1);
        let last = v[7];
        v[2..4].fill(last);
        let mut copy = [0; 4];
        copy.copy_from_slice(&v[..4]);
        copy[1..].fill(v[4]);
        v[4..].copy_from_slice(&copy);
        accumulate(v, 2_i16);
    }

    references(v) {
        half_of(v, &true)[1] = 9;
        half_of(v, &false).swap(0, 2);
        let (low, high) = v.split_at_mut(4);
        for (a, b) in low.iter_mut().zip(high.iter()) {
            *a = a.abs() + b * 2 + *b.max(&3);
        }
        let both = (low, 1);
        accumulate(both.0, both.1);
        let range = 1..3;
        let [a, b] = &mut high[range] else { return };
        std::mem::swap(a, b);
    }

    inference(v) {
        let mut best = None;
        let scale = |x| x * 2;
        for &x in v.iter() {
            match best {
                Some(so_far) if so_far >= x => {}
                _ => best = Some(scale(x)),
            }
        }
        let mut wide = [Default::default(); 2];
        wide[0] = 1 << 40;
        let top: i64 = wide[0];
        v[0] = best.unwrap_or(0) + (top >> 39) as i32;
        v[1] = 200_u8 as _;
        v[2] = 7.min(v[2]) + Ord::max(v[3], 2) + i32::min(v[4], 4);
    }

    methods_and_operators(v) {
        let mut pairs = [Pair::new(v[0], v[1]), Pair::default()];
        pairs[1].fill(v[2]);
        pairs[0] += pairs[1];
        pairs[0][1] -= 2;
        v[0] = pairs[0].min(pairs[1] + pairs[1]).exp();
        v[1] = Pair::min(pairs[0], pairs[1]).second() + cube(v[4]);
        Pair(v[2], _) = pairs[0];
        [v[3], .., v[4]] = [halved(v[4]).unwrap_or(-1), 0, halved(v[5]).unwrap_or(-1)];
    }

    control(v) {
        const STEP: usize = cube(1) as usize + 1;
        'outer: for i in (0..8).step_by(STEP) {
            let mut j = i;
            while let Some(x) = halved(v[j]) {
                v[j] = 'found: {
                    if x > 1 {
                        break 'found 2 * x;
                    }
                    j = cube(match j { 0 => 1, _ => continue 'outer }) as usize;
                    8
                };
            }
        }
    }
}

#[device]
fn rotate(ring: &mut [u32], turns: u32) -> u32 {
    let me = local_id(0);
    for _ in 0..turns {
        barrier();
        let next = ring[(me + 1) % ring.len()];
        barrier();
        ring[me] = next;
    }
    ring[me]
}

#[kernel(group = [4])]
fn rings(global: &mut [u32]) {
    #[local]
    let mut ring: [u32; 4];
    ring[local_id(0)] = 10 * local_id(0) as u32;
    let ring = rotate(&mut ring, 3) + rotate(global, 1);
    global[local_id(0)] = ring;
}

#[test]
fn a_reference_sees_the_writes_of_others_across_a_barrier() -> Result<()> {
    let mut global = [1, 2, 3, 4];
    rings::run_native(NdRange::over(4), (&mut global,))?;
    assert_eq!(global, [32, 3, 14, 21]);
    Ok(())
}

type Real = f32;

#[kernel]
fn extremes(zeros: &[f32], out: &mut [[f32; 4]]) {
    let (a, b) = (zeros[global_id(0)], &zeros[1 - global_id(0)]);
    out[global_id(0)] = [a.min(*b), b.max(a), Real::min(a, *b), f32::max(f32::NAN, a).min(f32::NAN)];
}

#[test]
fn negative_zero_is_the_lesser() -> Result<()> {
    let mut out = [[1.0; 4]; 2];
    extremes::run_native(NdRange::over(2), (&[0.0, -0.0], &mut out))?;
    assert_eq!(format!("{out:?}"), "[[-0.0, 0.0, -0.0, 0.0], [-0.0, 0.0, -0.0, -0.0]]");
    Ok(())
}

#[kernel]
fn exponentials(x: &[f32], out: &mut [[f32; 2]]) {
    out[global_id(0)] = [x[global_id(0)].exp(), Real::exp(x[global_id(0)])];
}

#[test]
fn elementary_functions_are_the_same_however_they_are_named() -> Result<()> {
    let x: Vec<f32> = (0..100).map(|i| i as f32 / 7.0).collect();
    let mut out = [[0.0; 2]; 100];
    exponentials::run_native(NdRange::over(100), (&x, &mut out))?;
    assert!(out.iter().all(|[method, path]| method == path));
    assert!(x.iter().zip(out).any(|(x, [own, _])| x.exp() != own), "the platform's version ran");
    Ok(())
}

#[kernel]
fn atomics(cells: &mut [i64; 9]) {
    let n = global_id(0) as i64 - 1;
    atomic_add(&mut cells[0], i64::MAX);
    atomic_sub(&mut cells[1], n);
    atomic_min(&mut cells[2], n);
    atomic_max(&mut cells[3], n);
    atomic_and(&mut cells[4], !(n + 1));
    atomic_or(&mut cells[5], n + 1);
    atomic_xor(&mut cells[6], n + 2);
    if atomic_exchange(&mut cells[7], 0) == 6 {
        assert_eq!(atomic_compare_exchange(&mut cells[8], 5, 1), 6);
        atomic_compare_exchange(&mut cells[8], 6, 2);
    }
}

#[test]
fn atomics_wrap_and_give_the_old_value() -> Result<()> {
    let mut cells = [6; 9];
    atomics::run_native(NdRange::over(4), (&mut cells,))?;
    assert_eq!(cells, [2, 4, -1, 6, 4, 7, 2, 0, 2]);
    Ok(())
}
