//! The shifter that removes a number's leading zeros, up to a limit.

use super::bits::{Truncated, split_top};
use crate::netlist::Wire;
use crate::tuning::arith::ZERO_TEST_CHAIN;

/// It takes steps of half the length each, the longest first. A step is taken if the bits that it drops are clear.
#[derive(Clone, Copy)]
pub(super) struct Normalizer<'h> {
    number: Truncated<'h>,
    /// The clear bits above `number`, which take no hardware.
    zeros: u32,
    /// The steps still to come.
    levels: u32,
    /// The longest distance allowed.
    limit: Option<Wire<'h>>,
    /// Set while the distance so far equals the same bits of the limit.
    at_limit: Wire<'h>,
}

impl<'h> Normalizer<'h> {
    pub fn new(number: Truncated<'h>, zeros: u32, levels: u32, limit: Option<Wire<'h>>) -> Self {
        let at_limit = limit.map_or(number.bits.builder().bit(false), |limit| limit.above(levels).is(0));
        Self { number, zeros, levels, limit, at_limit }
    }

    /// Whether the next step, of `2^level` places, would pass the limit.
    pub fn is_blocked(&self, level: u32) -> Wire<'h> {
        self.limit.map_or(self.at_limit, |limit| self.at_limit & !limit.bit(level))
    }

    /// Takes the steps down to that of `2^last` places, and gives the distance in such steps.
    ///
    /// Only the bits that can end up among the top `width` are kept.
    pub fn shift_down_to(&mut self, last: u32, width: u32) -> Wire<'h> {
        let mut distance = Vec::new();
        if self.levels >= last + 2 && self.zeros >> (self.levels - 2) == 2 {
            distance.extend(self.two_steps(width));
        }
        distance.extend((last..self.levels).rev().map(|level| self.step(level, width)));
        distance.reverse();
        self.at_limit.builder().concat(distance)
    }

    /// For where the first step drops only known zeros, and so depends only on the limit. The second then need not wait
    /// for it: it is made for both outcomes, of which one has few bits.
    fn two_steps(&mut self, width: u32) -> [Wire<'h>; 2] {
        let level = self.levels - 1;
        let skips = self.is_blocked(level);
        let mut taken = Self { zeros: self.zeros - (1 << level), ..*self };
        let mut skipped = Self { at_limit: skips.like(1), ..*self };
        let second = skips.mux(skipped.step(level - 1, width), taken.step(level - 1, width));
        let other = skipped.top(taken.number.bits.width());
        let bits = skips.mux(other.bits, taken.number.bits);
        let number = Truncated { bits, sticky: skips.mux(other.sticky, taken.number.sticky) };
        *self = Self { number, at_limit: skips | taken.at_limit, ..taken };
        [!skips, second]
    }

    fn step(&mut self, level: u32, width: u32) -> Wire<'h> {
        let Truncated { bits, sticky } = self.number;
        let hw = bits.builder();
        let step: u32 = 1 << level;
        let blocked = self.is_blocked(level);
        let (leading, rest) = split_top(bits, step.saturating_sub(self.zeros));
        let shift = match (self.limit, leading.width()) {
            (None, _) => is_clear(leading),
            (_, 0) => !blocked,
            _ => is_clear(hw.concat([leading, blocked])),
        };
        let zeros = self.zeros.saturating_sub(step);
        let unshifted = bits.resize(bits.width() + self.zeros - zeros);
        let reachable = unshifted.width().min(width + step - 1 - zeros);
        let [(shifted, lost), (kept, dropped)] = [rest, unshifted].map(|bits| split_top(bits, reachable));
        let sticky = sticky | lost.any_set() | (!shift & dropped.above(lost.width()).any_set());
        self.number = Truncated { bits: shift.mux(shifted, kept), sticky };
        (self.zeros, self.levels, self.at_limit) = (zeros, level, shift.mux(self.at_limit, blocked));
        shift
    }

    /// The top `width` bits so far.
    pub fn top(&self, width: u32) -> Truncated<'h> {
        Truncated { bits: self.number.bits.resize(self.number.bits.width() + self.zeros), ..self.number }.top(width)
    }
}

/// Whether no bit is set, for the select of a wide multiplexer. A long test ends in a carry chain.
///
/// Synthesis does not look through a chain. Without it, a normalizer's tests and shifts make the deepest logic of a
/// design, which synthesis then flattens into wide LUTs at twice the size.
fn is_clear(value: Wire<'_>) -> Wire<'_> {
    let width = value.width();
    if width < *ZERO_TEST_CHAIN.start() {
        return value.is(0);
    }
    let group = if ZERO_TEST_CHAIN.contains(&width) { 1 } else { 4 };
    let groups = (0..width).step_by(group as usize).map(|low| value.slice(low, group.min(width - low)).any_set());
    let groups = value.builder().concat(groups);
    (groups.resize(groups.width() + 1) - 1).top_bit()
}
