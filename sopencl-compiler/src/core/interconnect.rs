//! What joins the parts of one element: queues forward, and feedback, exit conditions and results back.

use super::probes::Stalls;
use crate::dataflow::{EndInputs, Feedback, Issue, Region, TAG_BITS};
use crate::plan::{Link, Plan, Sizes, relays};
use hdl_lib::netlist::{Builder, Forward, Wire};
use hdl_lib::parts::{self, Credits, ExitCondition, Fifo, Outlet, Stream};
use std::collections::HashMap;

pub(super) struct Interconnect<'h> {
    hw: &'h Builder,
    pub sizes: Sizes,
    /// Instances may end out of order, so their results pass a reorder buffer.
    pub reorders: bool,
    has_wide_results: bool,
    pub queues: HashMap<usize, Stream<'h>>,
    feedbacks: HashMap<Feedback, Outlet<'h>>,
    releases: HashMap<Feedback, Forward<'h>>,
    exit_valid: Forward<'h>,
    exit_ends: Forward<'h>,
    exit_tag: Forward<'h>,
    /// Pulses at the end of each iteration.
    pub retires: Forward<'h>,
    /// Pulses when an iteration has made its last operation on a channel.
    pub returns_baton: Forward<'h>,
    results: Outlet<'h>,
    /// For each gathered store, a word for each instance whose stores have all taken effect.
    pub completions: Vec<Stream<'h>>,
    pub stalls: Stalls<'h>,
}

impl<'h> Interconnect<'h> {
    /// Also gives the results of the region's instances.
    pub fn new(hw: &'h Builder, plan: &Plan, region: Region) -> (Self, Stream<'h>) {
        let data = &plan.flow.regions[region];
        let outputs = EndInputs::of(&data.nodes.last().expect("a region ends").inputs).results;
        let (results, stream) = Stream::pending(hw, outputs.iter().map(|&value| plan.flow.values.width(value)).sum());
        let interconnect = Self {
            hw,
            sizes: plan.sizes[region].clone(),
            reorders: data.head.as_ref().is_some_and(|head| head.issue == Issue::Interleaved && head.divergent),
            has_wide_results: relays::is_wide(&plan.flow, region, stream.data.width()),
            queues: HashMap::new(),
            feedbacks: HashMap::new(),
            releases: HashMap::new(),
            exit_valid: hw.forward(1),
            exit_ends: hw.forward(1),
            exit_tag: hw.forward(TAG_BITS),
            retires: hw.forward(1),
            returns_baton: hw.forward(1),
            results,
            completions: Vec::new(),
            stalls: Stalls::default(),
        };
        (interconnect, stream)
    }

    /// The same `words` a cycle later, from a register that holds them until they are taken.
    pub fn stage(&self, words: Stream<'h>) -> Stream<'h> {
        if self.sizes.is_unhurried { words.spaced() } else { words.registered() }
    }

    /// Builds a queue whose source can stall, and gives its output.
    pub fn link(&self, queue: usize, input: Stream<'h>) -> Stream<'h> {
        match self.sizes.links[&queue] {
            Link::Registers { stages, is_cut } => {
                (0..stages).fold(if is_cut { input.decoupled() } else { input }, |words, _| self.stage(words))
            }
            Link::Fifo { depth } => {
                let output = Fifo::prompt("queue", depth, input.moves(), input.data);
                input.ready.drive(Credits::new(depth, input.moves(), output.moves()).available);
                output
            }
        }
    }

    /// The values that the back edge of `feedback` will bring.
    pub fn phi(&mut self, feedback: Feedback, width: u32) -> Stream<'h> {
        let (outlet, stream) = Stream::pending(self.hw, width);
        self.feedbacks.insert(feedback, outlet);
        stream
    }

    /// Each open instance has at most one word in the FIFO, so it needs no credits.
    pub fn back_edge(&mut self, feedback: Feedback, push: Wire<'h>, data: Wire<'h>) {
        self.feedbacks[&feedback].connect(Fifo::prompt("feedback", self.sizes.contexts, push, data));
    }

    pub fn release(&mut self, feedback: Feedback) -> Forward<'h> {
        *self.releases.entry(feedback).or_insert_with(|| self.hw.forward(1))
    }

    /// For the sequencer, which is built before the slice that decides it.
    pub fn exit_condition(&self) -> ExitCondition<'h> {
        ExitCondition { valid: *self.exit_valid, ends: *self.exit_ends, tag: *self.exit_tag }
    }

    pub fn decide_exit(&self, exit: ExitCondition<'h>) {
        self.exit_valid.drive(exit.valid);
        self.exit_ends.drive(exit.ends);
        self.exit_tag.drive(exit.tag);
    }

    /// Ends an iteration when `valid` is set. An instance took its place among the results when it began.
    pub fn finish(&self, valid: Wire<'h>, EndInputs { ends, tag, results }: EndInputs<'_, Wire<'h>>) {
        let depth = self.sizes.window;
        let data = self.hw.concat(results.iter().copied());
        self.retires.drive(valid);
        let results = match self.reorders && depth > 1 {
            true => parts::reorder(depth, valid & ends, tag, data),
            false if self.has_wide_results => Fifo::wide("results", depth, valid & ends, data),
            false => Fifo::eager("results", depth, valid & ends, data),
        };
        self.results.connect(Stream::join(self.hw, &[&[results], &self.completions[..]].concat()));
    }
}
