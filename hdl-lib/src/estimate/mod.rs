//! Estimates what a netlist takes on a target, without synthesis.
//!
//! The compiler weighs many designs, and Yosys takes minutes for one. Adding up the widths of the nodes would be quick
//! but far too high, since synthesis drops each bit that is constant or unread. So the estimate works bit by bit:
//!
//! 1. `connectivity` finds what drives each bit, and how many read it.
//! 2. `registers` counts the flip-flops that remain. RAMs and multipliers are counted here. All three follow the rules
//!    by which Yosys maps them.
//! 3. `logic` prices each operator by its variable bits. Several operators share a LUT, so a bit costs a fraction of
//!    one: a mean, which the target's [`Costs`] have from whole accelerators.
//!
//! It is no bound in either direction. It does not find duplicate logic, nor constants that pass through an operator,
//! and the mean suits a large design better than a small part. Nothing but the choice among designs, and what is
//! reported of them, rests on it.

mod connectivity;
mod logic;
mod registers;
mod tables;

pub use tables::place_tables;

use crate::netlist::{Binary, Netlist, Op, RamData, Scope};
use crate::target::{Area, Costs, Target};
use connectivity::Connectivity;
use cranelift_entity::SecondaryMap;

pub fn estimate_area(netlist: &Netlist, target: Target) -> Area {
    let (logic, rest) = by_scope(netlist, target);
    Area::luts(logic.values().sum::<u64>().div_ceil(100) as u32) + rest.values().copied().sum()
}

/// What each scope takes without its children. Each is rounded by itself.
pub fn estimate_by_scope(netlist: &Netlist, target: Target) -> SecondaryMap<Scope, Area> {
    let (logic, mut areas) = by_scope(netlist, target);
    logic.iter().for_each(|(scope, logic)| areas[scope] = areas[scope] + Area::luts(((logic + 50) / 100) as u32));
    areas
}

/// The logic in hundredths of LUTs, and all else.
fn by_scope(netlist: &Netlist, target: Target) -> (SecondaryMap<Scope, u64>, SecondaryMap<Scope, Area>) {
    let costs = &target.description().costs;
    let connectivity = Connectivity::of(netlist);
    let mut logic = SecondaryMap::new();
    let mut rest = registers::areas(costs, netlist, &connectivity);
    for (net, node) in &netlist.nodes {
        let width = |net| netlist.nodes[net].width;
        let hard_block = match node.op {
            Op::Binary(Binary::Mul, a, b) => Area::dsps(target.dsp_blocks(width(a), width(b))),
            Op::Binary(Binary::MulSigned, ..) => Area::dsps(1),
            Op::Read { ram, .. } => distributed_ram(costs, &netlist.rams[ram]),
            Op::ClockedRead { ram, .. } if netlist.rams[ram].in_blocks => Area::default(),
            Op::ClockedRead { ram, .. } => clocked_ram(costs, &netlist.rams[ram]),
            _ => Area::default(),
        };
        logic[node.scope] += u64::from(logic::hundredths_of_luts(costs, &connectivity, net, &node.op));
        rest[node.scope] = rest[node.scope] + hard_block;
    }
    for (ram, reads) in tables::reads(netlist) {
        let table = &netlist.rams[ram];
        if table.in_blocks {
            rest[table.scope] = rest[table.scope] + Area::block_rams(tables::blocks(costs, table, reads));
        }
    }
    (logic, rest)
}

/// One read port, with the multiplexer between its banks.
fn distributed_ram(costs: &Costs, ram: &RamData) -> Area {
    let luts = |&(width, depth): &(u32, u32)| {
        let banks = ram.depth.div_ceil(depth);
        let bank = if ram.write.is_some() { costs.lut_ram_luts * ram.width.div_ceil(width) } else { ram.width };
        banks * bank + (ram.width * banks.saturating_sub(1) * costs.mux_input).div_ceil(100)
    };
    Area::luts(costs.lut_ram_shapes.iter().map(luts).fold(u32::MAX, u32::min))
}

fn clocked_ram(costs: &Costs, ram: &RamData) -> Area {
    let blocks = |&(width, depth): &(u32, u32)| ram.width.div_ceil(width) * ram.depth.div_ceil(depth);
    let blocks = costs.block_ram_shapes.iter().map(blocks).fold(u32::MAX, u32::min);
    match distributed_ram(costs, ram) {
        area if area.luts <= blocks * costs.luts_worth_a_block => area + Area::flip_flops(ram.width),
        _ => Area::block_rams(blocks),
    }
}
