//! Data races and unwritten local memory, through every way to reach memory.

use crate::{assert_fails, marked};
use sopencl::Result;
use sopencl::prelude::*;
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Cell {
    tag: u8,
    flag: bool,
    value: u32,
}

#[device]
impl Cell {
    fn doubled(self) -> u32 {
        2 * self.value
    }

    fn tag(&self) -> u8 {
        self.tag
    }

    fn set(&mut self, value: u32) {
        self.value = value;
    }
}

#[device]
fn put(place: &mut u32, value: u32) {
    *place = value;
}

/// Work-item 0 writes element 1 of both buffers. Work-item 1 then touches it in one of many ways.
#[kernel(group = [2])]
fn touch(way: u32, ordered: bool, words: &mut [u32], cells: &mut [Cell]) {
    if local_id(0) == 0 {
        words[1] = 5; // first write
        cells[1].value = 5;
    }
    if ordered {
        barrier();
    }
    if local_id(0) == 0 {
        return;
    }
    let mut sum = 0;
    match way {
        0 => sum = words[1], // second access
        1 => words[1] = 6,
        2 => words[1] |= 5,
        3 => put(&mut words[1], 6),
        4 => words.swap(0, 1),
        5 => words[1..].fill(6),
        6 => words[1..].copy_from_slice(&[6]),
        7 => (sum, words[1]) = (1, 6),
        8 => sum = words[1].wrapping_add(1),
        9 => sum = words[1].min(1),
        10 => sum = atomic_add(&mut words[1], 1),
        11 => sum = std::mem::replace(&mut words[1], 6),
        12 => sum = cells[1].doubled(),
        13 => cells[1].set(6),
        14 => cells[0] = cells[1],
        15 => {
            for &word in words.iter() {
                sum += word;
            }
        }
        16 => {
            for word in &words[1..] {
                sum += word;
            }
        }
        17 => {
            for word in words.iter() {
                sum += word.count_ones();
            }
        }
        18 => {
            for word in words.iter().copied() {
                sum += word;
            }
        }
        19 => {
            for (word, cell) in words.iter_mut().zip(cells.iter()) {
                *word = cell.tag.into();
            }
        }
        20 => {
            for cell in cells.iter() {
                sum += cell.doubled();
            }
        }
        21 => {
            let read = |at: usize| words[at];
            sum = read(1);
        }
        22 => assert!(matches!(words[1], 5)),
        // These leave the written bytes alone, or write the same.
        23 => words[1] = 5,
        24 => words.fill(5),
        25 => cells[1].flag = true,
        26 => sum = cells[1].tag().into(),
        _ => sum = words.len() as u32 + words[0],
    }
    words[0] = sum;
}

#[test]
fn every_way_to_touch_memory_is_watched() -> Result<()> {
    let cell = Cell { tag: 1, flag: false, value: 0 };
    let run = |way, ordered| touch::run_native(NdRange::over(2), (way, ordered, &mut [0; 2], &mut [cell; 2]));
    for way in 0..28 {
        run(way, true)?;
        assert_eq!(run(way, false).err().map(|error| error.kind()), (way < 23).then_some(ErrorKind::DataRace), "{way}");
    }
    let lines = [marked!("races.rs", "first write"), marked!("races.rs", "second access")];
    assert_fails(run(0, false), ErrorKind::DataRace, &[&lines[0], &lines[1], "`words[1]`", "item 0", "item 1"]);
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(transparent)]
struct Grid([[Cell; 1]; 1]);

#[device]
impl Index<usize> for Grid {
    type Output = [Cell; 1];
    fn index(&self, row: usize) -> &[Cell; 1] {
        &self.0[row]
    }
}

#[device]
impl Index<(usize, usize)> for Grid {
    type Output = Cell;
    fn index(&self, (row, column): (usize, usize)) -> &Cell {
        &self.0[row][column]
    }
}

/// Is equal by its first field alone.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Keyed(u32, u32);

