//! Gives each buffer its channels, finds the loop that the transfers keep pace with, and which arrays can stream.

use crate::analysis::Dependences;
use crate::config::{Card, Transfer};
use crate::dataflow::{Action, BufferAccess, Header, NodeKind};
use crate::interface::signature::Param;
use crate::ir::{Counter, Kernel, Loop, Memory, MemoryKind, Stmt, StmtKind, Value, walk};
use crate::plan::Plan;
use crate::{Config, Error, ErrorKind, Result};
use hdl_lib::card::MOST_CHANNELS;
use hdl_lib::memory::Service;

/// A kernel on a card.
pub struct Layout {
    pub card: Card,
    pub transfer: Transfer,
    pub stream_output: bool,
    pub fpgas: u32,
    pub channels: Vec<Channel>,
    pub has_atomics: bool,
    /// The most cycles between two iterations of any loop, where none waits.
    pub interval: u32,
    /// The kernel as the hardware runs it.
    pub(super) kernel: Kernel,
    /// The counters of the loop over groups or work-items, and of the paced loop.
    pub(super) outermost: Vec<Counter>,
    pub(super) paced: Vec<Counter>,
}

/// The path of one buffer's loads, its stores or both.
///
/// A buffer whose loads never see its stores has one for each, so that the two can lie in different banks.
#[derive(Clone, Debug)]
pub struct Channel {
    pub name: String,
    pub param: Param,
    pub reads: bool,
    pub writes: bool,
    /// Why it cannot stream at all.
    pub obstacle: Option<&'static str>,
    /// A store may be in a write-back cache until the kernel ends.
    pub writes_late: bool,
    pub has_buffer: bool,
    pub(crate) memory: Memory,
}

impl Channel {
    pub(super) fn carries(&self, kind: &StmtKind) -> bool {
        kind.access().is_some_and(|access| access.memory == self.memory)
            && if matches!(kind, StmtKind::Load { .. }) { self.reads } else { self.writes }
    }
}

impl Layout {
    /// Gives nothing unless `config` has a card.
    pub(crate) fn new(kernel: &Kernel, plan: &Plan, config: &Config) -> Result<Option<Self>> {
        let options = &config.on_card;
        let Some(card) = options.card.clone() else { return Ok(None) };
        let outermost = only_loop(&kernel.body, |repeat| !repeat.is_sequential());
        // A task has one work-item, so it is its own loop that moves through the arrays.
        let is_task = plan.flow.is_sequential_task() && config.compute_units == 1;
        let paced = outermost.filter(|_| is_task).and_then(task_loop).or(outermost);

        let ports: Vec<BufferAccess> = (plan.flow.regions.values().flat_map(|region| &region.nodes))
            .filter_map(|node| if let NodeKind::Buffer(port) = node.kind { Some(port) } else { None })
            .collect();
        let mut channels: Vec<Channel> =
            plan.services.iter().flat_map(|(&memory, &service)| channels(kernel, memory, service, &ports)).collect();
        if channels.len() > MOST_CHANNELS {
            let message = format!("a card moves at most {MOST_CHANNELS} arrays: merge some into arrays of structs");
            return Err(Error::at(ErrorKind::Unsupported, kernel.signature.site, message));
        }
        for channel in &mut channels {
            channel.obstacle = obstacle(kernel, paced, channel);
            let may_stream = match options.transfer {
                Transfer::Staged => false,
                Transfer::Stream | Transfer::DualStream => !channel.writes || options.stream_output,
                Transfer::Gather | Transfer::Auto => true,
            };
            let is_one_way = channel.reads != channel.writes && !channel.writes_late;
            channel.has_buffer = may_stream && is_one_way && channel.obstacle.is_none();
        }
        let counters = |repeat: Option<&Loop>| repeat.map_or_else(Vec::new, |repeat| repeat.counters.clone());
        let datapaths = plan.regions.values().skip(1).flat_map(|region| region.datapaths.values());
        Ok(Some(Self {
            card,
            transfer: options.transfer,
            stream_output: options.stream_output,
            fpgas: options.fpgas,
            channels,
            has_atomics: ports.iter().any(|port| matches!(port.action, Action::Update(_))),
            interval: datapaths.map(|datapath| datapath.ii).max().unwrap_or(1),
            kernel: kernel.clone(),
            outermost: counters(outermost),
            paced: counters(paced),
        }))
    }

