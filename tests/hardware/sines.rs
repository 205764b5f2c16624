//! Sines of any angle, and what the compiler knows of an angle's size.

use crate::common::{assert_near_floor, words};
use sopencl::{Result, prelude::*};
use std::f32::consts::{PI, TAU};

#[kernel]
fn sines(narrow: &mut [[f32; 2]], wide: &mut [[f64; 2]]) {
    let i = global_id(0);
    let (sin, cos) = narrow[i][0].sin_cos();
    (narrow[i], wide[i]) = ([sin, cos], [wide[i][0].sin(), wide[i][0].cos()]);
}

#[test]
fn angles_of_every_size_take_a_cycle_each() -> Result<()> {
    let worst = 16_367_173.0 * 2f32.powi(72);
    let random =
        words(500, 1).into_iter().map(|word| (f32::from_bits(word), f64::from_bits(u64::from(word) << 32 | 99)));
    let chosen = [1.0, 3e4, 1e7, -7.7e15, worst, f32::MAX].into_iter().zip([1.0, 3e4, 1e9, -1e22, 1.7e308, f64::MAX]);
    let angles: Vec<_> = random.filter(|(a, b)| a.is_finite() && b.is_finite()).chain(chosen).collect();
    let (mut narrow, mut wide): (Vec<_>, Vec<_>) = angles.iter().map(|&(a, b)| ([a; 2], [b; 2])).unzip();
    let design = sines::compile(&Config::default().bus_bits(256))?;
    assert_near_floor(&design.verify(NdRange::over(angles.len()), (&mut narrow, &mut wide))?, angles.len(), 300);
    for (((a, b), narrow), wide) in angles.into_iter().zip(narrow).zip(wide) {
        for (got, want) in narrow.into_iter().zip([f64::from(a).sin(), f64::from(a).cos()]) {
            assert!(got.to_bits().abs_diff((want as f32).to_bits()) <= 4, "{got} at {a:e}");
        }
        for (got, want) in wide.into_iter().zip([b.sin(), b.cos()]) {
            assert!(got.to_bits().abs_diff(want.to_bits()) <= 4, "{got} at {b:e}");
        }
    }
    Ok(())
}

/// Verifies the sine of each angle on awkward words, and holds it to having the table for large angles or not.
macro_rules! angles {
    ($($name:ident, $has_table:literal: |$word:ident, $x:ident| $angle:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[kernel]
            fn sine(words: &[u32], out: &mut [f32]) {
                let $word = words[global_id(0)];
                let $x = f32::from_bits($word);
                let angle: f32 = $angle;
                out[global_id(0)] = angle.sin();
            }
            let edges = [0.0, 1.0, 1e-40, 3e38, f32::INFINITY, f32::NAN].map(f32::to_bits);
            let inputs = [words(60, 2), edges.into(), edges.map(|word| word ^ 1 << 31).into(), vec![u32::MAX]].concat();
            let design = sine::compile(&Config::default())?;
            design.verify(NdRange::over(inputs.len()), (&inputs, &mut vec![0.0; inputs.len()]))?;
            assert_eq!(design.report().to_string().contains("ROM"), $has_table, "{}", design.report());
            Ok(())
        }
    )*};
}

angles! {
    a_byte_is_small, false: |word, _x| word as u8 as f32 * (TAU / 256.0);
    a_signed_half_is_small, false: |word, _x| word as i16 as f32 * -PI + 1.0;
    a_phase_accumulator_is_small, false: |word, _x| word as f32 * (TAU / 4_294_967_296.0);
    degrees_are_small, false: |word, _x| ((word as i32 % 360 - 180) as f32).to_radians();
    a_quotient_is_small, false: |word, _x| -PI * (word % 512) as f32 / (1u32 << (word % 10)) as f32;
    a_clamp_is_small, false: |_word, x| x.clamp(-100.0, 100.0);
    min_and_max_are_small, false: |_word, x| x.abs().min(7.0).sqrt() + x.max(-1.0).min(1.0);
    a_fraction_is_small, false: |_word, x| x.fract() * TAU + (x - x.floor());
    a_sine_is_small, false: |word, _x| 5.0 * (word as u8 as f32).sin() + (word as u16 as f32).cos();
    a_double_is_small, false: |_word, x| f64::from(x).clamp(0.0, 9.0) as f32;
    any_float_may_be_large, true: |_word, x| x;
    a_word_may_be_large, true: |word, _x| word as i32 as f32;
    one_limit_is_too_few, true: |_word, x| x.min(1.0);
    a_divisor_may_be_tiny, true: |_word, x| 1.0 / x.clamp(-1.0, 1.0);
    a_nan_lets_anything_through, true: |word, x| x.abs().min(f32::from_bits(word << 1).clamp(0.0, 1.0));
    a_nan_fails_a_comparison, true: |word, x| if x.abs() > f32::from_bits(word << 1).fract() { 0.0 } else { x };
}

#[test]
fn a_carried_phase_is_small() -> Result<()> {
    #[kernel(group = [1])]
    fn oscillator(step: f32, out: &mut [f32]) {
        let mut phase = 0.0f32;
        for sample in out {
            *sample = (phase * TAU).sin();
            phase = (phase + step).fract();
        }
    }
    let (design, mut out) = (oscillator::compile(&Config::default())?, [9.0; 4]);
    design.verify(NdRange::single(), (1000.25, &mut out))?;
    assert!(out.iter().zip([0.0, 1.0, 0.0, -1.0]).all(|(got, want)| (got - want).abs() < 1e-6), "{out:?}");
    assert!(!design.report().to_string().contains("ROM"), "{}", design.report());
    Ok(())
}
