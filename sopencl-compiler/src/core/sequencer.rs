//! The sequencer of a loop, fitted to the values of its head.

use super::CoreBuilder;
use super::element::Tokens;
use super::interconnect::Interconnect;
use crate::config::tuning::queues::LONGEST_SPACING;
use crate::dataflow::{Count, Header, Issue, NodeKind, Region, TAG_BITS};
use crate::ir::Value;
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{Bounds, Counter, Credits, Policy, Sequencer, Stream};
use std::collections::HashMap;

impl<'h> CoreBuilder<'h, '_> {
    /// Builds the sequencer of a loop.
    pub(super) fn sequencer(
        &mut self,
        region: Region,
        head: &Header,
        instances: Stream<'h>,
        interconnect: &Interconnect<'h>,
    ) -> Tokens<'h> {
        let needed = head.counters.iter().flat_map(Count::bounds).chain([head.live]);
        let broadcast = needed.filter(|value| !head.imports.contains(value));
        let broadcast: HashMap<Value, Wire<'h>> = broadcast.map(|value| (value, self.broadcast(value))).collect();
        let bounds = |data: Wire<'h>| {
            let imports: HashMap<Value, Wire<'h>> = self.unpack(&head.imports, data).into_iter().collect();
            let wire = |value: Value| imports.get(&value).copied().unwrap_or_else(|| broadcast[&value]);
            let counters = head.counters.iter().map(|count| Counter {
                start: wire(count.start),
                limit: wire(count.limit),
                step: wire(count.step),
                is_single: wire(count.is_single),
            });
            let counters =
                counters.enumerate().map(|(position, counter)| self.flow_control.range(head, position, counter));
            Bounds { live: wire(head.live), counters: counters.collect() }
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
        let token =
            Sequencer { policy, bounds: &bounds, exit, halt: self.halt, tag_bits: TAG_BITS }.build(self.hw, instances);

        let mut values = self.unpack(&head.imports, token.stream.data);
        values.extend(head.counters.iter().zip(token.indices).map(|(count, index)| (count.index, index)));
        let tag_bits = if interconnect.reorders { interconnect.sizes.window.max(2).ilog2() } else { TAG_BITS };
        values.extend([
            (head.first, token.first),
            (head.last, token.last),
            (head.tag, token.tag.resize(tag_bits).resize(TAG_BITS)),
        ]);
        let mut tokens = token.stream;
        if head.issue == Issue::Speculative {
            (tokens, _) = Credits::throttle(interconnect.sizes.lookahead, tokens, is_decided);
        }
        Tokens { stream: tokens, values }
    }
}
