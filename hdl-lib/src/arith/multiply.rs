//! Integer products: DSP-sized tiles and a tree of adders, or shifts and adds for a sparse constant.

use super::bits::pad_below;
use crate::netlist::Wire;
use crate::target::{SIGNED_DSP_BITS, Target};
use crate::tuning::arith::SPARSE_DIGITS;
use crate::{bits_for, mask, signed};

/// Builds products from tiles that take one DSP block each.
#[derive(Clone, Copy)]
pub(super) struct Multiplier {
    long: u32,
    short: u32,
}

impl Multiplier {
    pub fn of(target: Target) -> Self {
        let (long, short) = target.description().dsp;
        Self { long, short }
    }

    /// The low `width` bits of the product.
    pub fn unsigned<'h>(self, a: Wire<'h>, b: Wire<'h>, width: u32) -> Wire<'h> {
        let (a, b) = constant_last(a, b);
        let exact = width.min(a.width() + b.width());
        let Some(constant) = b.as_constant() else { return self.tiled(a, b, exact).resize(width) };
        let product = sparse(a, constant, exact).unwrap_or_else(|| {
            let zeros = constant.trailing_zeros();
            pad_below(self.tiled(a, b.slice(zeros, bits_for(constant) - zeros), exact - zeros), zeros)
        });
        product.resize(width)
    }

    /// The low `width` bits, at most 64, of the product of two's complement operands.
    pub fn signed<'h>(self, a: Wire<'h>, b: Wire<'h>, width: u32) -> Wire<'h> {
        let (a, b) = constant_last(a, b);
        let exact = width.min(a.width() + b.width());
        let by_constant = |bits| sparse(a.resize_signed(exact), signed(bits, b.width()) as u64 & mask(exact), exact);
        // A sign bit weighs `-2^(n-1)`, so the unsigned product is too large by the other operand times `2^n`.
        let correct = |product: Wire<'h>, (this, other): (Wire<'h>, Wire<'h>)| {
            let low = this.width().min(exact);
            let excess = this.top_bit().mux(other, other.like(0)).resize(exact - low);
            a.builder().concat([product.slice(0, low), product.above(low) - excess])
        };
        let general = || match a.width().max(b.width()) {
            ..=SIGNED_DSP_BITS if a.width().min(b.width()) > 1 => a.times_signed(b).resize(exact),
            _ => [(a, b), (b, a)].into_iter().fold(self.unsigned(a, b, exact), correct),
        };
        b.as_constant().and_then(by_constant).unwrap_or_else(general).resize_signed(width)
    }

    fn tiled<'h>(self, a: Wire<'h>, b: Wire<'h>, width: u32) -> Wire<'h> {
        let (straight, crossed) = (self.tiles(a, b, width), self.tiles(b, a, width));
        sum(if straight.len() <= crossed.len() { straight } else { crossed }, width).unwrap_or(a.like(0)).resize(width)
    }

    fn tiles<'h>(self, a: Wire<'h>, b: Wire<'h>, width: u32) -> Vec<Term<'h>> {
        let mut terms = Vec::new();
        for a_low in (0..a.width().min(width)).step_by(self.long as usize) {
            for b_low in (0..b.width().min(width - a_low)).step_by(self.short as usize) {
                let room = width - a_low - b_low;
                let a = a.slice(a_low, self.long.min(a.width() - a_low).min(room));
                let b = b.slice(b_low, self.short.min(b.width() - b_low).min(room));
                let bits = match (a.width(), b.width()) {
                    (1, _) => a.mux(b, b.like(0)),
                    (_, 1) => b.mux(a, a.like(0)),
                    _ => a.times(b, room.min(a.width() + b.width())),
                };
                terms.push(Term { bits, low: a_low + b_low });
            }
        }
        terms
    }
}

fn constant_last<'h>(a: Wire<'h>, b: Wire<'h>) -> (Wire<'h>, Wire<'h>) {
    if a.as_constant().is_some() { (b, a) } else { (a, b) }
}

/// The product as a sum and difference of shifted copies of `value`, if it takes few.
fn sparse(value: Wire<'_>, constant: u64, width: u32) -> Option<Wire<'_>> {
    let mut added = Vec::new();
    let mut subtracted = Vec::new();
    let mut rest = u128::from(constant);
    while rest != 0 && rest.trailing_zeros() < width {
        let low = rest.trailing_zeros();
        let term = Term { bits: value.resize(value.width().min(width - low)), low };
        // A run of ones is the power of two above it, less its lowest bit.
        if rest >> low & 3 == 3 {
            subtracted.push(term);
            rest += 1 << low;
        } else {
            added.push(term);
            rest -= 1 << low;
        }
    }
    let total = |terms| sum(terms, width).unwrap_or(value.like(0)).resize(width);
    (added.len() + subtracted.len() <= SPARSE_DIGITS).then(|| total(added) - total(subtracted))
}

/// `bits` times `2^low`.
#[derive(Clone, Copy)]
struct Term<'h> {
    bits: Wire<'h>,
    low: u32,
}

impl Term<'_> {
    /// Adds a term that starts no lower, and drops what lies past `width`.
    fn plus(self, higher: Self, width: u32) -> Self {
        let gap = higher.low - self.low;
        let overlap = self.bits.above(gap.min(self.bits.width()));
        let upper = if overlap.width() == 0 {
            higher.bits
        } else {
            let carried = (overlap.width().max(higher.bits.width()) + 1).min(width - higher.low);
            overlap.resize(carried) + higher.bits.resize(carried)
        };
        Self { bits: upper.builder().concat([self.bits.resize(gap), upper]), low: self.low }
    }
}

fn sum(mut terms: Vec<Term<'_>>, width: u32) -> Option<Wire<'_>> {
    terms.sort_by_key(|term| term.low);
    // Terms that do not overlap share a row, with no adder between them.
    let mut rows: Vec<Term<'_>> = Vec::new();
    for term in terms {
        match rows.iter_mut().find(|row| row.low + row.bits.width() <= term.low) {
            Some(row) => *row = row.plus(term, width),
            None => rows.push(term),
        }
    }
    // An adder spans only the bits of its higher term, so the highest rows go first.
    while rows.len() > 1 {
        let pairs = rows.rchunks(2).rev();
        rows = pairs.map(|pair| pair.get(1).map_or(pair[0], |&next| pair[0].plus(next, width))).collect();
    }
    rows.pop().map(|row| pad_below(row.bits, row.low))
}
