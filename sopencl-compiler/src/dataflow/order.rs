//! Memory ordering: ties together the accesses of one work-item that may touch the same place.
//!
//! ```text
//! store m[a]              t1 = store m[a]
//! load m[a + 1]           load m[a + 1]
//! load m[b]               load m[b] after t1
//! ```
//!
//! The invariant: of any two accesses of an iteration that may overlap, one of them a write, a chain of tokens leads from
//! the earlier to the later. Accesses are added in program order, and each waits for the earlier ones that it conflicts
//! with. One is forgotten only behind a write or a join that conflicts with all that it does, so the chain stays whole.
//!
//! Buffers do not alias and work-items do not race, so nothing else needs an order.

use super::address::{Address, Addresses};
use super::emit::Emitter;
use crate::config::tuning::dataflow::MOST_TRACKED_ACCESSES;
use crate::ir::{Carries, Loop, Memory, Value};
use std::collections::BTreeMap;

/// One node's use of one memory.
#[derive(Clone)]
pub(super) struct MemoryUse {
    /// Unknown for an inner loop.
    pub address: Option<Address>,
    pub writes: bool,
    /// Its own iterations reach the memory in order, so it never waits for itself.
    pub keeps_order: bool,
    /// The position of the node.
    pub node: usize,
}

pub(super) struct Order {
    memories: BTreeMap<Memory, History>,
    /// The memories whose stores are those of different lanes.
    apart: Vec<Memory>,
}

#[derive(Default)]
struct History {
    all: Vec<MemoryUse>,
    /// What a new access is compared with, in program order.
    recent: Vec<Earlier>,
}

struct Earlier {
    access: MemoryUse,
    token: Value,
    /// The node of the latest write that waits for this access, itself or through others.
    later_write: Option<usize>,
}

impl Order {
    /// For the body of `repeat`, or for the launch.
    pub fn new(repeat: Option<&Loop>) -> Self {
        let notes = repeat.iter().flat_map(|repeat| &repeat.carries);
        let apart = notes.filter(|&(_, &carries)| carries == Carries::Apart).map(|(&memory, _)| memory).collect();
        Self { memories: BTreeMap::new(), apart }
    }

    /// Records `access`, and makes its node wait for the earlier ones that it conflicts with. Each token may become a
    /// FIFO, so it leaves out those that a write among them has waited for already.
    pub fn add(&mut self, emit: &mut Emitter<'_>, addresses: &Addresses<'_>, memory: Memory, access: MemoryUse) {
        let history = self.memories.entry(memory).or_default();
        let is_apart = access.writes && access.address.is_some() && self.apart.contains(&memory);
        let conflicts = |earlier: &MemoryUse| {
            (access.writes || earlier.writes)
                && Option::zip(access.address.as_ref(), earlier.address.as_ref())
                    .is_none_or(|(a, b)| !(is_apart && earlier.writes) && addresses.overlap_in_one_iteration(a, b))
        };
        // `followed` descends.
        let mut followed = Vec::new();
        let mut tokens = Vec::new();
        for earlier in history.recent.iter_mut().rev() {
            let is_implied =
                earlier.later_write.is_some_and(|write| followed.binary_search_by(|node| write.cmp(node)).is_ok());
            if is_implied || conflicts(&earlier.access) {
                followed.push(earlier.access.node);
                tokens.extend((!is_implied).then_some(earlier.token));
                earlier.later_write = access.writes.then_some(access.node).or(earlier.later_write);
            }
        }
        let node = &mut emit.nodes[access.node];
        node.after.extend(tokens.into_iter().rev());
        let done = node.done.expect("an access has a token");
        if access.writes && !is_apart {
            // Whatever conflicts with these conflicts with this write too, which follows them.
            let index = |access: &MemoryUse| access.address.as_ref().map(|address| (address.index, address.size));
            history.recent.retain(|earlier| access.address.is_some() && index(&earlier.access) != index(&access));
        }
        history.recent.push(Earlier { access: access.clone(), token: done, later_write: None });
        if history.recent.len() > MOST_TRACKED_ACCESSES {
            let writes = history.recent.iter().any(|earlier| earlier.access.writes);
            let token = emit.join(history.recent.drain(..).map(|earlier| earlier.token).collect());
            history.recent.push(Earlier {
                access: MemoryUse { address: None, writes, ..access },
                token,
                later_write: None,
            });
        }
        history.all.push(access);
    }

    pub fn accesses(&self, memory: Memory) -> &[MemoryUse] {
        self.memories.get(&memory).map_or(&[], |history| &history.all)
    }

    /// Makes each write to `memory` wait for all loads before it, whatever their addresses. It then follows those of
    /// earlier iterations too.
    pub fn tie(&self, emit: &mut Emitter<'_>, memory: Memory) {
        let mut loaded = Vec::new();
        for access in self.accesses(memory).iter().filter(|access| access.address.is_some()) {
            let node = &mut emit.nodes[access.node];
            if access.writes {
                let new: Vec<Value> = loaded.iter().copied().filter(|token| !node.after.contains(token)).collect();
                node.after.extend(new);
            } else {
                loaded.extend(node.done);
            }
        }
    }

    /// For each memory but the `free` ones, the accesses that may conflict with one of another iteration. For those in
    /// `across`, that may be an iteration of another instance, about whose addresses nothing is known.
    pub fn carried(
        self,
        addresses: &Addresses<'_>,
        free: &[Memory],
        across: &[Memory],
    ) -> Vec<(Memory, Vec<MemoryUse>)> {
        let conflict = |memory: Memory, a: &MemoryUse, b: &MemoryUse| {
            (a.writes || b.writes)
                && !(a.node == b.node && a.keeps_order)
                && Option::zip(a.address.as_ref(), b.address.as_ref())
                    .is_none_or(|(a, b)| across.contains(&memory) || addresses.overlap_across_iterations(a, b))
        };
        let involved = |memory: Memory, all: Vec<MemoryUse>| -> Vec<MemoryUse> {
            let writes: Vec<&MemoryUse> = all.iter().filter(|access| access.writes).collect();
            let meets_any = |access: &&MemoryUse| match access.writes {
                _ if writes.len() > MOST_TRACKED_ACCESSES => true,
                true => all.iter().any(|other| conflict(memory, access, other)),
                false => writes.iter().any(|other| conflict(memory, access, other)),
            };
            all.iter().filter(meets_any).cloned().collect()
        };
        let histories = self.memories.into_iter().filter(|(memory, _)| !free.contains(memory));
        let accesses = histories.map(|(memory, history)| (memory, involved(memory, history.all)));
        accesses.filter(|(_, accesses)| !accesses.is_empty()).collect()
    }
}
