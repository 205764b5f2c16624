//! The shape of an array: its lanes and its tiles along each dimension, and how its tiles lie in RAM.

use super::nest::Dimensions;
use super::transfer::{Axis, Transfer};
use crate::config::tuning::systolic::PACKED_BITS;

#[derive(Clone, Debug)]
pub struct Shape {
    /// For each dimension.
    pub sides: Vec<Side>,
    /// The elements that each fill moves in a cycle, and last the prologue and the epilogue.
    pub widths: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    /// A power of two.
    pub lanes: u32,
    /// Of a tile: a multiple of the lanes.
    pub length: u32,
    /// There may be more than one tile.
    pub is_cut: bool,
}

/// One axis of a tile, as the array reads it.
#[derive(Clone, Copy)]
pub struct Reading {
    pub length: u32,
    /// The first place that a step reads is a multiple of this power of two.
    pub alignment: u32,
    /// How many places a step reads.
    pub places: u32,
}

/// A tile of one value in RAM. Each axis has some bits of the index, and the lanes' own are its lowest.
pub struct Layout {
    /// So many neighbours along the fastest axis share a word.
    pub packing: u32,
    /// The axes and their bits, from the lowest up.
    pub fields: Vec<(usize, u32)>,
    pub words: u32,
    /// How many RAMs the array reads at once, and the words of each.
    pub rams: u32,
    pub depth: u32,
}

impl Shape {
    pub fn lanes(&self) -> u32 {
        self.sides.iter().map(|side| side.lanes).product()
    }

    /// How many lanes differ along `dimensions`.
    pub fn copies(&self, dimensions: Dimensions) -> u32 {
        self.sides.iter().enumerate().filter(|(at, _)| dimensions >> at & 1 == 1).map(|(_, side)| side.lanes).product()
    }

    /// Whether the reduction, whose dimensions come after `rank` others, may take more than one tile.
    pub fn is_chunked(&self, rank: usize) -> bool {
        self.sides[rank..].iter().any(|side| side.is_cut)
    }

    /// How many dimensions have their loops over tiles around `transfer`. It lies outside those that do not change it.
    pub fn depth(&self, rank: usize, transfer: &Transfer) -> usize {
        let changes = |&(at, side): &(usize, &Side)| side.is_cut && transfer.dimensions() >> at & 1 == 1;
        match self.sides.iter().enumerate().rfind(changes) {
            Some((at, _)) if at >= rank => self.sides.len(),
            Some((at, _)) => at + 1,
            None => 0,
        }
    }

    /// Whether `transfer` takes a whole row in each step of `width` elements, and so runs along its second axis.
    pub fn takes_rows(&self, transfer: &Transfer, width: u32) -> bool {
        let side = self.sides[transfer.axes[0].dimension];
        transfer.short_row.is_some_and(|row| !side.is_cut || side.length >= row) && width >= side.length
    }

    pub fn reading(&self, axis: Axis) -> Reading {
        let own = self.sides[axis.dimension];
        let Some((other, factor)) = axis.slide else {
            return Reading { length: own.length, alignment: own.lanes, places: own.lanes };
        };
        let (other, factor) = (self.sides[other], factor.unsigned_abs() as u32);
        // A dimension that the lanes cover in one step never moves the window.
        let bits = |side: Side, step: u32| if side.length == side.lanes { u32::MAX } else { step.trailing_zeros() };
        let length = factor * (other.length - 1) + own.length;
        Reading {
            length,
            alignment: 1
                << bits(own, own.lanes).min(bits(other, factor * other.lanes)).min(hdl_lib::bits_for(length.into())),
            places: (factor * (other.lanes - 1) + own.lanes).min(other.lanes * own.lanes),
        }
    }

    /// Of a tile of `transfer` that is written `width` elements of `bits` at a time. Sums are not packed, so their
    /// `bits` are those of a whole word.
    pub fn layout(&self, transfer: &Transfer, width: u32, bits: u32) -> Layout {
        let readings: Vec<Reading> = transfer.axes.iter().map(|&axis| self.reading(axis)).collect();
        let packing = width.min(readings[0].alignment).min(1 << (PACKED_BITS / bits).max(1).ilog2());
        let banks = |at: usize| readings[at].alignment.max(if at == 0 { width } else { 1 });
        let packed = |at: usize, elements: u32| if at == 0 { elements.div_ceil(packing) } else { elements };
        let length = |at: usize| packed(at, readings[at].length.next_multiple_of(banks(at)));
        // Only the top field need not be rounded up to a power of two.
        let fill = |at: usize| (u64::from(length(at)) << 16) / u64::from(length(at).next_power_of_two());
        let top = (0..readings.len()).rev().min_by_key(|&at| fill(at)).unwrap_or(0);
        let order = (0..readings.len()).filter(|&at| at != top).chain([top]);
        let fields: Vec<(usize, u32)> = order.map(|at| (at, length(at).next_power_of_two().ilog2())).collect();
        let lower: u32 = fields.iter().filter(|&&(at, _)| at != top).map(|&(_, bits)| bits).sum();
        let words = u32::try_from(u64::from(length(top)) << lower.min(u32::BITS)).unwrap_or(u32::MAX);
        let over_axes = |count: &dyn Fn(usize) -> u32| (0..readings.len()).map(count).fold(1, u32::saturating_mul);
        let rams = over_axes(&|at| packed(at, readings[at].places) * (banks(at) / readings[at].alignment));
        Layout { packing, fields, words, rams, depth: words.div_ceil(over_axes(&|at| packed(at, banks(at)))) }
    }
}
