//! The longest paths through the parts of a region.
//!
//! Only the parts that wait for a path's start count towards it. All others can run ahead of it.

use super::{Cycles, Paces, traffic};
use crate::Config;
use crate::config::tuning::queues::Latencies;
use crate::config::tuning::report::{CACHE_HIT_CYCLES, GATE_RELEASE_CYCLES, INSTANCE_CYCLES, PRELOADED_CYCLES};
use crate::dataflow::{Action, FaultInputs, Feedback, Issue, Node, NodeKind, Region, Route};
use crate::ir::{Operator, Value};
use crate::plan::Plan;
use crate::plan::timeline::Timeline;
use crate::slice::{Baton, Part};
use hdl_lib::memory::Service;
use hdl_lib::parts::Fifo;
use std::collections::{HashMap, HashSet};

/// A way from one iteration to a later one, outside of registers.
pub(super) struct Trip {
    pub way: Way,
    pub cycles: Cycles,
    /// The same without the iterations of inner loops.
    pub idle: Cycles,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// From a phi to its back edge.
    Carried(Feedback),
    /// From the gate that is this part to its release.
    Gate(Feedback, usize),
    /// To the release of a frontier. Only the last iterations of the next instances wait for it.
    Frontier(Feedback),
    Exit,
    /// From the start of an iteration to its end, which frees its copy of the arrays.
    Slot,
    /// From its first operation on a channel to its last.
    Baton,
}

impl Way {
    pub fn feedback(self) -> Option<Feedback> {
        match self {
            Self::Carried(feedback) | Self::Gate(feedback, _) | Self::Frontier(feedback) => Some(feedback),
            Self::Exit | Self::Slot | Self::Baton => None,
        }
    }
}

pub(super) struct Paths<'a> {
    plan: &'a Plan,
    region: Region,
    timeline: Timeline<'a>,
    typical: Latencies,
    line_bytes: u32,
    /// For each queue, the cycles from when its source takes a token until that can leave it: with the iterations of
    /// inner loops, and without.
    lengths: Vec<[Cycles; 2]>,
    follows_data: HashSet<Value>,
}

/// When each part takes a token, if it waits for it at all.
type Starts = Vec<Option<[Cycles; 2]>>;

impl<'a> Paths<'a> {
    /// `paces` has those of the inner loops.
    pub fn new(plan: &'a Plan, config: &Config, region: Region, paces: &Paces) -> Self {
        let (data, sliced) = (&plan.flow.regions[region], &plan.regions[region].sliced);
        let timeline = plan.timeline(region);
        let follows_data = follows_data(&data.nodes);
        let typical = Latencies::typical(config.memory_latency);
        let mut paths = Self {
            plan,
            region,
            timeline,
            typical,
            line_bytes: config.bus_bits / 8,
            lengths: Vec::new(),
            follows_data,
        };
        let length = |queue: usize| match paths.timeline.server(sliced.queues[queue].from) {
            Some(&Node { kind: NodeKind::Loop(inner), .. }) => {
                let idle = paces[inner].overhead + Cycles::exactly(INSTANCE_CYCLES);
                [paces[inner].busy() * paths.alone(inner, paces) + idle, idle]
            }
            Some(server) => [paths.latency(server); 2],
            None => [Cycles::exactly(paths.timeline.delay(queue)); 2],
        };
        paths.lengths = (0..sliced.queues.len()).map(length).collect();
        paths
    }

    pub fn follows_data(&self) -> &HashSet<Value> {
        &self.follows_data
    }

    /// How many times as long the iterations of one instance of `inner` take, as they leave turns to other instances.
    fn alone(&self, inner: Region, paces: &Paces) -> Cycles {
        let sizes = &self.plan.sizes[inner];
        let trip = sizes.slowest.filter(|_| sizes.contexts > 1).map_or(0, |trip| trip.cycles);
        Cycles::exactly((f64::from(trip) / paces[inner].interval.least).max(1.0))
    }

    /// From a hit to a miss, unless the cache holds all that the access can reach.
    fn latency(&self, server: &Node) -> Cycles {
        let usual = self.timeline.latency(server, self.typical, |_| 0);
        let NodeKind::Buffer(port) = server.kind else { return Cycles::exactly(usual) };
        let service = self.plan.services[&port.memory];
        let (hit, miss) = match service {
            _ if !matches!(port.route, Route::OnDemand(_)) => return Cycles::exactly(usual),
            Service::Cached { .. } | Service::BlockCached { .. } if port.action == Action::Read => {
                (CACHE_HIT_CYCLES, usual)
            }
            Service::Ordered { .. } | Service::Scattered { .. } => (usual, usual + self.typical.load),
            Service::Preloaded { .. } => return Cycles::exactly(PRELOADED_CYCLES),
            _ => return Cycles::exactly(usual),
        };
        // A store fetches nothing, and a load that steps along a line misses only at its start.
        let can_miss = port.action != Action::Write && traffic::may_miss(self.plan, &port);
        let share = if can_miss { traffic::lines(&port, self.line_bytes).most.min(1.0) } else { 0.0 };
        Cycles::between(hit, f64::from(hit) + share * f64::from(miss.saturating_sub(hit)))
    }

