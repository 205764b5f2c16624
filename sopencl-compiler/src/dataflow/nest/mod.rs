//! Builds the regions of a kernel from the outside in, and then connects them from the inside out.

mod header;

use super::body::{Body, Conditions, Inner};
use super::counters::Fitter;
use super::emit::{Emitter, Prologue};
use super::facts::{self, Facts};
use super::issue::{self, Recurrences};
use super::iteration::{self, Layout, Ordering};
use super::running::Reducer;
use super::walks::{self, Descriptors, Finder};
use super::{
    Count, Dataflow, Header, Issue, LAUNCH, Node, NodeKind, Region, RegionData, TAG_BITS, Walk, coalesce, graph,
};
use crate::config::tuning::dataflow::GATE_CYCLES;
use crate::dataflow::timing::Timings;
use crate::ir::{Carries, Kernel, Loop, LoopKind, Memory, MemoryKind, Stmt, StmtKind, Value, walk};
use crate::{Config, Result, Site};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Lays out a predicated kernel in the launch form. The `ordered` buffers get no walks.
pub fn build(kernel: &Kernel, config: &Config, timings: &Timings, ordered: &BTreeSet<Memory>) -> Result<Dataflow> {
    let facts = Facts::of(kernel);
    let flow = Dataflow {
        signature: kernel.signature.clone(),
        values: kernel.values.clone(),
        memories: kernel.memories.clone(),
        faults: facts.faults.iter().map(|&fault| kernel.faults[fault].clone()).collect(),
        settings: Default::default(),
        fixed: Default::default(),
        regions: Default::default(),
        feedbacks: Default::default(),
        patterns: Default::default(),
    };
    let mut nest = Nest {
        flow,
        prologue: Prologue::default(),
        slots: HashMap::new(),
        positions: HashMap::new(),
        loops: Vec::new(),
        ordered,
        facts: &facts,
        config,
        timings,
    };
    nest.launch()?;
    super::cyclic::partition(&mut nest.flow, &facts, config);
    walks::pieces::choose(&mut nest.flow, config);
    Ok(nest.flow)
}

struct Nest<'a, 'k> {
    flow: Dataflow,
    prologue: Prologue,
    slots: HashMap<Memory, Value>,
    /// Where the node of each loop is in its region, by its token, until that region is tidied.
    positions: HashMap<Value, usize>,
    /// The loop that is being laid out and those around it, the outermost first.
    loops: Vec<&'k Loop>,
    ordered: &'a BTreeSet<Memory>,
    facts: &'a Facts<'k>,
    config: &'a Config,
    timings: &'a Timings,
}

/// One way to lay out a loop's body.
struct Attempt<'k> {
    layout: Layout<'k>,
    recurrences: Recurrences,
}

/// What a loop's surroundings mean for it.
#[derive(Default)]
struct Surroundings {
    /// Several instances can be waiting at once.
    has_many_instances: bool,
    /// The memories that its instances must reach in order.
    ordered: Vec<Memory>,
    /// Those through which a loop around it has a forward dependence.
    tied: Vec<Memory>,
}

/// The memories in which a loop's iterations may overlap, as in [`Ordering`].
#[derive(Default)]
struct Orders {
    free: Vec<Memory>,
    tied: Vec<Memory>,
    led: Vec<Memory>,
}

impl Orders {
    fn of(repeat: &Loop, surroundings: &Surroundings) -> Self {
        // Each iteration in flight has its own slot of the arrays that are declared in it.
        let mut free = Vec::new();
        if repeat.has_tiles() {
            walk(&repeat.body, &mut |stmt| free.extend(declared(std::slice::from_ref(stmt))));
        }
        let mut orders = Self { free, tied: surroundings.tied.clone(), ..Self::default() };
        for (&memory, &carries) in repeat.carries.iter().filter(|(memory, _)| !surroundings.ordered.contains(memory)) {
            // Several instances that take turns hide the recurrence better than a frontier, which admits only one.
            if carries < Carries::Trailing || carries == Carries::Trailing && !surroundings.has_many_instances {
                orders.free.push(memory);
                orders.tied.extend((carries >= Carries::Forward && !orders.tied.contains(&memory)).then_some(memory));
                orders.led.extend((carries == Carries::Trailing).then_some(memory));
            }
        }
        orders
    }
}

