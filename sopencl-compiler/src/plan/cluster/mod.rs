//! Instruction clustering: gives a pattern of operations that recurs in a slice one pipelined macro unit.
//!
//! ```text
//! s = add a, b;  x = xor s, d           unit: add in0, in1; xor s0, in2
//! t = add e, f;  y = xor t, g     =>      turn: a, b, d -> s, x
//!                                         turn: e, f, g -> t, y
//! ```
//!
//! Operands inside the pattern need no multiplexer, so operators that are too small to share alone gain together.
//! The method follows Owaida, Antonopoulos and Bellas (FCCM 2014): grammar induction finds the patterns, and they are
//! chosen by the logic and the multiplexers that they save over all the nodes that they cover.

mod grammar;
mod groups;

use super::sharing::{Binder, SharedUnit, saving};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

/// Binds the `free` nodes among a slice's `members` to units, if macro units let that save more than `single` does.
pub(super) fn cluster(
    binder: &Binder<'_>,
    members: &[usize],
    free: &BTreeSet<usize>,
    single: &[SharedUnit],
) -> Option<Vec<SharedUnit>> {
    let mut prices: HashMap<usize, i64> = free.iter().map(|&node| (node, binder.own_cost(node))).collect();
    for unit in single {
        prices.extend(unit.nodes().map(|node| (node, unit.cost / unit.turns.len() as i64)));
    }
    let gain = |unit: &SharedUnit| unit.nodes().map(|node| prices[&node]).sum::<i64>() - unit.cost;

    let mut rules = grammar::induce(binder, members, free);
    rules.sort_by_cached_key(|matches| Reverse(binder.pack(matches, gain).iter().map(gain).sum::<i64>()));
    let mut units = Vec::new();
    let mut rest = free.clone();
    for mut matches in rules {
        matches.retain(|nodes| nodes.iter().all(|node| rest.contains(node)));
        for unit in binder.pack(&matches, gain) {
            unit.nodes().for_each(|node| _ = rest.remove(&node));
            units.push(unit);
        }
    }
    units.extend(binder.single_operators(&rest));
    (saving(&units) > saving(single)).then_some(units)
}