    /// For the report: what can stream.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        self.channels.iter().map(|channel| {
            let way = match (channel.reads, channel.writes) {
                (true, true) => "to and from",
                (true, false) => "to",
                (false, _) => "from",
            };
            let how = match channel.obstacle {
                Some(why) => format!("is staged, as {why}"),
                None if self.transfer == Transfer::Staged => "could stream in another mode".into(),
                None if channel.writes_late => {
                    "can stream in but not out, as a write-back cache holds its stores".into()
                }
                None => "can stream".into(),
            };
            format!("`{}`, {way} the card: {how}", channel.name)
        })
    }

    /// Whether `head` is the loop whose iterations descriptors count.
    pub(crate) fn paces(&self, head: &Header) -> bool {
        is_loop(&self.paced, head)
    }

    /// Whether `head` is the loop that FPGAs share.
    pub(crate) fn splits(&self, head: &Header) -> bool {
        self.fpgas > 1 && is_loop(&self.outermost, head)
    }
}

fn is_loop(counters: &[Counter], head: &Header) -> bool {
    counters.first().zip(head.counters.first()).is_some_and(|(counter, count)| counter.index == count.index)
}

/// The loop directly in `block` that passes `test`, if there is just one.
fn only_loop(block: &[Stmt], test: impl Fn(&Loop) -> bool) -> Option<&Loop> {
    let loops =
        block.iter().filter_map(|stmt| if let StmtKind::Loop(repeat) = &stmt.kind { Some(repeat) } else { None });
    let mut loops = loops.filter(|repeat| test(repeat));
    loops.next().filter(|_| loops.next().is_none())
}

/// The one counted loop that is outermost in the code of a work-item.
fn task_loop(around: &Loop) -> Option<&Loop> {
    let inner = only_loop(&around.body, |_| true)?;
    if inner.is_sequential() { (!inner.counters.is_empty()).then_some(inner) } else { task_loop(inner) }
}

fn channels(kernel: &Kernel, memory: Memory, service: Service, ports: &[BufferAccess]) -> Vec<Channel> {
    let MemoryKind::Buffer(param) = kernel.memories[memory].kind else { unreachable!("only buffers have a service") };
    let any_port = |test: fn(&BufferAccess) -> bool| ports.iter().any(|port| port.memory == memory && test(port));
    let (reads, writes) = (any_port(|port| port.action != Action::Write), any_port(|port| port.action != Action::Read));
    let name = &kernel.memories[memory].name;
    let writes_late = service.is_ordering_point();
    let channel = |reads, writes| Channel {
        name: name.clone(),
        param,
        reads,
        writes,
        obstacle: None,
        writes_late,
        has_buffer: false,
        memory,
    };
    match reads && writes && !writes_late && !any_port(|port| port.follows_stores) {
        true => vec![channel(true, false), channel(false, true)],
        false => vec![channel(reads, writes)],
    }
}

/// An array can stream if each of its indices is worked out from the counters of the paced loop. How wide its window
/// is depends on the arguments, and is found at each launch.
fn obstacle(kernel: &Kernel, paced: Option<&Loop>, channel: &Channel) -> Option<&'static str> {
    let indices = |block: &[Stmt]| {
        let mut indices: Vec<Value> = Vec::new();
        walk(block, &mut |stmt| {
            indices.extend(stmt.kind.access().filter(|_| channel.carries(&stmt.kind)).map(|access| access.index));
        });
        indices
    };
    let all = indices(&kernel.body);
    let Some(paced) = paced.filter(|paced| indices(&paced.body).len() == all.len()) else {
        return Some("it is accessed outside the main loop");
    };
    let mut arithmetic = Dependences::default();
    let mut loaded = Vec::new();
    walk(&paced.body, &mut |stmt| match stmt.kind {
        StmtKind::Load { result, .. } | StmtKind::Atomic { result, .. } => loaded.push(result),
        _ => arithmetic.add(&stmt.kind),
    });
    let (moving, loaded) = (arithmetic.reach(paced.indices().collect()), arithmetic.reach(loaded));
    let fixed = all.into_iter().find(|&index| !moving.contains(index))?;
    Some(if loaded.contains(fixed) { "an index comes from memory" } else { "an index does not follow the main loop" })
}
