//! The lowest layer of [`Patterns`](super::Patterns): values as sums of other values.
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
//!
//! A narrow value that may wrap still has a form for its own bits. That is enough where a factor shifts the rest out:
//! `narrow` leaves only 30 bits of the sum in `4 * (i + n)`.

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
    pub fn constant(constant: u64, bits: u32) -> Self {
        Self { terms: Vec::new(), constant: signed(constant, bits) as u64, bits }
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: Self, factor: u64) -> Self {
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
    /// For narrow values with no such form, one that holds modulo two to their width.
    wrapped: SecondaryMap<Value, Option<Affine>>,
}

impl<'k> Affines<'k> {
    /// The forms see through all arithmetic of `bits` or more. Their coefficients are extended with their sign.
    pub fn modulo(bits: u32, kernel: &'k Kernel, ranges: &Ranges) -> Self {
        let mut affines =
            Self { values: &kernel.values, bits, sums: SecondaryMap::new(), wrapped: SecondaryMap::new() };
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind {
                let width = kernel.values.width(*result);
                let form = |needed| {
                    let sum = affines.apply(*operator, operands, width, needed, ranges);
                    sum.filter(|sum| sum.terms.len() <= MOST_AFFINE_TERMS)
                };
                match form(bits) {
                    None if width < bits => affines.wrapped[*result] = form(width),
                    sum => affines.sums[*result] = sum,
                }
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

    /// A form that is right only in its `needed` low bits.
    pub fn low_bits(&self, value: Value, needed: u32) -> Affine {
        self.wrapped[value].clone().filter(|_| self.values.width(value) >= needed).unwrap_or_else(|| self.get(value))
    }

    fn constant(&self, constant: u64) -> Affine {
        Affine::constant(constant, self.bits)
    }

    /// A form of the result that is right in its `needed` low bits.
    fn apply(
        &self,
        operator: Operator,
        operands: &[Value],
        width: u32,
        needed: u32,
        ranges: &Ranges,
    ) -> Option<Affine> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let (left, right) = (ranges.get(a), ranges.get(b));
        let sum = |terms: &[(Value, u64)]| {
            terms.iter().fold(self.constant(0), |sum, &(value, factor)| {
                sum.plus(self.low_bits(value, needed.saturating_sub(factor.trailing_zeros())), factor)
            })
        };
        match operator {
            Operator::Add => {
                let lost = if width >= needed { 0 } else { left.lost_in_sum(right, width)? as u64 };
                Some(sum(&[(a, 1), (b, 1)]).plus(self.constant(lost), u64::MAX))
            }
            Operator::Sub if width >= needed || left.min >= right.max => Some(sum(&[(a, 1), (b, u64::MAX)])),
            Operator::Mul if width >= needed || left.max.saturating_mul(right.max) <= mask(width) => {
                Some(sum(&[(a, self.values.as_constant(b)?)]))
            }
            Operator::MulSigned if width.min(self.values.width(a)) >= needed => {
                Some(sum(&[(a, signed(self.values.as_constant(b)?, self.values.width(b)) as u64)]))
            }
            Operator::SignExtend if self.values.width(a) >= needed => Some(sum(&[(a, 1)])),
            Operator::Bits { low: 0 } if width >= needed || left.max <= mask(width) => Some(sum(&[(a, 1)])),
            Operator::Concat => Some(sum(&[(a, 1), (b, 1 << self.values.width(a))])),
            _ => None,
        }
    }
}
