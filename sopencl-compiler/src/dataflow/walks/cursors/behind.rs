//! Proves that the stores at a cursor stay behind the loads of their loop, as when a list is filtered in place.
//!
//! ```text
//! loop (i in 0..len) (n = 0)
//!   x = load v[i]                `n` starts at `i` and never gains on it,
//!   store v[n], x if keep        so no later iteration loads what this one stores
//! ```
//!
//! Iterations then need no order among them. A store may still overwrite what an earlier iteration loads. But it waits
//! for the loads of its own iteration that it could meet, and each load answers its iterations in order.

use super::Cursors;
use crate::analysis::Polynomial;
use crate::dataflow::emit::Emitter;
use crate::dataflow::order::MemoryUse;
use crate::dataflow::{BufferAccess, NodeKind};

impl Cursors<'_, '_> {
    /// Whether the `accesses` to one memory, which are in program order, are loads and then stores that stay behind them.
    pub fn stay_behind(&self, emit: &Emitter<'_>, accesses: &[MemoryUse]) -> bool {
        let (loads, stores) = accesses.split_at(accesses.iter().take_while(|access| !access.writes).count());
        let port = |access: &MemoryUse| match emit.nodes[access.node].kind {
            NodeKind::Buffer(port) => Some(port),
            _ => None,
        };
        let addresses = &self.facts.addresses;
        let is_behind = |store: &MemoryUse, load: &MemoryUse| {
            let is_tied = store.address.as_ref().zip(load.address.as_ref()).is_some_and(|(a, b)| {
                addresses.overlap_in_one_iteration(a, b) || !addresses.overlap_across_iterations(a, b)
            });
            let ports = port(store).zip(port(load));
            is_tied && ports.is_some_and(|(store, load)| self.is_behind(emit, store, load) == Some(true))
        };
        let are_apart = |store: &MemoryUse, other: &MemoryUse| {
            let both = store.address.as_ref().zip(other.address.as_ref());
            store.node == other.node && store.keeps_order
                || both.is_some_and(|(a, b)| !addresses.overlap_across_iterations(a, b))
        };
        let holds = |store: &MemoryUse| {
            store.writes
                && loads.iter().all(|load| is_behind(store, load))
                && stores.iter().all(|other| are_apart(store, other))
        };
        !loads.is_empty() && self.repeat().counters.len() == 1 && stores.iter().all(holds)
    }

    /// Whether `load` is further on in every later iteration than `store` can be in this one.
    fn is_behind(&self, emit: &Emitter<'_>, store: BufferAccess, load: BufferAccess) -> Option<bool> {
        let (index, walk) =
            (&emit.flow.patterns[store.pattern].index, emit.flow.patterns[load.pattern].motions[0].as_ref()?);
        let stream = self.stream(index).ok().filter(|_| store.element_bits == load.element_bits)?;
        let shape = Some(stream.shape).filter(|shape| shape.step > 0 && !shape.falls && shape.wraps_at.is_none())?;
        let init = match emit.constant(stream.carried.init) {
            Some(constant) => Polynomial::constant(constant as i64, index.bits),
            None => self.form(stream.carried.init, shape.step, index.bits),
        };
        let lead = stream.offset.plus(&init, shape.step).distance_to(&walk.start)?;
        let [lead, stride, step] = [lead, walk.stride.as_constant()?, shape.step].map(i128::from);
        // Indices are known modulo a power of two, so the load must not get a whole turn ahead either.
        let furthest = lead + stride * i128::from(self.head.most_iterations?.saturating_sub(1));
        Some(
            step * i128::from(shape.longest_step) <= stride
                && step * i128::from(shape.reach) < lead + stride
                && furthest < 1 << index.bits,
        )
    }
}
