//! `Complex<T>`, for each kind of `T`.

use crate::*;
use fixed::types::{I1F15, I16F16};
use half::{bf16, f16};
use num_complex::Complex;
use num_traits::{NumAssign, One, Zero};
use std::num::Wrapping;
use std::ops::Neg;

pub trait Part: NumAssign + Neg<Output = Self> + Copy {}

impl<T: NumAssign + Neg<Output = T> + Copy> Part for T {}

cases! {
    fn ring<T: Part>((a, b, t): (Complex<T>, Complex<T>, T)) -> ([Complex<T>; 14], T, [bool; 2]) {
        let mut c = a;
        c *= b;
        c -= a;
        c += t;
        c *= t;
        let Complex { re, im } = b;
        let made = Complex { im: re, ..a } + Complex::new(im, t) + Complex::from(t);
        let constants = Complex::<T>::i() * a + Complex::one() - Complex::zero();
        let powers = [a.powu(0), a.powu(5)];
        let all = [a + b, a - b, a * b, -a, a.conj(), a + t, a - t, &a * &t, a.scale(t), c, made, constants,
            powers[0], powers[1]];
        (all, a.norm_sqr(), [a == b, a != a.conj()])
    }

    fn field<T: Part>((a, b, t): (Complex<T>, Complex<T>, T)) -> [Complex<T>; 8] {
        let mut c = a;
        c /= b;
        [a / b, a / t, a.unscale(t), b.inv(), b.powi(-2), c, a % b, a % t]
    }

    fn singles<>((a, t): (Complex<f32>, f32)) -> ([Complex<f32>; 5], f32, [bool; 3]) {
        ([t + a, t - a, t * a, t / a, t % a], a.l1_norm(), [a.is_nan(), a.is_finite(), a.is_infinite()])
    }

    fn mixer<>((a, b): (Complex<I1F15>, Complex<I1F15>)) -> (Complex<I16F16>, I16F16) {
        let [a, b] = [Complex::new(I16F16::from_num(a.re), a.im.to_num()), Complex::new(b.re.into(), b.im.into())];
        let mut product = a * b.conj();
        product.im >>= 1;
        (product, product.l1_norm())
    }

    fn polar<>(z: Complex<f32>) -> [Complex<f32>; 5] {
        let ((radius, angle), other) = (z.to_polar(), &z);
        let sizes = [Complex::new(radius, angle), Complex::new(other.norm(), Complex::arg(z))];
        [sizes[0], sizes[1], Complex::from_polar(z.re, z.im), Complex::cis(z.im), z.exp()]
    }

    fn power<>((a, n): (Complex<i32>, u32)) -> Complex<i32> {
        a.powu(n)
    }
}

type Operands<T> = (Complex<T>, Complex<T>, T);

/// From numbers between 1 and 4 of either sign, so that nothing overflows or divides by zero.
fn small<T>(number: impl Fn(f32) -> T) -> Vec<Operands<T>> {
    let part = |bits: i16| number((1.0 + f32::from(bits.unsigned_abs() % 997) / 333.0).copysign(bits.into()));
    let operands =
        |[a, b, c, d, t]: [i16; 5]| (Complex::new(part(a), part(b)), Complex::new(part(c), part(d)), part(t));
    awkward(300).into_iter().map(operands).collect()
}

#[test]
fn floats_round_as_in_the_crate() -> Result<()> {
    ring::check(&[small(|x| x), awkward(1000)].concat())?;
    field::check(&[small(|x| x), awkward(300)].concat())?;
    ring::check(&[small(f16::from_f32), awkward(300)].concat())?;
    field::check(&small(bf16::from_f32))?;
    field::check(&small(f64::from))?;
    singles::check(&awkward(1000))
}

#[test]
fn integers_and_fixed_point_numbers() -> Result<()> {
    ring::verify(&small(|x| x as i16))?;
    field::check(&small(|x| (x * 9.0) as i32))?;
    ring::check::<Wrapping<i8>>(&awkward(300))?;
    field::check(&small(|x| (x * 9.0) as i128)[..20])?;
    ring::check(&small(I16F16::from_num))?;
    field::check(&small(I16F16::from_num))?;
    mixer::verify(&awkward(500))
}

#[test]
fn a_power_needs_a_constant_exponent() {
    assert_fails(power::interpret(&awkward(1)), ErrorKind::Unsupported, "constant exponent");
}

/// The last bits are sopencl's own, so the native run gives them too, and the crate's are near.
#[test]
fn the_polar_form() -> Result<()> {
    let parts = [0.0, -0.0, 0.3, -1.0, 2.5, -7.0, 40.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let inputs: Vec<_> = parts.into_iter().flat_map(|re| parts.map(|im| Complex::new(re, im))).collect();
    simulate::<polar::case, _, _>(&inputs)?;
    for (z, results) in inputs.iter().zip(polar::interpret(&inputs)?) {
        let size = Complex::new(z.norm(), z.arg());
        let expected = [size, size, Complex::from_polar(z.re, z.im), Complex::cis(z.im), z.exp()];
        let is_near = |a: f32, b: f32| a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= 2e-6 * b.abs();
        let are_near = results.iter().zip(expected).all(|(a, b)| is_near(a.re, b.re) && is_near(a.im, b.im));
        assert!(are_near, "{z} gives {results:?}, not {expected:?}");
    }
    Ok(())
}
