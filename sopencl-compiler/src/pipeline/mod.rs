//! The whole compiler after the front end, in order.

mod trial;

use crate::core::Blueprint;
use crate::dataflow::timing::Timings;
use crate::interface::registers::RegisterMap;
use crate::ir::{Kernel, nesting};
use crate::passes::Lowered;
use crate::plan::{self, Plan};
use crate::report::promises;
use crate::support::stack;
use crate::system::accelerator::Accelerator;
use crate::system::graph::Task;
use crate::system::peak::Peak;
use crate::system::{self, Setup, System};
use crate::{Config, Result, dataflow, passes};
use hdl_lib::estimate::{estimate_area, place_tables};
use hdl_lib::netlist::Netlist;
use hdl_lib::target::Target;
use hdl_lib::verilog;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Lowers a kernel from the front end to hardware.
pub fn compile(kernel: Kernel, config: &Config) -> Result<Accelerator> {
    config.validate()?;
    let stack_bytes = stack::bytes_for(nesting(&kernel.body));
    stack::with_stack(stack_bytes, kernel.signature.site, || lower(kernel, config.fitted_to_card()))
}

fn lower(kernel: Kernel, config: Config) -> Result<Accelerator> {
    let signature = kernel.signature.clone();
    let observes_group = kernel.observes_group();
    let timings = Timings::new(config.target, config.clock_mhz);
    let Draft { stages, lowered, mut plan, setup } = trial::fastest(kernel, &config, &timings)?;
    let usable = lowered.usable(&config);
    let Lowered { kernel, order_notes, lanes } = lowered;

    let build = |plan: &Plan, setup: Setup, config: &Config| {
        system::build(&kernel, Blueprint { plan, config, timings: &timings }, setup, observes_group)
    };
    let mut system = build(&plan, setup, &usable)?;
    // Macro units are chosen before the delay lines and FIFOs around them are known, so they may not pay after all.
    if plan.shared_units().any(|(_, unit)| unit.is_macro()) {
        let config = usable.clone().clustering(false);
        let (unclustered_plan, setup) = make_plan(&kernel, &config, &timings)?;
        let unclustered = build(&unclustered_plan, setup, &config)?;
        if !is_smaller(&system.netlist, &unclustered.netlist, config.target) {
            log::debug!("{}: no macro units, as the whole design is no smaller with them", signature.site);
            (plan, system) = (unclustered_plan, unclustered);
        }
    }

    promises::check(&stages, &plan, &config, &timings)?;

    let System { mut netlist, probes, setup_cycles, card } = system;
    place_tables(&mut netlist, config.target);
    let tables = netlist.rams.values().filter(|ram| ram.in_blocks).count();
    log::debug!("{}: {tables} tables go to block RAM", signature.site);
    let mut name = config.name_for(&signature).to_owned();
    if verilog::hides_a_port(&netlist) {
        name = config.name_apart_from_ports(&signature)?;
        netlist.rename(&name);
    }
    let plan = Arc::new(plan);
    let peak = Peak::new(&stages, &lanes, &config);
    let task = Task {
        name: signature.name.clone(),
        site: signature.site,
        parent: None,
        stages,
        order_notes,
        plan: plan.clone(),
        peak,
        lanes: lanes.most(),
    };
    Ok(Accelerator {
        tasks: vec![task],
        channels: Vec::new(),
        name,
        registers: RegisterMap::of(&signature),
        faults: plan.flow.faults.clone(),
        signature,
        observes_group,
        netlist,
        probes,
        setup_cycles,
        card: card.map(Arc::new),
        config,
    })
}

/// A kernel with all its decisions made, and no hardware yet.
struct Draft {
    /// The kernel after each pass.
    stages: Vec<(&'static str, Kernel)>,
    lowered: Lowered,
    plan: Plan,
    setup: Setup,
}

impl Draft {
    fn new(kernel: Kernel, config: &Config, timings: &Timings) -> Result<Self> {
        let mut stages = vec![("front end", kernel.clone())];
        let lowered = passes::run(kernel, config, &mut |pass, kernel| stages.push((pass, kernel.clone())))?;
        let (plan, setup) = make_plan(&lowered.kernel, &lowered.usable(config), timings)?;
        Ok(Self { stages, lowered, plan, setup })
    }
}

fn make_plan(kernel: &Kernel, config: &Config, timings: &Timings) -> Result<(Plan, Setup)> {
    let mut flow = dataflow::build(kernel, config, timings, &BTreeSet::new())?;
    // Only the layout shows which buffers need an ordering point, and no walk may pass one by.
    let ordered = plan::ordered_buffers(&flow, config);
    if !ordered.is_empty() {
        flow = dataflow::build(kernel, config, timings, &ordered)?;
    }
    let setup = Setup::take_from(&mut flow);
    Ok((Plan::new(flow, config, timings), setup))
}

/// Whether `netlist` takes fewer LUTs than `other`, and no more DSPs or block RAMs.
fn is_smaller(netlist: &Netlist, other: &Netlist, target: Target) -> bool {
    let (area, other) = (estimate_area(netlist, target), estimate_area(other, target));
    area.luts < other.luts && area.dsps <= other.dsps && area.block_rams <= other.block_rams
}
