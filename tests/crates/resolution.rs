//! A call reaches the crate's method only where rustc's does, and the types go wherever numbers do.

use crate::*;
use arbitrary_int::u12;
use fixed::types::{I1F15, I8F8};
use half::{bf16, f16};
use num_complex::Complex;

#[device]
trait Extension {
    fn conj(self) -> Self;
    fn abs(self) -> Self;
    fn as_u8(self) -> u8;
}

macro_rules! extend {
    ($($ty:ty: $conjugate:expr, $size:expr;)*) => {$(
        #[device]
        impl Extension for $ty {
            fn conj(self) -> Self {
                $conjugate
            }

            fn abs(self) -> Self {
                $size
            }

            fn as_u8(self) -> u8 {
                77
            }
        }
    )*};
}

extend! {
    // It has no `conj` of its own, as `I1F15` has no 1.
    Complex<I1F15>: Complex::new(I1F15::MIN, I1F15::MAX), Complex::new(I1F15::DELTA, I1F15::ZERO);
    // This `conj` takes `self`, and so comes before the crate's.
    Complex<f32>: Complex::new(1.0, 2.0), Complex::new(3.0, 4.0);
    // The crate's `abs` comes first.
    I8F8: I8F8::ONE, I8F8::MIN;
    // The crate's `as_u8` is of a trait that is not in scope.
    u12: u12::new(1), u12::new(2);
    f16: f16::E, f16::PI;
}

#[device]
#[derive(Clone, Copy, DeviceCopy, PartialEq, PartialOrd)]
#[repr(C)]
pub struct Reading {
    level: I8F8,
    weight: f16,
    channel: u12,
}

#[device]
fn dot<T: Number>(a: [T; 2], b: [T; 2]) -> T {
    let mut sum = T::default();
    for (&a, b) in a.iter().zip(&b) {
        sum += if a < *b { a * *b } else { a - *b };
    }
    sum
}

/// The build cannot tell an alias from a trait, so it leaves its functions to `compile`.
type Level = I8F8;

cases! {
    fn extended<>((a, z, x, n, h): (Complex<I1F15>, Complex<f32>, I8F8, u12, f16))
        -> (Complex<I1F15>, Complex<f32>, I8F8, u8, f16) {
        (a.conj(), z.conj(), (x >> 1u32).abs(), n.as_u8(), h.abs())
    }

    fn numbers<>((a, b): (Reading, Reading)) -> (I8F8, f16, u12, [bool; 2]) {
        let level = dot([a.level >> 6, I8F8::ONE], [b.level >> 6, I8F8::PI]);
        let channel = dot([a.channel >> 7, u12::new(3)], [b.channel >> 7, u12::new(2)]);
        (level, dot([a.weight, b.weight], [b.weight, f16::E]), channel, [a == b, a < b])
    }

    fn borrowed<>((a, b): (f16, I8F8)) -> (f16, I8F8, I8F8) {
        let (mut a, mut b) = (a, b);
        let (first, second) = (&mut a, &mut b);
        let least = first.min({ *first = f16::ONE; f16::E });
        let sum = second.saturating_add({ *second = I8F8::ONE; I8F8::E });
        (least, sum, I8F8::saturating_mul(*second, sum))
    }

    // rustc knows the type of `a >> 2` only once it has seen the whole function.
    fn inferred_late<>((a, b): (I8F8, I8F8)) -> (I1F15, Complex<I8F8>, [I8F8; 3], bool) {
        let (mut x, y) = (a >> 2, b / 16);
        x += y >> 1;
        x -= b >> 5;
        let mut steps = [a >> 3, b >> 3, I8F8::ZERO];
        for k in 0..2 {
            steps[k + 1] += if x < 0 { -(a >> (k + 2)) } else { b >> 4 };
        }
        let late = a >> 4;
        (I1F15::saturating_from_num(x - y), Complex::new(late, b >> 1), steps, late > y * 2)
    }

    // Slices have methods of the same names, which borrow.
    fn rotated<>(numbers: [u12; 3]) -> [u12; 3] {
        let mut numbers = numbers;
        numbers.rotate_left(1);
        numbers[1..].rotate_right(1);
        numbers[0] = numbers[0].rotate_left(1);
        numbers
    }

    fn parsed<>(x: I8F8) -> I8F8 {
        Level::from_be(x)
    }
}

#[test]
fn the_users_own_trait_is_not_taken_for_the_crates() -> Result<()> {
    extended::verify(&awkward(20))
}

#[test]
fn fields_generic_code_and_references() -> Result<()> {
    numbers::verify(&awkward(500))?;
    inferred_late::verify(&awkward(100))?;
    rotated::check(&awkward(20))?;
    borrowed::verify(&awkward(100))
}

#[test]
fn a_function_without_hardware_is_refused() {
    assert_fails(parsed::interpret(&[I8F8::ONE]), ErrorKind::Unsupported, "`from_be` has no hardware");
}

/// `TRYBUILD=overwrite` renews the errors.
#[test]
fn each_mistake_gets_its_error() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/crates/*.rs");
    // `fixed` has hardware for a function of this name.
    cases.compile_fail("tests/ui/primitive_function.rs");
}

#[test]
fn the_manifest_describes_each_type() -> Result<()> {
    #[kernel]
    fn all(gain: I1F15, channel: u12, weights: &[bf16], signal: &mut [Complex<f16>]) {
        signal[0].re = f16::from_f32(weights[usize::from(channel.value())].to_f32() * gain.to_num::<f32>());
    }
    let folder = tempfile::tempdir().unwrap();
    all::compile(&Config::default())?.export(folder.path())?;
    let manifest = std::fs::read_to_string(folder.path().join("all.json")).unwrap();
    let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap();
    let fact = |position: usize, path: &str| manifest["arguments"][position].pointer(path).unwrap().to_string();
    let facts = |position, detail| ["/type", "/scalar", "/count", detail].map(|path| fact(position, path)).join(" ");
    assert_eq!(facts(0, "/layout/fraction_bits"), r#""I1F15" "i16" null 15"#);
    assert_eq!(facts(1, "/layout/bits"), r#""u12" "u16" null 12"#);
    assert_eq!(facts(2, "/layout/format"), r#""&[bf16]" "u16" null "bfloat16""#);
    assert_eq!(facts(3, "/layout/fields/1/layout/format"), r#""&mut [Complex<f16>]" "u16" 2 "binary16""#);
    Ok(())
}
