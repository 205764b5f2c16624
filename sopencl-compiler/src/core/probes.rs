//! The bits from which a simulator makes a loop's profile and explains a timeout. None is exported.

use crate::dataflow::{Action, Flow, Node, NodeKind, Region};
use crate::system::accelerator::{LoopProbes, Wait, WaitCause};
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{Credits, Stream};

/// More than any unit has in flight.
const MOST_UNANSWERED: u32 = 1 << 15;

#[derive(Default)]
pub(super) struct Watch<'h> {
    dependences: Vec<Wire<'h>>,
    units: Vec<(WaitCause, String, Wire<'h>)>,
}

impl<'h> Watch<'h> {
    pub fn held_by_dependence(&mut self, when: Wire<'h>) {
        self.dependences.push(when);
    }

    pub fn held_by_link(&mut self, when: Wire<'h>) {
        self.units.push((WaitCause::Memory, "the card's link".into(), when));
    }

    pub fn unit(&mut self, flow: &Flow, node: &Node, requests: Stream<'h>, answers: Stream<'h>) {
        let (cause, what) = match &node.kind {
            NodeKind::Port(port) => {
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
        self.units.push((cause, what, unanswered & !answers.valid));
    }

    /// Each cycle in which an active loop starts nothing is put down to one cause at most.
    pub fn probes(self, flow: &Flow, region: Region, active: Wire<'h>, starts: Wire<'h>) -> LoopProbes {
        let hw = active.builder();
        let mut causes = self.units;
        causes.sort_by_key(|&(cause, ..)| cause != WaitCause::InnerLoop);
        let after_loops = causes.partition_point(|&(cause, ..)| cause == WaitCause::InnerLoop);
        causes.insert(after_loops, (WaitCause::Dependence, "an earlier iteration".into(), hw.any(self.dependences)));
        let mut unexplained = active & !starts;
        let mut waits = Vec::new();
        for (cause, what, holds) in causes.into_iter().filter(|(.., holds)| holds.as_constant().is_none()) {
            waits.push(Wait { cause, what, probe: hw.probe(unexplained & holds) });
            unexplained = unexplained & !holds;
        }
        let (site, label) = (flow.regions[region].site, flow.label(region).into());
        LoopProbes { region, site, label, active: hw.probe(active), starts: hw.probe(starts), waits }
    }
}
