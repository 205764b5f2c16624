//! Holds the elementary functions to the standard library's, which are within one ulp of the truth.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const SAMPLES: usize = 40_000;

macro_rules! format_tests {
    ($module:ident, $real:ident, $bits:ident) => {
        mod $module {
            use super::super::$module::*;
            use super::*;
            use std::$real::consts::FRAC_PI_2;

            fn edges() -> Vec<$real> {
                let all_even = 2.0 / $real::EPSILON;
                let limits = [$real::from_bits(1), $real::MIN_POSITIVE, $real::MAX, $real::INFINITY, $real::NAN];
                let plain = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, all_even - 1.0, all_even, 1e30];
                let near_one = [(1.0 as $real).next_up(), (1.0 as $real).next_down()];
                limits.into_iter().chain(plain).chain(near_one).flat_map(|x| [x, -x]).collect()
            }

            /// The edges, values of any size, and values up to `bound`. Platforms differ on signalling NaNs.
            fn inputs(bound: $real) -> Vec<$real> {
                let mut random = SmallRng::seed_from_u64(1);
                let mut pair = |_| [$real::from_bits(random.random::<$bits>()), random.random_range(-bound..bound)];
                (0..SAMPLES).flat_map(&mut pair).filter(|x| !x.is_nan()).chain(edges()).collect()
            }

            /// Zeros and NaNs must agree exactly.
            fn ulps(got: $real, want: f64) -> u64 {
                let want = want as $real;
                if got.is_nan() || want.is_nan() {
                    return if got.is_nan() == want.is_nan() { 0 } else { u64::MAX };
                }
                got.to_bits().abs_diff(want.to_bits()).into()
            }

            fn assert_within(limit: u64, inputs: Vec<$real>, own: fn($real) -> $real, reference: fn(f64) -> f64) {
                let errors = inputs.into_iter().map(|x| (ulps(own(x), reference(x.into())), x));
                let (worst, x) = errors.max_by_key(|&(error, _)| error).unwrap();
                println!("at most {worst} ulp");
                assert!(worst <= limit, "{worst} ulp at {x:e}");
            }

            #[test]
            fn exp_is_within_two_ulp() {
                assert_within(2, inputs(-1.1 * $real::MIN_POSITIVE.ln()), exp, f64::exp);
            }

            #[test]
            fn ln_is_within_two_ulp() {
                assert_within(2, inputs(3.0), ln, f64::ln);
            }

            #[test]
            fn sin_and_cos_are_within_three_ulp() {
                let mut angles = inputs(10_000.0);
                let zeros = (1..6367).map(|turns| (f64::from(turns) * std::f64::consts::FRAC_PI_2) as $real);
                angles.extend(zeros.flat_map(|x| [x.next_down(), x, x.next_up()]));
                let doubled = |x: &$real| Some(x * 2.0).filter(|x| x.is_finite());
                angles.extend(std::iter::successors(Some($real::MIN_POSITIVE), doubled));
                assert_within(3, angles.clone(), sin, f64::sin);
                assert_within(3, angles, cos, f64::cos);
            }

            #[test]
            fn sin_and_cos_stay_bounded() {
                for x in inputs(1e9).into_iter().filter(|x| x.is_finite()) {
                    assert!(sin(x).abs() <= 1.0 && cos(x).abs() <= 1.0, "at {x:e}");
                }
            }

            #[test]
            fn powf_is_within_four_ulp() {
                let mut random = SmallRng::seed_from_u64(2);
                let widest = -1.1 * $real::MIN_POSITIVE.ln();
                // The exponents spread the results over the whole range, where the logarithm's errors weigh most.
                let spread =
                    inputs(2.0).into_iter().map(|x| (x.abs(), random.random_range(-widest..widest) / x.abs().ln()));
                let whole = inputs(9.0).into_iter().zip((-20..20).cycle()).map(|(x, y)| (x, y as $real));
                let special = edges().into_iter().flat_map(|x| edges().into_iter().map(move |y| (x, y)));
                let pairs = spread.chain(whole.take(SAMPLES)).chain(special);
                let errors = pairs.map(|(x, y)| (ulps(powf(x, y), f64::from(x).powf(y.into())), x, y));
                let (worst, x, y) = errors.max_by_key(|&(error, ..)| error).unwrap();
                println!("at most {worst} ulp");
                assert!(worst <= 4, "{worst} ulp at {x:e} to the {y:e}");
            }

            #[test]
            fn familiar_values_are_exact() {
                let got =
                    [exp(0.0), exp($real::NEG_INFINITY), ln(1.0), cos(0.0), sin(-0.0), sin(FRAC_PI_2), powf(2.0, 10.0)];
                assert_eq!(got.map($real::to_bits), [1.0, 0.0, 0.0, 1.0, -0.0, 1.0, 1024.0].map($real::to_bits));
            }
        }
    };
}

format_tests!(single, f32, u32);
format_tests!(double, f64, u64);

/// The `f32`s that are nearest to a multiple of π / 2: of a sample of each binade, and of all.
#[test]
fn single_angles_nearest_to_a_zero_keep_their_digits() {
    let distance = |x: &f32| f64::from(*x).sin().abs().min(f64::from(*x).cos().abs());
    let binade = |exponent: u32| (exponent << 23..(exponent + 1) << 23).step_by(997).map(f32::from_bits);
    let nearest = (127..255).filter_map(|exponent| binade(exponent).min_by(|a, b| distance(a).total_cmp(&distance(b))));
    let worst = 16_367_173.0 * 2f32.powi(72);
    assert!(distance(&worst) < 2e-9);
    for x in nearest.chain([worst, 2.0 * worst, 252.898_21, 505.796_42]) {
        let pairs = [(super::single::sin(x), f64::from(x).sin()), (super::single::cos(x), f64::from(x).cos())];
        assert!(pairs.iter().all(|&(got, want)| got.to_bits().abs_diff((want as f32).to_bits()) <= 3), "at {x:e}");
    }
}

/// Some hosts are several ulp off here, so the distance was worked out with 2,000 bits of π.
#[test]
fn the_double_angle_nearest_to_a_zero_keeps_its_digits() {
    let (x, distance) = (6_381_956_970_095_103.0 * 2f64.powi(797), 4.687_165_924_254_628e-19_f64);
    assert!(super::double::cos(x).to_bits().abs_diff((-distance).to_bits()) <= 2);
    assert!(super::double::sin(2.0 * x).to_bits().abs_diff((-2.0 * distance).to_bits()) <= 2);
}
