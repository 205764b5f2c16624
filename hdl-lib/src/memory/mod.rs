//! The streaming units, as the SOpenCL paper calls the memory system: everything between the requests of a datapath and
//! the AXI4 masters.
//!
//! A datapath asks for a few elements at a time, and external memory is fast only for long bursts with many in flight.
//! Each access in a datapath is a [`MemoryPort`], and the ports of one [`Buffer`] reach the bus through its
//! [`Service`]. A load whose addresses are known ahead is part of a [`walk`] instead, and a store that steps
//! through its buffer is a [`gather`]:
//!
//! ```text
//! Walk       generator → ring → taps ────── read bursts ─┐
//! Gather     pack → queue ───────────────── write bursts ┤
//! Streamed   load port ──────────────────── read bursts ─┤
//!            store port ─────────────────── write bursts ┤
//! Preloaded  load ports → RAM, registers ── read bursts ─┤
//! Cached     load ports → read cache ────── read bursts ─┼─ arbiter → AXI4
//! Ordered    all ports → ordering point ─┬─ read bursts ─┤
//!                                        └─ write bursts ┘
//! ```
//!
//! All parts deal in *lines*, which are words of the bus; `lines.rs` has their protocol.
//!
//! **Invariant.** A part asks for a line only with room for the answer, and offers a write only with its data in hand.
//! So the bus never waits for a port, and a port whose responses are not taken holds up no other. That is why ports
//! that depend on each other through the datapath can share a master without deadlock.
//!
//! # Adding a service
//!
//! 1. Add a variant to [`Service`] in `spec.rs`.
//! 2. Build it in a file or a folder of its own here. It takes the buffer's ports, keeps the promises of
//!    [`MemoryPort`], and gives the `Fetches` and `Stores` of `lines.rs`. `load.rs` and `store.rs` turn one port into
//!    those, and `cache/multiplexed.rs` is a short example. Its sizes go in the crate's `tuning` folder.
//! 3. Add an arm to `StreamingUnits::add` below, which passes those through `bursts.rs` to a master. The service must
//!    forget what it holds at `start`, and add to `busy` if it has work left after its last response.
//! 4. Add it to the random systems of `tests/memory/stress.rs`, and have the compiler choose it.

mod axi;
mod bursts;
mod cache;
pub mod cursor;
mod extent;
pub mod gather;
mod halves;
pub(crate) mod lines;
mod load;
pub(crate) mod plumbing;
mod preload;
mod ring;
mod spec;
mod store;
mod turns;
pub mod walk;
mod window;

pub use crate::tuning::memory::WRITES_IN_FLIGHT;
pub(crate) use axi::Status;
pub use spec::{Blocks, Buffer, Bus, Limits, MemoryPort, PortKind, Service};

use crate::netlist::{Builder, Probe, Register, Wire};
use crate::tuning::memory::QUEUED_LINES;
use axi::Master;
use cache::{Activity, Cache, ordered};
use lines::{Client, Reader, timeout};
use load::Stale;

pub struct MemorySystem<'h> {
    /// For each tenant: pulses after its `finish`, once all that it stored is written and nothing is in flight.
    pub done: Vec<Wire<'h>>,
    /// Pulses on an AXI error response. The system carries on, and still drains.
    pub error: Wire<'h>,
    pub caches: Vec<CacheProbes>,
}

impl<'h> MemorySystem<'h> {
    /// For tenants without buffers, in a design that has no master.
    pub fn absent(hw: &'h Builder, tenants: &[Tenant<'h>]) -> Self {
        Self { done: tenants.iter().map(|tenant| tenant.finish).collect(), error: hw.bit(false), caches: Vec::new() }
    }
}

/// The buffers of one core. It has services of its own, and shares only the masters.
pub struct Tenant<'h> {
    /// A pulse, no later than the first request, that makes its services forget all they hold.
    pub start: Wire<'h>,
    /// A pulse, after the last response, that makes them write back what is dirty.
    pub finish: Wire<'h>,
    pub buffers: Vec<Buffer<'h>>,
}

/// The activity of one buffer's cache.
#[derive(Clone, Copy)]
pub struct CacheProbes {
    /// Indices into the tenants that [`build`] was given, and into that one's buffers.
    pub tenant: usize,
    pub buffer: usize,
    /// Set in each cycle in which it looks up lines, for one port or for several.
    pub lookups: Probe,
    /// Set for each line or block that it fetches: at most once for each lookup.
    pub misses: Probe,
}

