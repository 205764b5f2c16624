//! Follows one token through a region, and finds when each part takes it.

use super::sizing::RoundTrip;
use super::{RegionPlan, Sizes};
use crate::config::tuning::queues::Latencies;
use crate::dataflow::{Action, BufferAccess, Feedback, Gathering, Issue, Node, NodeKind, Region, RegionData, Route};
use crate::ir::Memory;
use crate::slice::Part;
use cranelift_entity::PrimaryMap;
use hdl_lib::memory::Service;
use hdl_lib::memory::walk::TAP_LATENCY;
use hdl_lib::parts::{Fifo, TRAIL_LATENCY};
use std::collections::{BTreeMap, HashMap};

pub(super) struct Timeline<'a> {
    pub region: &'a RegionData,
    pub plan: &'a RegionPlan,
    pub services: &'a BTreeMap<Memory, Service>,
    pub inner: &'a PrimaryMap<Region, Sizes>,
    /// Several instances can be under way at once.
    pub has_many_instances: bool,
    /// For each queue, whether it has a register that cuts the path of `ready`.
    pub cuts: Vec<bool>,
}

/// When the nodes that point back run.
#[derive(Default)]
pub(super) struct Times {
    pub slowest: Option<RoundTrip>,
    pub released: HashMap<Feedback, u32>,
    pub exit: Option<u32>,
}

impl Timeline<'_> {
    pub fn server(&self, part: usize) -> Option<&Node> {
        let Part::Server { node } = self.plan.sliced.parts[part] else { return None };
        Some(&self.region.nodes[node])
    }

    /// Such a loop has to run ahead through the wait for another buffer's block too.
    pub fn speculates(&self) -> bool {
        self.region.head.as_ref().is_some_and(|head| head.issue == Issue::Speculative)
    }

    /// When each part takes a token that the sequencer issues in cycle zero.
    pub fn starts(&self, latencies: Latencies, of_loop: impl Fn(&Sizes) -> u32) -> Vec<u32> {
        let sliced = &self.plan.sliced;
        let mut starts = Vec::new();
        for part in 0..sliced.parts.len() {
            let arrivals = sliced.inputs(part).map(|(number, queue)| {
                let of_server = |node| self.latency(node, latencies, &of_loop);
                starts[queue.from] + self.server(queue.from).map_or_else(|| self.delay(number), of_server)
            });
            let start = arrivals.max().unwrap_or(0);
            starts.push(start);
        }
        // A tap holds no answers, so its requests wait in front of it until their answers can be taken.
        for queue in &sliced.queues {
            let kind = self.server(queue.from).map(|node| &node.kind);
            if let Some(NodeKind::Buffer(BufferAccess { route: Route::Tap { .. }, .. })) = kind {
                starts[queue.from] = starts[queue.to] - TAP_LATENCY;
            }
        }
        starts
    }

    /// The fewest cycles from the admission of a token to a slice until it can leave `queue`.
    pub fn delay(&self, queue: usize) -> u32 {
        let datapath = &self.plan.datapaths[&self.plan.sliced.queues[queue].from];
        datapath.sends[&queue] + if datapath.stalls { self.cuts[queue].into() } else { Fifo::LATENCY }
    }

    /// The cycles that a token spends in a queue whose source can stall, apart from a cut.
    pub fn wait(&self, number: usize, starts: &[u32]) -> u32 {
        let queue = &self.plan.sliced.queues[number];
        starts[queue.to] - starts[queue.from] - if self.server(queue.from).is_some() { 0 } else { self.delay(number) }
    }

    pub fn latency(&self, server: &Node, latencies: Latencies, of_loop: impl Fn(&Sizes) -> u32) -> u32 {
        match server.kind {
            NodeKind::Buffer(port) => match (port.route, self.services[&port.memory], port.action) {
                (Route::Tap { .. }, ..) => TAP_LATENCY,
                (Route::Gathered(Gathering { is_sorted: false, .. }), ..) => 1,
                (Route::Gathered(_), ..) => self.store_latency(latencies),
                (_, Service::Ordered { .. } | Service::Scattered { .. }, _) => match port.stride {
                    Some(_) => latencies.ordering_point,
                    None => latencies.scattered,
                },
                (_, Service::Preloaded { .. } | Service::Register, _) => latencies.preloaded,
                (_, Service::BlockCached { blocks, .. }, Action::Read) if self.speculates() => {
                    latencies.load + blocks.block_lines
                }
                (_, Service::BlockCached { .. } | Service::Cached { blocks: Some(_), .. }, Action::Read) => {
                    latencies.block
                }
                (.., Action::Read) if self.region.head.as_ref().is_some_and(|head| head.shares_bursts) => {
                    latencies.block
                }
                (.., Action::Read) => latencies.load,
                _ => latencies.store,
            },
            NodeKind::Loop(inner) => of_loop(&self.inner[inner]) + Fifo::LATENCY + 1,
            NodeKind::Trail(_) => TRAIL_LATENCY,
            _ => Fifo::LATENCY,
        }
    }

    /// Only an instance's last gathered store waits for memory, so it holds up only the stores of a next instance.
    pub fn store_latency(&self, latencies: Latencies) -> u32 {
        if self.has_many_instances { latencies.gathered_store } else { latencies.posted_store }
    }

    pub fn end(&self, starts: &[u32]) -> u32 {
        self.plan.datapaths.iter().map(|(&part, datapath)| starts[part] + datapath.depth()).max().unwrap_or(0)
    }

    pub fn times(&self, starts: &[u32]) -> Times {
        let mut times = Times::default();
        let mut phis = HashMap::new();
        for (&part, datapath) in &self.plan.datapaths {
            for step in &datapath.steps {
                let time = starts[part] + step.cycle;
                match self.region.nodes[step.node].kind {
                    NodeKind::Phi(feedback) => _ = phis.insert(feedback, starts[part]),
                    NodeKind::BackEdge(feedback) if !datapath.registers.contains(&feedback) => {
                        let late = datapath.late_phis.as_ref().filter(|late| late.cycles.contains_key(&feedback));
                        let sent = late.map_or(time, |late| starts[part] + late.promised);
                        let cycles = (sent + Fifo::LATENCY).saturating_sub(phis[&feedback]);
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
