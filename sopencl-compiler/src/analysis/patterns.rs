//! Access patterns: how an index moves through a whole nest of loops.
//!
//! A *dimension* is one way in which a nest repeats: each counter of each loop, or a loop with no counter. A
//! [`Pattern`] gives an index as its start plus a stride for each step along each dimension. Starts and strides are
//! [`Polynomial`]s, so they may hold values that only a launch knows.
//!
//! ```text
//! items (row in 0..m)                   along k:    stride 1, from row × n
//!   loop (k in 0..n)                    along row:  stride n, from 0
//!     load a[row * n + k]
//! ```
//!
//! The *induction variables* of a dimension are its counter, and the carried values that grow by a constant. The
//! invariant is that a stride is given only where the index is linear in those, and nothing else in it can change along
//! the dimension. For that, each value has the set of dimensions along which it may change. A computation has those of
//! its operands. Whatever is loaded, carried or merged has all that lie around it.
//!
//! A stride along an outer dimension compares the first iterations of the dimensions inside it. All of this holds
//! modulo the power of two that [`Forms`] explains, which is exact for an access that is in range.

use super::forms::{Forms, WORD_BITS};
use super::{Polynomial, Ranges};
use crate::ir::{Kernel, Loop, Memory, Stmt, StmtKind, Value};
use cranelift_entity::SecondaryMap;
use hdl_lib::mask;

/// How an index moves along each dimension around it, the fastest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub index: Polynomial,
    /// Nothing for a dimension along which it has no stride.
    pub motions: Vec<Option<Motion>>,
    /// The products that were multiplied out in `index`, each with its factor.
    products: Vec<(Value, i64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Motion {
    /// What one step along the dimension adds to the index.
    pub stride: Polynomial,
    /// The index at the first step of this dimension, and of each faster one that has a stride.
    pub start: Polynomial,
}

/// A set of dimensions, with a bit for each by its depth. The deepest ones share the last bit.
type Dimensions = u64;

pub struct Patterns<'k> {
    kernel: &'k Kernel,
    forms: Forms<'k>,
    changes_along: SecondaryMap<Value, Dimensions>,
}

/// A value that goes from `start` by `step` along a dimension.
struct Induction {
    value: Value,
    start: Polynomial,
    step: Polynomial,
}

fn dimension(depth: usize) -> Dimensions {
    1 << depth.min(Dimensions::BITS as usize - 1)
}

/// Those above `depth`.
fn dimensions(depth: usize) -> Dimensions {
    mask(depth.min(Dimensions::BITS as usize) as u32)
}

fn rank(repeat: &Loop) -> usize {
    repeat.counters.len().max(1)
}

impl<'k> Patterns<'k> {
    pub fn of(kernel: &'k Kernel, ranges: &Ranges) -> Self {
        let mut patterns = Self { kernel, forms: Forms::of(kernel, ranges), changes_along: SecondaryMap::new() };
        patterns.block(&kernel.body, 0);
        patterns
    }

    fn block(&mut self, block: &[Stmt], depth: usize) {
        for stmt in block {
            stmt.kind.for_each_result(|&result| self.changes_along[result] = dimensions(depth));
            match &stmt.kind {
                StmtKind::Let { result, expr } => {
                    let operands = expr.operands().iter().map(|&operand| self.changes_along[operand]);
                    self.changes_along[*result] = operands.fold(0, |all, some| all | some);
                }
                StmtKind::If(branch) => {
                    self.block(&branch.then_block, depth);
                    self.block(&branch.else_block, depth);
                }
                StmtKind::Loop(repeat) => {
                    for (depth, counter) in (depth..).zip(repeat.counters.iter().rev()) {
                        let outer = self.changes_along[counter.start] | self.changes_along[counter.step];
                        self.changes_along[counter.index] = outer | dimension(depth);
                    }
                    let depth = depth + rank(repeat);
                    repeat.currents().for_each(|current| self.changes_along[current] = dimensions(depth));
                    self.block(&repeat.body, depth);
                }
                _ => {}
            }
        }
    }

    /// `value` modulo 2⁶⁴.
    pub fn exact(&self, value: Value) -> Polynomial {
        self.forms.exact.get(value)
    }

    /// `value` modulo 2³².
    pub fn low_word(&self, value: Value) -> Polynomial {
        self.forms.low_words.get(value)
    }

    /// `value` with the kernel's own products left whole: modulo 2³² if that is its width, and otherwise modulo 2⁶⁴.
    pub fn linear(&self, value: Value) -> Polynomial {
        let is_word = self.kernel.values.width(value) == WORD_BITS;
        if is_word { self.forms.low_words.linear(value) } else { self.forms.exact.linear(value) }
    }

    /// An `index` that counts words of `word_bits` in `memory`. Accesses in range with equal forms are to one word.
    pub fn index(&self, memory: Memory, index: Value, word_bits: u32) -> Polynomial {
        self.forms.expand(&self.forms.index(memory, index, word_bits))
    }

