//! Dependences across a nest of loops: can these two accesses touch one word, and in which iterations?
//!
//! Each access gives its index and all that is known where it happens, in whole numbers. For a pair, the second gets
//! its own copy of each value that may differ between the two. They can meet only if those constraints have a solution
//! in which the indices are equal. A question adds its own constraints, such as "the second is in a later iteration".
//!
//! ```text
//! loop (i in 0..n)                   i < n,  j < i
//!   loop (j in 0..i)                 load:  j         meet if  j = i'
//!     load x[j]                      store: i'        in one iteration of the outer loop?  i' = i:  never
//!   store x[i]                                        with the store in an earlier one?    i' < i:  yes
//! ```
//!
//! The invariant is that "they never meet" is always true. What is not understood stands for any number. It speaks only
//! of accesses that happen, so a load whose guard is clear may see anything, as the IR allows.

mod carries;
mod context;
mod system;

use super::{Definitions, Polynomial, Ranges};
use crate::config::tuning::analysis::{MOST_PAIRS, MOST_RULED_OUT_CHECKS};
use crate::ir::{Access, Kernel, Loop, Memory, Stmt, StmtKind, Value};
use context::Context;
use cranelift_entity::{EntityRef, SecondaryMap};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use system::System;

pub struct Nests<'k> {
    kernel: &'k Kernel,
    pub ranges: Ranges,
    definitions: Definitions,
    /// How many loops lie around each value. A loop's own indices lie inside it.
    depths: SecondaryMap<Value, usize>,
}

/// One access, where it stands in its nest.
pub struct Reference<'k> {
    pub stmt: &'k Stmt,
    pub access: &'k Access,
    /// All loops around it, the outermost first.
    pub nest: Vec<&'k Loop>,
    /// Checks before it that cannot fail.
    ruled_out: Vec<Value>,
    known: OnceCell<(Polynomial, System)>,
}

/// Two references to one memory, in one instance of a loop.
#[derive(Clone)]
pub struct Pair<'n> {
    nests: &'n Nests<'n>,
    /// The number of loops around that loop.
    depth: usize,
    system: System,
    /// In bytes: where each starts, and its size.
    places: [(Polynomial, i64); 2],
}

impl Reference<'_> {
    pub fn writes(&self) -> bool {
        !matches!(self.stmt.kind, StmtKind::Load { .. })
    }

    /// What it loads or stores.
    pub fn value(&self) -> Value {
        self.stmt.kind.accessed_value().expect("a reference is an access")
    }
}

impl<'k> Nests<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        fn measure(block: &[Stmt], depth: usize, depths: &mut SecondaryMap<Value, usize>) {
            for stmt in block {
                let inner = depth + usize::from(matches!(stmt.kind, StmtKind::Loop(_)));
                stmt.kind.for_each_result(|&result| depths[result] = depth);
                stmt.kind.for_each_parameter(|&parameter| depths[parameter] = inner);
                stmt.kind.blocks().for_each(|block| measure(block, inner, depths));
            }
        }
        let mut depths = SecondaryMap::new();
        measure(&kernel.body, 0, &mut depths);
        Self { kernel, ranges: Ranges::of(kernel), definitions: Definitions::of(kernel), depths }
    }

    /// Whether `value` is known before the last loop of `nest` starts.
    pub fn is_invariant(&self, value: Value, nest: &[&Loop]) -> bool {
        self.depths[value] < nest.len()
    }

    /// The references to each memory that the last loop of `nest` writes, in program order. A memory has nothing if
    /// there are too many to compare, if any lies in a branch or in a loop over work-items in there, or if it is the channels.
    pub fn written(&self, nest: &[&'k Loop]) -> BTreeMap<Memory, Option<Vec<Reference<'k>>>> {
        nest.last().map_or_else(BTreeMap::new, |repeat| self.written_in(nest, &repeat.body))
    }

    /// As [`Self::written`], for a run of statements that stands in `nest`.
    pub fn written_in(&self, nest: &[&'k Loop], block: &'k [Stmt]) -> BTreeMap<Memory, Option<Vec<Reference<'k>>>> {
        let mut all = BTreeMap::new();
        self.collect(block, &mut nest.to_vec(), &mut Vec::new(), true, &mut all);
        let finish = |(memory, (references, is_plain)): (Memory, (Vec<Reference<'k>>, bool))| {
            let writes = references.iter().filter(|reference| reference.writes()).count();
            let is_known = is_plain && writes * references.len() <= MOST_PAIRS;
            (writes > 0).then(|| (memory, is_known.then_some(references)))
        };
        all.into_iter().filter_map(finish).collect()
    }

    fn collect(
        &self,
        block: &'k [Stmt],
        nest: &mut Vec<&'k Loop>,
        ruled_out: &mut Vec<Value>,
        is_plain: bool,
        all: &mut BTreeMap<Memory, (Vec<Reference<'k>>, bool)>,
    ) {
        let known_outside = ruled_out.len();
        for stmt in block {
            match &stmt.kind {
                &StmtKind::Check { ok, fault } if self.kernel.faults[fault].is_ruled_out() => {
                    ruled_out.extend((ruled_out.len() < MOST_RULED_OUT_CHECKS).then_some(ok));
                }
                StmtKind::Loop(repeat) => {
                    nest.push(repeat);
                    self.collect(&repeat.body, nest, ruled_out, is_plain && repeat.is_sequential(), all);
                    nest.pop();
                }
                kind if let Some(access) = kind.access() => {
                    let (references, are_plain) = all.entry(access.memory).or_insert((Vec::new(), true));
                    let (nest, ruled_out) = (nest.clone(), ruled_out.clone());
                    references.push(Reference { stmt, access, nest, ruled_out, known: OnceCell::new() });
                    *are_plain &= is_plain && !matches!(kind, StmtKind::Transfer(_));
                }
                kind => kind.blocks().for_each(|arm| self.collect(arm, nest, ruled_out, false, all)),
            }
        }
        ruled_out.truncate(known_outside);
    }

    fn known<'r>(&self, reference: &'r Reference<'k>) -> &'r (Polynomial, System) {
        reference.known.get_or_init(|| {
            let Access { index, guard, in_range, .. } = *reference.access;
            let conditions = [&reference.ruled_out[..], &[guard, in_range]].concat();
            let mut context = Context::new(self.kernel, &self.ranges, &self.definitions, &reference.nest, &conditions);
            (context.whole(index), context.finish())
        })
    }

    /// `first` and `second` in any iterations of one instance of the last loop of `nest`, which holds both.
    pub fn pair(&self, nest: &[&Loop], first: &Reference<'k>, second: &Reference<'k>) -> Pair<'_> {
        self.pair_within(nest.len() - 1, first, second)
    }

    /// `first` and `second` anywhere in one iteration of the `depth` outermost loops, which hold both.
    pub fn pair_within(&self, depth: usize, first: &Reference<'k>, second: &Reference<'k>) -> Pair<'_> {
        let size = |it: &Reference<'_>| match self.kernel.memories[it.access.memory].is_buffer() {
            true => i64::from(self.kernel.values.width(it.value()) / 8),
            false => 1,
        };
        let (index, system) = self.known(first);
        let (other_index, other) = self.known(second);
        let places = [(index.clone(), size(first)), (other_index.clone(), size(second))];
        let mut pair = Pair { nests: self, depth, system: system.clone(), places };
        pair.places[1].0 = pair.of_second(other_index);
        let [bounds, equations] =
            [&other.at_least_zero, &other.zero].map(|forms| Vec::from_iter(forms.iter().map(|it| pair.of_second(it))));
        pair.system.at_least_zero.extend(bounds);
        pair.system.zero.extend(equations);
        pair
    }

    /// `value` as a whole number, as far as the bounds of `nest` show.
    pub fn whole(&self, nest: &[&Loop], value: Value) -> Polynomial {
        Context::new(self.kernel, &self.ranges, &self.definitions, nest, &[]).whole(value)
    }
}

