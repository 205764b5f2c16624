//! What is known, in whole numbers, wherever one access happens: its index, its loops' bounds and its conditions.
//!
//! Machine arithmetic wraps, and an order between indices means nothing modulo a power of two. So each operation gets a
//! polynomial that is right modulo its width, and an interval in which that lies. If just one multiple of the modulus
//! can lie between the polynomial and the value, the value is known exactly. Otherwise it stands for itself.
//!
//! The access's own range check is what mostly decides this: `i * n + j` may not fit 32 bits, but it does wherever it
//! is below a length.

use super::System;
use crate::analysis::{Definitions, Polynomial, Ranges};
use crate::config::tuning::analysis::{LARGEST_COEFFICIENT, MOST_CONTEXT_STEPS};
use crate::ir::{Counter, Kernel, Loop, Operator, Value};
use cranelift_entity::EntityRef;
use hdl_lib::signed;
use std::collections::BTreeMap;

/// No counter with a small step gets so far in a lifetime.
const NEVER_REACHED: u64 = 1 << 62;

pub(super) struct Context<'a> {
    kernel: &'a Kernel,
    ranges: &'a Ranges,
    definitions: &'a Definitions,
    /// What the conditions add to the ranges.
    greatest: BTreeMap<Value, u64>,
    exact: BTreeMap<Value, Form>,
    /// The values that stand for themselves.
    variables: BTreeMap<Value, Form>,
    steps: u32,
    system: System,
}

/// A polynomial, and the least and the greatest that it can be.
#[derive(Clone)]
struct Form {
    sum: Polynomial,
    least: i128,
    most: i128,
}

fn constant(number: i64) -> Polynomial {
    Polynomial::constant(number, u64::BITS)
}

impl Form {
    fn constant(number: i64) -> Self {
        Self { sum: constant(number), least: number.into(), most: number.into() }
    }

    /// Keeps numbers so small that no later step can overflow.
    fn checked(self) -> Option<Self> {
        let is_small = self.sum.is_small() && self.sum.terms().all(|(_, it)| it.unsigned_abs() <= LARGEST_COEFFICIENT);
        is_small.then_some(self)
    }

    fn plus(&self, other: &Self) -> Option<Self> {
        let sum = self.sum.plus(&other.sum, 1);
        Self { sum, least: self.least.checked_add(other.least)?, most: self.most.checked_add(other.most)? }.checked()
    }

    fn times(&self, other: &Self) -> Option<Self> {
        let largest = |form: &Self| form.sum.terms().map(|(_, it)| it.unsigned_abs()).max().unwrap_or(0);
        largest(self).checked_mul(largest(other)).filter(|&product| product <= LARGEST_COEFFICIENT)?;
        let corners = [self.least, self.most].map(|a| [other.least, other.most].map(|b| a.checked_mul(b)));
        let corners: Vec<i128> = corners.into_iter().flatten().collect::<Option<_>>()?;
        Self { sum: self.sum.times(&other.sum), least: *corners.iter().min()?, most: *corners.iter().max()? }.checked()
    }

    fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.times(&Self::constant(-1))?)
    }

    /// The number from `least` to `most` that equals it modulo 2^`width`, if that is always the same multiple away.
    fn placed(&self, width: u32, least: i128, most: i128) -> Option<Self> {
        let turns = self.most.checked_sub(least)? >> width;
        if self.least.checked_sub(most)?.checked_add((1 << width) - 1)? >> width != turns {
            return None;
        }
        let moved = self.plus(&Self::constant(i64::try_from(turns.checked_mul(-1 << width)?).ok()?).checked()?)?;
        Some(Self { sum: moved.sum, least: moved.least.max(least), most: moved.most.min(most) })
    }
}

impl<'a> Context<'a> {
    /// Inside `nest`, where all of `conditions` are set.
    pub fn new(
        kernel: &'a Kernel,
        ranges: &'a Ranges,
        definitions: &'a Definitions,
        nest: &[&Loop],
        conditions: &[Value],
    ) -> Self {
        let (greatest, exact, variables) = Default::default();
        let mut context =
            Self { kernel, ranges, definitions, greatest, exact, variables, steps: 0, system: System::default() };
        let parts = |condition: Value| definitions.parts(condition, Operator::And, |_| true);
        let conditions: Vec<Value> = conditions.iter().copied().flat_map(parts).collect();
        for [less, more] in conditions.iter().filter_map(|&it| definitions.operands(it, Operator::Less)) {
            let greatest = context.greatest.entry(less).or_insert(u64::MAX);
            *greatest = ranges.get(more).max.saturating_sub(1).min(*greatest);
        }
        for repeat in nest {
            parts(repeat.guard).into_iter().for_each(|part| context.assume(part, true));
            let can_exit = kernel.values.as_constant(repeat.stop) != Some(0);
            repeat.counters.iter().for_each(|counter| context.count(counter, can_exit));
        }
        conditions.into_iter().for_each(|part| context.assume(part, true));
        context
    }

