//! Lets the flags of a token travel from slice to slice, in the place of a queue from the first slice to each.
//!
//! ```text
//! 0 ─▶ 2 ─▶ 4        0 ─▶ 2 ─▶ 4
//! └─────────┘   =>
//! ```
//!
//! A long queue of a bit or two costs as much as a wide one in its pointers, and a whole block RAM if it is deep. Only
//! what the sequencer gives is relayed. That is there at once, so it holds no slice up.

use super::Queue;
use crate::ir::Value;
use std::collections::{BTreeMap, BTreeSet};

/// `sent` has the values that go from a slice to another part, and `answers` the queues out of the servers.
pub(super) fn relay(
    sent: &mut BTreeMap<(usize, usize), BTreeSet<Value>>,
    answers: &[Queue],
    parts: usize,
    can_relay: impl Fn(&BTreeSet<Value>) -> bool,
) {
    let homes: BTreeMap<usize, usize> = answers.iter().map(|queue| (queue.from, queue.to)).collect();
    // For each part, the slices that it waits for, directly or through one server.
    let mut sources = vec![BTreeSet::new(); parts];
    for &(from, to) in sent.keys() {
        std::iter::once(to).chain(homes.get(&to).copied()).for_each(|to| _ = sources[to].insert(from));
    }
    for to in (1..parts).rev() {
        let via = sources[to].iter().rev().copied().find(|&via| via > 0 && sent.contains_key(&(0, via)));
        if let Some(via) = via.filter(|_| sent.get(&(0, to)).is_some_and(&can_relay)) {
            let values = sent.remove(&(0, to)).unwrap_or_default();
            [(0, via), (via, to)].into_iter().for_each(|queue| sent.entry(queue).or_default().extend(&values));
        }
    }
}
