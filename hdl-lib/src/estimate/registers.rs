//! Counts the register bits that stay flip-flops, and those that become shift registers or vanish into DSP blocks.
//!
//! Most registers of a pipeline only delay a value, and a target may have cheaper cells for that. Each bit is:
//!
//! - free, if nothing reads it, or if it has no reset and takes a constant;
//! - a flip-flop, if it has a reset, which the cheaper cells lack;
//! - free, if it lies next to a multiplier on a target whose DSP blocks have registers;
//! - otherwise a stage of a *run*: a chain of bits with one enable that is read only at its end. A long enough run goes
//!   into LUTs, if the target can use them as shift registers.

use super::connectivity::{Bit, Connectivity};
use crate::netlist::{Binary, Net, Netlist, Op, Scope};
use crate::target::{Area, Costs};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::iter;

/// Yosys leaves a shorter run of registers in flip-flops.
const SHORTEST_SHIFT_REGISTER: u32 = 3;

/// One bit of a register with no reset.
#[derive(Clone, Copy)]
struct Stage {
    input: Bit,
    enable: Option<Net>,
    scope: Scope,
}

pub fn areas(costs: &Costs, netlist: &Netlist, connectivity: &Connectivity) -> SecondaryMap<Scope, Area> {
    let (products, factors) =
        if costs.dsp_has_registers { dsp_pins(netlist, connectivity) } else { Default::default() };
    let mut stages = SecondaryMap::<Bit, Option<Stage>>::new();
    let mut areas = SecondaryMap::new();
    let mut add = |scope: Scope, area: Area| areas[scope] = area + areas[scope];
    for (net, node) in &netlist.nodes {
        let Op::Register { next, enable, reset } = node.op else { continue };
        for (&bit, &input) in iter::zip(connectivity.bits[net].iter().flatten(), &connectivity.bits[next]) {
            match (connectivity.readers[bit], input, reset) {
                (0, ..) | (_, None, None) => {}
                (_, _, Some(_)) => add(node.scope, Area::flip_flops(1)),
                (readers, Some(input), _) if products.contains(input) || readers == 1 && factors.contains(bit) => {}
                (_, Some(input), _) => stages[bit] = Some(Stage { input, enable, scope: node.scope }),
            }
        }
    }
    let run = |length: u32| match costs.shift_register {
        Some(longest) if length >= SHORTEST_SHIFT_REGISTER => Area::luts(length.div_ceil(longest)),
        _ => Area::flip_flops(length),
    };
    run_lengths(&stages, connectivity).into_iter().for_each(|(scope, length)| add(scope, run(length)));
    areas
}

/// The bits that come out of multipliers, and those that go in.
fn dsp_pins(netlist: &Netlist, connectivity: &Connectivity) -> (EntitySet<Bit>, EntitySet<Bit>) {
    let mut products = EntitySet::new();
    let mut factors = EntitySet::new();
    for (net, node) in &netlist.nodes {
        if let Op::Binary(Binary::Mul | Binary::MulSigned, a, b) = node.op {
            products.extend(connectivity.bits[net].iter().flatten().copied());
            factors.extend(connectivity.bits[a].iter().chain(&connectivity.bits[b]).flatten().copied());
        }
    }
    (products, factors)
}

/// A run moves as one, and nothing taps it before its end, in whose scope it counts.
fn run_lengths(stages: &SecondaryMap<Bit, Option<Stage>>, connectivity: &Connectivity) -> Vec<(Scope, u32)> {
    let previous = |&bit: &Bit| {
        let Stage { input, enable, .. } = stages[bit]?;
        (stages[input]?.enable == enable && connectivity.readers[input] == 1).then_some(input)
    };
    let bits = || stages.keys().filter(|&bit| stages[bit].is_some());
    let mut inside = EntitySet::new();
    inside.extend(bits().filter_map(|bit| previous(&bit)));
    bits()
        .filter(|&bit| !inside.contains(bit))
        .filter_map(|end| Some((stages[end]?.scope, iter::successors(Some(end), previous).count() as u32)))
        .collect()
}
