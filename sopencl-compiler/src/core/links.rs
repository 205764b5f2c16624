//! What joins the parts of one element: channels forward, and feedback, exit conditions and results back.

use super::probes::Watch;
use crate::dataflow::{Feedback, Issue, Region, TAG_BITS};
use crate::plan::{Plan, Sizes};
use hdl_lib::netlist::{Builder, Forward, Wire};
use hdl_lib::parts::{self, Fifo, Outlet, Stream};
use std::collections::HashMap;

pub(super) struct Links<'h> {
    hw: &'h Builder,
    pub sizes: Sizes,
    pub reorders: bool,
    pub channels: HashMap<usize, Stream<'h>>,
    feedbacks: HashMap<Feedback, Outlet<'h>>,
    releases: HashMap<Feedback, Forward<'h>>,
    /// Its `valid`, `ends` and `tag`.
    pub exit: [Forward<'h>; 3],
    /// Pulses at the end of each iteration.
    pub retires: Forward<'h>,
    results: Outlet<'h>,
    pub watch: Watch<'h>,
}

impl<'h> Links<'h> {
    /// Also gives the results of the region's instances.
    pub fn new(hw: &'h Builder, plan: &Plan, region: Region) -> (Self, Stream<'h>) {
        let (data, sizes) = (&plan.flow.regions[region], plan.sizes[region].clone());
        let outputs = &data.nodes.last().expect("a region ends").inputs[2..];
        let (results, stream) = Stream::pending(hw, outputs.iter().map(|&value| plan.flow.values.width(value)).sum());
        let reorders = data.head.as_ref().is_some_and(|head| head.issue == Issue::Interleaved && head.divergent);
        let (channels, feedbacks, releases, watch) = Default::default();
        let (exit, retires) = ([1, 1, TAG_BITS].map(|width| hw.forward(width)), hw.forward(1));
        (Self { hw, sizes, reorders, channels, feedbacks, releases, exit, retires, results, watch }, stream)
    }

    pub fn recall(&mut self, feedback: Feedback, width: u32) -> Stream<'h> {
        let (outlet, stream) = Stream::pending(self.hw, width);
        self.feedbacks.insert(feedback, outlet);
        stream
    }

    /// Each open instance has at most one word in the FIFO, so it needs no credits.
    pub fn pass(&mut self, feedback: Feedback, push: Wire<'h>, data: Wire<'h>) {
        self.feedbacks[&feedback].connect(Fifo::prompt("feedback", self.sizes.contexts.max(2), push, data));
    }

    pub fn release(&mut self, feedback: Feedback) -> Forward<'h> {
        *self.releases.entry(feedback).or_insert_with(|| self.hw.forward(1))
    }

    pub fn exit(&self, valid: Wire<'h>, ends: Wire<'h>, tag: Wire<'h>) {
        self.exit.into_iter().zip([valid, ends, tag]).for_each(|(forward, wire)| forward.drive(wire));
    }

    /// An instance took its place in this queue when it began.
    pub fn finish(&self, valid: Wire<'h>, ends: Wire<'h>, tag: Wire<'h>, results: &[Wire<'h>]) {
        let (depth, data) = (self.sizes.window.max(2), self.hw.concat(results.iter().copied()));
        self.retires.drive(valid);
        self.results.connect(match self.reorders {
            true => parts::reorder(depth, valid & ends, tag, data),
            false => Fifo::prompt("results", depth, valid & ends, data),
        });
    }
}
