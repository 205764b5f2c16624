//! Expressions, from tables of patterns.
//!
//! In a pattern `$T` is an operand of the result's type and `$S` one of a second type, the same throughout. `$I` is
//! any integer, `$F` any float and `$B` a `bool`. `{T}` is the type's name, `{W}` its width, `{D}` a distance below
//! that, and `{N}` a number from 1 to 100. Every pattern binds as tightly as a method call, and none can panic.

use super::{Generator, sums};
use crate::code::{Code, Role};
use crate::scalar::Scalar;

pub type Patterns = &'static [(u32, &'static str)];

const ANY: Patterns = &[
    (8, "(if $B { $T } else { $T })"),
    (2, "(match $I { 0 => $T, 1..=4 | 7 => $T, _ if $B => $T, _ => $T })"),
    (1, "[$T, $T, $T][$I as usize % 3]"),
    (1, "($S, $T).1"),
    (1, "($T, $S).0"),
    (1, "($T..$T).start"),
    (1, "(if $B { Some($T) } else { None }).unwrap_or($T)"),
];

const INTEGER: Patterns = &[
    (20, "$T.wrapping_add($T)"),
    (10, "$T.wrapping_sub($T)"),
    (6, "$T.wrapping_mul($T)"),
    (4, "$T.wrapping_mul({N})"),
    (10, "($T ^ $T)"),
    (4, "($T & $T)"),
    (3, "($T & {N})"),
    (4, "($T | $T)"),
    (2, "(!$T)"),
    (1, "$T.wrapping_neg()"),
    (3, "($T << {D})"),
    (4, "($T >> {D})"),
    (2, "($T << ($I as u32 % {W}))"),
    (2, "$T.wrapping_shr($I as u32)"),
    (2, "($T / {N})"),
    (3, "($T % {N})"),
    (1, "($T / $T.max(1))"),
    (1, "$T.wrapping_rem($T | 1)"),
    (1, "$T.rem_euclid({N})"),
    (1, "(match $T.checked_div($T) { Some(x) => x, None => $T })"),
    (1, "(if let Some(x) = $T.checked_add($T) { x } else { $T })"),
    (1, "(if let Some(x) = $T.checked_mul($T) { x } else { $T })"),
    (1, "$T.saturating_add($T)"),
    (1, "$T.saturating_sub($T)"),
    (1, "$T.saturating_mul($T)"),
    (3, "$T.min($T)"),
    (3, "$T.max($T)"),
    (1, "$T.clamp(1, {N})"),
    (1, "($T, $T).min(($T, 1)).1"),
    (1, "[$T, $T].max([$T; 2])[0]"),
    (1, "($T.abs_diff($T) as {T})"),
    (1, "$T.wrapping_pow(3)"),
    (1, "$T.rotate_left({D})"),
    (1, "$T.rotate_right($I as u32)"),
    (1, "($I.count_ones() as {T})"),
    (1, "($I.leading_zeros() as {T})"),
    (1, "($I.trailing_zeros() as {T})"),
    (1, "$T.reverse_bits()"),
    (1, "$T.swap_bytes()"),
    (1, "{T}::from_le_bytes($T.to_be_bytes())"),
    (12, "($S as {T})"),
    (2, "{T}::from($B)"),
    // Plain operators on narrow values, for the range analysis.
    (2, "(($I as u8 as u32 * ($I as u8 as u32) + {N}) as {T})"),
    (2, "(($I as i8 as i32 * ($I as i16 as i32) - {N}) as {T})"),
    (2, "((($I as u16 as i64 - $I as i8 as i64) / {N}) as {T})"),
];

const SIGNED: Patterns = &[(2, "$T.wrapping_abs()"), (1, "($T.unsigned_abs() as {T})"), (1, "$T.wrapping_div(-{N})")];

