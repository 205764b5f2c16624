//! Shifters, counters and adders that several operators share.

use crate::bits_for;
use crate::netlist::Wire;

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

/// `value` in at most `width` bits, all set if it does not fit.
pub(super) fn saturate(value: Wire<'_>, width: u32) -> Wire<'_> {
    if value.width() <= width { value } else { value.slice(0, width) | value.above(width).any_set().spread(width) }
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

    /// The low `width` bits after a shift to the right.
    pub fn shift_right(self, distance: Wire<'h>, width: u32) -> Self {
        let distance = saturate(distance, bits_for(self.bits.width().into()));
        let Self { mut bits, mut sticky } = self;
        for level in (0..distance.width()).rev() {
            let shift = distance.bit(level);
            let step = (1 << level).min(bits.width());
            let reachable = bits.width().min(width + (1 << level) - 1);
            sticky = sticky | (shift & bits.slice(0, step).any_set());
            bits = shift.mux(bits.above(step).resize(reachable), bits.resize(reachable));
        }
        Self { bits: bits.resize(width), sticky }
    }

    /// The top `width` bits after a shift to the left that removes the leading zeros, and the distance.
    ///
    /// A number that is not zero has at most `most` leading zeros. The shift stops short at `limit`.
    pub fn normalize(mut self, most: u32, limit: Option<Wire<'h>>, width: u32) -> (Self, Wire<'h>) {
        let hw = self.bits.builder();
        let levels = bits_for(most.into());
        // Set while the distance so far equals the same bits of the limit.
        let mut at_limit = limit.map_or(hw.bit(false), |limit| limit.above(levels).is(0));
        let mut distance = Vec::new();
        for level in (0..levels).rev() {
            let blocked = limit.map_or(at_limit, |limit| at_limit & !limit.bit(level));
            let (leading, rest) = split_top(self.bits, 1 << level);
            let shift = if limit.is_some() { hw.concat([leading, blocked]) } else { leading }.is(0);
            let reachable = self.bits.width().min(width + (1 << level) - 1);
            let [shifted, kept] = [rest, self.bits].map(|bits| Self::exact(bits).top(reachable));
            self.bits = shift.mux(shifted.bits, kept.bits);
            self.sticky = self.sticky | shift.mux(shifted.sticky, kept.sticky);
            at_limit = shift.mux(at_limit, blocked);
            distance.push(shift);
        }
        (self.top(width), hw.concat(distance.into_iter().rev()))
    }
}

pub(super) fn leading_zeros(value: Wire<'_>) -> Wire<'_> {
    let hw = value.builder();
    Truncated::exact(hw.concat([hw.bit(true), value])).normalize(value.width(), None, 0).1
}

pub(super) fn count_ones(value: Wire<'_>) -> Wire<'_> {
    let half = value.width() / 2;
    let width = bits_for(value.width().into());
    if half == 0 {
        return value;
    }
    count_ones(value.slice(0, half)).resize(width) + count_ones(value.above(half)).resize(width)
}
