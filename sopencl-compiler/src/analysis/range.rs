//! A set of words, as an interval and known bits, and what each operator makes of such sets.
//!
//! Neither half is enough alone. An interval knows that `i % 10` is below 10, but not that `4 * i` ends in two zeros;
//! known bits are the other way round. Each also tightens the other: a multiple of 4 in `1..=10` is in `4..=8`.
//!
//! The invariant is that if each operand is in its range, the result is in the range that [`Range::apply`] gives. It
//! may hold more words than can occur, and an operator without a rule gives every word. The rules for intervals take
//! the result at the operands' ends, in 128 bits where it could overflow, and give the interval up unless both ends
//! wrap equally often. The rules for bits keep a bit only if all that can affect it is known. The test below checks
//! the rules against the operators themselves.

use crate::ir::Operator;
use hdl_lib::{bits_for, mask};

/// Holds the unsigned words from `min` to `max` that agree with the known bits. Bits past the width are known zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: u64,
    pub max: u64,
    pub known_zeros: u64,
    pub known_ones: u64,
}

impl Range {
    pub fn exactly(word: u64) -> Self {
        Self { min: word, max: word, known_zeros: !word, known_ones: word }
    }

    pub fn between(min: u64, max: u64) -> Self {
        Self::new(min, max, 0, 0)
    }

    pub fn any(width: u32) -> Self {
        Self { min: 0, max: mask(width), known_zeros: !mask(width), known_ones: 0 }
    }

    /// Tightens the interval by the bits, and the bits by the interval.
    pub(super) fn new(min: u64, max: u64, known_zeros: u64, known_ones: u64) -> Self {
        let low = mask((known_zeros | known_ones).trailing_ones());
        let (min, max) = (min.max(known_ones), max.min(!known_zeros));
        let min = min.saturating_add(known_ones.wrapping_sub(min) & low);
        let max = max.saturating_sub(max.wrapping_sub(known_ones) & low);
        if min >= max {
            // An empty set arises only in code that never runs, where any answer is right.
            return Self::exactly(max);
        }
        let shared = !mask(bits_for(min ^ max));
        Self { min, max, known_zeros: known_zeros | !max & shared, known_ones: known_ones | max & shared }
    }

    pub fn as_constant(self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    /// The fewest bits that hold every word.
    pub fn bits(self) -> u32 {
        bits_for(self.max).max(1)
    }

    /// Whether every word is zero or more as a signed number of `width` bits.
    pub fn is_non_negative(self, width: u32) -> bool {
        self.max <= mask(width - 1)
    }

    /// Whether the bounds or the known bits show that no word is in both.
    pub fn is_apart_from(self, other: Self) -> bool {
        let bits_differ = self.known_ones & other.known_zeros | self.known_zeros & other.known_ones != 0;
        bits_differ || self.max < other.min || other.max < self.min
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            known_zeros: self.known_zeros & other.known_zeros,
            known_ones: self.known_ones & other.known_ones,
        }
    }

    /// What a sum of `width` bits loses by wrapping, if that is the same for all words: zero, or two to the `width`.
    pub fn lost_in_sum(self, other: Self, width: u32) -> Option<u128> {
        let lost = |a: u64, b: u64| (u128::from(a) + u128::from(b)) >> width << width;
        Some(lost(self.min, other.min)).filter(|&least| least == lost(self.max, other.max))
    }

    /// The words from `min` to `max`, wrapped to `width` bits, that agree with the known bits.
    fn wrapped(min: u128, max: u128, known_zeros: u64, known_ones: u64, width: u32) -> Self {
        let all = mask(width);
        let (min, max) = if min >> width == max >> width { (min as u64 & all, max as u64 & all) } else { (0, all) };
        Self::new(min, max, known_zeros | !all, known_ones & all)
    }

    fn not(self, width: u32) -> Self {
        let all = mask(width);
        Self::new(all - self.max, all - self.min, self.known_ones | !all, self.known_zeros & all)
    }

    fn add(self, other: Self, carry: u64, width: u32) -> Self {
        // A carry is known where the least and the greatest sum that the known bits allow agree on it.
        let carries = |a: u64, b: u64| a.wrapping_add(b).wrapping_add(carry) ^ a ^ b;
        let (least, greatest) =
            (carries(self.known_ones, other.known_ones), carries(!self.known_zeros, !other.known_zeros));
        let known = !(least ^ greatest) & self.known() & other.known();
        let bits = least ^ self.known_ones ^ other.known_ones;
        let sum = |a: u64, b: u64| u128::from(a) + u128::from(b) + u128::from(carry);
        Self::wrapped(sum(self.min, other.min), sum(self.max, other.max), !bits & known, bits & known, width)
    }

    fn multiply(self, other: Self, width: u32) -> Self {
        let known_by = |a: Self, b: Self| a.known().trailing_ones() + b.known_zeros.trailing_ones();
        let known = mask(known_by(self, other).min(known_by(other, self)));
        let bits = self.known_ones.wrapping_mul(other.known_ones);
        let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
        Self::wrapped(product(self.min, other.min), product(self.max, other.max), !bits & known, bits & known, width)
    }

    fn slice(self, low: u32, width: u32) -> Self {
        let down = |word: u64| word.unbounded_shr(low);
        let (min, max) = (down(self.min).into(), down(self.max).into());
        Self::wrapped(min, max, !down(!self.known_zeros), down(self.known_ones), width)
    }

    fn known(self) -> u64 {
        self.known_zeros | self.known_ones
    }

