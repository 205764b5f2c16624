//! Decides whether linear constraints can hold together in whole numbers, by Fourier-Motzkin elimination.
//!
//! A variable is eliminated by adding each of its lower bounds to each of its upper ones. The constraints have no
//! solution if that ever gives `0 ≥ 1`. Each is divided by the common factor of its coefficients and rounded, which
//! finds most of the cases that have fractional solutions only.
//!
//! The invariant is that every row follows from the given ones. So "no solution" is always true, and a row may be
//! dropped at any time, as one is when it overflows. A product of values counts as a variable of its own.

use crate::analysis::Polynomial;
use crate::config::tuning::analysis::MOST_CONSTRAINTS;
use crate::ir::Value;
use std::collections::BTreeMap;

/// Polynomials in whole numbers, of values that are not negative.
#[derive(Clone, Default)]
pub struct System {
    pub at_least_zero: Vec<Polynomial>,
    pub zero: Vec<Polynomial>,
}

/// The coefficient of each variable, and then the constant.
type Row = Vec<i64>;

impl System {
    /// Whether it may have a solution in which `difference` is zero too.
    ///
    /// With `n` for a stride, `n × rows + rest` is zero only if both parts are, or if `rest` spans a whole row. That
    /// recovers the two dimensions of `a[i * n + j]` wherever `j` is known to be below `n`.
    pub fn may_be_zero(&self, difference: &Polynomial) -> bool {
        let strides = difference.products().flatten().map(|&stride| (stride, difference.divide(stride)));
        let linear = strides.filter(|(_, (_, rest))| rest.products().next().is_none());
        let Some((stride, (rows, rest))) = linear.min_by_key(|&(stride, _)| stride) else {
            return self.with([], [difference.clone()]).may_hold();
        };
        let spans_a_row = |sign: i64| {
            let rows = Polynomial::constant(-1, u64::BITS).plus(&rows, sign);
            let rest = Polynomial::constant(0, u64::BITS).plus(&rest, -sign);
            self.with([rows, rest.minus(&Polynomial::value(stride, u64::BITS))], []).may_hold()
        };
        self.with([], [rest.clone()]).may_be_zero(&rows) || spans_a_row(1) || spans_a_row(-1)
    }

    pub fn with<const M: usize, const N: usize>(&self, at_least_zero: [Polynomial; M], zero: [Polynomial; N]) -> Self {
        let mut more = self.clone();
        more.at_least_zero.extend(at_least_zero);
        more.zero.extend(zero);
        more
    }

    pub fn may_hold(&self) -> bool {
        let mut variables: BTreeMap<&[Value], usize> = BTreeMap::new();
        for (product, _) in self.at_least_zero.iter().chain(&self.zero).flat_map(Polynomial::terms) {
            if !product.is_empty() {
                let next = variables.len();
                variables.entry(product).or_insert(next);
            }
        }
        let count = variables.len();
        let row = |form: &Polynomial| {
            let mut row = vec![0; count + 1];
            form.terms().for_each(|(product, factor)| row[variables.get(product).map_or(count, |&at| at)] = factor);
            row
        };
        let is_not_negative = |variable| (0..=count).map(|at| i64::from(at == variable)).collect();
        let bounds = self.at_least_zero.iter().map(row).chain((0..count).map(is_not_negative)).collect();
        substitute(self.zero.iter().map(row).collect(), bounds).and_then(eliminate).is_some()
    }
}

/// Turns `equations` into `bounds`. Gives nothing if they have no solution.
fn substitute(mut equations: Vec<Row>, mut bounds: Vec<Row>) -> Option<Vec<Row>> {
    while let Some(mut equation) = equations.pop() {
        let (&constant, coefficients) = equation.split_last()?;
        match common_factor(coefficients) {
            0 => (constant == 0).then_some(())?,
            factor if constant % factor != 0 => return None,
            factor => equation.iter_mut().for_each(|number| *number /= factor),
        }
        let Some(pivot) = equation[..equation.len() - 1].iter().position(|number| number.abs() == 1) else {
            bounds.extend(sum(&equation, -1, &equation, 0));
            bounds.push(equation);
            continue;
        };
        let without = |row: &Row| sum(row, 1, &equation, row[pivot].checked_mul(-equation[pivot])?);
        equations = equations.iter().filter_map(without).collect();
        bounds = bounds.iter().filter_map(without).collect();
    }
    Some(bounds)
}

