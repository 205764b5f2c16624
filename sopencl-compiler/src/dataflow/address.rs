//! Decides whether two accesses to one memory can touch the same place, within an iteration or across iterations.
//!
//! Accesses that cannot need no order between them, so their iterations may overlap. The answer must be safe: "apart"
//! only where that is proved, and "may overlap" otherwise. There are two proofs.
//!
//! - The ranges of the two indices have no value in common.
//! - Both are the same polynomial, but for a constant offset, and move by a constant stride. Then
//!   `k` iterations apart they lie `offset + k × stride` places from each other. `m[2 * i]` and `m[2 * i + 1]` never meet,
//!   as `1 + 2k` is never zero, while `m[i]` and `m[i + 1]` meet at `k = -1`.
//!
//! The polynomials are known only modulo 2³². That is enough, since places that differ modulo 2³² differ. A stride that
//! comes with the launch proves nothing across iterations, as it may be zero, or equal to any offset. Nor does
//! that of a loop with several counters, since it holds only to the end of a row.

use crate::analysis::{Patterns, Polynomial, Ranges};
use crate::ir::{Kernel, Loop, MemoryData, Value};

/// Up to this stride, an address takes more iterations to come round modulo 2³² than are ever in flight together, so
/// reasoning modulo 2³² is exact.
const LARGEST_STRIDE: i64 = 1 << 19;

/// No access is wider than this many places: a 64-bit word of a buffer.
const WIDEST_ACCESS: i64 = 8;

pub(super) struct Addresses<'k> {
    pub ranges: Ranges,
    pub patterns: Patterns<'k>,
}

/// Where an access lies: `size` places from `index × size`. A place is a byte of a buffer or a word of an array.
#[derive(Clone)]
pub(super) struct Address {
    pub index: Value,
    /// The first place, modulo 2³².
    start: Polynomial,
    pub size: i64,
    /// How many places it moves in each iteration of its loop, if that is constant.
    pub stride: Option<i64>,
    /// Its loop has several counters, and `stride` is along the fastest.
    has_rows: bool,
}

impl<'k> Addresses<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let ranges = Ranges::of(kernel);
        Self { patterns: Patterns::of(kernel, &ranges), ranges }
    }

    /// `nest` has the loops around the access, the outermost first.
    pub fn address(&self, nest: &[&Loop], memory: &MemoryData, index: Value, bits: u32) -> Address {
        let size = if memory.is_buffer() { i64::from(bits / 8) } else { 1 };
        let form = self.patterns.low_word(index);
        let stride = self.patterns.constant_stride(&form, nest).map(|words| words * size);
        let has_rows = nest.last().is_some_and(|repeat| repeat.counters.len() > 1);
        Address { index, start: form.times(&Polynomial::constant(size, form.bits)), size, stride, has_rows }
    }

    pub fn overlap_in_one_iteration(&self, a: &Address, b: &Address) -> bool {
        !self.always_apart(a, b) && a.offset_to(b).is_none_or(|offset| a.overlaps(b, offset))
    }

    pub fn overlap_across_iterations(&self, a: &Address, b: &Address) -> bool {
        if self.always_apart(a, b) {
            return false;
        }
        let (Some(offset), Some(stride), false) = (a.offset_to(b), a.stride, a.has_rows) else { return true };
        // The two are closest `nearest` iterations apart. Each further iteration adds at least one place between them, or
        // none ever does, so trying the iterations within one access's width of that is exact.
        let nearest = (-offset).checked_div(stride).unwrap_or(0);
        stride.abs() > LARGEST_STRIDE
            || (nearest - WIDEST_ACCESS..=nearest + WIDEST_ACCESS)
                .any(|apart| apart != 0 && a.overlaps(b, offset + apart * stride))
    }

    fn always_apart(&self, a: &Address, b: &Address) -> bool {
        a.size == b.size && self.ranges.get(a.index).is_apart_from(self.ranges.get(b.index))
    }
}

impl Address {
    /// How many places `other` starts after this, if that is constant.
    fn offset_to(&self, other: &Self) -> Option<i64> {
        self.start.distance_to(&other.start)
    }

    /// Whether `other` is known to meet this in the next iteration or the one before.
    pub fn meets_in_neighbour(&self, other: &Self) -> bool {
        let known = self.offset_to(other).zip(self.stride);
        known.is_some_and(|(offset, stride)| {
            self.overlaps(other, offset + stride) || self.overlaps(other, offset - stride)
        })
    }

    fn overlaps(&self, other: &Self, offset: i64) -> bool {
        -other.size < offset && offset < self.size
    }
}
