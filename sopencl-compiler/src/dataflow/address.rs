//! Decides whether two accesses to one memory can touch the same place, within an iteration or across iterations.
//!
//! Accesses that cannot need no order between them, so their iterations may overlap. The answer must be safe: "apart"
//! only where that is proved, and "may overlap" otherwise. There are two proofs.
//!
//! - The ranges of the two indices have no value in common.
//! - Both are the same sum of values times constants, but for a constant offset, and move by a constant stride. Then
//!   `k` iterations apart they lie `offset + k × stride` places from each other. `m[2 * i]` and `m[2 * i + 1]` never meet,
//!   as `1 + 2k` is never zero, while `m[i]` and `m[i + 1]` meet at `k = -1`.
//!
//! The sums are known only modulo 2³². That is enough, since places that differ modulo 2³² differ.

use crate::analysis::{Affine, Patterns, Ranges};
use crate::ir::{Kernel, Loop, MemoryData, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;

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
    /// Modulo 2³², which is enough to show that two places differ.
    form: Affine,
    pub size: i64,
}

/// How values change from one iteration of a loop to the next.
#[derive(Default)]
pub(super) struct Induction {
    defined_inside: EntitySet<Value>,
    steps: Vec<(Value, i64)>,
}

/// A coefficient of a form modulo 2³².
fn signed(bits: u64) -> i64 {
    hdl_lib::signed(bits, 32)
}

impl<'k> Addresses<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let ranges = Ranges::of(kernel);
        Self { patterns: Patterns::of(kernel, &ranges), ranges }
    }

    pub fn address(&self, memory: &MemoryData, index: Value, bits: u32) -> Address {
        let size = if memory.is_buffer() { bits / 8 } else { 1 };
        Address { index, form: self.patterns.indices.low_words.get(index), size: size.into() }
    }

    pub fn induction(&self, kernel: &Kernel, repeat: &Loop) -> Induction {
        let mut induction = Induction::default();
        let mut define = |value: &Value| _ = induction.defined_inside.insert(*value);
        repeat.carried.iter().for_each(|carried| define(&carried.current));
        if let Some(counter) = repeat.counters.first() {
            define(&counter.index);
            induction.steps.extend(kernel.values.as_constant(counter.step).map(|step| (counter.index, signed(step))));
        }
        for Stmt { kind, .. } in &repeat.body {
            // What follows from the slower counters alone, such as a row's start, stands still along the row.
            let is_still = matches!(kind, StmtKind::Let { expr, .. }
                if expr.operands().iter().all(|&operand| !induction.defined_inside.contains(operand)));
            if !is_still {
                kind.for_each_result(|&result| _ = induction.defined_inside.insert(result));
            }
        }
        for carried in &repeat.carried {
            let next = self.patterns.indices.low_words.get(carried.next);
            if matches!(next.terms[..], [(term, 1)] if term == carried.current) {
                induction.steps.push((carried.current, signed(next.constant)));
            }
        }
        induction
    }

    pub fn overlap_in_one_iteration(&self, a: &Address, b: &Address) -> bool {
        !self.always_apart(a, b) && a.offset_to(b).is_none_or(|offset| a.overlaps(b, offset))
    }

    pub fn overlap_across_iterations(&self, a: &Address, b: &Address, induction: &Induction) -> bool {
        if self.always_apart(a, b) {
            return false;
        }
        let (Some(offset), Some(stride)) = (a.offset_to(b), induction.stride(a)) else { return true };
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
        let scaled = |address: &Self, bits: u64| signed(bits.wrapping_mul(address.size as u64));
        let terms = |address: &Self| -> Vec<(Value, i64)> {
            address.form.terms.iter().map(|&(term, factor)| (term, scaled(address, factor))).collect()
        };
        let offset = || signed((scaled(other, other.form.constant) - scaled(self, self.form.constant)) as u64);
        (terms(self) == terms(other)).then(offset)
    }

    /// Whether `other` is known to meet this in the next iteration or the one before.
    pub fn meets_in_neighbour(&self, other: &Self, induction: &Induction) -> bool {
        let known = self.offset_to(other).zip(induction.stride(self));
        known.is_some_and(|(offset, stride)| {
            self.overlaps(other, offset + stride) || self.overlaps(other, offset - stride)
        })
    }

    fn overlaps(&self, other: &Self, offset: i64) -> bool {
        -other.size < offset && offset < self.size
    }
}

impl Induction {
    /// How many places `address` moves each iteration, if that is constant.
    pub fn stride(&self, address: &Address) -> Option<i64> {
        let moving = address.form.terms.iter().filter(|&&(term, _)| self.defined_inside.contains(term));
        let step = |&(term, factor): &(Value, u64)| {
            let &(_, step) = self.steps.iter().find(|&&(value, _)| value == term)?;
            Some(signed(factor.wrapping_mul(step as u64)) * address.size)
        };
        moving.map(step).sum()
    }
}
