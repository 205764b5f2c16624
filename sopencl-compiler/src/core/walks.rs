//! Feeds the address generators of a loop with its runs, ahead of its sequencer.
//!
//! ```text
//! instances ─┬─▶ queue ────────────────────▶ sequencer ─▶ .. ─▶ taps
//!            └─▶ odometer ─▶ runs ─▶ address generators ───────┘
//! ```
//!
//! The *odometer* is a second sequencer, which has all of the loop's counters but the fastest. So it makes one token for
//! each run. Each walk adds its strides up as the odometer turns, and needs no product. A loop with one counter needs
//! no odometer.

use super::element::Tokens;
use super::interconnect::Interconnect;
use super::{ClientKind, CoreBuilder};
use crate::config::tuning::queues::MOST_WAITING_INSTANCES;
use crate::dataflow::{Count, Header, Region, Walk};
use crate::ir::Value;
use crate::plan::{Sizes, relays};
use hdl_lib::memory::walk::{self, Runs};
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{Fifo, Policy, Sequencer, Stream, Token};
use std::collections::BTreeSet;

impl<'h> CoreBuilder<'h, '_> {
    /// Builds the sequencer of a loop. Also gives its walks, which still lack their taps.
    pub(super) fn sequencer_and_walks(
        &mut self,
        region: Region,
        head: &Header,
        instances: Stream<'h>,
        interconnect: &Interconnect<'h>,
    ) -> (Tokens<'h>, Vec<walk::Walk<'h>>) {
        if head.walks.is_empty() {
            return (self.sequencer(region, head, instances, interconnect), Vec::new());
        }
        let imports: u32 = head.imports.iter().map(|&value| self.plan.flow.values.width(value)).sum();
        let [for_runs, for_sequencer] = match head.has_one_run {
            // The generators are idle until then, and what they need holds still.
            true => [Stream::new(instances.moves(), instances.data), instances],
            false => fork(instances, 2).try_into().unwrap_or_else(|_| unreachable!("a fork of two")),
        };
        let walks = self.describe_runs(region, head, for_runs);
        let mut waiting = for_sequencer.with_data(instances.data.resize(imports));
        if !head.has_one_run {
            waiting = Fifo::buffer("instances", waiting_instances(&interconnect.sizes), waiting);
        }
        (self.sequencer(region, head, waiting, interconnect), walks)
    }

    /// Each of `instances` has a run for each reading of the slower counters.
    fn describe_runs(&mut self, region: Region, head: &Header, instances: Stream<'h>) -> Vec<walk::Walk<'h>> {
        let hw = self.hw;
        let slower = head.counters.get(1..).unwrap_or_default();
        let tag_bits = self.plan.sizes[region].contexts.ilog2();
        hw.module("runs", "Describes each run of the loop to its address generators.", || {
            let described = head.walks.iter().flat_map(Walk::values);
            let wanted: BTreeSet<Value> =
                described.chain(slower.iter().flat_map(Count::bounds)).chain([head.live]).collect();
            let given = self.unpack(&[&head.imports[..], &head.described].concat(), instances.data);
            let (imports, wires): (Vec<Value>, Vec<Wire<'h>>) =
                given.into_iter().filter(|(it, _)| wanted.contains(it)).unzip();
            let mut descriptors = instances.with_data(hw.concat(wires));
            if !head.has_one_run {
                descriptors = descriptors.spaced();
            }
            let values = self.instance_values(region, &imports, wanted);
            let bounds = |data: Wire<'h>| values.bounds(data, head.live, slower);
            let odometer =
                Sequencer { policy: Policy::InOrder, bounds: &bounds, exit: None, halt: self.halt(region), tag_bits };
            let token = match slower {
                [] => only_run(descriptors, tag_bits),
                _ => odometer.build(hw, descriptors),
            };

            let wire = |value: Value| values.get(token.stream.data, value);
            let build = |(walk, starts): (&Walk, Stream<'h>)| {
                let strides = walk.strides.iter().map(|&stride| wire(stride));
                let runs = Runs {
                    starts: starts.with_data(offsets(&token, strides).fold(wire(walk.start), |sum, more| sum + more)),
                    span: wire(walk.span),
                    is_wanted: wire(walk.is_wanted),
                    is_fresh: token.first & hw.bit(walk.is_fresh),
                    context: token.tag,
                };
                walk::Walk {
                    name: format!("{}_walk", self.plan.flow.memories[walk.memory].name),
                    shape: self.plan.walk_shape(region, walk),
                    runs,
                    pitch: wire(walk.pitch),
                    taps: Vec::new(),
                    cancel: self.halt(region),
                    is_far: relays::serves_large_array(&self.plan.flow, self.config, region),
                    is_pending: descriptors.valid | token.stream.valid,
                }
            };
            head.walks.iter().zip(fork(token.stream, head.walks.len())).map(build).collect()
        })
    }

    /// Joins the `walks` of `region` to their taps, once its body is built.
    pub(super) fn close_walks(&mut self, region: Region, head: &Header, walks: Vec<walk::Walk<'h>>) {
        for (number, (mut walk, described)) in walks.into_iter().zip(&head.walks).enumerate() {
            walk.taps = (0..walk.shape.taps.len()).filter_map(|tap| self.taps.remove(&(region, number, tap))).collect();
            self.add_client(described.memory, ClientKind::Walk(walk));
        }
    }
}

fn waiting_instances(sizes: &Sizes) -> u32 {
    sizes.window.clamp(2, MOST_WAITING_INSTANCES.max(sizes.contexts))
}

/// Lets an instance into the `sequencer` only once the one before with its context has made its last token. Otherwise
/// a short or empty instance would let a later one overtake onto a track that is in use.
pub(super) fn one_per_context<'h>(
    contexts: u32,
    instances: Stream<'h>,
    sequencer: impl FnOnce(Stream<'h>) -> Token<'h>,
) -> Token<'h> {
    let hw = instances.valid.builder();
    let next = hw.state("next_context", contexts.ilog2(), 0);
    let taken = hw.state("taken_contexts", contexts, 0);
    let is_free = !(*taken >> *next).bit(0);
    let admitted = Stream::new(instances.valid & is_free, instances.data);
    instances.ready.drive(*admitted.ready & is_free);
    let token = sequencer(admitted);
    let bit =
        |when: Wire<'h>, context: Wire<'h>| when.mux(taken.like(1) << context.resize(next.width()), taken.like(0));
    taken.set(*taken & !bit(token.stream.moves() & token.last, token.tag) | bit(instances.moves(), *next));
    next.set_when(instances.moves(), *next + 1);
    token
}

