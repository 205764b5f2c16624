//! The formats of floats, and the words that hold them.
//!
//! A word has no type, so its width must tell its format. IEEE's formats have 16, 32 and 64 bits. A bfloat16 travels
//! in 17, above a bit of padding. Operators ignore that bit and give it clear, so it takes no logic.

use crate::mask;

/// The widths of the stored fields, from the top down. The sign stands above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub exponent: u32,
    pub fraction: u32,
    pub padding: u32,
}

impl Format {
    pub const HALF: Self = Self { exponent: 5, fraction: 10, padding: 0 };
    pub const BRAIN: Self = Self { exponent: 8, fraction: 7, padding: 1 };
    pub const SINGLE: Self = Self { exponent: 8, fraction: 23, padding: 0 };
    pub const DOUBLE: Self = Self { exponent: 11, fraction: 52, padding: 0 };

    /// The format of words of this width, if there is one.
    pub fn find(width: u32) -> Option<Self> {
        [Self::SINGLE, Self::DOUBLE, Self::HALF, Self::BRAIN].into_iter().find(|format| format.width() == width)
    }

    pub fn of_width(width: u32) -> Self {
        Self::find(width).unwrap_or_else(|| panic!("no float is {width} bits wide"))
    }

    /// Of its words.
    pub fn width(self) -> u32 {
        1 + self.exponent + self.fraction + self.padding
    }

    /// The bits of the significand, the hidden one included.
    pub fn precision(self) -> u32 {
        self.fraction + 1
    }

    pub fn bias(self) -> u64 {
        mask(self.exponent - 1)
    }

    /// The exponent field of infinities and NaNs.
    pub(super) fn special_exponent(self) -> u64 {
        mask(self.exponent)
    }

    /// The canonical NaN, without padding.
    pub(super) fn nan(self) -> u64 {
        mask(self.exponent + 1) << (self.fraction - 1)
    }

    /// The number in a word, exactly.
    pub fn decode(self, word: u64) -> f64 {
        match self {
            Self::SINGLE => return f32::from_bits(word as u32).into(),
            Self::DOUBLE => return f64::from_bits(word),
            _ => {}
        }
        let bits = word >> self.padding;
        let (field, fraction) = (bits >> self.fraction & self.special_exponent(), bits & mask(self.fraction));
        let magnitude = match field {
            0 => fraction as f64 * self.last_place(1),
            _ if field < self.special_exponent() => (fraction | 1 << self.fraction) as f64 * self.last_place(field),
            _ if fraction == 0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if word >> (self.width() - 1) & 1 == 0 { magnitude } else { -magnitude }
    }

    /// The word nearest to a number, with ties to even. Any NaN gives the canonical one.
    pub fn encode(self, number: f64) -> u64 {
        match self {
            _ if number.is_nan() => return self.nan() << self.padding,
            Self::SINGLE => return (number as f32).to_bits().into(),
            Self::DOUBLE => return number.to_bits(),
            _ => {}
        }
        let field = (number.abs().to_bits() >> Self::DOUBLE.fraction) + self.bias();
        let field = field.saturating_sub(Self::DOUBLE.bias()).clamp(1, self.special_exponent());
        let significand = (number.abs() / self.last_place(field)).round_ties_even() as u64;
        // The hidden bit adds one to the exponent field, and so does a carry out of the fraction.
        let magnitude = significand.saturating_add((field - 1) << self.fraction);
        let magnitude = magnitude.min(self.special_exponent() << self.fraction);
        u64::from(number.is_sign_negative()) << (self.width() - 1) | magnitude << self.padding
    }

    /// What the lowest bit of a narrow format's fraction is worth beside this exponent field.
    fn last_place(self, field: u64) -> f64 {
        let exponent = field + Self::DOUBLE.bias() - self.bias() - u64::from(self.fraction);
        f64::from_bits(exponent << Self::DOUBLE.fraction)
    }
}
