//! Builds the regions of a kernel from the outside in, and then connects them from the inside out.

use super::address::Motion;
use super::body::{Body, Inner, Setting};
use super::emit::{Emitter, Prologue};
use super::facts::{self, Facts};
use super::issue::{self, Recurrences};
use super::iteration::{self, Layout, Style};
use super::{Count, Flow, Head, Issue, LAUNCH, Node, NodeKind, Region, RegionData, TAG_BITS, coalesce, graph};
use crate::dataflow::timing::Timings;
use crate::ir::{Kernel, Loop, LoopKind, Memory, MemoryKind, Stmt, StmtKind, Value};
use crate::{Config, Result};
use std::collections::{BTreeSet, HashMap, HashSet};

/// How much memory the extra copies of one loop's arrays may take.
const SLOT_BUDGET_BITS: u64 = 256 << 10;
/// Work-items that keep the pipelines full behind a distant memory.
const ITEMS_IN_FLIGHT: u32 = 128;
/// One group loads, one computes, one drains, and one is spare.
const GROUPS_IN_FLIGHT: u32 = 4;
/// A recurrence through memory that is shorter than this is quicker than a trip through a gate.
const GATE_CYCLES: u32 = 4;

/// Lays out a predicated kernel in the launch form.
pub fn build(kernel: &Kernel, config: &Config, timings: &Timings) -> Result<Flow> {
    let facts = Facts::of(kernel);
    let flow = Flow {
        signature: kernel.signature.clone(),
        values: kernel.values.clone(),
        memories: kernel.memories.clone(),
        faults: facts.faults.iter().map(|&fault| kernel.faults[fault].clone()).collect(),
        settings: Default::default(),
        fixed: Default::default(),
        regions: Default::default(),
        feedbacks: Default::default(),
    };
    let mut nest = Nest {
        flow,
        prologue: Prologue::default(),
        slots: HashMap::new(),
        positions: HashMap::new(),
        facts: &facts,
        config,
        timings,
    };
    nest.launch()?;
    Ok(nest.flow)
}

struct Nest<'a, 'k> {
    flow: Flow,
    prologue: Prologue,
    slots: HashMap<Memory, Value>,
    /// Where the node of each loop is in its region, by its token, until that region is tidied.
    positions: HashMap<Value, usize>,
    facts: &'a Facts<'k>,
    config: &'a Config,
    timings: &'a Timings,
}

/// What a loop's surroundings mean for it.
struct Supply {
    /// Several instances can be waiting at once.
    is_plentiful: bool,
    /// The memories that its instances must reach in order.
    ordered: Vec<Memory>,
}

