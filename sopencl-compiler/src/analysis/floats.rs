//! Bounds on floats, such as that `x.fract() * TAU` is between −6.3 and 6.3.
//!
//! A [`Range`] of bits learns nothing from float arithmetic. Yet if an angle is known to be small, its exponent has few
//! bits, and a sine needs little of its table. So floats get intervals of their own, which feed back into the ranges.
//!
//! The invariant is that a value is in its interval *or is NaN*, since nearly any operation may give a NaN. Like a
//! range, this holds on every path. Rounding never reverses the order of two results, so an operator that is monotonic
//! in each operand has its extremes at the ends of their intervals, and is simply evaluated there.
//!
//! `min` or `max` with a constant removes the NaN. If the interval is then above zero, it is also a range of bits,
//! because positive floats are in the same order as their bits.
//!
//! There is no search for a fixed point. Every interval starts as "anything", which is true, and each step derives a
//! true interval from true ones. So the analysis may stop at any time, and does after two sweeps.

use super::{Definitions, Range, Ranges};
use crate::config::tuning::analysis::FLOAT_SEARCH_DEPTH;
use crate::ir::{Expr, Kernel, Operator, Stmt, StmtKind, Value};
use cranelift_entity::SecondaryMap;
use hdl_lib::arith::{Format, Word};
use hdl_lib::{mask, signed};

/// Zeros of both signs count as one number. It is empty for a constant NaN.
#[derive(Clone, Copy)]
struct Interval {
    low: f64,
    high: f64,
}

impl Interval {
    const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    fn around(points: impl IntoIterator<Item = f64>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(Self { low: point, high: point }))
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn intersection(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    fn abs(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low) }
    }
}

fn decode(bits: u64, width: u32) -> f64 {
    Format::of_width(width).decode(bits)
}

fn encode(number: f64, width: u32) -> u64 {
    Format::of_width(width).encode(number)
}

/// The ranges of the results of `min` and `max` that are surely positive numbers.
pub(super) fn positive_ranges(kernel: &Kernel, ranges: &Ranges) -> Vec<(Value, Range)> {
    let definitions = Definitions::of(kernel);
    let intervals = SecondaryMap::with_default(Interval::ANY);
    let mut floats = Floats { kernel, ranges, definitions, intervals, positive: Vec::new() };
    // Carried values may be anything at first. The second sweep uses what the first found of their next values.
    floats.block(&kernel.body);
    floats.positive.clear();
    floats.block(&kernel.body);
    floats.positive
}

struct Floats<'a> {
    kernel: &'a Kernel,
    ranges: &'a Ranges,
    definitions: Definitions,
    /// Of any value of 32 or 64 bits, were it read as a float.
    intervals: SecondaryMap<Value, Interval>,
    positive: Vec<(Value, Range)>,
}