    /// All that is known of the values that have been asked for.
    pub fn finish(mut self) -> System {
        for form in self.variables.values() {
            let bound = |number: i128| i64::try_from(number).ok().filter(|&it| it < i64::from(u32::MAX)).map(constant);
            let above = bound(form.least).filter(|least| !least.is_zero()).map(|least| form.sum.minus(&least));
            let below = bound(form.most).map(|most| most.minus(&form.sum));
            self.system.at_least_zero.extend(above.into_iter().chain(below));
        }
        self.system
    }

    /// `value` as an unsigned number.
    pub fn whole(&mut self, value: Value) -> Polynomial {
        self.exactly(value).sum
    }

    fn count(&mut self, &Counter { index, start, end, step }: &Counter, can_exit: bool) {
        // A reversed loop counts its iterations, of which it has none unless a condition holds.
        let choice = self.definitions.operands(end, Operator::Select);
        let choice = choice.filter(|&[_, _, otherwise]| self.kernel.values.as_constant(otherwise) == Some(0));
        let end = choice.map_or(end, |[_, length, _]| length);
        // If `n - 1` has wrapped, a loop up to it can only fault or run on, and then no result is promised.
        if !can_exit && self.ranges.get(step).max <= u64::from(u8::MAX) {
            let greatest = self.greatest.entry(end).or_insert(u64::MAX);
            *greatest = self.ranges.get(start).max.saturating_add(NEVER_REACHED).min(*greatest);
        }
        let last = self.exactly(end).most.saturating_sub(1).clamp(0, u64::MAX.into()) as u64;
        self.greatest.entry(index).and_modify(|greatest| *greatest = last.min(*greatest)).or_insert(last);
        self.order(start, index, 0);
        self.order(index, end, 1);
        choice.into_iter().for_each(|[runs, _, _]| self.assume(runs, true));
        if let Some(step @ 2..=LARGEST_COEFFICIENT) = self.kernel.values.as_constant(step) {
            let steps = Polynomial::value(Value::new(index.index() + self.kernel.values.keys().len()), u64::BITS);
            let rest = self.whole(index).minus(&self.whole(start)).plus(&steps, -(step as i64));
            self.system.zero.push(rest);
        }
    }

    fn assume(&mut self, condition: Value, is_set: bool) {
        if !self.step() {
            return;
        }
        match (self.definitions.get(condition), is_set) {
            (Some((Operator::Not, &[inner])), _) => self.assume(inner, !is_set),
            (Some((Operator::And, parts)), true) | (Some((Operator::Or, parts)), false) => {
                parts.iter().for_each(|&part| self.assume(part, is_set));
            }
            (Some((Operator::Less, &[a, b])), true) => self.order(a, b, 1),
            (Some((Operator::Less, &[a, b])), false) => self.order(b, a, 0),
            (Some((Operator::Equal, &[a, b])), true) => {
                let difference = self.whole(a).minus(&self.whole(b));
                self.system.zero.push(difference);
            }
            _ => {}
        }
    }

    /// Notes that `high` is at least `gap` above `low`.
    fn order(&mut self, low: Value, high: Value, gap: i64) {
        let slack = self.whole(high).minus(&self.whole(low)).minus(&constant(gap));
        self.system.at_least_zero.push(slack);
    }

    /// Whether there is time to look into one more value.
    fn step(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MOST_CONTEXT_STEPS
    }

    fn range(&self, value: Value) -> (i128, i128) {
        let range = self.ranges.get(value);
        (range.min.into(), self.greatest.get(&value).map_or(range.max, |&most| most.min(range.max)).into())
    }

    fn exactly(&mut self, value: Value) -> Form {
        self.modulo_width(value);
        if let Some(form) = self.exact.get(&value) {
            return form.clone();
        }
        // An operand that may have wrapped can still stand for itself.
        let form = self.operation(value, true).and_then(|form| self.settled(value, form));
        let form = form.unwrap_or_else(|| self.variable(value));
        self.exact.entry(value).or_insert(form).clone()
    }

