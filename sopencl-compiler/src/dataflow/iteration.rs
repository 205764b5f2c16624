//! Lays out one iteration of a loop: its body, what it carries, and how it ends.
//!
//! ```text
//! loop (sum = 0)                  previous = phi f
//!     next sum + x                sum = select first, 0, previous
//!                                 back_edge f sum + x
//!                                 finish last, sum + x
//! ```

use super::body::{Body, Conditions, Inner};
use super::carry::OpenPhi;
use super::emit::Emitter;
use super::facts::Facts;
use super::trail::{self, Trail};
use super::walks::Cursors;
use super::{Header, Issue, NoStream, Node, NodeKind, TAG_BITS, coalesce, conflict, graph, period, producers};
use crate::ir::{Carried, Carries, Loop, Memory, Value};
use crate::{Result, Site};
use std::collections::HashMap;

pub(super) struct Layout<'k> {
    pub nodes: Vec<Node>,
    pub inner: Vec<Inner<'k>>,
}

#[derive(Clone, Copy)]
pub(super) struct Ordering<'a> {
    /// The loop will not interleave its instances.
    pub in_order: bool,
    /// Addresses are compared at run time where that is possible.
    pub gates: bool,
    /// The memories whose accesses it must order across its instances too.
    pub ordered: &'a [Memory],
    /// Loads may be fetched before they are asked for.
    pub reads_ahead: bool,
    /// Those through which no iteration depends on an earlier one, once the next three are seen to.
    pub free: &'a [Memory],
    /// Those through which it or a loop around it has a forward dependence.
    pub tied: &'a [Memory],
    /// Those for which it keeps a frontier, and the frontiers that it follows.
    pub led: &'a [Memory],
    pub trails: &'a [Trail],
}

