//! Runs the radio on two stations and some noise, and holds its output to a model in `f64`.

use crate::kernel::{CORDIC_STEPS, DECIMATION, TAPS, radio};
use fixed::types::{I0F32, I1F15};
use num_complex::{Complex, Complex64};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::Result;
use sopencl::prelude::*;
use sopencl::stream::{Receiver, channel};
use std::f64::consts::{PI, TAU};

/// The frequency that the radio is tuned to. All are in turns per sample.
const TUNED: f64 = 0.1875;
/// A weak station inside the channel, and a strong one beside it, each with its amplitude.
pub const WANTED: (f64, f64) = (TUNED + 1.0 / 128.0, 0.1);
pub const UNWANTED: (f64, f64) = (TUNED + 13.0 / 128.0, 0.8);

pub struct Measurement {
    pub cycles: u64,
    /// The largest distance of an output from the model's.
    pub error: f64,
    /// Of the two stations, in decibels.
    pub gains: [f64; 2],
}

pub fn compile() -> Result<Design<radio>> {
    radio::compile(&Config::default().target(Target::Ecp5_25k).free_running(true))
}

/// `samples` is a multiple of 128, so that both stations make whole turns.
pub fn measure(design: &Design<radio>, samples: usize) -> Result<Measurement> {
    let (adc, taps) = (antenna(TAPS + samples), low_pass());
    let (baseband, results) = channel();
    let run =
        design.verify(NdRange::single(), (I0F32::from_num(TUNED), taps, Receiver::from(adc.clone()), baseband))?;
    let results: Vec<Complex64> = results.map(|it| Complex::new(it.re.to_num(), it.im.to_num())).collect();
    let expected = model(&adc, &taps);
    assert_eq!(results.len(), expected.len(), "the radio gave another number of samples than the model");
    let error = results.iter().zip(expected).map(|(result, expected)| (result - expected).norm()).fold(0.0, f64::max);
    let settled = &results[TAPS / DECIMATION..];
    Ok(Measurement { cycles: run.cycles(), error, gains: [WANTED, UNWANTED].map(|station| gain(station, settled)) })
}

fn antenna(samples: usize) -> Vec<I1F15> {
    let mut rng = SmallRng::seed_from_u64(1);
    let tone = |(frequency, amplitude): (f64, f64), n: usize| amplitude * (TAU * frequency * n as f64).cos();
    let sample = |n| tone(WANTED, n) + tone(UNWANTED, n) + rng.random_range(-0.001..0.001);
    (0..samples).map(sample).map(I1F15::from_num).collect()
}

/// A sinc under a Blackman window, which passes what the output's rate can carry.
fn low_pass() -> [I1F15; TAPS] {
    std::array::from_fn(|tap| {
        let time = tap as f64 - (TAPS - 1) as f64 / 2.0;
        let angle = TAU * time / TAPS as f64;
        let window = 0.42 + 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos();
        I1F15::from_num(window * (0.8 * PI * time / DECIMATION as f64).sin() / (PI * time))
    })
}

fn cordic_gain() -> f64 {
    (0..CORDIC_STEPS).map(|i| 0.5f64.powi(i as i32).hypot(1.0)).product()
}

/// The textbook's form: multiply by an oscillator, convolve, and keep every eighth sample.
fn model(adc: &[I1F15], taps: &[I1F15]) -> Vec<Complex64> {
    let mixed = |n: usize| Complex::from_polar(cordic_gain() * adc[n].to_num::<f64>(), -TAU * TUNED * n as f64);
    let filtered = |n: usize| taps.iter().zip((0..=n).rev()).map(|(tap, at)| tap.to_num::<f64>() * mixed(at)).sum();
    (DECIMATION - 1..adc.len()).step_by(DECIMATION).map(filtered).collect()
}

/// Half of a real tone lies at its negative frequency, so the other half counts as all of it.
fn gain((frequency, amplitude): (f64, f64), baseband: &[Complex64]) -> f64 {
    let turn = -TAU * (frequency - TUNED) * DECIMATION as f64;
    let sum: Complex64 = baseband.iter().enumerate().map(|(m, sample)| sample * Complex::cis(turn * m as f64)).sum();
    20.0 * (sum.norm() / baseband.len() as f64 / (cordic_gain() * amplitude / 2.0)).log10()
}
