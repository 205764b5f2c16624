//! Expressions that pass through other crates' number types. They need the feature `crates`.
//!
//! A case is a debug build, so none may overflow in a plain operator.

use super::Generator;
use crate::scalar::Scalar;

/// Each with the integer that holds its bits.
const FIXED: [(&str, &str); 7] = [
    ("I1F15", "i16"),
    ("U0F8", "u8"),
    ("I4F4", "i8"),
    ("I8F8", "i16"),
    ("U8F24", "u32"),
    ("I16F16", "i32"),
    ("I32F32", "i64"),
];
const NARROW: [&str; 6] = ["u3", "i7", "u12", "i19", "u24", "i41"];
const HALVES: [&str; 2] = ["f16", "bf16"];

/// In these, `#` is another number of the same type, `{X}` the type's name and `{P}` a policy.
const OF_FIXED: &[&str] = &[
    "#.{P}_add(#)",
    "#.{P}_sub(#)",
    "#.{P}_mul(#)",
    "#.{P}_mul_int(3)",
    "#.{P}_mul_add(#, #)",
    "#.{P}_add_prod(#, #)",
    "#.{P}_lerp(#, #)",
    "#.{P}_round()",
    "#.{P}_ceil()",
    "#.{P}_neg()",
    "#.{P}_div({X}::lit(\"0.7\"))",
    "#.checked_div(#).unwrap_or(#)",
    "#.checked_sqrt().unwrap_or({X}::MAX)",
    "#.mean(#).frac()",
    "#.max(#)",
    "(# >> 3u32)",
    "{X}::{P}_from_num(#.wide_mul(#))",
    "{X}::{P}_from_num($I as i16)",
    "{X}::checked_from_num($F).unwrap_or({X}::DELTA)",
];
const OF_NARROW: &[&str] = &[
    "#.{P}_add(#)",
    "#.{P}_sub(#)",
    "#.{P}_mul(#)",
    "#.checked_div(#).unwrap_or(#)",
    "#.wrapping_shl($I as u32)",
    "#.rotate_left($I as u32)",
    "(# ^ !#)",
    "#.min(#)",
    "{X}::extract_u64($I as u64, 5)",
];
const OF_HALVES: &[&str] =
    &["(# + #)", "(# - #)", "(# * #)", "(# / #)", "(-#)", "#.max(#)", "(# * {X}::PI)", "{X}::from_f64($F as f64)"];
const OF_COMPLEX: &[&str] = &["(# + #)", "(# * #)", "(# / #)", "#.conj()", "#.scale(0.75)", "#.powu(3)"];

/// A type, and how the other types of a case lead into it and out of it.
struct Number {
    name: &'static str,
    operations: &'static [&'static str],
    leaf: String,
    exit: &'static str,
}

impl Generator {
    /// A pattern for an expression of this type.
    pub(super) fn through_crate(&mut self, scalar: Scalar) -> String {
        let number = self.crate_number();
        if scalar == Scalar::Bool {
            let operator = if number.operations == OF_COMPLEX { "!=" } else { self.pick(&["<", ">=", "=="]) };
            return format!("({} {operator} {})", self.crate_operand(&number, 1), self.crate_operand(&number, 0));
        }
        let depth = self.between(1..=2);
        format!("({}{} as {{T}})", self.crate_operand(&number, depth), number.exit)
    }

    fn crate_number(&mut self) -> Number {
        let (name, operations, leaf, exits): (_, _, _, &[_]) = match self.between(0..=7) {
            0..4 => {
                let (name, bits) = self.pick(&FIXED);
                let exits = &[".to_bits()", ".to_num::<f32>()", ".saturating_to_num::<i8>()"];
                (name, OF_FIXED, format!("{name}::from_bits($I as {bits})"), exits)
            }
            4 | 5 => {
                (self.pick(&NARROW), OF_NARROW, "{X}::masked_new($I as u64)".into(), &[".value()", ".count_ones()"])
            }
            6 => (self.pick(&HALVES), OF_HALVES, "{X}::from_f32($F as f32)".into(), &[".to_f32()"]),
            _ => ("Complex", OF_COMPLEX, "Complex::new($F as f32, $I as f32)".into(), &[".im", ".norm_sqr()"]),
        };
        Number { name, operations, leaf, exit: self.pick(exits) }
    }

    fn crate_operand(&mut self, number: &Number, depth: u32) -> String {
        let pattern = if depth == 0 { &number.leaf } else { self.pick(number.operations) };
        let pattern = pattern.replace("{X}", number.name).replace("{P}", self.pick(&["wrapping", "saturating"]));
        let mut pieces = pattern.split('#');
        let start = pieces.next().unwrap_or_default().to_string();
        pieces.fold(start, |text, piece| {
            let below = self.between(0..=depth - 1);
            text + &self.crate_operand(number, below) + piece
        })
    }
}
