//! Arrays, tuples, structs and tables, as values and in buffers.

use crate::{cases, interpret, lower};
use sopencl::Result;
use sopencl::prelude::*;
use sopencl_compiler::ir::{self, MemoryKind, StmtKind};

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, DeviceCopy)]
#[repr(C)]
struct Cell {
    alive: bool,
    ages: [u16; 3],
    mass: f64,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C, align(64))]
struct Block<T, const N: usize> {
    tag: u8,
    cells: [T; N],
}

const SQUARES: [u32; 16] = {
    let (mut table, mut i) = ([0; 16], 0);
    while i < 16 {
        table[i] = (i * i) as u32;
        i += 1;
    }
    table
};
static PAIRS: [[(u8, i16); 3]; 2] = [[(1, -1), (2, -2), (3, -3)], [(4, -4), (5, -5), (6, -6)]];
const PRIMES: &[u32] = &[2, 3, 5, 7, 11, 13];
const MAYBE: [Option<u32>; 2] = [None, Some(8)];

#[device]
fn ramp<const N: usize>(start: u32) -> [u32; N] {
    let mut values = [0; N];
    for i in 0..N {
        values[i] = start + i as u32;
    }
    values
}

cases! {
    fn constants_and_tables(x, _all, out: 6) {
        const INNER: [u32; 3] = [9, 8, 7];
        let i = x as usize;
        let (a, b) = PAIRS[i % 2][i % 3];
        *out = [SQUARES[i % 16], a as u32, b as u32, PRIMES[i % PRIMES.len()], MAYBE[i % 2].unwrap_or(INNER[i % 3]), 0];
        out[5] = b"kernel"[i % 6] as u32 + { const INNER: u32 = 4; INNER } + const { 1 + 1 } + size_of::<Cell>() as u32;
    }

    fn arrays_are_values(x, _all, out: 20) {
        let mut a = ramp::<20>(x);
        let (b, mut c) = (a, a);
        a[3] = 0;
        c[x as usize % 20] = 1;
        (a, c) = (c, a);
        let mut grid = [a, b, c];
        grid[x as usize % 3][5] = 1000;
        grid[0] = grid[x as usize % 3];
        *out = if a == b { c } else { grid[0] };
        out[0] += [b; 2][1][19];
    }

    fn structs_nest_on_chip(x, _all, out: 3) {
        let mut block = Block::<Cell, 5> { tag: 0, cells: Default::default() };
        let (i, j) = (x as usize % 5, x as usize % 3);
        block.cells[i].ages[j] = x as u16;
        block.cells[4 - i] = Cell { alive: true, ..block.cells[i] };
        let copy = block;
        block.cells[2].mass += 1.5;
        out[0] = copy.cells[4 - i].ages[j] as u32 + u32::from(copy.cells[2].alive);
        out[1] = u32::from(block == copy) + 2 * u32::from(block.cells[i] < block.cells[2]);
        out[2] = u32::from((x, Some(1)) >= (3, x.checked_sub(3)));
    }
}

#[kernel]
fn age(step: (u8, Option<f64>, isize), blocks: &mut [Block<Cell, 2>], totals: &mut [(bool, usize); 3]) {
    let i = global_id(0);
    for cell in &mut blocks[i].cells {
        cell.ages[i] += u16::from(step.0);
        cell.mass *= step.1.unwrap_or(0.0);
        cell.alive = !cell.alive;
    }
    totals[i] = (blocks[i].tag > 0, (step.2 >> 40) as usize);
}

#[test]
fn aggregates_cross_the_bus() -> Result<()> {
    let cell = Cell { alive: true, ages: [1, 2, 3], mass: 4.0 };
    let (mut blocks, mut totals) = ([0, 1, 0].map(|tag| Block { tag, cells: [cell; 2] }), [(false, 0); 3]);
    interpret::<age>(NdRange::over(3), ((7, Some(0.5), -1), &mut blocks.clone(), &mut totals))?;
    age::compile(&Config::default())?.verify(NdRange::over(3), ((7, Some(0.5), -1), &mut blocks, &mut totals))?;
    assert_eq!(blocks[1], Block { tag: 1, cells: [Cell { alive: false, ages: [1, 9, 3], mass: 2.0 }; 2] });
    assert_eq!(totals, [false, true, false].map(|tagged| (tagged, usize::MAX)));
    Ok(())
}

#[kernel]
fn pick(blocks: &[Block<Cell, 2>], out: &mut [u32]) {
    let age = blocks[global_id(0)].cells[1].ages[2] as usize;
    out[global_id(0)] = SQUARES[age] + SQUARES[age + 1];
}

#[test]
fn one_field_is_one_load_and_one_table_is_one_rom() -> Result<()> {
    let kernel = lower::<pick>()?;
    let mut buffer_loads = 0;
    ir::walk(&kernel.body, &mut |statement| {
        if let StmtKind::Load { access, .. } = statement.kind {
            buffer_loads += usize::from(matches!(kernel.memories[access.memory].kind, MemoryKind::Buffer(_)));
        }
    });
    assert_eq!(buffer_loads, 1);
    assert_eq!(kernel.memories.values().filter(|memory| matches!(memory.kind, MemoryKind::Table { .. })).count(), 1);
    Ok(())
}
