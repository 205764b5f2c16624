//! The combinational circuit of each operator.

use super::multiply::Multiplier;
use super::{Operator, bits, compare, divide, float};
use crate::netlist::Wire;

pub(super) fn build<'h>(operator: Operator, operands: &[Wire<'h>], width: u32, multiplier: Multiplier) -> Wire<'h> {
    let a = operands[0];
    let b = operands.get(1).copied().unwrap_or(a);
    let hw = a.builder();
    match operator {
        Operator::Not => !a,
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => multiplier.unsigned(a, b, width),
        Operator::MulSigned => multiplier.signed(a, b, width),
        Operator::Div => divide::unsigned(a, b, multiplier).quotient,
        Operator::Rem => divide::unsigned(a, b, multiplier).remainder,
        Operator::DivSigned => divide::signed(a, b, multiplier).quotient,
        Operator::RemSigned => divide::signed(a, b, multiplier).remainder,
        Operator::ShiftLeft => a << bits::shift_distance(b, width),
        Operator::ShiftRight => a >> bits::shift_distance(b, width),
        Operator::ShiftRightSigned => a.shift_right_signed(bits::shift_distance(b, width)),
        Operator::Equal => a.equals(b),
        Operator::Less => compare::less(a, b),
        Operator::LessSigned => compare::less_signed(a, b),
        Operator::Select => a.mux(b, operands[2]),
        Operator::Bits { low } => a.above(u32::from(low).min(a.width())).resize(width),
        Operator::SignExtend => a.resize_signed(width),
        Operator::Concat => hw.concat([a, b]),
        Operator::ReverseBits => hw.concat((0..width).rev().map(|index| a.bit(index))),
        Operator::CountOnes => bits::count_ones(a).resize(width),
        Operator::LeadingZeros => bits::leading_zeros(a).resize(width),

        Operator::FloatAdd => float::add(a, b),
        Operator::FloatAddMagnitudes => float::add(float::abs(a), float::abs(b)),
        Operator::FloatSub => float::add(a, float::negate(b)),
        Operator::FloatMul => float::multiply(a, b, multiplier),
        Operator::FloatDiv => float::divide(a, b, multiplier),
        Operator::FloatSqrt => float::square_root(a, multiplier),
        Operator::FloatMulAdd => float::multiply_add(a, b, operands[2], multiplier),
        Operator::FloatRound(rounding) => float::to_whole(a, rounding),
        Operator::FloatEqual => float::Comparison::of(a, b).equal(),
        Operator::FloatLess => float::Comparison::of(a, b).less(),
        Operator::FloatLessEqual => float::Comparison::of(a, b).less_or_equal(),
        Operator::FloatMin => float::Comparison::of(a, b).min(),
        Operator::FloatMax => float::Comparison::of(a, b).max(),
        Operator::FloatConvert => float::convert(a, width),
        Operator::FloatToInt { signed } => float::to_integer(a, signed, width),
        Operator::IntToFloat { signed } => float::from_integer(a, signed, width),
    }
}
