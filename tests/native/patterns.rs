//! A pattern reads just the parts that it tests or copies.
#![allow(unused_variables, clippy::all)]

use crate::same_as_plain_rust;
use sopencl::Result;
use sopencl::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Cell {
    tag: u32,
    value: u32,
}

#[device]
fn value_of(&Cell { value, .. }: &Cell) -> u32 {
    value
}

#[device]
fn tag_of(&Cell { tag, .. }: &Cell) -> u32 {
    tag
}

/// Work-item 0 writes the middle word, the value of a cell, and an option. Work-item 1 matches them in many ways.
#[kernel(group = [2])]
fn touch(way: u32, ordered: bool, words: &mut [u32; 3], cells: &mut [Cell], options: &mut [Option<u32>]) {
    if local_id(0) == 0 {
        (words[1], cells[0].value, options[0]) = (5, 5, Some(5));
    }
    if ordered {
        barrier();
    }
    if local_id(0) == 0 {
        return;
    }
    let (cell, mut sum) = (&cells[0], 0);
    match way {
        0 => {
            let Cell { value, .. } = cells[0];
        }
        1 => {
            let Cell { ref tag, value } = *cell;
        }
        2 => {
            let [_, rest @ ..] = *words;
        }
        3 => sum = matches!(cell, Cell { value: 1..9, .. }) as u32,
        4 => if let [_, 5, ..] = words {},
        5 => if let Some(_) = &options[0] {},
        6 => while let None = &options[0] {},
        7 => {
            let Some(&word) = words.get(1) else { return };
        }
        8 => for &Cell { value, .. } in cells.iter() {},
        9 => sum = value_of(cell),
        10 => {
            let read = |&word: &u32| word;
            sum = read(&words[1]);
        }
        11 => match cell {
            Cell { tag: 0, .. } if way == 0 => {}
            Cell { value: 5, .. } => {}
            _ => {}
        },
        12 => {
            let Cell { value, .. } = cell;
            sum = value + 1;
        }
        13 => {
            if way > 0
                && let (Cell { value: 5, .. }, 0) = (cell, 0)
            {}
        }
        14 => sum = matches!(*cell, Cell { tag: 1, .. } | Cell { value: 5, .. }) as u32,
        // These leave the written bytes alone.
        15 => {
            let Cell { tag, .. } = cells[0];
        }
        16 => {
            let Cell { tag, value: _ } = *cell;
        }
        17 => {
            let Cell { tag, ref value } = cells[0];
        }
        18 => {
            let Cell { tag, value } = cell;
        }
        19 => {
            let [first, .., last] = *words;
        }
        20 => sum = matches!(cell, Cell { tag: 1, value: 5 }) as u32,
        21 => match cell {
            Cell { tag: 0, .. } if way == 21 => {}
            Cell { value: 5, .. } => {}
            _ => {}
        },
        22 => sum = matches!(*cell, Cell { tag: 0, .. } | Cell { value: 5, .. }) as u32,
        23 => if let Cell { tag: 1, value } = cells[0] {},
        _ => sum = tag_of(cell),
    }
    words[0] = sum;
}

#[test]
fn a_pattern_races_only_on_what_it_reads() -> Result<()> {
    let cell = Cell { tag: 0, value: 0 };
    let run = |way, ordered| touch::run_native(NdRange::over(2), (way, ordered, &mut [0; 3], &mut [cell], &mut [None]));
    for way in 0..25 {
        run(way, true)?;
        assert_eq!(run(way, false).err().map(|error| error.kind()), (way < 15).then_some(ErrorKind::DataRace), "{way}");
    }
    Ok(())
}

same_as_plain_rust! {
    a_scrutinee_is_evaluated_once(v) {
        let (mut rows, mut at) = ([[v[0], v[1]], [v[2], v[3]], [v[4], v[5]]], 0);
        let rows = &mut rows;
        if let [4, ref mut second] = rows[{ at += 1; at }] {
            *second += 10;
        }
        'outer: while let Some(&x) = v.get({ at += 1; at }) {
            match (x, rows[1]) {
                (5, [_, y]) if y > 5 => continue 'outer,
                (6, _) => break,
                (_, [_, y]) => v[at] = x + y,
            }
        }
        v[0] = at as i32;
    }
}