/// Builds the memory system for `tenants`, and the ports of `bus`.
pub fn build<'h>(hw: &'h Builder, bus: Bus, tenants: Vec<Tenant<'h>>) -> MemorySystem<'h> {
    build_on(hw, bus, tenants, |masters| Status::of_all(hw, &Vec::from_iter(masters.into_iter().map(Master::build))))
}

/// As [`build`], on any back end. That is given the clients of each master, and says how they all fare.
pub(crate) fn build_on<'h>(
    hw: &'h Builder,
    bus: Bus,
    tenants: Vec<Tenant<'h>>,
    back_end: impl FnOnce(Vec<Master<'h>>) -> Status<'h>,
) -> MemorySystem<'h> {
    hw.module("memory", "The streaming units and the AXI4 masters.", || {
        let mut masters = Vec::from_iter((0..bus.masters).map(|index| Master::new(hw, index, bus)));
        let burst_bits = bus.limits.used().burst_beats.ilog2();
        let (mut caches, mut endings) = (Vec::new(), Vec::new());
        for (tenant, Tenant { start, buffers, .. }) in tenants.iter().enumerate() {
            let finishing = hw.state("finishing", 1, 0);
            let launch = Launch { start: *start, finishing: *finishing };
            let mut streaming =
                StreamingUnits { bus, bus_bytes: bus.bits / 8, burst_bits, launch, masters, busy: vec![] };
            for (index, buffer) in buffers.iter().enumerate().filter(|(_, it)| it.ports.len() + it.gathers.len() > 0) {
                caches.extend(streaming.add(buffer).map(|Activity { looks_up, misses }| CacheProbes {
                    tenant,
                    buffer: index,
                    lookups: hw.probe(looks_up),
                    misses: hw.probe(misses),
                }));
            }
            for (buffer, walk) in buffers.iter().flat_map(|buffer| buffer.walks.iter().map(move |walk| (buffer, walk)))
            {
                let (prefetcher, is_busy) = walk::build(walk, buffer, bus, launch);
                streaming.masters[buffer.master as usize].prefetchers.push(prefetcher);
                streaming.busy.push(is_busy.delayed_state(1));
            }
            endings.push((finishing, streaming.busy));
            masters = streaming.masters;
        }
        let Status { error, is_busy } = back_end(masters);
        let is_quiet = !is_busy.delayed_state(1);
        let done = |(position, (tenant, (finishing, busy))): (usize, (&Tenant<'h>, (Register<'h>, Vec<Wire<'h>>)))| {
            // The first tenant ends the launch, so it waits for the bus even if it has not used it.
            let has_traffic = position == 0 || !tenant.buffers.is_empty();
            let ends = *finishing & !hw.any(busy) & (is_quiet | hw.bit(!has_traffic));
            finishing.set(tenant.finish | (*finishing & !ends));
            ends.named("done")
        };
        MemorySystem { done: tenants.iter().zip(endings).enumerate().map(done).collect(), error, caches }
    })
}

#[derive(Clone, Copy)]
struct Launch<'h> {
    start: Wire<'h>,
    /// Set from `finish` until `done`.
    finishing: Wire<'h>,
}

/// The streaming units of the buffers so far.
struct StreamingUnits<'h> {
    bus: Bus,
    bus_bytes: u32,
    /// A burst has at most `1 << burst_bits` beats.
    burst_bits: u32,
    launch: Launch<'h>,
    masters: Vec<Master<'h>>,
    /// Some services have work left after their last response.
    busy: Vec<Wire<'h>>,
}

