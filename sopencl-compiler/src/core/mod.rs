//! Builds a *core*: the hardware of one kernel's loops, from a plan.
//!
//! ```text
//! launches ─▶ element of the launch ─▶ element of a loop ─▶ ..       each a sequencer, slices, and FIFOs between them
//!                                             ⇅
//!                              arrays on chip, and memory ports
//! ```
//!
//! A core has no pins. It takes [`Inputs`] and gives a [`Core`], and knows nothing of what lies around it: control
//! registers, buses and cards are the business of a *system*.

mod array;
mod array_ports;
mod compute_units;
mod cursors;
mod datapath;
mod element;
mod interconnect;
mod pool;
mod probes;
mod sequencer;
mod server;
mod shared_unit;
mod walks;

pub use probes::{LoopProbes, Wait, WaitCause};

use crate::dataflow::timing::Timings;
use crate::dataflow::{Feedback, Header, LAUNCH, Region};
use crate::ir::{ChannelOp, Memory, MemoryKind, Value};
use crate::plan::{Plan, relays};
use crate::{Config, Site};
use hdl_lib::memory::MemoryPort;
use hdl_lib::memory::gather::Gather;
use hdl_lib::memory::walk::{Tap, Walk};
use hdl_lib::netlist::{Builder, Forward, Wire};
use hdl_lib::parts::{Counter, Stream, channel};
use std::collections::BTreeMap;

/// What a core is built from.
#[derive(Clone, Copy)]
pub struct Blueprint<'p> {
    pub plan: &'p Plan,
    pub config: &'p Config,
    pub timings: &'p Timings,
}

/// What a system gives its core.
pub struct Inputs<'h, 'a> {
    /// A token for each launch.
    pub launches: Stream<'h>,
    /// A wire for each of the dataflow's settings. It holds still during a launch.
    pub settings: Vec<(Value, Wire<'h>)>,
    /// Makes every loop end at its next iteration, so that the core drains after a fault.
    pub halt: Wire<'h>,
    /// All of the design's, by their numbers.
    pub channels: &'a [Ends<'h>],
}

/// A channel, as a core sees it.
pub struct Ends<'h> {
    pub name: String,
    pub status: channel::Status<'h>,
    /// Several tasks use its receiver, one after another.
    pub is_handed_on: bool,
    /// If it joins a task, the channel that starts that task. A send there makes a receive here wait again.
    pub start: Option<usize>,
}

/// An operation on a channel, which the system must connect.
pub struct Access<'h> {
    pub channel: usize,
    pub op: ChannelOp,
    pub site: Site,
    /// It has its effect in this cycle.
    pub happens: Wire<'h>,
    /// What it sends.
    pub item: Wire<'h>,
    /// It is next, and cannot go on.
    pub waits: Wire<'h>,
}

/// What a core gives its system.
pub struct Core<'h> {
    /// Pulses once for each launch, when every access has been answered.
    pub finished: Wire<'h>,
    pub clients: Vec<Client<'h>>,
    pub accesses: Vec<Access<'h>>,
    pub faults: Vec<FaultReport<'h>>,
    /// Outer loops before the loops in them.
    pub loops: Vec<LoopProbes>,
}

/// An access to a buffer, which the system must serve.
pub struct Client<'h> {
    pub buffer: Memory,
    pub compute_unit: u32,
    pub kind: ClientKind<'h>,
}

