//! Arithmetic on IR values, folded where an operand makes the result plain to see.

use super::builder::Builder;
use super::wide::{LIMB_BITS, is_wide};
use crate::ir::{Operator, Value};
use hdl_lib::mask;

impl Builder {
    pub fn bit(&self, set: bool) -> Value {
        self.constant(set.into(), 1)
    }

    pub fn usize(&self, value: usize) -> Value {
        self.constant(value as u64, 64)
    }

    /// A constant as wide as `model`.
    pub fn like(&self, model: Value, bits: u64) -> Value {
        self.constant(bits, self.width(model))
    }

    /// A constant as wide as `model` with every bit set.
    pub fn ones(&self, model: Value) -> Value {
        self.not(self.like(model, 0))
    }

    /// An operator whose result is as wide as its first operand.
    pub fn op(&self, operator: Operator, operands: &[Value]) -> Value {
        self.apply(operator, operands, self.width(operands[0]))
    }

    /// A commutative operator that ignores `identity`, and gives `absorbing` where an operand is that.
    fn commutative(&self, operator: Operator, a: Value, b: Value, identity: u64, absorbing: Option<u64>) -> Value {
        if is_wide(a) {
            return self.op(operator, &[a, b]);
        }
        let is = |value, bits: u64| self.as_constant(value) == Some(bits & mask(self.width(value)));
        let decides = |value, other| is(other, identity) || absorbing.is_some_and(|bits| is(value, bits));
        match (decides(a, b), decides(b, a)) {
            (true, _) => a,
            (_, true) => b,
            _ => self.op(operator, &[a, b]),
        }
    }

    pub fn and(&self, a: Value, b: Value) -> Value {
        self.commutative(Operator::And, a, b, u64::MAX, Some(0))
    }

    pub fn or(&self, a: Value, b: Value) -> Value {
        self.commutative(Operator::Or, a, b, 0, Some(u64::MAX))
    }

    pub fn xor(&self, a: Value, b: Value) -> Value {
        self.commutative(Operator::Xor, a, b, 0, None)
    }

    pub fn add(&self, a: Value, b: Value) -> Value {
        self.commutative(Operator::Add, a, b, 0, None)
    }

    pub fn mul(&self, a: Value, b: Value) -> Value {
        self.commutative(Operator::Mul, a, b, 1, Some(0))
    }

    pub fn sub(&self, a: Value, b: Value) -> Value {
        if self.as_constant(b) == Some(0) { a } else { self.op(Operator::Sub, &[a, b]) }
    }

    pub fn increment(&self, a: Value) -> Value {
        self.add(a, self.like(a, 1))
    }

    pub fn decrement(&self, a: Value) -> Value {
        self.sub(a, self.like(a, 1))
    }

    pub fn negate(&self, a: Value) -> Value {
        self.sub(self.like(a, 0), a)
    }

    pub fn not(&self, a: Value) -> Value {
        self.op(Operator::Not, &[a])
    }

    pub fn equal(&self, a: Value, b: Value) -> Value {
        self.apply(Operator::Equal, &[a, b], 1)
    }

    pub fn equals(&self, a: Value, bits: u64) -> Value {
        self.equal(a, self.like(a, bits))
    }

    pub fn is_nonzero(&self, a: Value) -> Value {
        self.not(self.equals(a, 0))
    }

    pub fn less(&self, a: Value, b: Value, signed: bool) -> Value {
        self.apply(if signed { Operator::LessSigned } else { Operator::Less }, &[a, b], 1)
    }

    pub fn at_most(&self, a: Value, b: Value, signed: bool) -> Value {
        self.not(self.less(b, a, signed))
    }

    /// Of two unsigned words.
    pub fn lesser(&self, a: Value, b: Value) -> Value {
        self.select(self.less(b, a, false), b, a)
    }

    pub fn select(&self, condition: Value, if_set: Value, if_clear: Value) -> Value {
        match self.as_constant(condition) {
            Some(0) => if_clear,
            Some(_) => if_set,
            None if if_set == if_clear => if_set,
            None => self.apply(Operator::Select, &[condition, if_set, if_clear], self.width(if_set)),
        }
    }

    pub fn bits(&self, a: Value, low: u32, width: u32) -> Value {
        if low == 0 && width == self.width(a) {
            a
        } else if is_wide(a) || width > LIMB_BITS {
            self.wide_bits(a, low, width)
        } else {
            self.apply(Operator::Bits { low: low as u8 }, &[a], width)
        }
    }

    pub fn sign(&self, a: Value) -> Value {
        self.bits(a, self.width(a) - 1, 1)
    }

    /// A constant as wide as `model` with only its top bit set.
    pub fn top_bit(&self, model: Value) -> Value {
        self.integer(1 << (self.width(model) - 1), self.width(model))
    }

    /// Truncates, or extends with zeros.
    pub fn resize(&self, a: Value, width: u32) -> Value {
        self.bits(a, 0, width)
    }

    pub fn extend(&self, a: Value, width: u32, signed: bool) -> Value {
        if signed && width > self.width(a) {
            self.apply(Operator::SignExtend, &[a], width)
        } else {
            self.resize(a, width)
        }
    }

    pub fn concat(&self, low: Value, high: Value) -> Value {
        self.apply(Operator::Concat, &[low, high], self.width(low) + self.width(high))
    }

    /// `words[index]` as a tree of multiplexers. An index out of range gives any of them.
    pub fn pick(&self, words: &[Value], index: Value) -> Value {
        let mut level = words.to_vec();
        for position in 0..hdl_lib::bits_for(words.len() as u64 - 1) {
            let odd = self.bits(index, position, 1);
            level = level.chunks(2).map(|pair| self.select(odd, pair[pair.len() - 1], pair[0])).collect();
        }
        level[0]
    }
}
