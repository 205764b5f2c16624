//! Sums of products of values: the form of an index whose strides are known only at the launch.

use super::{Range, Ranges};
use crate::config::tuning::analysis::{MOST_AFFINE_TERMS, MOST_FACTORS};
use crate::ir::Value;
use hdl_lib::signed;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// A sum of terms in wrapping arithmetic. Each term is a constant times a product of values, which count as unsigned.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial {
    /// Each product, sorted, with its coefficient, which is not zero. The empty product has the constant.
    terms: BTreeMap<Vec<Value>, i64>,
    /// It holds modulo two to this power.
    pub bits: u32,
}

impl Polynomial {
    pub fn constant(constant: i64, bits: u32) -> Self {
        Self::sum([(Vec::new(), constant)], bits)
    }

    pub fn value(value: Value, bits: u32) -> Self {
        Self::sum([(vec![value], 1)], bits)
    }

    pub(super) fn sum(terms: impl IntoIterator<Item = (Vec<Value>, i64)>, bits: u32) -> Self {
        let mut sum: BTreeMap<Vec<Value>, i64> = BTreeMap::new();
        for (product, coefficient) in terms {
            let total = sum.entry(product).or_default();
            *total = signed(total.wrapping_add(coefficient) as u64, bits);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self { terms: sum, bits }
    }

    /// Each product with its coefficient, the constant first.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = (&[Value], i64)> {
        self.terms.iter().map(|(product, &coefficient)| (&product[..], coefficient))
    }

    /// The values in its products, some of them more than once.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.terms.keys().flatten().copied()
    }

    /// The products of two values or more.
    pub fn products(&self) -> impl Iterator<Item = &[Value]> {
        self.terms().map(|(product, _)| product).filter(|product| product.len() > 1)
    }

    /// What it can be in whole numbers, with its coefficients signed. A bound far beyond 2⁶⁴ stands for no bound.
    pub fn bounds(&self, ranges: &Ranges) -> RangeInclusive<i128> {
        const FAR: i128 = 1 << 100;
        let (mut least, mut most) = (0, 0);
        for (product, coefficient) in self.terms() {
            let term = |end: fn(Range) -> u64| {
                let factors = product.iter().map(|&value| i128::from(end(ranges.get(value))));
                factors.fold(coefficient.into(), i128::saturating_mul)
            };
            let (near, far) = (term(|range| range.min), term(|range| range.max));
            // A term with no bound outweighs all that the others could add on the other side.
            least += if near.min(far) < -FAR { -FAR << 10 } else { near.min(far).min(FAR) };
            most += if near.max(far) > FAR { FAR << 10 } else { near.max(far).max(-FAR) };
        }
        least..=most
    }

    pub fn constant_term(&self) -> i64 {
        self.terms.get(&[][..]).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.values().next().is_none().then(|| self.constant_term())
    }

    /// What is left without the constant. Two forms that agree in this lie a constant apart.
    pub fn base(&self) -> Self {
        Self::sum(self.scaled_terms(1).filter(|(product, _)| !product.is_empty()), self.bits)
    }

    /// `other - self`, if that is a constant.
    pub fn distance_to(&self, other: &Self) -> Option<i64> {
        let [own, others] = [self, other].map(|form| form.terms().filter(|(product, _)| !product.is_empty()));
        own.eq(others).then(|| signed(other.constant_term().wrapping_sub(self.constant_term()) as u64, self.bits))
    }

    /// Whether it is worth keeping. Without a limit, a chain of products would grow exponentially.
    pub fn is_small(&self) -> bool {
        self.terms.len() <= MOST_AFFINE_TERMS && self.terms.keys().all(|product| product.len() <= MOST_FACTORS)
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    /// `self + other * factor`, modulo the same power as `self`.
    pub fn plus(&self, other: &Self, factor: i64) -> Self {
        Self::sum(self.scaled_terms(1).chain(other.scaled_terms(factor)), self.bits)
    }

    pub(super) fn scaled_terms(&self, factor: i64) -> impl Iterator<Item = (Vec<Value>, i64)> {
        self.terms().map(move |(product, coefficient)| (product.to_vec(), coefficient.wrapping_mul(factor)))
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(other, -1)
    }

    pub fn times(&self, other: &Self) -> Self {
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        let products = pairs.map(|((left, a), (right, b))| {
            let mut product = [left, right].concat();
            product.sort_unstable();
            (product, a.wrapping_mul(b))
        });
        Self::sum(products, self.bits)
    }

    /// The `(quotient, rest)` for which it is `quotient * value + rest`, and no term of the rest has `value`.
    pub fn divide(&self, value: Value) -> (Self, Self) {
        let (mut with, mut without) = (Vec::new(), Vec::new());
        for (mut product, coefficient) in self.scaled_terms(1) {
            let at = product.iter().position(|&factor| factor == value);
            let part = if at.map(|at| product.remove(at)).is_some() { &mut with } else { &mut without };
            part.push((product, coefficient));
        }
        (Self::sum(with, self.bits), Self::sum(without, self.bits))
    }

    /// The `(coefficient, rest)` for which it is `coefficient * value + rest`, unless a term has `value` twice.
    pub fn split(&self, value: Value) -> Option<(Self, Self)> {
        Some(self.divide(value)).filter(|(coefficient, _)| coefficient.values().all(|factor| factor != value))
    }
}
