//! The part of each dimension that a tile covers, and where its words lie in their arrays.

use super::shape::{Layout, Side};
use super::transfer::Axis;
use crate::ir::{Access, Bounds, Memory, Value};
use crate::passes::rewrite::Builder;
use hdl_lib::bits_for;

/// The width of a place within a tile. `narrow` drops what is not needed.
pub const PLACE_BITS: u32 = 16;

/// A stretch of one dimension. It is never empty.
#[derive(Clone, Copy)]
pub struct Span {
    pub bounds: Bounds,
    /// From its start to its end, as a place.
    pub length: Value,
    /// A power of two that surely divides the length.
    pub granule: u32,
}

impl Span {
    /// All of a dimension that fits one tile. `trips` is a number that divides its length.
    pub fn whole(new: &mut Builder, bounds: Bounds, side: Side, trips: u64) -> Self {
        let distance = new.sub(bounds.end, bounds.start);
        let last = last_place(new, distance, side);
        Self { bounds, length: from_last(new, last), granule: granule(trips, side) }
    }

    /// The tile that begins at `start`, of a dimension with these `bounds`.
    pub fn cut(new: &mut Builder, bounds: Bounds, start: Value, side: Side, trips: u64) -> Self {
        let next = new.plus(start, side.length.into());
        let granule = granule(trips, side);
        if trips.is_multiple_of(side.length.into()) {
            let length = new.constant(side.length.into(), PLACE_BITS);
            return Self { bounds: Bounds { start, end: next, ..bounds }, length, granule };
        }
        let step = new.constant(side.length.into(), new.width(start));
        let rest = new.sub(bounds.end, start);
        let is_full = new.less(step, rest);
        let last = last_place(new, rest, side);
        let full = new.constant((side.length - 1).into(), new.width(last));
        let last = new.select(is_full, full, last);
        let end = new.select(is_full, next, bounds.end);
        Self { bounds: Bounds { start, end, ..bounds }, length: from_last(new, last), granule }
    }

    /// Whether the place `offset` after `first` lies in the span. `first` does, and is a multiple of a power of two
    /// above `offset`.
    pub fn holds(&self, new: &mut Builder, first: Value, offset: u32) -> Value {
        match offset - offset % self.granule {
            0 => new.yes,
            offset => {
                let place = new.plus(first, offset.into());
                new.less(place, self.length)
            }
        }
    }

    /// The counter's own value at `place`.
    pub fn index(&self, new: &mut Builder, place: Value) -> Value {
        let offset = new.resize(place, new.width(self.bounds.start));
        new.add(self.bounds.start, offset)
    }

    pub fn place(&self, new: &mut Builder, index: Value) -> Value {
        let [index, start] = [index, self.bounds.start].map(|it| new.resize(it, PLACE_BITS.min(new.width(it))));
        let place = new.sub(index, start);
        new.resize(place, PLACE_BITS)
    }
}

fn granule(trips: u64, side: Side) -> u32 {
    1 << (trips | if side.is_cut { side.length.into() } else { 0 }).trailing_zeros().min(PLACE_BITS - 1)
}

fn last_place(new: &mut Builder, length: Value, side: Side) -> Value {
    let length = new.resize(length, bits_for((side.length - 1).into()).max(1));
    new.plus(length, u64::MAX)
}

/// The length is built from the last place, so that its range shows that no loop over it is empty.
fn from_last(new: &mut Builder, last: Value) -> Value {
    let last = new.resize(last, PLACE_BITS);
    new.plus(last, 1)
}

/// The place `offset` after `first`, which is a multiple of `alignment`. Its low bits are constants, and so name a bank.
pub fn aligned(new: &mut Builder, first: Value, alignment: u32, offset: u32) -> Value {
    let bits = alignment.ilog2();
    let high = new.bits(first, bits, PLACE_BITS - bits);
    let high = new.plus(high, (offset >> bits).into());
    let low = new.constant(offset.into(), bits.max(1));
    if bits == 0 { high } else { new.concat(low, high) }
}

/// One value at each place of a tile.
pub struct Tile {
    pub array: Memory,
    pub axes: Vec<Axis>,
    pub layout: Layout,
    pub bits: u32,
}

impl Tile {
    /// The word that holds the element at `places`, which has one for each axis.
    pub fn word(&self, new: &mut Builder, places: &[Value]) -> Access {
        let mut index = None;
        for &(axis, bits) in self.layout.fields.iter().filter(|&&(_, bits)| bits > 0) {
            let field = new.bits(places[axis], if axis == 0 { self.layout.packing.ilog2() } else { 0 }, bits);
            index = Some(index.map_or(field, |low| new.concat(low, field)));
        }
        new.word_of(self.array, index.unwrap_or(new.no))
    }
}
