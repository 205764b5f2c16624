//! Enums with fields, on chip, in buffers and as parameters.

use crate::{FUEL, interpret, lower, plain_cases, refusals};
use sopencl::__private::compile;
use sopencl::Result;
use sopencl::prelude::*;
use sopencl_compiler::ir;
use sopencl_runtime::Launch;
use std::cmp::Ordering;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, DeviceCopy)]
enum Shape {
    Empty,
    Dot(u8),
    Line(u8, u32),
    Box { wide: u32, high: u32 },
    Blot([u16; 3]),
    Level(f32),
}

#[device]
impl Shape {
    fn of(x: u32) -> Self {
        match x % 6 {
            0 => Self::Empty,
            1 => Self::Dot(x as u8),
            2 => Self::Line(3, x),
            3 => Self::Box { high: x, wide: 0x0102_0304 },
            4 => Self::Blot([1, x as u16, 3]),
            _ => Self::Level(x as f32 / 2.0),
        }
    }

    fn size(&self) -> u32 {
        match self {
            Self::Empty => 1,
            Self::Dot(n) | Self::Line(n, 2) => *n as u32,
            Self::Line(.., length) => *length,
            &Self::Box { wide, high } => wide ^ high,
            Self::Blot([first, .., last]) => (first + last) as u32,
            Self::Level(level) => *level as u32,
        }
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(i16)]
enum Coded {
    High(u8) = 300,
    Next { value: i8 },
    Low = -2,
    Pair(u8, i8),
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
enum Tree<T, const N: usize> {
    Leaf,
    One(T),
    Many { items: [T; N] },
}

#[device]
fn total<T: Number, const N: usize>(tree: Tree<T, N>) -> T {
    match tree {
        Tree::Leaf => T::default(),
        Tree::One(item) => item,
        Tree::Many { items } => items[0] + items[N - 1],
    }
}

/// It orders backwards, by code of its own.
#[device]
#[derive(Clone, Copy, PartialEq, DeviceCopy)]
#[repr(C)]
struct Rank(u32);

#[device]
impl PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceCopy)]
enum Entry {
    Ranked(Option<Rank>),
    Plain(u32),
    Absent,
}

#[derive(Clone, Copy, DeviceCopy)]
enum Bare {
    First(),
    Second {},
}

#[device]
#[allow(non_snake_case)]
fn Twice(x: u32) -> u32 {
    2 * x
}

