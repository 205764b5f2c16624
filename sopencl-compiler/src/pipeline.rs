//! The whole compiler, in order.

use crate::dataflow::timing::Timings;
use crate::interface::registers::RegisterMap;
use crate::ir::{Kernel, nesting};
use crate::plan::Plan;
use crate::report::Report;
use crate::support::stack;
use crate::system::accelerator::Accelerator;
use crate::system::card::Layout;
use crate::system::peak::Peak;
use crate::{Config, Result, core, dataflow, passes};
use hdl_lib::estimate::estimate_area;
use hdl_lib::netlist::Netlist;
use hdl_lib::target::Target;
use hdl_lib::verilog;
use std::sync::Arc;

/// Lowers a kernel from the front end to hardware.
pub fn compile(kernel: Kernel, config: &Config) -> Result<Accelerator> {
    config.validate()?;
    stack::with_stack(stack::bytes_for(nesting(&kernel.body)), kernel.signature.site, || {
        lower(kernel, &config.fitted_to_card())
    })
}

fn lower(kernel: Kernel, config: &Config) -> Result<Accelerator> {
    let (observes_group, signature) = (kernel.observes_group(), kernel.signature.clone());
    let mut stages = vec![("front end", kernel.clone())];
    let kernel = passes::run(kernel, config, &mut |pass, kernel| stages.push((pass, kernel.clone())))?;

    let timings = Timings::new(config.target, config.clock_mhz);
    let registers = RegisterMap::of(&signature);
    let build = |config: &Config| -> Result<(Plan, core::Hardware)> {
        let mut plan = Plan::new(dataflow::build(&kernel, config, &timings)?, config, &timings);
        plan.card = Layout::new(&kernel, &plan, config)?;
        core::build(&plan, &registers, observes_group, config, &timings).map(|hardware| (plan, hardware))
    };
    let mut built = build(config)?;
    // Macro units are chosen before the delay lines and FIFOs around them are known.
    if built.0.shared_units().any(|(_, unit)| unit.is_macro()) {
        let unclustered = build(&config.clone().clustering(false))?;
        if !is_smaller(&built.1.netlist, &unclustered.1.netlist, config.target) {
            built = unclustered;
        }
    }
    let (plan, core::Hardware { mut netlist, loops, caches, card_probes }) = built;
    let mut name = config.name_for(&signature).to_owned();
    if verilog::hides_a_port(&netlist) {
        name = config.name_apart_from_ports(&signature)?;
        netlist.rename(&name);
    }

    Ok(Accelerator {
        name,
        report: Report::new(&plan, config, &netlist),
        peak: Peak::new(&stages, config),
        faults: plan.flow.faults.clone(),
        bus_bits: config.bus_bits,
        limits: config.limits,
        clock_mhz: config.clock_mhz,
        signature,
        observes_group,
        netlist,
        registers,
        loops,
        caches,
        card_probes,
        stages,
        plan: Arc::new(plan),
    })
}

/// Whether `netlist` takes fewer LUTs than `other`, and no more DSPs or block RAMs.
fn is_smaller(netlist: &Netlist, other: &Netlist, target: Target) -> bool {
    let (area, other) = (estimate_area(netlist, target), estimate_area(other, target));
    area.luts < other.luts && area.dsps <= other.dsps && area.block_rams <= other.block_rams
}
