//! Builds a *system*: the top module, which joins cores to their control registers, to each other and to memory.
//!
//! ```text
//! AXI4-Lite ⇄ control registers ─ start, settings ─▶ core ─ faults ─▶ fault register
//!                                                     ⇅ memory ports
//!                                               streaming units ⇄ AXI4, or a card's banks and link
//! ```
//!
//! Each task is a core, and `tasks.rs` builds the channels between them.
//!
//! The kinds of system differ only in what lies behind the streaming units. Each implements the trait `Kind`.

pub mod accelerator;
mod axi;
pub mod card;
mod control;
mod fault;
pub mod graph;
pub mod peak;
mod ports;
mod setup;
mod starving;
mod tasks;

use crate::config::Role;
use crate::core::{self, Blueprint, Client, ClientKind, FaultReport, FlowControl, LoopProbes};
use crate::interface::registers::size_fault;
use crate::ir::{Kernel, Memory, MemoryKind};
use crate::{Error, Result};
use control::Registers;
use fault::FaultRegister;
use graph::Channel;
use hdl_lib::card::CardProbes;
use hdl_lib::memory::{Buffer, Bus, CacheProbes, MemorySystem, Tenant};
use hdl_lib::netlist::{Builder, Netlist, Wire};
use hdl_lib::parts::Fifo;
use std::collections::BTreeMap;
use tasks::Network;

pub(crate) use setup::Setup;

pub(crate) struct System {
    pub netlist: Netlist,
    pub probes: Probes,
    pub setup_cycles: u32,
    /// How it uses its card, if it is on one.
    pub card: Option<card::Layout>,
}

/// The bits from which a simulator makes a profile. None is exported.
#[derive(Clone)]
pub struct Probes {
    /// Task by task, and outer loops before the loops in them.
    pub loops: Vec<LoopProbes>,
    /// Each cache, under the name of its buffer.
    pub caches: Vec<(String, CacheProbes)>,
    pub card: Option<CardProbes>,
    /// If the design has channels, or runs freely.
    pub streams: Option<graph::StreamProbes>,
}

/// What a system is built from.
pub(crate) struct Parts<'a> {
    /// The first is the kernel's own body.
    pub cores: Vec<CorePlan<'a>>,
    pub channels: &'a [Channel],
    /// The hardware refuses a partial work-group.
    pub whole_groups: bool,
}

pub(crate) struct CorePlan<'a> {
    pub name: &'a str,
    /// The IR that the plan was made from.
    pub kernel: &'a Kernel,
    pub blueprint: Blueprint<'a>,
    pub setup: &'a Setup,
}

/// What one kind of system does in its own way.
trait Kind<'h>: FlowControl<'h> {
    /// The pulse that starts the core, given the one with which the host launches.
    fn start(&self, launch: Wire<'h>) -> Wire<'h>;

    /// Builds the streaming units, and what lies behind them.
    fn serve(self, demand: Demand<'h, '_>) -> (MemorySystem<'h>, Option<CardProbes>);
}

/// What the cores need of memory.
struct Demand<'h, 'a> {
    bus: Bus,
    /// Pulses when the host launches.
    launch: Wire<'h>,
    /// For each core. One whose launch is refused does not start, so nothing is read for it.
    tenants: Vec<Tenant<'h>>,
    /// The memory that each of the first core's buffers stands for.
    memories: &'a [Memory],
}

pub(crate) fn build(parts: &Parts<'_>) -> Result<System> {
    let CorePlan { kernel, blueprint, .. } = parts.cores[0];
    let signature = &kernel.signature;
    let card = card::Layout::new(kernel, blueprint.plan, blueprint.config)?;
    let comment = format!("The kernel `{}`, from {}.", signature.name, signature.site);
    let hw = Builder::new(blueprint.config.name_for(signature), &comment);
    let (probes, setup_cycles) = match &card {
        Some(layout) => assemble(&hw, parts, card::OnCard::new(&hw, layout)),
        None => assemble(&hw, parts, axi::SharedMemory),
    };
    let netlist = hw.finish().map_err(|error| Error::internal(signature.site, error))?;
    Ok(System { netlist, probes, setup_cycles, card })
}

/// Gives the probes, and the cycles of the setup.
fn assemble<'h>(hw: &'h Builder, parts: &Parts<'_>, mut kind: impl Kind<'h>) -> (Probes, u32) {
    let Blueprint { plan, config, .. } = parts.cores[0].blueprint;
    let signature = &plan.flow.signature;
    let wrong_sizes = size_fault(parts.cores.iter().map(|core| core.blueprint.plan.flow.faults.len()).sum());
    let fault = FaultRegister::new(hw, wrong_sizes);
    let done = hw.forward(1);
    let registers = match config.free_running {
        true => Registers::on_pins(parts, &fault, *done),
        false => Registers::new(parts, fault.code(), *done),
    };
    let start = kind.start(registers.start);
    let network = (config.role != Role::Launch).then(|| Network::new(parts.channels, parts.cores.len(), fault.halt()));
    let channels = network.as_ref().map_or_else(Vec::new, Network::ends);

    // A launch with wrong sizes goes round the core, so it touches no memory.
    let is_refused = start & registers.has_wrong_sizes;
    let mut reports = vec![FaultReport::registered(is_refused, fault.code().like(wrong_sizes.into()))];
    let (mut tenants, mut memories, mut loops, mut accesses) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut starts, mut earlier_faults) = (Vec::new(), 0);
    for (task, (&CorePlan { name, blueprint, .. }, settings)) in parts.cores.iter().zip(&registers.settings).enumerate()
    {
        let spawned = network.as_ref().filter(|_| task > 0).map(|network| network.start(task));
        let mut build = || {
            let begins = spawned.unwrap_or(start & !registers.has_wrong_sizes);
            let launches = Fifo::unchecked("launches", 1, begins, hw.concat([]));
            let inputs = core::Inputs { launches, settings: settings.clone(), halt: fault.halt(), channels: &channels };
            core::build(blueprint, inputs, &mut kind)
        };
        let core = if task == 0 { build() } else { hw.module(name, &graph::task_description(task, name), build) };
        // Each core numbers its own faults from the same first code.
        let renumbered = |report: FaultReport<'h>| match earlier_faults {
            0 => report,
            _ => FaultReport { code: report.code.resize(fault.code().width()) + earlier_faults, ..report },
        };
        reports.extend(core.faults.into_iter().map(renumbered));
        earlier_faults += blueprint.plan.flow.faults.len() as u64;

