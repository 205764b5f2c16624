//! Chooses each buffer's *service*: what lies between its memory ports and the bus.
//!
//! | service | chosen when | why it is right |
//! | --- | --- | --- |
//! | ordered | It has atomics, or a loop waits for its own stores with nothing else to do | Every access passes one point, in order. |
//! | cached | Loads may meet a line again | Nothing that a load reads changes during the launch. |
//! | streamed | Otherwise | A store's token leaves only once memory has answered. |
//!
//! A new service is a variant of [`Service`], a case in [`Chooser::service`], and its hardware in `hdl_lib::memory`.

use crate::Config;
use crate::config::tuning::memory::{CACHES_PER_LOOP, SMALLEST_CACHE_BYTES, WRITE_BACK_DIVISOR};
use crate::dataflow::{AccessInputs, Action, BufferAccess, Dataflow, Issue, LAUNCH, NodeKind, Region, Route};
use crate::ir::{LoopKind, Memory};
use hdl_lib::memory::Service;
use std::collections::{BTreeMap, BTreeSet};

pub(super) fn choose(flow: &Dataflow, config: &Config) -> BTreeMap<Memory, Service> {
    let mut ports: BTreeMap<Memory, Vec<(Region, BufferAccess)>> = BTreeMap::new();
    let mut buffers: BTreeMap<Region, BTreeSet<Memory>> = BTreeMap::new();
    for (region, data) in &flow.regions {
        for node in &data.nodes {
            if let NodeKind::Buffer(port) = node.kind {
                ports.entry(port.memory).or_default().push((region, port));
                buffers.entry(region).or_default().insert(port.memory);
            }
        }
    }
    let chooser = Chooser { flow, config, gathers: gathers(flow), waits: waits_alone(flow) };
    let mut services: BTreeMap<Memory, Service> =
        ports.iter().map(|(&memory, ports)| (memory, chooser.service(ports))).collect();
    for (_, buffers) in buffers.into_iter().filter(|&(region, _)| region != LAUNCH) {
        let mut here: Vec<(Memory, Service)> = buffers.into_iter().map(|memory| (memory, services[&memory])).collect();
        let caches = here.iter_mut().filter_map(|(_, service)| match service {
            Service::Cached { bytes, copies } => Some((bytes, *copies)),
            Service::Ordered { bytes } => Some((bytes, 1)),
            Service::Streamed => None,
        });
        fit(caches.collect(), CACHES_PER_LOOP * config.cache_bytes);
        services.extend(here);
    }
    for (&memory, service) in &services {
        log::debug!("{}: `{}` is {service:?}", flow.memories[memory].site, flow.memories[memory].name);
    }
    services
}

/// The buffers that need an ordering point.
pub fn ordered_buffers(flow: &Dataflow, config: &Config) -> BTreeSet<Memory> {
    let is_ordered = |(memory, service)| matches!(service, Service::Ordered { .. }).then_some(memory);
    choose(flow, config).into_iter().filter_map(is_ordered).collect()
}

/// Halves the largest of the caches, each given with the copies of its data, until they fit one element's budget.
fn fit(mut caches: Vec<(&mut u32, u32)>, budget: u32) {
    while caches.iter().map(|(bytes, copies)| **bytes * copies).sum::<u32>() > budget
        && let Some((bytes, _)) = caches
            .iter_mut()
            .filter(|(bytes, _)| **bytes > SMALLEST_CACHE_BYTES)
            .max_by_key(|(bytes, copies)| **bytes * copies)
    {
        **bytes /= 2;
    }
}

struct Chooser<'a> {
    flow: &'a Dataflow,
    config: &'a Config,
    gathers: BTreeSet<(Region, Memory)>,
    waits: BTreeSet<(Region, Memory)>,
}

