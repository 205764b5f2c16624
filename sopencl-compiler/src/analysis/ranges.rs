//! The range of every value. With it `prove` drops checks, and `narrow` drops bits.
//!
//! The invariant is that a range holds on every path, taken or not: it owes nothing to guards, branches or checks.
//! Inside `if i < 8`, the range of `i` is what it is outside. So what follows from a range stays true when code is
//! predicated or speculated. A select does learn from its own condition, as in `select i < 8, i, 8`, because that
//! condition goes wherever the select does.
//!
//! A *sweep* goes through the kernel in order, and finds each range from those of the operands. Only a carried value
//! depends on something later, its `next`. It starts with the range of its `init`, and grows by that of its `next`
//! after each sweep. Once a sweep makes none grow, each holds its `init` and its `next`, and so by induction over the
//! iterations every word that it takes.
//!
//! A count such as `n = n + 1` would grow for 2³² sweeps. So a bound that keeps moving is *widened*: sent straight to
//! a constant that the count is tested for, or else to its extreme. After [`MOST_RANGE_SWEEPS`] every carried value gets
//! the full range, which cannot grow, so the next sweep is the last.

use super::{Range, floats};
use crate::config::tuning::analysis::{FIRST_WIDENING_SWEEP, MOST_RANGE_SWEEPS};
use crate::interface::signature::LARGEST_FREE_GROUP;
use crate::ir::Operator::{self, Add, Equal, FloatMax, FloatMin, Less, LessSigned, Sub};
use crate::ir::{Counter, Expr, Kernel, Loop, MemoryKind, Query, Stmt, StmtKind, Value, walk};
use cranelift_entity::{EntityRef, SecondaryMap};
use hdl_lib::mask;

pub struct Ranges(Vec<Range>);

impl Ranges {
    pub fn of(kernel: &Kernel) -> Self {
        let ranges = Self::knowing(kernel, &[]);
        let mut limits_a_float = false;
        walk(&kernel.body, &mut |stmt| {
            limits_a_float |= matches!(stmt.kind, StmtKind::Let { expr: Expr::Apply(FloatMin | FloatMax, _), .. });
        });
        let floats = if limits_a_float { floats::positive_ranges(kernel, &ranges) } else { Vec::new() };
        if floats.is_empty() { ranges } else { Self::knowing(kernel, &floats) }
    }

    /// `floats` has the ranges of some results of `min` and `max`.
    fn knowing(kernel: &Kernel, floats: &[(Value, Range)]) -> Self {
        let values = &kernel.values;
        let first = |value| values.as_constant(value).map_or(Range::any(values.width(value)), Range::exactly);
        let mut ranges = Self(values.keys().map(first).collect());
        floats.iter().for_each(|&(value, range)| ranges.0[value.index()] = range);
        let mut sweep = Sweep {
            kernel,
            ranges,
            binary: SecondaryMap::new(),
            resized: SecondaryMap::new(),
            limits: SecondaryMap::new(),
            number: 0,
            has_grown: true,
        };
        while std::mem::take(&mut sweep.has_grown) {
            sweep.block(&kernel.body);
            sweep.number += 1;
        }
        sweep.ranges
    }

    pub fn get(&self, value: Value) -> Range {
        self.0[value.index()]
    }
}

/// Passes over the whole kernel until no carried value outgrows its range.
struct Sweep<'k> {
    kernel: &'k Kernel,
    ranges: Ranges,
    /// The definitions of sums, differences and comparisons.
    binary: SecondaryMap<Value, Option<Binary>>,
    /// What each resized value was made from.
    resized: SecondaryMap<Value, Option<Value>>,
    /// The constant at which each value is tested for, as a count is before it wraps.
    limits: SecondaryMap<Value, Option<u64>>,
    /// How many sweeps came before this one.
    number: u32,
    has_grown: bool,
}

#[derive(Clone, Copy)]
struct Binary {
    operator: Operator,
    operands: [Value; 2],
}

