//! The control registers of one kernel, and the values that the design reads from them.

use super::fault::FaultRegister;
use super::{CorePlan, Parts};
use crate::config::Role;
use crate::core::Blueprint;
use crate::interface::registers::{self, RegisterMap};
use crate::interface::signature::{LARGEST_FREE_GROUP, Param, ParamData, ParamKind};
use crate::ir::{Expr, Operator, Query, Value};
use crate::plan::Plan;
use hdl_lib::control::sizes::{self, Group, Rules, Sizes};
use hdl_lib::control::{self, ControlSpec, Program, Term};
use hdl_lib::netlist::Wire;
use std::collections::{BTreeMap, HashMap};

/// The sizes that the hardware can run. Hardware that ignores groups puts no limit on them.
fn size_rules(parts: &Parts<'_>) -> Rules {
    let Blueprint { plan: Plan { flow, .. }, config, .. } = parts.cores[0].blueprint;
    let observes_group = parts.whole_groups;
    let reads_local_size = flow.settings.values().any(|expr| matches!(expr, Expr::Query(Query::LocalSize, _)));
    let group = match flow.signature.group {
        _ if config.role != Role::Launch => Group::Single,
        Some(sizes) => Group::Fixed(sizes),
        None if observes_group || reads_local_size => Group::AtMost(LARGEST_FREE_GROUP),
        None => Group::Any,
    };
    Rules { group, whole_groups: observes_group }
}

/// The other wires hold from `start` to the end of the launch.
pub(super) struct Registers<'h> {
    /// Pulses when a launch begins.
    pub start: Wire<'h>,
    /// The sizes contradict each other or the kernel.
    pub has_wrong_sizes: Wire<'h>,
    /// For each core.
    pub settings: Vec<Vec<(Value, Wire<'h>)>>,
    pub buffers: BTreeMap<Param, Extent<Wire<'h>>>,
    pub setup_cycles: u32,
}

/// Where a buffer lies.
#[derive(Clone, Copy)]
pub(super) struct Extent<T> {
    pub address: T,
    pub bytes: T,
}

impl<'h> Registers<'h> {
    pub fn new(parts: &Parts<'_>, fault: Wire<'h>, done: Wire<'h>) -> Self {
        let hw = done.builder();
        let signature = &parts.cores[0].kernel.signature;
        let map = RegisterMap::of(signature);
        let mut program = Program::default();
        let settings = Vec::from_iter(parts.cores.iter().map(|core| core.setup.add_to(&mut program)));
        let mut writable: Vec<u32> = (registers::GLOBAL_SIZE..).step_by(4).take(9).collect();
        let mut buffers = Vec::new();
        for (param, data) in &signature.params {
            let offset = map.arguments[param];
            let bytes = match data.kind {
                ParamKind::Value { bytes } => bytes,
                ParamKind::Buffer { element_bytes, .. } => {
                    buffers.push((param, extent(&mut program, offset, data, element_bytes)));
                    registers::LENGTH + 4
                }
                ParamKind::Stream(_) => 0,
            };
            writable.extend((offset..offset + bytes).step_by(4));
        }
        let dimensions = [0, 4, 8].map(|dimension| Sizes {
            global: program.read(registers::GLOBAL_SIZE + dimension, 32),
            local: program.read(registers::LOCAL_SIZE + dimension, 32),
            groups: program.read(registers::NUM_GROUPS + dimension, 32),
        });
        let conditions = sizes::check(&mut program, size_rules(parts), dimensions);

        let extents = buffers.iter().flat_map(|(_, extent)| [extent.address, extent.bytes]);
        let terms = settings.iter().flat_map(BTreeMap::values);
        let results: Vec<Term> = terms.chain(&conditions).copied().chain(extents).collect();
        let spec =
            ControlSpec { status: fault, writable: &writable, end: map.end, program: &program, results: &results };
        let control = control::build(hw, &spec, done);
        let wires: HashMap<Term, Wire<'h>> = results.into_iter().zip(control.results).collect();
        let are_right = hw.all(conditions.iter().map(|condition| wires[condition]));
        let wired = |extent: Extent<Term>| Extent { address: wires[&extent.address], bytes: wires[&extent.bytes] };
        Self {
            start: control.start,
            has_wrong_sizes: (!are_right).delayed(1).named("sizes_are_wrong"),
            settings: settings
                .iter()
                .map(|own| own.iter().map(|(&value, term)| (value, wires[term])).collect())
                .collect(),
            buffers: buffers.into_iter().map(|(param, extent)| (param, wired(extent))).collect(),
            setup_cycles: control.setup_cycles,
        }
    }

    /// Of a design that runs freely. It starts after reset, and again after each launch but one that faults. A launch
    /// keeps the values that its pins had as it started.
    pub fn on_pins(parts: &Parts<'_>, fault: &FaultRegister<'h>, done: Wire<'h>) -> Self {
        let (hw, signature) = (done.builder(), &parts.cores[0].kernel.signature);
        let start = hw.state("starts", 1, 1).set(done & !fault.halt());
        hw.output("fault", fault.code().resize(u32::BITS));
        let pins = signature.params.iter().filter_map(|(param, data)| {
            let ParamKind::Value { bytes: bytes @ 1.. } = data.kind else { return None };
            let pin = hw.input(&signature.pin(param), 8 * bytes);
            Some((param, hw.register(&data.name, pin.width()).set_when(start, pin)))
        });
        let values: BTreeMap<Param, Wire<'h>> = pins.collect();
        let settings = |core: &CorePlan<'_>| {
            let flow = &core.blueprint.plan.flow;
            let wire = |(&value, expr): (&Value, &Expr)| {
                let &Expr::Argument { param, byte } = expr else { unreachable!("it has no buffer, size or setup") };
                (value, values[&param].slice(8 * byte, flow.values.width(value)))
            };
            flow.settings.iter().map(wire).collect()
        };
        let settings = parts.cores.iter().map(settings).collect();
        Self { start, has_wrong_sizes: hw.bit(false), settings, buffers: BTreeMap::new(), setup_cycles: 0 }
    }
}

/// Of the buffer whose registers begin at `offset`.
fn extent(program: &mut Program, offset: u32, data: &ParamData, element_bytes: u32) -> Extent<Term> {
    let bytes = match data.fixed_bytes() {
        Some(bytes) => program.constant(bytes, hdl_lib::bits_for(bytes).max(1)),
        None => {
            let factors = [program.read(offset + registers::LENGTH, 32), program.constant(element_bytes.into(), 32)];
            program.apply(Operator::Mul, &factors, 32 + element_bytes.next_power_of_two().ilog2())
        }
    };
    Extent { address: program.read(offset, 64), bytes }
}
