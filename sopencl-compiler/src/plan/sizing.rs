//! Sizes FIFOs and sequencers from the latencies that they must cover.
//!
//! By Little's law, a queue that takes a token every `ii` cycles and holds each for `t` cycles needs room for `t / ii`.
//! So this follows one token through a region, finds when each part takes it, and sizes each queue by the wait between
//! its two ends. Inner loops are sized first, as their latency is part of the outer loop's.
//!
//! No size affects what is computed, nor can one cause a deadlock. The parts of a region form an acyclic graph, and every
//! token passes each part once and in order. So the oldest token is at the head of each queue that it is in, and can
//! always move on. Too small a size only costs cycles.

use super::timeline::{Timeline, Times};
use super::{Datapath, Link, RegionPlan, relays};
use crate::Config;
use crate::config::tuning::queues::{
    CHEAPEST_DEPTH, COLUMN_CONTEXTS, DEEPEST_FIFO, EVEN_ITERATIONS, HANDOVER_CYCLES, LARGEST_GATE, LONGEST_CHAIN,
    Latencies, MOST_CONTEXTS, MOST_GROUPS_IN_FLIGHT, MOST_WAITING_INSTANCES, OVERTAKING_ROOM, OVERTAKING_ROOM_OF_EXITS,
    UNEVEN_ITERATIONS, WALK_ITERATIONS,
};
use crate::dataflow::{
    BufferAccess, Dataflow, EndInputs, Feedback, Header, Issue, LAUNCH, Node, NodeKind, Region, Route, TAG_BITS,
};
use crate::ir::{LoopKind, Memory};
use cranelift_entity::{EntityRef, PrimaryMap};
use hdl_lib::memory::Service;
use hdl_lib::parts::Fifo;
use std::collections::{BTreeMap, BTreeSet};

/// Each open instance needs a tag of its own.
const LARGEST_WINDOW: u32 = 1 << TAG_BITS;

#[derive(Clone, Default)]
pub struct Sizes {
    /// For each queue: the depth of its FIFO, or the requests in flight of the server that it comes from.
    pub depths: Vec<u32>,
    /// For each queue whose source can stall, what it is made of.
    pub links: BTreeMap<usize, Link>,
    /// The fewest cycles between two iterations that slices and inner loops allow.
    pub interval: u32,
    /// The same, if inner loops of unknown length have a few iterations.
    pub pace: u32,
    /// Cycles from an iteration's start to its end, with a typical memory and one iteration of each inner loop.
    pub latency: u32,
    /// How many instances take turns.
    pub contexts: u32,
    /// How many instances may have begun whose results are not yet taken.
    pub window: u32,
    /// How many iterations have copies of the region's arrays.
    pub slots: u32,
    /// How many iterations may be issued ahead of the exit condition.
    pub lookahead: u32,
    /// The slowest way round from an iteration to the next, outside of registers.
    pub slowest: Option<RoundTrip>,
    /// Its speed depends on how soon its servers answer, and not only on how often.
    pub waits_for_answers: bool,
    /// It issues iterations past its exit.
    pub speculates: bool,
    /// See [`relays::is_unhurried`].
    pub is_unhurried: bool,
}

impl Sizes {
    /// The words that `queue` holds.
    pub fn capacity(&self, queue: usize) -> u32 {
        match self.links.get(&queue) {
            Some(&Link::Registers { stages, is_cut }) => stages + 2 * u32::from(is_cut),
            Some(&Link::Fifo { depth }) => depth,
            None => self.depths[queue],
        }
    }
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
    config: &Config,
) -> PrimaryMap<Region, Sizes> {
    let bounds = most_in_flight(flow, plans);
    let mut sizes: PrimaryMap<Region, Sizes> = flow.regions.keys().map(|_| Sizes::default()).collect();
    for region in flow.regions.keys().rev() {
        let instances = flow.regions[region].parent.map_or(1, |outer| bounds[outer.index()]);
        let plan = &plans[region];
        let mut timeline = Timeline {
            region: &flow.regions[region],
            plan,
            services,
            inner: &sizes,
            has_many_instances: instances > 1,
            cuts: vec![false; plan.sliced.queues.len()],
        };
        let typical = Latencies::typical(config.memory_latency);
        let is_unhurried = relays::is_unhurried(flow, config, region);
        if !is_unhurried {
            timeline.cuts = timeline.choose_cuts(&timeline.starts(typical, |inner| inner.latency.max(LONGEST_CHAIN)));
        }
        let generous = Latencies::generous(config.memory_latency);
        let in_flight = bounds[region.index()];
        let (interval, pace) = intervals(flow, region, &timeline);
        let handover = if flow.is_tiled(region) { HANDOVER_CYCLES } else { 0 };
        let sizer = Sizer { flow, timeline, instances, in_flight, interval, pace, handover, typical, generous };
        sizes[region] = Sizes { is_unhurried, ..sizer.sizes() };
        let Sizes { interval, latency, contexts, window, .. } = sizes[region];
        let site = flow.regions[region].site;
        log::debug!("{site}: II {interval}, latency {latency}; {contexts} instances take turns, {window} may be open");
    }
    sizes
}

