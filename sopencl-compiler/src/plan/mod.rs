//! Every decision about the hardware: slices, their schedules, the sizes of FIFOs, and what serves each memory.

mod banks;
mod chaining;
mod cluster;
mod datapath;
pub mod depths;
mod handshakes;
mod links;
mod pace;
mod print;
mod read_ports;
pub mod relays;
mod services;
mod sharing;
mod sizing;
mod timeline;
mod turns;

pub use banks::{Banks, WritePort};
pub use datapath::{Binding, Datapath, Resource, Step};
pub use links::Link;
pub use pace::{Cause, Cycles, Limit, Pace, Paces};
pub use read_ports::{ReadPort, SharedRead};
pub use services::ordered_buffers;
pub use sharing::{Cast, Loan, Loans, SharedUnit, Source, UnitInput};
pub use sizing::Sizes;

use crate::Config;
use crate::dataflow::timing::Timings;
use crate::dataflow::{Dataflow, LAUNCH, NodeKind, Region, Walk};
use crate::ir::Memory;
use crate::slice::{self, Sliced};
use cranelift_entity::PrimaryMap;
use datapath::Context;
use hdl_lib::memory::Service;
use hdl_lib::memory::walk::WalkShape;
use std::collections::BTreeMap;
use timeline::Timeline;

pub struct Plan {
    pub flow: Dataflow,
    pub regions: PrimaryMap<Region, RegionPlan>,
    pub sizes: PrimaryMap<Region, Sizes>,
    /// For each array that is accessed.
    pub banks: BTreeMap<Memory, Banks>,
    /// For each buffer that is accessed.
    pub services: BTreeMap<Memory, Service>,
    /// Why each of those buffers has its service, as a sentence for the report.
    pub reasons: BTreeMap<Memory, &'static str>,
}

pub struct RegionPlan {
    pub sliced: Sliced,
    /// For each part that is a slice.
    pub datapaths: BTreeMap<usize, Datapath>,
}

impl Plan {
    pub fn new(flow: Dataflow, config: &Config, timings: &Timings) -> Self {
        let mut banks = banks::choose(&flow, config.target_ii);
        read_ports::share(&mut banks, &flow, config);
        let region_plan = |region: Region| {
            let sliced = slice::slice(&flow, region, timings);
            let loans = &Loans::new();
            let context = Context { flow: &flow, region, sliced: &sliced, banks: &banks, loans, config, timings };
            RegionPlan { datapaths: sharing::datapaths(&context), sliced }
        };
        let mut regions: PrimaryMap<Region, RegionPlan> = flow.regions.keys().map(region_plan).collect();
        // The copies of a slice in several compute units do run together.
        let lent = if config.compute_units == 1 { sharing::lend(&flow, &regions, timings) } else { BTreeMap::new() };
        for (&(region, part), loans) in &lent {
            let RegionPlan { sliced, datapaths } = &mut regions[region];
            let context = Context { flow: &flow, region, sliced, banks: &banks, loans, config, timings };
            let members: Vec<usize> = datapaths[&part].steps.iter().map(|step| step.node).collect();
            datapaths.insert(part, context.schedule(part, &members, datapaths[&part].units.clone()));
        }
        for (region, RegionPlan { sliced, datapaths }) in &mut regions {
            let context = Context { flow: &flow, region, sliced, banks: &banks, loans: &Loans::new(), config, timings };
            datapaths.iter_mut().for_each(|(&part, datapath)| context.choose_handshakes(part, datapath));
        }
        let (mut services, reasons) = services::choose(&flow, config);
        let sizes = sizing::choose(&flow, &regions, &services, config);
        services::narrow(&flow, config, &sizes, &mut services);
        banks::fit(&mut banks, &flow, &regions, &sizes);
        Self { sizes, flow, regions, banks, services, reasons }
    }

    /// The shape of a walk of `region`, with a context for each instance that takes turns.
    pub fn walk_shape(&self, region: Region, walk: &Walk) -> WalkShape {
        WalkShape { contexts: self.sizes[region].contexts, ..walk.shape.clone() }
    }

    fn timeline(&self, region: Region) -> Timeline<'_> {
        let (plan, sizes) = (&self.regions[region], &self.sizes[region]);
        let is_cut = |queue| matches!(sizes.links.get(&queue), Some(Link::Registers { is_cut: true, .. }));
        Timeline {
            region: &self.flow.regions[region],
            plan,
            services: &self.services,
            inner: &self.sizes,
            has_many_instances: sizes.window > 1,
            cuts: (0..plan.sliced.queues.len()).map(is_cut).collect(),
        }
    }

    /// An upper bound on the cycles that the iterations in flight take to end, where they need nothing from outside.
    pub fn longest_drain(&self) -> u64 {
        let of_region = |(region, plan): (Region, &RegionPlan)| {
            let sizes = &self.sizes[region];
            let sum = |of: fn(&Datapath) -> u32| plan.datapaths.values().map(of).map(u64::from).sum::<u64>();
            let queued: u64 = (0..plan.sliced.queues.len()).map(|queue| u64::from(sizes.capacity(queue))).sum();
            let parts = plan.sliced.parts.len() as u64;
            let has_gate = self.flow.regions[region].nodes.iter().any(|it| matches!(it.kind, NodeKind::Release(_)));
            let trip = sizes.slowest.map_or(0, |trip| trip.cycles).max(if has_gate { sizes.latency } else { 0 });
            // At worst all slices share a unit, and all servers a port.
            let each = (sum(|it| it.ii) + parts - plan.datapaths.len() as u64).max(trip.into());
            let tokens = if region == LAUNCH { 1 } else { queued + parts + u64::from(sizes.contexts) };
            tokens * each + u64::from(sizes.latency) + sum(Datapath::depth)
        };
        self.regions.iter().map(of_region).sum()
    }

    /// Every functional unit that operations take turns on, with its region.
    pub fn shared_units(&self) -> impl Iterator<Item = (Region, &SharedUnit)> {
        self.regions.iter().flat_map(|(region, plan)| {
            plan.datapaths.values().flat_map(|datapath| &datapath.units).map(move |unit| (region, unit))
        })
    }
}