pub(super) fn lay_out<'k>(
    mut emit: Emitter<'_>,
    facts: &Facts<'k>,
    slots: &HashMap<Memory, Value>,
    nest: &[&'k Loop],
    head: &Header,
    ordering: Ordering<'_>,
) -> Result<Layout<'k>> {
    let repeat = *nest.last().expect("an iteration is of a loop");
    let site = emit.site;
    let addresses = &facts.addresses;
    let open = |carried: &Carried| {
        let what = emit.flow.values.name(carried.current).map_or("a carried value".into(), |name| format!("`{name}`"));
        OpenPhi::variable(&mut emit, head, carried.current, carried.init, what)
    };
    let variables: Vec<OpenPhi> = repeat.carried.iter().map(open).collect();
    let speculation = (head.issue == Issue::Speculative).then(|| Speculation::begin(&mut emit, head));
    let real = speculation.as_ref().map_or(head.live, |speculation| speculation.real);

    let conditions =
        Conditions { nest, live: head.live, real, slots, in_order: ordering.in_order, free: ordering.free };
    let Body { mut emit, order, mut inner, .. } = Body::lay_out(emit, facts, conditions, &repeat.body)?;
    let ends = if speculation.is_some() { head.last } else { emit.or(head.last, repeat.stop) };

    ordering.tied.iter().for_each(|&memory| order.tie(&mut emit, memory));
    ordering.led.iter().for_each(|&memory| trail::lead(&mut emit, head, memory, order.accesses(memory), &mut inner));
    ordering.trails.iter().for_each(|trail| trail.follow(&mut emit, head, repeat, order.accesses(trail.memory)));
    let cursors = Cursors::new(facts, nest, head);
    let in_blocks = |memory: &&Memory| repeat.carries.get(memory) == Some(&Carries::Blocks);
    if let blocks @ [memory, ..] = &Vec::from_iter(ordering.ordered.iter().filter(in_blocks).copied())[..] {
        let accesses = Vec::from_iter(blocks.iter().flat_map(|&memory| order.accesses(memory)).cloned());
        conflict::gate_blocks(&mut emit, head, *memory, &accesses);
    }
    if repeat.is_sequential() {
        for (memory, accesses) in order.carried(addresses, ordering.free, ordering.ordered) {
            let is_shared = ordering.ordered.contains(&memory);
            if !is_shared && cursors.stay_behind(&emit, &accesses) {
                log::debug!("{site}: its stores to `{}` stay behind its loads", emit.flow.memories[memory].name);
                continue;
            }
            let is_worth_a_gate = is_shared || ordering.gates && !conflict::neighbours_meet(&accesses);
            if ordering.in_order && conflict::fuse(&mut emit, &accesses, repeat).is_some() {
                continue;
            }
            if ordering.in_order && !is_shared && repeat.carries.get(&memory) == Some(&Carries::Rows) {
                conflict::gate_columns(&mut emit, head, memory, &accesses, repeat.counters[0].index);
                continue;
            }
            if is_worth_a_gate
                && conflict::gate(&mut emit, head, addresses, repeat.lanes(), memory, &accesses).is_some()
            {
                continue;
            }
            if is_shared {
                conflict::turnstile(&mut emit, head, memory, &accesses);
            } else {
                let token =
                    conflict::serialize(&mut emit, head, memory, &accesses, ends, facts.may_drain(repeat, memory));
                emit.flow.feedbacks[token].distance = period::distance(facts, nest, memory, &accesses).unwrap_or(1);
            }
        }
    }
    emit.site = site;
    let producers = producers(&emit.nodes);
    for (carried, variable) in repeat.carried.iter().zip(variables) {
        let source = producers.get(&carried.next).map_or(site, |&at| emit.nodes[at].site);
        variable.blame(&mut emit, source);
        variable.close(&mut emit, carried.next, ends);
    }

    let wanted = repeat.carried.iter().filter(|carried| facts.used.contains(carried.result));
    let mut results: Vec<Value> = wanted.map(|carried| carried.next).collect();
    let no_tag = emit.flow.values.constant(0, TAG_BITS);
    if let Some(speculation) = speculation {
        speculation.end(&mut emit, head, repeat.stop, &mut results);
    } else if emit.constant(repeat.stop) != Some(0) {
        emit.effect(NodeKind::ExitCondition, vec![ends, no_tag], vec![], vec![]);
    }
    let tag = if head.issue == Issue::Interleaved && head.divergent { head.tag } else { no_tag };
    emit.nodes.push(finish([vec![ends, tag], results].concat(), site));

    emit.nodes = graph::sort(std::mem::take(&mut emit.nodes));
    let refusal = (!ordering.reads_ahead).then_some(NoStream::Card);
    let refusal = refusal.or((!ordering.in_order).then_some(NoStream::Interleaved));
    let streams = cursors.choose(&mut emit, refusal);
    coalesce::coalesce(&mut emit);
    streams.read(&mut emit, head);
    let mut nodes = graph::sort(emit.nodes);
    graph::prune(&mut nodes);
    Ok(Layout { nodes, inner })
}

pub(super) fn finish(inputs: Vec<Value>, site: Site) -> Node {
    Node { kind: NodeKind::Finish, inputs, after: vec![], outputs: vec![], done: None, site }
}

/// Tracks whether an iteration is still before the loop's exit.
struct Speculation {
    real: Value,
    path: OpenPhi,
}

impl Speculation {
    fn begin(emit: &mut Emitter<'_>, head: &Header) -> Self {
        let real = emit.flow.values.fresh(1);
        emit.flow.values.suggest_name(real, "real".into());
        Self { real, path: OpenPhi::variable(emit, head, real, head.live, "the exit condition".into()) }
    }

    /// Reports the exit, and holds each of `results` from there to the last token.
    fn end(self, emit: &mut Emitter<'_>, head: &Header, stop: Value, results: &mut [Value]) {
        let exits = emit.and(self.real, stop);
        let stays = emit.not(stop);
        emit.effect(NodeKind::ExitCondition, vec![exits, head.tag], vec![], vec![]);
        let goes_on = emit.and(self.real, stays);
        self.path.close(emit, goes_on, head.last);
        for result in results {
            let held = OpenPhi::new(emit, head, emit.flow.values.width(*result), "a result".into(), None);
            *result = emit.select(self.real, *result, held.previous);
            held.close(emit, *result, head.last);
        }
    }
}
