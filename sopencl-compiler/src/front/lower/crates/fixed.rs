//! Arithmetic in fixed point. A product or a conversion rounds down, and a quotient toward zero.

use super::exact::Exact;
use super::policy::{Fitted, Policy};
use crate::ErrorKind;
use crate::front::lower::builder::Builder;
use crate::front::lower::value::{Object, Typed};
use crate::front::syntax::BinaryOp;
use crate::interface::types::Scalar;

const BY_ZERO: (ErrorKind, &str) = (ErrorKind::Arithmetic, "division by zero");
const NEGATIVE_ROOT: (ErrorKind, &str) = (ErrorKind::Panic, "square root of a negative number");

/// The bits below the point. An integer has none.
pub fn fraction(scalar: Scalar) -> u32 {
    if let Scalar::Fixed { fraction, .. } = scalar { fraction } else { 0 }
}

impl Builder {
    /// An operator, whose result has the type of `a`.
    pub(super) fn fixed_arithmetic(&self, op: BinaryOp, a: Typed, b: Typed) -> Typed {
        let (x, y) = (a.value, b.value);
        a.with(match op {
            BinaryOp::Add => self.add(x, y),
            BinaryOp::Sub => self.sub(x, y),
            BinaryOp::Mul => self.fixed_product(a, b, a.scalar).wrap(self.width(x)),
            BinaryOp::Div => {
                // These are the division of a primitive integer, which panics on `MIN / -1`.
                let is_fixed = matches!(b.scalar, Scalar::Fixed { .. });
                if !is_fixed && a.scalar.bits() as usize == 8 * a.scalar.bytes() {
                    self.checked_divisor(a, y).quotient(self)
                } else {
                    self.fixed_quotient(Policy::Wrapping, a, b, a.scalar).wrapped.value
                }
            }
            BinaryOp::Rem => self.fixed_remainder(Policy::Wrapping, a, b, false).wrapped.value,
            BinaryOp::BitAnd => self.and(x, y),
            BinaryOp::BitOr => self.or(x, y),
            BinaryOp::BitXor => self.xor(x, y),
            BinaryOp::Shl | BinaryOp::Shr => self.stored_shift(a, y, op == BinaryOp::Shl),
        })
    }

    /// The method that has this name after its policy's prefix, and gives a number of the type `to`.
    pub(super) fn fixed_function(
        &self,
        mut policy: Policy,
        name: &str,
        a: Typed,
        others: &[Typed],
        to: Scalar,
    ) -> Option<Object> {
        let x = self.exact(a);
        let point = fraction(a.scalar);
        let fitted = match (name, others) {
            ("div" | "div_int" | "wide_sdiv", &[b]) => self.fixed_quotient(policy, a, b, to),
            ("wide_div", &[b]) => {
                policy = Policy::Strict;
                self.fixed_quotient(policy, a, b, to)
            }
            ("recip", []) => self.fixed_quotient(policy, Typed { value: self.bit(true), scalar: Scalar::Bool }, a, to),
            ("rem" | "rem_int" | "rem_euclid", &[b]) => self.fixed_remainder(policy, a, b, name == "rem_euclid"),
            ("sqrt", []) => policy.require(self.not(x.is_negative()), NEGATIVE_ROOT, (x << point).root().fit(to), self),
            _ => self.exact_function(name, a, others, to)?.fit(to),
        };
        Some(policy.apply(fitted, self))
    }

    /// The methods that have a result for all operands.
    fn exact_function(&self, name: &str, a: Typed, others: &[Typed], to: Scalar) -> Option<Exact<'_>> {
        let x = self.exact(a);
        let point = fraction(a.scalar);
        Some(match (name, others) {
            ("add" | "add_signed" | "add_unsigned", &[b]) => x + self.exact(b),
            ("sub" | "sub_signed" | "sub_unsigned", &[b]) => x - self.exact(b),
            ("neg", []) => -x,
            ("abs" | "unsigned_abs", []) => x.abs(),
            ("dist" | "unsigned_dist" | "abs_diff", &[b]) => (x - self.exact(b)).abs(),
            ("mean", &[b]) => (x + self.exact(b)) >> 1,
            ("signum", []) => self.unsigned(self.is_nonzero(a.value)).negate_if(x.is_negative()) << point,
            ("mul" | "mul_int" | "wide_mul" | "wide_mul_signed" | "wide_mul_unsigned", &[b]) => {
                self.fixed_product(a, b, to)
            }
            ("mul_add", &[b, c]) => self.add_product(c, a, b),
            ("add_prod", &[b, c]) => self.add_product(a, b, c),
            ("lerp", &[start, end]) => self.exact(start) + ((x * (self.exact(end) - self.exact(start))) >> point),
            ("hypot", &[b]) => (x * x + self.exact(b) * self.exact(b)).root(),
            ("frac", []) => self.unsigned(if point == 0 { self.bit(false) } else { x.wrap(point) }),
            (_, []) => self.whole_number(name, a)? << point,
            _ => return None,
        })
    }

    /// The integer that one of the rounding methods gives.
    fn whole_number(&self, name: &str, a: Typed) -> Option<Exact<'_>> {
        let x = self.exact(a);
        let point = fraction(a.scalar);
        let floor = x >> point;
        let half = if point > 0 { self.bits(a.value, point - 1, 1) } else { self.bit(false) };
        let sticky = if point > 1 { self.is_nonzero(x.wrap(point - 1)) } else { self.bit(false) };
        let up = match name {
            "int" | "floor" => return Some(floor),
            "ceil" => self.or(half, sticky),
            "round_to_zero" => self.and(x.is_negative(), self.or(half, sticky)),
            "round" => self.and(half, self.or(sticky, self.not(x.is_negative()))),
            "round_ties_even" => self.and(half, self.or(sticky, floor.wrap(1))),
            _ => return None,
        };
        Some(floor + self.unsigned(up))
    }

    /// With its point where the type `to` has it.
    fn fixed_product(&self, a: Typed, b: Typed, to: Scalar) -> Exact<'_> {
        let exponent = fraction(to) as i32 - (fraction(a.scalar) + fraction(b.scalar)) as i32;
        (self.exact(a) * self.exact(b)).scaled(exponent)
    }

    pub(super) fn add_product(&self, sum: Typed, a: Typed, b: Typed) -> Exact<'_> {
        self.exact(sum) + self.fixed_product(a, b, sum.scalar)
    }

    fn fixed_quotient(&self, policy: Policy, a: Typed, b: Typed, to: Scalar) -> Fitted {
        let exponent = fraction(to) + fraction(b.scalar) - fraction(a.scalar);
        let quotient = self.exact(a).quotient(exponent, self.exact(b));
        policy.require(self.is_nonzero(b.value), BY_ZERO, quotient.fit(to), self)
    }

    fn fixed_remainder(&self, policy: Policy, a: Typed, b: Typed, is_euclidean: bool) -> Fitted {
        let divisor = self.exact(b);
        let mut rest = self.exact(a).remainder(divisor, fraction(a.scalar) - fraction(b.scalar));
        if is_euclidean {
            let magnitude = divisor.abs().wrap(b.scalar.bits());
            rest = rest + self.unsigned(self.select(rest.is_negative(), magnitude, self.like(magnitude, 0)));
        }
        policy.require(self.is_nonzero(b.value), BY_ZERO, rest.fit(a.scalar), self)
    }
}
