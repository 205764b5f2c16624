//! Memory ordering: ties together the accesses of one work-item that may touch the same place.
//!
//! ```text
//! store m[a]              t1 = store m[a]
//! load m[a + 1]           load m[a + 1]
//! load m[b]               load m[b] after t1
//! ```
//!
//! Buffers do not alias and work-items do not race, so nothing else needs an order.

use super::address::{Address, Addresses, Motion};
use super::emit::Emitter;
use crate::ir::{Memory, Value};
use std::collections::BTreeMap;

/// Past this many accesses to a memory, the earlier ones count as one, which keeps the search linear.
const MOST_TRACKED: usize = 192;

/// One node's use of one memory.
#[derive(Clone)]
pub(super) struct Touch {
    /// Unknown for an inner loop.
    pub address: Option<Address>,
    pub writes: bool,
    /// Its own iterations reach the memory in order, so it never waits for itself.
    pub keeps_order: bool,
    /// The position of the node.
    pub node: usize,
}

#[derive(Default)]
pub(super) struct Order {
    memories: BTreeMap<Memory, History>,
}

#[derive(Default)]
struct History {
    all: Vec<Touch>,
    /// What a new access is compared with, in program order.
    recent: Vec<Earlier>,
}

struct Earlier {
    touch: Touch,
    token: Value,
    /// The node of the latest write that waits for this access, itself or through others.
    later_write: Option<usize>,
}

impl Order {
    /// Records `touch`, and makes its node wait for the earlier ones that it conflicts with. Each token may become a
    /// FIFO, so it leaves out those that a write among them has waited for already.
    pub fn add(&mut self, emit: &mut Emitter<'_>, addresses: &Addresses<'_>, memory: Memory, touch: Touch) {
        let history = self.memories.entry(memory).or_default();
        let conflicts = |earlier: &Touch| {
            (touch.writes || earlier.writes)
                && Option::zip(touch.address.as_ref(), earlier.address.as_ref())
                    .is_none_or(|(a, b)| addresses.overlap_in_one_iteration(a, b))
        };
        // `followed` descends.
        let (mut followed, mut tokens) = (Vec::new(), Vec::new());
        for earlier in history.recent.iter_mut().rev() {
            let is_implied =
                earlier.later_write.is_some_and(|write| followed.binary_search_by(|node| write.cmp(node)).is_ok());
            if is_implied || conflicts(&earlier.touch) {
                followed.push(earlier.touch.node);
                tokens.extend((!is_implied).then_some(earlier.token));
                earlier.later_write = touch.writes.then_some(touch.node).or(earlier.later_write);
            }
        }
        let node = &mut emit.nodes[touch.node];
        node.after.extend(tokens.into_iter().rev());
        let done = node.done.expect("an access has a token");
        if touch.writes {
            // Whatever conflicts with these conflicts with this write too, which follows them.
            let index = |touch: &Touch| touch.address.as_ref().map(|address| (address.index, address.size));
            history.recent.retain(|earlier| touch.address.is_some() && index(&earlier.touch) != index(&touch));
        }
        history.recent.push(Earlier { touch: touch.clone(), token: done, later_write: None });
        if history.recent.len() > MOST_TRACKED {
            let writes = history.recent.iter().any(|earlier| earlier.touch.writes);
            let token = emit.join(history.recent.drain(..).map(|earlier| earlier.token).collect());
            history.recent.push(Earlier { touch: Touch { address: None, writes, ..touch }, token, later_write: None });
        }
        history.all.push(touch);
    }

    /// For each memory, the accesses that may conflict with one of another iteration. For those in `across`, that
    /// may be an iteration of another instance, about whose addresses nothing is known.
    pub fn carried(self, addresses: &Addresses<'_>, motion: &Motion, across: &[Memory]) -> Vec<(Memory, Vec<Touch>)> {
        let conflict = |memory: Memory, a: &Touch, b: &Touch| {
            (a.writes || b.writes)
                && !(a.node == b.node && a.keeps_order)
                && Option::zip(a.address.as_ref(), b.address.as_ref())
                    .is_none_or(|(a, b)| across.contains(&memory) || addresses.overlap_across_iterations(a, b, motion))
        };
        let involved = |memory: Memory, all: Vec<Touch>| -> Vec<Touch> {
            let writes: Vec<&Touch> = all.iter().filter(|touch| touch.writes).collect();
            let meets_any = |touch: &&Touch| match touch.writes {
                _ if writes.len() > MOST_TRACKED => true,
                true => all.iter().any(|other| conflict(memory, touch, other)),
                false => writes.iter().any(|other| conflict(memory, touch, other)),
            };
            all.iter().filter(meets_any).cloned().collect()
        };
        let touches = self.memories.into_iter().map(|(memory, history)| (memory, involved(memory, history.all)));
        touches.filter(|(_, touches)| !touches.is_empty()).collect()
    }
}
