//! A twin reaches the method that Rust reaches, whatever its name.
#![allow(unstable_name_collisions, clippy::all)]

use crate::same_as_plain_rust;
use sopencl::Result;
use sopencl::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(transparent)]
struct Peak(i32);

#[device]
impl Peak {
    fn max(&mut self, sample: i32) {
        self.0 = self.0.max(sample);
    }

    fn sin(&mut self) -> i32 {
        self.0 += 1;
        self.0
    }

    fn swap(self, a: i32, b: i32) -> i32 {
        self.0 * a + b
    }

    fn fill(&self, value: i32) -> i32 {
        self.0 - value
    }

    fn copied(&mut self) -> i32 {
        self.0 *= 2;
        self.0
    }

    fn cloned(self) -> Self {
        Self(self.0 + 10)
    }
}

/// Each comes before the standard method in rustc's search for some receivers, and after it for others.
#[device]
trait Shadows {
    fn exp(&self) -> f32;
    fn min(&mut self, other: f32) -> f32;
}

#[device]
impl Shadows for f32 {
    fn exp(&self) -> f32 {
        *self + 100.0
    }

    fn min(&mut self, other: f32) -> f32 {
        *self += other;
        *self
    }
}

#[device]
trait Sequence {
    fn fill(&self, value: i32) -> i32;
    fn reverse(&mut self) -> i32;
}

#[device]
impl Sequence for [i32] {
    fn fill(&self, value: i32) -> i32 {
        self[0] + value
    }

    fn reverse(&mut self) -> i32 {
        unreachable!("the inherent method comes first")
    }
}

#[device]
impl Sequence for [i32; 2] {
    fn fill(&self, value: i32) -> i32 {
        self[1] * value
    }

    fn reverse(&mut self) -> i32 {
        self[0] += 1;
        self[0]
    }
}

#[device]
fn swap(values: &mut [i32], at: usize) {
    values[at] = -1;
}

#[device]
fn replace(value: &mut i32, by: i32) -> i32 {
    *value + by
}

same_as_plain_rust! {
    methods_of_a_struct(v) {
        let mut peaks = [Peak(v[0]); 2];
        peaks[1].max(peaks[0].0 + v[2]);
        let (peak, mut other) = (&mut peaks[0], Peak(1));
        v[0] = peak.sin() + peak.swap(2, 3) + peak.fill(1);
        v[1] = other.copied() + other.cloned().copied() + other.0;
        v[2] = peaks[0].0 * 100 + peaks[1].0;
    }

    methods_of_a_trait_on_floats(v) {
        let (zero, mut x) = (v[7] as f32, v[0] as f32);
        let (shared, unique) = (&zero, &mut x);
        v[0] = zero.exp() as i32;
        v[1] = shared.exp() as i32;
        v[2] = Shadows::exp(shared) as i32;
        v[3] = unique.min(1.0) as i32;
        v[4] = unique.exp().min(1000.0).round() as i32;
        v[5] = x.min(1.0) as i32 + x as i32;
    }

    methods_of_a_trait_on_sequences(v) {
        let mut pair = [v[0], v[2]];
        v[0] = pair.fill(2) + v[1..].fill(5);
        v[1] = pair.reverse() + pair[0];
        v.reverse();
    }

    free_functions(v) {
        swap(v, v.len() - 1);
        let first = &mut v[0];
        let sum = replace(first, *first);
        v[1] = std::mem::replace(first, *first + sum);
    }
}

type Real = f32;

#[device]
fn exp_of<T: Shadows>(x: T) -> f32 {
    x.exp()
}

#[kernel]
fn spellings(x: &[f32], out: &mut [[f32; 8]]) {
    let (i, mut copy) = (global_id(0), x[global_id(0)]);
    let (shared, unique) = (&x[i], &mut copy);
    let twice_shared = &shared;
    out[i] = [
        x[i].sin(),
        f32::sin(x[i]),
        Real::sin(x[i]),
        <f32>::sin(x[i]),
        shared.sin(),
        unique.sin(),
        twice_shared.sin(),
        exp_of(x[i]),
    ];
}

#[test]
fn floats_are_diverted_just_where_the_standard_method_is_reached() -> Result<()> {
    let x: Vec<f32> = (0..100).map(|i| i as f32 / 7.0).collect();
    let mut out = [[0.0; 8]; 100];
    spellings::run_native(NdRange::over(100), (&x, &mut out))?;
    for (x, out) in x.iter().zip(out) {
        assert_eq!(out[..7], [out[0]; 7]);
        assert_eq!(out[7], x + 100.0);
    }
    assert!(x.iter().zip(out).any(|(x, out)| x.sin() != out[0]), "the platform's version ran");
    Ok(())
}
