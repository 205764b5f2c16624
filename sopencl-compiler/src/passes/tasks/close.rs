//! Closes each receiver after the last operation on it, which may be long before Rust drops it.
//!
//! ```text
//! open 0                        _, first = recv 0
//! _, first = recv 0             close_receiver 0
//! _, sum = recv 1         =>    _, sum = recv 1
//! close_receiver 0
//! ```
//!
//! Nothing can tell, except that the sender no longer waits for room. A loop may leave a receiver for good in the middle
//! of an iteration, so there the front end's own closes stay. A sender's close shows, and stays where Rust has it.
//!
//! A launch starts with every channel open and empty. So only a channel that is made in a loop keeps its `open`.

use super::Channel;
use crate::Site;
use crate::interface::signature::Direction;
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

pub fn run(kernel: &mut Kernel, channels: &[Channel]) {
    let ports = (0..).zip(kernel.signature.streams());
    let (endless, ending): (Vec<_>, Vec<_>) = ports.partition(|(_, (_, port))| port.is_beat);
    let inputs = ending.iter().filter(|(_, (_, port))| port.direction == Direction::In);
    let inputs = inputs.map(|&(number, _)| number).collect();
    let endless = endless.iter().map(|&(number, _)| number).collect();
    let access = kernel.channels();
    let mut closer = Closer { values: &mut kernel.values, access, channels, endless };
    closer.block(&mut kernel.body, inputs, false);
}

struct Closer<'a> {
    values: &'a mut Values,
    access: Access,
    channels: &'a [Channel],
    /// The ports of beats, which have no end.
    endless: BTreeSet<u64>,
}

impl Closer<'_> {
    /// Closes `receivers`, which were made before `block`, and those that it makes itself.
    fn block(&mut self, block: &mut Block, receivers: BTreeSet<u64>, is_in_loop: bool) {
        block.retain(|stmt| match self.operation(stmt) {
            Some((op, number)) if op.closes() => {
                !self.endless.contains(&number) && (is_in_loop || op == ChannelOp::CloseSender)
            }
            _ => true,
        });
        let mut last_uses: BTreeMap<u64, Option<usize>> = receivers.into_iter().map(|number| (number, None)).collect();
        for (at, stmt) in block.iter().enumerate() {
            if let Some((ChannelOp::Open, number)) = self.operation(stmt) {
                last_uses.insert(number, Some(at));
            }
            walk(std::slice::from_ref(stmt), &mut |inner| {
                let read = self.operation(inner).filter(|(op, _)| op.reads());
                if let Some(last) = read.and_then(|(_, number)| last_uses.get_mut(&number)) {
                    *last = Some(at);
                }
            });
        }
        let mut closed_after: BTreeMap<Option<usize>, BTreeSet<u64>> = BTreeMap::new();
        last_uses.into_iter().for_each(|(number, last)| _ = closed_after.entry(last).or_default().insert(number));

        let old = std::mem::take(block);
        self.close(block, closed_after.remove(&None).unwrap_or_default(), None);
        for (at, mut stmt) in old.into_iter().enumerate() {
            let mut receivers = closed_after.remove(&Some(at)).unwrap_or_default();
            match &mut stmt.kind {
                // What follows the last use within an arm may wait for the close.
                StmtKind::If(branch) => {
                    self.block(&mut branch.then_block, receivers.clone(), is_in_loop);
                    self.block(&mut branch.else_block, std::mem::take(&mut receivers), is_in_loop);
                }
                StmtKind::Loop(repeat) => self.block(&mut repeat.body, BTreeSet::new(), true),
                _ => {}
            }
            let site = stmt.site;
            let is_needless = !is_in_loop && matches!(self.operation(&stmt), Some((ChannelOp::Open, _)));
            block.extend((!is_needless).then_some(stmt));
            self.close(block, receivers, Some(site));
        }
    }

    fn close(&mut self, block: &mut Block, receivers: BTreeSet<u64>, site: Option<Site>) {
        for number in receivers {
            let (op, channel) = (ChannelOp::CloseReceiver, self.values.constant(number, NUMBER_BITS));
            let kind =
                StmtKind::Transfer(Transfer { op, channel, access: self.access, words: vec![], results: vec![] });
            block.push(Stmt { kind, site: site.unwrap_or(self.channels[number as usize].site) });
        }
    }

    fn operation(&self, stmt: &Stmt) -> Option<(ChannelOp, u64)> {
        let StmtKind::Transfer(transfer) = &stmt.kind else { return None };
        Some((transfer.op, self.values.as_constant(transfer.channel)?))
    }
}