impl<'k> Nest<'_, 'k> {
    fn launch(&mut self) -> Result<()> {
        let kernel = self.facts.kernel;
        let always = self.flow.values.bit(true);
        let conditions =
            Conditions { nest: &[], live: always, real: always, slots: &self.slots, in_order: false, free: &[] };
        let emit = Emitter::new(&mut self.flow, &mut self.prologue, kernel.signature.site);
        let Body { mut emit, inner, .. } = Body::lay_out(emit, self.facts, conditions, &kernel.body)?;
        coalesce::coalesce(&mut emit);
        let nodes = emit.nodes;
        self.flow.fixed.extend(nodes.iter().flat_map(|node| node.outputs.iter().copied()));
        let arrays = declared(&kernel.body);
        self.add_region(RegionData { site: kernel.signature.site, parent: None, head: None, arrays, nodes });

        let mut latches: HashMap<Value, Value> = HashMap::new();
        for inner in inner {
            let done = inner.done;
            for value in self.inner_loop(LAUNCH, inner, Surroundings::default())? {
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
    fn inner_loop(&mut self, parent: Region, inner: Inner<'k>, surroundings: Surroundings) -> Result<BTreeSet<Value>> {
        let repeat = inner.repeat;
        let arrays = declared(&repeat.body);
        let mut head = self.head(&inner, &arrays);
        self.loops.push(repeat);
        let orders = Orders::of(repeat, &surroundings);
        let Attempt { mut layout, recurrences } = self.best_layout(&inner, &mut head, &surroundings, &orders)?;
        head.walks = self.route(parent, inner.site, &head, &mut layout.nodes);
        let has_many_instances = |done: Value| match head.issue {
            _ if repeat.kind == LoopKind::Tiled => true,
            _ if !repeat.is_sequential() => !self.flow.is_sequential_task(),
            Issue::Interleaved => true,
            Issue::Stepwise => false,
            Issue::Counted | Issue::Speculative => !recurrences.servers.contains(&done),
        };
        let surroundings_of = |inner: &Inner<'_>| Surroundings {
            has_many_instances: has_many_instances(inner.done),
            ordered: [&surroundings.ordered[..], &inner.ordered].concat(),
            tied: orders.tied.clone(),
        };
        let inner_surroundings: Vec<Surroundings> = layout.inner.iter().map(surroundings_of).collect();
        let data = RegionData { site: inner.site, parent: Some(parent), head: None, arrays, nodes: layout.nodes };
        let region = self.add_region(data);
        let mut fixed = BTreeSet::new();
        for (inner, surroundings) in layout.inner.into_iter().zip(inner_surroundings) {
            fixed.append(&mut self.inner_loop(region, inner, surroundings)?);
        }
        self.loops.pop();
        self.tidy(region);
        self.reduce_products(region, repeat, &mut head);
        head.counters = self.fit_counters(region, repeat, head.issue);

        let nodes = &self.flow.regions[region].nodes;
        let defined: HashSet<Value> = head.definitions().chain(nodes.iter().flat_map(Node::definitions)).collect();
        let bounds = head.counters.iter().flat_map(Count::bounds);
        let bounds = bounds.chain(head.sums.iter().flat_map(|sum| [sum.start, sum.step]));
        let used: HashSet<Value> = nodes.iter().flat_map(Node::uses).chain(bounds).chain([head.live]).collect();
        let read = used.iter().copied().chain(head.walks.iter().flat_map(Walk::values));
        let outside: BTreeSet<Value> =
            read.filter(|&v| !defined.contains(&v) && !self.flow.is_broadcast(LAUNCH, v)).collect();
        let (latched, imports): (Vec<Value>, Vec<Value>) =
            outside.into_iter().partition(|&value| self.flow.fixed.contains(value));
        fixed.extend(latched);
        (head.imports, head.described) = imports.into_iter().partition(|value| used.contains(value));
        let node = self.loop_node(parent, inner.done);
        (node.kind, node.inputs) = (NodeKind::Loop(region), [&head.imports[..], &head.described].concat());
        self.flow.regions[region].head = Some(head);
        Ok(fixed)
    }

    /// Turns products into running sums, whose starts and steps it computes in the region around.
    fn reduce_products(&mut self, region: Region, repeat: &'k Loop, head: &mut Header) {
        let RegionData { site, parent, ref mut nodes, .. } = self.flow.regions[region];
        let nodes = std::mem::take(nodes);
        let mut reducer = Reducer {
            emit: Emitter::new(&mut self.flow, &mut self.prologue, site),
            facts: self.facts,
            timings: self.timings,
            outer: &self.loops,
            repeat,
            is_on_card: self.config.on_card.card.is_some(),
        };
        let nodes = reducer.reduce(head, &nodes);
        let outside = reducer.emit.nodes;
        self.flow.regions[parent.expect("a loop lies in a region")].nodes.extend(outside);
        self.flow.regions[region].nodes = nodes;
    }

    /// The counters of `repeat`, whose bounds it computes in the region around.
    fn fit_counters(&mut self, region: Region, repeat: &Loop, issue: Issue) -> Vec<Count> {
        let RegionData { site, parent, ref nodes, .. } = self.flow.regions[region];
        let read: HashSet<Value> = nodes.iter().flat_map(Node::uses).collect();
        let mut fitter = Fitter {
            emit: Emitter::new(&mut self.flow, &mut self.prologue, site),
            body: Vec::new(),
            facts: self.facts,
            is_ring: matches!(issue, Issue::Interleaved | Issue::Stepwise),
            keeps_indices: self.config.on_card.card.is_some(),
        };
        let counts = repeat.counters.iter().map(|counter| fitter.fit(counter, read.contains(&counter.index))).collect();
        let Fitter { emit: Emitter { nodes: outside, .. }, body, .. } = fitter;
        self.flow.regions[parent.expect("a loop lies in a region")].nodes.extend(outside);
        self.flow.regions[region].nodes.splice(..0, body);
        counts
    }

    /// Finds the walks among a loop's `nodes`, and computes their descriptors in its `parent`.
    fn route(&mut self, parent: Region, site: Site, head: &Header, nodes: &mut [Node]) -> Vec<Walk> {
        let Self { facts, config, ordered, ref loops, .. } = *self;
        let emit = Emitter::new(&mut self.flow, &mut self.prologue, site);
        let mut descriptors = Descriptors::new(emit, facts, loops, head, nodes);
        let walks = Finder { facts, config, nest: loops, head, ordered }.route(nodes, &mut descriptors);
        let mut computed = descriptors.emit.nodes;
        self.flow.regions[parent].nodes.append(&mut computed);
        walks
    }

    /// Lays the body out plainly to find its recurrences, and again where they call for something else.
    fn best_layout(
        &mut self,
        inner: &Inner<'k>,
        head: &mut Header,
        surroundings: &Surroundings,
        orders: &Orders,
    ) -> Result<Attempt<'k>> {
        let touched = facts::traffic(&inner.repeat.body);
        let has_channels = touched.keys().any(|&memory| self.flow.memories[memory].kind == MemoryKind::Channels);
        // The chunks of one tile go first, so that its epilogue overlaps the next.
        let can_interleave = surroundings.has_many_instances
            && !inner.repeat.has_tiles()
            && !has_channels
            && !surroundings.ordered.iter().any(|memory| touched.contains_key(memory))
            && !surroundings.tied.iter().any(|memory| touched.get(memory).is_some_and(|traffic| traffic.writes));
        let can_stop = self.flow.values.as_constant(inner.repeat.stop) != Some(0);
        let mut ordering = Ordering {
            in_order: inner.repeat.is_sequential() && !can_interleave,
            gates: false,
            ordered: &surroundings.ordered,
            reads_ahead: self.config.on_card.card.is_none(),
            free: &orders.free,
            tied: &orders.tied,
            led: &orders.led,
            trails: &inner.trails,
        };
        head.issue = if can_stop { Issue::Speculative } else { Issue::Counted };
        let mut best = self.lay_out(inner, head, ordering)?;
        // A loop on channels sets the pace of its whole graph, so there a gate is worth even a cycle.
        let bearable = if has_channels { self.config.target_ii } else { GATE_CYCLES.max(self.config.target_ii) };
        if ordering.in_order && best.recurrences.are_longer_than(bearable) {
            let gated = self.lay_out(inner, head, Ordering { gates: true, ..ordering })?;
            ordering.gates = !gated.recurrences.gain_nothing_on(&best.recurrences);
            best = if ordering.gates { gated } else { best };
        }
        head.shares_bursts = can_interleave && self.walks_down_columns(&best.layout);
        let issue = match head.shares_bursts {
            true => Issue::Interleaved,
            false => issue::choose(&best.recurrences, can_stop, can_interleave, self.config.target_ii),
        };
        if std::mem::replace(&mut head.issue, issue) != issue {
            best = self.lay_out(inner, head, ordering)?;
        }
        log::debug!(
            "{}: issue is {issue:?}; its longest recurrence has {} cycles, and {} servers lie in one",
            inner.site,
            best.recurrences.cycles,
            best.recurrences.servers.len()
        );
        Ok(best)
    }

    /// Whether the open loop is the innermost one of a work-item, and has an access that jumps from row to row, next to
    /// that of the next work-item, where no outer loop comes back to it.
    fn walks_down_columns(&self, layout: &Layout<'_>) -> bool {
        let walks_down = |node: &Node| {
            let NodeKind::Buffer(access) = node.kind else { return false };
            let pattern = &self.flow.patterns[access.pattern];
            let is_near = |stride: i64| stride.unsigned_abs() <= access.covered(self.config.bus_bits);
            let mut outer = self.facts.outer_motions(pattern, &self.loops);
            pattern.motions[0].is_some()
                && !pattern.constant_stride(0).is_some_and(is_near)
                && pattern.constant_stride(1).is_some_and(is_near)
                && outer.all(|motion| motion.is_some_and(|motion| !motion.stride.is_zero()))
        };
        matches!(self.loops[..], [.., Loop { kind: LoopKind::Items | LoopKind::Sequential(_), .. }, _])
            && self.config.on_card.card.is_none()
            && layout.inner.is_empty()
            && layout.nodes.iter().any(walks_down)
    }

    fn lay_out(&mut self, inner: &Inner<'k>, head: &Header, ordering: Ordering<'_>) -> Result<Attempt<'k>> {
        let emit = Emitter::new(&mut self.flow, &mut self.prologue, inner.site);
        let layout = iteration::lay_out(emit, self.facts, &self.slots, &self.loops, head, ordering)?;
        let recurrences = Recurrences::of(&self.flow, &layout.nodes, self.timings);
        Ok(Attempt { layout, recurrences })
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
