//! Shifts, and the methods of integers that cannot overflow.

use super::builder::Builder;
use super::value::{Object, Typed};
use super::wide::is_wide;
use super::{Flow, Lowerer};
use crate::interface::types::Scalar;
use crate::ir::{Operator, Value};

impl Builder {
    /// The low bits of a shift's distance, which are all that a release build heeds.
    fn distance(&self, shifted: Value, distance: Value) -> Value {
        self.resize(distance, self.width(shifted).ilog2())
    }

    pub fn shift(&self, a: Typed, distance: Value, left: bool) -> Value {
        let right = if a.signed() { Operator::ShiftRightSigned } else { Operator::ShiftRight };
        self.op(if left { Operator::ShiftLeft } else { right }, &[a.value, self.distance(a.value, distance)])
    }

    fn rotate_right(&self, a: Value, distance: Value) -> Value {
        let width = self.width(a);
        let distance = self.distance(a, distance);
        match self.as_constant(distance).map(|distance| distance as u32) {
            Some(0) => a,
            Some(low) => self.concat(self.bits(a, low, width - low), self.resize(a, low)),
            None => self.or(
                self.op(Operator::ShiftRight, &[a, distance]),
                self.op(Operator::ShiftLeft, &[a, self.negate(distance)]),
            ),
        }
    }

    /// The absolute value of a signed word.
    pub fn magnitude(&self, a: Value) -> Value {
        self.select(self.sign(a), self.negate(a), a)
    }

    pub fn leading_zeros(&self, a: Value) -> Value {
        self.apply(Operator::LeadingZeros, &[a], 32)
    }

    /// The methods that give a `u32`.
    fn count_bits(&self, name: &str, a: Value) -> Option<Value> {
        let (kind, what) = name.split_once('_')?;
        let zeros = match what {
            "zeros" => a,
            "ones" => self.not(a),
            _ => return None,
        };
        match kind {
            "count" => Some(self.apply(Operator::CountOnes, &[if what == "ones" { a } else { self.not(a) }], 32)),
            "leading" => Some(self.leading_zeros(zeros)),
            "trailing" => Some(self.leading_zeros(self.op(Operator::ReverseBits, &[zeros]))),
            _ => None,
        }
    }

    /// The methods that give the receiver's type, and cannot overflow other than by wrapping.
    fn integer_function(&self, name: &str, a: Typed, operands: &[Value]) -> Option<Value> {
        let x = a.value;
        let signed = a.signed();
        let rest_of = |divisor| self.checked_divisor(a, divisor).remainder(self);
        Some(match (name, operands) {
            ("to_le" | "from_le", []) => x,
            ("abs", []) if signed => self.magnitude(x),
            ("signum", []) if signed => {
                self.select(self.sign(x), self.ones(x), self.resize(self.is_nonzero(x), self.width(x)))
            }
            ("reverse_bits", []) => self.op(Operator::ReverseBits, &[x]),
            ("swap_bytes" | "to_be" | "from_be", []) => (0..self.width(x))
                .step_by(8)
                .map(|low| self.bits(x, low, 8))
                .reduce(|high, low| self.concat(low, high))?,
            ("rotate_right", &[distance]) => self.rotate_right(x, distance),
            ("rotate_left", &[distance]) => self.rotate_right(x, self.negate(distance)),
            ("unbounded_shl" | "unbounded_shr", &[distance]) => {
                let is_left = name == "unbounded_shl";
                let fill =
                    if signed && !is_left { self.extend(self.sign(x), self.width(x), true) } else { self.like(x, 0) };
                let is_within = self.less(distance, self.like(distance, self.width(x).into()), false);
                self.select(is_within, self.shift(a, distance, is_left), fill)
            }
            ("midpoint", &[b]) => {
                let width = self.width(x);
                let sum = self.add(self.extend(x, width + 1, signed), self.extend(b, width + 1, signed));
                // Halving rounds down, and a signed midpoint rounds toward zero.
                let is_low = if signed { self.and(self.sign(sum), self.resize(sum, 1)) } else { self.bit(false) };
                self.add(self.bits(sum, 1, width), self.resize(is_low, width))
            }
            ("rem_euclid" | "div_euclid", &[b]) => self.checked_divisor(a, b).result(name, self)?,
            ("div_ceil", &[b]) if !signed => self.add(
                self.checked_divisor(a, b).quotient(self),
                self.resize(self.is_nonzero(rest_of(b)), self.width(x)),
            ),
            ("next_multiple_of", &[b]) if !signed => {
                let rest = rest_of(b);
                self.select(self.is_nonzero(rest), self.add(x, self.sub(b, rest)), x)
            }
            _ => return None,
        })
    }

    /// The methods that give a `bool`.
    fn integer_test(&self, name: &str, a: Typed, operands: &[Value]) -> Option<Value> {
        let x = a.value;
        Some(match (name, operands, a.signed()) {
            ("is_negative", [], true) => self.sign(x),
            ("is_positive", [], true) => self.less(self.like(x, 0), x, true),
            ("is_power_of_two", [], false) => {
                self.and(self.is_nonzero(x), self.equals(self.and(x, self.decrement(x)), 0))
            }
            ("is_multiple_of", &[b], false) => {
                // Within a limb, a division by zero leaves the dividend anyway.
                let is_by_zero = if is_wide(x) { self.equals(b, 0) } else { self.bit(false) };
                self.select(is_by_zero, self.equals(x, 0), self.equals(self.op(Operator::Rem, &[x, b]), 0))
            }
            _ => return None,
        })
    }

    /// The methods that give an integer of the same width, signed or not.
    fn recast(&self, name: &str, a: Typed, operands: &[Value]) -> Option<(Value, bool)> {
        let x = a.value;
        Some(match (name, operands, a.signed()) {
            ("cast_signed", [], false) => (x, true),
            ("cast_unsigned", [], true) => (x, false),
            ("unsigned_abs", [], true) => (self.magnitude(x), false),
            ("abs_diff", &[b], signed) => (self.select(self.less(x, b, signed), self.sub(b, x), self.sub(x, b)), false),
            _ => return None,
        })
    }
}

impl Lowerer<'_> {
    pub fn integer_method(&mut self, name: &str, a: Typed, operands: &[Value]) -> Flow<Object> {
        let ir = self.ir;
        if let Some(result) = ir.integer_function(name, a, operands) {
            return Ok(a.with(result).into());
        }
        if let Some(result) = ir.integer_test(name, a, operands) {
            return Ok(Object::bool(result));
        }
        if let Some(count) = ir.count_bits(name, a.value) {
            return Ok(Object::scalar(count, Scalar::U32));
        }
        if let Some((result, signed)) = ir.recast(name, a, operands) {
            let is_size = matches!(a.scalar, Scalar::Size { .. });
            return Ok(Object::scalar(
                result,
                if is_size { Scalar::Size { signed } } else { Scalar::Int { bits: a.scalar.bits(), signed } },
            ));
        }
        if let Some(pair) = ir.carrying(name, a, operands) {
            return Ok(pair);
        }
        let unchecked = name.trim_start_matches("checked_");
        match name.split_once('_') {
            _ if matches!(unchecked, "isqrt" | "ilog" | "ilog2" | "ilog10") => {
                self.logarithm_or_root(unchecked, a, operands, unchecked != name)
            }
            _ if matches!(name, "pow" | "next_power_of_two") => self.overflowing("wrapping", name, a, operands),
            Some((policy @ ("wrapping" | "saturating" | "checked" | "overflowing"), operation)) => {
                self.overflowing(policy, operation, a, operands)
            }
            _ => self.no_hardware(name),
        }
    }
}
