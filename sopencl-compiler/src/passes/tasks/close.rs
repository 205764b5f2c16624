//! Closes each end of a channel after the last operation on it.
//!
//! ```text
//! open 0                        loop
//! loop                            send 0, x
//!   send 0, x             =>    close_sender 0
//! _, sum = recv 1               _, sum = recv 1
//! ```
//!
//! Rust drops an end no sooner than that, so a task that waits for the drop is never left waiting. Closing sooner than
//! Rust changes no item, as nothing more would have been sent or taken. A loop may leave an end for good in the middle
//! of an iteration, so there the front end's own closes stay.
//!
//! A launch starts with every channel open and empty. So only a channel that is made in a loop keeps its `open`.

use super::Channel;
use crate::Site;
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// One end of the channel with this number.
type Which = (u64, End);

pub fn run(kernel: &mut Kernel, channels: &[Channel]) {
    let ports = (0..).zip(kernel.signature.streams());
    let (endless, ending): (Vec<_>, Vec<_>) = ports.partition(|(_, (_, port))| port.is_beat);
    let ends = ending.iter().map(|&(number, (_, port))| (number, End::of_kernel(port.direction))).collect();
    let endless = endless.iter().map(|&(number, _)| number).collect();
    let access = kernel.channels();
    let mut closer = Closer { values: &mut kernel.values, access, channels, endless };
    closer.block(&mut kernel.body, ends, false);
}

struct Closer<'a> {
    values: &'a mut Values,
    access: Access,
    channels: &'a [Channel],
    /// The ports of beats, which have no end.
    endless: BTreeSet<u64>,
}

impl Closer<'_> {
    /// Closes `ends`, which were made before `block`, and those that it makes itself.
    fn block(&mut self, block: &mut Block, ends: BTreeSet<Which>, is_in_loop: bool) {
        block.retain(|stmt| {
            self.operation(stmt)
                .is_none_or(|(op, number)| !op.closes() || is_in_loop && !self.endless.contains(&number))
        });
        let mut last_uses: BTreeMap<Which, Option<usize>> = ends.into_iter().map(|end| (end, None)).collect();
        for (at, stmt) in block.iter().enumerate() {
            if let Some((ChannelOp::Open, number)) = self.operation(stmt) {
                last_uses.extend([End::Sender, End::Receiver].map(|end| ((number, end), Some(at))));
            }
            walk(std::slice::from_ref(stmt), &mut |inner| {
                let used =
                    self.operation(inner).and_then(|(op, number)| Some((number, op.end().filter(|_| !op.closes())?)));
                if let Some(last) = used.and_then(|end| last_uses.get_mut(&end)) {
                    *last = Some(at);
                }
            });
        }
        let mut closed_after: BTreeMap<Option<usize>, BTreeSet<Which>> = BTreeMap::new();
        last_uses.into_iter().for_each(|(end, last)| _ = closed_after.entry(last).or_default().insert(end));

        let old = std::mem::take(block);
        self.close(block, closed_after.remove(&None).unwrap_or_default(), None);
        for (at, mut stmt) in old.into_iter().enumerate() {
            let mut ends = closed_after.remove(&Some(at)).unwrap_or_default();
            match &mut stmt.kind {
                // What follows the last use within an arm may wait for the close.
                StmtKind::If(branch) => {
                    self.block(&mut branch.then_block, ends.clone(), is_in_loop);
                    self.block(&mut branch.else_block, std::mem::take(&mut ends), is_in_loop);
                }
                StmtKind::Loop(repeat) => self.block(&mut repeat.body, BTreeSet::new(), true),
                _ => {}
            }
            let site = stmt.site;
            let is_needless = !is_in_loop && matches!(self.operation(&stmt), Some((ChannelOp::Open, _)));
            block.extend((!is_needless).then_some(stmt));
            self.close(block, ends, Some(site));
        }
    }

    fn close(&mut self, block: &mut Block, ends: BTreeSet<Which>, site: Option<Site>) {
        for (number, end) in ends {
            let op = if end == End::Sender { ChannelOp::CloseSender } else { ChannelOp::CloseReceiver };
            let channel = self.values.constant(number, NUMBER_BITS);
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
