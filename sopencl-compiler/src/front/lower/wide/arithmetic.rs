//! Sums, products, shifts and comparisons of wide values.

use super::{Builder, LIMB_BITS};
use crate::config::tuning::front::FACTOR_DIGIT_BITS;
use crate::ir::{Operator, Value};

impl Builder {
    pub(super) fn wide_less(&self, a: Value, b: Value, signed: bool) -> Value {
        let top = self.limbs(a).len() - 1;
        let pairs = self.limbs(a).into_iter().zip(self.limbs(b)).enumerate();
        pairs.fold(self.bit(false), |below, (position, (a, b))| {
            self.or(self.less(a, b, signed && position == top), self.and(self.equal(a, b), below))
        })
    }

    pub(super) fn wide_sum(&self, a: Value, b: Value, subtract: bool) -> Value {
        let width = self.width(a);
        let operator = if subtract { Operator::Sub } else { Operator::Add };
        let unsigned = self.significant(a).max(self.significant(b)) + 1;
        let signed = self.width(self.trim_signed(a)).max(self.width(self.trim_signed(b))) + 1;
        if unsigned.min(signed) < width {
            let short = unsigned.min(signed);
            let exact = self.op(operator, &[self.resize(a, short), self.resize(b, short)]);
            return self.extend(exact, width, subtract || signed < unsigned);
        }
        let combine = |a, b| if subtract { self.sub(a, b) } else { self.add(a, b) };
        let mut carry = self.bit(false);
        self.join(self.limbs(a).into_iter().zip(self.limbs(b)).map(|(a, b)| {
            let result = combine(combine(a, b), self.resize(carry, self.width(a)));
            // The top bits tell the carry, or the borrow, so it needs no comparator.
            let [a, b, top] = [a, b, result].map(|word| self.sign(word));
            let (a, top) = if subtract { (self.not(a), top) } else { (a, self.not(top)) };
            carry = self.or(self.and(a, b), self.and(self.or(a, b), top));
            result
        }))
    }

    /// The low `width` bits of the product.
    pub(super) fn wide_product(&self, a: Value, b: Value, width: u32, signed: bool) -> Value {
        let [a, b] = [a, b].map(|factor| self.extend(factor, width, signed));
        let is_shorter_signed = |factor| self.width(self.trim_signed(factor)) < self.significant(factor);
        if !is_shorter_signed(a) && !is_shorter_signed(b) {
            return self.unsigned_product(a, b, width);
        }
        let [a, b] = [a, b].map(|factor| self.trim_signed(factor));
        let exact = width.min(self.width(a) + self.width(b));
        if exact <= LIMB_BITS {
            return self.extend(self.apply(Operator::MulSigned, &[a, b], exact), width, true);
        }
        // A sign bit weighs `-2^(n-1)`, so the unsigned product is too large by the other factor times `2^n`.
        let correct = |product, (this, other)| {
            let low = self.width(this);
            if low >= exact {
                return product;
            }
            let excess = self.resize(self.select(self.sign(this), other, self.like(other, 0)), exact - low);
            self.concat(self.resize(product, low), self.sub(self.bits(product, low, exact - low), excess))
        };
        self.extend([(a, b), (b, a)].into_iter().fold(self.unsigned_product(a, b, exact), correct), width, true)
    }

    /// Splits a factor until the products fit a limb.
    fn unsigned_product(&self, a: Value, b: Value, width: u32) -> Value {
        if self.significant(a) == 0 || self.significant(b) == 0 {
            return self.constant(0, width);
        }
        let [a, b] = [a, b].map(|factor| self.resize(factor, self.significant(factor).min(width)));
        let (short, long) = if self.width(a) <= self.width(b) { (a, b) } else { (b, a) };
        let exact = width.min(self.width(a) + self.width(b));
        if exact <= LIMB_BITS {
            return self.resize(self.apply(Operator::Mul, &[a, b], exact), width);
        }
        let (split, other, at) = match self.width(short).div_ceil(FACTOR_DIGIT_BITS) {
            1 => (long, short, LIMB_BITS - FACTOR_DIGIT_BITS),
            digits => (short, long, digits / 2 * FACTOR_DIGIT_BITS),
        };
        let low = self.unsigned_product(self.resize(split, at), other, exact);
        let high = self.unsigned_product(self.bits(split, at, self.width(split) - at), other, exact - at);
        self.resize(self.concat(self.resize(low, at), self.add(self.bits(low, at, exact - at), high)), width)
    }

    /// A barrel shifter: each bit of the distance chooses between a constant shift and none.
    pub(super) fn wide_shift(&self, operator: Operator, a: Value, distance: Value) -> Value {
        if let Some(distance) = self.as_constant(distance) {
            return self.shift_by(operator, a, distance);
        }
        let levels = hdl_lib::bits_for(u64::from(self.width(a)) - 1).min(self.width(distance));
        let level = |word, bit| self.select(self.bits(distance, bit, 1), self.shift_by(operator, word, 1 << bit), word);
        let shifted = (0..levels).fold(a, level);
        match self.width(distance) - levels {
            0 => shifted,
            rest => {
                let is_beyond = self.is_nonzero(self.bits(distance, levels, rest));
                self.select(is_beyond, self.shift_by(operator, a, u64::MAX), shifted)
            }
        }
    }

    fn shift_by(&self, operator: Operator, a: Value, distance: u64) -> Value {
        let width = self.width(a);
        let distance = distance.min(width.into()) as u32;
        match operator {
            _ if distance == 0 => a,
            Operator::ShiftRightSigned => {
                let distance = distance.min(width - 1);
                self.extend(self.bits(a, distance, width - distance), width, true)
            }
            _ if distance == width => self.like(a, 0),
            Operator::ShiftRight => self.bits(a, distance, width),
            _ => self.concat(self.constant(0, distance), self.resize(a, width - distance)),
        }
    }
}