pub enum ClientKind<'h> {
    Port(MemoryPort<'h>),
    Walk(Walk<'h>),
    Gather(Gather<'h>),
}

/// A failed check, from registers.
pub struct FaultReport<'h> {
    pub fails: Wire<'h>,
    pub code: Wire<'h>,
}

impl<'h> FaultReport<'h> {
    /// Delays both by a cycle, as the fault register may lie far away.
    pub fn registered(fails: Wire<'h>, code: Wire<'h>) -> Self {
        Self { fails: fails.delayed_state(1).named("fails"), code: code.delayed(1).named("fault_code") }
    }
}

/// How a system may limit the iterations of a core's loops. By default every loop runs freely.
pub trait FlowControl<'h> {
    /// The range over which the counter at `position` in `header` runs.
    fn range(&self, _header: &Header, _position: usize, counter: Counter<'h>) -> Counter<'h> {
        counter
    }

    /// Those of a loop's iterations that may start now, or nothing if it is never held back.
    fn admit(&self, _header: &Header, _iterations: Stream<'h>) -> Option<Admitted<'h>> {
        None
    }

    /// Hears the pulse at the end of each of a loop's iterations. It is called once for each compute unit.
    fn retire(&mut self, _header: &Header, _retires: Wire<'h>) {}
}

pub struct Admitted<'h> {
    pub iterations: Stream<'h>,
    /// What the profile says that the others wait for.
    pub waits_for: &'static str,
}

/// What the parts of a core share while it is built.
struct CoreBuilder<'h, 'p> {
    hw: &'h Builder,
    plan: &'p Plan,
    config: &'p Config,
    timings: &'p Timings,
    flow_control: &'p mut dyn FlowControl<'h>,
    halt: Wire<'h>,
    /// The one that is being built.
    compute_unit: u32,
    /// The settings, and the latched values of the launch.
    fixed: BTreeMap<Value, Forward<'h>>,
    arrays: BTreeMap<Memory, array::Array<'h, 'p>>,
    array_ports: array_ports::ArrayPorts<'h>,
    pools: pool::Pools<'h>,
    clients: Vec<Client<'h>>,
    channels: &'p [Ends<'h>],
    accesses: Vec<Access<'h>>,
    /// The taps so far of the loops that are being built, by their loop, their walk and their own number.
    taps: BTreeMap<(Region, usize, usize), Tap<'h>>,
    /// The loops have finished.
    is_ending: Forward<'h>,
    /// For each part that may outlast its loop, such as a cursor's window, whether it has nothing left to do.
    drained: Vec<Wire<'h>>,
    /// Those of the loops that are being built.
    frontiers: BTreeMap<Feedback, Wire<'h>>,
    faults: Vec<FaultReport<'h>>,
    /// By compute unit and loop.
    probes: BTreeMap<(u32, Region), LoopProbes>,
}

pub fn build<'h>(blueprint: Blueprint<'_>, inputs: Inputs<'h, '_>, flow_control: &mut dyn FlowControl<'h>) -> Core<'h> {
    let Blueprint { plan, config, timings } = blueprint;
    let hw = inputs.halt.builder();
    // A table is never written, so one serves all loops. Other arrays belong to the loop that declares them.
    let memories = &plan.flow.memories;
    let tables = plan.banks.iter().filter(|&(&memory, _)| matches!(memories[memory].kind, MemoryKind::Table { .. }));
    let mut core = CoreBuilder {
        hw,
        plan,
        config,
        timings,
        flow_control,
        halt: inputs.halt,
        compute_unit: 0,
        fixed: BTreeMap::new(),
        arrays: tables.map(|(&table, banks)| (table, array::Array::new(hw, &memories[table], banks))).collect(),
        array_ports: Default::default(),
        pools: Default::default(),
        clients: Vec::new(),
        channels: inputs.channels,
        accesses: Vec::new(),
        taps: BTreeMap::new(),
        is_ending: hw.forward(1),
        drained: Vec::new(),
        frontiers: BTreeMap::new(),
        faults: Vec::new(),
        probes: BTreeMap::new(),
    };
    for (value, wire) in inputs.settings {
        core.fixed(value).drive(wire);
    }
    let finished = core.element(LAUNCH, inputs.launches);
    core.is_ending.drive(finished.valid);
    finished.ready.drive(hw.all(core.drained));
    core.array_ports.arbitrate(hw);
    core.pools.connect(hw, timings);
    Core {
        finished: finished.moves(),
        clients: core.clients,
        accesses: core.accesses,
        faults: core.faults,
        loops: core.probes.into_values().collect(),
    }
}

impl<'h> CoreBuilder<'h, '_> {
    fn add_client(&mut self, buffer: Memory, kind: ClientKind<'h>) {
        self.clients.push(Client { buffer, compute_unit: self.compute_unit, kind });
    }

    fn fixed(&mut self, value: Value) -> Forward<'h> {
        *self.fixed.entry(value).or_insert_with(|| self.hw.forward(self.plan.flow.values.width(value)))
    }

    /// `halt`, for one reader in `region`. The loops of a large array lie far apart, so each reader there has a relay.
    /// That is clear again before a launch's first token reaches any loop.
    fn halt(&self, region: Region) -> Wire<'h> {
        match relays::serves_large_array(&self.plan.flow, self.config, region) {
            true => self.halt.delayed_state(1).named("halt").kept_apart(),
            false => self.halt,
        }
    }

    /// A constant or a fixed value, for one reader in `region`. Within a large array a flag comes from a relay of that
    /// reader's own, which has caught up by the time that a token has passed the outermost loop.
    fn nearby(&mut self, region: Region, value: Value) -> Wire<'h> {
        let (flow, wire) = (&self.plan.flow, self.broadcast(value));
        let is_far = flow.regions[region].parent.is_some_and(|it| relays::serves_large_array(flow, self.config, it));
        if is_far && wire.width() == 1 { self.renamed(value, wire.delayed(1).kept_apart()) } else { wire }
    }

    /// The wire of a constant or a fixed value, which reaches every slice without a FIFO.
    fn broadcast(&mut self, value: Value) -> Wire<'h> {
        let values = &self.plan.flow.values;
        match values.as_constant(value) {
            Some(bits) => self.hw.constant(bits, values.width(value)),
            None => {
                let wire = *self.fixed(value);
                self.named(value, wire)
            }
        }
    }

    fn named(&self, value: Value, wire: Wire<'h>) -> Wire<'h> {
        self.plan.flow.values.name(value).map_or(wire, |name| wire.named(name))
    }

    /// For a wire that holds nothing but `value`, and so far has the name of a register or a queue.
    fn renamed(&self, value: Value, wire: Wire<'h>) -> Wire<'h> {
        self.plan.flow.values.name(value).map_or(wire, |name| wire.renamed(name))
    }

    /// The fields of `data`, which holds `values` from bit 0 up.
    fn unpack(&self, values: &[Value], data: Wire<'h>) -> Vec<(Value, Wire<'h>)> {
        let fields = data.split(values.iter().map(|&value| self.plan.flow.values.width(value)));
        values.iter().zip(fields).map(|(&value, field)| (value, self.renamed(value, field))).collect()
    }
}
