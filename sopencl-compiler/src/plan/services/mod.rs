//! Chooses each buffer's *service*: what lies between its memory ports and the bus.
//!
//! | service | chosen when | why it is right |
//! | --- | --- | --- |
//! | ordered | It has atomics, or a loop waits for its own stores with nothing else to do | Every access passes one point, in order. |
//! | once | It is only read, and only outside all loops | Each load has its own fetches. |
//! | preloaded | Loads may meet a line again, and their indices have a small bound | Nothing writes it, and no index passes the bound. |
//! | cached | Loads may meet a line again, or one scans until the data stops it | Nothing that a load reads changes during the launch. |
//! | streamed | Otherwise | A store's token leaves only once memory has answered. |
//!
//! A new service is a variant of [`Service`], a case in [`Chooser::service`], and its hardware in `hdl_lib::memory`.

mod caches;
mod locality;
mod reads;
mod slow;

use super::Sizes;
use crate::Config;
use crate::config::tuning::memory::{BLOCK_RAM_DEPTH, SMALLEST_CACHE_BYTES, cache_budget};
use crate::dataflow::{AccessInputs, Action, BufferAccess, Dataflow, Issue, LAUNCH, NodeKind, Obstacle, Region, Route};
use crate::ir::{LoopKind, Memory};
use cranelift_entity::PrimaryMap;
use hdl_lib::memory::Service;
use std::collections::{BTreeMap, BTreeSet};

/// Why a buffer has its service, as a sentence.
type Reason = &'static str;

/// An access, and the region that it is in.
type Port = (Region, BufferAccess);

pub(super) fn choose(flow: &Dataflow, config: &Config) -> (BTreeMap<Memory, Service>, BTreeMap<Memory, Reason>) {
    let ports = ports(flow);
    let mut buffers: BTreeMap<Region, BTreeSet<Memory>> = BTreeMap::new();
    for &(region, port) in ports.values().flatten() {
        buffers.entry(region).or_default().insert(port.memory);
    }
    let chooser = Chooser::new(flow, config);
    let choice = |(&memory, ports): (&Memory, &Vec<_>)| {
        let (service, reason) = chooser.service(ports);
        ((memory, service), (memory, reason))
    };
    let (mut services, reasons): (BTreeMap<Memory, Service>, BTreeMap<Memory, Reason>) =
        ports.iter().map(choice).unzip();
    for (region, buffers) in buffers.into_iter().filter(|&(region, _)| region != LAUNCH) {
        let has_gather = buffers.iter().any(|&memory| chooser.gathers.contains(&(region, memory)));
        let mut here: Vec<(Memory, Service)> = buffers.into_iter().map(|memory| (memory, services[&memory])).collect();
        let caches = here.iter_mut().filter_map(|(_, service)| match service {
            Service::Cached { bytes, copies, .. } => {
                Some(Cache { bytes, copies: *copies, least: SMALLEST_CACHE_BYTES })
            }
            Service::BlockCached { blocks, copies } => {
                let least = BLOCK_RAM_DEPTH * blocks.row_lines * chooser.line_bytes();
                Some(Cache { bytes: &mut blocks.bytes, copies: *copies, least })
            }
            Service::Ordered { bytes, preloaded, .. } => {
                Some(Cache { bytes, copies: 1, least: SMALLEST_CACHE_BYTES.max(2 * *preloaded) })
            }
            Service::Streamed
            | Service::Once
            | Service::Preloaded { .. }
            | Service::Scattered { .. }
            | Service::Register => None,
        });
        fit(caches.collect(), cache_budget(config, if has_gather { config.lanes } else { 1 }));
        for (_, service) in &mut here {
            if let Service::Cached { bytes, blocks: Some(blocks), .. } = service {
                blocks.bytes = blocks.bytes.min((*bytes).max(BLOCK_RAM_DEPTH * chooser.line_bytes()));
            }
        }
        services.extend(here);
    }
    for (&memory, service) in &services {
        let data = &flow.memories[memory];
        log::debug!("{}: `{}` is {service:?}. {}", data.site, data.name, reasons[&memory]);
    }
    (services, reasons)
}

/// Narrows the caches whose loads are slow, given the `sizes` that followed from `services`.
pub(super) fn narrow(
    flow: &Dataflow,
    config: &Config,
    sizes: &PrimaryMap<Region, Sizes>,
    services: &mut BTreeMap<Memory, Service>,
) {
    let chooser = Chooser::new(flow, config);
    for (memory, mut loads) in ports(flow) {
        loads.retain(|(_, port)| port.action == Action::Read && !port.route.has_walk());
        if let Some(Service::BlockCached { blocks, copies }) = services.get_mut(&memory)
            && loads.len() == *copies as usize
            && let Some(narrow) = chooser.narrowed(*blocks, &loads, sizes)
        {
            let data = &flow.memories[memory];
            log::debug!("{}: `{}` needs at most a byte a cycle, so it gets {narrow:?}", data.site, data.name);
            *blocks = narrow;
        }
    }
}