    /// A form that is right modulo two to the width of `value`, and exact if that can be shown.
    fn modulo_width(&mut self, value: Value) -> Option<Form> {
        if let Some(form) = self.exact.get(&value) {
            return Some(form.clone());
        }
        let form = self.operation(value, false)?;
        let Some(exact) = self.settled(value, form.clone()) else { return Some(form) };
        Some(self.exact.entry(value).or_insert(exact).clone())
    }

    fn settled(&mut self, value: Value, mut form: Form) -> Option<Form> {
        // That `n - 1 - j` is not negative follows from a bound of its loop, and not from the ranges of its parts.
        let margins = self.system.at_least_zero.iter().filter_map(|known| known.distance_to(&form.sum));
        form.least = margins.map(i128::from).fold(form.least, i128::max);
        let (least, most) = self.range(value);
        let width = self.kernel.values.width(value);
        let exact = form.placed(width, least, most).or_else(|| {
            form.most = self.greatest_of(&form.sum)?.min(form.most);
            form.placed(width, least, most)
        })?;
        if form.least < 0 && exact.sum.values().next().is_some() {
            self.system.at_least_zero.push(exact.sum.clone());
        }
        Some(exact)
    }

    /// An upper bound of a form with products, from a condition that has the same ones and one more. In a subslice,
    /// `i * n + j` is below the length because `i * n + n` is at most that, and `j` is below `n`.
    fn greatest_of(&self, form: &Polynomial) -> Option<i128> {
        form.products().next()?;
        let known = || self.system.at_least_zero.iter();
        let linear = known().map(|it| form.plus(it, 1)).filter(|sum| sum.products().next().is_none());
        let sums = linear.flat_map(|sum| known().map(|it| sum.plus(it, 1)).chain([sum.clone()]).collect::<Vec<_>>());
        sums.map(|sum| *sum.bounds(self.ranges).end()).min()
    }

    fn variable(&mut self, value: Value) -> Form {
        let (least, most) = self.range(value);
        let form = Form { sum: Polynomial::value(value, u64::BITS), least, most };
        self.variables.insert(value, form.clone());
        self.exact.insert(value, form.clone());
        if let Some([condition, a, b]) = self.definitions.operands(value, Operator::Select)
            && self.step()
        {
            match self.definitions.operands(condition, Operator::Less) {
                Some(pair) if pair == [a, b] => pair.into_iter().for_each(|bound| self.order(value, bound, 0)),
                Some(pair) if pair == [b, a] => pair.into_iter().for_each(|bound| self.order(bound, value, 0)),
                _ => {}
            }
        }
        form
    }

    /// What the definition of `value` gives, modulo two to its width.
    fn operation(&mut self, value: Value, has_exact_operands: bool) -> Option<Form> {
        let width = self.kernel.values.width(value);
        let range = self.ranges.get(value);
        if range.min == range.max {
            return Form::constant(signed(range.min, width)).checked();
        }
        let (operator, operands) = self.definitions.get(value).filter(|_| self.step())?;
        let first_width = self.kernel.values.width(operands[0]);
        let mut operand = |at: usize, is_exact: bool| {
            let operand = operands[at];
            let is_wide = !is_exact && self.kernel.values.width(operand) >= width;
            match self.kernel.values.as_constant(operand) {
                // Adding its greatest number takes one off a word.
                Some(bits) if is_wide => Form::constant(signed(bits, width)).checked(),
                _ if is_wide && !has_exact_operands => self.modulo_width(operand),
                _ => None,
            }
            .unwrap_or_else(|| self.exactly(operand))
        };
        match operator {
            Operator::Add => operand(0, false).plus(&operand(1, false)),
            Operator::Sub => operand(0, false).minus(&operand(1, false)),
            Operator::Mul => operand(0, false).times(&operand(1, false)),
            Operator::Not => Form::constant(-1).minus(&operand(0, false)),
            Operator::Bits { low: 0 } => Some(operand(0, false)),
            Operator::Concat => {
                let scale = Form::constant(1i64.checked_shl(first_width)?).checked()?;
                operand(0, true).plus(&operand(1, true).times(&scale)?)
            }
            Operator::SignExtend => {
                let half = 1 << (first_width - 1);
                let narrow = self.modulo_width(operands[0]).unwrap_or_else(|| self.exactly(operands[0]));
                narrow.placed(first_width, -half, half - 1)
            }
            _ => None,
        }
    }
}
