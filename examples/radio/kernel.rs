//! The front end of a radio: it moves one channel of an ADC's samples to zero frequency, filters it, and decimates it.

use fixed::types::{I0F32, I1F15, I2F14, I3F29, I12F20, I14F18};
use num_complex::Complex;
use sopencl::prelude::*;
use sopencl::stream::{Receiver, Sender, channel, scope};

pub const TAPS: usize = 64;
pub const DECIMATION: usize = 8;
pub const CORDIC_STEPS: usize = 15;

/// `atan(2⁻ⁱ)`, in 2⁻²⁰ of a turn.
const ANGLES: [i32; CORDIC_STEPS] =
    [131072, 77376, 40884, 20753, 10417, 5213, 2607, 1304, 652, 326, 163, 81, 41, 20, 10];

pub type Baseband = Complex<I2F14>;

/// `frequency` is that of the channel, in turns per sample. The sizes of the taps must add up to less than 2.
#[kernel(group = [1])]
pub fn radio(frequency: I0F32, taps: [I1F15; TAPS], adc: Receiver<I1F15>, baseband: Sender<Baseband>) {
    let (mixed_in, mixed) = channel();
    scope(|tasks| {
        tasks.spawn(|| mix(frequency, adc, mixed_in));
        tasks.spawn(|| decimate(&taps, mixed, baseband));
    });
}

#[device]
fn mix(frequency: I0F32, input: Receiver<I1F15>, output: Sender<Baseband>) {
    let mut phase = I0F32::ZERO;
    for sample in input {
        output.send(rotate(sample, phase));
        phase = phase.wrapping_sub(frequency);
    }
}

/// Turns a real sample by CORDIC, which needs no multiplier, and makes it about 1.647 times as large.
#[device]
fn rotate(sample: I1F15, turns: I0F32) -> Baseband {
    // The steps reach only a quarter of a turn each way. Half a turn is a change of sign.
    let is_behind = turns < I0F32::lit("-0.25") || turns >= I0F32::lit("0.25");
    let mut angle = I12F20::from_num(if is_behind { turns.wrapping_add(I0F32::MIN) } else { turns });
    let (mut re, mut im) = (if is_behind { -I14F18::from(sample) } else { I14F18::from(sample) }, I14F18::ZERO);
    #[unroll]
    for (i, step) in ANGLES.map(I12F20::from_bits).into_iter().enumerate() {
        let is_past = angle.is_negative();
        (re, im) = (re + flipped(im >> i, !is_past), im + flipped(re >> i, is_past));
        angle += if is_past { step } else { -step };
    }
    Complex::new(I2F14::wrapping_from_num(re), I2F14::wrapping_from_num(im))
}

/// Inverting the bits is one step off a negation, and takes no adder.
#[device]
fn flipped(value: I14F18, is_flipped: bool) -> I14F18 {
    if is_flipped { !value } else { value }
}

/// A polyphase filter, which computes only the outputs that it keeps. Each sample adds an eighth of the terms of one.
#[device]
fn decimate(taps: &[I1F15; TAPS], input: Receiver<Baseband>, output: Sender<Baseband>) {
    let (mut history, mut sum) = ([Baseband::default(); TAPS], Complex::<I3F29>::default());
    let mut left = DECIMATION - 1;
    for sample in input {
        history.copy_within(..TAPS - 1, 1);
        history[0] = sample;
        let terms = history.iter().step_by(DECIMATION).zip(taps.as_chunks::<DECIMATION>().0);
        sum.re += terms.clone().map(|(past, taps)| past.re.wide_mul(taps[left])).sum::<I3F29>();
        sum.im += terms.map(|(past, taps)| past.im.wide_mul(taps[left])).sum::<I3F29>();
        if left == 0 {
            output.send(Complex::new(I2F14::saturating_from_num(sum.re), I2F14::saturating_from_num(sum.im)));
            sum = Complex::default();
        }
        left = left.wrapping_sub(1) % DECIMATION;
    }
}
