//! Comparisons, minimum and maximum.

use super::Float;
use crate::arith::bits::pad_below;
use crate::netlist::Wire;

pub struct Comparison<'h> {
    a: Float<'h>,
    b: Float<'h>,
}

impl<'h> Comparison<'h> {
    pub fn of(a: Wire<'h>, b: Wire<'h>) -> Self {
        Self { a: Float::unpack(a), b: Float::unpack(b) }
    }

    /// Where the magnitudes are the same, only one of them needs classifying.
    pub fn equal(&self) -> Wire<'h> {
        let Self { a, b } = self;
        let known = if a.word.as_constant().is_some() { a } else { b };
        a.magnitude.equals(b.magnitude) & !known.is_nan & (known.is_zero | !(a.sign ^ b.sign))
    }

    pub fn less(&self) -> Wire<'h> {
        self.ordered() & self.below(self.a.sign) & !(self.a.is_zero & self.b.is_zero)
    }

    pub fn less_or_equal(&self) -> Wire<'h> {
        self.ordered() & (self.below(!self.a.sign) | (self.a.is_zero & self.b.is_zero))
    }

    pub fn min(&self) -> Wire<'h> {
        self.choose(self.below(self.a.sign))
    }

    pub fn max(&self) -> Wire<'h> {
        self.choose(!self.below(self.a.sign))
    }

    fn ordered(&self) -> Wire<'h> {
        !(self.a.is_nan | self.b.is_nan)
    }

    /// Whether `a` is below `b`, with -0 below +0. Of equal magnitudes, `a`'s counts as the smaller where `tie` is set.
    fn below(&self, tie: Wire<'h>) -> Wire<'h> {
        let Self { a, b } = self;
        let is_smaller = pad_below(a.magnitude, 1).less(tie.builder().concat([tie, b.magnitude]));
        is_smaller.mux(!b.sign, a.sign)
    }

    fn choose(&self, prefer_a: Wire<'h>) -> Wire<'h> {
        let Self { a, b } = self;
        let chosen = self.ordered().mux(prefer_a, b.is_nan).mux(a.word, b.word);
        (a.is_nan & b.is_nan).mux(chosen.like(a.format.nan()), chosen)
    }
}
