//! Chooses which tables go to block RAM.
//!
//! Yosys decides by a table's size alone. But in LUTs each read takes a copy of the table, while a block RAM serves two
//! reads. And which is the better use depends on what the rest of the design leaves of the device. So the tables that
//! save the most LUTs for each block move first, for as long as LUTs remain the scarcer.

use super::{distributed_ram, estimate_area};
use crate::netlist::{Netlist, Op, Ram, RamData};
use crate::target::{Area, Costs, Target};
use crate::tuning::parts::FEWEST_LUTS_FOR_A_TABLE_BLOCK;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A block RAM has a second port for reading only up to this width.
const WIDEST_TWO_PORTS: u32 = 18;

/// Yosys tries all ways to deal a memory's reads to ports, which for 16 reads takes more memory than a computer has.
const MOST_READS: u32 = 4;

/// Yosys weighs a block as this many LUTs full of a table's bits.
const BLOCK_COST: u32 = 129;

struct Table {
    ram: Ram,
    luts: u32,
    blocks: u32,
}

/// Sets [`RamData::in_blocks`] for the tables that are better off there, and copies those with many reads.
pub fn place_tables(netlist: &mut Netlist, target: Target) {
    choose(netlist, target);
    copy_busy_tables(netlist);
}

/// Gives each few reads of a table a copy of their own, as synthesis would in the end.
fn copy_busy_tables(netlist: &mut Netlist) {
    let mut copies: BTreeMap<Ram, (Ram, u32)> = reads(netlist).into_keys().map(|ram| (ram, (ram, 0))).collect();
    for node in netlist.nodes.values_mut() {
        let Op::ClockedRead { ram, .. } = &mut node.op else { continue };
        let Some((copy, reads)) = copies.get_mut(ram) else { continue };
        if *reads == MOST_READS {
            *copy = netlist.rams.push(netlist.rams[*ram].clone());
            *reads = 0;
        }
        *reads += 1;
        *ram = *copy;
    }
}

fn choose(netlist: &mut Netlist, target: Target) {
    let costs = &target.description().costs;
    let table = |(ram, reads): (Ram, u32)| {
        let data = &netlist.rams[ram];
        Table { ram, luts: reads * distributed_ram(costs, data, data.width).luts, blocks: blocks(costs, data, reads) }
    };
    let tables = reads(netlist).into_iter().map(table);
    let (huge, mut large): (Vec<_>, Vec<_>) = tables.partition(|table| is_huge(costs, &netlist.rams[table.ram]));
    huge.iter().for_each(|table| netlist.rams[table.ram].in_blocks = true);
    large.retain(|table| table.luts >= table.blocks * FEWEST_LUTS_FOR_A_TABLE_BLOCK);
    if large.is_empty() {
        return;
    }

    large.sort_by_key(|table| Reverse(table.luts / table.blocks));
    let capacity = target.capacity();
    let Area { mut luts, mut block_rams, .. } = estimate_area(netlist, target);
    for table in large {
        let wanted = block_rams + table.blocks;
        if u64::from(wanted) * u64::from(capacity.luts) < u64::from(luts) * u64::from(capacity.block_rams) {
            netlist.rams[table.ram].in_blocks = true;
            luts = luts.saturating_sub(table.luts);
            block_rams = wanted;
        }
    }
}

/// Whether Yosys gives it blocks unasked.
pub(super) fn is_huge(costs: &Costs, table: &RamData) -> bool {
    (u64::from(table.width) * u64::from(table.depth)) >> costs.lut_inputs
        > u64::from(BLOCK_COST * blocks(costs, table, 1))
}

/// The number of reads of each table that has only clocked ones.
pub(super) fn reads(netlist: &Netlist) -> BTreeMap<Ram, u32> {
    let mut reads = BTreeMap::new();
    let mut unclocked = Vec::new();
    for node in netlist.nodes.values() {
        match node.op {
            Op::ClockedRead { ram, .. } if netlist.rams[ram].write.is_none() => *reads.entry(ram).or_default() += 1,
            Op::Read { ram, .. } => unclocked.push(ram),
            _ => {}
        }
    }
    unclocked.iter().for_each(|ram| _ = reads.remove(ram));
    reads
}

pub(super) fn blocks(costs: &Costs, table: &RamData, reads: u32) -> u32 {
    let blocks = |&(width, depth): &(u32, u32)| {
        let copies = if width <= WIDEST_TWO_PORTS { reads.div_ceil(2) } else { reads };
        copies * table.width.div_ceil(width) * table.depth.div_ceil(depth)
    };
    costs.block_ram_shapes.iter().map(blocks).fold(u32::MAX, u32::min)
}