const FLOAT: Patterns = &[
    (30, "($T + $T)"),
    (16, "($T - $T)"),
    (24, "($T * $T)"),
    (4, "($T / $T)"),
    (4, "(-$T)"),
    (4, "$T.abs()"),
    (4, "$T.min($T)"),
    (4, "$T.max($T)"),
    (2, "$T.clamp(-1.0, {N}.0)"),
    (2, "$T.abs().sqrt()"),
    (2, "$T.mul_add($T, $T)"),
    (1, "$T.floor()"),
    (1, "$T.ceil()"),
    (1, "$T.round()"),
    (1, "$T.trunc()"),
    (2, "$T.copysign($T.max(-1.0))"),
    (10, "($I as {T})"),
    (4, "($F as {T})"),
    (1, "{T}::from_bits($I as u{W})"),
    (1, "$T.exp()"),
];

/// Device code fixes what these leave to the platform, so plain Rust may give other bits.
const UNPORTABLE: [&str; 4] = ["$T.min($T)", "$T.max($T)", "{T}::from_bits($I as u{W})", "$T.exp()"];

const BOOL: Patterns = &[
    (14, "($S < $S)"),
    (5, "($S <= $S)"),
    (5, "($S > $S)"),
    (5, "($S >= $S)"),
    (3, "($S == $S)"),
    (3, "($S != $S)"),
    (14, "($I & 1 == 0)"),
    (6, "($I % 3 != 0)"),
    (4, "($I < {N})"),
    (6, "($T && $T)"),
    (6, "($T || $T)"),
    (2, "($T ^ $T)"),
    (2, "(!$T)"),
    (1, "$F.is_nan()"),
];

impl Generator {
    /// An expression of a random depth.
    pub(super) fn value(&mut self, scalar: Scalar) -> Code {
        let depth = self.weighted(&[(2, 0), (6, 1), (4, 2), (1, 3)]);
        self.expression(scalar, depth)
    }

    pub(super) fn condition(&mut self) -> Code {
        let depth = self.between(1..=2);
        self.expression(Scalar::Bool, depth)
    }

    pub(super) fn integer(&mut self, depth: u32) -> Code {
        let scalar = self.scalar_where(Scalar::is_integer);
        self.expression(scalar, depth)
    }

    pub(super) fn expression(&mut self, scalar: Scalar, depth: u32) -> Code {
        if depth == 0 {
            return self.leaf(scalar);
        }
        let special = match self.between(0..=13) {
            0 => self.stencil(scalar),
            1 | 2 => self.pure_call(scalar, depth - 1),
            3 => self.guarded_load(scalar).map(|load| Code::new(Role::Value(scalar), "$", [load])),
            4..7 => self.user_call(scalar, depth),
            7 if self.one_in(2) => {
                let pattern = self.number_pattern(scalar);
                Some(self.fill(&pattern, scalar, depth.min(2)))
            }
            8 | 9 if cfg!(feature = "crates") => {
                let pattern = self.through_crate(scalar);
                Some(self.fill(&pattern, scalar, 1))
            }
            _ => None,
        };
        special.unwrap_or_else(|| {
            let own = match scalar {
                Scalar::Bool => BOOL,
                Scalar::Float { .. } => FLOAT,
                _ => INTEGER,
            };
            let mut patterns = [ANY, own, if scalar.is_signed() { SIGNED } else { &[] }].concat();
            patterns.extend([sums::OF_ANY, if scalar.is_integer() { sums::OF_INTEGERS } else { &[] }].concat());
            if self.scope.is_portable && scalar.is_float() {
                patterns.retain(|(_, pattern)| !UNPORTABLE.contains(pattern));
            }
            let pattern = self.weighted(&patterns);
            self.fill(pattern, scalar, depth)
        })
    }

    /// Offers `patterns`, which need the item `id`, to later expressions. A comment tells the shrinker of the need.
    pub(super) fn add_patterns(&mut self, result: Scalar, id: &str, patterns: Vec<String>) {
        if !patterns.is_empty() {
            self.user_patterns.push((result, patterns.iter().map(|pattern| format!("/* {id} */ {pattern}")).collect()));
        }
    }

