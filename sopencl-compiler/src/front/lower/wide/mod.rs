//! Values of more than 64 bits, which the IR does not have.
//!
//! Such a *wide* value is a list of *limbs*, lowest first: IR values of 64 bits, of which the last may be shorter. It
//! has a [`Value`] of its own that no statement ever names, and the [`Builder`] turns each operator on it into
//! operators on limbs. So the rest of lowering is written once for every width. A wide array is one array for each
//! limb.
//!
//! The passes remove what a zero limb makes needless. But they would not find the short division or the signed product
//! in a long one, so a wide value remembers how it was extended.

mod arithmetic;
mod division;
mod floats;

use super::builder::Builder;
use crate::ir::{Memory, Operator, Value};
use std::collections::HashMap;

pub const LIMB_BITS: u32 = u64::BITS;

/// The wide values and arrays of a kernel. Their numbers start here, far above any that the IR reaches.
const FIRST_NUMBER: u32 = 1 << 31;

#[derive(Default)]
pub struct Wide {
    values: Vec<WideValue>,
    numbers: HashMap<Vec<Value>, Value>,
    memories: Vec<Vec<Memory>>,
}

#[derive(Clone)]
struct WideValue {
    limbs: Vec<Value>,
    /// The bits from here up are zero.
    significant: u32,
    /// The shorter value that it extends with its sign.
    extends: Option<Value>,
}

/// The lowest bit and the width of each limb.
pub fn limb_spans(width: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..width).step_by(LIMB_BITS as usize).map(move |low| (low, LIMB_BITS.min(width - low)))
}

pub fn is_wide(value: Value) -> bool {
    value.as_u32() >= FIRST_NUMBER
}

impl Builder {
    fn wide_value(&self, value: Value) -> Option<WideValue> {
        Some(self.wide.borrow().values[value.as_u32().checked_sub(FIRST_NUMBER)? as usize].clone())
    }

    /// A value that is not wide is its own limb.
    pub fn limbs(&self, value: Value) -> Vec<Value> {
        self.wide_value(value).map_or_else(|| vec![value], |wide| wide.limbs)
    }

    pub fn join(&self, limbs: impl IntoIterator<Item = Value>) -> Value {
        self.join_knowing(limbs.into_iter().collect(), u32::MAX, None)
    }

    fn join_knowing(&self, limbs: Vec<Value>, significant: u32, extends: Option<Value>) -> Value {
        if let [only] = limbs[..] {
            return only;
        }
        let top = limbs.iter().rposition(|&limb| self.as_constant(limb) != Some(0));
        let significant = top.map_or(0, |top| significant.min(top as u32 * LIMB_BITS + self.significant(limbs[top])));
        let Wide { values, numbers, .. } = &mut *self.wide.borrow_mut();
        *numbers.entry(limbs.clone()).or_insert_with(|| {
            values.push(WideValue { limbs, significant, extends });
            Value::from_u32(FIRST_NUMBER + values.len() as u32 - 1)
        })
    }

    /// The arrays that hold the limbs of a wide one.
    pub fn limb_memories(&self, memory: Memory) -> Option<Vec<Memory>> {
        Some(self.wide.borrow().memories[memory.as_u32().checked_sub(FIRST_NUMBER)? as usize].clone())
    }

    pub fn join_memories(&self, limbs: Vec<Memory>) -> Memory {
        if let [only] = limbs[..] {
            return only;
        }
        let memories = &mut self.wide.borrow_mut().memories;
        memories.push(limbs);
        Memory::from_u32(FIRST_NUMBER + memories.len() as u32 - 1)
    }

    /// The low `width` bits of `bits`.
    pub fn integer(&self, bits: u128, width: u32) -> Value {
        self.join(limb_spans(width).map(|(low, width)| self.constant(bits.unbounded_shr(low) as u64, width)))
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.limbs(value).into_iter().all(|limb| self.as_constant(limb).is_some())
    }

    /// The value, if it is a constant of at most 128 bits.
    pub fn as_integer(&self, value: Value) -> Option<u128> {
        let append = |high: u128, limb| Some(high.checked_mul(1 << LIMB_BITS)? | u128::from(self.as_constant(limb)?));
        self.limbs(value).into_iter().rev().try_fold(0, append)
    }

    /// How many low bits may be set.
    fn significant(&self, value: Value) -> u32 {
        match self.wide_value(value) {
            Some(wide) => wide.significant,
            None => self.as_constant(value).map_or(self.width(value), |bits| u64::BITS - bits.leading_zeros()),
        }
    }

    /// The shortest word that is known to be the same unsigned number.
    pub fn trim(&self, value: Value) -> Value {
        self.resize(value, self.significant(value).max(1))
    }

    /// The shortest word that is known to be the same signed number.
    fn trim_signed(&self, value: Value) -> Value {
        let mut bits = self.significant(value);
        if self.is_constant(value) {
            bits = bits.min(self.significant(self.not(value)));
        } else if let Some(shorter) = self.extended_from(value) {
            return self.trim_signed(shorter);
        }
        self.resize(value, self.width(value).min(bits + 1))
    }

