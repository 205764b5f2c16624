//! The elementary functions in `f32`. `functions.rs` says what each constant is.

#[path = "angles.rs"]
mod angles;
#[path = "conversions.rs"]
mod conversions;
#[path = "functions.rs"]
mod functions;
#[path = "powers.rs"]
mod powers;

pub use super::fixed::{cos, exp, ln, sin};
use super::tables::single as tables;
pub use angles::{acos, asin, atan, atan2, tan};
pub use functions::{half_turns, powf, rem};
pub use powers::{cbrt, cosh, exp_m1, exp2, hypot, ln_1p, log, log2, log10, sinh, tanh};
use std::f32::consts;

type Real = f32;
type Bits = i32;
type Unsigned = u32;
type Long = u64;

const LN_2: [Real; 2] = [0.69314575, 1.4286068e-6];
const INVERSE_PI: [u32; 8] =
    [0x00000000, 0x028be60d, 0xb9391054, 0xa7f09d5f, 0x47d4d377, 0x036d8a56, 0x64f10e41, 0x07f9458e];
const EXP_RANGE: [Real; 2] = [-106.0, 90.0];
const EXP: [Real; 6] = [0.008290142, 0.04189885, 0.16667645, 0.49999142, 0.9999997, 1.0];
const ATANH_CUBE: [Real; 2] = [0.66666776, 4.7246034e-9];
const ATANH_REST: [Real; 2] = [0.2987186, 0.39977536];
