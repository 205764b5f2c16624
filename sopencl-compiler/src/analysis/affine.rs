//! Values as sums of other values, which is how indices are compared.
//!
//! To merge or reorder accesses, a pass must know that `x[4 * (i + 1)]` lies three words after `x[4 * i + 1]`. So each
//! value gets an *affine form*: a constant plus multiples of other values, its *terms*. Here the forms are `4i + 4` and
//! `4i + 1`. Forms with the same terms differ by a constant.
//!
//! The invariant is that a value, read as unsigned, equals its form modulo 2^[`Affine::bits`], on every path. A term
//! stands for what that value is at the moment, so forms from two iterations of a loop cannot simply be subtracted.
//!
//! The danger is wrapping: in 8 bits, `i + 1` is not one more than `i` if `i` is 255. An operation at least as wide as
//! the modulus can only lose multiples of the modulus, which changes nothing. A narrower one is looked into only if the
//! ranges of its operands show how much it loses. Any other value is its own only term, which is always true. Operands
//! are defined before their users, and carried values are not looked into, so one walk finds every form.

use super::Ranges;
use crate::config::tuning::analysis::MOST_AFFINE_TERMS;
use crate::ir::{Expr, Kernel, Operator, StmtKind, Value, Values, walk};
use cranelift_entity::SecondaryMap;
use hdl_lib::{mask, signed};

/// `constant` plus each value times its coefficient, in wrapping arithmetic. Values count as unsigned.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Affine {
    /// Each value with its coefficient, sorted by value. No coefficient is zero.
    pub terms: Vec<(Value, u64)>,
    pub constant: u64,
    /// It holds modulo two to this power.
    pub bits: u32,
}

impl Affine {
    pub(super) fn constant(constant: u64, bits: u32) -> Self {
        Self { terms: Vec::new(), constant: signed(constant, bits) as u64, bits }
    }

    /// `other - self`, if that is a constant.
    pub fn distance_to(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| signed(other.constant.wrapping_sub(self.constant), self.bits))
    }

    pub fn coefficient(&self, value: Value) -> i64 {
        self.terms.iter().find(|&&(term, _)| term == value).map_or(0, |&(_, coefficient)| coefficient as i64)
    }

    /// `self + other * factor`.
    pub(super) fn plus(mut self, other: Self, factor: u64) -> Self {
        for (value, coefficient) in other.terms {
            let added = coefficient.wrapping_mul(factor);
            match self.terms.binary_search_by_key(&value, |&(term, _)| term) {
                Ok(position) => self.terms[position].1 = self.terms[position].1.wrapping_add(added),
                Err(position) => self.terms.insert(position, (value, added)),
            }
        }
        self.terms.retain_mut(|(_, coefficient)| {
            *coefficient = signed(*coefficient, self.bits) as u64;
            *coefficient != 0
        });
        self.constant = signed(self.constant.wrapping_add(other.constant.wrapping_mul(factor)), self.bits) as u64;
        self
    }
}

/// The affine form of every value. Narrow arithmetic is seen through only where it is known how it wraps.
pub struct Affines<'k> {
    values: &'k Values,
    /// Forms hold modulo two to this power.
    bits: u32,
    sums: SecondaryMap<Value, Option<Affine>>,
}

impl<'k> Affines<'k> {
    /// Forms that hold modulo two to the 64.
    pub fn of(kernel: &'k Kernel, ranges: &Ranges) -> Self {
        Self::modulo(64, kernel, ranges)
    }

    /// Forms that hold only modulo two to the 32, and so see through all arithmetic of 32 bits or more. Their
    /// coefficients and distances are extended with their sign.
    pub fn low_words(kernel: &'k Kernel, ranges: &Ranges) -> Self {
        Self::modulo(32, kernel, ranges)
    }

    fn modulo(bits: u32, kernel: &'k Kernel, ranges: &Ranges) -> Self {
        let mut affines = Self { values: &kernel.values, bits, sums: SecondaryMap::new() };
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind {
                let sum = affines.apply(*operator, operands, kernel.values.width(*result), ranges);
                affines.sums[*result] = sum.filter(|sum| sum.terms.len() <= MOST_AFFINE_TERMS);
            }
        });
        affines
    }

    pub fn get(&self, value: Value) -> Affine {
        match (&self.sums[value], self.values.as_constant(value)) {
            (Some(sum), _) => sum.clone(),
            (None, Some(constant)) => self.constant(constant),
            (None, None) => Affine { terms: vec![(value, 1)], ..self.constant(0) },
        }
    }

    fn constant(&self, constant: u64) -> Affine {
        Affine::constant(constant, self.bits)
    }

    fn apply(&self, operator: Operator, operands: &[Value], width: u32, ranges: &Ranges) -> Option<Affine> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let (left, right) = (ranges.get(a), ranges.get(b));
        match operator {
            Operator::Add => {
                let lost = if width >= self.bits { 0 } else { left.lost_in_sum(right, width)? as u64 };
                Some(self.get(a).plus(self.get(b), 1).plus(self.constant(lost), u64::MAX))
            }
            Operator::Sub if width >= self.bits || left.min >= right.max => {
                Some(self.get(a).plus(self.get(b), u64::MAX))
            }
            Operator::Mul if width >= self.bits || left.max.saturating_mul(right.max) <= mask(width) => {
                Some(self.constant(0).plus(self.get(a), self.values.as_constant(b)?))
            }
            Operator::MulSigned if width.min(self.values.width(a)) >= self.bits => {
                let factor = signed(self.values.as_constant(b)?, self.values.width(b));
                Some(self.constant(0).plus(self.get(a), factor as u64))
            }
            Operator::SignExtend if self.values.width(a) >= self.bits => Some(self.get(a)),
            Operator::Bits { low: 0 } if width >= self.bits || left.max <= mask(width) => Some(self.get(a)),
            Operator::Concat => Some(self.get(a).plus(self.get(b), 1 << self.values.width(a))),
            _ => None,
        }
    }
}