impl Sweep<'_> {
    fn get(&self, value: Value) -> Range {
        self.ranges.get(value)
    }

    fn set(&mut self, value: Value, range: Range) {
        self.ranges.0[value.index()] = range;
    }

    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Let { expr: Expr::Apply(FloatMin | FloatMax, _), .. } => {}
                StmtKind::Let { result, expr } => self.define(*result, expr),
                StmtKind::Load { result, access } if self.number == 0 => {
                    if let MemoryKind::Table { words, .. } = &self.kernel.memories[access.memory].kind {
                        self.set(*result, Range::between(0, words.iter().copied().max().unwrap_or(0)));
                    }
                }
                StmtKind::If(branch) => {
                    self.block(&branch.then_block);
                    self.block(&branch.else_block);
                    for merge in &branch.merges {
                        self.set(merge.result, self.get(merge.then_value).union(self.get(merge.else_value)));
                    }
                }
                StmtKind::Loop(repeat) => self.repeat(repeat),
                _ => {}
            }
        }
    }

    fn define(&mut self, result: Value, expr: &Expr) {
        if let Expr::Apply(operator @ (Equal | Less | LessSigned | Add | Sub), operands) = expr {
            self.binary[result] = Some(Binary { operator: *operator, operands: [operands[0], operands[1]] });
        }
        if let Expr::Apply(Equal, operands) = expr
            && let Some(limit) = self.kernel.values.as_constant(operands[1])
        {
            let (base, offset) = self.less_a_constant(operands[0]).unwrap_or((operands[0], 0));
            self.limits[base] = self.limits[base].max(limit.checked_sub(offset));
        }
        if let Expr::Apply(Operator::Bits { low: 0 }, operands) = expr {
            self.resized[result] = Some(operands[0]);
        }
        self.set(result, self.expr(expr, self.kernel.values.width(result)));
    }

    fn less_a_constant(&self, sum: Value) -> Option<(Value, u64)> {
        let Binary { operator: Add, operands: [base, offset] } = self.binary[sum]? else { return None };
        Some((base, self.kernel.values.as_constant(offset)?))
    }

    /// The range of `value` where `tested` is not `limit`. This bounds `if x == last { 0 } else { x + 1 }`.
    fn short_of(&self, tested: Value, limit: Value, value: Value) -> Range {
        let (own, width) = (self.get(value), self.kernel.values.width(value));
        match self.less_a_constant(value) {
            _ if value == tested && own.min < own.max && self.get(limit).as_constant() == Some(own.max) => {
                Range::new(own.min, own.max - 1, own.known_zeros, own.known_ones)
            }
            Some((base, offset)) if base == tested => {
                let offset = Range::exactly(offset);
                Range::apply(Add, [self.short_of(tested, limit, base), offset, offset], width, width)
            }
            _ => own,
        }
    }

    /// The range of `value` where `condition` is as `holds` says. This bounds `min`, `max`, `clamp` and counts.
    fn given(&self, condition: Value, holds: bool, value: Value) -> Range {
        let own = self.get(value);
        if let (Some(Binary { operator: Equal, operands: [tested, limit] }), false) = (self.binary[condition], holds) {
            return self.short_of(tested, limit, value);
        }
        let Some(Binary { operator: operator @ (Less | LessSigned), operands: [a, b] }) = self.binary[condition] else {
            return own;
        };
        // Here `low + gap <= high`.
        let (low, high, gap) = if holds { (a, b, 1) } else { (b, a, 0) };
        let width = self.kernel.values.width(a);
        let lows = self.get(low);
        let highs = self.get(high);
        let largest = mask(width - u32::from(operator == LessSigned));
        let (min, max) = match value {
            _ if lows.max > largest => return own,
            _ if value == low => (0, highs.max.saturating_sub(gap)),
            _ if value == high => (lows.min.saturating_add(gap), largest),
            // Narrowing cuts the arms of a `min` to the width of its result, which must keep its bound.
            _ if let Some(whole) = self.resized[value] => match self.given(condition, holds, whole) {
                whole if whole.max <= mask(self.kernel.values.width(value)) => (whole.min, whole.max),
                _ => return own,
            },
            _ => match self.binary[value] {
                Some(Binary { operator: Sub, operands }) if operands == [high, low] => {
                    (gap, highs.max.saturating_sub(lows.min))
                }
                Some(Binary { operator: Add, operands: [base, offset] })
                    if self.kernel.values.as_constant(offset).is_some() =>
                {
                    let width = self.kernel.values.width(value);
                    let base = self.given(condition, holds, base);
                    let offset = self.get(offset);
                    let sum = Range::apply(Add, [base, offset, offset], width, width);
                    (sum.min, sum.max)
                }
                _ => return own,
            },
        };
        Range::new(own.min.max(min), own.max.min(max), own.known_zeros, own.known_ones)
    }

    fn expr(&self, expr: &Expr, width: u32) -> Range {
        match *expr {
            Expr::Apply(operator, ref operands) => {
                let operand = |position: usize| self.get(operands[position.min(operands.len() - 1)]);
                let ranges = match (operator, &operands[..]) {
                    (Operator::Select, &[condition, a, b]) => {
                        [operand(0), self.given(condition, true, a), self.given(condition, false, b)]
                    }
                    _ => [operand(0), operand(1), operand(2)],
                };
                Range::apply(operator, ranges, self.kernel.values.width(operands[0]), width)
            }
            Expr::Query(query, dimension) => {
                let fixed = self.kernel.signature.group.map(|group| u64::from(group[usize::from(dimension)]));
                let (least, most) = (fixed.unwrap_or(1).max(1), fixed.unwrap_or(LARGEST_FREE_GROUP.into()));
                match query {
                    Query::LocalSize => Range::between(least, most),
                    Query::NumGroups => Range::between(0, mask(width).div_ceil(least)),
                    _ => Range::any(width),
                }
            }
            Expr::Argument { .. } | Expr::Length(_) => Range::any(width),
        }
    }

    fn counter(&self, counter: &Counter) -> Range {
        let (start, end) = (self.get(counter.start), self.get(counter.end));
        // The low bits in which the step has zeros stay as they are in the start.
        let steady = mask(self.get(counter.step).known_zeros.trailing_ones());
        Range::new(start.min, end.max.saturating_sub(1), start.known_zeros & steady, start.known_ones & steady)
    }

    fn repeat(&mut self, repeat: &Loop) {
        for counter in &repeat.counters {
            self.set(counter.index, self.counter(counter));
        }
        for carried in &repeat.carried {
            let init = self.get(carried.init);
            let current = self.get(carried.current);
            let range = match self.number {
                0 => init,
                1..MOST_RANGE_SWEEPS => current.union(init),
                _ => Range::any(self.kernel.values.width(carried.current)),
            };
            self.set(carried.current, range);
        }
        self.block(&repeat.body);
        for carried in &repeat.carried {
            let old = self.get(carried.current);
            let mut new = old.union(self.get(carried.next));
            if new != old {
                self.has_grown = true;
                if self.number + 1 >= FIRST_WIDENING_SWEEP {
                    let width = self.kernel.values.width(carried.current);
                    let limit = self.limits[carried.current].filter(|&limit| limit >= new.max);
                    new = widen(old, new, limit.unwrap_or(mask(width)));
                }
            }
            self.set(carried.current, new);
            self.set(carried.result, new);
        }
    }
}

/// Sends each bound that moved to zero or to the `top`, and keeps only the known bits at the low end.
fn widen(old: Range, new: Range, top: u64) -> Range {
    let low = mask((new.known_zeros | new.known_ones).trailing_ones());
    let min = if new.min < old.min { 0 } else { old.min };
    let max = if new.max > old.max { top } else { old.max };
    Range::new(min, max, new.known_zeros & low, new.known_ones & low)
}
