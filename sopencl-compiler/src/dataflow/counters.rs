//! Gives each counter of a loop the form that takes the least hardware, once it is known which indices are read.
//!
//! | counter | form | the region around the loop computes |
//! | --- | --- | --- |
//! | constant start and step | The count runs ahead, and is compared with the end itself. | whether there is one index |
//! | another start | Likewise from zero, and the body adds the start. | the length too |
//! | another step, or a ring that needs the index | The count is the index. | a limit two steps before the end |
//!
//! A ring parks what each instance needs for its later iterations. There an index and its limit are less than a start,
//! a length and a count.

use super::emit::Emitter;
use super::facts::Facts;
use super::{Count, Node};
use crate::analysis::Definitions;
use crate::ir::{self, Counter, Kernel, Operator, StmtKind, Value};
use std::collections::HashMap;

/// What stands for a counter while its loop is laid out.
pub(super) fn provisional(&Counter { index, start, end, step }: &Counter, no: Value) -> Count {
    Count { index, start, limit: end, step, is_single: no, counts_ahead: true }
}

/// A counter that runs from the index of an outer one to its next index, or to its end. It is never empty.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    /// The outer counter's step.
    pub width: u64,
    /// From the outer counter's index to its end.
    rest: Value,
    /// `rest` is more than `width`.
    is_full: Value,
}

pub(super) fn strips(kernel: &Kernel) -> HashMap<Value, Strip> {
    let definitions = Definitions::of(kernel);
    let strip = |counter: &Counter, outer: &Counter| {
        let [is_full, next, end] = definitions.operands(counter.end, Operator::Select)?;
        let [step, rest] = definitions.operands(is_full, Operator::Less)?;
        let width = kernel.values.as_constant(outer.step)?;
        let is_step = |value: Value| kernel.values.as_constant(value) == Some(width);
        let [a, b] = definitions.operands(next, Operator::Add)?;
        let is_next = a == outer.index && is_step(b) || b == outer.index && is_step(a);
        let is_rest = definitions.operands(rest, Operator::Sub) == Some([outer.end, outer.index]);
        let has_one_width = [rest, next].iter().all(|&it| kernel.values.width(it) == kernel.values.width(outer.index));
        (end == outer.end && is_step(step) && is_next && is_rest && has_one_width).then_some(Strip {
            width,
            rest,
            is_full,
        })
    };
    let mut counters: HashMap<Value, Counter> = HashMap::new();
    ir::walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Loop(repeat) = &stmt.kind {
            counters.extend(repeat.counters.iter().map(|&counter| (counter.index, counter)));
        }
    });
    let of_counter = |counter: &Counter| Some((counter.index, strip(counter, counters.get(&counter.start)?)?));
    counters.values().filter_map(of_counter).collect()
}

pub(super) struct Fitter<'a, 'k> {
    /// Its nodes are for the region around the loop.
    pub emit: Emitter<'a>,
    /// Nodes for the start of the loop's body.
    pub body: Vec<Node>,
    pub facts: &'a Facts<'k>,
    /// The loop's instances are parked between their iterations.
    pub is_ring: bool,
    /// A card tells a loop by its index, and may set its range.
    pub keeps_indices: bool,
}

impl Fitter<'_, '_> {
    pub fn fit(&mut self, counter: &Counter, is_read: bool) -> Count {
        let width = self.emit.flow.values.width(counter.index);
        // Passing the end by a step takes one more bit.
        let step = self.emit.constant(counter.step).filter(|&step| step == 1 || width < u64::BITS - 1);
        match (step, self.emit.constant(counter.start)) {
            _ if self.is_ring && is_read => self.with_limit(counter),
            (Some(step), Some(start)) => self.ahead(counter.index, start, counter.end, step),
            (Some(step), None) if !self.keeps_indices => self.offset(counter, step, is_read),
            _ => self.with_limit(counter),
        }
    }

