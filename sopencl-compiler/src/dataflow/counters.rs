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
use crate::ir::{Counter, Operator, Value};

/// What stands for a counter while its loop is laid out.
pub(super) fn provisional(&Counter { index, start, end, step }: &Counter, no: Value) -> Count {
    Count { index, start, limit: end, step, is_single: no, counts_ahead: true }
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
        let width = self.emit.flow.values.width(counter.index);
        let bits = hdl_lib::bits_for(self.facts.longest(counter).max(step)).min(width);
        let length = match self.facts.constant_distance(counter) {
            Some(length) => self.emit.flow.values.constant(length, bits),
            None => {
                let ends =
                    [counter.end, counter.start].map(|end| self.emit.apply(Operator::Bits { low: 0 }, &[end], bits));
                self.emit.apply(Operator::Sub, &ends, bits)
            }
        };
        let offset = self.emit.flow.values.fresh(bits);
        if is_read {
            let widened = self.emit.flow.values.fresh(width);
            let outside = self.emit.nodes.len();
            self.emit.define(Operator::Bits { low: 0 }, vec![offset], widened);
            self.emit.define(Operator::Add, vec![counter.start, widened], counter.index);
            self.body.extend(self.emit.nodes.drain(outside..));
        }
        self.ahead(offset, 0, length, step)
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
