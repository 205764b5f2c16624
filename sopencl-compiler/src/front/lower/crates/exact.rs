//! Integers that never overflow: each result is as wide as it may need to be. The passes drop the unused bits.

use super::policy::Fitted;
use crate::front::lower::builder::Builder;
use crate::front::lower::value::Typed;
use crate::interface::types::Scalar;
use crate::ir::{Operator, Value};
use std::ops::{Add, Mul, Neg, Shl, Shr, Sub};

#[derive(Clone, Copy)]
pub struct Exact<'b> {
    ir: &'b Builder,
    value: Value,
    signed: bool,
}

impl Builder {
    /// The bits of a number, as an integer.
    pub(super) fn exact(&self, number: Typed) -> Exact<'_> {
        Exact { ir: self, value: number.value, signed: number.signed() }
    }

    pub(super) fn unsigned(&self, value: Value) -> Exact<'_> {
        Exact { ir: self, value, signed: false }
    }
}

impl Exact<'_> {
    fn width(self) -> u32 {
        self.ir.width(self.value)
    }

    /// The bits that hold both numbers, and whether one of those is a sign.
    pub fn common(self, other: Self) -> (u32, bool) {
        let signed = self.signed || other.signed;
        let width = |it: Self| it.width() + u32::from(signed && !it.signed);
        (width(self).max(width(other)), signed)
    }

    /// Its low bits, in two's complement.
    pub fn wrap(self, width: u32) -> Value {
        self.ir.extend(self.value, width, self.signed)
    }

    pub fn is_negative(self) -> Value {
        if self.signed { self.ir.sign(self.value) } else { self.ir.bit(false) }
    }

    pub fn abs(self) -> Self {
        if self.signed { self.ir.unsigned(self.ir.magnitude(self.value)) } else { self }
    }

    pub fn negate_if(self, condition: Value) -> Self {
        if self.ir.as_constant(condition) == Some(0) {
            return self;
        }
        let negated = -self;
        Self { value: self.ir.select(condition, negated.value, self.wrap(negated.width())), ..negated }
    }

    /// Times two to the power of `exponent`, rounded down.
    pub fn scaled(self, exponent: i32) -> Self {
        if exponent < 0 { self >> exponent.unsigned_abs() } else { self << exponent.unsigned_abs() }
    }

    /// Times two to the power of `exponent`, over `divisor`, rounded toward zero.
    pub fn quotient(self, exponent: u32, divisor: Self) -> Self {
        let ir = self.ir;
        // A whole constant in a fixed-point type ends in many zeros, which would only widen the division.
        let constant = ir.as_integer(divisor.abs().value).filter(|&constant| constant != 0);
        let zeros = constant.map_or(0, u128::trailing_zeros);
        let dividend = self.abs().scaled(exponent as i32 - zeros as i32);
        let magnitude = dividend.divide(Operator::Div, divisor.abs() >> zeros, dividend.width());
        magnitude.negate_if(ir.xor(self.is_negative(), divisor.is_negative()))
    }

    /// What is left over by `divisor` times two to the power of `exponent`. It has the dividend's sign.
    pub fn remainder(self, divisor: Self, exponent: u32) -> Self {
        let ir = self.ir;
        let magnitude = self.abs();
        let whole = (magnitude >> exponent).divide(Operator::Rem, divisor.abs(), divisor.width()).value;
        let rest = if exponent == 0 { whole } else { ir.concat(magnitude.wrap(exponent), whole) };
        ir.unsigned(rest).negate_if(self.is_negative())
    }

    /// Of two unsigned numbers, to a result that fits `width` bits.
    fn divide(self, operator: Operator, divisor: Self, width: u32) -> Self {
        let (common, _) = self.common(divisor);
        self.ir.unsigned(self.ir.resize(self.ir.op(operator, &[self.wrap(common), divisor.wrap(common)]), width))
    }

    /// The square root of a number that is not negative, rounded down. It takes a subtraction for each bit.
    pub fn root(self) -> Self {
        let ir = self.ir;
        let digits = (self.width() - u32::from(self.signed)).div_ceil(2);
        let radicand = self.wrap(2 * digits);
        let (mut root, mut rest) = (ir.bit(false), ir.bit(false));
        for (found, position) in (1..).zip((0..digits).rev()) {
            let partial = ir.unsigned(ir.concat(ir.bits(radicand, 2 * position, 2), rest));
            let less = partial - ir.unsigned(ir.concat(ir.constant(1, 2), root));
            // The rest is at most twice the root.
            rest = ir.select(less.is_negative(), partial.wrap(found + 1), less.wrap(found + 1));
            root = ir.resize(ir.concat(ir.not(less.is_negative()), root), found);
        }
        ir.unsigned(root)
    }

    /// As the bits of the type `to`.
    pub fn fit(self, to: Scalar) -> Fitted {
        let ir = self.ir;
        let excess = (self >> (to.bits() - u32::from(to.is_signed()))).value;
        let overflowed = match self.signed && to.is_signed() {
            true if self.width() <= to.bits() => ir.bit(false),
            true => ir.and(ir.is_nonzero(excess), ir.is_nonzero(ir.not(excess))),
            false => ir.is_nonzero(excess),
        };
        Fitted { wrapped: Typed { value: self.wrap(to.bits()), scalar: to }, overflowed, below: self.is_negative() }
    }
}

impl Add for Exact<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (width, signed) = self.common(other);
        Self { value: self.ir.add(self.wrap(width + 1), other.wrap(width + 1)), signed, ..self }
    }
}

impl Sub for Exact<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let (width, _) = self.common(other);
        Self { value: self.ir.sub(self.wrap(width + 1), other.wrap(width + 1)), signed: true, ..self }
    }
}

impl Neg for Exact<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: self.ir.negate(self.wrap(self.width() + 1)), signed: true, ..self }
    }
}

impl Mul for Exact<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let width = self.width() + other.width();
        Self { value: self.ir.mul(self.wrap(width), other.wrap(width)), signed: self.signed || other.signed, ..self }
    }
}

impl Shl<u32> for Exact<'_> {
    type Output = Self;

    fn shl(self, distance: u32) -> Self {
        if distance == 0 {
            self
        } else {
            Self { value: self.ir.concat(self.ir.constant(0, distance), self.value), ..self }
        }
    }
}

impl Shr<u32> for Exact<'_> {
    type Output = Self;

    fn shr(self, distance: u32) -> Self {
        let kept = self.width().saturating_sub(distance);
        Self { value: if kept == 0 { self.is_negative() } else { self.ir.bits(self.value, distance, kept) }, ..self }
    }
}