impl<'k> Nest<'_, 'k> {
    fn launch(&mut self) -> Result<()> {
        let (kernel, always) = (self.facts.kernel, self.flow.values.bit(true));
        let setting =
            Setting { live: always, real: always, motion: &Motion::default(), slots: &self.slots, in_order: false };
        let emit = Emitter::new(&mut self.flow, &mut self.prologue, kernel.signature.site);
        let Body { mut emit, inner, .. } = Body::lay_out(emit, self.facts, setting, &kernel.body)?;
        coalesce::coalesce(&mut emit, &self.facts.addresses.indices);
        let nodes = emit.nodes;
        self.flow.fixed.extend(nodes.iter().flat_map(|node| node.outputs.iter().copied()));
        let arrays = declared(&kernel.body);
        self.add_region(RegionData { site: kernel.signature.site, parent: None, head: None, arrays, nodes });

        let mut latches: HashMap<Value, Value> = HashMap::new();
        for inner in inner {
            let (done, supply) = (inner.done, Supply { is_plentiful: false, ordered: Vec::new() });
            for value in self.inner_loop(LAUNCH, inner, supply)? {
                let token = *latches.entry(value).or_insert_with(|| {
                    let mut emit = Emitter::new(&mut self.flow, &mut self.prologue, kernel.signature.site);
                    let token = emit.effect(NodeKind::Latch, vec![value], vec![], vec![]);
                    emit.flow.regions[LAUNCH].nodes.append(&mut emit.nodes);
                    token
                });
                self.loop_node(LAUNCH, done).after.push(token);
            }
        }
        self.flow.regions[LAUNCH].nodes.append(&mut self.prologue.nodes);
        let no_tag = self.flow.values.constant(0, TAG_BITS);
        let finish = vec![always, no_tag];
        self.flow.regions[LAUNCH].nodes.push(iteration::finish(finish, kernel.signature.site));
        self.tidy(LAUNCH);
        Ok(())
    }

    /// Builds the region of `inner` and those in it, and returns the fixed values that they need latched.
    fn inner_loop(&mut self, parent: Region, inner: Inner<'k>, supply: Supply) -> Result<BTreeSet<Value>> {
        let (repeat, arrays) = (inner.repeat, declared(&inner.repeat.body));
        let mut head = self.head(&inner, &arrays);
        let (layout, recurrences) = self.best_layout(&inner, &mut head, &supply)?;
        let is_plentiful = |done: Value| match head.issue {
            _ if !repeat.is_sequential() => !self.flow.is_sequential_task(),
            Issue::Interleaved => true,
            Issue::Stepwise => false,
            Issue::Counted | Issue::Speculative => !recurrences.units.contains(&done),
        };
        let supply_of = |inner: &Inner<'_>| Supply {
            is_plentiful: is_plentiful(inner.done),
            ordered: [&supply.ordered[..], &inner.ordered].concat(),
        };
        let supplies: Vec<Supply> = layout.inner.iter().map(supply_of).collect();
        let data = RegionData { site: inner.site, parent: Some(parent), head: None, arrays, nodes: layout.nodes };
        let region = self.add_region(data);
        let mut fixed = BTreeSet::new();
        for (inner, supply) in layout.inner.into_iter().zip(supplies) {
            fixed.append(&mut self.inner_loop(region, inner, supply)?);
        }
        self.tidy(region);

        let nodes = &self.flow.regions[region].nodes;
        let defined: HashSet<Value> = head.definitions().chain(nodes.iter().flat_map(Node::definitions)).collect();
        let bounds = head.counters.iter().flat_map(Count::bounds);
        let read = nodes.iter().flat_map(Node::uses).chain(bounds).chain([head.live]);
        let outside: BTreeSet<Value> =
            read.filter(|&v| !defined.contains(&v) && !self.flow.is_ambient(LAUNCH, v)).collect();
        let (latched, imports): (Vec<Value>, _) =
            outside.into_iter().partition(|&value| self.flow.fixed.contains(value));
        fixed.extend(latched);
        head.imports = imports;
        let node = self.loop_node(parent, inner.done);
        (node.kind, node.inputs) = (NodeKind::Loop(region), head.imports.clone());
        self.flow.regions[region].head = Some(head);
        Ok(fixed)
    }

    /// Lays the body out plainly to find its recurrences, and again where they call for something else.
    fn best_layout(
        &mut self,
        inner: &Inner<'k>,
        head: &mut Head,
        supply: &Supply,
    ) -> Result<(Layout<'k>, Recurrences)> {
        let touched = facts::traffic(&inner.repeat.body);
        let can_interleave = supply.is_plentiful && !supply.ordered.iter().any(|memory| touched.contains_key(memory));
        let can_stop = self.flow.values.as_constant(inner.repeat.stop) != Some(0);
        let mut style =
            Style { in_order: inner.repeat.is_sequential() && !can_interleave, gates: false, ordered: &supply.ordered };
        head.issue = if can_stop { Issue::Speculative } else { Issue::Counted };
        let mut best = self.lay_out(inner, head, style)?;
        if style.in_order && best.1.are_longer_than(GATE_CYCLES.max(self.config.target_ii)) {
            style.gates = true;
            best = self.lay_out(inner, head, style)?;
        }
        let issue = issue::choose(&best.1, can_stop, can_interleave, self.config.target_ii);
        if std::mem::replace(&mut head.issue, issue) != issue {
            best = self.lay_out(inner, head, style)?;
        }
        Ok(best)
    }

    fn lay_out(&mut self, inner: &Inner<'k>, head: &Head, style: Style<'_>) -> Result<(Layout<'k>, Recurrences)> {
        let emit = Emitter::new(&mut self.flow, &mut self.prologue, inner.site);
        let layout = iteration::lay_out(emit, self.facts, &self.slots, inner.repeat, head, style)?;
        let recurrences = Recurrences::of(&self.flow, &layout.nodes, self.timings);
        Ok((layout, recurrences))
    }

    fn head(&mut self, inner: &Inner<'k>, arrays: &[Memory]) -> Head {
        let (repeat, slots) = (inner.repeat, self.slot_count(inner.repeat, arrays));
        let flow = &mut self.flow;
        let is_fixed = |value: Value| flow.values.as_constant(value).is_some() || flow.fixed.contains(value);
        let bounds = inner.counters.iter().flat_map(Count::bounds);
        let divergent = !bounds.chain([inner.live]).all(is_fixed) || flow.values.as_constant(repeat.stop) != Some(0);
        let ranges = &self.facts.addresses.ranges;
        let lengths = repeat.counters.iter().map(|counter| {
            let span = ranges.get(counter.end).max.saturating_sub(ranges.get(counter.start).min);
            span.div_ceil(ranges.get(counter.step).min.max(1))
        });
        let mut named = |name: &str, width: u32| {
            let value = flow.values.fresh(width);
            flow.values.suggest_name(value, name.into());
            value
        };
        let slot = (!arrays.is_empty()).then(|| named("slot", slots.ilog2()));
        self.slots.extend(
            slot.filter(|_| slots > 1).into_iter().flat_map(|slot| arrays.iter().map(move |&array| (array, slot))),
        );
        Head {
            kind: repeat.kind,
            issue: Issue::Counted,
            counters: inner.counters.clone(),
            most_iterations: lengths.reduce(u64::saturating_mul),
            divergent,
            imports: Vec::new(),
            live: inner.live,
            first: named("first", 1),
            last: named("last", 1),
            tag: named("tag", TAG_BITS),
            slot,
        }
    }

    /// How many copies of its arrays a loop has, which is how many of its iterations can overlap.
    fn slot_count(&self, repeat: &Loop, arrays: &[Memory]) -> u32 {
        let group = self.flow.signature.group.map_or(ITEMS_IN_FLIGHT, |sizes| sizes.iter().product());
        let wanted = match repeat.kind {
            _ if self.flow.is_sequential_task() => 1,
            LoopKind::Sequential(_) => 1,
            LoopKind::Items => ITEMS_IN_FLIGHT / self.config.lanes.isqrt(),
            LoopKind::Groups => {
                (ITEMS_IN_FLIGHT * self.config.lanes / group).clamp(GROUPS_IN_FLIGHT, 4 * GROUPS_IN_FLIGHT)
            }
        };
        let bits = |&array: &Memory| match self.flow.memories[array].kind {
            MemoryKind::Array { width, length, .. } => u64::from(width) * u64::from(length),
            _ => 0,
        };
        let affordable = SLOT_BUDGET_BITS / arrays.iter().map(bits).sum::<u64>().max(1);
        1 << affordable.clamp(1, wanted.into()).ilog2()
    }

    fn add_region(&mut self, data: RegionData) -> Region {
        let loops = data.nodes.iter().enumerate().filter(|(_, node)| matches!(node.kind, NodeKind::Loop(_)));
        self.positions.extend(loops.filter_map(|(at, node)| Some((node.done?, at))));
        self.flow.regions.push(data)
    }

    fn loop_node(&mut self, region: Region, done: Value) -> &mut Node {
        &mut self.flow.regions[region].nodes[self.positions[&done]]
    }

    /// Sorts and prunes a region, and makes its last node wait for whatever nothing else waits for.
    fn tidy(&mut self, region: Region) {
        let mut nodes = graph::sort(std::mem::take(&mut self.flow.regions[region].nodes));
        graph::prune(&mut nodes);
        let read: HashSet<Value> = nodes.iter().flat_map(Node::uses).collect();
        let loose = nodes.iter().filter(|node| !node.definitions().any(|value| read.contains(&value)));
        let tokens = loose.filter_map(|node| node.done).collect();
        let mut finish =
            nodes.remove(nodes.iter().position(|node| node.kind == NodeKind::Finish).expect("a region ends"));
        finish.after = tokens;
        nodes.push(finish);
        self.flow.regions[region].nodes = nodes;
    }
}

fn declared(block: &[Stmt]) -> Vec<Memory> {
    block.iter().filter_map(|stmt| if let StmtKind::Declare(array) = stmt.kind { Some(array) } else { None }).collect()
}
