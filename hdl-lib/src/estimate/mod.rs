//! Estimates what a netlist takes on a target, without synthesis.
//!
//! The compiler weighs many designs, and Yosys takes minutes for one. Adding up the widths of the nodes would be quick
//! but far too high, since synthesis drops each bit that is constant, unread or built twice. So the estimate is a small
//! synthesis of its own, in time that grows with the netlist's bits:
//!
//! 1. `lower` turns the netlist into one-bit gates, and finds those that an output needs.
//! 2. `luts` packs them into LUTs. A target's [`Costs`] price those, and the columns of carry chains.
//! 3. `registers` counts the flip-flops that remain. RAMs and multipliers are counted here. All three follow the rules
//!    by which Yosys maps them.
//!
//! It is no bound in either direction. Nothing but the choice among designs, and what is reported of them, rests on it.

mod gates;
mod lower;
mod luts;
mod registers;
mod tables;
mod words;

pub use tables::place_tables;

use crate::netlist::{Binary, Netlist, Op, RamData, Scope};
use crate::target::{Area, Costs, Target};
use cranelift_entity::SecondaryMap;
use gates::Kind;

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
    let lowered = lower::lower(netlist);
    let readers = luts::readers(&lowered);
    let gates = &lowered.gates.gates;
    let mut logic = SecondaryMap::new();
    for gate in luts::cover(&lowered, &readers, costs.lut_inputs) {
        logic[gates[gate].scope] += u64::from(costs.lut);
    }
    for (_, data) in gates.iter().filter(|&(gate, _)| lowered.live.contains(gate)) {
        logic[data.scope] += u64::from(match data.kind {
            Kind::Sum if data.inputs[..2].iter().any(|operand| operand.is_constant()) => costs.counter,
            Kind::Sum => costs.adder,
            Kind::Comparison => costs.less,
            _ => 0,
        });
    }

    let mut rest = registers::areas(costs, netlist, &lowered, &readers);
    for (net, node) in &netlist.nodes {
        let width = |net| netlist.nodes[net].width;
        let used = || lowered.bits[net].iter().filter(|bit| lowered.live.contains(bit.gate())).count() as u32;
        let hard_block = match node.op {
            Op::Binary(Binary::Mul, a, b) if used() > 0 => Area::dsps(target.dsp_blocks(width(a), width(b))),
            Op::Binary(Binary::MulSigned, ..) if used() > 0 => Area::dsps(1),
            Op::Read { ram, .. } => distributed_ram(costs, &netlist.rams[ram], used()),
            Op::ClockedRead { ram, .. } if !netlist.rams[ram].in_blocks => {
                clocked_ram(costs, &netlist.rams[ram], used())
            }
            _ => continue,
        };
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

/// A RAM with one write port and one clocked read, which never meet at a word.
#[doc(hidden)]
pub fn ram_area(target: Target, width: u32, depth: u32) -> Area {
    let costs = &target.description().costs;
    let (luts, blocks) = (lut_ram(costs, depth, width, true), blocks(costs, depth, width));
    if luts.luts <= blocks * costs.luts_worth_a_block { luts } else { Area::block_rams(blocks) }
}

fn blocks(costs: &Costs, words: u32, bits: u32) -> u32 {
    let shaped = |&(width, depth): &(u32, u32)| bits.div_ceil(width) * words.div_ceil(depth);
    costs.block_ram_shapes.iter().map(shaped).fold(u32::MAX, u32::min)
}

/// One read port of which so many `bits` are used, with the multiplexer between its banks.
fn distributed_ram(costs: &Costs, ram: &RamData, bits: u32) -> Area {
    lut_ram(costs, ram.depth, bits, ram.write.is_some())
}

fn lut_ram(costs: &Costs, words: u32, bits: u32, is_written: bool) -> Area {
    let luts = |&(width, depth): &(u32, u32)| {
        let banks = words.div_ceil(depth);
        let bank = if is_written { costs.lut_ram_luts * bits.div_ceil(width) } else { bits };
        banks * bank + (bits * banks.saturating_sub(1) * costs.bank_input).div_ceil(100)
    };
    Area::luts(costs.lut_ram_shapes.iter().map(luts).fold(u32::MAX, u32::min))
}

fn clocked_ram(costs: &Costs, ram: &RamData, bits: u32) -> Area {
    let blocks = |bits: u32| blocks(costs, ram.depth, bits);
    // The kind of RAM is chosen before unused bits are dropped.
    let is_in_luts = match ram.write {
        Some(_) => distributed_ram(costs, ram, ram.width).luts <= blocks(ram.width) * costs.luts_worth_a_block,
        None => !tables::is_huge(costs, ram),
    };
    if is_in_luts {
        return distributed_ram(costs, ram, bits) + Area::flip_flops(bits);
    }
    let has_bypass = bits > 0 && ram.write.is_some() && ram.reads_first && !costs.block_ram_reads_first;
    let address_bits = crate::bits_for(u64::from(ram.depth) - 1);
    let bypass = Area::luts(bits + 2 * address_bits) + Area::flip_flops(2 * bits + address_bits);
    Area::block_rams(blocks(bits)) + bypass.times(has_bypass.into())
}
