//! The floats of `half`.

use crate::*;
use half::{bf16, f16};
use std::cmp::Ordering;

macro_rules! formats {
    ($($module:ident: $T:ident;)*) => {$(
        mod $module {
            use super::*;

            cases! {
                fn unary<>(a: $T) -> (f32, f64, [$T; 5], [bool; 6], u16) {
                    let again = [-a, a.signum(), $T::from_bits(a.to_bits() ^ 1), $T::from_le_bytes(a.to_be_bytes())];
                    let classes = [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal()];
                    let tests =
                        [classes[0], classes[1], classes[2], classes[3], a.is_sign_negative(), a.is_sign_positive()];
                    (a.to_f32(), a.into(), [again[0], again[1], again[2], again[3], $T::from(a.to_bits() as i8)],
                        tests, a.to_bits())
                }

                fn binary<>((a, b): ($T, $T)) -> ([$T; 12], [bool; 6], Option<Ordering>, Ordering) {
                    let mut c = a;
                    c *= $T::PI;
                    c += b * b;
                    let (clamped, halved) = (a.clamp(-$T::ONE, $T::E), a / $T::from_f32(4.0));
                    let all = [a + b, a - b, a * b, a / b, a % b, a.min(b), a.max(b), a.copysign(b), c, clamped,
                        halved, a / $T::E];
                    (all, [a == b, a != b, a < b, a <= b, a > b, a >= b], a.partial_cmp(&b), a.total_cmp(&b))
                }

                fn narrowed<>(x: f64) -> [$T; 2] {
                    [$T::from_f64(x), $T::from_f32(x as f32)]
                }
            }

            #[test]
            fn every_number() -> Result<()> {
                unary::verify(&every(16))
            }

            #[test]
            fn pairs() -> Result<()> {
                binary::verify(&awkward(3000))
            }

            /// The crate rounds an `f64` twice, which shows just above a tie.
            #[test]
            fn from_wider_floats() -> Result<()> {
                let near_tie = |(bits, place): (u16, u8)| {
                    let [below, above] = [bits, bits.wrapping_add(1)].map(|bits| $T::from_bits(bits).to_f64());
                    f64::from_bits(((below + above) / 2.0).to_bits() ^ (1 << (place % 48) >> 1))
                };
                narrowed::verify(&Vec::from_iter(awkward(5000).into_iter().map(near_tie).chain(awkward(1000))))
            }
        }
    )*};
}

formats! {
    binary16: f16;
    bfloat16: bf16;
}
