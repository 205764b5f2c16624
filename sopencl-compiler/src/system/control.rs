//! The control registers of one kernel, and the values that the design reads from them.

use super::setup::Setup;
use crate::dataflow::Dataflow;
use crate::interface::registers::{self, RegisterMap};
use crate::interface::signature::{LARGEST_FREE_GROUP, Param, ParamData, ParamKind};
use crate::ir::{Expr, Operator, Query, Value};
use hdl_lib::control::sizes::{self, Group, Rules, Sizes};
use hdl_lib::control::{self, ControlSpec, Program, Term};
use hdl_lib::netlist::Wire;
use std::collections::{BTreeMap, HashMap};

/// The sizes that the hardware of `flow` can run. Hardware that ignores groups puts no limit on them.
pub(super) fn size_rules(flow: &Dataflow, observes_group: bool) -> Rules {
    let reads_local_size = flow.settings.values().any(|expr| matches!(expr, Expr::Query(Query::LocalSize, _)));
    let group = match flow.signature.group {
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
    pub settings: Vec<(Value, Wire<'h>)>,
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
    pub fn new(flow: &Dataflow, setup: Setup, rules: Rules, fault: Wire<'h>, done: Wire<'h>) -> Self {
        let hw = done.builder();
        let map = RegisterMap::of(&flow.signature);
        let Setup { mut program, settings } = setup;
        let mut writable: Vec<u32> = (registers::GLOBAL_SIZE..).step_by(4).take(9).collect();
        let mut buffers = Vec::new();
        for (param, data) in &flow.signature.params {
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
        let conditions = sizes::check(&mut program, rules, dimensions);

        let extents = buffers.iter().flat_map(|(_, extent)| [extent.address, extent.bytes]);
        let results: Vec<Term> = settings.values().chain(&conditions).copied().chain(extents).collect();
        let spec =
            ControlSpec { status: fault, writable: &writable, end: map.end, program: &program, results: &results };
        let control = control::build(hw, &spec, done);
        let wires: HashMap<Term, Wire<'h>> = results.into_iter().zip(control.results).collect();
        let are_right = hw.all(conditions.iter().map(|condition| wires[condition]));
        let wired = |extent: Extent<Term>| Extent { address: wires[&extent.address], bytes: wires[&extent.bytes] };
        Self {
            start: control.start,
            has_wrong_sizes: (!are_right).delayed(1).named("sizes_are_wrong"),
            settings: settings.iter().map(|(&value, term)| (value, wires[term])).collect(),
            buffers: buffers.into_iter().map(|(param, extent)| (param, wired(extent))).collect(),
            setup_cycles: control.setup_cycles,
        }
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
