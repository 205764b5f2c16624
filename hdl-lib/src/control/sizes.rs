//! Checks that the nine sizes of a launch agree with each other and with the kernel.
//!
//! The host writes the number of groups too, which spares the design a divider. This check refuses a launch whose
//! sizes disagree, and takes no multiplier for that.
//!
//! In each dimension `groups` must be `global / local`, rounded up. That holds exactly when the *excess*,
//! `groups * local - global`, is at least zero and less than `local`. One adder works the excess out for all dimensions
//! in turn, by shift and add. It takes the sizes one at a time, so it can use the multiplexer of the host's reads.
//!
//! | cycle of a dimension | asks for | does |
//! | --- | --- | --- |
//! | 0 | `local` | judges the dimension before |
//! | 1 | `global` | |
//! | 2 | `groups`, from here on | takes `local` |
//! | 3 | | takes `global` |
//! | one for each bit of `local` | | takes `groups` if the bit is set |
//! | one more | | makes the last sum |
//!
//! **Ports.** A pulse on `changed` begins a check. While it is busy it asks for one size in each cycle, and must have
//! the answer two cycles later. Nothing can stall it.
//!
//! **Invariant.** While it is not busy, `is_wrong` is the result for the sizes as they are now: each change begins the
//! check again, and the control registers hold a start back until it is over.

use crate::bits_for;
use crate::netlist::{Builder, Wire};

/// The work-groups that a kernel can run.
#[derive(Clone, Copy, Debug)]
pub enum Group {
    Any,
    /// Of at most this many work-items.
    AtMost(u32),
    Fixed([u32; 3]),
}

/// What the sizes must satisfy, beside agreeing.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub group: Group,
    /// No group may be partial.
    pub whole_groups: bool,
}

pub struct Sizes<'h> {
    /// Set in the first cycle after any size was written.
    pub changed: Wire<'h>,
    /// The size that [`Check::asks_for`] named two cycles earlier.
    pub answer: Wire<'h>,
    /// The three local sizes.
    pub local: [Wire<'h>; 3],
}

pub struct Check<'h> {
    /// Set from a change until the result is known: at most 28 cycles for groups of up to 256, and 113 for any.
    pub is_busy: Wire<'h>,
    /// While busy: 0 to 2 for a global size, 3 to 5 for a local size, and 6 to 8 for a number of groups.
    pub asks_for: Wire<'h>,
    /// The result, while not busy. It is set after reset, when the sizes are zero.
    pub is_wrong: Wire<'h>,
}

pub fn check<'h>(hw: &'h Builder, rules: Rules, Sizes { changed, answer, local }: Sizes<'h>) -> Check<'h> {
    hw.module("size_check", "Checks that the sizes of a launch agree.", || {
        // A change abandons the work so far.
        let after = |cycle: Wire<'h>, name| (cycle & !changed).delayed_state(1).named(name);
        let asks_local = hw.state("asks_local", 1, 0);
        let asks_global = after(*asks_local, "asks_global");
        let takes_local = after(asks_global, "takes_local");
        let takes_global = after(takes_local, "takes_global");

        let (local_bits, is_misfit) = limit_local_sizes(rules.group, local);
        let stepping = hw.state("stepping", 1, 0);
        let multiplier = hw.register("multiplier", local_bits);
        multiplier.set_when(takes_local | *stepping, takes_local.mux(answer.resize(local_bits), *multiplier >> 1));
        let ends = *stepping & multiplier.is(0);
        stepping.set(!changed & (takes_global | (*stepping & !ends)));
        let judges = after(ends, "judges");

        let dimension = hw.state("dimension", 2, 0);
        dimension.set_when(changed | ends, changed.mux(dimension.like(0), *dimension + 1));
        asks_local.set(changed | (ends & !dimension.is(2)));
        let index = |first: u64| dimension.pick(&[0, 1, 2].map(|d| hw.constant(first + d, 4)));

        let steps = Steps { begins: takes_global, bit: *stepping & multiplier.bit(0) };
        let mut suits = excess_suits(answer, steps, rules.whole_groups) & !is_misfit.delayed(1);
        if let Group::AtMost(most) = rules.group {
            suits = suits & group_fits(most, steps, changed);
        }
        let is_wrong = hw.state("sizes_are_wrong", 1, 1);
        let working = hw.state("working", 1, 0);
        Check {
            is_busy: changed | working.set(changed | (*working & !(judges & !*asks_local))),
            asks_for: asks_local.mux(index(3), asks_global.mux(index(0), index(6))),
            is_wrong: is_wrong.set(!changed & (*is_wrong | (judges & !suits))),
        }
    })
}

/// The bits that a local size can need, and whether one is too large for them or is not the fixed one.
fn limit_local_sizes(group: Group, local: [Wire<'_>; 3]) -> (u32, Wire<'_>) {
    let hw = local[0].builder();
    match group {
        Group::Any => (32, hw.bit(false)),
        Group::AtMost(items) => {
            let bits = bits_for(items.into());
            (bits, hw.any(local.map(|size| size.above(bits).any_set())))
        }
        Group::Fixed(sizes) => {
            let bits = bits_for(sizes.into_iter().fold(0, u32::max).into());
            (bits, hw.any([0, 1, 2].map(|d| !local[d].is(sizes[d].into()))))
        }
    }
}

#[derive(Clone, Copy)]
struct Steps<'h> {
    /// A product begins.
    begins: Wire<'h>,
    /// In the cycles after that: the bits of `local`, from the lowest.
    bit: Wire<'h>,
}

/// `size` is `global` when the product begins, and `groups` from then on.
///
/// The sum starts at `-global` and is halved at each step, so the excess drops out of it from the lowest bit up. Each
/// of those bits meets the same bit of `local`, and what stays in the sum must be zero.
fn excess_suits<'h>(size: Wire<'h>, Steps { begins, bit }: Steps<'h>, whole_groups: bool) -> Wire<'h> {
    /// Twice a size, with a sign.
    const BITS: u32 = 34;
    let hw = bit.builder();
    let size = size.resize(BITS);
    // The first sum is `1 + !(2 * global)`, and half of that is `-global`.
    let addend = begins.mux(!(size << 1), bit.mux(size, size.like(0))).delayed(1).named("addend");
    let rest = hw.register("rest", BITS);
    let sum = *rest + addend;
    let rest = rest.set(begins.mux(sum.like(1), sum.above(1).resize_signed(BITS)));

    let local_bit = bit.delayed(1);
    let excess_bit = sum.bit(0);
    let is_less = hw.register("excess_is_less", 1);
    let is_less = is_less.set(!begins & (local_bit ^ excess_bit).mux(local_bit, *is_less));
    let has_excess = hw.register("has_excess", 1);
    let has_excess = has_excess.set(!begins & (*has_excess | excess_bit));
    rest.is(0) & is_less & !(has_excess & hw.bit(whole_groups))
}

/// Whether the product of the local sizes so far is at most `most`.
fn group_fits<'h>(most: u32, Steps { begins, bit }: Steps<'h>, changed: Wire<'h>) -> Wire<'h> {
    let hw = bit.builder();
    let bits = 2 * bits_for(most.into());
    let items = hw.register("items", bits);
    let weight = hw.register("weight", bits);
    let weight = weight.set(begins.mux(*items, *weight << 1));
    let next = changed.mux(items.like(1), begins.mux(items.like(0), *items + weight));
    !items.like(most.into()).less(items.set_when(changed | begins | bit, next))
}
