//! Poses one slice as a modulo scheduling problem, and keeps the answer.

use super::relays::Relays;
use super::turns::{self, Origin};
use super::{Banks, Loans, ReadPort, SharedRead, SharedUnit, WritePort};
use crate::Config;
use crate::dataflow::timing::{Instant, Timing, Timings};
use crate::dataflow::{self, Action, Dataflow, Feedback, Issue, LAUNCH, Node, NodeKind, Region};
use crate::ir::{ChannelOp, Memory, Value};
use crate::schedule::{self, Bias, Edge, Operation, Problem, Usage};
use crate::slice::Sliced;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A scheduled slice. Cycle zero is the one in which it admits a token.
pub struct Datapath {
    pub ii: u32,
    pub steps: Vec<Step>,
    /// The cycle in which each outgoing queue is written.
    pub sends: BTreeMap<usize, u32>,
    pub resources: Vec<Resource>,
    pub units: Vec<SharedUnit>,
    /// For each of `units`, the cycle in which each turn starts.
    pub turns: Vec<Vec<u32>>,
    pub loans: Loans,
    pub relays: Relays,
    /// The feedback paths that are registers of this slice rather than FIFOs.
    pub registers: BTreeSet<Feedback>,
    /// The resource in most demand, and its ResMII.
    pub busiest: Option<(usize, u32)>,
    /// A feedback path in the tightest recurrence, and its RecMII.
    pub tightest: Option<(Feedback, u32)>,
    /// The cycles that its operations on one end of a channel take in every iteration.
    pub channel_turns: u32,
    /// Its stages hold their tokens while its queues are full, and it writes to all of them from the last.
    pub stalls: bool,
    pub late_phis: Option<LatePhis>,
}

/// The phis that read their FIFOs only where the value is needed, and not as the token is admitted.
pub struct LatePhis {
    pub cycles: BTreeMap<Feedback, u32>,
    /// From this cycle on, a token is sure to write those FIFOs in time for the next of its instance.
    pub promised: u32,
    /// The flags that say that an instance has no token before this one, and none after it.
    pub first: Value,
    pub ends: Value,
}

pub struct Step {
    pub node: usize,
    pub cycle: u32,
    /// Unless it has a functional unit of its own.
    pub binding: Option<Binding>,
}

/// The shared unit that an operation runs on, and which step of that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding {
    pub unit: usize,
    pub step: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    WritePort { memory: Memory, port: WritePort },
    ReadPort { memory: Memory, port: ReadPort },
    Unit(usize),
}

impl Datapath {
    /// Whether tokens must keep a whole number of intervals apart, so as not to meet on a resource.
    pub fn takes_turns(&self) -> bool {
        self.busiest.is_some_and(|(_, uses)| uses > 1)
    }

    pub fn depth(&self) -> u32 {
        self.steps.iter().map(|step| step.cycle).chain(self.sends.values().copied()).max().unwrap_or(0)
    }
}

pub(super) struct Context<'a> {
    pub flow: &'a Dataflow,
    pub region: Region,
    pub sliced: &'a Sliced,
    pub banks: &'a BTreeMap<Memory, Banks>,
    /// The nodes that run on functional units outside their slice.
    pub loans: &'a Loans,
    pub config: &'a Config,
    pub timings: &'a Timings,
}

/// One operation of the problem: the entry, a node, or the write to a queue.
#[derive(Default)]
pub(super) struct Task {
    pub uses: Vec<Value>,
    pub defines: Vec<Value>,
    pub timing: Timing,
    /// For a turn: when each of `defines` is ready, counted from its start.
    pub results: Vec<Instant>,
    /// It looks at the valid bit, which is a register only from the second cycle on.
    pub has_effect: bool,
    /// It runs as the token is admitted, and its results are ready so late in that cycle.
    pub admission_ps: Option<u32>,
    operation: Operation,
}

/// The feedback paths that are registers of a slice, with the positions of their phi and their back edge.
pub(super) type Registers = BTreeMap<Feedback, (usize, usize)>;

