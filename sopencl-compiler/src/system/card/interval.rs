//! Interval arithmetic that sees through wrapping, so that `c - n` stays narrow where it passes zero.
//!
//! An interval stands for integers with no bound, of which a value has the low bits. Sums and products commute with
//! taking low bits, so those are exact on the integers. Any other operator first asks for true bounds, and gets the whole
//! type where the interval wraps. So a result always holds all that the operator can give, which the test checks.

use crate::ir::Operator;
use hdl_lib::arith::Word;
use std::ops::Range;

/// The narrowest value of which only the low bits are followed when it is extended. Indices have no more.
const INDEX_BITS: u32 = 32;

/// The low `bits` bits of a value of `width` bits are those of some integer in `low..=high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    low: i128,
    high: i128,
    bits: u32,
    width: u32,
}

impl Interval {
    pub fn any(width: u32) -> Self {
        Self { low: 0, high: (1 << width) - 1, bits: width, width }
    }

    pub fn exactly(value: u64, width: u32) -> Self {
        Self::between(value.into(), value.into(), width)
    }

    pub fn between(low: i128, high: i128, width: u32) -> Self {
        Self::wrapped(low, high, width, width)
    }

    /// Moves the interval to where its low end is a signed number of `bits` bits.
    fn wrapped(low: i128, high: i128, bits: u32, width: u32) -> Self {
        match high.checked_sub(low) {
            Some(spread) if bits > 0 && spread < (1 << bits) - 1 => {
                let low = low << (128 - bits) >> (128 - bits);
                Self { low, high: low + spread, bits, width }
            }
            _ => Self::any(width),
        }
    }

    /// The least and the greatest value, among the `2^width` from `floor` up, unless it wraps there.
    fn within(self, floor: i128) -> Option<(i128, i128)> {
        let low = ((self.low - floor) & ((1 << self.width) - 1)) + floor;
        let high = low + (self.high - self.low);
        (self.bits == self.width && high < floor + (1 << self.width)).then_some((low, high))
    }

    fn bounds(self, floor: i128) -> (i128, i128) {
        self.within(floor).unwrap_or((floor, floor + (1 << self.width) - 1))
    }

    pub fn unsigned(self) -> (i128, i128) {
        self.bounds(0)
    }

    fn sign_floor(self) -> i128 {
        -(1 << self.width >> 1)
    }

    pub fn value(self) -> Option<u64> {
        self.within(0).filter(|(low, high)| low == high).map(|(low, _)| low as u64)
    }

    pub fn is_unknown(self) -> bool {
        self == Self::any(self.width)
    }

    /// All the values that it can have below `length`, and perhaps others between them.
    pub fn below(self, length: u64) -> Range<u64> {
        let period = 1 << self.bits;
        if self.bits < self.width && i128::from(length) > period {
            return 0..length;
        }
        let low = self.low & (period - 1);
        let high = low + (self.high - self.low);
        let clip = |end: i128| end.min(length.into()) as u64;
        match high < period {
            true => clip(low)..clip(high + 1),
            false if low < i128::from(length) => 0..clip(period),
            false => 0..clip(high - period + 1),
        }
    }

    /// Truncates, or extends as a number from `floor` up.
    fn resized(self, width: u32, floor: i128) -> Self {
        if width <= self.width || self.within(floor).is_none() && self.bits >= INDEX_BITS {
            return Self::wrapped(self.low, self.high, self.bits.min(width), width);
        }
        let (low, high) = self.bounds(floor);
        Self::between(low, high, width)
    }

    fn joined(self, other: Self, low: i128, high: i128) -> Self {
        Self::wrapped(low, high, self.bits.min(other.bits), self.width)
    }

    fn plus(self, other: Self) -> Self {
        self.joined(other, self.low + other.low, self.high + other.high)
    }

    fn times(self, other: Self) -> Self {
        let corners = [self.low, self.high].map(|a| [other.low, other.high].map(|b| a.checked_mul(b)));
        let extremes = |(low, high): (i128, i128), corner: Option<i128>| corner.map(|at| (low.min(at), high.max(at)));
        match corners.into_iter().flatten().try_fold((i128::MAX, i128::MIN), extremes) {
            Some((low, high)) => self.joined(other, low, high),
            None => Self::any(self.width),
        }
    }

    /// The value times `2^distance`, in `width` bits, which lose none of it or are as many as it has.
    fn shifted_left(self, distance: u32, width: u32) -> Self {
        match distance < width {
            true => {
                let kept = self.resized(self.width.min(width - distance), 0);
                Self::wrapped(kept.low << distance, kept.high << distance, kept.bits + distance, width)
            }
            false => Self::exactly(0, width),
        }
    }

