//! The methods of `f32` and `f64`.

use super::builder::Builder;
use super::value::{Object, Typed};
use super::{Flow, Lowerer};
use crate::front::syntax::{BinaryOp, Comparison};
use crate::interface::types::Scalar;
use crate::ir::{Operator, Value};
use hdl_lib::arith::{Format, Rounding};

impl Builder {
    /// A constant in the format of `model`.
    fn float_like(&self, model: Value, value: f64) -> Value {
        self.like(model, Format::of_width(self.width(model)).encode(value))
    }

    fn float_abs(&self, a: Value) -> Value {
        self.and(a, self.not(self.top_bit(a)))
    }

    fn copy_sign(&self, magnitude: Value, sign: Value) -> Value {
        self.or(self.float_abs(magnitude), self.and(sign, self.top_bit(sign)))
    }

    /// A signed integer that has the float's place in the order of `total_cmp`.
    fn rank(&self, a: Value) -> Object {
        let flipped = self.xor(a, self.not(self.top_bit(a)));
        Object::scalar(self.select(self.sign(a), flipped, a), Scalar::Int { bits: self.width(a), signed: true })
    }

    /// The methods that give a `bool`.
    fn float_test(&self, name: &str, a: Value) -> Option<Value> {
        let infinity = self.float_like(a, f64::INFINITY);
        let least_normal = self.and(infinity, self.negate(infinity));
        Some(match name {
            "is_nan" => self.less(infinity, self.float_abs(a), false),
            "is_finite" => self.less(self.float_abs(a), infinity, false),
            "is_infinite" => self.equal(self.float_abs(a), infinity),
            "is_normal" => {
                self.and(self.at_most(least_normal, self.float_abs(a), false), self.float_test("is_finite", a)?)
            }
            "is_subnormal" => {
                self.and(self.less(self.float_abs(a), least_normal, false), self.is_nonzero(self.float_abs(a)))
            }
            "is_sign_negative" => self.sign(a),
            "is_sign_positive" => self.not(self.sign(a)),
            _ => return None,
        })
    }

    /// The methods that give a float in a few operators.
    fn float_function(&self, name: &str, a: Value, operands: &[Value]) -> Option<Value> {
        let round = |rounding| self.op(Operator::FloatRound(rounding), &[a]);
        let times = |factor| self.op(Operator::FloatMul, &[a, factor]);
        let (one, pi) = (self.float_like(a, 1.0), self.float_like(a, std::f64::consts::PI));
        Some(match (name, operands) {
            ("abs", []) => self.float_abs(a),
            ("copysign", &[sign]) => self.copy_sign(a, sign),
            ("signum", []) => {
                self.select(self.float_test("is_nan", a)?, self.float_like(a, f64::NAN), self.copy_sign(one, a))
            }
            ("min", &[b]) => self.op(Operator::FloatMin, &[a, b]),
            ("max", &[b]) => self.op(Operator::FloatMax, &[a, b]),
            ("sqrt", []) => self.op(Operator::FloatSqrt, &[a]),
            ("mul_add", &[b, c]) => self.op(Operator::FloatMulAdd, &[a, b, c]),
            ("midpoint", &[b]) => {
                // Halving first is inexact for the smallest numbers, and adding first overflows for the largest.
                let largest = self.decrement(self.float_like(a, f64::INFINITY));
                let half = |x| self.op(Operator::FloatMul, &[x, self.float_like(a, 0.5)]);
                let is_safe = |x| self.at_most(self.float_abs(x), half(largest), false);
                let adds_first = self.and(is_safe(a), is_safe(b));
                let sum = self.op(Operator::FloatAdd, &[a, b].map(|x| self.select(adds_first, x, half(x))));
                self.select(adds_first, half(sum), sum)
            }
            ("recip", []) => self.op(Operator::FloatDiv, &[one, a]),
            ("floor", []) => round(Rounding::Floor),
            ("ceil", []) => round(Rounding::Ceil),
            ("round", []) => round(Rounding::Round),
            ("round_ties_even", []) => round(Rounding::TiesEven),
            ("trunc", []) => round(Rounding::Trunc),
            ("fract", []) => self.op(Operator::FloatSub, &[a, round(Rounding::Trunc)]),
            ("to_degrees", []) => times(self.float_like(a, 1f64.to_degrees())),
            ("to_radians", []) => times(self.op(Operator::FloatDiv, &[pi, self.float_like(a, 180.0)])),
            _ => return None,
        })
    }
}

impl Lowerer<'_> {
    pub fn float_method(&mut self, name: &str, a: Typed, operands: &[Value]) -> Flow<Object> {
        let ir = self.ir;
        let bits = a.scalar.bits();
        if let Some(result) = ir.float_function(name, a.value, operands) {
            return Ok(a.with(result).into());
        }
        match (name, operands) {
            (_, []) if let Some(result) = ir.float_test(name, a.value) => Ok(Object::bool(result)),
            ("to_bits", []) => Ok(Object::scalar(a.value, Scalar::Int { bits, signed: false })),
            ("sin_cos", []) => {
                Ok(Object::tuple([self.float_method("sin", a, &[])?, self.float_method("cos", a, &[])?]))
            }
            ("total_cmp", &[b]) => {
                self.compare_by_name("cmp", self.hold("value", ir.rank(a.value)), self.hold("value", ir.rank(b)), &[])
            }
            ("powi", &[exponent]) => self.whole_power(a, exponent),
            ("rem_euclid" | "div_euclid", &[b]) => self.euclid(name, a, b),
            _ => self.elementary(name, bits, [a.value].iter().chain(operands).map(|&x| a.with(x).into()).collect()),
        }
    }

    fn whole_power(&mut self, base: Typed, exponent: Value) -> Flow<Object> {
        let ir = self.ir;
        let one = self.ir.float_like(base.value, 1.0);
        let multiply = |a, b| (if a == one { b } else { ir.op(Operator::FloatMul, &[a, b]) }, ir.bit(false));
        let (power, _) = self.power(base, one, ir.magnitude(exponent), multiply)?;
        Ok(base.with(ir.select(ir.sign(exponent), ir.op(Operator::FloatDiv, &[one, power]), power)).into())
    }

    fn euclid(&mut self, name: &str, a: Typed, b: Value) -> Flow<Object> {
        let ir = self.ir;
        let remainder = self.arithmetic(BinaryOp::Rem, a.into(), a.with(b).into())?;
        let remainder = self.scalar(remainder)?;
        let zero = ir.like(b, 0);
        let (plain, correction) = if name == "rem_euclid" {
            (remainder.value, ir.float_abs(b))
        } else {
            let quotient = ir.op(Operator::FloatRound(Rounding::Trunc), &[ir.op(Operator::FloatDiv, &[a.value, b])]);
            (
                quotient,
                ir.select(ir.compare(Comparison::Gt, a.with(b), zero), ir.float_like(b, -1.0), ir.float_like(b, 1.0)),
            )
        };
        let corrected = ir.op(Operator::FloatAdd, &[plain, correction]);
        Ok(a.with(ir.select(ir.compare(Comparison::Lt, remainder, zero), corrected, plain)).into())
    }
}
