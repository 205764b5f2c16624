//! The operators on the host's CPU: the reference for functional units, constant folding and the IR interpreter.

use super::{Atomic, Format, Operator, Rounding};
use crate::{mask, signed};

/// A value of `width` bits; the bits above are clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Word {
    pub bits: u64,
    pub width: u32,
}

impl Word {
    fn signed(self) -> i64 {
        signed(self.bits, self.width)
    }

    /// Exact for every format.
    fn float(self) -> f64 {
        Format::of_width(self.width).decode(self.bits)
    }
}

/// Rounds to the format of `width`. Rounding twice is harmless for `+ - * /` and `sqrt`, as 53 ≥ 2 × 24 + 2.
fn float(value: f64, width: u32) -> u64 {
    Format::of_width(width).encode(value)
}

impl Operator {
    /// The result, `width` bits wide.
    pub fn evaluate(self, operands: &[Word], width: u32) -> u64 {
        let a = operands[0];
        let b = operands.get(1).copied().unwrap_or(a);
        let distance = b.bits.min(64) as u32;
        let bits = match self {
            Self::Not => !a.bits,
            Self::And => a.bits & b.bits,
            Self::Or => a.bits | b.bits,
            Self::Xor => a.bits ^ b.bits,
            Self::Add => a.bits.wrapping_add(b.bits),
            Self::Sub => a.bits.wrapping_sub(b.bits),
            Self::Mul => a.bits.wrapping_mul(b.bits),
            Self::MulSigned => a.signed().wrapping_mul(b.signed()) as u64,
            Self::Div => a.bits.checked_div(b.bits).unwrap_or(u64::MAX),
            Self::Rem => a.bits.checked_rem(b.bits).unwrap_or(a.bits),
            Self::DivSigned if b.bits == 0 => (if a.signed() < 0 { 1 } else { -1i64 }) as u64,
            Self::DivSigned => a.signed().wrapping_div(b.signed()) as u64,
            Self::RemSigned if b.bits == 0 => a.bits,
            Self::RemSigned => a.signed().wrapping_rem(b.signed()) as u64,
            Self::ShiftLeft => a.bits.unbounded_shl(distance),
            Self::ShiftRight => a.bits.unbounded_shr(distance),
            Self::ShiftRightSigned => a.signed().unbounded_shr(distance) as u64,
            Self::Equal => u64::from(a.bits == b.bits),
            Self::Less => u64::from(a.bits < b.bits),
            Self::LessSigned => u64::from(a.signed() < b.signed()),
            Self::Select => operands[if a.bits != 0 { 1 } else { 2 }].bits,
            Self::Bits { low } => a.bits.unbounded_shr(low.into()),
            Self::SignExtend => a.signed() as u64,
            Self::Concat => a.bits | b.bits << a.width,
            Self::ReverseBits => a.bits.reverse_bits() >> (64 - a.width),
            Self::CountOnes => a.bits.count_ones().into(),
            Self::LeadingZeros => (a.bits.leading_zeros() - (64 - a.width)).into(),

            Self::FloatAdd => float(a.float() + b.float(), width),
            Self::FloatAddMagnitudes => float(a.float().abs() + b.float().abs(), width),
            Self::FloatSub => float(a.float() - b.float(), width),
            Self::FloatMul => float(a.float() * b.float(), width),
            Self::FloatDiv => float(a.float() / b.float(), width),
            Self::FloatSqrt => float(a.float().sqrt(), width),
            Self::FloatMulAdd if width == 32 => {
                float((a.float() as f32).mul_add(b.float() as f32, operands[2].float() as f32).into(), width)
            }
            Self::FloatMulAdd => float(a.float().mul_add(b.float(), operands[2].float()), width),
            Self::FloatRound(rounding) => float(rounding.apply(a.float()), width),
            Self::FloatEqual => u64::from(a.float() == b.float()),
            Self::FloatLess => u64::from(a.float() < b.float()),
            Self::FloatLessEqual => u64::from(a.float() <= b.float()),
            Self::FloatMin | Self::FloatMax => {
                let (a, b) = (a.float(), b.float());
                let take_a = b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt() == (self == Self::FloatMin);
                float(if take_a { a } else { b }, width)
            }
            Self::FloatConvert => float(a.float(), width),
            Self::FloatToInt { signed: false } => (a.float() as u64).min(mask(width)),
            Self::FloatToInt { signed: true } => {
                let largest = mask(width - 1) as i64;
                (a.float() as i64).clamp(!largest, largest) as u64
            }
            Self::IntToFloat { signed } => {
                let whole = if signed { i128::from(a.signed()) } else { i128::from(a.bits) };
                if width == 32 { (whole as f32).to_bits().into() } else { (whole as f64).to_bits() }
            }
        };
        bits & mask(width)
    }
}

impl Rounding {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Floor => value.floor(),
            Self::Ceil => value.ceil(),
            Self::Trunc => value.trunc(),
            Self::Round => value.round(),
            Self::TiesEven => value.round_ties_even(),
        }
    }
}

impl Atomic {
    pub fn operand_count(self) -> u32 {
        if self == Self::CompareExchange { 2 } else { 1 }
    }

    /// The word that replaces `old`.
    pub fn evaluate(self, old: u64, operands: &[u64], width: u32) -> u64 {
        let operand = operands[0];
        let is_below =
            |is_signed: bool| if is_signed { signed(operand, width) < signed(old, width) } else { operand < old };
        let choose = |replace: bool, new: u64| if replace { new } else { old };
        let bits = match self {
            Self::Add => old.wrapping_add(operand),
            Self::Sub => old.wrapping_sub(operand),
            Self::Min { signed } => choose(is_below(signed), operand),
            Self::Max { signed } => choose(!is_below(signed), operand),
            Self::And => old & operand,
            Self::Or => old | operand,
            Self::Xor => old ^ operand,
            Self::Exchange => operand,
            Self::CompareExchange => choose(old == operand, operands[1]),
        };
        bits & mask(width)
    }
}