impl Context<'_> {
    pub fn target_ii(&self) -> u32 {
        if self.region == LAUNCH { 1 } else { self.config.target_ii }
    }

    /// Whether the unit of `node` is a serial divider, unless it shares one.
    pub fn is_serial(&self, node: &Node) -> bool {
        self.timings.serial_divider(self.flow, self.region, node).is_some()
    }

    pub fn schedule(&self, part: usize, members: &[usize], units: Vec<SharedUnit>) -> Datapath {
        let (origins, nodes) = turns::contract(&self.flow.regions[self.region].nodes, members, &units);
        let registers = self.registers(&nodes);
        let task = |(node, &origin): (&Node, &Origin)| match origin {
            Origin::Node(at) => {
                let own = self.task(node, self.sliced.biases[at], &registers);
                let timing = self.loans.get(&at).map_or(own.timing, |loan| self.timings.of_loan(&loan.spec));
                Task { timing, admission_ps: self.sliced.admission[at], ..own }
            }
            Origin::Turn { unit, .. } => self.turn(node, &units[unit]),
        };
        let mut tasks = vec![Task::default()];
        tasks.extend(nodes.iter().zip(&origins).map(task));
        let timing = self.timings.of_push();
        let send = |values: &[Value]| Task { uses: values.to_vec(), timing, has_effect: true, ..Task::default() };
        tasks.extend(self.sliced.outputs(part).map(|(_, queue)| send(&queue.values)));
        let resources = self.resources(&nodes, &origins, &mut tasks[1..]);

        let relays = self.relays(&nodes);
        let mut edges = self.edges(part, &tasks, &nodes, &registers, &relays);
        for (&feedback, &(phi, back_edge)) in &registers {
            let latency = u32::from(self.flow.values.width(nodes[phi].outputs[0]) > 0);
            debug_assert!(nodes[back_edge].kind == NodeKind::BackEdge(feedback));
            let distance = self.flow.feedbacks[feedback].distance;
            edges.push(Edge { from: 1 + back_edge, to: 1 + phi, latency, distance });
            // The admission is the entry's cycle, so what it reads must be written by then.
            if tasks[1 + phi].admission_ps.is_some() {
                edges.push(Edge { from: 1 + back_edge, to: 0, latency, distance });
            }
        }
        let operations = tasks.iter().map(|task| task.operation).collect();
        let dividers = nodes.iter().filter_map(|node| self.timings.serial_divider(self.flow, self.region, node));
        let latencies = dividers.filter(|_| self.region != LAUNCH).map(|divider| divider.timing().latency);
        let least_ii = latencies.chain(self.steady_turns(&nodes)).fold(self.target_ii(), u32::max);
        let problem = Problem { operations, edges, resources: resources.len(), least_ii };
        let mut schedule = schedule::schedule(&problem);
        schedule.cycles.iter_mut().zip(&tasks).filter(|(_, task)| task.admission_ps.is_some()).for_each(|it| *it.0 = 0);

        let (steps, turns) = steps(&origins, &schedule.cycles[1..], &units);
        let tightest = schedule.tightest.as_ref().and_then(|recurrence| {
            let is_inside = |(_, (phi, _)): &(&Feedback, &(usize, usize))| recurrence.operations.contains(&(1 + phi));
            registers.iter().find(is_inside).map(|(&feedback, _)| (feedback, recurrence.ii))
        });
        let queues = self.sliced.outputs(part).map(|(queue, _)| queue);
        Datapath {
            ii: schedule.ii,
            steps,
            sends: queues.zip(schedule.cycles[1 + nodes.len()..].iter().copied()).collect(),
            resources,
            units,
            turns,
            loans: self.loans.clone(),
            relays,
            registers: registers.into_keys().collect(),
            busiest: schedule.busiest,
            tightest,
            channel_turns: self.steady_turns(&nodes).unwrap_or(0),
            stalls: false,
            late_phis: None,
        }
    }

    /// The most operations of every iteration on one end of a channel, which take a cycle each.
    fn steady_turns(&self, nodes: &[Node]) -> Option<u32> {
        let mut turns: BTreeMap<_, u32> = BTreeMap::new();
        let moves = |it: &dataflow::Operation| it.is_steady && matches!(it.op, ChannelOp::Send | ChannelOp::Recv);
        for operation in nodes.iter().filter_map(Node::operation).filter(moves) {
            *turns.entry((operation.channel, operation.op)).or_default() += 1;
        }
        turns.into_values().max().filter(|_| self.region != LAUNCH)
    }

    /// The paths that begin and end in this slice and lead to the very next token.
    fn registers(&self, nodes: &[Node]) -> Registers {
        let mut phis = HashMap::new();
        let mut registers = BTreeMap::new();
        if self.flow.regions[self.region].head.as_ref().is_some_and(|head| head.issue != Issue::Interleaved) {
            for (at, node) in nodes.iter().enumerate() {
                match node.kind {
                    NodeKind::Phi(feedback) => _ = phis.insert(feedback, at),
                    NodeKind::BackEdge(feedback) => {
                        registers.extend(phis.get(&feedback).map(|&phi| (feedback, (phi, at))))
                    }
                    _ => {}
                }
            }
        }
        registers
    }

    fn task(&self, node: &Node, bias: Bias, registers: &Registers) -> Task {
        let (mut uses, mut defines): (Vec<Value>, Vec<Value>) = (node.uses().collect(), node.definitions().collect());
        let has_effect = match node.kind {
            // What comes from a FIFO is an input of the slice.
            NodeKind::Phi(feedback) if !registers.contains_key(&feedback) => {
                defines.clear();
                false
            }
            // A register is loaded whether or not the instance ends.
            NodeKind::BackEdge(feedback) if registers.contains_key(&feedback) => {
                uses.remove(1);
                true
            }
            NodeKind::Apply(_) => self.is_serial(node),
            NodeKind::Join | NodeKind::Phi(_) => false,
            NodeKind::Array { action: Action::Read, .. } => self.shared_read(node).is_some_and(|read| !read.is_default),
            _ => true,
        };
        uses.retain(|&value| !self.flow.is_broadcast(self.region, value));
        let mut timing = match node.kind {
            NodeKind::BackEdge(feedback) if !registers.contains_key(&feedback) => self.timings.of_push(),
            _ => self.timings.in_region(self.flow, self.region, node),
        };
        if let Some(read) = self.shared_read(node) {
            timing.before_ps = self.timings.multiplexer(read.users as usize).before_ps;
        }
        Task { uses, defines, timing, has_effect, operation: Operation { usage: None, bias }, ..Task::default() }
    }

    fn shared_read(&self, node: &Node) -> Option<SharedRead> {
        let NodeKind::Array { memory, .. } = node.kind else { return None };
        self.banks[&memory].shared_read(node)
    }

    /// A turn cannot start in cycle zero, as its multiplexers are set a cycle ahead.
    fn turn(&self, node: &Node, unit: &SharedUnit) -> Task {
        let timing = self.timings.multiplexer(unit.turns.len());
        let results = unit.steps.iter().map(|step| step.ready).collect();
        Task { timing, has_effect: true, results, ..self.task(node, Bias::Early, &BTreeMap::new()) }
    }

    /// Gives each task the resource that it needs, and returns the resources.
    fn resources(&self, nodes: &[Node], origins: &[Origin], tasks: &mut [Task]) -> Vec<Resource> {
        let mut users: BTreeMap<Resource, Vec<(usize, u32)>> = BTreeMap::new();
        for (at, node) in nodes.iter().enumerate() {
            if let NodeKind::Array { memory, action: action @ (Action::Write | Action::Update(_)), pattern } = node.kind
            {
                let port = Resource::WritePort { memory, port: self.banks[&memory].port(node, pattern) };
                users.entry(port).or_default().push((at, u32::from(action != Action::Write)));
            }
            if let (NodeKind::Array { memory, .. }, Some(read)) = (&node.kind, self.shared_read(node)) {
                users.entry(Resource::ReadPort { memory: *memory, port: read.port }).or_default().push((at, 0));
            }
            if let Origin::Turn { unit, .. } = origins[at] {
                users.entry(Resource::Unit(unit)).or_default().push((at, 0));
            }
        }
        let provide = |(resource, (kind, users)): (usize, (Resource, Vec<(usize, u32)>))| {
            users.iter().for_each(|&(at, offset)| tasks[at].operation.usage = Some(Usage { resource, offset }));
            kind
        };
        users.into_iter().enumerate().map(provide).collect()
    }
}

/// A step for each node of the slice, in program order, and the cycle of each turn on each unit.
fn steps(origins: &[Origin], cycles: &[u32], units: &[SharedUnit]) -> (Vec<Step>, Vec<Vec<u32>>) {
    let mut turns: Vec<Vec<u32>> = units.iter().map(|unit| vec![0; unit.turns.len()]).collect();
    let mut steps = Vec::new();
    for (&origin, &cycle) in origins.iter().zip(cycles) {
        match origin {
            Origin::Node(node) => steps.push(Step { node, cycle, binding: None }),
            Origin::Turn { unit, turn } => {
                turns[unit][turn] = cycle;
                for (at, (&node, step)) in units[unit].turns[turn].iter().zip(&units[unit].steps).enumerate() {
                    steps.push(Step { node, cycle: cycle + step.cycle, binding: Some(Binding { unit, step: at }) });
                }
            }
        }
    }
    steps.sort_by_key(|step| step.node);
    (steps, turns)
}
