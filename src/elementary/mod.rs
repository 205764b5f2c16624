//! `exp`, `ln`, `sin`, `cos` and `powf` as device code. The native run calls the very code that becomes hardware.
//! `%` is here too, for hardware alone.
//!
//! `functions.rs` is written once, and compiled with the constants of each format. `fixed.rs` has the functions
//! that are much smaller in fixed point. The polynomials minimise the largest error of the function
//! over its reduced range, and were found by the Remez exchange.
#![allow(clippy::duplicate_mod)]

pub mod double;
mod fixed;
pub mod single;
#[cfg(test)]
mod tests;

use sopencl_compiler::front::{Callee, Witness};

/// The helper that computes the method of this name, in the format of this many bits.
pub fn describe(name: &str, bits: u32) -> Option<Callee> {
    macro_rules! in_format {
        ($format:ident) => {
            match name {
                "exp" => $format::exp::__describe(Witness::NEW, Witness::NEW),
                "ln" => $format::ln::__describe(Witness::NEW, Witness::NEW),
                "sin" => $format::sin::__describe(Witness::NEW, Witness::NEW),
                "cos" => $format::cos::__describe(Witness::NEW, Witness::NEW),
                "powf" => $format::powf::__describe(Witness::NEW, Witness::NEW),
                "rem" => $format::rem::__describe(Witness::NEW, Witness::NEW),
                _ => return None,
            }
        };
    }
    Some(if bits == 32 { in_format!(single) } else { in_format!(double) })
}
