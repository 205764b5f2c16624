//! IEEE 754 circuits for any binary format: the format, and a float taken apart.

mod arithmetic;
mod compare;
mod convert;
mod round;

pub(super) use arithmetic::{add, divide, multiply, multiply_add, square_root};
pub(super) use compare::Comparison;
pub(super) use convert::{convert, from_integer, to_integer, to_whole};

use super::bits::Truncated;
use crate::mask;
use crate::netlist::Wire;

/// The widths of the stored fields.
#[derive(Clone, Copy)]
struct Format {
    exponent: u32,
    fraction: u32,
}

impl Format {
    fn of_width(width: u32) -> Self {
        match width {
            32 => Self { exponent: 8, fraction: 23 },
            64 => Self { exponent: 11, fraction: 52 },
            _ => panic!("no float is {width} bits wide"),
        }
    }

    /// The bits of the significand, the hidden one included.
    fn precision(self) -> u32 {
        self.fraction + 1
    }

    fn bias(self) -> u64 {
        mask(self.exponent - 1)
    }

    /// The exponent field of infinities and NaNs.
    fn special_exponent(self) -> u64 {
        mask(self.exponent)
    }

    fn nan(self) -> u64 {
        mask(self.exponent + 1) << (self.fraction - 1)
    }
}

/// The fields and classes of a float. Those that a circuit leaves unused cost nothing.
#[derive(Clone, Copy)]
struct Float<'h> {
    format: Format,
    word: Wire<'h>,
    sign: Wire<'h>,
    /// All but the sign.
    magnitude: Wire<'h>,
    /// Biased. A subnormal has 1 here, so this always scales `significand`.
    exponent: Wire<'h>,
    /// With the hidden bit on top.
    significand: Wire<'h>,
    is_zero: Wire<'h>,
    is_infinite: Wire<'h>,
    is_nan: Wire<'h>,
}

impl<'h> Float<'h> {
    fn unpack(word: Wire<'h>) -> Self {
        let hw = word.builder();
        let format = Format::of_width(word.width());
        let fraction = word.slice(0, format.fraction);
        let field = word.slice(format.fraction, format.exponent);
        let is_tiny = field.is(0);
        let is_special = field.is(format.special_exponent());
        let is_plain = fraction.is(0);
        Self {
            format,
            word,
            sign: word.top_bit(),
            magnitude: word.slice(0, word.width() - 1),
            exponent: hw.concat([field.bit(0) | is_tiny, field.above(1)]),
            significand: hw.concat([fraction, !is_tiny]),
            is_zero: is_tiny & is_plain,
            is_infinite: is_special & is_plain,
            is_nan: is_special & !is_plain,
        }
    }

    /// The exponent with room for a sum and a sign.
    fn wide_exponent(self) -> Wire<'h> {
        self.exponent.resize(self.format.exponent + 2)
    }

    /// The wide exponent and the significand of a float that is not zero, scaled so that the top bit is set.
    fn normalized(self) -> (Wire<'h>, Wire<'h>) {
        let Format { fraction, .. } = self.format;
        let hw = self.word.builder();
        let exponent = self.wide_exponent();
        let (shifted, zeros) = Truncated::exact(self.significand).normalize(fraction, None, fraction + 1);
        (exponent - zeros.resize(exponent.width()), hw.concat([shifted.bits.slice(0, fraction), hw.bit(true)]))
    }
}

pub fn negate(word: Wire<'_>) -> Wire<'_> {
    word.builder().concat([word.slice(0, word.width() - 1), !word.top_bit()])
}
