//! First estimates of `1 / x` and `1 / √x`: a table of straight lines, and one product.
//!
//! **Invariant.** An estimate is always below the true value, and by at most 1.5 parts in 2¹⁴ for `1 / x`, or 2.2 for
//! `1 / √x`. Quotients and roots rely on both: their digits are never too large, and never much too small.

use crate::arith::bits::split_top;
use crate::netlist::Wire;
use std::sync::LazyLock;

/// An estimate has this many bits, all below the point. Every DSP block takes that many.
pub(super) const ESTIMATE_BITS: u32 = 17;
/// The bits that pick a line, and those after them that say how far along it to go.
const INDEX_BITS: u32 = 6;
const ALONG_BITS: u32 = 12;
/// A line's fall from end to end has this many bits, and counts in fours.
const FALL_BITS: u32 = 9;
const FALL_SHIFT: u32 = ALONG_BITS - 2;

static RECIPROCALS: LazyLock<Vec<u64>> = LazyLock::new(|| table(reciprocal_at));
static RECIPROCAL_ROOTS: LazyLock<Vec<u64>> = LazyLock::new(|| table(reciprocal_root_at));

/// Of the number from 1 to 2 that has this fraction.
pub(super) fn reciprocal(fraction: Wire<'_>) -> Wire<'_> {
    interpolate("reciprocals", &RECIPROCALS, fraction)
}

/// Of the number from 1 to 2 that has this fraction, or of twice that where `doubled` is set.
pub(super) fn reciprocal_root<'h>(fraction: Wire<'h>, doubled: Wire<'h>) -> Wire<'h> {
    interpolate("reciprocal_roots", &RECIPROCAL_ROOTS, fraction.builder().concat([fraction, doubled]))
}

/// `place` goes from 0 to 1 over the whole table.
fn reciprocal_at(place: f64) -> f64 {
    1.0 / (1.0 + place)
}

fn reciprocal_root_at(place: f64) -> f64 {
    1.0 / (1.0 + 2.0 * place).max(4.0 * place).sqrt()
}

fn interpolate<'h>(name: &str, table: &[u64], place: Wire<'h>) -> Wire<'h> {
    let hw = place.builder();
    let (index, rest) = split_top(place, INDEX_BITS);
    let line = match index.as_constant() {
        Some(index) => hw.constant(table[index as usize], FALL_BITS + ESTIMATE_BITS),
        None => hw.rom(name, FALL_BITS + ESTIMATE_BITS, table).read(index),
    };
    let fall = line.slice(0, FALL_BITS).times(split_top(rest, ALONG_BITS).0, FALL_BITS + ALONG_BITS);
    line.above(FALL_BITS) - fall.above(FALL_SHIFT).resize(ESTIMATE_BITS)
}

/// The falling `function` at the start of a step along a line, in the estimate's last places.
fn at_step(function: fn(f64) -> f64, index: u64, along: u64) -> f64 {
    let place = ((index << ALONG_BITS) + along) as f64 / f64::from(1 << (INDEX_BITS + ALONG_BITS));
    function(place) * f64::from(1 << ESTIMATE_BITS)
}

/// Each line's start above its fall. It has the slope of the chord, and is as high as it can be under `function`.
fn table(function: fn(f64) -> f64) -> Vec<u64> {
    let line = |index: u64| {
        let at = |along| at_step(function, index, along);
        let fall = ((at(0) - at(1 << ALONG_BITS)) / f64::from(1 << (ALONG_BITS - FALL_SHIFT))).round() as u64;
        let starts = (0..1 << ALONG_BITS).map(|along| at(along + 1) as u64 + ((fall * along) >> FALL_SHIFT));
        starts.fold(u64::MAX, u64::min) << FALL_BITS | fall
    };
    (0..1 << INDEX_BITS).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mask;

    fn assert_within(parts: f64, function: fn(f64) -> f64) {
        for (index, line) in (0..).zip(table(function)) {
            for along in 0..1 << ALONG_BITS {
                let estimate = ((line >> FALL_BITS) - (((line & mask(FALL_BITS)) * along) >> FALL_SHIFT)) as f64;
                let [most, least] = [along, along + 1].map(|along| at_step(function, index, along));
                assert!(estimate <= least && most - estimate <= most * parts / 16_384.0, "at {index}, {along}");
            }
        }
    }

    #[test]
    fn estimates_are_just_below_the_truth() {
        assert_within(1.5, reciprocal_at);
        assert_within(2.2, reciprocal_root_at);
    }
}
