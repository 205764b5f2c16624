//! Turns `index < limit`, for every point of a box of counters, into inequalities at two corners of the box.
//!
//! Take the index's polynomial in whole numbers. If it is linear in each counter and ranges show the sign of each
//! stride, it is least at one corner and greatest at another. The claim is that `0 <= least` and `greatest < limit`.
//!
//! The real index wraps: it equals the polynomial only modulo some M. If the claim holds, nothing wrapped, and every
//! check passes. The converse needs care, as an index far out of range may wrap back into it. So ranges must show that
//! no single step is longer than M − limit, and that the first index lies in `limit − M..M`. Now go step by step from
//! the first point to the corner that fails. The first point outside `0..limit` is still inside `limit − M..M`, where
//! nothing wraps into range. So its check fails.

use super::saturating;
use crate::analysis::{Patterns, Polynomial, Ranges};
use crate::ir::{Counter, Value, Values};

/// No coefficient may be larger, so that the product of two, or a sum of such products, is exact in 64 bits.
const LARGEST_COEFFICIENT: u64 = 1 << 24;

pub struct Corners<'a> {
    pub values: &'a Values,
    pub ranges: &'a Ranges,
    pub patterns: &'a Patterns<'a>,
}

impl Corners<'_> {
    /// The forms that `index` has. The second sees through arithmetic of 32 bits, which wraps sooner.
    pub fn forms(&self, index: Value) -> impl Iterator<Item = Polynomial> {
        let fits_a_word = self.ranges.get(index).bits() <= u32::BITS;
        [self.patterns.exact(index)].into_iter().chain(fits_a_word.then(|| self.patterns.low_word(index)))
    }

    /// The *slacks* of `form < limit`: none is negative exactly if it holds throughout `counters`. In a slack, a
    /// counter stands for its last index. Those that cannot be negative are left out.
    pub fn slacks(&self, form: &Polynomial, limit: Value, counters: &[Counter]) -> Option<Vec<Polynomial>> {
        let modulus = 1i128 << form.bits;
        let longest_step = modulus - i128::from(self.ranges.get(limit).max);
        let index = modest(Polynomial::constant(0, u64::BITS).plus(form, 1))?;
        let [mut first, mut least, mut greatest] = [(); 3].map(|()| index.clone());
        for counter in counters {
            let (stride, _) = index.split(counter.index)?;
            let strides = stride.bounds(self.ranges);
            let longest = strides.start().saturating_abs().max(*strides.end());
            if longest.saturating_mul(self.ranges.get(counter.step).max.into()) > longest_step {
                return None;
            }
            let rises = *strides.start() >= 0;
            if !rises && *strides.end() > 0 {
                return None;
            }
            first = self.at_end(&first, counter, false)?;
            least = self.at_end(&least, counter, !rises)?;
            greatest = self.at_end(&greatest, counter, rises)?;
        }
        let firsts = first.bounds(self.ranges);
        if *firsts.start() < -longest_step || *firsts.end() >= modulus {
            return None;
        }
        let room = self.whole(limit).minus(&greatest).minus(&Polynomial::constant(1, u64::BITS));
        let slacks = [least, room].into_iter().filter(|slack| !self.is_never_negative(slack));
        slacks.map(|slack| modest(slack).filter(|slack| saturating::is_exact(slack, self.ranges))).collect()
    }

    pub fn is_never_negative(&self, slack: &Polynomial) -> bool {
        *slack.bounds(self.ranges).start() >= 0
    }

    /// `form` in the first or the last iteration of `counter`.
    fn at_end(&self, form: &Polynomial, counter: &Counter, is_last: bool) -> Option<Polynomial> {
        let (stride, rest) = form.split(counter.index)?;
        if stride.is_zero() {
            return Some(rest);
        }
        let step = self.values.as_constant(counter.step);
        let index = match self.values.trips(counter.bounds()) {
            _ if !is_last => self.whole(counter.start),
            Some(trips) => {
                let distance = i64::try_from(trips.saturating_sub(1) * step?).ok()?;
                modest(self.whole(counter.start))?.plus(&modest(Polynomial::constant(distance, u64::BITS))?, 1)
            }
            // The end often cancels against the limit. A product is better off with the last index as one factor.
            None if step == Some(1) && stride.as_constant().is_some() => {
                self.whole(counter.end).minus(&Polynomial::constant(1, u64::BITS))
            }
            None => return step?.is_power_of_two().then(|| form.clone()),
        };
        modest(rest.plus(&stride.times(&modest(index)?), 1))
    }

    /// `value` in whole numbers: its linear form if that cannot wrap, and otherwise the value itself.
    fn whole(&self, value: Value) -> Polynomial {
        let is_whole = |form: &Polynomial| {
            let bounds = form.bounds(self.ranges);
            form.products().next().is_none() && *bounds.start() >= 0 && *bounds.end() <= i128::from(u64::MAX)
        };
        modest(self.patterns.exact(value)).filter(is_whole).unwrap_or_else(|| Polynomial::value(value, u64::BITS))
    }
}

/// `form`, if it is small enough to stand for whole numbers.
fn modest(form: Polynomial) -> Option<Polynomial> {
    let is_modest = form.terms().all(|(_, coefficient)| coefficient.unsigned_abs() <= LARGEST_COEFFICIENT);
    (is_modest && form.is_small()).then_some(form)
}
