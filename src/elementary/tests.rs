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

            /// The error as [`ulps`] gives it, but a zero or an infinity must be met exactly, with its sign.
            fn worst(name: &str, limit: u64, results: impl Iterator<Item = ($real, f64, [$real; 2])>) {
                let error = |got: $real, want: f64| match ulps(got, want) {
                    1.. if want == 0.0 || want.is_infinite() => u64::MAX,
                    error => error,
                };
                let errors = results.map(|(got, want, at)| (error(got, want), at));
                let (worst, at) = errors.max_by_key(|&(error, _)| error).unwrap();
                println!("{name}: at most {worst} ulp");
                assert!(worst <= limit, "{name}: {worst} ulp at {at:?}");
            }

            /// Values up to `bound`, with more of them just either side of one and of a half.
            fn dense_inputs(bound: $real) -> Vec<$real> {
                let near = |(at, x): (usize, $real)| [1.0, -1.0, 0.5][at % 3] + x / (1u64 << (at % 54)) as $real;
                [inputs(bound), inputs(1.0).into_iter().enumerate().map(near).collect()].concat()
            }

            #[test]
            fn the_functions_of_one_argument_keep_their_limits() {
                let widest = -1.2 * $real::MIN_POSITIVE.ln();
                let functions: [(_, _, _, fn($real) -> $real, fn(f64) -> f64); 13] = [
                    ("exp2", 1, 1.5 * widest, exp2, f64::exp2),
                    ("log2", 1, 3.0, log2, f64::log2),
                    ("log10", 2, 3.0, log10, f64::log10),
                    ("cbrt", 1, 9.0, cbrt, f64::cbrt),
                    ("asin", 2, 1.0, asin, f64::asin),
                    ("acos", 2, 1.0, acos, f64::acos),
                    ("atan", 2, 4.0, atan, f64::atan),
                    ("tan", 3, 100.0, tan, f64::tan),
                    ("tanh", 3, 20.0, tanh, f64::tanh),
                    ("sinh", 4, widest, sinh, f64::sinh),
                    ("cosh", 4, widest, cosh, f64::cosh),
                    ("exp_m1", 4, widest, exp_m1, f64::exp_m1),
                    ("ln_1p", 4, 3.0, ln_1p, f64::ln_1p),
                ];
                for (name, limit, bound, own, reference) in functions {
                    worst(name, limit, dense_inputs(bound).into_iter().map(|x| (own(x), reference(x.into()), [x; 2])));
                }
                let poles = (1..6367).map(|turns| (f64::from(turns) * std::f64::consts::FRAC_PI_2) as $real);
                worst("tan near a pole", 3, poles.map(|x| (tan(x), f64::from(x).tan(), [x; 2])));
            }

            #[test]
            fn the_functions_of_two_arguments_keep_their_limits() {
                let all = inputs(9.0);
                let special = edges().into_iter().flat_map(|x| edges().into_iter().map(move |y| [x, y]));
                let alike = all.windows(2).map(|pair| [pair[0], pair[0] * (pair[1] % 3.0)]);
                let pairs: Vec<_> =
                    all.windows(3).map(|three| [three[0], three[2]]).chain(alike).chain(special).collect();
                let functions: [(_, _, fn($real, $real) -> $real, fn(f64, f64) -> f64); 3] =
                    [("atan2", 2, atan2, f64::atan2), ("hypot", 1, hypot, f64::hypot), ("log", 4, log, f64::log)];
                for (name, limit, own, reference) in functions {
                    worst(name, limit, pairs.iter().map(|&[x, y]| (own(x, y), reference(x.into(), y.into()), [x, y])));
                }
            }

            #[test]
            fn whole_powers_and_their_logarithms_are_exact() {
                let doubled = |x: &$real| Some(x * 2.0).filter(|x| x.is_finite());
                let least = $real::MIN_EXP - $real::MANTISSA_DIGITS as i32;
                for (k, power) in (least..).zip(std::iter::successors(Some($real::from_bits(1)), doubled)) {
                    assert_eq!((exp2(k as $real), log2(power)), (power, k as $real));
                }
                for k in 0..=$real::MAX_10_EXP {
                    assert_eq!(log10(format!("1e{k}").parse().unwrap()), k as $real);
                }
                (1..256).map(|n| n as $real).for_each(|n| assert_eq!(cbrt(-n * n * n), -n));
                assert_eq!([hypot(3.0, -4.0), cosh(0.0), tanh(30.0), acos(-1.0)], [5.0, 1.0, 1.0, 2.0 * FRAC_PI_2]);
                assert_eq!([asin(1.0), atan2(1.0, 0.0), 2.0 * atan(1.0)], [FRAC_PI_2; 3]);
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
