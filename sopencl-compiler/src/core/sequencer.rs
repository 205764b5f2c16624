//! The sequencer of a loop, fitted to the values of its head.

use super::element::Tokens;
use super::interconnect::Interconnect;
use super::{CoreBuilder, walks};
use crate::config::tuning::queues::LONGEST_SPACING;
use crate::dataflow::{Count, Header, Issue, Node, NodeKind, Region, TAG_BITS};
use crate::ir::{Operator, Value};
use crate::plan::{Datapath, relays};
use hdl_lib::netlist::{Forward, Wire};
use hdl_lib::parts::{Bounds, Counter, Credits, ExitCondition, Policy, Ring, RunningSum, Sequencer, Stream};
use std::collections::{HashMap, HashSet};

/// Where some of the values of an instance are: in its data, or on wires that reach every loop.
pub(super) struct InstanceValues<'h> {
    /// The lowest bit and the width of each.
    imported: HashMap<Value, (u32, u32)>,
    broadcast: HashMap<Value, Wire<'h>>,
}

/// Registers beside a sequencer for what only an instance's first token reads. They load in every cycle unless such a
/// token is on offer, so their enable needs no handshake. Meanwhile no instance enters, as they would miss its values.
struct WideImports<'h> {
    holds: Forward<'h>,
    values: Vec<(Value, Wire<'h>)>,
}

impl<'h> InstanceValues<'h> {
    pub fn get(&self, data: Wire<'h>, value: Value) -> Wire<'h> {
        self.imported.get(&value).map_or_else(|| self.broadcast[&value], |&(low, width)| data.slice(low, width))
    }

    pub fn bounds(&self, data: Wire<'h>, live: Value, counters: &[Count]) -> Bounds<'h> {
        let counter = |count: &Count| {
            let [start, limit, step, is_single] = count.bounds().map(|value| self.get(data, value));
            Counter { start, limit, step, is_single, counts_ahead: count.counts_ahead }
        };
        Bounds { live: self.get(data, live), counters: counters.iter().map(counter).collect(), sums: Vec::new() }
    }
}

impl<'h> CoreBuilder<'h, '_> {
    /// For instances whose data holds `imports`, from bit 0 up.
    pub(super) fn instance_values(
        &mut self,
        region: Region,
        imports: &[Value],
        needed: impl IntoIterator<Item = Value>,
    ) -> InstanceValues<'h> {
        let mut end = 0;
        let place = |&value: &Value| {
            let width = self.plan.flow.values.width(value);
            end += width;
            (value, (end - width, width))
        };
        let imported: HashMap<Value, (u32, u32)> = imports.iter().map(place).collect();
        let broadcast = needed.into_iter().filter(|value| !imported.contains_key(value));
        let broadcast = broadcast.map(|value| (value, self.nearby(region, value))).collect();
        InstanceValues { imported, broadcast }
    }

