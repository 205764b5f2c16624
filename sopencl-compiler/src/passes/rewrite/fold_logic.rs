//! Algebraic rules for conditions, selects and wiring.

use super::Builder;
use crate::analysis::Literal;
use crate::ir::{Operator, Value};
use hdl_lib::{bits_for, mask};

impl Builder {
    pub(super) fn fold_logic(&mut self, operator: Operator, a: Value, b: Value, width: u32) -> Option<Value> {
        let constant = self.as_constant(b);
        let is_zero = constant == Some(0);
        let is_ones = constant == Some(mask(width));
        match operator {
            Operator::And if is_zero => Some(b),
            Operator::And if is_ones || a == b => Some(a),
            Operator::Or if is_ones => Some(b),
            Operator::Or if is_zero || a == b => Some(a),
            Operator::Xor if is_zero => Some(a),
            Operator::Xor if is_ones => Some(self.not(a)),
            Operator::Xor if a == b => Some(self.constant(0, width)),
            Operator::And | Operator::Or if width == 1 => self.fold_junction(operator == Operator::And, a, b),
            Operator::And => {
                let kept = constant.filter(|&bits| bits == mask(bits_for(bits)))?;
                let low = self.resize(a, bits_for(kept));
                Some(self.resize(low, width))
            }
            _ => self.join_fields(a, b).or_else(|| self.join_fields(b, a)),
        }
    }

    /// Folds "both are `sense`": an and where that is set, an or where it is clear.
    fn fold_junction(&mut self, sense: bool, a: Value, b: Value) -> Option<Value> {
        let implies = |premise, conclusion, is_set| {
            self.definitions.implies(Literal::new(premise, sense), Literal::new(conclusion, is_set))
        };
        if implies(a, b, sense) {
            return Some(a);
        }
        if implies(b, a, sense) {
            return Some(b);
        }
        if implies(a, b, !sense) {
            return Some(self.constant((!sense).into(), 1));
        }
        // Of `1 < x` and `2 < x` the second implies the first. Lanes exist under such conditions.
        let lower_bound = |test| {
            let [bound, value] = self.definitions.operands(test, Operator::Less)?;
            Some((self.as_constant(bound)?, value))
        };
        if let Some(((first, x), (second, y))) = lower_bound(a).zip(lower_bound(b))
            && x == y
        {
            return Some(if (first > second) == sense { a } else { b });
        }
        // `(g & c) | (g & !c)` is `g`, and so is its dual.
        let inner = if sense { Operator::Or } else { Operator::And };
        let ([p, q], [r, s]) = (self.definitions.operands(a, inner)?, self.definitions.operands(b, inner)?);
        let pairings = [(p, r, q, s), (p, s, q, r), (q, r, p, s), (q, s, p, r)];
        let cancels = |&(x, y, c, d): &_| x == y && implies(c, d, !sense);
        pairings.into_iter().find(cancels).map(|(shared, ..)| shared)
    }

    pub(super) fn fold_comparison(&mut self, operator: Operator, a: Value, b: Value) -> Option<Value> {
        let left = self.as_constant(a);
        let right = self.as_constant(b);
        let width = self.width(a);
        match operator {
            Operator::Equal if a == b => Some(self.yes),
            _ if a == b => Some(self.no),
            Operator::Less if right == Some(0) || left == Some(mask(width)) => Some(self.no),
            Operator::Equal if width == 1 => right.map(|bit| if bit == 1 { a } else { self.not(a) }),
            _ if right.is_some() => self.on_constant_arms(a, |this, arm| this.apply(operator, &[arm, b], 1)),
            _ => None,
        }
    }

    /// Applies `change` to the arms of `value`, if that selects between two constants.
    fn on_constant_arms(&mut self, value: Value, change: impl Fn(&mut Self, Value) -> Value) -> Option<Value> {
        let [condition, a, b] = self.definitions.operands(value, Operator::Select)?;
        self.as_constant(a).and(self.as_constant(b))?;
        let (a, b) = (change(self, a), change(self, b));
        Some(self.select(condition, a, b))
    }

