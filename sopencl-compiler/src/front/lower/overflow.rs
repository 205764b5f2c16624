//! The `wrapping_`, `saturating_`, `checked_` and `overflowing_` methods of integers, carries, and powers.

use super::builder::Builder;
use super::division::Division;
use super::value::{Object, Typed};
use super::{Flow, Lowerer};
use crate::interface::types::Scalar;
use crate::ir::{Operator, Unroll, Value};

/// What an operation that may overflow gives.
pub struct Outcome {
    pub wrapped: Value,
    pub overflowed: Value,
    /// Where it overflowed: whether the true result is below the type's range, not above.
    below: Value,
}

impl Builder {
    /// `a + b` or `a - b`, where `b` may differ from `a` in being signed.
    fn sum(&self, a: Typed, b: Value, b_signed: bool, subtract: bool) -> Outcome {
        let wrapped = if subtract { self.sub(a.value, b) } else { self.add(a.value, b) };
        let b_negative = if b_signed { self.sign(b) } else { self.bit(false) };
        let below = self.xor(b_negative, self.bit(subtract));
        // It overflowed if it moved the wrong way.
        let overflowed = match self.as_constant(below) {
            Some(0) => self.less(wrapped, a.value, a.signed()),
            Some(_) => self.less(a.value, wrapped, a.signed()),
            None => {
                self.select(below, self.less(a.value, wrapped, a.signed()), self.less(wrapped, a.value, a.signed()))
            }
        };
        Outcome { wrapped, overflowed, below }
    }

    pub fn product(&self, a: Typed, b: Value) -> Outcome {
        let width = self.width(b);
        let signed = a.signed();
        let below = if signed { self.xor(self.sign(a.value), self.sign(b)) } else { self.bit(false) };
        if width < 64 {
            let exact = self.apply(if signed { Operator::MulSigned } else { Operator::Mul }, &[a.value, b], 2 * width);
            let wrapped = self.resize(exact, width);
            return Outcome {
                wrapped,
                overflowed: self.not(self.equal(self.extend(wrapped, 2 * width, signed), exact)),
                below,
            };
        }
        if !signed {
            let (wrapped, overflowed) = self.product_by_halves(a.value, b);
            return Outcome { wrapped, overflowed, below };
        }
        let (size, too_wide) = self.product_by_halves(self.magnitude(a.value), self.magnitude(b));
        let largest = self.add(self.not(self.top_bit(b)), self.resize(below, width));
        let overflowed = self.or(too_wide, self.less(largest, size, false));
        Outcome { wrapped: self.select(below, self.negate(size), size), overflowed, below }
    }

    /// The methods that chain the words of a longer unsigned number. Each gives its own word, and what it passes on.
    pub fn carrying(&self, name: &str, a: Typed, operands: &[Value]) -> Option<Object> {
        let width = self.width(a.value);
        let (exact, passed) = match (name, operands) {
            ("carrying_add" | "borrowing_sub", &[b, carry]) => {
                let [x, b, carry] = [a.value, b, carry].map(|word| self.resize(word, width + 1));
                let exact = if name == "carrying_add" {
                    self.add(self.add(x, b), carry)
                } else {
                    self.sub(self.sub(x, b), carry)
                };
                (exact, Scalar::Bool)
            }
            ("carrying_mul" | "carrying_mul_add", &[b, ref addends @ ..]) => {
                let product = self.apply(Operator::Mul, &[a.value, b], 2 * width);
                (addends.iter().fold(product, |sum, &addend| self.add(sum, self.resize(addend, 2 * width))), a.scalar)
            }
            _ => return None,
        };
        let passed = Object::scalar(self.bits(exact, width, passed.bits()), passed);
        Some(Object::tuple([a.with(self.resize(exact, width)).into(), passed]))
    }

    /// The product of two unsigned words, and whether it needs more bits. The high halves need no multiplier for that.
    fn product_by_halves(&self, a: Value, b: Value) -> (Value, Value) {
        let width = self.width(a);
        let half = width / 2;
        let [(a_low, a_high), (b_low, b_high)] =
            [a, b].map(|word| (self.resize(word, half), self.bits(word, half, half)));
        let times = |x, y| self.apply(Operator::Mul, &[x, y], width);
        let low = times(a_low, b_low);
        let high = self.add(self.add(times(a_high, b_low), times(a_low, b_high)), self.bits(low, half, width));
        let both_high = self.and(self.is_nonzero(a_high), self.is_nonzero(b_high));
        let product = self.concat(self.resize(low, half), self.resize(high, half));
        (product, self.or(both_high, self.is_nonzero(self.bits(high, half, half))))
    }
}