    /// An expression that reaches one of the user's methods or operators.
    fn user_call(&mut self, scalar: Scalar, depth: u32) -> Option<Code> {
        // Methods do not call each other, which keeps their size in bounds once they are inlined.
        if self.user_patterns.is_empty() || self.scope.is_in_method {
            return None;
        }
        let (result, patterns) = self.pick(&self.user_patterns.clone());
        let pattern = self.pick(&patterns);
        Some(convert(self.fill(&pattern, result, depth.min(1)), result, scalar))
    }

    fn fill(&mut self, pattern: &str, scalar: Scalar, depth: u32) -> Code {
        let (distance, number) = (self.between(0..=scalar.bits() - 1), self.pick(&[1, 2, 3, 4, 7, 8, 10, 15, 64, 100]));
        let pattern = pattern.replace("{T}", &scalar.to_string()).replace("{W}", &scalar.bits().to_string());
        let pattern = pattern.replace("{D}", &distance.to_string()).replace("{N}", &number.to_string());
        let second = self.scalar();
        let mut pieces = pattern.split('$');
        let (mut template, mut operands) = (pieces.next().unwrap_or_default().to_string(), Vec::new());
        for (kind, rest) in pieces.map(|piece| piece.split_at(1)) {
            let operand = match kind {
                "T" => scalar,
                "S" => second,
                "I" => self.scalar_where(Scalar::is_integer),
                "F" => self.scalar_where(Scalar::is_float),
                _ => Scalar::Bool,
            };
            let below = self.between(0..=depth - 1).max((operand == Scalar::Bool && depth > 1).into());
            operands.push(self.nested(|this| {
                // A guard may not assign what is being matched.
                if template.ends_with("_ if ") {
                    this.scope.contested = None;
                }
                this.expression(operand, below)
            }));
            template = template + "$" + rest;
        }
        Code::new(Role::Value(scalar), template, operands)
    }

    fn leaf(&mut self, scalar: Scalar) -> Code {
        if let Some(operand) = self.contested_operand(scalar) {
            return operand;
        }
        let found = match self.between(0..=9) {
            0 => None,
            1 | 9 if !self.scope.closures.is_empty() => self.stateful_call(scalar),
            1..5 => self.load(scalar),
            5 | 6 => self.variable(|_| true).map(|any| convert(Code::text(any.text), any.scalar, scalar)),
            _ => {
                self.variable(|own| own.scalar == scalar).map(|own| Code::text(own.text)).or_else(|| self.load(scalar))
            }
        };
        let found = found.unwrap_or_else(|| Code::text(scalar.literal(&mut self.rng)));
        Code::new(Role::Value(scalar), "$", [found])
    }
}

pub fn convert(value: Code, from: Scalar, to: Scalar) -> Code {
    let template = match (from, to) {
        _ if from == to => return value,
        (_, Scalar::Bool) => "($ as u8 & 1 == 1)".into(),
        (Scalar::Bool, _) => format!("($ as u8 as {to})"),
        _ => format!("($ as {to})"),
    };
    Code::fixed(template, [value])
}

/// A result that depends on both operands.
pub fn combine(a: Code, b: Code, scalar: Scalar) -> Code {
    let template = match scalar {
        Scalar::Bool => "($ ^ $)",
        Scalar::Float { .. } => "($ + $)",
        _ => "$.wrapping_add($)",
    };
    Code::new(Role::Value(scalar), template, [a, b])
}

/// All that can be known of `value`, as a `u64`. `max` turns a NaN into a number.
pub fn digest(value: Code, scalar: Scalar) -> Code {
    let template = if scalar.is_float() { "($.max(-7e30).to_bits() as u64)" } else { "($ as u64)" };
    Code::new(Role::Value(Scalar::U64), template, [value])
}
