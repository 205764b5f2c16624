//! Division of wide values, without a loop, so that it gives a result in every cycle.

use super::{Builder, LIMB_BITS};
use crate::config::tuning::passes::QUOTIENT_DIGIT_BITS;
use crate::ir::{Operator, Value};

impl Builder {
    /// The quotient and the remainder.
    pub(super) fn wide_division(&self, a: Value, b: Value, signed: bool) -> (Value, Value) {
        let width = self.width(a);
        if !signed {
            let (quotient, remainder) = self.unsigned_division(self.trim(a), self.trim(b));
            return (self.resize(quotient, width), self.resize(remainder, width));
        }
        let [a, b] = [a, b].map(|word| self.trim_signed(word));
        let (quotient, remainder) = self.unsigned_division(self.trim(self.magnitude(a)), self.trim(self.magnitude(b)));
        let with_sign = |is_negative, magnitude| {
            let magnitude = self.resize(magnitude, self.width(magnitude) + 1);
            self.extend(self.select(is_negative, self.negate(magnitude), magnitude), width, true)
        };
        (with_sign(self.xor(self.sign(a), self.sign(b)), quotient), with_sign(self.sign(a), remainder))
    }

    /// Both operands are trimmed, and the results have any widths.
    fn unsigned_division(&self, a: Value, b: Value) -> (Value, Value) {
        let width = self.width(a).max(self.width(b));
        if width <= LIMB_BITS {
            let operands = [self.resize(a, width), self.resize(b, width)];
            return (self.op(Operator::Div, &operands), self.op(Operator::Rem, &operands));
        }
        match self.as_integer(b) {
            None => self.long_division(a, b),
            Some(0 | 1) => (a, self.bit(false)),
            Some(_) if self.width(a) < self.width(b) => (self.bit(false), a),
            Some(power) if power.is_power_of_two() => {
                (self.bits(a, power.ilog2(), width - power.ilog2()), self.resize(a, power.ilog2()))
            }
            Some(_) => self.barrett_division(a, b),
        }
    }

    /// A row for each bit of the dividend, only as wide as the remainder can be so far.
    fn long_division(&self, a: Value, b: Value) -> (Value, Value) {
        let mut digits = Vec::new();
        let mut remainder = None;
        for position in (0..self.width(a)).rev() {
            let next = self.bits(a, position, 1);
            let partial = remainder.map_or(next, |upper| self.concat(next, upper));
            let width = self.width(partial).min(self.width(b));
            let rest = self.sub(self.resize(partial, width + 1), self.resize(self.resize(b, width), width + 1));
            let mut fits = self.not(self.sign(rest));
            if width < self.width(b) {
                fits = self.and(fits, self.equals(self.bits(b, width, self.width(b) - width), 0));
            }
            remainder = Some(self.select(fits, self.resize(rest, width), self.resize(partial, width)));
            digits.push(fits);
        }
        (self.number_of(digits), remainder.unwrap_or(a))
    }

    /// By a constant, in digits that are guessed from its reciprocal. The pass `strength` does the same within a limb,
    /// and says why a guess is right or one too small.
    fn barrett_division(&self, a: Value, divisor: Value) -> (Value, Value) {
        let bits = self.width(divisor);
        let power = self.concat(self.constant(0, bits + QUOTIENT_DIGIT_BITS + 1), self.bit(true));
        let reciprocal = self.long_division(power, divisor).0;
        let divisor = self.resize(divisor, bits + 1);

        let mut left = self.width(a) + 1 - bits;
        let mut remainder = self.bits(a, left, bits - 1);
        let mut digits = Vec::new();
        while left > 0 {
            let k = left.div_ceil(left.div_ceil(QUOTIENT_DIGIT_BITS));
            left -= k;
            let partial = self.concat(self.bits(a, left, k), remainder);
            let factors = [self.bits(partial, bits - 2, k + 2), self.bits(reciprocal, QUOTIENT_DIGIT_BITS - k, k + 2)];
            let guess = self.bits(self.apply(Operator::Mul, &factors, 2 * k + 3), k + 3, k);

            let taken = self.apply(Operator::Mul, &[guess, divisor], bits + 1);
            let rest = self.sub(self.resize(partial, bits + 1), taken);
            let corrected = self.sub(rest, divisor);
            let is_right = self.sign(corrected);
            remainder = self.select(is_right, self.resize(rest, bits), self.resize(corrected, bits));
            digits.push(self.select(is_right, guess, self.increment(guess)));
        }
        (self.number_of(digits), remainder)
    }

    /// The number that has these digits, highest first.
    fn number_of(&self, digits: Vec<Value>) -> Value {
        digits.into_iter().rev().reduce(|low, high| self.concat(low, high)).unwrap_or(self.bit(false))
    }
}