    fn decided(is_sure: bool, is_impossible: bool) -> Self {
        Self::between(is_sure.into(), (!is_impossible).into())
    }

    /// Holds every result of `operator`. The first operand is `operand_width` bits wide.
    pub(super) fn apply(operator: Operator, [a, b, c]: [Self; 3], operand_width: u32, width: u32) -> Self {
        let is_unsigned = |range: Self| range.is_non_negative(operand_width);
        let distance = |bits: u64| bits.min(64) as u32;
        match operator {
            Operator::Not => a.not(width),
            Operator::And => Self::new(0, a.max.min(b.max), a.known_zeros | b.known_zeros, a.known_ones & b.known_ones),
            Operator::Or => {
                Self::new(a.min.max(b.min), u64::MAX, a.known_zeros & b.known_zeros, a.known_ones | b.known_ones)
            }
            Operator::Xor => {
                let known = a.known() & b.known();
                let bits = a.known_ones ^ b.known_ones;
                Self::new(0, u64::MAX, !bits & known, bits & known)
            }
            Operator::Add => a.add(b, 0, width),
            Operator::Sub => a.add(b.not(width), 1, width),
            Operator::Mul => a.multiply(b, width),
            Operator::Div if b.min > 0 => Self::between(a.min / b.max, a.max / b.min),
            Operator::Rem if b.min > 0 => Self::between(0, a.max.min(b.max - 1)),
            Operator::Rem => Self::between(0, a.max),
            Operator::DivSigned if is_unsigned(a) && is_unsigned(b) => {
                Self::apply(Operator::Div, [a, b, c], width, width)
            }
            Operator::RemSigned if is_unsigned(a) && is_unsigned(b) => {
                Self::apply(Operator::Rem, [a, b, c], width, width)
            }
            Operator::ShiftLeft if b.max < 64 => {
                a.multiply(Self::new(1 << b.min, 1 << b.max, mask(distance(b.min)), 0), width)
            }
            Operator::ShiftRight => {
                Self::between(a.min.unbounded_shr(distance(b.max)), a.max.unbounded_shr(distance(b.min)))
            }
            Operator::ShiftRightSigned if is_unsigned(a) => Self::apply(Operator::ShiftRight, [a, b, c], width, width),
            Operator::Equal => Self::decided(a.min == b.max && a.max == b.min, a.is_apart_from(b)),
            Operator::Less => Self::decided(a.max < b.min, a.min >= b.max),
            Operator::LessSigned if is_unsigned(a) && is_unsigned(b) => Self::decided(a.max < b.min, a.min >= b.max),
            Operator::Select => a.as_constant().map_or(b.union(c), |condition| if condition == 1 { b } else { c }),
            Operator::Bits { low } => a.slice(low.into(), width),
            Operator::SignExtend if is_unsigned(a) => a,
            Operator::SignExtend => {
                Self::new(0, mask(width), a.known_zeros & mask(operand_width) | !mask(width), a.known_ones)
            }
            Operator::Concat => a.add(b.multiply(Self::exactly(1 << operand_width), width), 0, width),
            Operator::CountOnes | Operator::LeadingZeros => Self::between(0, operand_width.into()),
            _ => Self::any(width),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hdl_lib::arith::Word;
    use rand::prelude::*;

    /// A few words of `width` bits, often close together or alike in their low bits, and the range around them.
    fn sample(rng: &mut SmallRng, width: u32) -> (Vec<u64>, Range) {
        let base = rng.random::<u64>() >> rng.random_range(0..64);
        let spread = mask(rng.random_range(0..=width)) << rng.random_range(0..3);
        let words: Vec<u64> = (0..3).map(|_| base.wrapping_add(rng.random::<u64>() & spread) & mask(width)).collect();
        let range = words.iter().map(|&word| Range::exactly(word)).reduce(Range::union).unwrap();
        (words, range)
    }

    #[test]
    fn a_range_holds_what_the_operator_gives() {
        use Operator::*;
        let mut rng = SmallRng::seed_from_u64(1);
        for _ in 0..3000 {
            let width = *[1, 3, 8, 31, 32, 63, 64].choose(&mut rng).unwrap();
            let other = rng.random_range(1..=64);
            let ((left, a), (right, b)) = (sample(&mut rng, width), sample(&mut rng, width));
            let same =
                [Not, And, Or, Xor, Add, Sub, Div, Rem, DivSigned, RemSigned, ShiftLeft, ShiftRight, ShiftRightSigned];
            let mut cases = same.map(|operator| (operator, width)).to_vec();
            cases.extend([(Equal, 1), (Less, 1), (LessSigned, 1), (Mul, other), (CountOnes, 7), (LeadingZeros, 7)]);
            cases.push((Bits { low: rng.random_range(0..width as u8) }, other));
            cases.extend((other > width).then_some((SignExtend, other)));
            cases.extend((width <= 32).then_some((Concat, 2 * width)));
            for (operator, result) in cases {
                let range = Range::apply(operator, [a, b, b], width, result);
                for (&x, &y) in left.iter().zip(&right) {
                    let word = operator.evaluate(&[x, y].map(|bits| Word { bits, width }), result);
                    let agrees = word & range.known_zeros == 0 && !word & range.known_ones == 0;
                    let holds = agrees && (range.min..=range.max).contains(&word) && range.max <= mask(result);
                    assert!(holds, "{operator:?} of {x} in {a:?} and {y} in {b:?} gives {word}, outside {range:?}");
                }
            }
        }
    }
}
