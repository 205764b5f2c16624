//! Finds how far each value of an iteration lies from the carried value that it is computed from.
//!
//! ```text
//! loop (i = 0)                        from `i`:  0
//!   after = add i, 1                             1
//!   moved = select taken, after, i               0 or 1
//!   next moved                                   so `i` is a cursor
//! ```
//!
//! **Why it is right.** Only sums with a small number, choices between two such values and resizing are followed. Each
//! keeps the low bits of its operand plus one of the amounts found, so the result does too, modulo the narrowest
//! width on the way.

use super::Ranges;
use crate::config::tuning::walks::LONGEST_CURSOR_STEP;
use crate::ir::{Expr, Loop, Operator, StmtKind, Value, Values};
use std::collections::HashMap;

/// A value is a carried one plus `amount`, in its low `bits`.
#[derive(Clone, Copy)]
pub struct Distance {
    /// The position of the carried value in its loop.
    pub carried: usize,
    pub amount: Amount,
    pub bits: u32,
}

/// A small number of either sign, as the set of its values: bit `ZERO + n` stands for `n`.
#[derive(Clone, Copy)]
pub struct Amount(u64);

const ZERO: i64 = 32;

pub fn distances(repeat: &Loop, values: &Values, ranges: &Ranges) -> HashMap<Value, Distance> {
    let own = |(carried, value)| (value, Distance { carried, amount: Amount(1 << ZERO), bits: values.width(value) });
    let mut known: HashMap<Value, Distance> = repeat.currents().enumerate().map(own).collect();
    // A choice such as that between 0 and -1 has no small range as an unsigned number.
    let mut choices: HashMap<Value, Amount> = HashMap::new();
    for stmt in &repeat.body {
        let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind else { continue };
        let amount = |value: Value| choices.get(&value).copied().or_else(|| Amount::of(value, values, ranges));
        let moved = |from: Value, by: Value, sign: i64| {
            let (distance, by) = (known.get(&from)?, amount(by)?);
            let sums = distance.amount.values().flat_map(|own| by.values().map(move |more| own + sign * more));
            Some(Distance { amount: Amount::new(sums)?, ..*distance })
        };
        let distance = match (operator, &operands[..]) {
            (Operator::Add, &[a, b]) => moved(a, b, 1).or_else(|| moved(b, a, 1)),
            (Operator::Sub, &[a, b]) => moved(a, b, -1),
            (Operator::Bits { low: 0 } | Operator::SignExtend, [a]) => known.get(a).copied(),
            (Operator::Select, &[_, a, b]) => {
                let choice = amount(a).zip(amount(b)).map(|(a, b)| (*result, a.or(b)));
                choices.extend(choice);
                let sides = known.get(&a).zip(known.get(&b)).filter(|(a, b)| a.carried == b.carried);
                sides.map(|(a, b)| Distance { amount: a.amount.or(b.amount), bits: a.bits.min(b.bits), ..*a })
            }
            _ => None,
        };
        known.extend(distance.map(|it| (*result, Distance { bits: it.bits.min(values.width(*result)), ..it })));
    }
    known
}

impl Amount {
    /// Nothing if one of `values` is not small.
    fn new(mut values: impl Iterator<Item = i64>) -> Option<Self> {
        let small = -LONGEST_CURSOR_STEP..=LONGEST_CURSOR_STEP;
        values.try_fold(0, |set, value| small.contains(&value).then(|| set | 1 << (ZERO + value))).map(Self)
    }

    fn of(value: Value, values: &Values, ranges: &Ranges) -> Option<Self> {
        let range = ranges.get(value);
        match values.as_constant(value) {
            _ if range.max <= LONGEST_CURSOR_STEP as u64 => {
                Self::new((range.min..=range.max).filter(|it| it & range.known_zeros == 0).map(|it| it as i64))
            }
            constant => Self::new(std::iter::once(hdl_lib::signed(constant?, values.width(value)))),
        }
    }

    fn values(self) -> impl Iterator<Item = i64> {
        (-LONGEST_CURSOR_STEP..=LONGEST_CURSOR_STEP).filter(move |value| self.0 >> (ZERO + value) & 1 == 1)
    }

    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn may_be_negative(self) -> bool {
        self.values().any(|value| value < 0)
    }

    /// Whether it has one value apart from zero.
    pub fn has_one_step(self) -> bool {
        self.values().filter(|&value| value != 0).count() == 1
    }

    /// How far on it leads at most for a cursor that `falls` or rises, unless it may lead back.
    pub fn ahead(self, falls: bool) -> Option<u32> {
        let mut places = self.values().map(|value| u32::try_from(if falls { -value } else { value }));
        places.try_fold(0, |most, places| Some(most.max(places.ok()?)))
    }
}