/// The accesses to each buffer, in the order of their regions.
fn ports(flow: &Dataflow) -> BTreeMap<Memory, Vec<Port>> {
    let mut ports: BTreeMap<Memory, Vec<Port>> = BTreeMap::new();
    for (region, data) in &flow.regions {
        for node in &data.nodes {
            if let NodeKind::Buffer(port) = node.kind {
                ports.entry(port.memory).or_default().push((region, port));
            }
        }
    }
    ports
}

/// The buffers that need an ordering point.
pub fn ordered_buffers(flow: &Dataflow, config: &Config) -> BTreeSet<Memory> {
    let is_ordered = |(memory, service): (Memory, Service)| service.is_ordering_point().then_some(memory);
    choose(flow, config).0.into_iter().filter_map(is_ordered).collect()
}

/// A cache whose `bytes` may be halved down to `least`.
struct Cache<'a> {
    bytes: &'a mut u32,
    copies: u32,
    least: u32,
}

/// Halves the largest of the caches until they fit one element's budget.
fn fit(mut caches: Vec<Cache<'_>>, budget: u32) {
    let cost = |cache: &Cache<'_>| *cache.bytes * cache.copies;
    while caches.iter().map(cost).sum::<u32>() > budget
        && let Some(cache) =
            caches.iter_mut().filter(|cache| *cache.bytes > cache.least).max_by_key(|cache| cost(cache))
    {
        *cache.bytes /= 2;
    }
}

struct Chooser<'a> {
    flow: &'a Dataflow,
    config: &'a Config,
    gathers: BTreeSet<(Region, Memory)>,
    waits: BTreeSet<(Region, Memory)>,
}

impl<'a> Chooser<'a> {
    fn new(flow: &'a Dataflow, config: &'a Config) -> Self {
        Self { flow, config, gathers: gathers(flow), waits: waits_alone(flow) }
    }

    /// For the buffer that has these ports.
    fn service(&self, ports: &[Port]) -> (Service, Reason) {
        let loads: Vec<_> = ports.iter().copied().filter(|(_, port)| port.action == Action::Read).collect();
        let is_read_only = loads.len() == ports.len();
        let has_loads = !loads.is_empty();
        let loads: Vec<_> = loads.into_iter().filter(|(_, port)| !port.route.has_walk()).collect();
        let has_reuse = has_reuse(self.flow, &loads);
        if ports.iter().any(|&port| self.needs_ordering_point(port)) {
            self.ordering_point(ports)
        } else if loads.is_empty() {
            (Service::Streamed, if has_loads { "All its loads are walks." } else { "It is only written." })
        } else if is_read_only && loads.iter().all(|&(region, _)| region == LAUNCH) {
            (Service::Once, "It is read only outside the loops.")
        } else if let Some(bytes) = self.preloaded_bytes(&loads).filter(|_| is_read_only && has_reuse) {
            (Service::Preloaded { bytes }, "Its indices have a small bound, and it is only read.")
        } else if has_reuse && (is_read_only || self.is_worth_caching_beside_stores(&loads)) {
            self.read_cache(&loads)
        } else if is_read_only && self.fetches_blocks(&loads) && self.is_scan(&loads) {
            (self.scan_cache(), "The data decides where its loop ends, so it is read ahead only by a block.")
        } else if has_reuse {
            (Service::Streamed, "It is written too, so a read cache would be stale or save little.")
        } else {
            (Service::Streamed, "Its loads pass through it once.")
        }
    }

    /// Work-items do not race, so loads that follow no store of their own group see the buffer as it was at the
    /// launch, and a read cache can serve them. It pays where several in one loop would together want more than the
    /// bus gives, as in a stencil. `loads` are in the order of their regions.
    fn is_worth_caching_beside_stores(&self, loads: &[Port]) -> bool {
        let fills_bus = |here: &[Port]| {
            let bytes = here.iter().map(|&load| self.bytes_a_cycle(load)).fold(0, u64::saturating_add);
            here[0].0 != LAUNCH && here.len() > 1 && bytes > u64::from(self.config.bus_bits / 8 * self.config.target_ii)
        };
        loads.iter().all(|(_, port)| !port.follows_stores) && loads.chunk_by(|a, b| a.0 == b.0).any(fills_bus)
    }

    /// Atomics need one. So does a loop that waits for its own stores and has no other instances to run meanwhile.
    fn needs_ordering_point(&self, (region, port): Port) -> bool {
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
                    Some((region, flow.feedbacks[feedback].memory.filter(|_| !flow.feedbacks[feedback].is_rare)?))
                }
                _ => None,
            }));
        }
    }
    found
}

/// Loads may meet a line again, unless there is only one, which walks through the buffer once.
fn has_reuse(flow: &Dataflow, loads: &[Port]) -> bool {
    let repeated: Vec<_> = loads.iter().filter(|&&(region, _)| region != LAUNCH).collect();
    let &[&(region, port)] = &repeated[..] else { return repeated.len() > 1 };
    let walks =
        port.stride.is_some_and(|stride| stride.unsigned_abs() <= u64::from(port.elements * port.element_bits / 8));
    let is_sequential = |&region: &Region| matches!(&flow.regions[region].head, Some(head) if matches!(head.kind, LoopKind::Sequential(_)));
    let passes = flow.nest(region).filter(is_sequential).count() + usize::from(!flow.is_sequential_task());
    !walks || passes > 1 || port.route == Route::OnDemand(Obstacle::Reuse)
}
