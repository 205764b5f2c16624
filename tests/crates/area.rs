//! Hardware is as narrow as its types. With `--nocapture`, the test prints the areas in `docs/reference/numbers.md`.

use crate::*;
use arbitrary_int::u12;
use fixed::types::{I1F15, I16F16, I32F32};
use half::{bf16, f16};
use num_complex::Complex;

/// Gives each expression's name, the LUTs that it adds to a kernel which only moves the same data, and its DSPs.
macro_rules! areas {
    ($($name:literal: |$a:ident, $b:ident: $T:ty| $body:expr;)*) => {[$({
        #[kernel]
        fn computing(pairs: &[($T, $T)], out: &mut [$T]) {
            let ($a, $b) = pairs[global_id(0)];
            out[global_id(0)] = $body;
        }
        #[kernel]
        fn moving(pairs: &[($T, $T)], out: &mut [$T]) {
            let (a, b) = pairs[global_id(0)];
            out[global_id(0)] = if global_id(0) % 2 == 0 { a } else { b };
        }
        let config = Config::default();
        let (with, without) =
            (computing::compile(&config)?.estimate(Target::Ecp5), moving::compile(&config)?.estimate(Target::Ecp5));
        ($name, with.luts.saturating_sub(without.luts), with.dsps)
    }),*]};
}

#[test]
fn units_are_as_narrow_as_their_types() -> Result<()> {
    let areas = areas! {
        "u12 *": |a, b: u12| a * b;
        "I1F15 *": |a, b: I1F15| a * b;
        "I1F15 saturating_mul": |a, b: I1F15| a.saturating_mul(b);
        "I16F16 *": |a, b: I16F16| a * b;
        "I16F16 * of 16 bits": |a, b: I16F16| (a >> 16) * (b >> 16);
        "I32F32 *": |a, b: I32F32| a * b;
        "I16F16 /": |a, b: I16F16| a / b;
        "I16F16 / 3": |a, b: I16F16| a / I16F16::from_num(3) + b;
        "I16F16 / pi": |a, b: I16F16| a / I16F16::PI + b;
        "I16F16 sqrt": |a, b: I16F16| a.sqrt() + b;
        "f16 +": |a, b: f16| a + b;
        "f16 *": |a, b: f16| a * b;
        "f16 /": |a, b: f16| a / b;
        "bf16 +": |a, b: bf16| a + b;
        "bf16 *": |a, b: bf16| a * b;
        "bf16 /": |a, b: bf16| a / b;
        "f32 +": |a, b: f32| a + b;
        "f32 *": |a, b: f32| a * b;
        "f32 /": |a, b: f32| a / b;
        "Complex<i16> *": |a, b: Complex<i16>| a * b;
        "Complex<f32> *": |a, b: Complex<f32>| a * b;
    };
    areas.iter().for_each(|(name, luts, dsps)| println!("{name}: {luts} LUTs, {dsps} DSPs"));
    let area = |name: &str| areas.iter().find(|area| area.0 == name).map(|&(_, luts, dsps)| (luts, dsps)).unwrap();
    for product in ["u12 *", "I1F15 *", "I1F15 saturating_mul", "I16F16 * of 16 bits", "f16 *", "bf16 *"] {
        assert_eq!(area(product).1, 1, "{product}");
    }
    for by_constant in ["I16F16 / 3", "I16F16 / pi"] {
        assert!(4 * area(by_constant).0 < area("I16F16 /").0, "{by_constant}");
    }
    for (format, operator) in ["f16", "bf16"].into_iter().flat_map(|format| ["+", "*", "/"].map(|it| (format, it))) {
        let (narrow, single) = (area(&format!("{format} {operator}")), area(&format!("f32 {operator}")));
        assert!(4 * narrow.0 < 3 * single.0 && narrow.1 <= 1, "{format} {operator}");
    }
    Ok(())
}
