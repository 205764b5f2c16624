//! The bits from which a simulator makes a loop's profile and explains a timeout. None is exported.

use crate::Site;
use crate::dataflow::{Action, Dataflow, Node, NodeKind, Region};
use crate::ir::ChannelOp;
use hdl_lib::netlist::{Probe, Wire};
use hdl_lib::parts::{Credits, Stream};

/// More than any server has in flight.
const MOST_UNANSWERED: u32 = 1 << 15;

/// Bits that show what one loop does in a cycle.
#[derive(Clone)]
pub struct LoopProbes {
    /// The position of its task.
    pub task: usize,
    pub region: Region,
    pub site: Site,
    /// Such as "work-items" or "loop".
    pub label: String,
    /// The loop has work that it has not finished.
    pub active: Probe,
    /// An iteration starts.
    pub starts: Probe,
    /// What holds the loop up, such as "a load from `x`", and whether it does so now.
    pub waits: Vec<Wait>,
}

#[derive(Clone)]
pub struct Wait {
    pub cause: WaitCause,
    pub what: String,
    pub probe: Probe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitCause {
    Memory,
    Dependence,
    InnerLoop,
    Channel,
}

/// The reasons for which one loop may stall, as they come up while it is built.
#[derive(Default)]
pub(super) struct Stalls<'h> {
    dependences: Vec<Wire<'h>>,
    servers: Vec<(WaitCause, String, Wire<'h>)>,
}

impl<'h> Stalls<'h> {
    pub fn held_by_dependence(&mut self, when: Wire<'h>) {
        self.dependences.push(when);
    }

    pub fn held_by_system(&mut self, waits_for: &str, when: Wire<'h>) {
        self.servers.push((WaitCause::Memory, waits_for.into(), when));
    }

    pub fn held_by_channel(&mut self, op: ChannelOp, channel: &str, site: Site, when: Wire<'h>) {
        let what = if op == ChannelOp::Send { "room in" } else { "an item of" };
        self.servers.push((WaitCause::Channel, format!("{what} `{channel}` at {site}"), when));
    }

    pub fn server(&mut self, flow: &Dataflow, node: &Node, requests: Stream<'h>, answers: Stream<'h>) {
        let (cause, what) = match &node.kind {
            NodeKind::Buffer(port) => {
                let action = match port.action {
                    Action::Read => "the load from",
                    Action::Write => "the store to",
                    Action::Update(_) => "the atomic on",
                };
                (WaitCause::Memory, format!("{action} `{}` at {}", flow.memories[port.memory].name, node.site))
            }
            NodeKind::Loop(inner) => (WaitCause::InnerLoop, format!("the {} at {}", flow.label(*inner), node.site)),
            _ => return self.held_by_dependence(requests.valid & !*requests.ready),
        };
        let unanswered = Credits::new(MOST_UNANSWERED, requests.moves(), answers.moves()).taken.any_set();
        self.servers.push((cause, what, unanswered & !answers.valid));
    }

    /// Each cycle in which an active loop starts nothing is put down to one cause at most.
    pub fn probes(self, flow: &Dataflow, region: Region, active: Wire<'h>, starts: Wire<'h>) -> LoopProbes {
        let hw = active.builder();
        let mut causes = self.servers;
        causes.sort_by_key(|&(cause, ..)| (cause != WaitCause::InnerLoop, cause != WaitCause::Channel));
        let after_loops =
            causes.partition_point(|&(cause, ..)| matches!(cause, WaitCause::InnerLoop | WaitCause::Channel));
        causes.insert(after_loops, (WaitCause::Dependence, "an earlier iteration".into(), hw.any(self.dependences)));
        let mut unexplained = active & !starts;
        let mut waits = Vec::new();
        for (cause, what, holds) in causes.into_iter().filter(|(.., holds)| holds.as_constant().is_none()) {
            waits.push(Wait { cause, what, probe: hw.probe(unexplained & holds) });
            unexplained = unexplained & !holds;
        }
        let site = flow.regions[region].site;
        let label = flow.label(region).into();
        LoopProbes { task: 0, region, site, label, active: hw.probe(active), starts: hw.probe(starts), waits }
    }
}