        let (own, buffers): (Vec<Memory>, _) = buffers(blueprint, &registers, core.clients).unzip();
        let (start, finish) = match spawned {
            Some(start) => (start, core.finished),
            None => (registers.start & !registers.has_wrong_sizes, core.finished | is_refused.delayed_state(1)),
        };
        tenants.push(Tenant { start, finish, buffers });
        starts.push(spawned.unwrap_or(registers.start));
        memories.push(own);
        loops.extend(core.loops.into_iter().map(|probes| LoopProbes { task, ..probes }));
        accesses.push(core.accesses);
    }

    let (memory, card) = match config.has_master(signature) {
        true => kind.serve(Demand { bus: config.bus(), launch: registers.start, tenants, memories: &memories[0] }),
        false => (MemorySystem::absent(hw, &tenants), None),
    };
    let streams = network.map(|network| {
        (0..).zip(starts).for_each(|(task, start)| network.run(task, start, memory.done[task]));
        network.connect(signature, registers.start, &accesses)
    });
    done.drive(streams.as_ref().map_or(memory.done[0], |&(done, _)| done));
    fault.connect(registers.start, memory.error, reports);

    let named = |cache: CacheProbes| {
        let flow = &parts.cores[cache.tenant].blueprint.plan.flow;
        (flow.memories[memories[cache.tenant][cache.buffer]].name.clone(), cache)
    };
    let (caches, streams) = (memory.caches.into_iter().map(named).collect(), streams.map(|(_, probes)| probes));
    (Probes { loops, caches, card, streams }, registers.setup_cycles)
}

/// Groups the clients that reach one buffer through one master.
fn buffers<'h>(
    Blueprint { plan, config, .. }: Blueprint<'_>,
    registers: &Registers<'h>,
    clients: Vec<Client<'h>>,
) -> impl Iterator<Item = (Memory, Buffer<'h>)> {
    let place = |memory: Memory, compute_unit: u32| {
        // All compute units meet at one ordering point.
        let has_own_master = config.master_per_unit && !plan.services[&memory].is_ordering_point();
        (memory, if has_own_master { compute_unit } else { 0 })
    };
    let new = |&(memory, master): &(Memory, u32)| {
        let data = &plan.flow.memories[memory];
        let MemoryKind::Buffer(param) = data.kind else { unreachable!("only buffers have ports") };
        Buffer {
            name: data.name.clone(),
            base: registers.buffers[&param].address.named(&format!("{}_address", data.name)),
            bytes: registers.buffers[&param].bytes,
            service: plan.services[&memory],
            master,
            ports: Vec::new(),
            walks: Vec::new(),
            gathers: Vec::new(),
        }
    };
    let mut buffers: BTreeMap<(Memory, u32), Buffer<'h>> = BTreeMap::new();
    for Client { buffer, compute_unit, kind } in clients {
        let buffer = buffers.entry(place(buffer, compute_unit)).or_insert_with_key(new);
        match kind {
            ClientKind::Port(port) => buffer.ports.push(port),
            ClientKind::Walk(walk) => buffer.walks.push(walk),
            ClientKind::Gather(gather) => buffer.gathers.push(gather),
        }
    }
    buffers.into_iter().map(|((memory, _), buffer)| (memory, buffer))
}
