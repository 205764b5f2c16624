//! Casts between floats and wide integers.

use super::{Builder, LIMB_BITS};
use crate::ir::{Operator, Value};

fn fraction_bits(float_bits: u32) -> u32 {
    (if float_bits == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }) - 1
}

impl Builder {
    /// Converts the leading 64 bits, whose last is set if any below it is, and then raises the exponent.
    pub(super) fn wide_to_float(&self, a: Value, width: u32, signed: bool) -> Value {
        let a = if signed { self.trim_signed(a) } else { self.trim(a) };
        let excess = self.width(a).saturating_sub(LIMB_BITS);
        if excess == 0 {
            return self.apply(Operator::IntToFloat { signed }, &[a], width);
        }
        let magnitude = if signed { self.magnitude(a) } else { a };
        let zeros = self.leading_zeros(self.bits(magnitude, LIMB_BITS, excess));
        let normal = self.op(Operator::ShiftLeft, &[magnitude, self.resize(zeros, hdl_lib::bits_for(excess.into()))]);
        let sticky = self.resize(self.is_nonzero(self.resize(normal, excess)), LIMB_BITS);
        let leading = self.or(self.bits(normal, excess, LIMB_BITS), sticky);
        let float = self.apply(Operator::IntToFloat { signed: false }, &[leading], width);

        let fraction = fraction_bits(width);
        let exponent = self.bits(float, fraction, width - 1 - fraction);
        let dropped = self.resize(self.sub(self.like(zeros, excess.into()), zeros), self.width(exponent));
        let scaled = self.concat(self.resize(float, fraction), self.add(exponent, dropped));
        self.concat(scaled, if signed { self.sign(a) } else { self.bit(false) })
    }

    /// Rounds toward zero and saturates, and gives zero for a NaN.
    pub(super) fn float_to_wide(&self, a: Value, width: u32, signed: bool) -> Value {
        let fraction = fraction_bits(self.width(a));
        let field = self.bits(a, fraction, self.width(a) - 1 - fraction);
        let bias = self.like(field, hdl_lib::mask(self.width(field) - 1));
        let exponent = self.sub(field, bias);
        let significand = self.resize(self.concat(self.resize(a, fraction), self.bit(true)), fraction + width);
        let shifted = self.op(Operator::ShiftLeft, &[significand, self.resize(exponent, width.ilog2())]);
        let magnitude = self.bits(shifted, fraction, width);

        let is_negative = self.sign(a);
        let is_large = self.at_most(self.like(field, (width - u32::from(signed)).into()), exponent, false);
        let is_nan = self.not(self.apply(Operator::FloatEqual, &[a, a], 1));
        let is_zero = self.or(self.less(field, bias, false), is_nan);
        let zero = self.like(magnitude, 0);
        if !signed {
            return self.select(self.or(is_zero, is_negative), zero, self.select(is_large, self.not(zero), magnitude));
        }
        let limit = self.select(is_negative, self.top_bit(zero), self.not(self.top_bit(zero)));
        let usual = self.select(is_negative, self.negate(magnitude), magnitude);
        self.select(is_zero, zero, self.select(is_large, limit, usual))
    }
}