impl Lowerer<'_> {
    /// The method `{policy}_{operation}`.
    pub fn overflowing(&mut self, policy: &str, operation: &str, a: Typed, operands: &[Value]) -> Flow<Object> {
        let ir = self.ir;
        let x = a.value;
        match (policy, operation, operands) {
            ("wrapping", "add", &[b]) => return Ok(a.with(ir.add(x, b)).into()),
            ("wrapping", "sub", &[b]) => return Ok(a.with(ir.sub(x, b)).into()),
            ("wrapping", "mul", &[b]) => return Ok(a.with(ir.mul(x, b)).into()),
            _ => {}
        }
        let Some(Outcome { wrapped, overflowed, below }) = self.outcome(policy, operation, a, operands)? else {
            return self.no_hardware(&format!("{policy}_{operation}"));
        };
        let least = if a.signed() { ir.top_bit(x) } else { ir.like(x, 0) };
        Ok(match policy {
            "saturating" => a.with(ir.select(overflowed, ir.select(below, least, ir.not(least)), wrapped)).into(),
            "checked" => Object::option(ir.not(overflowed), a.with(wrapped).into()),
            "overflowing" => Object::tuple([a.with(wrapped).into(), Object::bool(overflowed)]),
            _ => a.with(wrapped).into(),
        })
    }

    fn outcome(&mut self, policy: &str, operation: &str, a: Typed, operands: &[Value]) -> Flow<Option<Outcome>> {
        let ir = self.ir;
        let x = a.value;
        let signed = a.signed();
        let above = |wrapped, overflowed| Outcome { wrapped, overflowed, below: ir.bit(false) };
        Ok(Some(match (operation, operands) {
            ("add" | "sub", &[b]) => ir.sum(a, b, signed, operation == "sub"),
            ("add_signed" | "add_unsigned", &[b]) => ir.sum(a, b, !signed, false),
            ("sub_signed" | "sub_unsigned", &[b]) => ir.sum(a, b, !signed, true),
            ("neg", []) => ir.sum(a.with(ir.like(x, 0)), x, signed, true),
            ("abs", []) if signed => above(ir.magnitude(x), ir.equal(x, ir.top_bit(x))),
            ("mul", &[b]) => ir.product(a, b),
            ("shl" | "shr", &[b]) => {
                above(ir.shift(a, b, operation == "shl"), ir.at_most(ir.like(b, ir.width(x).into()), b, false))
            }
            ("next_power_of_two", []) if !signed => {
                let ones = ir.op(Operator::ShiftRight, &[ir.ones(x), ir.leading_zeros(ir.decrement(x))]);
                above(ir.select(ir.is_nonzero(x), ir.increment(ones), ir.like(x, 1)), ir.less(ir.top_bit(x), x, false))
            }
            ("pow", &[exponent]) => {
                let multiply = |x, y| match policy {
                    "wrapping" => (ir.mul(x, y), ir.bit(false)),
                    _ => {
                        let product = ir.product(a.with(x), y);
                        (product.wrapped, product.overflowed)
                    }
                };
                let (wrapped, overflowed) = self.power(a, ir.like(x, 1), exponent, multiply)?;
                Outcome {
                    wrapped,
                    overflowed,
                    below: if signed { ir.and(ir.sign(x), ir.resize(exponent, 1)) } else { ir.bit(false) },
                }
            }
            (_, &[divisor]) => {
                let division = Division { dividend: a, divisor };
                let Some(result) = division.result(operation, ir) else { return Ok(None) };
                if policy == "checked" {
                    return Ok(Some(above(result, ir.or(ir.equals(divisor, 0), division.overflows(ir)))));
                }
                division.check_divisor(ir);
                above(result, division.overflows(ir))
            }
            _ => return Ok(None),
        }))
    }

    /// `base` to the power `exponent` by squaring, in the order of the standard library.
    ///
    /// `multiply` also says whether it overflowed, and so does the result.
    pub fn power(
        &mut self,
        base: Typed,
        one: Value,
        exponent: Value,
        multiply: impl Fn(Value, Value) -> (Value, Value),
    ) -> Flow<(Value, Value)> {
        let ir = self.ir;
        let step = |[product, square, exponent, overflowed]: [Value; 4]| {
            let odd = ir.bits(exponent, 0, 1);
            let rest = ir.op(Operator::ShiftRight, &[exponent, ir.bit(true)]);
            let ((grown, grown_over), (squared, squared_over)) = (multiply(product, square), multiply(square, square));
            let over = ir.or(ir.and(odd, grown_over), ir.and(ir.is_nonzero(rest), squared_over));
            [ir.select(odd, grown, product), squared, rest, ir.or(overflowed, over)]
        };
        let mut state = [one, base.value, exponent, ir.bit(false)];
        if ir.as_constant(exponent).is_some() {
            while ir.as_constant(state[2]) != Some(0) {
                state = step(state);
            }
            return Ok((state[0], state[3]));
        }
        let registers = state.map(|initial| ir.register("power", initial, ir.depth()));
        self.repeat(Unroll::Auto, None, |_, last| {
            let next = step(registers.map(|register| ir.get(register)));
            registers.into_iter().zip(next).for_each(|(register, value)| ir.set(register, value));
            ir.set(last, ir.equals(next[2], 0));
            Ok(())
        })?;
        Ok((ir.get(registers[0]), ir.get(registers[3])))
    }
}