#[device]
impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// Work-item 0 writes the last part of each buffer. Work-item 1 then hands it to the standard library.
#[kernel(group = [2])]
fn touch_whole(way: u32, ordered: bool, rows: &mut [[u32; 3]], grid: &mut [Grid], keyed: &mut [Keyed; 2]) {
    if local_id(0) == 0 {
        (rows[0][2], grid[0].0[0][0].value, keyed[1].1) = (5, 5, 5);
    }
    if ordered {
        barrier();
    }
    if local_id(0) == 0 {
        return;
    }
    let (row, words, mut private) = (&rows[0], &rows[0][..], [0; 3]);
    let items = words.iter();
    match way {
        0 => rows[0].reverse(),
        1 => _ = words.contains(&5),
        2 => _ = rows[0][1..].contains(&9),
        3 => _ = words == &private[..],
        4 => _ = private == *row,
        5 => _ = row < &private,
        6 => assert_ne!(words, [1; 3]),
        7 => _ = row.clone(),
        8 => _ = rows[0].clone(),
        9 => private.copy_from_slice(words),
        10 => std::mem::swap(&mut private, &mut rows[0]),
        11 => _ = words.get(2).copied(),
        12 => _ = words.last().unwrap().count_ones(),
        13 => _ = words.last().unwrap() + 1,
        14 => for _ in items.copied() {},
        15 => _ = grid[0][0][0].value.count_ones(),
        16 => _ = grid[0][(0, 0)].value.count_ones(),
        17 => _ = grid[0][(0, 0)].doubled(),
        18 => _ = 1.cmp(&words[2]),
        // These leave the written bytes alone.
        19 => rows[0][..2].reverse(),
        20 => _ = words[..2].contains(&9),
        21 => _ = words[..2] == private[..2],
        22 => _ = row.get(2).is_some(),
        23 => _ = keyed[0] == keyed[1],
        24 => _ = keyed.contains(&Keyed(9, 9)),
        25 => _ = grid[0][(0, 0)].tag(),
        _ => for _ in row.into_iter() {},
    }
}

#[test]
fn whole_slices_and_overloaded_indices_are_watched() -> Result<()> {
    let (grid, keyed) = (Grid([[Cell { tag: 1, flag: false, value: 0 }]]), [Keyed(0, 0); 2]);
    let run = |way, ordered| {
        touch_whole::run_native(NdRange::over(2), (way, ordered, &mut [[0; 3]], &mut [grid], &mut { keyed }))
    };
    for way in 0..27 {
        run(way, true)?;
        assert_eq!(run(way, false).err().map(|error| error.kind()), (way < 19).then_some(ErrorKind::DataRace), "{way}");
    }
    Ok(())
}

#[kernel(group = [2])]
fn groups(mistake: u32, total: &mut [u32]) {
    if mistake == 1 && global_id(0) == 0 {
        total[0] = 0;
    }
    barrier();
    atomic_add(&mut total[0], 1);
    barrier();
    if mistake == 2 && global_id(0) == 3 {
        total[1] = total[0];
    }
}

#[test]
fn a_barrier_does_not_order_groups() -> Result<()> {
    let run = |mistake| groups::run_native(NdRange::over(4), (mistake, &mut [0; 2]));
    assert_fails(run(1), ErrorKind::DataRace, &["`total[0]`", "another group"]);
    assert_fails(run(2), ErrorKind::DataRace, &["atomically updated", "another group"]);
    run(0)
}

#[kernel(group = [2])]
fn locals(mistake: u32, out: &mut [Cell]) {
    #[local]
    let mut cells: [[Cell; 2]; 2];
    #[local]
    let mut base: u32;
    let me = local_id(0);
    if mistake != 1 || group_id(0) == 0 {
        base = 10;
    }
    cells[1][me].tag = 1;
    cells[1][me].set(me as u32);
    if mistake != 2 {
        cells[1][me].flag = true;
    }
    if mistake != 3 {
        barrier();
    }
    out[global_id(0)] = cells[1][1 - me];
    barrier();
    out[global_id(0)].value += base;
}

#[test]
fn local_memory_starts_each_group_unwritten() -> Result<()> {
    let mut out = [Cell { tag: 0, flag: false, value: 0 }; 4];
    let mut run = |mistake| locals::run_native(NdRange::over(4), (mistake, &mut out));
    assert_fails(run(1), ErrorKind::UnwrittenLocal, &["`base`", "work-item 2"]);
    assert_fails(run(2), ErrorKind::UnwrittenLocal, &["`cells[1][1]`"]);
    assert_fails(run(3), ErrorKind::DataRace, &["`cells[1][1]`", "no barrier"]);
    run(0)?;
    assert_eq!(out, [11, 10, 11, 10].map(|value| Cell { tag: 1, flag: true, value }));
    Ok(())
}