    /// A polynomial equal to `start`, which is near that of `pattern`. It has the kernel's own products where they are
    /// known before the innermost loop of `nest`, so that computing it takes no second multiplier.
    pub fn factored(&self, start: &Polynomial, pattern: &Pattern, nest: &[&Loop]) -> Polynomial {
        let known = pattern.products.iter().filter(|&&(term, _)| self.is_invariant(term, nest));
        known.fold(start.clone(), |sum, &(term, factor)| {
            let Some(product) = self.forms.multiplied_out(term, factor as u64, sum.bits) else { return sum };
            sum.plus(product, factor.wrapping_neg()).plus(&Polynomial::value(term, sum.bits), factor)
        })
    }

    /// The pattern of an `index` that counts words of `word_bits` in `memory`. `nest` has all the loops around the
    /// access, the outermost first.
    pub fn pattern(&self, nest: &[&Loop], memory: Memory, index: Value, word_bits: u32) -> Pattern {
        let affine = self.forms.index(memory, index, word_bits);
        let products =
            affine.terms.iter().filter(|&&(term, it)| self.forms.multiplied_out(term, it, affine.bits).is_some());
        let products = products.map(|&(term, factor)| (term, factor as i64)).collect();
        let index = self.forms.expand(&affine);
        let mut depth: usize = nest.iter().map(|repeat| rank(repeat)).sum();
        let mut form = index.clone();
        let mut motions = Vec::new();
        for (repeat, position) in nest.iter().rev().flat_map(|repeat| (0..rank(repeat)).map(move |at| (repeat, at))) {
            depth -= 1;
            let motion = self.motion(&form, &self.inductions(repeat, position, &form), dimension(depth));
            form = motion.as_ref().map_or(form, |motion| motion.start.clone());
            motions.push(motion);
        }
        Pattern { index, motions, products }
    }

    /// What one step along the fastest dimension of `nest` adds to `form`, if that is a constant. Outside loops it is zero.
    pub fn constant_stride(&self, form: &Polynomial, nest: &[&Loop]) -> Option<i64> {
        let Some(repeat) = nest.last() else { return Some(0) };
        let depth = nest.iter().map(|repeat| rank(repeat)).sum::<usize>() - 1;
        self.stride(form, &self.inductions(repeat, 0, form), dimension(depth))?.as_constant()
    }

    /// Whether `value` holds still through each instance of the innermost loop of `nest`, and can be computed before it.
    pub fn is_invariant(&self, value: Value, nest: &[&Loop]) -> bool {
        let outer: usize = nest.iter().rev().skip(1).map(|repeat| rank(repeat)).sum();
        outer < Dimensions::BITS as usize && self.changes_along[value] & !dimensions(outer) == 0
    }

    /// Whether `value` holds still for the whole launch.
    pub fn is_fixed(&self, value: Value) -> bool {
        self.changes_along[value] == 0
    }

    fn stride(&self, form: &Polynomial, inductions: &[Induction], along: Dimensions) -> Option<Polynomial> {
        let is_still = |form: &Polynomial| form.values().all(|value| self.changes_along[value] & along == 0);
        let mut stride = Polynomial::constant(0, form.bits);
        let mut rest = form.clone();
        for induction in inductions {
            let coefficient;
            (coefficient, rest) = rest.split(induction.value).filter(|(coefficient, _)| is_still(coefficient))?;
            stride = stride.plus(&coefficient.times(&induction.step), 1);
        }
        (is_still(&rest) && is_still(&stride)).then_some(stride)
    }

    fn motion(&self, form: &Polynomial, inductions: &[Induction], along: Dimensions) -> Option<Motion> {
        let stride = self.stride(form, inductions, along)?;
        let at_start = |form: Polynomial, induction: &Induction| {
            let (coefficient, rest) = form.split(induction.value)?;
            Some(rest.plus(&coefficient.times(&induction.start), 1)).filter(Polynomial::is_small)
        };
        Some(Motion { stride, start: inductions.iter().try_fold(form.clone(), at_start)? })
    }

    /// Those induction variables of the counter at `position` in `repeat` that `form` holds.
    fn inductions(&self, repeat: &Loop, position: usize, form: &Polynomial) -> Vec<Induction> {
        let bits = form.bits;
        let of = |value: Value| match self.kernel.values.as_constant(value) {
            Some(constant) => Polynomial::constant(constant as i64, bits),
            None if bits == WORD_BITS => self.low_word(value),
            None => Polynomial::value(value, bits),
        };
        let is_held = |value: Value| form.values().any(|held| held == value);
        let counter = repeat.counters.get(position).filter(|counter| is_held(counter.index));
        let counted = counter.map(|it| Induction { value: it.index, start: of(it.start), step: of(it.step) });
        // With several counters, a carried value does not start again when the fastest does.
        let can_grow = bits == WORD_BITS && rank(repeat) == 1;
        let carried = repeat.carried.iter().filter(|it| can_grow && is_held(it.current)).filter_map(|it| {
            let step = self.low_word(it.next).minus(&of(it.current));
            step.as_constant().map(|_| Induction { value: it.current, start: of(it.init), step })
        });
        counted.into_iter().chain(carried).collect()
    }
}

impl Pattern {
    /// The stride along the dimension at `position`, if there is one and it is a constant.
    pub fn constant_stride(&self, position: usize) -> Option<i64> {
        self.motions.get(position)?.as_ref()?.stride.as_constant()
    }
}

#[cfg(test)]
mod tests;