impl<'h> StreamingUnits<'h> {
    /// Gives the activity of the buffer's cache, if it has one.
    fn add(&mut self, buffer: &Buffer<'h>) -> Option<Activity<'h>> {
        let hw = buffer.base.builder();
        let name = &buffer.name;
        match buffer.service {
            Service::Ordered { .. } | Service::Scattered { .. } => {
                Some(hw.module(name, &format!("The ordering point of `{name}`."), || self.ordered(buffer)))
            }
            Service::Cached { .. } | Service::BlockCached { .. } => {
                Some(hw.module(name, &format!("The read cache of `{name}`."), || self.cached(buffer)))
            }
            Service::Preloaded { bytes } => {
                hw.module(name, &format!("The copy of `{name}`."), || {
                    let (fetches, is_copying) = preload::table::build(buffer, self.bus_bytes, bytes, self.launch.start);
                    self.busy.push(is_copying);
                    self.read(buffer, bursts::reader(fetches, self.burst_bits));
                });
                None
            }
            Service::Once => {
                hw.module(name, &format!("The loads of `{name}`."), || {
                    for port in &buffer.ports {
                        self.read(buffer, preload::once::build(port, buffer.base, self.bus_bytes));
                    }
                });
                None
            }
            Service::Register => {
                hw.module(name, &format!("The register that holds `{name}`."), || {
                    let register = preload::register::build(buffer, self.bus_bytes, self.launch);
                    self.read(buffer, register.reader);
                    let writer = Client::new(buffer.base, register.writer);
                    self.masters[buffer.master as usize].writers.push(writer);
                    self.busy.push(register.busy);
                });
                None
            }
            Service::Streamed => {
                hw.module(name, &format!("The streams of `{name}`."), || self.streamed(buffer));
                None
            }
        }
    }

    /// Builds the stores. Gives a pulse whenever what was read from the buffer may have changed.
    fn stores(&mut self, &Buffer { base, master, ref ports, ref gathers, .. }: &Buffer<'h>) -> Wire<'h> {
        let mut stale = self.launch.start;
        for gather in gathers {
            let (client, is_busy) = gather::build(gather, base, self.bus);
            stale = stale | *client.interface.answered;
            self.masters[master as usize].gatherers.push(client);
            self.busy.push(is_busy.delayed_state(1));
        }
        for port in ports.iter().filter(|port| port.kind == PortKind::Store) {
            let stores = store::build(port, base, self.bus_bytes, timeout(port));
            let interface = bursts::writer(stores, self.overlapping_burst_bits());
            stale = stale | *interface.answered;
            self.masters[master as usize].writers.push(Client::new(base, interface));
        }
        stale
    }

    /// For write bursts of which one can gather while another leaves, so that a line can pass in every cycle.
    fn overlapping_burst_bits(&self) -> u32 {
        self.burst_bits.min(QUEUED_LINES.ilog2() - 1)
    }

    fn streamed(&mut self, buffer @ &Buffer { base, master, ref ports, .. }: &Buffer<'h>) {
        let stale = self.stores(buffer);
        for port in ports {
            let forget = match port.kind {
                PortKind::Load { follows_stores: true } => stale,
                PortKind::Load { follows_stores: false } => self.launch.start,
                PortKind::Store => continue,
                PortKind::Atomic(_) => panic!("the atomic `{}` has no ordering point", port.name),
            };
            let interface =
                bursts::reader(load::build(port, base, self.bus_bytes, Stale::all(forget)).fetches, self.burst_bits);
            self.masters[master as usize].readers.push(Client::new(base, interface));
        }
    }

    fn read(&mut self, &Buffer { base, master, .. }: &Buffer<'h>, interface: Reader<'h>) {
        self.masters[master as usize].readers.push(Client::new(base, interface));
    }

    fn cached(&mut self, buffer: &Buffer<'h>) -> Activity<'h> {
        self.stores(buffer);
        let hw = buffer.base.builder();
        let mut all = Activity { looks_up: hw.bit(false), misses: hw.bit(false) };
        for Cache { reader, busy, activity } in
            cache::for_loads(buffer, self.bus_bytes, self.burst_bits, self.launch.start)
        {
            self.read(buffer, reader);
            self.busy.push(busy);
            all = Activity { looks_up: all.looks_up | activity.looks_up, misses: all.misses | activity.misses };
        }
        all
    }

    fn ordered(&mut self, buffer @ &Buffer { base, master, ref ports, .. }: &Buffer<'h>) -> Activity<'h> {
        let is_scattered = matches!(buffer.service, Service::Scattered { .. });
        let atomics = ports.iter().filter(|port| matches!(port.kind, PortKind::Atomic(_)));
        let widest = atomics.map(|port| port.element_bytes).fold(self.bus_bytes, u32::max);
        let line_bytes = if is_scattered { ports[0].element_bytes } else { widest };
        let point = ordered::build(buffer, line_bytes, self.launch);
        let (reader, writer) = if is_scattered && line_bytes <= self.bus_bytes {
            let reader = ordered::elements::reader(point.fetches, self.bus_bytes, point.depth);
            (reader, ordered::elements::writer(point.write_backs, self.bus_bytes))
        } else if line_bytes == self.bus_bytes {
            // What was fetched in long bursts is written back in order, and at a slower pace.
            let write_bits = match buffer.service {
                Service::Ordered { preloaded: 0, block_lines: 1, .. } => self.overlapping_burst_bits(),
                _ => self.burst_bits,
            };
            (bursts::reader(point.fetches, self.burst_bits), bursts::writer(point.write_backs, write_bits))
        } else {
            (halves::reader(point.fetches, self.burst_bits), halves::writer(point.write_backs, self.burst_bits))
        };
        self.masters[master as usize].readers.push(Client::new(base, reader));
        self.masters[master as usize].writers.push(Client::new(base, writer));
        self.busy.push(point.busy);
        point.activity
    }
}