impl Pair<'_> {
    /// `form` where the second reference happens. As it stands, it is where the first one does.
    pub fn of_second(&self, form: &Polynomial) -> Polynomial {
        // After the kernel's values come the step counts of its counters, and then the second's copies of both.
        let count = self.nests.kernel.values.keys().len();
        let own = |&value: &Value| match self.nests.depths[Value::new(value.index() % count)] > self.depth {
            true => Value::new(value.index() + 2 * count),
            false => value,
        };
        let terms = form.terms().map(|(product, factor)| {
            let mut product: Vec<Value> = product.iter().map(own).collect();
            product.sort_unstable();
            (product, factor)
        });
        Polynomial::sum(terms, u64::BITS)
    }

    /// By how much the counter `index` is greater at the second reference than at the first.
    pub fn distance(&self, index: Value) -> Polynomial {
        self.distance_between(index, index)
    }

    /// By how much the counter `second` at the second reference is greater than the counter `first` at the first.
    pub fn distance_between(&self, first: Value, second: Value) -> Polynomial {
        self.of_second(&self.nests.whole(&[], second)).minus(&self.nests.whole(&[], first))
    }

    /// Only the cases in which `form` is at least `least`.
    pub fn with_at_least(mut self, form: &Polynomial, least: i64) -> Self {
        self.system.at_least_zero.push(form.minus(&Polynomial::constant(least, u64::BITS)));
        self
    }

    /// Only the cases in which `form` is at most `most`.
    pub fn with_at_most(mut self, form: &Polynomial, most: i64) -> Self {
        self.system.at_least_zero.push(Polynomial::constant(most, u64::BITS).minus(form));
        self
    }

    /// Only the cases in which `form` is zero.
    pub fn with_zero(mut self, form: Polynomial) -> Self {
        self.system.zero.push(form);
        self
    }

    pub fn may_meet(&self) -> bool {
        let [(first, size), (second, other_size)] = &self.places;
        if size == other_size {
            return self.system.may_be_zero(&first.minus(second));
        }
        let apart = Polynomial::constant(0, u64::BITS).plus(first, *size).plus(second, -other_size);
        self.clone().with_at_least(&apart, 1 - size).with_at_most(&apart, other_size - 1).system.may_hold()
    }

    /// Whether they may meet with the second in a later iteration of their loop, `repeat`.
    pub fn may_meet_later(mut self, repeat: &Loop) -> bool {
        for counter in repeat.counters.iter().rev() {
            let distance = self.distance(counter.index);
            if self.clone().with_at_least(&distance, 1).may_meet() {
                return true;
            }
            self.system.zero.push(distance);
        }
        repeat.counters.is_empty() && self.may_meet()
    }
}

#[cfg(test)]
mod tests;