#[device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Source<'a> {
    Constant(u32),
    Scaled(&'a u32, u32),
    Table { words: &'a [u32] },
}

type Figure = Shape;

const SHAPES: [Shape; 7] = [
    Shape::Dot(9),
    Shape::Empty,
    Shape::Box { wide: 70_000, high: 2 },
    Shape::Line(1, 5),
    Shape::Level(7.5),
    Shape::Blot([4, 5, 6]),
    Shape::Line(8, 2),
];
const UNIT: Shape = Shape::Dot(1);

plain_cases! {
    fn variants_are_made_and_matched(x, _all, out: 6) {
        let shape = Shape::of(x);
        out[0] = shape.size();
        out[1] = matches!(shape, Shape::Dot(1..=7) | Shape::Box { high: 3, .. }) as u32;
        out[2] = if let whole @ Figure::Line(_, length) = shape && length > 1 { whole.size() + 100 } else { 0 };
        out[3] = SHAPES[x as usize % 7].size();
        out[4] = match (shape, Some(&SHAPES[x as usize % 5])) {
            (UNIT, _) => 1,
            (_, Some(Shape::Dot(n))) => *n as u32,
            (Shape::Blot { 0: spots }, Some(Shape::Level(_))) => spots[1] as u32,
            _ => 2,
        };
        let Shape::Box { wide, .. }: Shape = shape else { return };
        out[5] = wide;
    }

    fn imports_may_rename_variants(x, _all, out: 4) {
        use Shape::{Box as Line, Dot as Level, Empty as Nothing, Level as Dot, Line as Box};
        let shape = match x % 4 { 0 => Level(x as u8), 1 => Box(2, x), 2 => Line { wide: 1, high: x }, _ => Nothing };
        out[0] = shape.size();
        out[1] = match shape { Dot(_) => 1, Level(n) => n as u32, Line { high, .. } => high, Box(..) => 4, _ => 5 };
        out[2] = Twice(x) + Rank(x).0;
        out[3] = (if x < 5 { Bare::First() } else { Bare::Second {} }) as u32;
    }

    fn variants_change_through_references(x, _all, out: 3) {
        let mut shapes = [Shape::of(x), Shape::of(x + 1), Shape::Empty, UNIT, UNIT, UNIT];
        for shape in &mut shapes {
            match shape {
                Shape::Dot(n) => *n /= 2,
                Shape::Box { wide, high } => std::mem::swap(wide, high),
                Shape::Line(_, length) => *shape = Shape::Dot(*length as u8),
                _ => *shape = Shape::Line(1, 9),
            }
        }
        if let Shape::Line(_, ref mut length) = shapes[x as usize % 6] {
            *length += x;
        }
        *out = [shapes[0].size(), shapes[1].size(), shapes[x as usize % 6].size()];
    }

    fn a_machine_steps_through_its_states(x, all, out: 3) {
        let mut state = Tree::<u32, 2>::Leaf;
        let mut sum = 0;
        for &y in all {
            state = match (state, y < x) {
                (Tree::Leaf, true) => Tree::One(y),
                (Tree::One(first), _) => Tree::Many { items: [first, y] },
                (Tree::Many { items: [a, b] }, _) if a != b => { sum += a * b; Tree::Leaf }
                (other, _) => other,
            };
        }
        out[0] = sum + total(state);
        let mut at = x as usize % 7;
        while let Some(Shape::Dot(_) | Shape::Empty | Shape::Box { .. }) = SHAPES.get(at) {
            at += 1;
        }
        out[1] = at as u32;
        let (Tree::One(n) | Tree::Many { items: [_, n] }) = std::mem::replace(&mut state, Tree::Leaf) else { return };
        out[2] = n;
    }

    fn an_enum_on_chip_holds_references(x, all, out: 2) {
        let source = match x % 4 {
            0 => Source::Constant(x),
            1 => Source::Scaled(&all[x as usize % 12], 9 - x % 9),
            2 => Source::Table { words: &[4, 5] },
            _ => Source::Table { words: &all[3..] },
        };
        out[0] = match source { Source::Constant(n) => n, Source::Scaled(n, by) => n * by, Source::Table { words } => words[1] };
        out[1] = (source < Source::Scaled(&3, 5)) as u32;
    }

    fn generic_enums(x, _all, out: 3) {
        use Tree::*;
        let tree = match x % 3 { 0 => Leaf, 1 => One(x), _ => Many { items: [x, 2, 3] } };
        let other = if x > 4 { Tree::<u8, 2>::One(x as u8) } else { Leaf };
        *out = [total(tree), total(other) as u32 + total(One::<u8, 1>(3)) as u32, (tree.clone() == Leaf) as u32];
    }

    fn derived_comparisons(x, all, out: 4) {
        let coded = |x: u32| match x % 4 {
            0 => Coded::High(x as u8),
            1 => Coded::Next { value: 3 - x as i8 },
            2 => Coded::Low,
            _ => Coded::Pair(x as u8 / 8, x as i8),
        };
        let entry = |x: u32| if x < 3 { Entry::Plain(x) } else { Entry::Ranked((x < 64).then_some(Rank(x))) };
        *out = [0; 4];
        for &y in all {
            let (a, b) = (Shape::of(x), Shape::of(y));
            out[0] = out[0] * 4 + (a < b) as u32 * 2 + (a == b) as u32;
            out[1] = out[1] * 3 + (coded(x).cmp(&coded(y)) as i32 + 1) as u32;
            out[2] = out[2] * 2 + (coded(x).max(coded(y)) == coded(y)) as u32;
            out[3] = out[3] * 2 + (entry(x) < entry(y) && entry(y) != Entry::Absent) as u32;
        }
    }
}

refusals! {
    fn a_comparison_needs_device(x) = matches!(Some(Plain::Value(x)), it if it == None) as u32 => ["`eq` of `Plain`"];
    fn alternatives_need_a_scrutinee(x) =
        { let take = |(Plain::Value(n) | Plain::Other(n)): Plain| n; take(Plain::Other(x)) } => ["with `let` or `match`"];
}

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
enum Plain {
    Value(u32),
    Other(u32),
}

#[kernel]
fn reshape(fallback: Shape, code: Coded, shapes: &mut [Shape], sizes: &mut [std::result::Result<u32, Coded>]) {
    let i = global_id(0);
    sizes[i] = if shapes[i].size() > 4 { Ok(shapes[i].size()) } else { Err(code) };
    match &mut shapes[i] {
        Shape::Line(_, length) => *length += 1,
        Shape::Empty => shapes[i] = fallback,
        other => *other = Shape::of(other.size()),
    }
}

#[test]
fn enums_in_buffers_and_as_parameters() -> Result<()> {
    let design = compile::<reshape>(&Config::default())?;
    for (fallback, code) in [(SHAPES[2], Coded::Low), (SHAPES[5], Coded::Next { value: -7 })] {
        let mut shapes: Vec<_> = (0..40).map(Shape::of).collect();
        let (range, mut sizes) = (NdRange::over(40), vec![Ok(0); 40]);
        interpret::<reshape>(range, (fallback, code, &mut shapes.clone(), &mut sizes.clone()))?;
        design.verify(range, (fallback, code, &mut shapes, &mut sizes))?;
        assert_eq!(shapes[..4], [fallback, UNIT, Shape::Line(3, 3), Shape::of(0x0102_0307)]);
        assert_eq!(sizes[6..9], [Err(code), Ok(7), Ok(8)]);
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
enum Packet {
    Short(Option<u8>, u16),
    Long([u8; 200]),
    Wide(u128),
}

#[kernel]
fn repack(packets: &mut [Packet]) {
    let i = global_id(0);
    packets[i] = match packets[i] {
        Packet::Short(byte, _) => Packet::Long([byte.unwrap_or(1); 200]),
        Packet::Long(bytes) => Packet::Wide(u128::from(bytes[199]) << 100),
        Packet::Wide(wide) => Packet::Short(u8::try_from(wide).ok(), 0x0506),
    };
}

#[test]
fn only_the_live_variant_is_written() -> Result<()> {
    let mut packets = [Packet::Wide(4), Packet::Wide(1 << 64), Packet::Short(Some(9), 0), Packet::Long([3; 200])];
    let launch = Launch::new::<repack>(NdRange::over(4), (&mut packets,), false)?;
    let mut images = launch.images();
    // Each takes 224 bytes, with its payload at 16. Mark all but the tag and the payload of the first.
    assert_eq!(images[0].len(), 4 * 224);
    images[0][1..16].fill(0xee);
    images[0][32..224].fill(0xee);
    let mut expected = images[0][..224].to_vec();
    expected[0] = 0;
    expected[16..20].copy_from_slice(&[1, 4, 6, 5]);
    ir::interpret(&lower::<repack>()?, &launch.geometry(), &mut images, FUEL)?;
    assert_eq!(images[0][..224], expected);
    drop(launch);

    repack::compile(&Config::default())?.verify(NdRange::over(4), (&mut packets,))?;
    let short = |byte| Packet::Short(byte, 0x0506);
    assert_eq!(packets, [short(Some(4)), short(None), Packet::Long([9; 200]), Packet::Wide(3 << 100)]);
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
enum Operation {
    Add(u32, u32),
    Negate(u32),
    Byte(u8),
}

#[test]
fn enums_stream_in_bursts_at_the_pace_of_the_bus() -> Result<()> {
    #[kernel]
    fn evaluate(operations: &[Operation], results: &mut [std::result::Result<u32, u8>]) {
        results[global_id(0)] = match operations[global_id(0)] {
            Operation::Add(a, b) => a.checked_add(b).ok_or(1),
            Operation::Negate(a) => Ok(!a),
            Operation::Byte(byte) => Err(byte),
        };
    }
    let operation =
        |i: u32| [Operation::Add(i << 22, 1 << 31), Operation::Negate(i), Operation::Byte(i as u8)][i as usize % 3];
    let (operations, mut results) = ((0..2000).map(operation).collect::<Vec<_>>(), vec![Ok(0); 2000]);
    let design = evaluate::compile(&Config::default())?;
    let cycles = design.verify(NdRange::over(2000), (&operations, &mut results))?.cycles();
    // The bytes and the words are read apart, and each pass takes 1,500 words of the bus.
    assert!(cycles < 3300, "{cycles} cycles");
    assert!(!design.report().to_string().contains("not gathered"), "{}", design.report());
    Ok(())
}

#[test]
fn a_message_shows_the_variant() -> Result<()> {
    #[derive(Clone, Copy, DeviceCopy)]
    enum Place {
        Nowhere,
        At { index: usize },
    }

    #[kernel]
    fn find(place: std::result::Result<Place, u64>, found: &mut [bool]) {
        found[0] = matches!(place, Ok(Place::At { .. }));
    }
    find::run_native(NdRange::single(), (Ok(Place::Nowhere), &mut [true]))?;
    find::run_native(NdRange::single(), (Err(u64::MAX), &mut [true]))?;
    let error = find::run_native(NdRange::single(), (Ok(Place::At { index: 1 << 32 }), &mut [true])).unwrap_err();
    assert!(error.to_string().contains("`place` is Ok(At { index: 4294967296 })"), "{error}");
    Ok(())
}