    pub(super) fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if condition == self.yes || a == b {
            return Some(a);
        }
        if condition == self.no {
            return Some(b);
        }
        if let Some([inverse]) = self.definitions.operands(condition, Operator::Not) {
            return Some(self.select(inverse, b, a));
        }
        let if_set = self.assuming(condition, true, a);
        let if_clear = self.assuming(condition, false, b);
        if if_set != a || if_clear != b {
            return Some(self.select(condition, if_set, if_clear));
        }
        self.select_as_logic(condition, a, b).or_else(|| {
            let (inner, value) = self.unless_equal_to(a, b)?;
            let both = self.and(condition, inner);
            Some(self.select(both, value, b))
        })
    }

    /// Where `value` is a select with `fallback` as one arm: when it gives the other arm, and that arm.
    fn unless_equal_to(&mut self, value: Value, fallback: Value) -> Option<(Value, Value)> {
        match self.definitions.operands(value, Operator::Select)? {
            [condition, a, b] if b == fallback => Some((condition, a)),
            [condition, a, b] if a == fallback => Some((self.not(condition), b)),
            _ => None,
        }
    }

    /// What `value` is wherever `condition` is as `is_set` says.
    pub fn assuming(&self, condition: Value, is_set: bool, value: Value) -> Value {
        let fact = Literal::new(condition, is_set);
        let value = self.definitions.assuming(fact, value);
        let is = |bit| self.width(value) == 1 && self.definitions.implies(fact, Literal::new(value, bit));
        [(true, self.yes), (false, self.no)].into_iter().find(|&(bit, _)| is(bit)).map_or(value, |(_, bit)| bit)
    }

    fn select_as_logic(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if a == self.yes {
            Some(self.or(condition, b))
        } else if b == self.no {
            Some(self.and(condition, a))
        } else if b == self.yes {
            Some(self.where_set(condition, a))
        } else if a == self.no {
            let is_clear = self.not(condition);
            Some(self.and(is_clear, b))
        } else {
            None
        }
    }

    pub(super) fn fold_bits(&mut self, a: Value, low: u32, width: u32) -> Option<Value> {
        let available = self.width(a).saturating_sub(low);
        if available == 0 {
            return Some(self.constant(0, width));
        }
        if low == 0 && width == available {
            return Some(a);
        }
        match self.definitions.get(a)? {
            (Operator::Bits { low: first }, &[inner]) => {
                let is_whole = u32::from(first) + self.width(a) >= self.width(inner);
                (width <= available || is_whole).then(|| self.bits(inner, u32::from(first) + low, width))
            }
            (Operator::Concat | Operator::SignExtend, &[first, ..]) if low + width <= self.width(first) => {
                Some(self.bits(first, low, width))
            }
            (Operator::Concat, &[first, second]) if low >= self.width(first) => {
                Some(self.bits(second, low - self.width(first), width))
            }
            (Operator::Concat, &[first, second]) if low == 0 && width < available => {
                let rest = self.resize(second, width - self.width(first));
                Some(self.concat(first, rest))
            }
            (Operator::SignExtend, &[inner]) if low == 0 && width < available => Some(self.resize_signed(inner, width)),
            _ => self.on_constant_arms(a, |this, arm| this.bits(arm, low, width)),
        }
    }

    pub(super) fn fold_sign_extension(&mut self, a: Value, width: u32) -> Option<Value> {
        match self.definitions.operands(a, Operator::SignExtend) {
            Some([inner]) => Some(self.resize_signed(inner, width)),
            None => (self.filled_bits(a) < self.width(a)).then(|| self.resize(a, width)),
        }
    }

    pub(super) fn fold_concat(&mut self, low: Value, high: Value, width: u32) -> Option<Value> {
        if self.as_constant(high) == Some(0) {
            return Some(self.resize(low, width));
        }
        match (self.definitions.get(low)?, self.definitions.get(high)?) {
            ((Operator::Bits { low: first }, &[a]), (Operator::Bits { low: second }, &[b])) => {
                let adjoin = a == b && u32::from(first) + self.width(low) == u32::from(second);
                adjoin.then(|| self.bits(a, first.into(), width))
            }
            _ => None,
        }
    }

    /// How many low bits of `value` may be set, by its form alone.
    fn filled_bits(&self, value: Value) -> u32 {
        match self.definitions.get(value) {
            Some((Operator::Bits { low }, &[inner])) => (self.width(inner) - u32::from(low)).min(self.width(value)),
            _ => self.as_constant(value).map_or(self.width(value), bits_for),
        }
    }

    /// The sum of `high` and `low` as mere wiring, if `low` fits in zeros at the low end of `high`.
    pub(super) fn join_fields(&mut self, high: Value, low: Value) -> Option<Value> {
        let unpadded = self.definitions.operands(high, Operator::Bits { low: 0 }).map_or(high, |[inner]| inner);
        let [zeros, rest] = self.definitions.operands(unpadded, Operator::Concat)?;
        (self.as_constant(zeros) == Some(0) && self.filled_bits(low) <= self.width(zeros)).then(|| {
            let field = self.resize(low, self.width(zeros));
            let joined = self.concat(field, rest);
            self.resize(joined, self.width(high))
        })
    }
}
