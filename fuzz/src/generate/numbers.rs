//! Patterns for 128-bit integers, `Wrapping` and `Saturating`, and the rarer methods of numbers and characters.
//!
//! They are written as those in `expression.rs` are. Besides, `%U` is a `u128` and `%S` an `i128`.

use super::Generator;
use crate::scalar::Scalar;

/// The ways to make a wide integer, `{L}`. The compiler builds less where it sees how one was extended.
const WIDE: &[&str] = &[
    "($I as {L})",
    "($I as {L})",
    "($I as i64 as {L})",
    "(($I as {L}) << 64 | $I as u64 as {L})",
    "($I as {L}).wrapping_mul($I as {L})",
    "($I as {L}).rotate_right({N})",
    "(if $B { {L}::MAX - {N} } else { $I as {L} })",
];

/// Each gives a wide integer.
const WIDE_OPERATIONS: &[&str] = &[
    "%U.wrapping_add(%U)",
    "%S.wrapping_sub(%S)",
    "%U.wrapping_mul(%U)",
    "%S.wrapping_mul(%S)",
    "%S.wrapping_mul(-{N})",
    "(%U / {N})",
    "(%S % {N})",
    "(%U % 0xffff_ffff_0000_0001)",
    "(%U % ($I as u16 as u128 + 1))",
    "(%U ^ !%U)",
    "%U.wrapping_shl($I as u32)",
    "%S.unbounded_shr($I as u8 as u32)",
    "%S.min(%S)",
    "%S.saturating_add(%S)",
    "%U.checked_sub(%U).unwrap_or({N})",
    "%S.midpoint(%S)",
    "%U.swap_bytes()",
    "(%U.leading_zeros() as u128)",
    "($F as i128)",
    "[%U, %U, {N}][$I as usize % 3]",
];

const INTEGER: &[&str] = &[
    "(std::num::Wrapping($T) * std::num::Wrapping($T) - !std::num::Wrapping($T)).0",
    "(-std::num::Wrapping($T) >> $I as usize).0",
    "(std::num::Saturating($T) + std::num::Saturating($T)).0",
    "({ let mut x = std::num::Saturating($T); x -= $T; x.0 })",
    "$T.midpoint($T)",
    "$T.unbounded_shl($I as u32)",
    "($T & {T}::MAX).isqrt()",
    "($I.checked_ilog10().unwrap_or({N}) as {T})",
    "(($I as u64).carrying_mul($I as u64, $I as u64).1 as {T})",
    "(($I as u32).borrowing_sub($I as u32, $B).0 as {T})",
    "(($I as u8).to_ascii_uppercase() as {T})",
    "(($I as u8 as char).to_digit(16).unwrap_or({N}) as {T})",
];

const BOOL: &[&str] = &[
    "(%U < %U)",
    "(%S >= %S)",
    "(%U == %U)",
    "($I as u64).carrying_add($I as u64, $B).1",
    "($I as u8).is_ascii_alphanumeric()",
    "char::from_u32($I as u32).is_some()",
    "$F.is_normal()",
    "(($I as f32).total_cmp(&-($I as f32)) as i8 == 1)",
];

const FLOAT: &[&str] = &["(%U as {T})", "(%S as {T})", "$T.midpoint($T)"];

/// Device code has its own, so plain Rust may give other bits.
const ELEMENTARY: &[&str] = &["$T.tanh()", "$T.exp2()", "$T.abs().log2()", "$T.atan()", "$T.hypot($T)", "$T.cbrt()"];

impl Generator {
    pub(super) fn number_pattern(&mut self, scalar: Scalar) -> String {
        let mut pattern = match scalar {
            Scalar::Bool => self.pick(BOOL).to_string(),
            Scalar::Float { .. } if !self.scope.is_portable && self.one_in(3) => self.pick(ELEMENTARY).to_string(),
            Scalar::Float { .. } => self.pick(FLOAT).to_string(),
            _ if self.one_in(2) => self.pick(INTEGER).to_string(),
            _ => format!("(({} >> {}) as {{T}})", self.pick(WIDE_OPERATIONS), self.pick(&[0, 0, 37, 64, 100])),
        };
        for (mark, name) in [("%U", "u128"), ("%S", "i128")] {
            while pattern.contains(mark) {
                pattern = pattern.replacen(mark, &self.pick(WIDE).replace("{L}", name), 1);
            }
        }
        pattern
    }
}
