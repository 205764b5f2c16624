//! `f16` and `bf16`.
//!
//! `half` computes in `f32`, and rounds again. For `+ - * /` that gives the correctly rounded result, since an `f32`
//! has more than twice the precision. So a unit of the narrow format gives the same bits.

use crate::front::lower::builder::Builder;
use crate::front::lower::value::{Object, Typed};
use crate::front::lower::{Flow, Lowerer};
use crate::front::syntax::{BinaryOp, Comparison};
use crate::interface::types::Scalar;
use crate::ir::{Operator, Value};
use hdl_lib::arith::Format;

pub const SINGLE: Scalar = Scalar::Float { bits: 32 };

fn format(scalar: Scalar) -> Format {
    scalar.format().unwrap_or(Format::SINGLE)
}

impl Builder {
    /// The float as the word that the operators take.
    pub(super) fn padded(&self, float: Typed) -> Typed {
        let format = format(float.scalar);
        let value = (self.unsigned(float.value) << format.padding).wrap(format.width());
        Typed { value, scalar: Scalar::Float { bits: format.width() } }
    }

    fn unpadded(&self, word: Value, scalar: Scalar) -> Typed {
        Typed { value: self.bits(word, format(scalar).padding, scalar.bits()), scalar }
    }

    pub(super) fn at_least_single(&self, float: Typed) -> Typed {
        if float.scalar.is_float() { float } else { self.convert_float(float, SINGLE) }
    }

    /// Between any two formats, rounded once.
    pub(super) fn convert_float(&self, from: Typed, to: Scalar) -> Typed {
        match (format(from.scalar), format(to)) {
            (own, other) if own == other => from,
            // It is the upper half of an `f32`.
            (Format::BRAIN, _) => {
                self.convert_float(Typed { value: self.concat(self.constant(0, 16), from.value), scalar: SINGLE }, to)
            }
            (Format::HALF, Format::BRAIN) => self.convert_float(self.at_least_single(from), to),
            (_, other) => self.unpadded(self.apply(Operator::FloatConvert, &[from.value], other.width()), to),
        }
    }

    /// Between any two formats, as `as` or `half` does it.
    pub(super) fn cast_float(&self, from: Typed, to: Scalar) -> Typed {
        match (from.scalar, to) {
            #[cfg(feature = "half")]
            (Scalar::Float { bits: 64 }, Scalar::Half { .. }) => self.narrow_double(from, to),
            _ => self.convert_float(from, to),
        }
    }

    /// `half` rounds an `f64` twice, in a way that depends on the type and on the host's processor.
    #[cfg(feature = "half")]
    fn narrow_double(&self, double: Typed, to: Scalar) -> Typed {
        // A tie between 1 and the next number, and a little more.
        let rounds_up = |more: i32| {
            let number = 1.0 + 0.5f64.powi(format(to).precision() as i32) + 0.5f64.powi(more);
            match format(to) {
                Format::BRAIN => ::half::bf16::from_f64(number) != ::half::bf16::ONE,
                _ => ::half::f16::from_f64(number) != ::half::f16::ONE,
            }
        };
        let first = if rounds_up(52) {
            double
        } else if rounds_up(23) {
            self.convert_float(double, SINGLE)
        } else {
            // It ignores the low word, unless that makes a NaN.
            let is_nan = self.compare(Comparison::Ne, double, double.value);
            double.with(self.concat(self.resize(is_nan, 32), self.bits(double.value, 32, 32)))
        };
        self.convert_float(first, to)
    }

    /// Integers that stand in the order of `total_cmp`.
    fn ranked(&self, float: Typed) -> Object {
        let flipped = self.xor(float.value, self.not(self.top_bit(float.value)));
        Object::scalar(
            self.select(self.sign(float.value), flipped, float.value),
            Scalar::Int { bits: 16, signed: true },
        )
    }
}

impl Lowerer<'_> {
    pub(super) fn half_arithmetic(&mut self, op: BinaryOp, a: Typed, b: Typed) -> Flow<Object> {
        let ir = self.ir;
        // A remainder is exact in any format, and only the wide ones have its loop.
        let widen = |float| if op == BinaryOp::Rem { ir.at_least_single(float) } else { ir.padded(float) };
        let result = self.arithmetic(op, widen(a).into(), widen(b).into())?;
        let result = self.scalar(result)?;
        Ok(if op == BinaryOp::Rem { ir.convert_float(result, a.scalar) } else { ir.unpadded(result.value, a.scalar) }
            .into())
    }

    /// A function that takes or gives a narrow float. Its result has the type `to`.
    pub(super) fn half_function(&mut self, name: &str, a: Typed, others: &[Typed], to: Scalar) -> Flow<Option<Object>> {
        let ir = self.ir;
        let word = ir.padded(a);
        let value = match (name, others) {
            ("to_bits" | "from_bits", []) => a.value,
            (
                "to_f32" | "to_f64" | "from_f32" | "from_f64" | "to_f32_const" | "to_f64_const" | "from_f32_const",
                [],
            ) => ir.cast_float(a, to).value,
            ("min" | "max", &[b]) => {
                let op = if name == "min" { Comparison::Lt } else { Comparison::Gt };
                let is_nan = ir.compare(Comparison::Ne, word, word.value);
                ir.select(ir.or(is_nan, ir.compare(op, ir.padded(b), word.value)), b.value, a.value)
            }
            ("is_normal", []) => {
                let Format { exponent, fraction, .. } = format(a.scalar);
                let field = ir.bits(a.value, fraction, exponent);
                ir.and(ir.is_nonzero(field), ir.is_nonzero(ir.not(field)))
            }
            ("total_cmp", &[b]) => {
                let [a, b] = [a, b].map(|float| self.hold("value", ir.ranked(float)));
                return self.compare_by_name("cmp", a, b, &[]).map(Some);
            }
            ("is_nan" | "is_finite" | "is_infinite" | "is_sign_negative" | "is_sign_positive", []) => {
                return self.float_method(name, word, &[]).map(Some);
            }
            ("signum" | "copysign", _) => {
                let operands: Vec<_> = others.iter().map(|&other| ir.padded(other).value).collect();
                let result = self.float_method(name, word, &operands)?;
                ir.unpadded(self.scalar(result)?.value, to).value
            }
            _ => return Ok(None),
        };
        Ok(Some(Object::scalar(value, to)))
    }
}