/// How many iterations of each region can be in flight at all.
fn most_in_flight(flow: &Dataflow, plans: &PrimaryMap<Region, RegionPlan>) -> Vec<u32> {
    let mut bounds = vec![1u32];
    for (region, data) in &flow.regions {
        if let (Some(head), Some(parent)) = (&data.head, data.parent) {
            let iterations = head.most_iterations.unwrap_or(u64::MAX).clamp(1, DEEPEST_FIFO.into()) as u32;
            let own = match head.slot {
                _ if bounds[parent.index()] == 1 && is_serial(&data.nodes, &plans[region]) => 1,
                Some(slot) => 1 << flow.values.width(slot),
                None if head.kind == LoopKind::Groups => MOST_GROUPS_IN_FLIGHT,
                None => DEEPEST_FIFO,
            };
            bounds.push((bounds[parent.index()] * iterations).min(own).next_power_of_two());
        }
    }
    bounds
}

/// Whether an iteration enters the first slice only once the one before has reached the last. Each queue can then be one
/// register, which is a cycle quicker than a FIFO.
fn is_serial(nodes: &[Node], plan: &RegionPlan) -> bool {
    let (Some(first), Some(last)) = (plan.datapaths.values().next(), plan.datapaths.values().next_back()) else {
        return false;
    };
    let kinds = |datapath: &Datapath| Vec::from_iter(datapath.steps.iter().map(|step| &nodes[step.node].kind));
    let closed = |kind: &NodeKind| if let NodeKind::BackEdge(feedback) = *kind { Some(feedback) } else { None };
    let closed: BTreeSet<Feedback> = kinds(last).into_iter().filter_map(closed).collect();
    plan.datapaths.len() > 1 && kinds(first).iter().any(|kind| matches!(kind, NodeKind::Phi(it) if closed.contains(it)))
}

/// The interval and the pace of `region`.
fn intervals(flow: &Dataflow, region: Region, timeline: &Timeline<'_>) -> (u32, u32) {
    let of_slices = timeline.plan.datapaths.values().map(|datapath| datapath.ii).max().unwrap_or(1);
    let (mut interval, mut pace) = (of_slices, of_slices);
    for node in timeline.region.nodes.iter().filter(|_| region != LAUNCH) {
        let NodeKind::Loop(inner) = node.kind else { continue };
        let head = flow.regions[inner].head.as_ref().expect("a loop has a head");
        let known = constant_iterations(flow, head);
        let likely = match known {
            // Instances share bursts only if they start in consecutive cycles.
            _ if head.shares_bursts => 1,
            Some(known) => known,
            // Instances of uneven length may well be empty, one after another.
            None if head.divergent => 1,
            None => guess(head, EVEN_ITERATIONS),
        };
        interval = interval.max((known.unwrap_or(1) * timeline.inner[inner].interval).min(DEEPEST_FIFO));
        pace = pace.max((likely * timeline.inner[inner].pace).min(DEEPEST_FIFO));
    }
    (interval.min(pace), pace)
}

fn constant_iterations(flow: &Dataflow, head: &Header) -> Option<u32> {
    head.constant_iterations(&flow.values).map(|iterations| iterations.clamp(1, DEEPEST_FIFO.into()) as u32)
}

