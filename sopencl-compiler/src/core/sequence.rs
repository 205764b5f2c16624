//! The sequencer of a loop, fitted to the values of its head.

use super::Chip;
use super::element::Tokens;
use super::links::Links;
use crate::dataflow::{Count, Head, Issue, NodeKind, Region, TAG_BITS};
use crate::ir::Value;
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{Bounds, Counter, Credits, ExitCondition, Policy, Sequencer, Stream};
use std::collections::HashMap;

/// The longest that an instance rests in the ring. Longer recurrences hold the sequencer back by themselves.
const LONGEST_SPACING: u32 = 32;

impl<'h> Chip<'h, '_> {
    /// Builds the sequencer of a loop.
    pub(super) fn sequence(
        &mut self,
        region: Region,
        head: &Head,
        instances: Stream<'h>,
        links: &Links<'h>,
    ) -> Tokens<'h> {
        let needed = head.counters.iter().flat_map(Count::bounds).chain([head.live]);
        let ambient = needed.filter(|value| !head.imports.contains(value));
        let ambient: HashMap<Value, Wire<'h>> = ambient.map(|value| (value, self.ambient(value))).collect();
        let bounds = |data: Wire<'h>| {
            let imports: HashMap<Value, Wire<'h>> = self.unpack(&head.imports, data).into_iter().collect();
            let wire = |value: Value| imports.get(&value).copied().unwrap_or_else(|| ambient[&value]);
            let counters = head.counters.iter().map(|count| Counter {
                start: wire(count.start),
                limit: wire(count.limit),
                step: wire(count.step),
                is_single: wire(count.is_single),
            });
            let counters = counters.enumerate().map(|(position, counter)| self.shared(head, position, counter));
            Bounds { live: wire(head.live), counters: counters.collect() }
        };
        let can_stop = self.plan.flow.regions[region].nodes.iter().any(|node| node.kind == NodeKind::ExitCondition);
        let [valid, ends, tag] = links.exit.map(|forward| *forward);
        let spacing = links.sizes.slowest.map_or(0, |trip| trip.cycles).min(LONGEST_SPACING);
        let policy = match head.issue {
            Issue::Counted | Issue::Speculative => Policy::InOrder,
            Issue::Stepwise | Issue::Interleaved => Policy::Ring { contexts: links.sizes.contexts, spacing },
        };
        let exit = can_stop.then_some(ExitCondition { valid, ends, tag });
        let token = Sequencer { policy, bounds: &bounds, exit, halt: self.faults.halt(), tag_bits: TAG_BITS }
            .build(self.hw, instances);

        let mut values = self.unpack(&head.imports, token.stream.data);
        values.extend(head.counters.iter().zip(token.indices).map(|(count, index)| (count.index, index)));
        let tag_bits = if links.reorders { links.sizes.window.max(2).ilog2() } else { TAG_BITS };
        values.extend([
            (head.first, token.first),
            (head.last, token.last),
            (head.tag, token.tag.resize(tag_bits).resize(TAG_BITS)),
        ]);
        let mut tokens = token.stream;
        if head.issue == Issue::Speculative {
            (tokens, _) = Credits::throttle(links.sizes.lookahead, tokens, valid);
        }
        Tokens { stream: tokens, values }
    }
}