impl Floats<'_> {
    fn width(&self, value: Value) -> u32 {
        self.kernel.values.width(value)
    }

    fn get(&self, value: Value) -> Interval {
        let range = self.ranges.get(value);
        let width = self.width(value);
        match range.as_constant() {
            // A loop also carries words that are no floats.
            _ if Format::find(width).is_none() => Interval::ANY,
            Some(bits) => Interval::around([decode(bits, width)]),
            // Positive floats are in the order of their bits.
            None if range.max <= encode(f64::INFINITY, width) => {
                Interval::around([range.min, range.max].map(|bits| decode(bits, width)))
                    .intersection(self.intervals[value])
            }
            None => self.intervals[value],
        }
    }

    /// The value, if it is a constant and no NaN.
    fn number(&self, value: Value) -> Option<f64> {
        Some(decode(self.kernel.values.as_constant(value)?, self.width(value))).filter(|number| !number.is_nan())
    }

    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            match &stmt.kind {
                &StmtKind::Let { result, expr: Expr::Apply(operator, ref operands) }
                    if matches!(self.width(result), 32 | 64) =>
                {
                    self.define(result, operator, operands);
                }
                StmtKind::If(branch) => {
                    stmt.kind.blocks().for_each(|inner| self.block(inner));
                    for merge in &branch.merges {
                        self.intervals[merge.result] = self.get(merge.then_value).union(self.get(merge.else_value));
                    }
                }
                StmtKind::Loop(repeat) => {
                    self.block(&repeat.body);
                    for carried in &repeat.carried {
                        let all = self.get(carried.init).union(self.get(carried.next));
                        (self.intervals[carried.current], self.intervals[carried.result]) = (all, all);
                    }
                }
                _ => {}
            }
        }
    }

    fn define(&mut self, result: Value, operator: Operator, operands: &[Value]) {
        let width = self.width(result);
        let interval = self.apply(operator, operands, width).unwrap_or(Interval::ANY);
        self.intervals[result] = interval;
        let is_number = matches!(operator, Operator::FloatMin | Operator::FloatMax)
            && operands.iter().any(|&operand| self.number(operand).is_some());
        if is_number && interval.low > 0.0 {
            self.positive.push((result, Range::between(encode(interval.low, width), encode(interval.high, width))));
        }
    }

    fn apply(&self, operator: Operator, operands: &[Value], width: u32) -> Option<Interval> {
        use Operator::*;
        let is_sign = |value| self.ranges.get(value).known_zeros | 1 << (width - 1) == u64::MAX;
        Some(match (operator, operands) {
            // `fract`, and its like with `floor` or `round`.
            (FloatSub, &[a, b]) if matches!(self.definitions.get(b), Some((FloatRound(_), &[whole])) if whole == a) => {
                Interval { low: -1.0, high: 1.0 }
            }
            (FloatDiv, &[_, divisor]) if self.get(divisor).abs().low == 0.0 => return None,
            (FloatSqrt, &[a]) => self.at_corners(operator, operands, &[self.get(a).abs()], width)?,
            (FloatAdd | FloatSub | FloatMul | FloatDiv | FloatMulAdd | FloatRound(_) | FloatConvert, _) => {
                let intervals: Vec<_> = operands.iter().map(|&operand| self.get(operand)).collect();
                self.at_corners(operator, operands, &intervals, width)?
            }
            (FloatMin | FloatMax, &[a, b]) => {
                let beyond = |limit| if operator == FloatMin { below(limit) } else { above(limit) };
                let limits = [a, b].into_iter().filter_map(|operand| self.number(operand));
                limits.map(beyond).fold(self.get(a).union(self.get(b)), Interval::intersection)
            }
            (IntToFloat { signed }, &[a]) => {
                let Range { min, max, .. } = self.ranges.get(a);
                let ends = if signed { self.signed_ends(a, FLOAT_SEARCH_DEPTH) } else { [min.into(), max.into()] };
                Interval::around(ends.map(|end| if width == 32 { (end as f32).into() } else { end as f64 }))
            }
            (Select, &[condition, a, b]) => self.given(condition, true, a, FLOAT_SEARCH_DEPTH).union(self.given(
                condition,
                false,
                b,
                FLOAT_SEARCH_DEPTH,
            )),
            // `abs`, which is wiring by now.
            (Bits { low: 0 }, &[cut]) if self.width(cut) == width - 1 => {
                let [whole] = self.definitions.operands(cut, operator).filter(|&[whole]| self.width(whole) == width)?;
                self.get(whole).abs()
            }
            // Negation and `copysign`.
            (Xor | Or, &[a, sign] | &[sign, a]) if is_sign(sign) => self.get(a).union(self.get(a).negated()),
            _ => return None,
        })
    }

    /// Gives nothing if a corner is NaN, as for zero times infinity, since that hides the results beside it.
    fn at_corners(&self, operator: Operator, operands: &[Value], of: &[Interval], width: u32) -> Option<Interval> {
        let operand_width = self.width(operands[0]);
        let at_corner = |corner: usize| {
            let end = |(at, interval): (usize, &Interval)| [interval.low, interval.high][corner >> at & 1];
            let word = |end| Word { bits: encode(end, operand_width), width: operand_width };
            let words: Vec<Word> = of.iter().enumerate().map(end).map(word).collect();
            Some(decode(operator.evaluate(&words, width), width)).filter(|result| !result.is_nan())
        };
        (0..1 << of.len()).map(at_corner).collect::<Option<Vec<f64>>>().map(Interval::around)
    }

    /// The interval of `value` where `condition` is as `holds` says. This bounds `clamp`.
    fn given(&self, condition: Value, holds: bool, value: Value, depth: u32) -> Interval {
        let Some((Operator::FloatLess | Operator::FloatLessEqual, &[a, b])) = self.definitions.get(condition) else {
            return self.get(value);
        };
        // A comparison also fails on a NaN, so only one with a number says anything.
        let (lesser, greater) = if holds { (a, b) } else { (b, a) };
        let limit = match (self.number(lesser), self.number(greater)) {
            (_, Some(limit)) if value == lesser => below(limit),
            (Some(limit), _) if value == greater => above(limit),
            _ => match self.definitions.operands(value, Operator::Select).filter(|_| depth > 0) {
                Some([_, x, y]) => {
                    self.given(condition, holds, x, depth - 1).union(self.given(condition, holds, y, depth - 1))
                }
                None => Interval::ANY,
            },
        };
        self.get(value).intersection(limit)
    }

    /// The least and the greatest of an integer with a sign, of which a range knows little once it may be negative.
    fn signed_ends(&self, value: Value, depth: u32) -> [i128; 2] {
        let range = self.ranges.get(value);
        let width = self.width(value);
        if range.min >> (width - 1) == range.max >> (width - 1) {
            return [range.min, range.max].map(|bits| signed(bits, width).into());
        }
        let most = i128::from(mask(width - 1));
        let ends = |operand| self.signed_ends(operand, depth - 1);
        let [low, high] = match self.definitions.get(value).filter(|_| depth > 0) {
            Some((Operator::SignExtend, &[a])) => ends(a),
            Some((Operator::Add, &[a, b])) => [0, 1].map(|end| ends(a)[end] + ends(b)[end]),
            Some((Operator::Sub, &[a, b])) => [0, 1].map(|end| ends(a)[end] - ends(b)[1 - end]),
            Some((Operator::RemSigned, &[_, b])) if ends(b)[0] > 0 => [-ends(b)[1], ends(b)[1]],
            _ => [!most, most],
        };
        if !most <= low && high <= most { [low, high] } else { [!most, most] }
    }
}

fn below(high: f64) -> Interval {
    Interval { high, ..Interval::ANY }
}

fn above(low: f64) -> Interval {
    Interval { low, ..Interval::ANY }
}