    /// Builds the sequencer of a loop.
    pub(super) fn sequencer(
        &mut self,
        region: Region,
        head: &Header,
        instances: Stream<'h>,
        interconnect: &Interconnect<'h>,
    ) -> Tokens<'h> {
        let needed = head.counters.iter().flat_map(Count::bounds).chain([head.live]);
        let needed = needed.chain(head.sums.iter().flat_map(|sum| [sum.start, sum.step]));
        let nodes = &self.plan.flow.regions[region].nodes;
        let sizes = &interconnect.sizes;
        let mut read_later = read_after_first(nodes, head.first);
        // The slowest counter never starts again.
        let restarts = head.counters.iter().rev().skip(1).flat_map(|count| [count.start, count.is_single]);
        read_later.extend(head.counters.iter().flat_map(|count| [count.limit, count.step]).chain(restarts));
        read_later.insert(head.live);
        read_later.extend(head.sums.iter().map(|sum| sum.step));
        let mut imports = self.unpack(&head.imports, instances.data);
        let (instances, wide) = self.split_off_wide(region, instances, &mut imports, |value| {
            read_later.contains(&value) || needed.clone().any(|it| it == value)
        });
        imports.sort_by_key(|(value, _)| !read_later.contains(value));
        let parked_bits = imports.iter().filter(|(it, _)| read_later.contains(it)).map(|(_, wire)| wire.width()).sum();
        let (imports, wires): (Vec<Value>, Vec<Wire<'h>>) = imports.into_iter().unzip();
        let instances = instances.with_data(self.hw.concat(wires));
        let instance = self.instance_values(region, &imports, needed);
        let bounds = |data: Wire<'h>| {
            let Bounds { live, counters, .. } = instance.bounds(data, head.live, &head.counters);
            let range = |(position, counter)| self.flow_control.range(head, position, counter);
            let sums = head.sums.iter().map(|sum| {
                let [start, step] = [sum.start, sum.step].map(|value| instance.get(data, value));
                RunningSum { counter: sum.counter, start, step, saturates: sum.saturates }
            });
            Bounds { live, counters: counters.into_iter().enumerate().map(range).collect(), sums: sums.collect() }
        };
        let can_stop = nodes.iter().any(|node| node.kind == NodeKind::ExitCondition);
        let exit = interconnect.exit_condition();
        let keeps_order = !head.divergent && head.imports.contains(&head.live);
        let spacing = sizes.slowest.map_or(0, |trip| trip.cycles).min(LONGEST_SPACING);
        let policy = match head.issue {
            // The loops around an array have time to spare, and their handshakes would make one long path.
            Issue::Counted if self.plan.flow.is_tiled(region) && !self.plan.flow.regions[region].is_innermost() => {
                Policy::Paused
            }
            Issue::Counted | Issue::Speculative => Policy::InOrder,
            Issue::Stepwise | Issue::Interleaved => {
                Policy::Ring(Ring { contexts: sizes.contexts, spacing, parked_bits, keeps_order })
            }
        };
        let is_decided = exit.valid;
        // A tag tells the open instances apart, or only those that take turns.
        let tags =
            if interconnect.reorders || head.issue == Issue::Speculative { sizes.window } else { sizes.contexts };
        let tag_bits = if read_later.contains(&head.tag) || !head.walks.is_empty() { tags.ilog2() } else { 0 };
        let exit = can_stop.then_some(ExitCondition { tag: exit.tag.resize(tag_bits), ..exit });
        let sequencer = Sequencer { policy, bounds: &bounds, exit, halt: self.halt(region), tag_bits };
        // Walks and sorted stores keep a track for each context, and find it by the low bits of the tag.
        let has_tracks = !head.walks.is_empty() || head.divergent && nodes.iter().any(Node::is_sorted);
        let token = match sizes.contexts {
            contexts @ 2.. if has_tracks => {
                walks::one_per_context(contexts, instances, |admitted| sequencer.build(self.hw, admitted))
            }
            _ => sequencer.build(self.hw, instances),
        };
        let wraps = token.wraps.first().filter(|_| token.wraps.len() > 1);
        let ends_run = wraps.map_or(token.last, |&wraps| wraps | token.last);

        let mut values = self.unpack(&imports, token.stream.data);
        if let Some(WideImports { holds, values: wide }) = wide {
            // Where nothing can hold a token up, synthesis finds `ready` constant, and drops the enable.
            let is_unhindered = |it: &Datapath| it.ii == 1 && it.sends.is_empty() && it.resources.is_empty();
            let is_taken = self.plan.regions[region].datapaths.get(&0).is_some_and(is_unhindered);
            holds.drive(token.stream.valid & token.first & !(self.hw.bit(is_taken) & *token.stream.ready));
            values.extend(wide);
        }
        let indices = head.counters.iter().map(|count| count.index).zip(token.indices);
        values.extend(indices.map(|(index, wire)| (index, self.renamed(index, wire))));
        values.extend(head.sums.iter().map(|sum| sum.value).zip(token.sums));
        values.extend([
            (head.first, token.first),
            (head.last, token.last),
            (head.ends_run, ends_run),
            (head.tag, token.tag.resize(TAG_BITS)),
        ]);
        let mut tokens = token.stream;
        if head.issue == Issue::Speculative {
            (tokens, _) = Credits::throttle(sizes.lookahead, tokens, is_decided);
        }
        Tokens { stream: tokens, values }
    }

    /// Takes from `imports` the initial values of a wide array's sums: those that are not `needed_later`.
    fn split_off_wide(
        &self,
        region: Region,
        instances: Stream<'h>,
        imports: &mut Vec<(Value, Wire<'h>)>,
        needed_later: impl Fn(Value) -> bool,
    ) -> (Stream<'h>, Option<WideImports<'h>>) {
        let bits = imports.iter().filter(|&&(value, _)| !needed_later(value)).map(|(_, wire)| wire.width()).sum();
        if !relays::is_wide(&self.plan.flow, region, bits) {
            return (instances, None);
        }
        let holds = self.hw.forward(1);
        let hold = |(value, wire): (Value, Wire<'h>)| {
            (value, self.renamed(value, self.hw.register("initial", wire.width()).set_when(!*holds, wire)))
        };
        let values = imports.extract_if(.., |&mut (value, _)| !needed_later(value)).map(hold).collect();
        let admitted = Stream::new(instances.valid & !*holds, instances.data);
        instances.ready.drive(*admitted.ready & !*holds);
        (admitted, Some(WideImports { holds, values }))
    }
}

/// What `nodes` read, apart from what only the `first` iteration looks at: the initial values of phis.
fn read_after_first(nodes: &[Node], first: Value) -> HashSet<Value> {
    let mut read = HashSet::new();
    for node in nodes {
        match node.inputs[..] {
            [condition, _, later] if node.kind == NodeKind::Apply(Operator::Select) && condition == first => {
                read.insert(later);
            }
            _ => read.extend(node.uses()),
        }
    }
    read
}