    fn extended_from(&self, value: Value) -> Option<Value> {
        self.wide_value(value)?.extends
    }

    /// [`Builder::apply`], where an operand or the result is wide. A division by zero gives any value.
    pub fn apply_wide(&self, operator: Operator, operands: &[Value], width: u32) -> Value {
        use Operator::*;
        let a = operands[0];
        let b = operands[operands.len() - 1];
        let pairs = |a, b| self.limbs(a).into_iter().zip(self.limbs(b));
        let count = |operator, limb| self.apply(operator, &[limb], width);
        match operator {
            Not => self.join(self.limbs(a).into_iter().map(|limb| self.not(limb))),
            And => self.join(pairs(a, b).map(|(a, b)| self.and(a, b))),
            Or => self.join(pairs(a, b).map(|(a, b)| self.or(a, b))),
            Xor => self.join(pairs(a, b).map(|(a, b)| self.xor(a, b))),
            Select => self.join(pairs(operands[1], b).map(|(if_set, if_clear)| self.select(a, if_set, if_clear))),
            Equal => pairs(a, b).fold(self.bit(true), |all, (a, b)| self.and(all, self.equal(a, b))),
            Less | LessSigned => self.wide_less(a, b, operator == LessSigned),
            Add | Sub => self.wide_sum(a, b, operator == Sub),
            Mul | MulSigned => self.wide_product(a, b, width, operator == MulSigned),
            Div | DivSigned => self.wide_division(a, b, operator == DivSigned).0,
            Rem | RemSigned => self.wide_division(a, b, operator == RemSigned).1,
            ShiftLeft | ShiftRight | ShiftRightSigned => self.wide_shift(operator, a, b),
            Bits { low } => self.wide_bits(a, low.into(), width),
            SignExtend => self.wide_extension(a, width),
            Concat => self.wide_concat(a, b),
            ReverseBits => {
                let reversed = self.limbs(a).into_iter().map(|limb| self.op(ReverseBits, &[limb]));
                reversed.reduce(|high, low| self.concat(low, high)).unwrap_or(a)
            }
            CountOnes => {
                let add = |sum, limb| self.add(sum, count(CountOnes, limb));
                self.limbs(a).into_iter().fold(self.constant(0, width), add)
            }
            LeadingZeros => self.limbs(a).into_iter().fold(self.constant(0, width), |below, limb| {
                let all = self.add(below, self.like(below, self.width(limb).into()));
                self.select(self.equals(limb, 0), all, count(LeadingZeros, limb))
            }),
            IntToFloat { signed } => self.wide_to_float(a, width, signed),
            FloatToInt { signed } => self.float_to_wide(a, width, signed),
            _ => unreachable!("no float is wide"),
        }
    }

    pub fn wide_bits(&self, a: Value, low: u32, width: u32) -> Value {
        if let Some(shorter) = self.extended_from(a)
            && low < self.width(shorter)
            && low + width <= self.width(a)
        {
            return self.extend(self.bits(shorter, low, width.min(self.width(shorter) - low)), width, true);
        }
        let (limbs, significant) = (self.limbs(a), self.significant(a));
        let word = |(at, width): (u32, u32)| {
            let (index, offset) = (((low + at) / LIMB_BITS) as usize, (low + at) % LIMB_BITS);
            let first = LIMB_BITS - offset;
            match limbs.get(index + 1) {
                _ if low + at >= significant => self.constant(0, width),
                Some(&next) if first < width => {
                    self.concat(self.bits(limbs[index], offset, first), self.resize(next, width - first))
                }
                _ => self.bits(limbs[index], offset, width),
            }
        };
        self.join_knowing(limb_spans(width).map(word).collect(), significant.saturating_sub(low), None)
    }

    fn wide_extension(&self, a: Value, width: u32) -> Value {
        let own = self.width(a);
        let word = |(at, width): (u32, u32)| {
            let low = at.min(own - 1);
            self.extend(self.bits(a, low, width.min(own - low)), width, true)
        };
        let is_unsigned = self.significant(a) < own;
        if is_unsigned {
            return self.resize(a, width);
        }
        self.join_knowing(limb_spans(width).map(word).collect(), width, Some(a))
    }

    fn wide_concat(&self, low: Value, high: Value) -> Value {
        let (split, width) = (self.width(low), self.width(low) + self.width(high));
        if let Some(shorter) = self.extended_from(high) {
            return self.extend(self.concat(low, shorter), width, true);
        }
        let word = |(at, width): (u32, u32)| match split.saturating_sub(at) {
            0 => self.bits(high, at - split, width),
            first if first < width => self.concat(self.bits(low, at, first), self.resize(high, width - first)),
            _ => self.bits(low, at, width),
        };
        self.join_knowing(limb_spans(width).map(word).collect(), split + self.significant(high), None)
    }
}
