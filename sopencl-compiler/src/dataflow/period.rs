//! Finds how many iterations lie between two visits to one word, where an index goes round and round.
//!
//! `parts[i % 8]` comes back to a word after 8 iterations, and so do the ends of a ring after its length. Such an index
//! wraps, so it has no stride. But its low bits do. So has a count that starts again at a constant, but for that jump.
//!
//! The invariant is that an index equals `scale × base + terms + offset` in its low `bits`, where the terms hold still
//! and the product grows by `stride` in each iteration. Indices that differ in their low bits differ, so two accesses
//! `k` iterations apart can meet only if `k × stride` equals the difference of their offsets in those bits. That holds
//! within one instance.

use super::facts::Facts;
use super::order::MemoryUse;
use crate::config::tuning::dataflow::{FARTHEST_RECURRENCE, MOST_PERIODIC_ACCESSES};
use crate::ir::{Loop, Memory, Operator, Value};
use hdl_lib::mask;

/// A value, in its low `bits`, as `base` times `scale` plus `terms` that hold still plus `offset`.
struct LowBits {
    base: Value,
    scale: u64,
    /// Each with its factor.
    terms: Vec<(Value, u64)>,
    offset: u64,
    bits: u32,
}

/// No two of `accesses`, one of them a write, meet fewer iterations of the last loop of `nest` apart than this, other
/// than within one.
pub(super) fn distance(facts: &Facts<'_>, nest: &[&Loop], memory: Memory, accesses: &[MemoryUse]) -> Option<u32> {
    // Accesses to a buffer may differ in width, and their tokens pass through FIFOs anyway.
    (!facts.kernel.memories[memory].is_buffer() && accesses.len() <= MOST_PERIODIC_ACCESSES).then_some(())?;
    let form = |access: &MemoryUse| access.address.as_ref().map(|address| low_bits(facts, nest, address.index));
    let forms: Vec<LowBits> = accesses.iter().map(form).collect::<Option<_>>()?;
    let first = forms.first()?;
    forms
        .iter()
        .all(|form| (form.base, form.scale, &form.terms) == (first.base, first.scale, &first.terms))
        .then_some(())?;
    let period = period(facts, nest, first.base);
    let (stride, stride_bits) =
        if period.is_some() { (1, facts.kernel.values.width(first.base)) } else { stride(facts, nest, first.base)? };
    let stride = stride.wrapping_mul(first.scale);
    let bits = forms.iter().map(|form| form.bits).fold(first.right_bits(stride_bits), u32::min);
    let all = || accesses.iter().zip(&forms);
    let meet_after = |steps: u64| {
        all().any(|(old, from)| {
            let reaches = |to: &LowBits| to.offset.wrapping_add(stride.wrapping_mul(steps)) ^ from.offset;
            all().any(|(new, to)| (old.writes || new.writes) && reaches(to) & mask(bits) == 0)
        })
    };
    // A count that starts again has then gone back by its period. After a whole one, every write meets itself.
    let meet =
        |apart: u32| meet_after(apart.into()) || period.is_some_and(|it| meet_after(u64::from(apart).wrapping_sub(it)));
    Some((1..FARTHEST_RECURRENCE).find(|&apart| meet(apart)).unwrap_or(FARTHEST_RECURRENCE))
}

/// The steps after which `base` starts again, if it counts like `x = if x == last { 0 } else { x + 1 }`.
fn period(facts: &Facts<'_>, nest: &[&Loop], base: Value) -> Option<u64> {
    let (values, definitions) = (&facts.kernel.values, &facts.definitions);
    let ahead = |value: Value| {
        let form = low_bits(facts, nest, value);
        let is_whole = form.base == base && form.scale == 1 && form.terms.is_empty() && form.bits >= values.width(base);
        is_whole.then_some(form.offset)
    };
    let next = nest.last()?.carried.iter().find(|carried| carried.current == base)?.next;
    let [wraps, first, stepped] = definitions.operands(next, Operator::Select)?;
    let [tested, limit] = definitions.operands(wraps, Operator::Equal)?;
    let last =
        values.as_constant(limit)?.checked_sub(ahead(tested)?).filter(|&last| last <= mask(values.width(base)))?;
    last.checked_sub(values.as_constant(first)?).filter(|_| ahead(stepped) == Some(1))?.checked_add(1)
}

/// What each iteration adds to `base`, and in how many low bits that holds.
fn stride(facts: &Facts<'_>, nest: &[&Loop], base: Value) -> Option<(u64, u32)> {
    let repeat = nest.last()?;
    // In a flattened nest, a counter starts again or stands still now and then.
    if let [counter] = repeat.counters[..]
        && counter.index == base
    {
        return Some((facts.kernel.values.as_constant(counter.step)?, u64::BITS));
    }
    let next = low_bits(facts, nest, repeat.carried.iter().find(|carried| carried.current == base)?.next);
    (next.base == base && next.scale == 1 && next.terms.is_empty()).then_some((next.offset, next.bits))
}

fn low_bits(facts: &Facts<'_>, nest: &[&Loop], value: Value) -> LowBits {
    let values = &facts.kernel.values;
    let is_still = |value: Value| facts.addresses.patterns.is_invariant(value, nest);
    let mut form = LowBits { base: value, scale: 1, terms: Vec::new(), offset: 0, bits: u64::BITS };
    loop {
        form.bits = form.right_bits(values.width(form.base));
        form.base = match facts.definitions.get(form.base) {
            Some((Operator::Concat, &[low, high])) if let Some(constant) = values.as_constant(low) => {
                form.add(constant);
                form.scale = form.scale.unbounded_shl(values.width(low));
                high
            }
            Some((Operator::Bits { low: 0 } | Operator::SignExtend | Operator::Concat, &[low, ..])) => low,
            Some((Operator::And, &[a, b])) if let Some(kept) = values.as_constant(b) => {
                form.bits = form.right_bits(kept.trailing_ones());
                a
            }
            Some((Operator::Mul, &[a, b])) if let Some(factor) = values.as_constant(b) => {
                form.scale = form.scale.wrapping_mul(factor);
                a
            }
            Some((Operator::Add, &[a, b])) if let Some(constant) = values.as_constant(b) => {
                form.add(constant);
                a
            }
            Some((Operator::Add, &[term, moving] | &[moving, term])) if is_still(term) => {
                form.terms.push((term, form.scale));
                moving
            }
            _ => return form,
        };
    }
}

impl LowBits {
    fn add(&mut self, constant: u64) {
        self.offset = self.offset.wrapping_add(constant.wrapping_mul(self.scale));
    }

    /// How many low bits are right if only so many of the base are. The scale shifts the wrong ones further up.
    fn right_bits(&self, of_base: u32) -> u32 {
        self.bits.min(of_base + self.scale.trailing_zeros())
    }
}
