//! The elementary functions as device code. The native run calls the very code that becomes hardware. `%` is here too,
//! for hardware alone.
//!
//! `functions.rs`, `angles.rs`, `powers.rs` and `conversions.rs` are written once, and compiled with the constants of
//! each format. `fixed.rs` has `exp`, `ln`, `sin` and `cos` of an `f32`. Its polynomials, and those in floats, minimise
//! the largest error over their reduced ranges, and were found by the Remez exchange. The other functions rest on the
//! curves in `tables.rs`.
#![allow(clippy::duplicate_mod)]

mod curve;
pub mod double;
mod fixed;
pub mod single;
mod tables;
#[cfg(test)]
mod tests;

use sopencl_compiler::front::{Callee, Witness};

/// The helper that computes the method of this name, in the format of this many bits.
pub fn describe(name: &str, bits: u32) -> Option<Callee> {
    macro_rules! helpers {
        ($($name:ident)*) => {
            match (name, bits) {
                $(
                    (stringify!($name), 32) => Some(single::$name::__describe(Witness::NEW, Witness::NEW)),
                    (stringify!($name), 64) => Some(double::$name::__describe(Witness::NEW, Witness::NEW)),
                )*
                _ => None,
            }
        };
    }
    helpers!(exp exp2 exp_m1 powf ln ln_1p log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh hypot cbrt rem)
}
