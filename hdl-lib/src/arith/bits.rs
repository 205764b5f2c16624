//! Shifters, counters and adders that several operators share.

use super::normalize::Normalizer;
use crate::netlist::Wire;
use crate::{bits_for, mask};

/// `a + b` where `add` is set, else `a - b`, on one carry chain.
pub(super) fn add_or_subtract<'h>(a: Wire<'h>, b: Wire<'h>, add: Wire<'h>) -> Wire<'h> {
    match add.as_constant() {
        Some(0) => a - b,
        // `a - !b - 1` is `a + b`; an extra low bit makes the borrow.
        _ => (pad_below(a, 1) - (pad_below(b, 1) ^ add.spread(b.width() + 1))).above(1),
    }
}

pub(super) fn negate_if<'h>(negate: Wire<'h>, value: Wire<'h>) -> Wire<'h> {
    (value ^ negate.spread(value.width())) + negate.resize(value.width())
}

/// `value` above `zeros` clear bits.
pub(super) fn pad_below(value: Wire<'_>, zeros: u32) -> Wire<'_> {
    value.builder().concat([value.builder().constant(0, zeros), value])
}

/// The top `width` bits of `value`, padded below if it is narrower, and the bits left under them.
pub(super) fn split_top(value: Wire<'_>, width: u32) -> (Wire<'_>, Wire<'_>) {
    let rest = value.width().saturating_sub(width);
    (pad_below(value.above(rest), width.saturating_sub(value.width())), value.slice(0, rest))
}

/// `value >= least`, from a test of each run of equal bits in `least`. That takes fewer LUTs than a carry chain.
pub(super) fn at_least(value: Wire<'_>, least: u64) -> Wire<'_> {
    let mut enough = value.builder().bit(least <= mask(value.width()));
    let mut low = least.trailing_zeros();
    while low < value.width() && least <= mask(value.width()) {
        let rest = least >> low;
        let length = rest.trailing_ones().max(rest.trailing_zeros()).min(value.width() - low);
        let run = value.slice(low, length);
        enough = if rest & 1 == 1 { enough & run.is(mask(length)) } else { enough | run.any_set() };
        low += length;
    }
    enough
}

/// A narrow distance that shifts a word of `width` bits to the same effect.
pub(super) fn shift_distance(distance: Wire<'_>, width: u32) -> Wire<'_> {
    let levels = bits_for(u64::from(width) - 1);
    if distance.width() <= levels + 1 {
        return distance;
    }
    distance.builder().concat([distance.slice(0, levels), distance.above(levels).any_set()])
}

/// The leading bits of a longer number.
#[derive(Clone, Copy)]
pub(super) struct Truncated<'h> {
    pub bits: Wire<'h>,
    /// Whether any bit below `bits` is set.
    pub sticky: Wire<'h>,
}

impl<'h> Truncated<'h> {
    pub fn exact(bits: Wire<'h>) -> Self {
        Self { bits, sticky: bits.builder().bit(false) }
    }

    /// Keeps the top `width` bits, padding below where there are fewer.
    pub fn top(self, width: u32) -> Self {
        let (bits, rest) = split_top(self.bits, width);
        Self { bits, sticky: self.sticky | rest.any_set() }
    }

    /// The bits with `sticky` as one more below them, which a sum rounds as it would the whole number.
    pub fn jammed(self) -> Wire<'h> {
        self.bits.builder().concat([self.sticky, self.bits])
    }

    pub fn shift_right(self, distance: Wire<'h>) -> Self {
        let Self { mut bits, mut sticky } = self;
        let levels = bits_for(bits.width().into()).min(distance.width());
        let is_too_far = distance.above(levels).any_set();
        // Too long a distance takes the longest steps, until they have shifted all out.
        let mut remaining = bits.width();
        for level in (0..levels).rev() {
            let shift = if remaining > 0 { distance.bit(level) | is_too_far } else { distance.bit(level) };
            let step = 1 << level;
            sticky = sticky | (shift & bits.slice(0, step).any_set());
            bits = shift.mux(bits >> step, bits);
            remaining = remaining.saturating_sub(step);
        }
        Self { bits, sticky }
    }

    /// The top `width` bits after a shift to the left that removes the leading zeros, and the distance.
    ///
    /// A number that is not zero has at most `most` leading zeros.
    pub fn normalize(self, most: u32, width: u32) -> (Self, Wire<'h>) {
        let mut normalizer = Normalizer::new(self, 0, bits_for(most.into()), None);
        let distance = normalizer.shift_down_to(0, width);
        (normalizer.top(width), distance)
    }
}

pub(super) fn leading_zeros(value: Wire<'_>) -> Wire<'_> {
    let hw = value.builder();
    Truncated::exact(hw.concat([hw.bit(true), value])).normalize(value.width(), 0).1
}

pub(super) fn count_ones(value: Wire<'_>) -> Wire<'_> {
    let half = value.width() / 2;
    let width = bits_for(value.width().into());
    if half == 0 {
        return value;
    }
    count_ones(value.slice(0, half)).resize(width) + count_ones(value.above(half)).resize(width)
}
