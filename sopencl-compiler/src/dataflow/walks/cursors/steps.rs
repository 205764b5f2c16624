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
//! keeps the low bits of its operand plus a distance within the bounds, so the result does too, modulo the narrowest
//! width on the way.

use crate::analysis::Ranges;
use crate::config::tuning::walks::LONGEST_CURSOR_STEP;
use crate::ir::{Expr, Loop, Operator, StmtKind, Value, Values};
use std::collections::HashMap;

/// A value is a carried one plus `least..=most`, in its low `bits`.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    /// The position of the carried value in its loop.
    pub carried: usize,
    pub least: i64,
    pub most: i64,
    pub bits: u32,
}

pub(super) fn distances(repeat: &Loop, values: &Values, ranges: &Ranges) -> HashMap<Value, Distance> {
    let own =
        |(carried, value): (usize, Value)| (value, Distance { carried, least: 0, most: 0, bits: values.width(value) });
    let mut known: HashMap<Value, Distance> = repeat.currents().enumerate().map(own).collect();
    let mut amounts = Amounts { values, ranges, signed: HashMap::new() };
    for stmt in &repeat.body {
        let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind else { continue };
        amounts.learn(*result, *operator, operands);
        let moved = |from: Value, by: Value, sign: i64| {
            let (distance, ends) = (known.get(&from)?, amounts.of(by)?.map(|end| sign * end));
            let (least, most) = (distance.least + ends[0].min(ends[1]), distance.most + ends[0].max(ends[1]));
            Some(Distance { least, most, ..*distance })
        };
        let distance = match (operator, &operands[..]) {
            (Operator::Add, &[a, b]) => moved(a, b, 1).or_else(|| moved(b, a, 1)),
            (Operator::Sub, &[a, b]) => moved(a, b, -1),
            (Operator::Bits { low: 0 } | Operator::SignExtend, [a]) => known.get(a).copied(),
            (Operator::Select, [_, a, b]) => known.get(a).zip(known.get(b)).and_then(|(a, b)| a.either(b)),
            _ => None,
        };
        let distance = distance.filter(|it| it.most.max(-it.least) <= LONGEST_CURSOR_STEP);
        known.extend(distance.map(|it| (*result, Distance { bits: it.bits.min(values.width(*result)), ..it })));
    }
    known
}

impl Distance {
    fn either(&self, other: &Self) -> Option<Self> {
        (self.carried == other.carried).then_some(Self {
            carried: self.carried,
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            bits: self.bits.min(other.bits),
        })
    }

    /// How far on it lies at most for a cursor that `falls` or rises, unless it may lie behind.
    pub fn ahead(&self, falls: bool) -> Option<u32> {
        let (nearest, furthest) = if falls { (-self.most, -self.least) } else { (self.least, self.most) };
        (nearest >= 0).then_some(furthest as u32)
    }
}

/// The bounds of small numbers of either sign.
struct Amounts<'a> {
    values: &'a Values,
    ranges: &'a Ranges,
    /// Choices such as that between 0 and -1, which have no small range as unsigned numbers.
    signed: HashMap<Value, [i64; 2]>,
}

impl Amounts<'_> {
    fn of(&self, value: Value) -> Option<[i64; 2]> {
        let range = self.ranges.get(value);
        let is_small = |bounds: &[i64; 2]| bounds.iter().all(|it| it.unsigned_abs() <= LONGEST_CURSOR_STEP as u64);
        match self.values.as_constant(value) {
            _ if range.max <= LONGEST_CURSOR_STEP as u64 => Some([range.min as i64, range.max as i64]),
            Some(bits) => Some([hdl_lib::signed(bits, self.values.width(value)); 2]).filter(is_small),
            None => self.signed.get(&value).copied(),
        }
    }

    fn learn(&mut self, result: Value, operator: Operator, operands: &[Value]) {
        if let (Operator::Select, &[_, a, b]) = (operator, operands)
            && let Some((a, b)) = self.of(a).zip(self.of(b))
        {
            self.signed.insert(result, [a[0].min(b[0]), a[1].max(b[1])]);
        }
    }
}
