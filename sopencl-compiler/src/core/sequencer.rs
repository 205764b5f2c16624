//! The sequencer of a loop, fitted to the values of its head.

use super::element::Tokens;
use super::interconnect::Interconnect;
use super::{CoreBuilder, walks};
use crate::config::tuning::queues::LONGEST_SPACING;
use crate::dataflow::{Count, Header, Issue, NodeKind, Region, TAG_BITS};
use crate::ir::Value;
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{Bounds, Counter, Credits, Policy, Sequencer, Stream};
use std::collections::HashMap;

/// Where some of the values of an instance are: in its data, or on wires that reach every loop.
pub(super) struct InstanceValues<'h> {
    /// The lowest bit and the width of each.
    imported: HashMap<Value, (u32, u32)>,
    broadcast: HashMap<Value, Wire<'h>>,
}

impl<'h> InstanceValues<'h> {
    pub fn get(&self, data: Wire<'h>, value: Value) -> Wire<'h> {
        self.imported.get(&value).map_or_else(|| self.broadcast[&value], |&(low, width)| data.slice(low, width))
    }

    pub fn bounds(&self, data: Wire<'h>, live: Value, counters: &[Count]) -> Bounds<'h> {
        let counter = |count: &Count| {
            let [start, limit, step, is_single] = count.bounds().map(|value| self.get(data, value));
            Counter { start, limit, step, is_single }
        };
        Bounds { live: self.get(data, live), counters: counters.iter().map(counter).collect() }
    }
}

impl<'h> CoreBuilder<'h, '_> {
    /// For instances whose data holds `imports`, from bit 0 up.
    pub(super) fn instance_values(
        &mut self,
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
        let broadcast = broadcast.map(|value| (value, self.broadcast(value))).collect();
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
        let instance = self.instance_values(&head.imports, needed);
        let bounds = |data: Wire<'h>| {
            let Bounds { live, counters } = instance.bounds(data, head.live, &head.counters);
            let range = |(position, counter)| self.flow_control.range(head, position, counter);
            Bounds { live, counters: counters.into_iter().enumerate().map(range).collect() }
        };
        let can_stop = self.plan.flow.regions[region].nodes.iter().any(|node| node.kind == NodeKind::ExitCondition);
        let exit = interconnect.exit_condition();
        let spacing = interconnect.sizes.slowest.map_or(0, |trip| trip.cycles).min(LONGEST_SPACING);
        let policy = match head.issue {
            Issue::Counted | Issue::Speculative => Policy::InOrder,
            Issue::Stepwise | Issue::Interleaved => Policy::Ring { contexts: interconnect.sizes.contexts, spacing },
        };
        let is_decided = exit.valid;
        let exit = can_stop.then_some(exit);
        let sequencer = Sequencer { policy, bounds: &bounds, exit, halt: self.halt, tag_bits: TAG_BITS };
        let token = match interconnect.sizes.contexts {
            contexts @ 2.. if !head.walks.is_empty() => {
                walks::one_per_context(contexts, instances, |admitted| sequencer.build(self.hw, admitted))
            }
            _ => sequencer.build(self.hw, instances),
        };
        let wraps = token.wraps.first().filter(|_| token.wraps.len() > 1);
        let ends_run = wraps.map_or(token.last, |&wraps| wraps | token.last);

        let mut values = self.unpack(&head.imports, token.stream.data);
        values.extend(head.counters.iter().zip(token.indices).map(|(count, index)| (count.index, index)));
        let tag_bits = if interconnect.reorders { interconnect.sizes.window.max(2).ilog2() } else { TAG_BITS };
        values.extend([
            (head.first, token.first),
            (head.last, token.last),
            (head.ends_run, ends_run),
            (head.tag, token.tag.resize(tag_bits).resize(TAG_BITS)),
        ]);
        let mut tokens = token.stream;
        if head.issue == Issue::Speculative {
            (tokens, _) = Credits::throttle(interconnect.sizes.lookahead, tokens, is_decided);
        }
        Tokens { stream: tokens, values }
    }
}
