//! Computes the descriptors of a loop's walks, in the region around the loop.
//!
//! What is the same for the whole launch goes to the launch region, as for any other computation.

use super::Finder;
use super::candidate::{Candidate, Length};
use super::group::{Group, Member};
use crate::analysis::Polynomial;
use crate::config::tuning::walks::MOST_SHIFTS;
use crate::dataflow::emit::Emitter;
use crate::dataflow::facts::Facts;
use crate::dataflow::{Dataflow, Header, Node, NodeKind, Walk, producers};
use crate::ir::{Loop, Operator, Value};
use hdl_lib::memory::walk::WalkShape;
use std::collections::{HashMap, HashSet};

pub(in crate::dataflow) struct Descriptors<'a, 'k> {
    /// Its nodes are for the region around the loop.
    pub emit: Emitter<'a>,
    facts: &'a Facts<'k>,
    nest: &'a [&'k Loop],
    /// The computations of the loop itself, by their results.
    inner: HashMap<Value, (Operator, Vec<Value>)>,
    /// The values that may change within an instance.
    varying: HashSet<Value>,
    live: Value,
}

impl<'a, 'k> Descriptors<'a, 'k> {
    /// `nodes` are those of the last loop of `nest`.
    pub fn new(emit: Emitter<'a>, facts: &'a Facts<'k>, nest: &'a [&'k Loop], head: &Header, nodes: &[Node]) -> Self {
        let mut varying: HashSet<Value> = head.definitions().collect();
        for node in nodes {
            if !matches!(node.kind, NodeKind::Apply(_)) || node.uses().any(|value| varying.contains(&value)) {
                varying.extend(node.definitions());
            }
        }
        let computation = |(value, at): (Value, usize)| match nodes[at].kind {
            NodeKind::Apply(operator) => Some((value, (operator, nodes[at].inputs.clone()))),
            _ => None,
        };
        Self {
            emit,
            facts,
            nest,
            inner: producers(nodes).into_iter().filter_map(computation).collect(),
            varying,
            live: head.live,
        }
    }

    pub fn flow(&self) -> &Dataflow {
        self.emit.flow
    }

    pub(super) fn describe(&mut self, group: &Group, mut shape: WalkShape) -> Walk {
        let first @ &Candidate { length, .. } = group.first();
        let bits = first.start.bits;
        let zero = Polynomial::constant(0, bits);
        let pitch = first.pitch.as_ref().filter(|_| shape.rows() > 1).unwrap_or(&zero);
        let (top, left) = group.corner();
        let start = first.start.plus(pitch, top).plus(&Polynomial::constant(left, bits), 1);
        let pattern = &self.emit.flow.patterns[first.access.pattern];
        let start = self.facts.addresses.patterns.factored(&start, pattern, self.nest);
        let enable = group.common_enable().filter(|enable| !self.varying.contains(enable));
        // Every element that is enabled lies in the buffer. Here those are the ends of all windows.
        shape.is_inside = enable.is_some() && length.step.is_power_of_two() && shape.is_rectangle();
        let reaching = |member: &Member| Finder::index_bits(member.load.access, bits);
        let width = if shape.is_inside { group.members.iter().map(reaching).fold(0, u32::max) } else { bits };
        let span = self.span(&shape, length);
        shape.has_one_span = self.emit.is_fixed(span);
        Walk {
            is_wanted: enable.map_or(self.live, |enable| self.outside(enable)),
            memory: first.access.memory,
            start: self.low_bits(&start, width),
            span,
            strides: first.strides.iter().map(|stride| self.low_bits(stride, width)).collect(),
            pitch: self.low_bits(pitch, width),
            is_fresh: group.follows_stores() || !length.is_fixed,
            shape,
        }
    }

    pub(super) fn is_varying(&self, value: Value) -> bool {
        self.varying.contains(&value)
    }

    pub(super) fn low_bits(&mut self, form: &Polynomial, width: u32) -> Value {
        let value = self.polynomial(form);
        self.resize(value, width)
    }

    /// From a run's first position to its last, or less than a step further.
    fn span(&mut self, shape: &WalkShape, length: Length) -> Value {
        let counter = &self.nest.last().expect("a walk is in a loop").counters[0];
        let last = match self.facts.distance(counter) {
            Some(distance) => self.polynomial(&distance.minus(&Polynomial::constant(1, distance.bits))),
            None => {
                let width = self.emit.flow.values.width(counter.start);
                let start = self.emit.apply(Operator::Not, &[counter.start], width);
                self.add(counter.end, start)
            }
        };
        // Cutting it to whole steps is mere wiring if the step is a power of two.
        let low = if length.step.is_power_of_two() { length.step.ilog2() } else { 0 };
        let steps = self.emit.apply(
            Operator::Bits { low: low as u8 },
            &[last],
            hdl_lib::bits_for(length.longest >> low).max(1),
        );
        let step = (shape.step.unsigned_abs() / length.step) << low;
        self.times(steps, step, hdl_lib::bits_for(shape.longest_span).max(1))
    }

    fn polynomial(&mut self, form: &Polynomial) -> Value {
        let mut sum = self.emit.flow.values.constant(0, form.bits);
        // What is fixed comes first, so that the launch region sums it.
        let mut terms: Vec<(&[Value], i64)> = form.terms().collect();
        terms.sort_by_key(|(product, _)| !product.iter().all(|&value| self.emit.is_fixed(value)));
        for (product, coefficient) in terms {
            let mut factors: Vec<Value> = product.iter().map(|&value| self.outside(value)).collect();
            factors.sort_by_key(|&factor| !self.emit.is_fixed(factor));
            let product = factors.into_iter().reduce(|a, b| self.emit.apply(Operator::Mul, &[a, b], form.bits));
            let product = product.unwrap_or_else(|| self.emit.flow.values.constant(1, 1));
            let term = self.times(product, coefficient.unsigned_abs(), form.bits);
            sum = if coefficient < 0 {
                self.emit.apply(Operator::Sub, &[sum, term], form.bits)
            } else {
                self.add(sum, term)
            };
        }
        sum
    }

    /// `value` as the enclosing region has it. The loop may compute an invariant itself, if that is mere wiring.
    fn outside(&mut self, value: Value) -> Value {
        let Some((operator, inputs)) = self.inner.get(&value).cloned() else { return value };
        let inputs: Vec<Value> = inputs.into_iter().map(|input| self.outside(input)).collect();
        self.emit.apply(operator, &inputs, self.emit.flow.values.width(value))
    }

    fn times(&mut self, value: Value, factor: u64, width: u32) -> Value {
        if factor.count_ones() > MOST_SHIFTS {
            let factor = self.emit.flow.values.constant(factor, width);
            return self.emit.apply(Operator::Mul, &[value, factor], width);
        }
        let zero = self.emit.flow.values.constant(0, width);
        (0..width).filter(|bit| factor >> bit & 1 == 1).fold(zero, |sum, bit| {
            let kept = self.resize(value, width - bit);
            let zeros = self.emit.flow.values.constant(0, bit);
            let shifted = if bit == 0 { kept } else { self.emit.apply(Operator::Concat, &[zeros, kept], width) };
            self.add(sum, shifted)
        })
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        match (self.emit.constant(a), self.emit.constant(b)) {
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.emit.apply(Operator::Add, &[a, b], self.emit.flow.values.width(a)),
        }
    }

    pub(super) fn resize(&mut self, value: Value, width: u32) -> Value {
        match self.emit.flow.values.width(value) == width {
            true => value,
            false => self.emit.apply(Operator::Bits { low: 0 }, &[value], width),
        }
    }
}
