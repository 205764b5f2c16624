//! Sizes FIFOs and sequencers from the latencies that they must cover.
//!
//! By Little's law, a queue that takes a token every `ii` cycles and holds each for `t` cycles needs room for `t / ii`.
//! So this follows one token through a region, finds when each part takes it, and sizes each queue by the wait between
//! its two ends. Inner loops are sized first, as their latency is part of the outer loop's.
//!
//! No size affects what is computed, nor can one cause a deadlock. The parts of a region form an acyclic graph, and every
//! token passes each part once and in order. So the oldest token is at the head of each queue that it is in, and can
//! always move on. Too small a size only costs cycles.

use super::RegionPlan;
use crate::config::tuning::queues::{
    COLUMN_CONTEXTS, DEEPEST_FIFO, FEWEST_ITERATIONS, GENEROUS, LARGEST_GATE, Latencies, MOST_CONTEXTS,
    MOST_GROUPS_IN_FLIGHT, MOST_REQUESTS, MOST_WAITING_INSTANCES, OVERTAKING_ROOM, POSTED_LATENCY, TYPICAL, WALK_LEAD,
};
use crate::dataflow::{
    Action, BufferAccess, Dataflow, Feedback, Header, Issue, LAUNCH, NodeKind, Region, Route, TAG_BITS,
};
use crate::ir::{LoopKind, Memory};
use crate::slice::{Part, Queue};
use cranelift_entity::{EntityRef, PrimaryMap};
use hdl_lib::memory::Service;
use hdl_lib::memory::walk::TAP_LATENCY;
use hdl_lib::parts::Fifo;
use std::collections::{BTreeMap, HashMap};

/// Each open instance needs a tag of its own.
const LARGEST_WINDOW: u32 = 1 << TAG_BITS;

#[derive(Clone, Default)]
pub struct Sizes {
    /// For each queue: the depth of its FIFO, or the requests in flight of the server that it comes from.
    pub depths: Vec<u32>,
    /// The fewest cycles between two iterations that slices and inner loops allow.
    pub interval: u32,
    /// Cycles from an iteration's start to its end, with a typical memory and one iteration of each inner loop.
    pub latency: u32,
    generous_latency: u32,
    /// How many instances take turns.
    pub contexts: u32,
    /// How many instances may have begun whose results are not yet taken.
    pub window: u32,
    /// How many iterations may be issued ahead of the exit condition.
    pub lookahead: u32,
    /// The slowest way round from an iteration to the next, outside of registers.
    pub slowest: Option<RoundTrip>,
    /// Its speed depends on how soon its servers answer, and not only on how often.
    pub waits_for_answers: bool,
    /// It issues iterations past its exit.
    pub speculates: bool,
}

/// A way round through a FIFO.
#[derive(Clone, Copy)]
pub struct RoundTrip {
    /// None stands for the exit condition.
    pub feedback: Option<Feedback>,
    pub cycles: u32,
}

pub(super) fn choose(
    flow: &Dataflow,
    plans: &PrimaryMap<Region, RegionPlan>,
    services: &BTreeMap<Memory, Service>,
) -> PrimaryMap<Region, Sizes> {
    let bounds = most_in_flight(flow);
    let mut sizes: PrimaryMap<Region, Sizes> = flow.regions.keys().map(|_| Sizes::default()).collect();
    for region in flow.regions.keys().rev() {
        let instances = flow.regions[region].parent.map_or(1, |outer| bounds[outer.index()]);
        let sizer = Sizer { flow, region, instances, plan: &plans[region], services, inner: &sizes };
        sizes[region] = sizer.sizes(bounds[region.index()]);
        let Sizes { interval, latency, contexts, window, .. } = sizes[region];
        let site = flow.regions[region].site;
        log::debug!("{site}: II {interval}, latency {latency}; {contexts} instances take turns, {window} may be open");
    }
    sizes
}

/// How many iterations of each region can be in flight at all.
fn most_in_flight(flow: &Dataflow) -> Vec<u32> {
    let mut bounds = vec![1u32];
    for data in flow.regions.values() {
        if let (Some(head), Some(parent)) = (&data.head, data.parent) {
            let iterations = head.most_iterations.unwrap_or(u64::MAX).clamp(1, DEEPEST_FIFO.into()) as u32;
            let own = match head.slot {
                Some(slot) => 1 << flow.values.width(slot),
                None if head.kind == LoopKind::Groups => MOST_GROUPS_IN_FLIGHT,
                None => DEEPEST_FIFO,
            };
            bounds.push((bounds[parent.index()] * iterations).min(own).next_power_of_two());
        }
    }
    bounds
}

