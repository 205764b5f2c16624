//! Integer division: a row of adders for each result bit, or a product for a constant divisor.

use super::bits::{add_or_subtract, negate_if};
use super::multiply::Multiplier;
use crate::bits_for;
use crate::netlist::Wire;

pub(super) struct Division<'h> {
    pub quotient: Wire<'h>,
    pub remainder: Wire<'h>,
}

pub(super) fn unsigned<'h>(dividend: Wire<'h>, divisor: Wire<'h>, multiplier: Multiplier) -> Division<'h> {
    let width = dividend.width();
    let Division { quotient, remainder } = match divisor.as_constant() {
        Some(0) => Division { quotient: !divisor, remainder: dividend },
        Some(constant) if constant.is_power_of_two() => {
            Division { quotient: dividend.above(constant.ilog2()), remainder: dividend.slice(0, constant.ilog2()) }
        }
        Some(constant) => {
            let quotient = by_reciprocal(dividend, constant, multiplier);
            let narrow = bits_for(constant);
            Division { quotient, remainder: dividend.resize(narrow) - multiplier.unsigned(quotient, divisor, narrow) }
        }
        None => long_division(dividend, divisor),
    };
    Division { quotient: quotient.resize(width), remainder: remainder.resize(width) }
}

pub(super) fn signed<'h>(dividend: Wire<'h>, divisor: Wire<'h>, multiplier: Multiplier) -> Division<'h> {
    let (negative, negative_divisor) = (dividend.top_bit(), divisor.top_bit());
    let divisor = negate_if(negative_divisor, divisor);
    if let Some(power) = divisor.as_constant().filter(|constant| constant.is_power_of_two()) {
        // A shift rounds down, so a negative dividend first moves up by all but one of the divisor.
        let width = dividend.width();
        let shift = power.ilog2();
        let quotient = (dividend + negative.spread(shift).resize(width)).above(shift);
        let low = dividend.slice(0, shift);
        return Division {
            quotient: negate_if(negative_divisor, quotient.resize_signed(width)),
            remainder: low.builder().concat([low, negative & low.any_set()]).resize_signed(width),
        };
    }
    let Division { quotient, remainder } = unsigned(negate_if(negative, dividend), divisor, multiplier);
    Division { quotient: negate_if(negative ^ negative_divisor, quotient), remainder: negate_if(negative, remainder) }
}

/// The quotient by a constant that is no power of two, after Granlund and Montgomery.
fn by_reciprocal<'h>(dividend: Wire<'h>, divisor: u64, multiplier: Multiplier) -> Wire<'h> {
    let width = dividend.width();
    let divisor = u128::from(divisor);
    // `2^(width + shift) / divisor` rounded up, if that is close enough to be right for every dividend.
    let reciprocal = |shift: u32| {
        let below = u128::MAX >> (128 - width - shift);
        (divisor - 1 - below % divisor <= 1 << shift).then(|| (below / divisor + 1, shift))
    };
    let (factor, shift) = (0..=width).find_map(reciprocal).expect("the error is below the divisor");
    let high = multiplier.unsigned(dividend, dividend.like(factor as u64), 2 * width).above(width);
    // The factor may be one bit wider than the dividend.
    if factor >> width == 0 { high } else { high.resize(width + 1) + dividend.resize(width + 1) }.above(shift)
}

/// A row that leaves the remainder negative does not restore it: the next row adds the divisor instead.
fn long_division<'h>(dividend: Wire<'h>, divisor: Wire<'h>) -> Division<'h> {
    let hw = divisor.builder();
    let width = divisor.width();
    let mut remainder = divisor.like(0);
    let mut negative = hw.bit(false);
    let mut inverted_quotient = hw.constant(0, 0);
    let extended = divisor.resize(width + 1);
    for index in (0..dividend.width()).rev() {
        let row = add_or_subtract(hw.concat([dividend.bit(index), remainder]), extended, negative);
        (remainder, negative) = (row.slice(0, width), row.top_bit());
        inverted_quotient = hw.concat([negative, inverted_quotient]);
    }
    Division { quotient: !inverted_quotient, remainder: remainder + negative.mux(divisor, divisor.like(0)) }
}
