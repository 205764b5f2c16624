//! Keeps the operations on channels of different iterations in order, where that could be seen.
//!
//! Within one slice they are in order anyway. But an early slice may take the next iteration while a later one still has
//! this one. That does no harm where the early operation acts as a deeper channel would: a receive ahead of anything,
//! or a send ahead of a send. It does harm where
//!
//! - both are on one end of a channel, as the items would change places;
//! - a send would pass a receive, which may wait for ever;
//! - the iteration makes a channel or starts a task, which takes over ends.
//!
//! Such a loop gets a *baton*. Its first operation takes it, and its last gives it back. An inner loop counts as one
//! operation, and keeps its own instances in order, as its baton outlives them.

use crate::dataflow::{Dataflow, LAUNCH, Operation, Region};
use crate::ir::ChannelOp;
use std::collections::{BTreeMap, BTreeSet};

/// The parts of a region that take and give it.
#[derive(Clone, Copy)]
pub struct Baton {
    pub first: usize,
    pub last: usize,
}

/// `part_of` gives the part of each node. Parts are in the order of their operations.
pub(super) fn of(flow: &Dataflow, region: Region, part_of: impl Fn(usize) -> usize) -> Option<Baton> {
    let mut parts: BTreeMap<usize, Vec<Operation>> = BTreeMap::new();
    for (at, node) in flow.regions[region].nodes.iter().enumerate().filter(|_| region != LAUNCH) {
        flow.operations(node).into_iter().for_each(|operation| parts.entry(part_of(at)).or_default().push(operation));
    }
    let (&first, &last) = parts.keys().next().zip(parts.keys().next_back()).filter(|(first, last)| first != last)?;
    let (mut ends, mut has_sent, mut is_needed) = (BTreeSet::new(), false, false);
    for operations in parts.values() {
        let end = |it: &Operation| (it.channel, it.op.end());
        is_needed |= (operations.iter())
            .any(|it| it.op == ChannelOp::Open || it.op.reads() && has_sent || ends.contains(&end(it)));
        ends.extend(operations.iter().map(end));
        has_sent |= operations.iter().any(|it| matches!(it.op, ChannelOp::Send | ChannelOp::CloseSender));
    }
    is_needed.then_some(Baton { first, last })
}