struct Sizer<'a> {
    flow: &'a Dataflow,
    region: Region,
    /// How many can be under way at once.
    instances: u32,
    plan: &'a RegionPlan,
    services: &'a BTreeMap<Memory, Service>,
    inner: &'a PrimaryMap<Region, Sizes>,
}

impl Sizer<'_> {
    fn sizes(&self, in_flight: u32) -> Sizes {
        let instances = self.instances;
        let interval = self.interval();
        let typical = self.starts(TYPICAL, |inner| inner.latency + 2 * inner.contexts * interval);
        let generous = self.starts(GENEROUS, |inner| inner.generous_latency + inner.window * interval);
        let tokens = |cycles: u32| (cycles.div_ceil(interval) + 1).next_power_of_two();
        let times = self.times(&typical);
        let releases = self.times(&generous).released;
        let depth = |queue: &Queue| {
            let waits = tokens(generous[queue.to] - generous[queue.from] + 1);
            let wanted = match self.server(queue.from) {
                Some(NodeKind::Gate { feedback, .. }) => {
                    tokens(releases[feedback] - generous[queue.from]).min(LARGEST_GATE)
                }
                Some(NodeKind::Buffer(BufferAccess { route: Route::Gathered | Route::Regrouped, .. })) => waits,
                Some(_) => waits.min(MOST_REQUESTS),
                None => waits,
            };
            wanted.min(in_flight).max(2)
        };
        // An instance of a loop with walks waits once for memory, and its taps then answer at once.
        let has_walks = self.flow.regions[self.region].head.as_ref().is_some_and(|head| !head.walks.is_empty());
        let first_run = |latencies: Latencies| if has_walks { latencies.load } else { 0 };
        let mut sizes = Sizes {
            depths: self.plan.sliced.queues.iter().map(depth).collect(),
            interval,
            latency: self.end(&self.starts(TYPICAL, |inner| inner.latency)) + first_run(TYPICAL),
            generous_latency: self.end(&self.starts(GENEROUS, |inner| inner.generous_latency)) + first_run(GENEROUS),
            contexts: 1,
            window: 1,
            lookahead: tokens(times.exit.unwrap_or(0) + 2).min(MOST_CONTEXTS),
            slowest: times.slowest,
            waits_for_answers: true,
            speculates: self.speculates(),
        };
        if let Some(head) = &self.flow.regions[self.region].head {
            if let (Some(known), Issue::Stepwise | Issue::Interleaved) = (times.exit, head.issue) {
                let exit = RoundTrip { feedback: None, cycles: known + Fifo::LATENCY + 1 };
                sizes.slowest = sizes.slowest.filter(|slowest| slowest.cycles >= exit.cycles).or(Some(exit));
            }
            if head.issue == Issue::Interleaved {
                let hiding = tokens(sizes.slowest.map_or(0, |slowest| slowest.cycles)).min(MOST_CONTEXTS);
                sizes.contexts = hiding.max(if head.shares_bursts { COLUMN_CONTEXTS } else { 1 }).min(instances);
            }
            sizes.waits_for_answers = head.issue == Issue::Speculative
                || !times.released.is_empty()
                || sizes.slowest.is_some_and(|trip| trip.cycles > sizes.contexts * interval);
            // Instances of uneven length need room to overtake a long one.
            let turns = (sizes.contexts - 1) * if head.divergent { OVERTAKING_ROOM } else { 1 };
            let instances_in = |cycles| tokens(cycles / self.constant_iterations(head).unwrap_or(FEWEST_ITERATIONS));
            let draining = instances_in(sizes.latency - first_run(TYPICAL));
            let waiting = if has_walks { instances_in(WALK_LEAD).min(MOST_WAITING_INSTANCES) } else { 0 };
            sizes.window = (waiting + turns + draining + 1).next_power_of_two().min(LARGEST_WINDOW).min(instances);
        }
        sizes
    }

    /// Such a loop has to run ahead through the wait for another buffer's block too.
    fn speculates(&self) -> bool {
        self.flow.regions[self.region].head.as_ref().is_some_and(|head| head.issue == Issue::Speculative)
    }

    fn server(&self, part: usize) -> Option<&NodeKind> {
        let Part::Server { node } = self.plan.sliced.parts[part] else { return None };
        Some(&self.flow.regions[self.region].nodes[node].kind)
    }

    fn constant_iterations(&self, head: &Header) -> Option<u32> {
        head.constant_iterations(&self.flow.values).map(|iterations| iterations.clamp(1, DEEPEST_FIFO.into()) as u32)
    }

    fn interval(&self) -> u32 {
        let of_loop = |part: usize| {
            let &NodeKind::Loop(inner) = self.server(part)? else { return None };
            let iterations = self.constant_iterations(self.flow.regions[inner].head.as_ref()?).unwrap_or(1);
            Some((iterations * self.inner[inner].interval).min(DEEPEST_FIFO))
        };
        let loops = (0..self.plan.sliced.parts.len()).filter_map(of_loop).filter(|_| self.region != LAUNCH);
        self.plan.datapaths.values().map(|datapath| datapath.ii).chain(loops).max().unwrap_or(1)
    }

    /// When each part takes a token that the sequencer issues in cycle zero.
    fn starts(&self, latencies: Latencies, of_loop: impl Fn(&Sizes) -> u32) -> Vec<u32> {
        let mut starts = Vec::new();
        for part in 0..self.plan.sliced.parts.len() {
            let arrival = |(number, queue): (usize, &Queue)| -> u32 {
                starts[queue.from]
                    + match self.server(queue.from) {
                        None => self.plan.datapaths[&queue.from].sends[&number] + Fifo::LATENCY,
                        Some(NodeKind::Buffer(BufferAccess { route: Route::Tap { .. }, .. })) => TAP_LATENCY,
                        Some(NodeKind::Buffer(BufferAccess { route: Route::Gathered | Route::Regrouped, .. })) => {
                            // Only an instance's last store waits for memory, so it holds up only a next instance.
                            if self.instances > 1 { latencies.gathered_store } else { POSTED_LATENCY }
                        }
                        Some(NodeKind::Buffer(port)) => match (self.services[&port.memory], port.action) {
                            (Service::Ordered { .. }, _) => latencies.ordering_point,
                            (Service::Preloaded { .. } | Service::Register, _) => latencies.preloaded,
                            (Service::BlockCached { blocks, .. }, Action::Read) if self.speculates() => {
                                latencies.load + blocks.block_lines
                            }
                            (_, Action::Read) => latencies.load,
                            _ => latencies.store,
                        },
                        Some(&NodeKind::Loop(inner)) => of_loop(&self.inner[inner]) + Fifo::LATENCY + 1,
                        Some(_) => Fifo::LATENCY,
                    }
            };
            let start = self.plan.sliced.inputs(part).map(arrival).max().unwrap_or(0);
            starts.push(start);
        }
        // A tap holds no answers, so its requests wait in front of it until their answers can be taken.
        for queue in &self.plan.sliced.queues {
            if let Some(NodeKind::Buffer(BufferAccess { route: Route::Tap { .. }, .. })) = self.server(queue.from) {
                starts[queue.from] = starts[queue.to] - TAP_LATENCY;
            }
        }
        starts
    }

    fn end(&self, starts: &[u32]) -> u32 {
        self.plan.datapaths.iter().map(|(&part, datapath)| starts[part] + datapath.depth()).max().unwrap_or(0)
    }

    fn times(&self, starts: &[u32]) -> Times {
        let mut times = Times::default();
        let mut phis = HashMap::new();
        for (&part, datapath) in &self.plan.datapaths {
            for step in &datapath.steps {
                let time = starts[part] + step.cycle;
                match self.flow.regions[self.region].nodes[step.node].kind {
                    NodeKind::Phi(feedback) => _ = phis.insert(feedback, starts[part]),
                    NodeKind::BackEdge(feedback) if !datapath.registers.contains(&feedback) => {
                        let cycles = (time + Fifo::LATENCY).saturating_sub(phis[&feedback]);
                        let path = RoundTrip { feedback: Some(feedback), cycles };
                        times.slowest = times.slowest.filter(|slowest| slowest.cycles >= cycles).or(Some(path));
                    }
                    NodeKind::Release(feedback) => _ = times.released.insert(feedback, time),
                    NodeKind::ExitCondition => times.exit = Some(time),
                    _ => {}
                }
            }
        }
        times
    }
}

/// When the nodes that point back run.
#[derive(Default)]
struct Times {
    slowest: Option<RoundTrip>,
    released: HashMap<Feedback, u32>,
    exit: Option<u32>,
}
