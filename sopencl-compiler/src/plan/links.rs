//! What a queue is made of when its source can stall, and where the path of `ready` is cut.
//!
//! Such a queue may be a few registers in a row, or only wires. `ready` then runs backwards through it, through the
//! slice before it and through the taps before that, all in one cycle. So this adds up the handshakes on each such path
//! from its far end, and cuts it before it gets too long for the clock.

use super::timeline::Timeline;
use crate::config::tuning::queues::{LONGEST_CHAIN, LONGEST_READY_PATH, PORT_READY_PATH};
use crate::dataflow::{BufferAccess, NodeKind, Route};
use hdl_lib::memory::walk::TAP_LATENCY;

/// A queue that takes a stream.
#[derive(Clone, Copy)]
pub enum Link {
    /// So many registers in a row. If it `is_cut`, another comes first, whose `ready` is a register too.
    Registers {
        stages: u32,
        is_cut: bool,
    },
    Fifo {
        depth: u32,
    },
}

impl Timeline<'_> {
    /// Whether the source of `queue` can wait for it.
    pub fn can_stall(&self, queue: usize) -> bool {
        let from = self.plan.sliced.queues[queue].from;
        self.server(from).map_or_else(|| self.plan.datapaths[&from].stalls, |node| node.is_gathered())
    }

    /// The queues that must not pass `ready` on, if the parts take a token at `starts`.
    pub fn choose_cuts(&self, starts: &[u32]) -> Vec<bool> {
        let sliced = &self.plan.sliced;
        let mut cuts = vec![false; sliced.queues.len()];
        // For each part, the handshakes that lie between a register and its `ready`.
        let mut paths = vec![0; sliced.parts.len()];
        for part in (0..sliced.parts.len()).rev() {
            let behind = |(_, queue): (usize, &crate::slice::Queue)| paths[queue.to];
            paths[part] = match (self.server(part).map(|node| &node.kind), self.plan.datapaths.get(&part)) {
                (Some(NodeKind::Buffer(BufferAccess { route: Route::Tap { .. }, .. })), _) => {
                    TAP_LATENCY + sliced.outputs(part).map(behind).sum::<u32>()
                }
                (Some(NodeKind::Buffer(_)), _) => PORT_READY_PATH,
                (_, Some(datapath)) if datapath.stalls => {
                    let mut longest = 0;
                    for (number, queue) in sliced.outputs(part) {
                        let wait = self.wait(number, starts);
                        let path = if wait > LONGEST_CHAIN { 0 } else { paths[queue.to] + wait };
                        cuts[number] = path + 1 + datapath.depth() > LONGEST_READY_PATH;
                        longest = longest.max(if cuts[number] { 0 } else { path });
                    }
                    longest + 1 + datapath.depth()
                }
                (_, Some(datapath)) if datapath.resources.is_empty() && datapath.loans.is_empty() => 1,
                // A sequencer, a gate and an arbiter take most of a cycle themselves.
                _ => LONGEST_READY_PATH,
            };
        }
        cuts
    }
}