    fn ahead(&mut self, index: Value, start: u64, end: Value, step: u64) -> Count {
        let emit = &mut self.emit;
        let width = emit.flow.values.width(index);
        let is_single = match start.checked_add(step).filter(|&second| second <= hdl_lib::mask(width)) {
            None => emit.flow.values.bit(true),
            Some(second) => {
                let second = emit.flow.values.constant(second, width);
                if step == 1 {
                    emit.apply(Operator::Equal, &[second, end], 1)
                } else {
                    let has_more = emit.apply(Operator::Less, &[second, end], 1);
                    emit.not(has_more)
                }
            }
        };
        let [start, step] = [start, step].map(|bits| emit.flow.values.constant(bits, width));
        Count { index, start, limit: end, step, is_single, counts_ahead: true }
    }

    /// Counts the distance from the start, in no more bits than that needs.
    fn offset(&mut self, counter: &Counter, step: u64, is_read: bool) -> Count {
        let longest = self.facts.longest(counter);
        let bits = hdl_lib::bits_for(longest.max(step)).min(self.emit.flow.values.width(counter.index));
        let emit = &mut self.emit;
        let mut cut = |value: Value| emit.apply(Operator::Bits { low: 0 }, &[value], bits);
        let length = match (self.facts.constant_distance(counter), self.facts.strips.get(&counter.index)) {
            (Some(length), _) => emit.flow.values.constant(length, bits),
            (_, Some(strip)) => {
                let rest = cut(strip.rest);
                let full = emit.flow.values.constant(strip.width, bits);
                emit.select(strip.is_full, full, rest)
            }
            _ => {
                let ends = [counter.end, counter.start].map(cut);
                emit.apply(Operator::Sub, &ends, bits)
            }
        };
        let offset = emit.flow.values.fresh(bits);
        if is_read {
            self.add_start(counter, offset, hdl_lib::bits_for(longest.saturating_sub(1)).max(1));
        }
        self.ahead(offset, 0, length, step)
    }

    /// Defines the index in the body, from an `offset` that stays within so many `bits`.
    fn add_start(&mut self, counter: &Counter, offset: Value, bits: u32) {
        let emit = &mut self.emit;
        let width = emit.flow.values.width(counter.index);
        let outside = emit.nodes.len();
        let mut field = |of: Value, low: u32, width: u32| {
            let field = emit.flow.values.fresh(width);
            emit.define(Operator::Bits { low: low as u8 }, vec![of], field);
            field
        };
        let is_aligned = self.facts.addresses.ranges.get(counter.start).known_zeros.trailing_ones() >= bits;
        let (operator, operands) = match is_aligned && bits < width {
            true => (Operator::Concat, vec![field(offset, 0, bits), field(counter.start, bits, width - bits)]),
            false => (Operator::Add, vec![counter.start, field(offset, 0, width)]),
        };
        emit.define(operator, operands, counter.index);
        self.body.extend(emit.nodes.drain(outside..));
    }

    fn with_limit(&mut self, &Counter { index, start, end, step }: &Counter) -> Count {
        let emit = &mut self.emit;
        let width = emit.flow.values.width(index);
        if emit.constant(step) == Some(1) {
            // The sequencer then compares for equality, so a limit that wraps does no harm.
            let two = emit.flow.values.constant(2, width);
            let second = emit.apply(Operator::Add, &[start, step], width);
            let limit = emit.apply(Operator::Sub, &[end, two], width);
            let is_single = emit.apply(Operator::Equal, &[second, end], 1);
            return Count { index, start, limit, step, is_single, counts_ahead: false };
        }
        let step_back = |emit: &mut Emitter<'_>, from: Value| {
            let fits = emit.apply(Operator::Less, &[step, from], 1);
            let zero = emit.flow.values.constant(0, width);
            let back = emit.apply(Operator::Sub, &[from, step], width);
            emit.select(fits, back, zero)
        };
        let last = step_back(emit, end);
        let has_more = emit.apply(Operator::Less, &[start, last], 1);
        Count { index, start, limit: step_back(emit, last), step, is_single: emit.not(has_more), counts_ahead: false }
    }
}
