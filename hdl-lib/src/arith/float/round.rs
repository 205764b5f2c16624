//! The last steps of every float operation: normalize the exact result, round it, and pack it.
//!
//! One shifter both removes leading zeros and makes subnormal results. The significand starts as far to the right as
//! it can ever belong, and moves left until its top bit is set or the exponent is the least there is.
//!
//! **Invariant.** The significand times two to the power of the headroom stays the same, and the headroom never falls
//! below zero. So where the top bit ends up clear, the number is subnormal and its bits are already in place.

use super::Format;
use crate::arith::bits::{Truncated, at_least, pad_below};
use crate::arith::normalize::Normalizer;
use crate::netlist::Wire;
use crate::{bits_for, mask};

/// The results that do not come from the significand, the first winning.
#[derive(Clone, Copy)]
pub(super) struct Special<'h> {
    pub nan: Wire<'h>,
    pub infinite: Wire<'h>,
    /// Need not be set for a significand that is zero.
    pub zero: Wire<'h>,
}

/// How far a significand may have to move. Each doubling of the sum costs a row of multiplexers.
#[derive(Clone, Copy, Default)]
pub(super) struct Reach {
    /// To remove leading zeros.
    pub left: u32,
    /// To become subnormal. Beyond the format's precision all is lost, so that many stand for any more.
    pub right: u32,
}

/// A magnitude on its way into `format`.
#[derive(Clone, Copy)]
pub(super) struct Unrounded<'h> {
    pub format: Format,
    /// With `offset` added, how far the significand may shift left before the result is subnormal: its top bit's biased
    /// exponent, less 1. The sum has a sign if it reaches right by the format's whole precision.
    pub headroom: Wire<'h>,
    pub offset: i64,
    pub significand: Truncated<'h>,
    pub reach: Reach,
}

impl<'h> Unrounded<'h> {
    /// Rounds to nearest even. Where the headroom is more than a finite number has, only the top bit may be clear.
    pub fn round(self, sign: Wire<'h>, special: Special<'h>) -> Wire<'h> {
        let Self { format, reach: Reach { left, right }, .. } = self;
        let hw = sign.builder();
        let levels = bits_for((left + right).into());
        // What the shifter can do beyond the reach goes to the right, where it moves only zeros.
        let zeros = if right == 0 { 0 } else { mask(levels) as u32 - left };
        let headroom = self.headroom + (self.offset + i64::from(zeros)) as u64;
        let (headroom, zero) = if right < format.precision() {
            (headroom, special.zero)
        } else {
            (headroom.slice(0, headroom.width() - 1), special.zero | headroom.top_bit())
        };
        let too_large = 2 * (format.special_exponent() + u64::from(zeros)) - 1;
        let overflows = at_least(hw.concat([self.significand.bits.top_bit(), headroom]), too_large);
        let infinite = special.infinite | (overflows & !zero);

        let mut normalizer = Normalizer::new(self.significand, zeros, levels, Some(headroom));
        let pairs = normalizer.shift_down_to(1, format.precision() + 1);
        let upper = headroom.slice(1, format.exponent - 1) - pairs.resize(format.exponent - 1);
        let headroom = hw.concat([headroom.bit(0), upper]);
        let significand = normalizer.top(format.precision() + 1 + levels.min(1));
        let may_shift = (levels > 0).then(|| !normalizer.is_blocked(0));
        format.pack(sign, headroom, significand, may_shift, Special { infinite, zero, ..special })
    }
}

impl Format {
    /// Makes the last shift, by one place, and rounds. The LUTs of that shift also clear a special result.
    fn pack<'h>(
        self,
        sign: Wire<'h>,
        headroom: Wire<'h>,
        significand: Truncated<'h>,
        may_shift: Option<Wire<'h>>,
        special: Special<'h>,
    ) -> Wire<'h> {
        let Self { exponent, fraction, padding } = self;
        let hw = sign.builder();
        let all_ones = (special.nan | special.infinite).named("all_ones");
        let is_usual = (!(all_ones | special.zero)).named("is_usual");

        let top = significand.bits.top_bit();
        let shifts = may_shift.map_or(hw.bit(false), |may_shift| may_shift & !top);
        let [shifted, kept] = [significand, significand.top(fraction + 2)].map(|Truncated { bits, sticky }| {
            hw.concat([bits.bit(0) & (bits.bit(1) | sticky), bits.slice(1, fraction)])
        });
        let moved = shifts.mux(shifted, kept) & is_usual.spread(fraction + 1);
        let (up, truncated) = (moved.bit(0), moved.above(1));

        // A normal number's exponent field is the sum of the headroom and `top`, whether or not it shifts.
        let is_normal =
            may_shift.map_or(hw.bit(true), |may_shift| top | (may_shift & significand.bits.bit(fraction + 1)));
        let field = (headroom & (is_normal & is_usual).spread(exponent)) | all_ones.spread(exponent);
        let truncated = hw.concat([truncated.slice(0, fraction - 1), truncated.top_bit() | special.nan, field]);
        // A carry out of the fraction raises the exponent, at the last to that of infinity.
        let rounding = hw.concat([up.resize(fraction), (top & is_usual).resize(exponent)]).named("rounding");
        pad_below(hw.concat([truncated + rounding, sign & !special.nan]), padding)
    }
}
