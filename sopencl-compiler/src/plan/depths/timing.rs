//! When each loop and each operation on a channel acts if no channel holds it up, as the plan forecasts it.

use crate::config::tuning::queues::Latencies;
use crate::dataflow::{LAUNCH, NodeKind, Region};
use crate::ir::ChannelOp;
use crate::plan::Plan;
use crate::plan::pace::Paces;
use crate::slice::Part;
use crate::{Config, Site};
use std::collections::BTreeMap;

/// Those of all tasks. A task's body counts as a loop with an iteration for each start.
#[derive(Default)]
pub(super) struct Timing {
    pub loops: Vec<LoopTiming>,
    pub operations: Vec<OperationTiming>,
    /// The interval of each slice that has operations.
    pub slices: Vec<f64>,
}

pub(super) struct LoopTiming {
    pub task: usize,
    /// The loop around it, and the cycle of that one's iteration in which it is started.
    pub outer: usize,
    pub offset: f64,
    pub interval: f64,
    /// Between two instances.
    pub pause: f64,
    /// The cycles of an iteration, without those of inner loops: in all, and from its first operation to its last.
    pub latency: f64,
    pub span: f64,
    /// How many iterations can be between those operations at once.
    pub window: usize,
    /// The fewest and the most iterations of an instance.
    pub iterations: [u64; 2],
}

pub(super) struct OperationTiming {
    pub channel: usize,
    /// Its loop and its slice, and the cycle of an iteration in which that admits it.
    pub repeat: usize,
    pub slice: usize,
    pub offset: f64,
}

/// A region of the plan, while the statements of its loop are matched with its nodes.
pub(super) struct Layout<'p> {
    plan: &'p Plan,
    paces: &'p Paces,
    config: &'p Config,
    region: Region,
    /// Its position in [`Timing::loops`].
    pub number: usize,
    /// When each part takes a token.
    starts: Vec<u32>,
    /// The nodes of operations and loops that no statement has been matched with, and their parts.
    unmatched: BTreeMap<usize, usize>,
    /// The position in [`Timing::slices`] of each part.
    slices: BTreeMap<usize, usize>,
}

impl<'p> Layout<'p> {
    pub fn of_body(task: usize, plan: &'p Plan, paces: &'p Paces, config: &'p Config, timing: &mut Timing) -> Self {
        let layout = Self::new(plan, paces, config, LAUNCH, timing.loops.len());
        timing.loops.push(layout.timing(task, layout.number, 0));
        layout
    }

    fn new(plan: &'p Plan, paces: &'p Paces, config: &'p Config, region: Region, number: usize) -> Self {
        let starts = plan.timeline(region).starts(Latencies::typical(config.memory_latency), |_| 0);
        let mut unmatched = BTreeMap::new();
        for (at, part) in plan.regions[region].sliced.parts.iter().enumerate() {
            match part {
                Part::Slice { nodes, .. } => unmatched.extend(nodes.iter().map(|&node| (node, at))),
                Part::Server { node } => _ = unmatched.insert(*node, at),
            }
        }
        let nodes = &plan.flow.regions[region].nodes;
        unmatched.retain(|&node, _| matches!(nodes[node].kind, NodeKind::Loop(_) | NodeKind::Transfer(_)));
        Self { plan, paces, config, region, number, starts, unmatched, slices: BTreeMap::new() }
    }

    fn timing(&self, task: usize, outer: usize, offset: u32) -> LoopTiming {
        let Self { plan, paces, region, .. } = *self;
        let (data, pace) = (&plan.flow.regions[region], &paces[region]);
        let offsets = || self.unmatched.values().map(|&part| self.starts[part]);
        let span = f64::from(offsets().max().unwrap_or(0) - offsets().min().unwrap_or(0));
        let interval = pace.interval.least.max(1.0);
        let inner = || plan.flow.inner_loops(region).map(|inner| &paces[inner]);
        let busy: f64 = inner().map(|pace| pace.iterations.least * pace.interval.least).sum();
        let is_serial = region == LAUNCH
            || plan.regions[region].sliced.baton.is_some()
            || inner().any(|pace| pace.pause.is_some_and(|pause| pause.cycles.least > 0.0));
        let most = data.head.as_ref().and_then(|head| head.most_iterations).unwrap_or(u64::MAX);
        LoopTiming {
            task,
            outer,
            offset: offset.into(),
            interval,
            pause: pace.pause.map_or(0.0, |pause| pause.cycles.least),
            latency: plan.timeline(region).end(&self.starts).into(),
            span,
            window: if is_serial { 1 } else { ((span + 1.0 + busy) / interval).ceil() as usize + 1 },
            iterations: [pace.iterations.least as u64, most],
        }
    }

    /// That of the next loop at `site`, unless the plan has dropped it.
    pub fn inner(&mut self, site: Site, timing: &mut Timing) -> Option<Self> {
        let flow = &self.plan.flow;
        let loops = self.unmatched.keys().filter_map(|&node| match flow.regions[self.region].nodes[node].kind {
            NodeKind::Loop(inner) if flow.regions[inner].site == site => Some((inner, node)),
            _ => None,
        });
        let (region, node) = loops.min()?;
        let offset = self.starts[self.unmatched.remove(&node)?];
        let inner = Self::new(self.plan, self.paces, self.config, region, timing.loops.len());
        timing.loops.push(inner.timing(timing.loops[self.number].task, self.number, offset));
        Some(inner)
    }

    /// Adds the next such operation, and gives its position. One that has no node happens in the last slice.
    pub fn operation(&mut self, op: ChannelOp, channel: usize, timing: &mut Timing) -> usize {
        let nodes = &self.plan.flow.regions[self.region].nodes;
        let is_it = |&node: &usize| nodes[node].operation().is_some_and(|it| it.op == op && it.channel == channel);
        let node = self.unmatched.keys().copied().find(is_it);
        let part = node.and_then(|node| self.unmatched.remove(&node)).unwrap_or(self.starts.len() - 1);
        let slice = *self.slices.entry(part).or_insert_with(|| {
            timing.slices.push(self.plan.regions[self.region].datapaths.get(&part).map_or(1, |it| it.ii).into());
            timing.slices.len() - 1
        });
        timing.operations.push(OperationTiming {
            channel,
            repeat: self.number,
            slice,
            offset: self.starts[part].into(),
        });
        timing.operations.len() - 1
    }
}