    /// What `operator` can give, in `width` bits.
    pub fn apply(operator: Operator, operands: &[Self], width: u32) -> Self {
        let word = |interval: &Self| Some(Word { bits: interval.value()?, width: interval.width });
        if operands.iter().all(|interval| interval.low == interval.high)
            && let Some(words) = operands.iter().map(word).collect::<Option<Vec<_>>>()
        {
            return Self::exactly(operator.evaluate(&words, width), width);
        }
        let a = operands[0];
        let b = operands[operands.len() - 1];
        let ((a_low, a_high), (b_low, b_high)) = (a.unsigned(), b.unsigned());
        let (between, ones) = (|low, high| Self::between(low, high, width), (1 << width) - 1);
        let less = |(a_low, a_high), (b_low, b_high)| between((a_high < b_low).into(), (a_low < b_high).into());
        match operator {
            Operator::Not => a.joined(a, !a.high, !a.low),
            Operator::Add => a.plus(b),
            Operator::Sub => a.joined(b, a.low - b.high, a.high - b.low),
            Operator::Mul => a.resized(width, 0).times(b.resized(width, 0)),
            Operator::MulSigned => a.resized(width, a.sign_floor()).times(b.resized(width, b.sign_floor())),
            Operator::And => between((a_low + b_low - ones).max(0), a_high.min(b_high)),
            Operator::Or => between(a_low.max(b_low), (a_high + b_high).min(ones)),
            Operator::Xor => between((a_low - b_high).max(b_low - a_high).max(0), (a_high + b_high).min(ones)),
            Operator::Div if b_low > 0 => between(a_low / b_high, a_high / b_low),
            Operator::Rem if b_low > 0 && b_low == b_high && a_low / b_low == a_high / b_low => {
                between(a_low % b_low, a_high % b_low)
            }
            Operator::Rem if b_low > 0 => between(0, a_high.min(b_high - 1)),
            Operator::ShiftLeft if b_low == b_high => a.shifted_left(b_low.min(64) as u32, width),
            Operator::ShiftRight => between(a_low >> b_high.min(64), a_high >> b_low.min(64)),
            Operator::Equal if a_high < b_low || b_high < a_low => between(0, 0),
            Operator::Less => less((a_low, a_high), (b_low, b_high)),
            Operator::LessSigned => less(a.bounds(a.sign_floor()), b.bounds(b.sign_floor())),
            Operator::Select => match a.value() {
                Some(set) => operands[if set == 0 { 2 } else { 1 }],
                None => b.joined(operands[1], b.low.min(operands[1].low), b.high.max(operands[1].high)),
            },
            Operator::Bits { low: 0 } => a.resized(width, 0),
            Operator::Bits { low } => Self::between(a_low >> low, a_high >> low, 64).resized(width, 0),
            Operator::SignExtend => a.resized(width, a.sign_floor()),
            Operator::Concat if b_high == 0 => a.resized(width, 0),
            Operator::Concat => between(a_low, a_high).plus(b.shifted_left(a.width, width)),
            _ => Self::any(width),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hdl_lib::mask;

    /// An interval, and one of the values in it.
    type Sample = (Interval, u64);

    struct Random(u64);

    impl Random {
        fn below(&mut self, bound: u64) -> u64 {
            self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (self.0 >> 24) % bound
        }

        fn width(&mut self) -> u32 {
            [1, 3, 8, 31, 32, 32, 33, 64][self.below(8) as usize]
        }

        fn sample(&mut self, width: u32, depth: u32) -> Sample {
            if depth == 0 {
                let centre = [0, 1 << (width - 1), self.below(1000).into()][self.below(3) as usize];
                let low = centre - i128::from(self.below(4));
                let spread = self.below(3) * self.below(5);
                let value = (low + i128::from(self.below(spread + 1))) as u64 & mask(width);
                return (Interval::between(low, low + i128::from(spread), width), value);
            }
            use Operator::*;
            let other = self.width();
            let part = self.below(width.into()) as u32;
            let (operator, widths) = match self.below(10) {
                0 | 1 => ([Add, Sub, And, Or, Xor, Div, Rem][self.below(7) as usize], vec![width; 2]),
                2 => ([Mul, MulSigned][self.below(2) as usize], vec![other, self.width()]),
                3 => ([ShiftLeft, ShiftRight][self.below(2) as usize], vec![width, 3]),
                4 => (Select, vec![1, width, width]),
                5 if width == 1 => ([Equal, Less, LessSigned][self.below(3) as usize], vec![other; 2]),
                6 if other < width => (SignExtend, vec![other]),
                7 if part > 0 => (Concat, vec![part, width - part]),
                8 => (Not, vec![width]),
                _ => (Bits { low: (self.below(2) * self.below(4)) as u8 }, vec![other]),
            };
            let (intervals, values): (Vec<_>, Vec<_>) =
                widths.iter().map(|&width| self.sample(width, depth - 1)).unzip();
            let words: Vec<_> = values.into_iter().zip(widths).map(|(bits, width)| Word { bits, width }).collect();
            let interval = Interval::apply(operator, &intervals, width);
            let value = operator.evaluate(&words, width);
            let (low, high) = interval.unsigned();
            let length = [2000, 1 << 32, 1 << 40][self.below(3) as usize];
            let is_inside =
                (low..=high).contains(&value.into()) && (value >= length || interval.below(length).contains(&value));
            assert!(is_inside, "{operator:?} of {intervals:?} gives {value}, which is not in {interval:?}");
            (interval, value)
        }
    }

    #[test]
    fn a_span_holds_what_the_operator_gives() {
        let mut random = Random(1);
        for round in 0..30_000 {
            let width = random.width();
            random.sample(width, 1 + round % 3);
        }
    }

    #[test]
    fn an_index_that_wraps_below_zero_stays_narrow() {
        let row_above =
            Interval::apply(Operator::Sub, &[Interval::between(90, 110, 32), Interval::exactly(100, 32)], 32);
        assert_eq!(Interval::apply(Operator::Bits { low: 0 }, &[row_above], 64).below(10_000), 0..11);
    }
}