/// So many `iterations`, unless the loop is known to have fewer.
fn guess(head: &Header, iterations: u32) -> u32 {
    head.most_iterations.unwrap_or(u64::MAX).clamp(1, iterations.into()) as u32
}

struct Sizer<'a> {
    flow: &'a Dataflow,
    timeline: Timeline<'a>,
    /// How many instances can be under way at once, and how many iterations.
    instances: u32,
    in_flight: u32,
    interval: u32,
    pace: u32,
    /// Cycles that its window and its gates allow for, from one token's end until another has its place.
    handover: u32,
    typical: Latencies,
    generous: Latencies,
}

impl Sizer<'_> {
    fn sizes(&self) -> Sizes {
        let Self { ref timeline, interval, pace, .. } = *self;
        let typical = timeline.starts(self.typical, |inner| inner.latency + 2 * inner.contexts * pace);
        // An inner loop holds at most its window. A little less here keeps the queues beside it from rounding up.
        let generous = timeline.starts(self.generous, |inner| (inner.window * pace * 3 / 4).saturating_sub(8).max(2));
        let times = timeline.times(&typical);
        let releases = timeline.times(&generous);
        let queues = 0..timeline.plan.sliced.queues.len();
        let linked = queues.clone().filter(|&queue| timeline.can_stall(queue));
        let has_walks = timeline.region.head.as_ref().is_some_and(|head| !head.walks.is_empty());
        let stores = timeline.region.nodes.iter().any(|node| {
            matches!(node.kind, NodeKind::Buffer(BufferAccess { route: Route::Gathered(it), .. }) if it.is_awaited && !it.is_sorted)
        });
        // An instance waits once for its walks, whose taps then answer at once, and once for awaited stores.
        let first_run = if has_walks { self.typical.load } else { 0 };
        let last_store = if stores { timeline.store_latency(self.typical) } else { 0 };
        let draining = timeline.end(&timeline.starts(self.typical, |inner| inner.latency)) + last_store;
        let mut sizes = Sizes {
            depths: queues.map(|queue| self.depth(queue, &generous, &releases)).collect(),
            links: linked.map(|queue| (queue, self.link(queue, &generous))).collect(),
            interval,
            pace,
            latency: first_run + draining,
            contexts: 1,
            window: 1,
            slots: self.slots(timeline.end(&generous), draining),
            lookahead: self.tokens(times.exit.unwrap_or(0) + 2).min(MOST_CONTEXTS),
            slowest: times.slowest,
            waits_for_answers: true,
            speculates: timeline.speculates(),
            is_unhurried: false,
        };
        let Some(head) = &timeline.region.head else { return sizes };
        if let (Some(known), Issue::Stepwise | Issue::Interleaved) = (times.exit, head.issue) {
            let exit = RoundTrip { feedback: None, cycles: known + Fifo::LATENCY + 1 };
            sizes.slowest = sizes.slowest.filter(|slowest| slowest.cycles >= exit.cycles).or(Some(exit));
        }
        let mut turns = 1;
        if head.issue == Issue::Interleaved {
            let hiding = (sizes.slowest.map_or(0, |slowest| slowest.cycles).div_ceil(pace) + 1).min(MOST_CONTEXTS);
            turns = hiding.max(if head.shares_bursts { COLUMN_CONTEXTS } else { 1 }).min(self.instances);
            sizes.contexts = turns.next_power_of_two();
        }
        sizes.waits_for_answers = head.issue == Issue::Speculative
            || !times.released.is_empty()
            || sizes.slowest.is_some_and(|trip| trip.cycles > sizes.contexts * pace);
        sizes.window = self.window(head, turns, draining + self.handover, timeline.end(&generous)).max(sizes.contexts);
        // A frontier belongs to one instance.
        if timeline.region.nodes.iter().any(|node| matches!(node.kind, NodeKind::Open(_))) {
            sizes.window = 1;
        }
        sizes
    }

    /// A work-item needs its arrays for the `longest` cycles that it can take. Beside inner loops, it is enough to keep
    /// those full, and to cover the `usual` cycles.
    fn slots(&self, longest: u32, usual: u32) -> u32 {
        let Timeline { region, inner, .. } = self.timeline;
        let Some(Header { slot: Some(slot), kind, .. }) = region.head else { return 1 };
        let most = 1 << self.flow.values.width(slot);
        let loops = region.nodes.iter().filter_map(|node| match node.kind {
            NodeKind::Loop(region) => Some(inner[region].window),
            _ => None,
        });
        let wanted = match loops.clone().max() {
            _ if kind != LoopKind::Items => most,
            Some(widest) => self.tokens(usual / UNEVEN_ITERATIONS).max(2 * widest).max(loops.sum()),
            None => self.tokens(longest),
        };
        wanted.next_power_of_two().min(most)
    }

    /// Room for the instances that wait for their walks, that take `turns`, and that take cycles `draining`, or at
    /// worst the `longest`.
    fn window(&self, head: &Header, turns: u32, draining: u32, longest: u32) -> u32 {
        let known = constant_iterations(self.flow, head);
        let instances_in = |cycles: u32, likely: u32| cycles.div_ceil(known.unwrap_or(guess(head, likely)) * self.pace);
        let lead = if head.walks.is_empty() { 0 } else { self.generous.walk_lead };
        let waiting = instances_in(lead, WALK_ITERATIONS).min(MOST_WAITING_INSTANCES);
        // Instances of uneven length need room to overtake a long one.
        let can_exit = self.timeline.region.nodes.iter().any(|node| node.kind == NodeKind::ExitCondition);
        let room = if can_exit { OVERTAKING_ROOM_OF_EXITS } else { OVERTAKING_ROOM };
        let turning = 1 + (turns - 1) * if head.divergent { room } else { 1 };
        // Where there are no results to keep, room costs little, and is given even to instances that are all empty.
        let end = EndInputs::of(&self.timeline.region.nodes.last().expect("a region ends").inputs);
        let is_cheap = end.results.is_empty() && head.issue != Issue::Interleaved;
        let draining = match (head.divergent, is_cheap) {
            (false, _) => instances_in(draining, EVEN_ITERATIONS),
            (true, false) => instances_in(draining, UNEVEN_ITERATIONS),
            (true, true) => instances_in(longest.max(draining), 1),
        };
        let least = if known.is_some() && self.pace == self.interval { 1 } else { CHEAPEST_DEPTH };
        (waiting + turning + draining).max(least).next_power_of_two().min(LARGEST_WINDOW).min(self.instances)
    }

    /// The room for tokens that each stay so many `cycles`. Up to the cheapest depth, it does not rely on the pace.
    fn tokens(&self, cycles: u32) -> u32 {
        let at = |interval: u32| cycles.div_ceil(interval) + 1;
        at(self.interval).min(at(self.pace).max(CHEAPEST_DEPTH)).next_power_of_two()
    }

    fn depth(&self, number: usize, starts: &[u32], times: &Times) -> u32 {
        let queue = &self.timeline.plan.sliced.queues[number];
        let waits = self.tokens(starts[queue.to] - starts[queue.from] + 1);
        let wanted = match self.timeline.server(queue.from).map(|node| &node.kind) {
            None => return waits.min(self.in_flight),
            Some(NodeKind::Gate { feedback, .. }) => {
                self.tokens(times.released[feedback] - starts[queue.from] + self.handover).min(LARGEST_GATE)
            }
            Some(NodeKind::Buffer(BufferAccess { route: Route::Gathered(_), .. })) => waits,
            Some(_) => waits.min(self.generous.most_requests()),
        };
        wanted.min(self.in_flight).max(2)
    }

    fn link(&self, queue: usize, starts: &[u32]) -> Link {
        let wait = self.timeline.wait(queue, starts);
        let is_cut = self.timeline.cuts[queue];
        match wait {
            // One place that is full and empty by turns cuts the path too, and needs no multiplexer.
            0 if is_cut && self.pace > 1 => Link::Fifo { depth: 1 },
            0..=LONGEST_CHAIN => Link::Registers { stages: wait, is_cut },
            _ => Link::Fifo { depth: self.tokens(wait + u32::from(is_cut)).min(self.in_flight) },
        }
    }
}
