//! IEEE 754 circuits for any binary format: a float taken apart.

mod add;
mod compare;
mod convert;
mod divide;
mod multiply;
mod reciprocal;
mod round;

pub(super) use add::{add, multiply_add};
pub(super) use compare::Comparison;
pub(super) use convert::{convert, from_integer, to_integer, to_whole};
pub(super) use divide::{divide, square_root};
pub(super) use multiply::multiply;

use super::Format;
use super::bits::{Truncated, pad_below};
use crate::netlist::Wire;

/// The fields and classes of a float. Those that a circuit leaves unused cost nothing.
#[derive(Clone, Copy)]
struct Float<'h> {
    format: Format,
    word: Wire<'h>,
    sign: Wire<'h>,
    /// The exponent field and the fraction.
    magnitude: Wire<'h>,
    /// Biased. A subnormal has 1 here, so this always scales `significand`.
    exponent: Wire<'h>,
    /// With the hidden bit on top.
    significand: Wire<'h>,
    is_zero: Wire<'h>,
    /// Infinite or NaN.
    is_special: Wire<'h>,
    is_infinite: Wire<'h>,
    is_nan: Wire<'h>,
}

impl<'h> Float<'h> {
    fn unpack(word: Wire<'h>) -> Self {
        let hw = word.builder();
        let format = Format::of_width(word.width());
        let magnitude = word.slice(format.padding, format.fraction + format.exponent);
        let (fraction, field) = (magnitude.slice(0, format.fraction), magnitude.above(format.fraction));
        // In halves it is quick enough to share a cycle with a product.
        let is_tiny = field.slice(0, 4).is(0) & field.above(4).is(0);
        let is_special = field.is(format.special_exponent());
        let is_plain = fraction.is(0);
        Self {
            format,
            word,
            sign: word.top_bit(),
            magnitude,
            exponent: hw.concat([field.bit(0) | is_tiny, field.above(1)]),
            significand: hw.concat([fraction, !is_tiny]),
            is_zero: is_tiny & is_plain,
            is_special,
            is_infinite: is_special & is_plain,
            is_nan: is_special & !is_plain,
        }
    }

    /// One of two. Its classes are found after the choice, which takes half the tests, but the tests for subnormals
    /// come before, as the exponent is needed soon.
    fn pick(select: Wire<'h>, if_set: Self, if_clear: Self) -> Self {
        let hw = select.builder();
        let exponent = select.mux(if_set.exponent, if_clear.exponent);
        let significand = select.mux(if_set.significand, if_clear.significand);
        let field = hw.concat([exponent.bit(0) & significand.top_bit(), exponent.above(1)]);
        let fraction = significand.slice(0, if_set.format.fraction);
        let word = hw.concat([fraction, field, select.mux(if_set.sign, if_clear.sign)]);
        Self { exponent, significand, ..Self::unpack(pad_below(word, if_set.format.padding)) }
    }

    /// The exponent with room for a sum, the reach of a shifter, and a sign. Only in `f16` is that reach as large as an
    /// exponent.
    fn wide_exponent(self) -> Wire<'h> {
        self.exponent.resize(self.format.exponent + if self.format == Format::HALF { 3 } else { 2 })
    }

    /// The wide exponent and the significand of a float that is not zero, scaled so that the top bit is set.
    fn normalized(self) -> (Wire<'h>, Wire<'h>) {
        let Format { fraction, .. } = self.format;
        let hw = self.word.builder();
        let exponent = self.wide_exponent();
        let (shifted, zeros) = Truncated::exact(self.significand).normalize(fraction, fraction + 1);
        (exponent - zeros.resize(exponent.width()), hw.concat([shifted.bits.slice(0, fraction), hw.bit(true)]))
    }
}

pub fn negate(word: Wire<'_>) -> Wire<'_> {
    word.builder().concat([word.slice(0, word.width() - 1), !word.top_bit()])
}

pub(super) fn abs(word: Wire<'_>) -> Wire<'_> {
    word.slice(0, word.width() - 1).resize(word.width())
}
