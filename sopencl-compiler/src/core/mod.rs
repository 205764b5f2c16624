//! Fills in the hardware template from a plan.
//!
//! ```text
//! control registers ─ start ─▶ launch ─▶ loop ─▶ loop ..      each a sequencer, slices, and FIFOs between them
//!                                          ⇅       ⇅
//!                               arrays on chip, and the ports of the memory system ⇄ AXI4
//! ```

mod array;
mod card;
mod compute_units;
mod datapath;
mod element;
mod fault;
mod links;
mod pool;
mod probes;
mod sequence;
mod settings;
mod shared_unit;
mod unit;
mod write_ports;

use crate::dataflow::timing::Timings;
use crate::dataflow::{LAUNCH, Region};
use crate::interface::registers::{RegisterMap, size_fault};
use crate::ir::{Memory, MemoryKind, Value};
use crate::plan::Plan;
use crate::system::accelerator::LoopProbes;
use crate::{Config, Error, Result};
use hdl_lib::card::{CardProbes, Pacer};
use hdl_lib::memory::{self, Buffer, CacheProbes, MemoryPort};
use hdl_lib::netlist::{Builder, Forward, Netlist, Wire};
use hdl_lib::parts::{Fifo, Stream};
use std::collections::BTreeMap;

pub struct Hardware {
    pub netlist: Netlist,
    pub loops: Vec<LoopProbes>,
    pub caches: Vec<(String, CacheProbes)>,
    pub card_probes: Option<CardProbes>,
}

/// What the parts of the design share while it is built.
struct Chip<'h, 'p> {
    hw: &'h Builder,
    plan: &'p Plan,
    config: &'p Config,
    timings: &'p Timings,
    /// The one that is being built.
    compute_unit: u32,
    /// The settings, and the latched values of the launch.
    fixed: BTreeMap<Value, Forward<'h>>,
    arrays: BTreeMap<Memory, array::Array<'h, 'p>>,
    write_ports: write_ports::WritePorts<'h>,
    pools: pool::Pools<'h>,
    /// By buffer and AXI master.
    ports: BTreeMap<(Memory, u32), Vec<MemoryPort<'h>>>,
    faults: fault::Faults<'h>,
    probes: BTreeMap<(u32, Region), LoopProbes>,
    pacer: Option<Pacer<'h>>,
}

pub fn build(
    plan: &Plan,
    registers: &RegisterMap,
    observes_group: bool,
    config: &Config,
    timings: &Timings,
) -> Result<Hardware> {
    let signature = &plan.flow.signature;
    let comment = format!("The kernel `{}`, from {}.", signature.name, signature.site);
    let hw = Builder::new(config.name_for(signature), &comment);
    let (loops, caches, card_probes) = assemble(&hw, plan, registers, observes_group, config, timings);
    let netlist = hw.finish().map_err(|error| Error::internal(signature.site, error))?;
    Ok(Hardware { netlist, loops, caches, card_probes })
}

fn assemble(
    hw: &Builder,
    plan: &Plan,
    registers: &RegisterMap,
    observes_group: bool,
    config: &Config,
    timings: &Timings,
) -> (Vec<LoopProbes>, Vec<(String, CacheProbes)>, Option<CardProbes>) {
    let (flow, faults, done) = (&plan.flow, fault::Faults::new(hw), hw.forward(1));
    let rules = settings::size_rules(flow, observes_group);
    let settings = settings::Settings::new(&flow.signature, registers, rules, faults.code(), *done);
    let tables =
        plan.banks.iter().filter(|&(&memory, _)| matches!(flow.memories[memory].kind, MemoryKind::Table { .. }));
    let arrays = tables.map(|(&table, banks)| (table, array::Array::new(hw, &flow.memories[table], banks))).collect();
    let (fixed, write_ports, pools, ports, probes) = Default::default();
    let pacer = plan.card.as_ref().map(|_| Pacer::new(hw));
    let start = pacer.as_ref().map_or(settings.start, Pacer::start);
    let mut chip = Chip {
        hw,
        plan,
        config,
        timings,
        compute_unit: 0,
        fixed,
        arrays,
        write_ports,
        pools,
        ports,
        faults,
        probes,
        pacer,
    };
    for (&value, expr) in &flow.settings {
        chip.fixed(value).drive(settings.read(expr, flow.values.width(value)));
    }

    // A launch with wrong sizes goes round the kernel, so it touches no memory.
    let (is_refused, code) = (start & settings.has_wrong_sizes, u64::from(size_fault(flow.faults.len())));
    chip.faults.report(is_refused, hw.constant(code, hdl_lib::bits_for(code)));
    let launches = Fifo::unchecked("launches", 2, start & !settings.has_wrong_sizes, hw.concat([]));
    let finished: Stream<'_> = chip.element(LAUNCH, launches);
    finished.ready.drive(hw.bit(true));
    let finish = finished.valid | is_refused.delayed_state(1);
    chip.write_ports.arbitrate(hw);
    chip.pools.connect(hw, timings);

    let memories: Vec<Memory> = chip.ports.keys().map(|&(memory, _)| memory).collect();
    let buffer = |((memory, master), ports): ((Memory, u32), _)| {
        let MemoryKind::Buffer(param) = flow.memories[memory].kind else { unreachable!("only buffers have ports") };
        Buffer {
            name: flow.memories[memory].name.clone(),
            base: settings.address(param),
            service: plan.services[&memory],
            master,
            ports,
        }
    };
    let masters = if config.master_per_unit { config.compute_units } else { 1 };
    let bus = memory::Bus { bits: config.bus_bits, masters, limits: config.limits };
    let buffers = chip.ports.into_iter().map(buffer).collect();
    let (memory, card_probes) = match plan.card.as_ref().zip(chip.pacer) {
        Some((layout, pacer)) => card::memory(layout, bus, pacer, [settings.start, finish], &memories, buffers),
        None => (memory::build(hw, bus, start, finish, buffers), None),
    };
    done.drive(memory.done);
    chip.faults.connect(settings.start, memory.error);
    let cache = |cache: CacheProbes| (flow.memories[memories[cache.buffer]].name.clone(), cache);
    (chip.probes.into_values().collect(), memory.caches.into_iter().map(cache).collect(), card_probes)
}

impl<'h> Chip<'h, '_> {
    fn fixed(&mut self, value: Value) -> Forward<'h> {
        *self.fixed.entry(value).or_insert_with(|| self.hw.forward(self.plan.flow.values.width(value)))
    }

    /// The wire of a constant or a fixed value.
    fn ambient(&mut self, value: Value) -> Wire<'h> {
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

    /// The fields of `data`, which holds `values` from bit 0 up.
    fn unpack(&self, values: &[Value], data: Wire<'h>) -> Vec<(Value, Wire<'h>)> {
        let fields = data.split(values.iter().map(|&value| self.plan.flow.values.width(value)));
        values.iter().zip(fields).map(|(&value, field)| (value, self.named(value, field))).collect()
    }
}