/// Gives nothing if `bounds` have no solution.
fn eliminate(mut bounds: Vec<Row>) -> Option<()> {
    loop {
        bounds = tightest(bounds)?;
        let variables = 0..bounds.first().map_or(0, |row| row.len() - 1);
        let cost = |variable: usize| {
            let [lower, upper] = [1, -1].map(|sign| bounds.iter().filter(move |row| row[variable].signum() == sign));
            // Nothing of the whole numbers is lost where one side has only unit coefficients.
            let is_exact = [lower.clone(), upper.clone()].iter_mut().any(|it| it.all(|row| row[variable].abs() == 1));
            let (lower, upper) = (lower.count(), upper.count());
            (lower + upper > 0 && lower * upper <= MOST_CONSTRAINTS).then_some((!is_exact, lower * upper, variable))
        };
        let Some((.., variable)) = variables.filter_map(cost).min().filter(|_| bounds.len() <= MOST_CONSTRAINTS) else {
            return Some(());
        };
        let (others, own): (Vec<Row>, Vec<Row>) = bounds.into_iter().partition(|row| row[variable] == 0);
        let (lower, upper): (Vec<Row>, Vec<Row>) = own.into_iter().partition(|row| row[variable] > 0);
        bounds = others;
        for low in &lower {
            bounds.extend(upper.iter().filter_map(|high| sum(low, -high[variable], high, low[variable])));
        }
    }
}

/// Rounds each bound, and keeps the tightest of those that are parallel. Gives nothing if one is false.
fn tightest(bounds: Vec<Row>) -> Option<Vec<Row>> {
    let mut constants: BTreeMap<Row, i64> = BTreeMap::new();
    for mut row in bounds {
        let constant = row.pop()?;
        let factor = common_factor(&row);
        if factor == 0 {
            (constant >= 0).then_some(())?;
            continue;
        }
        row.iter_mut().for_each(|number| *number /= factor);
        let least = constants.entry(row).or_insert(i64::MAX);
        *least = constant.div_euclid(factor).min(*least);
    }
    Some(constants.into_iter().map(|(row, constant)| [row, vec![constant]].concat()).collect())
}

/// Nothing if it overflows. No number is the least one, so that each can be negated.
fn sum(a: &Row, a_factor: i64, b: &Row, b_factor: i64) -> Option<Row> {
    let number = |(a, b): (&i64, &i64)| a.checked_mul(a_factor)?.checked_add(b.checked_mul(b_factor)?);
    a.iter().zip(b).map(|pair| number(pair).filter(|&number| number != i64::MIN)).collect()
}

fn common_factor(numbers: &[i64]) -> i64 {
    fn of_two(a: i64, b: i64) -> i64 {
        if b == 0 { a.abs() } else { of_two(b, a % b) }
    }
    numbers.iter().copied().fold(0, of_two)
}

#[cfg(test)]
mod tests {
    use super::*;
    use cranelift_entity::EntityRef;

    fn linear(constant: i64, factors: &[i64]) -> Polynomial {
        let term = |sum: Polynomial, (at, &factor)| sum.plus(&Polynomial::value(Value::new(at), 64), factor);
        factors.iter().enumerate().fold(Polynomial::constant(constant, 64), term)
    }

    /// Small systems are searched exhaustively. None with a solution may be refused, and most others are.
    #[test]
    fn no_solution_is_missed() {
        let mut state = 1u64;
        let mut number = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as i64 % 9 - 4
        };
        let (mut empty, mut refused) = (0, 0);
        for _ in 0..2000 {
            let rows: Vec<[i64; 4]> = (0..4).map(|_| [(); 4].map(|()| number())).collect();
            let mut forms: Vec<Polynomial> = rows.iter().map(|row| linear(row[3], &row[..3])).collect();
            let zero = vec![forms.remove(0)];
            forms.extend([[-1, 0, 0], [0, -1, 0], [0, 0, -1]].map(|factors| linear(5, &factors)));
            let solves = |point: i64| {
                let at =
                    |row: &[i64; 4]| row[0] * (point % 6) + row[1] * (point / 6 % 6) + row[2] * (point / 36) + row[3];
                at(&rows[0]) == 0 && rows[1..].iter().all(|row| at(row) >= 0)
            };
            let may_hold = System { at_least_zero: forms, zero }.may_hold();
            if (0..216).any(solves) {
                assert!(may_hold, "{rows:?}");
            } else {
                empty += 1;
                refused += u32::from(!may_hold);
            }
        }
        assert!(refused * 10 > empty * 9, "{refused} of {empty}");
    }
}
