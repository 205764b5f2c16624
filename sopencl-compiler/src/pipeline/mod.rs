//! The whole compiler after the front end, in order.

mod streams;
mod trial;

use crate::config::Role;
use crate::core::Blueprint;
use crate::dataflow::timing::Timings;
use crate::interface::registers::RegisterMap;
use crate::ir::{Kernel, nesting};
use crate::passes::Lowered;
use crate::passes::tasks::{Graph, TaskKernel};
use crate::plan::{self, Plan};
use crate::report::promises;
use crate::support::stack;
use crate::system::accelerator::Accelerator;
use crate::system::graph::Task;
use crate::system::peak::Peak;
use crate::system::{self, CorePlan, Parts, Setup, System};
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
    let (written, config, Graph { tasks: kernels, mut channels }) = match streams::settings(&kernel, &config)? {
        Some(config) => (Some(kernel.clone()), config, passes::tasks::run(&kernel)?),
        None => (None, config, Graph::alone(kernel)),
    };

    let (mut tasks, mut cores) = (Vec::new(), Vec::new());
    for TaskKernel { name, site, parent, kernel, shares_a_buffer } in kernels {
        let role = if shares_a_buffer { Role::Task { shares_a_buffer } } else { config.role };
        let config = Config { role, ..config.clone() };
        let Draft { mut stages, lowered, plan, setup } = trial::fastest(kernel, &config, &timings)?;
        let usable = lowered.usable(&config);
        let Lowered { kernel, order_notes, lanes } = lowered;
        // Floors and promises are about the loops as they were written.
        if let Some(written) = &written {
            stages[0].0 = "tasks";
            stages.insert(0, ("front end", written.clone()));
        }
        let peak = Peak::new(&stages, &lanes, &config);
        tasks.push(Task { name, site, parent, stages, order_notes, plan: Arc::new(plan), peak, lanes: lanes.most() });
        cores.push(Core { kernel, config: usable, setup });
    }

    let planned = Vec::from_iter(tasks.iter().zip(&cores).map(|(task, core)| (&core.kernel, &*task.plan)));
    plan::depths::choose(&planned, &mut channels, &config);

    let build = |tasks: &[Task], cores: &[Core]| {
        let cores = Vec::from_iter(tasks.iter().zip(cores).map(|(task, Core { kernel, config, setup })| CorePlan {
            name: &task.name,
            kernel,
            blueprint: Blueprint { plan: &task.plan, config, timings: &timings },
            setup,
        }));
        system::build(&Parts { cores, channels: &channels, whole_groups: observes_group })
    };
    let mut system = build(&tasks, &cores)?;
    // Macro units are chosen before the delay lines and FIFOs around them are known, so they may not pay after all.
    if tasks.iter().any(|task| task.plan.shared_units().any(|(_, unit)| unit.is_macro())) {
        let mut plain = tasks.clone();
        for (task, core) in plain.iter_mut().zip(&mut cores) {
            core.config.clustering = false;
            let (plan, setup) = make_plan(&core.kernel, &core.config, &timings)?;
            (task.plan, core.setup) = (Arc::new(plan), setup);
        }
        let unclustered = build(&plain, &cores)?;
        if !is_smaller(&system.netlist, &unclustered.netlist, config.target) {
            log::debug!("{}: no macro units, as the whole design is no smaller with them", signature.site);
            (tasks, system) = (plain, unclustered);
        }
    }

    tasks.iter().try_for_each(|task| promises::check(&task.stages, &task.plan, &config, &timings))?;

    let System { mut netlist, probes, setup_cycles, card } = system;
    place_tables(&mut netlist, config.target);
    let tables = netlist.rams.values().filter(|ram| ram.in_blocks).count();
    log::debug!("{}: {tables} tables go to block RAM", signature.site);
    let mut name = config.name_for(&signature).to_owned();
    if verilog::hides_a_port(&netlist) {
        name = config.name_apart_from_ports(&signature)?;
        netlist.rename(&name);
    }
    Ok(Accelerator {
        name,
        registers: RegisterMap::of(&signature),
        faults: tasks.iter().flat_map(|task| task.plan.flow.faults.clone()).collect(),
        tasks,
        channels,
        signature,
        observes_group,
        netlist,
        probes,
        setup_cycles,
        card: card.map(Arc::new),
        config,
    })
}

/// What a task's hardware is built from, beside its plan.
struct Core {
    kernel: Kernel,
    config: Config,
    setup: Setup,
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
    // The setup is part of the control registers.
    let setup = if config.free_running { Setup::default() } else { Setup::take_from(&mut flow) };
    Ok((Plan::new(flow, config, timings), setup))
}

/// Whether `netlist` takes fewer LUTs than `other`, and no more DSPs or block RAMs.
fn is_smaller(netlist: &Netlist, other: &Netlist, target: Target) -> bool {
    let (area, other) = (estimate_area(netlist, target), estimate_area(other, target));
    area.luts < other.luts && area.dsps <= other.dsps && area.block_rams <= other.block_rams
}