impl Chooser<'_> {
    /// For the buffer that has these ports.
    fn service(&self, ports: &[(Region, BufferAccess)]) -> Service {
        let loads: Vec<_> = ports.iter().copied().filter(|(_, port)| port.action == Action::Read).collect();
        let is_read_only = loads.len() == ports.len();
        let loads: Vec<_> = loads.into_iter().filter(|(_, port)| !matches!(port.route, Route::Tap { .. })).collect();
        let bytes = self.config.cache_bytes;
        if ports.iter().any(|&port| self.needs_ordering_point(port)) {
            Service::Ordered { bytes: (bytes / WRITE_BACK_DIVISOR).max(SMALLEST_CACHE_BYTES) }
        } else if has_reuse(self.flow, &loads) && (is_read_only || self.is_worth_caching_beside_stores(&loads)) {
            Service::Cached { bytes, copies: self.copies(&loads) }
        } else {
            Service::Streamed
        }
    }

    /// How many copies of a cache's data its ports need. Ports that take a new line only every few cycles can share one.
    fn copies(&self, ports: &[(Region, BufferAccess)]) -> u32 {
        let line_bytes = u64::from(self.config.bus_bits / 8);
        let fastest = ports.iter().map(|&port| self.bytes_a_cycle(port)).fold(1, u64::max);
        let sharers = (line_bytes / fastest).max(1) as u32;
        let ports = ports.len() as u32;
        // An even split gets one more, as the ends of rows take extra lines.
        (ports / sharers + 1).min(ports)
    }

    /// About how far a port moves from one iteration to the next. A jump counts as a line.
    fn bytes_a_cycle(&self, (region, port): (Region, BufferAccess)) -> u64 {
        let head = &self.flow.regions[region].head;
        let line_bytes = u64::from(self.config.bus_bits / 8);
        match port.stride {
            _ if head.as_ref().is_some_and(|head| head.issue == Issue::Interleaved) => line_bytes,
            Some(stride) => stride.unsigned_abs(),
            None if self.gathers.contains(&(region, port.memory)) => line_bytes,
            // An index such as a clamped one mostly moves with the work-item.
            None => u64::from(self.config.lanes * port.element_bits / 8),
        }
    }

    /// Work-items do not race, so loads that follow no store of their own group see the buffer as it was at the
    /// launch, and a read cache can serve them. It pays where several in one loop would together want more than the
    /// bus gives, as in a stencil. `loads` are in the order of their regions.
    fn is_worth_caching_beside_stores(&self, loads: &[(Region, BufferAccess)]) -> bool {
        let fills_bus = |here: &[(Region, BufferAccess)]| {
            let bytes = here.iter().map(|&load| self.bytes_a_cycle(load)).fold(0, u64::saturating_add);
            here[0].0 != LAUNCH && here.len() > 1 && bytes > u64::from(self.config.bus_bits / 8 * self.config.target_ii)
        };
        loads.iter().all(|(_, port)| !port.follows_stores) && loads.chunk_by(|a, b| a.0 == b.0).any(fills_bus)
    }

    /// Atomics need one. So does a loop that waits for its own stores and has no other instances to run meanwhile.
    fn needs_ordering_point(&self, (region, port): (Region, BufferAccess)) -> bool {
        matches!(port.action, Action::Update(_))
            || self.flow.nest(region).any(|outer| self.waits.contains(&(outer, port.memory)))
    }
}

/// The buffers that each region indexes by something that it has read or carried.
fn gathers(flow: &Dataflow) -> BTreeSet<(Region, Memory)> {
    let mut found = BTreeSet::new();
    for (region, data) in &flow.regions {
        let mut from_data = BTreeSet::new();
        for node in &data.nodes {
            if !matches!(node.kind, NodeKind::Apply(_)) || node.inputs.iter().any(|input| from_data.contains(input)) {
                from_data.extend(node.outputs.iter().copied());
            }
            if let NodeKind::Buffer(port) = node.kind
                && from_data.contains(&AccessInputs::of(&node.inputs).index)
            {
                found.insert((region, port.memory));
            }
        }
    }
    found
}

/// The memories whose accesses each loop keeps in order, with no other instances to run meanwhile.
fn waits_alone(flow: &Dataflow) -> BTreeSet<(Region, Memory)> {
    let mut found = BTreeSet::new();
    for (region, data) in &flow.regions {
        if data.head.as_ref().is_some_and(|head| head.issue != Issue::Interleaved) {
            found.extend(data.nodes.iter().filter_map(|node| match node.kind {
                NodeKind::Phi(feedback) | NodeKind::Release(feedback) => {
                    Some((region, flow.feedbacks[feedback].memory?))
                }
                _ => None,
            }));
        }
    }
    found
}

/// Loads may meet a line again, unless there is only one, which walks through the buffer once.
fn has_reuse(flow: &Dataflow, loads: &[(Region, BufferAccess)]) -> bool {
    let repeated: Vec<_> = loads.iter().filter(|&&(region, _)| region != LAUNCH).collect();
    let &[&(region, port)] = &repeated[..] else { return repeated.len() > 1 };
    let walks =
        port.stride.is_some_and(|stride| stride.unsigned_abs() <= u64::from(port.elements * port.element_bits / 8));
    let is_sequential = |&region: &Region| matches!(&flow.regions[region].head, Some(head) if matches!(head.kind, LoopKind::Sequential(_)));
    let passes = flow.nest(region).filter(is_sequential).count() + usize::from(!flow.is_sequential_task());
    !walks || passes > 1
}