/// The token of a loop with one counter, whose instances are its runs.
fn only_run(stream: Stream<'_>, tag_bits: u32) -> Token<'_> {
    let hw = stream.valid.builder();
    let tag = hw.state("tag", tag_bits, 0);
    let tag = tag.set_when(stream.moves(), *tag + 1);
    Token {
        stream,
        indices: Vec::new(),
        wraps: Vec::new(),
        sums: Vec::new(),
        first: hw.bit(true),
        last: hw.bit(true),
        tag,
    }
}

/// For each of the odometer's counters that has a stride, that stride times the counter's steps so far.
fn offsets<'h>(token: &Token<'h>, strides: impl Iterator<Item = Wire<'h>>) -> impl Iterator<Item = Wire<'h>> {
    let moves = token.stream.moves();
    let mut turns = moves;
    let offset = move |(stride, &wraps): (Wire<'h>, &Wire<'h>)| {
        let restarts = turns & wraps | moves & token.last;
        let steps = std::mem::replace(&mut turns, restarts) | restarts;
        (stride.as_constant() != Some(0)).then(|| {
            let offset = moves.builder().state("offset", stride.width(), 0);
            offset.set_when(steps, restarts.mux(stride.like(0), *offset + stride))
        })
    };
    strides.zip(&token.wraps).filter_map(offset)
}

/// Gives each word of `input` to `count` takers at once. Their `ready` may not look at `valid`.
fn fork(input: Stream<'_>, count: usize) -> Vec<Stream<'_>> {
    let hw = input.valid.builder();
    let outputs: Vec<Stream<'_>> = (0..count).map(|_| Stream::new(input.moves(), input.data)).collect();
    input.ready.drive(hw.all(outputs.iter().map(|output| *output.ready)));
    outputs
}
