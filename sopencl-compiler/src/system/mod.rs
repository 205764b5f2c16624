//! Builds a *system*: the top module, which joins a core to its control registers and to memory.
//!
//! ```text
//! AXI4-Lite ⇄ control registers ─ start, settings ─▶ core ─ faults ─▶ fault register
//!                                                     ⇅ memory ports
//!                                               streaming units ⇄ AXI4, or a card's banks and link
//! ```
//!
//! The kinds of system differ only in what lies behind the streaming units. Each implements the trait `Kind`.

pub mod accelerator;
mod axi;
pub mod card;
mod control;
mod fault;
pub mod graph;
pub mod peak;
mod setup;

use crate::core::{self, Blueprint, Client, ClientKind, FaultReport, FlowControl, LoopProbes};
use crate::interface::registers::size_fault;
use crate::ir::{Kernel, Memory, MemoryKind};
use crate::{Error, Result};
use control::Registers;
use fault::FaultRegister;
use hdl_lib::card::CardProbes;
use hdl_lib::memory::{Buffer, Bus, CacheProbes, MemorySystem};
use hdl_lib::netlist::{Builder, Netlist, Wire};
use hdl_lib::parts::Fifo;
use std::collections::BTreeMap;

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
    /// Outer loops before the loops in them.
    pub loops: Vec<LoopProbes>,
    /// Each cache, under the name of its buffer.
    pub caches: Vec<(String, CacheProbes)>,
    pub card: Option<CardProbes>,
    /// If the design has channels.
    pub streams: Option<graph::StreamProbes>,
}

/// What one kind of system does in its own way.
trait Kind<'h>: FlowControl<'h> {
    /// The pulse that starts the core, given the one with which the host launches.
    fn start(&self, launch: Wire<'h>) -> Wire<'h>;

    /// Builds the streaming units, and what lies behind them.
    fn serve(self, demand: Demand<'h, '_>) -> (MemorySystem<'h>, Option<CardProbes>);
}

/// What a core needs of memory.
struct Demand<'h, 'a> {
    bus: Bus,
    /// Pulses when the host launches.
    launch: Wire<'h>,
    /// The launch is refused, so nothing may be read for it.
    has_wrong_sizes: Wire<'h>,
    /// Pulses when the core has finished.
    finish: Wire<'h>,
    buffers: Vec<Buffer<'h>>,
    /// The memory that each of `buffers` stands for.
    memories: &'a [Memory],
}

/// `kernel` is the IR that the plan was made from. `whole_groups` makes the hardware refuse a partial work-group.
pub(crate) fn build(kernel: &Kernel, blueprint: Blueprint<'_>, setup: Setup, whole_groups: bool) -> Result<System> {
    let signature = &kernel.signature;
    let card = card::Layout::new(kernel, blueprint.plan, blueprint.config)?;
    let comment = format!("The kernel `{}`, from {}.", signature.name, signature.site);
    let hw = Builder::new(blueprint.config.name_for(signature), &comment);
    let (probes, setup_cycles) = match &card {
        Some(layout) => assemble(&hw, blueprint, setup, whole_groups, card::OnCard::new(&hw, layout)),
        None => assemble(&hw, blueprint, setup, whole_groups, axi::SharedMemory),
    };
    let netlist = hw.finish().map_err(|error| Error::internal(signature.site, error))?;
    Ok(System { netlist, probes, setup_cycles, card })
}

/// Gives the probes, and the cycles of the setup.
fn assemble<'h>(
    hw: &'h Builder,
    blueprint: Blueprint<'_>,
    setup: Setup,
    whole_groups: bool,
    mut kind: impl Kind<'h>,
) -> (Probes, u32) {
    let Blueprint { plan, config, .. } = blueprint;
    let flow = &plan.flow;
    let wrong_sizes = size_fault(flow.faults.len());
    let fault = FaultRegister::new(hw, wrong_sizes);
    let done = hw.forward(1);
    let registers = Registers::new(flow, setup, control::size_rules(flow, whole_groups), fault.code(), *done);
    let start = kind.start(registers.start);
    let settings = registers.settings.clone();

    // A launch with wrong sizes goes round the core, so it touches no memory.
    let is_refused = start & registers.has_wrong_sizes;
    let mut reports = vec![FaultReport::registered(is_refused, fault.code().like(wrong_sizes.into()))];
    let launches = Fifo::unchecked("launches", 1, start & !registers.has_wrong_sizes, hw.concat([]));
    let core = core::build(blueprint, core::Inputs { launches, settings, halt: fault.halt() }, &mut kind);
    let finish = core.finished | is_refused.delayed_state(1);
    reports.extend(core.faults);

    let (memories, buffers): (Vec<Memory>, _) = buffers(blueprint, &registers, core.clients).unzip();
    let (memory, card) = kind.serve(Demand {
        bus: config.bus(),
        launch: registers.start,
        has_wrong_sizes: registers.has_wrong_sizes,
        finish,
        buffers,
        memories: &memories,
    });
    done.drive(memory.done);
    fault.connect(registers.start, memory.error, reports);

    let named = |cache: CacheProbes| (flow.memories[memories[cache.buffer]].name.clone(), cache);
    let probes =
        Probes { loops: core.loops, caches: memory.caches.into_iter().map(named).collect(), card, streams: None };
    (probes, registers.setup_cycles)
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
