//! Integer comparisons by order.
//!
//! A carry chain takes a LUT for each bit. Against a run of equal bits in a constant, it only matters whether the other
//! operand has the same run, and that test takes a third as many. So `x < 500` tests 23 bits for zero, skips the two
//! lowest, and compares seven.

use crate::netlist::Wire;
use crate::tuning::arith::SHORTEST_TESTED_RUN;
use crate::{bits_for, mask};

pub(super) fn less<'h>(a: Wire<'h>, b: Wire<'h>) -> Wire<'h> {
    match (a.as_constant(), b.as_constant()) {
        (_, Some(limit)) => below(a, limit),
        (Some(limit), _) if limit < mask(a.width()) => !below(b, limit + 1),
        _ => a.less(b),
    }
}

pub(super) fn less_signed<'h>(a: Wire<'h>, b: Wire<'h>) -> Wire<'h> {
    if a.as_constant().or(b.as_constant()).is_none() {
        return a.less_signed(b);
    }
    let [low_a, low_b] = [a, b].map(|word| word.slice(0, word.width() - 1));
    let is_less = if a.width() == 1 { a.like(0) } else { less(low_a, low_b) };
    let (is_negative, is_other_positive) = (a.top_bit(), !b.top_bit());
    is_negative & is_other_positive | (is_negative | is_other_positive) & is_less
}

fn below(word: Wire<'_>, limit: u64) -> Wire<'_> {
    if limit == 0 {
        return word.builder().bit(false);
    }
    let (word, limit) = (word.above(limit.trailing_zeros()), limit >> limit.trailing_zeros());
    let starts_with_one = bits_for(limit) == word.width();
    let rest_bits = bits_for(if starts_with_one { !limit & mask(word.width()) } else { limit });
    let rest = limit & mask(rest_bits);
    let is_last_run = rest == 0 || rest == mask(rest_bits);
    if word.width() - rest_bits < SHORTEST_TESTED_RUN && !is_last_run {
        return word.less(word.like(limit));
    }
    let has_run = word.above(rest_bits).is(limit >> rest_bits);
    let is_rest_below = below(word.slice(0, rest_bits), rest);
    if starts_with_one { !has_run | is_rest_below } else { has_run & is_rest_below }
}
