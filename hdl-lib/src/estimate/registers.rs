//! Counts the register bits that stay flip-flops, and those that become shift registers or vanish into DSP blocks.
//!
//! Most registers of a pipeline only delay a value, and a target may have cheaper cells for that. Each bit is:
//!
//! - a flip-flop, if it has a set or a reset, which the cheaper cells lack;
//! - free, if it lies next to a multiplier on a target whose DSP blocks have registers;
//! - otherwise a stage of a *run*: a chain of bits with one enable that is read only at its end. A long enough run goes
//!   into LUTs, if the target can use them as shift registers.

use super::gates::{Gate, Kind, LOW};
use super::lower::Lowered;
use crate::netlist::{Binary, Netlist, Op, Scope};
use crate::target::{Area, Costs};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::iter;

/// Yosys leaves a shorter run of registers in flip-flops.
const SHORTEST_SHIFT_REGISTER: u32 = 3;

pub fn areas(
    costs: &Costs,
    netlist: &Netlist,
    lowered: &Lowered,
    readers: &SecondaryMap<Gate, u32>,
) -> SecondaryMap<Scope, Area> {
    let gates = &lowered.gates.gates;
    let mut factors = EntitySet::new();
    for node in netlist.nodes.values() {
        if let Op::Binary(Binary::Mul | Binary::MulSigned, a, b) = node.op {
            factors.extend(lowered.bits[a].iter().chain(&lowered.bits[b]).map(|signal| signal.gate()));
        }
    }
    let is_in_dsp = |gate: Gate| {
        let is_product = gates[gates[gate].inputs[0].gate()].kind == Kind::Product;
        costs.dsp_has_registers && (is_product || readers[gate] == 1 && factors.contains(gate))
    };
    let is_flip_flop = |gate: Gate| gates[gate].kind == Kind::FlipFlop && lowered.live.contains(gate);
    let is_stage = |gate: Gate| is_flip_flop(gate) && gates[gate].inputs[2] == LOW && !is_in_dsp(gate);
    let previous = |&gate: &Gate| {
        let [data, enable, _] = gates[gate].inputs;
        let input = data.gate();
        (!data.is_inverted() && is_stage(input) && gates[input].inputs[1] == enable && readers[input] == 1)
            .then_some(input)
    };
    let mut inside = EntitySet::new();
    inside.extend(gates.keys().filter(|&gate| is_stage(gate)).filter_map(|gate| previous(&gate)));

    let mut areas = SecondaryMap::new();
    for (gate, data) in gates.iter().filter(|&(gate, _)| is_flip_flop(gate) && !inside.contains(gate)) {
        let length = match is_stage(gate) {
            true => iter::successors(Some(gate), previous).count() as u32,
            false => u32::from(data.inputs[2] != LOW),
        };
        let area = match costs.shift_register {
            Some(longest) if length >= SHORTEST_SHIFT_REGISTER => Area::luts(length.div_ceil(longest)),
            _ => Area::flip_flops(length),
        };
        areas[data.scope] = areas[data.scope] + area;
    }
    areas
}
