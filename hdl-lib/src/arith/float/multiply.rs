//! Products. Most of a multiplier is its shifter, which shrinks with what is known of the operands.

use super::Float;
use super::round::{Reach, Special, Unrounded};
use crate::arith::bits::Truncated;
use crate::arith::multiply::Multiplier;
use crate::mask;
use crate::netlist::Wire;

/// An exact product.
pub(super) struct Product<'h> {
    pub sign: Wire<'h>,
    /// With `offset` added, the headroom of `bits`.
    pub exponents: Wire<'h>,
    pub offset: i64,
    pub bits: Wire<'h>,
    pub special: Special<'h>,
    /// The most leading zeros that `bits` has if both operands are normal.
    zeros: u32,
}

impl<'h> Product<'h> {
    pub fn of(a: Float<'h>, b: Float<'h>, multiplier: Multiplier) -> Self {
        let (a, b) = if a.word.as_constant().is_some() { (b, a) } else { (a, b) };
        let format = a.format;
        let bits = multiplier.unsigned(a.significand, b.significand, 2 * format.precision());
        let (exponents, offset) = match b.exponent.as_constant() {
            Some(constant) => (a.wide_exponent(), constant as i64),
            None if a.word.is_same(b.word) => (a.wide_exponent() << 1, 0),
            None => (a.wide_exponent() + b.wide_exponent(), 0),
        };
        let (infinite, zero) = (a.is_special | b.is_special, a.is_zero | b.is_zero);
        let special = Special {
            nan: if a.word.is_same(b.word) { a.is_nan } else { a.is_nan | b.is_nan | (infinite & zero) },
            infinite,
            zero,
        };
        Self { sign: a.sign ^ b.sign, exponents, offset: offset - format.bias() as i64, bits, special, zeros: 1 }
    }

    /// Drops the top bit, which is clear where one operand is a power of two.
    fn without_carry(self) -> Self {
        Self { bits: self.bits.slice(0, self.bits.width() - 1), offset: self.offset - 1, zeros: 0, ..self }
    }
}

pub fn multiply<'h>(a: Wire<'h>, b: Wire<'h>, multiplier: Multiplier) -> Wire<'h> {
    let is_square = a.is_same(b);
    let a = Float::unpack(a);
    let b = if is_square { a } else { Float::unpack(b) };
    let format = a.format;
    let precision = format.precision();
    let is_normal = |bits: &u64| bits >> format.fraction & format.special_exponent() != 0;
    let constant = a.word.as_constant().or(b.word.as_constant()).map(|word| word >> format.padding).filter(is_normal);
    let mut product = Product::of(a, b, multiplier);
    if constant.is_some_and(|bits| bits & mask(format.fraction) == 0) {
        product = product.without_carry();
    }

    // A subnormal operand has the least exponent, so only the other's can make room for its leading zeros.
    let most_zeros = product.zeros + format.fraction;
    let within = |distance: i64, least: u32, most: u32| distance.clamp(least.into(), most.into()) as u32;
    let reach = match constant {
        Some(_) => {
            let least_headroom = product.offset + 1;
            Reach {
                left: within(least_headroom, product.zeros, most_zeros),
                right: within(-least_headroom, 0, precision),
            }
        }
        None => Reach { left: if is_square { product.zeros } else { most_zeros }, right: precision },
    };
    let Product { sign, exponents, offset, bits, special, .. } = product;
    let special = Special { zero: sign.builder().bit(false), ..special };
    Unrounded { format, headroom: exponents, offset, significand: Truncated::exact(bits), reach }.round(sign, special)
}