    fn starts(&self, first: usize) -> Starts {
        let sliced = &self.timeline.plan.sliced;
        let mut starts: Starts = vec![None; sliced.parts.len()];
        starts[first] = Some(Default::default());
        for part in first + 1..sliced.parts.len() {
            let arrivals = sliced.inputs(part).filter_map(|(number, queue)| {
                let start = starts[queue.from]?;
                Some([0, 1].map(|at| start[at] + self.lengths[number][at]))
            });
            starts[part] = arrivals.reduce(|a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        }
        starts
    }

    /// From an instance's start until its first iteration has ended, without the iterations of inner loops.
    pub fn depth(&self) -> Cycles {
        let starts = self.starts(0);
        let ends = self
            .timeline
            .plan
            .datapaths
            .iter()
            .filter_map(|(&part, datapath)| Some(starts[part]?[1] + Cycles::exactly(datapath.depth())));
        // An instance also waits for the first words of its walks, and for its last stores.
        let planned = self.timeline.end(&self.timeline.starts(self.typical, |inner| inner.latency));
        let waits = self.plan.sizes[self.region].latency.saturating_sub(planned);
        ends.fold(Cycles::default(), Cycles::max) + Cycles::exactly(waits)
    }

    pub fn trips(&self) -> Vec<Trip> {
        let Timeline { region, plan, .. } = self.timeline;
        let mut origins: HashMap<Feedback, usize> = HashMap::new();
        for (part, data) in plan.sliced.parts.iter().enumerate() {
            let members = match data {
                Part::Slice { nodes, .. } => &nodes[..],
                Part::Server { node } => std::slice::from_ref(node),
            };
            for &node in members {
                if let NodeKind::Phi(feedback) | NodeKind::Gate { feedback, .. } = region.nodes[node].kind {
                    origins.insert(feedback, part);
                }
            }
        }
        let waits_for_exit = region.head.as_ref().is_some_and(|head| head.issue != Issue::Counted);
        let has_slots = region.head.as_ref().is_some_and(|head| head.slot.is_some());
        let mut known: HashMap<usize, Starts> = HashMap::new();
        let mut trips = Vec::new();
        for (&part, datapath) in &plan.datapaths {
            for step in &datapath.steps {
                let (way, returned) = match region.nodes[step.node].kind {
                    NodeKind::BackEdge(feedback) if !datapath.registers.contains(&feedback) => {
                        let late = datapath.late_phis.as_ref().filter(|late| late.cycles.contains_key(&feedback));
                        (Way::Carried(feedback), late.map_or(step.cycle, |late| late.promised) + Fifo::LATENCY)
                    }
                    NodeKind::Release(feedback) => {
                        let way =
                            origins.get(&feedback).map_or(Way::Frontier(feedback), |&gate| Way::Gate(feedback, gate));
                        (way, step.cycle + GATE_RELEASE_CYCLES)
                    }
                    NodeKind::ExitCondition if waits_for_exit => (Way::Exit, step.cycle + Fifo::LATENCY + 1),
                    NodeKind::Finish if has_slots => (Way::Slot, step.cycle + Fifo::LATENCY),
                    _ => continue,
                };
                let origin = way.feedback().and_then(|feedback| origins.get(&feedback).copied()).unwrap_or(0);
                let Some(start) = known.entry(origin).or_insert_with(|| self.starts(origin))[part] else { continue };
                let [cycles, idle] = start.map(|start| start + Cycles::exactly(returned));
                trips.push(Trip { way, cycles: if let Way::Frontier(_) = way { idle } else { cycles }, idle });
            }
        }
        if let Some(Baton { first, last }) = plan.sliced.baton {
            let answer = plan.sliced.outputs(last).next().filter(|_| self.timeline.server(last).is_some());
            let lengths = answer.map_or_else(Default::default, |(queue, _)| self.lengths[queue]);
            let trip = |start: [Cycles; 2]| {
                let [cycles, idle] = [0, 1].map(|at| start[at] + lengths[at] + Cycles::exactly(1));
                Trip { way: Way::Baton, cycles, idle }
            };
            trips.extend(self.starts(first)[last].map(trip));
        }
        trips
    }
}

/// The values that are loaded or carried, or computed from such. A condition that is checked is left out, as it holds.
fn follows_data(nodes: &[Node]) -> HashSet<Value> {
    let mut checked = HashSet::new();
    for node in nodes.iter().rev() {
        match node.kind {
            NodeKind::Fault => _ = checked.insert(FaultInputs::of(&node.inputs).ok),
            NodeKind::Apply(Operator::And | Operator::Or) if checked.contains(&node.outputs[0]) => {
                checked.extend(&node.inputs)
            }
            _ => {}
        }
    }
    let mut found = HashSet::new();
    for node in nodes {
        if !matches!(node.kind, NodeKind::Apply(_)) || node.inputs.iter().any(|input| found.contains(input)) {
            found.extend(node.outputs.iter().filter(|output| !checked.contains(output)));
        }
    }
    found
}
