//! Conversions between fixed-point numbers, integers and floats. To or from a float they round to nearest even.

use super::exact::Exact;
use super::fixed::fraction;
use super::policy::{Fitted, Policy};
use crate::ErrorKind;
use crate::front::lower::builder::Builder;
use crate::front::lower::value::{Object, Typed};
use crate::front::lower::{Flow, Lowerer};
use crate::interface::types::Scalar;
use crate::ir::{Operator, Value};
use hdl_lib::arith::Format;

/// The policy of the conversion that has this name in `fixed` or `arbitrary-int`, where no other function has it.
pub fn policy(name: &str) -> Option<Policy> {
    match Policy::of(name) {
        (policy, "from_num" | "to_num" | "from_fixed" | "to_fixed") => Some(policy),
        (_, "lossless_try_from" | "lossless_try_into") => Some(Policy::Checked),
        (_, "lossy_from" | "lossy_into" | "masked_new" | "as_" | "as_usize" | "as_isize" | "value") => {
            Some(Policy::Wrapping)
        }
        _ => {
            let width = name.strip_prefix("as_u").or_else(|| name.strip_prefix("as_i"))?;
            width.parse::<u32>().is_ok().then_some(Policy::Wrapping)
        }
    }
}

pub fn is_any_float(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Float { .. } | Scalar::Half { .. })
}

/// A float's magnitude, counted in the last places of a fixed-point type.
pub struct Scaled {
    pub is_negative: Value,
    /// Rounded down, and cut to the type's width.
    pub whole: Value,
    /// The first bit below `whole`, and whether any below that is set.
    pub half: Value,
    pub sticky: Value,
    /// Whether `whole` has lost bits, or the float is not finite.
    pub is_huge: Value,
    pub is_finite: Value,
    pub is_nan: Value,
}

impl Builder {
    pub(super) fn scale_float(&self, float: Typed, to: Scalar) -> Scaled {
        let word = self.at_least_single(float).value;
        let format = Format::of_width(self.width(word));
        let (stored, field) = (self.resize(word, format.fraction), self.bits(word, format.fraction, format.exponent));
        let is_tiny = self.equals(field, 0);
        let significand = self.concat(stored, self.not(is_tiny));
        // One more bit holds every threshold below.
        let exponent = self.resize(self.or(field, self.resize(is_tiny, format.exponent)), format.exponent + 1);
        let at = |power: u32| self.like(exponent, format.bias() + u64::from(power) - u64::from(fraction(to)));

        // From this exponent up, no bit of the significand falls below the last place.
        let aligned = at(format.fraction);
        let is_cut = self.less(exponent, aligned, false);
        let down = self.sub(self.decrement(aligned), exponent);
        let doubled = self.op(Operator::ShiftRight, &[significand, down]);
        let lost = self.and(significand, self.not(self.op(Operator::ShiftLeft, &[self.ones(significand), down])));
        let raised = self.op(Operator::ShiftLeft, &[self.resize(significand, to.bits()), self.sub(exponent, aligned)]);
        let is_finite = self.is_nonzero(self.not(field));
        Scaled {
            is_negative: self.sign(word),
            whole: self.select(is_cut, (self.unsigned(doubled) >> 1).wrap(to.bits()), raised),
            half: self.and(is_cut, self.resize(doubled, 1)),
            sticky: self.and(is_cut, self.is_nonzero(lost)),
            is_huge: self.at_most(at(to.bits()), exponent, false),
            is_finite,
            is_nan: self.and(self.not(is_finite), self.is_nonzero(stored)),
        }
    }

    fn float_to_fixed(&self, policy: Policy, float: Typed, to: Scalar) -> Fitted {
        let Scaled { is_negative, whole, half, sticky, is_huge, is_finite, is_nan } = self.scale_float(float, to);
        let up = self.and(half, self.or(sticky, self.resize(whole, 1)));
        let fitted = (self.unsigned(whole) + self.unsigned(up)).negate_if(is_negative).fit(to);
        let fitted = Fitted { overflowed: self.or(fitted.overflowed, is_huge), below: is_negative, ..fitted };
        let ok = if policy == Policy::Saturating { self.not(is_nan) } else { is_finite };
        policy.require(ok, (ErrorKind::Panic, "this float is not finite, so it has no fixed-point value"), fitted, self)
    }

    /// Converts the bits as an integer, and lowers the exponent. The result must be zero or normal.
    fn fixed_to_float(&self, fixed: Typed, format: Format) -> Value {
        let whole = self.apply(Operator::IntToFloat { signed: fixed.signed() }, &[fixed.value], format.width());
        let field = self.bits(whole, format.fraction, format.exponent);
        let lowered = self.sub(field, self.like(field, fraction(fixed.scalar).into()));
        let field = self.select(self.equals(field, 0), field, lowered);
        self.concat(self.concat(self.resize(whole, format.fraction), field), self.sign(whole))
    }

    /// With its point where the type `to` has it, rounded down.
    pub(super) fn align(&self, number: Typed, point: u32) -> Exact<'_> {
        self.exact(number).scaled(point as i32 - fraction(number.scalar) as i32)
    }
}

impl Lowerer<'_> {
    pub(super) fn convert_number(&mut self, policy: Policy, from: Typed, to: Scalar) -> Flow<Object> {
        let ir = self.ir;
        if [from.scalar, to].iter().any(|scalar| matches!(scalar, Scalar::Enum(_))) {
            return self.refuse("this conversion of an enum has no hardware: cast it to an integer first");
        }
        let fitted = match (is_any_float(from.scalar), is_any_float(to)) {
            (false, false) => ir.align(from, fraction(to)).fit(to),
            (true, false) => ir.float_to_fixed(policy, from, to),
            (_, true) => {
                let wrapped = self.float_of(from, to)?;
                let fitted = Fitted { wrapped, overflowed: ir.bit(false), below: ir.bit(false) };
                return Ok(if policy == Policy::Saturating { wrapped.into() } else { policy.apply(fitted, ir) });
            }
        };
        Ok(policy.apply(fitted, ir))
    }

    fn float_of(&self, from: Typed, to: Scalar) -> Flow<Typed> {
        let ir = self.ir;
        if is_any_float(from.scalar) {
            return Ok(ir.cast_float(from, to));
        }
        let through = match to {
            // A narrow float comes from one that holds the number exactly, since it may be subnormal.
            Scalar::Half { .. } => {
                [Format::SINGLE, Format::DOUBLE].into_iter().find(|format| from.scalar.bits() <= format.precision())
            }
            _ => Some(Format::of_width(to.bits())).filter(|format| u64::from(fraction(from.scalar)) < format.bias()),
        };
        let Some(format) = through else {
            return self.refuse("this conversion to a float has no hardware: convert to `f64` first");
        };
        let float = Typed { value: ir.fixed_to_float(from, format), scalar: Scalar::Float { bits: format.width() } };
        Ok(ir.convert_float(float, to))
    }
}
