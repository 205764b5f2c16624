//! Short names for the operators that passes build.

use super::Builder;
use crate::analysis::Literal;
use crate::ir::{Bounds, Operator, Value};

macro_rules! binary_operators {
    ($($name:ident: $operator:ident),*) => {$(
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.apply(Operator::$operator, &[a, b], self.width(a))
        }
    )*};
}

impl Builder {
    binary_operators!(add: Add, sub: Sub, mul: Mul, div: Div, and: And, or: Or);

    pub fn not(&mut self, a: Value) -> Value {
        self.apply(Operator::Not, &[a], self.width(a))
    }

    pub fn less(&mut self, a: Value, b: Value) -> Value {
        self.apply(Operator::Less, &[a, b], 1)
    }

    pub fn equals(&mut self, a: Value, constant: u64) -> Value {
        let constant = self.constant(constant, self.width(a));
        self.apply(Operator::Equal, &[a, constant], 1)
    }

    pub fn plus(&mut self, a: Value, constant: u64) -> Value {
        let constant = self.constant(constant, self.width(a));
        self.add(a, constant)
    }

    pub fn times(&mut self, a: Value, constant: u64) -> Value {
        let constant = self.constant(constant, self.width(a));
        self.mul(a, constant)
    }

    pub fn select(&mut self, condition: Value, if_set: Value, if_clear: Value) -> Value {
        self.apply(Operator::Select, &[condition, if_set, if_clear], self.width(if_set))
    }

    /// The smaller, as unsigned words.
    pub fn min(&mut self, a: Value, b: Value) -> Value {
        let is_less = self.less(a, b);
        self.select(is_less, a, b)
    }

    /// The larger, as unsigned words.
    pub fn max(&mut self, a: Value, b: Value) -> Value {
        let is_less = self.less(a, b);
        self.select(is_less, b, a)
    }

    pub fn bits(&mut self, a: Value, low: u32, width: u32) -> Value {
        self.apply(Operator::Bits { low: low.min(64) as u8 }, &[a], width)
    }

    /// Cuts `a`, or extends it with zeros.
    pub fn resize(&mut self, a: Value, width: u32) -> Value {
        if self.width(a) == width { a } else { self.bits(a, 0, width) }
    }

    /// Cuts `a`, or extends it with its sign.
    pub fn resize_signed(&mut self, a: Value, width: u32) -> Value {
        if self.width(a) < width { self.apply(Operator::SignExtend, &[a], width) } else { self.resize(a, width) }
    }

    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        self.apply(Operator::Concat, &[low, high], self.width(low) + self.width(high))
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        conditions.into_iter().fold(self.no, |any, condition| self.or(any, condition))
    }

    /// `ok`, or set where `guard` is clear.
    pub fn where_set(&mut self, guard: Value, ok: Value) -> Value {
        let is_off = self.not(guard);
        self.or(ok, is_off)
    }

    /// Whether a counter at `index` is still below `end` after moving by `distance`. Nothing wraps.
    pub fn stays_below(&mut self, index: Value, distance: Value, end: Value) -> Value {
        let room = self.sub(end, index);
        self.less(distance, room)
    }

    /// The number of iterations, if it is a constant.
    pub fn trips(&self, bounds: Bounds) -> Option<u64> {
        self.kernel.values.trips(bounds)
    }

    /// Whether `conclusion` is sure to be set wherever `premise` is.
    pub fn implies(&self, premise: Value, conclusion: Value) -> bool {
        premise == self.no
            || conclusion == self.yes
            || self.definitions.implies(Literal::new(premise, true), Literal::new(conclusion, true))
    }

    /// The wider value whose low bits `value` is, or else `value` itself.
    pub fn uncut(&self, value: Value) -> Value {
        match self.definitions.operands(value, Operator::Bits { low: 0 }) {
            Some([whole]) if self.width(whole) > self.width(value) => whole,
            _ => value,
        }
    }

    /// `value` as a base, unless it is constant, plus a constant.
    pub fn split_offset(&self, value: Value) -> (Option<Value>, u64) {
        if let Some([base, offset]) = self.definitions.operands(value, Operator::Add)
            && let Some(offset) = self.as_constant(offset)
        {
            return (Some(base), offset);
        }
        self.as_constant(value).map_or((Some(value), 0), |constant| (None, constant))
    }
}
