//! Replaces products of a loop's counters by running sums, which its sequencer keeps beside them.
//!
//! ```text
//! loop (k in first..end)          loop (k in first..end) (sum from 0 by n)
//!   i = mul k, n            =>      i = add sum, first * n
//! ```
//!
//! A product is multiplied out into a polynomial. If that is linear in the counters, it is its value in the first
//! iteration plus, for each counter, a sum that grows by a fixed step and restarts with that counter. Both sides wrap
//! alike, so the bits are the same.
//!
//! The region around the loop computes the first value and the steps. It may need products for them, such as
//! `first * n`, so a product is replaced only if those become running sums in turn, or run once a launch.
//!
//! This comes after all that looks at indices, which therefore still sees the products.

use super::emit::Emitter;
use super::facts::Facts;
use super::timing::{Timings, spec};
use super::{Header, Issue, Node, NodeKind, RunningSum, graph};
use crate::analysis::{Polynomial, WORD_BITS};
use crate::ir::{Loop, Operator, Value};
use cranelift_entity::EntityRef;
use std::collections::{HashMap, HashSet};

pub(super) struct Reducer<'a, 'k> {
    /// Its nodes are for the region around the loop.
    pub emit: Emitter<'a>,
    pub facts: &'a Facts<'k>,
    pub timings: &'a Timings,
    /// The loops around this one, the outermost first.
    pub outer: &'a [&'k Loop],
    pub repeat: &'k Loop,
    /// A card may set the range of an outermost loop, which its sums would not follow.
    pub is_on_card: bool,
}

/// A product as its value in the first iteration, and what each counter's step adds.
struct Linear {
    start: Polynomial,
    steps: Vec<Polynomial>,
}

/// What is known of the loop's body.
struct Body<'n> {
    /// The values that it defines.
    varying: HashSet<Value>,
    readers: HashMap<Value, Vec<&'n Node>>,
    is_ring: bool,
}

impl Reducer<'_, '_> {
    /// Gives the loop's `nodes` without those products, and adds their sums to its `head`.
    pub fn reduce(&mut self, head: &mut Header, nodes: &[Node]) -> Vec<Node> {
        let mut body = Body {
            varying: head.definitions().chain(nodes.iter().flat_map(Node::definitions)).collect(),
            readers: HashMap::new(),
            is_ring: matches!(head.issue, Issue::Interleaved | Issue::Stepwise),
        };
        for node in nodes {
            node.uses().for_each(|value| body.readers.entry(value).or_default().push(node));
        }
        let mut totals: HashMap<Value, Value> = HashMap::new();
        let mut reduced = Vec::new();
        for node in nodes {
            if let Some(mut linear) = self.linear(&body, node) {
                log::debug!("{}: this product becomes a running sum", node.site);
                let product = node.outputs[0];
                let result = self.absorb(&body, product, &mut linear).unwrap_or(product);
                totals.insert(result, self.total(&body, product, &linear, head, &mut reduced));
            }
            reduced.push(match node.outputs.first().and_then(|result| totals.get(result)) {
                Some(&total) => {
                    Node { kind: NodeKind::Apply(Operator::Bits { low: 0 }), inputs: vec![total], ..node.clone() }
                }
                None => node.clone(),
            });
        }
        graph::prune(&mut reduced);
        reduced
    }

    fn width(&self, value: Value) -> u32 {
        self.emit.flow.values.width(value)
    }

    /// `value` modulo two to the `bits`. What is fixed for the launch, or was made after the analyses, stays whole.
    fn form(&self, value: Value, bits: u32) -> Polynomial {
        let patterns = &self.facts.addresses.patterns;
        match self.emit.constant(value) {
            Some(constant) => Polynomial::constant(constant as i64, bits),
            None if self.emit.is_fixed(value) || value.index() >= self.facts.kernel.values.keys().len() => {
                Polynomial::value(value, bits)
            }
            None if bits == WORD_BITS => patterns.low_word(value),
            None => patterns.exact(value),
        }
    }

    /// Nothing unless `node` is a product that takes a multiplier, and need not.
    fn linear(&self, body: &Body<'_>, node: &Node) -> Option<Linear> {
        // The sums of a ring can follow only one counter.
        let can_follow = !(self.is_on_card && self.outer.is_empty() || body.is_ring && self.repeat.counters.len() > 1);
        if node.kind != NodeKind::Apply(Operator::Mul) || !can_follow {
            return None;
        }
        let bits = if self.width(node.outputs[0]) <= WORD_BITS { WORD_BITS } else { u64::BITS };
        let mut start = self.form(node.inputs[0], bits).times(&self.form(node.inputs[1], bits));
        let mut steps = Vec::new();
        for counter in &self.repeat.counters {
            let (coefficient, rest) = start.split(counter.index)?;
            steps.push(coefficient.times(&self.form(counter.step, bits)));
            start = rest.plus(&coefficient.times(&self.form(counter.start, bits)), 1);
        }
        let is_known = |form: &Polynomial| body.is_outside(form) && self.needs_no_multiplier(form, self.outer);
        let takes_dsps = || self.timings.unit(&spec(&self.emit.flow.values, Operator::Mul, node)).area().dsps > 0;
        (steps.iter().chain([&start]).all(is_known) && takes_dsps()).then_some(Linear { start, steps })
    }

    /// Whether each product in `form` is fixed for the launch, or can be a running sum of one of `loops`.
    fn needs_no_multiplier(&self, form: &Polynomial, loops: &[&Loop]) -> bool {
        let is_free = |product: &[Value]| {
            let varying: Vec<Value> = product.iter().copied().filter(|&value| !self.emit.is_fixed(value)).collect();
            let &[index] = &varying[..] else { return varying.is_empty() };
            let mut counters = (0..loops.len())
                .skip(self.is_on_card.into())
                .flat_map(|depth| loops[depth].counters.iter().map(move |counter| (depth, counter)));
            counters.find(|(_, counter)| counter.index == index).is_some_and(|(depth, counter)| {
                // Any fixed factor stands for all of them.
                let factor = product.iter().find(|&&value| value != index).expect("a product has two factors");
                let times = |bound| self.form(bound, form.bits).times(&Polynomial::value(*factor, form.bits));
                [counter.start, counter.step]
                    .into_iter()
                    .all(|it| self.needs_no_multiplier(&times(it), &loops[..depth]))
            })
        };
        form.is_small() && form.products().all(is_free)
    }

    /// A ring parks each value of an instance. So where the product only gets such a value added, the sum starts from
    /// that and is parked in its place. Gives the result of that addition.
    fn absorb(&self, body: &Body<'_>, product: Value, linear: &mut Linear) -> Option<Value> {
        let [reader] = body.readers.get(&product)?[..] else { return None };
        let &offset = reader.inputs.iter().find(|&input| !body.varying.contains(input))?;
        (body.is_ring && reader.kind == NodeKind::Apply(Operator::Add)).then(|| {
            let bits = linear.start.bits;
            let whole = self.emit.constant(offset).map(|constant| Polynomial::constant(constant as i64, bits));
            linear.start = linear.start.plus(&whole.unwrap_or_else(|| Polynomial::value(offset, bits)), 1);
            reader.outputs[0]
        })
    }

    /// Adds the nodes that sum up the parts of `linear` to `nodes`, and gives their result.
    fn total(
        &mut self,
        body: &Body<'_>,
        product: Value,
        linear: &Linear,
        head: &mut Header,
        nodes: &mut Vec<Node>,
    ) -> Value {
        let width = self.width(product);
        let mut start = self.compute(&linear.start, width);
        let moving: Vec<usize> = (0..linear.steps.len()).filter(|&at| !linear.steps[at].is_zero()).collect();
        let mut parts = Vec::new();
        for &counter in &moving {
            let step = self.compute(&linear.steps[counter], width);
            let mut from = self.emit.flow.values.constant(0, 1);
            if body.is_ring {
                std::mem::swap(&mut from, &mut start);
            }
            let starts_at_zero = self.emit.constant(from) == Some(0);
            let enough = self.width(step) + self.width(self.repeat.counters[counter].index);
            let saturates = linear.start.is_zero()
                && moving.len() == 1
                && self.width(step) <= WORD_BITS
                && (WORD_BITS + 2..=width).contains(&enough)
                && self.only_tests_upper_bits(body, product);
            let bits = match (saturates, starts_at_zero) {
                (true, _) => WORD_BITS + 1,
                (false, true) => width.min(enough),
                (false, false) => width,
            };
            let (start, step) = (self.resize(from, bits), self.resize(step, bits));
            let is_same = |sum: &&RunningSum| {
                (sum.counter, sum.start, sum.step, sum.saturates) == (counter, start, step, saturates)
            };
            let known = head.sums.iter().find(is_same).map(|sum| sum.value);
            let value = known.unwrap_or_else(|| self.emit.flow.values.fresh(bits));
            head.sums.extend(known.is_none().then_some(RunningSum { value, counter, start, step, saturates }));
            parts.push(value);
        }
        let start = self.resize(start, width);
        let outside = self.emit.nodes.len();
        let total = parts.into_iter().fold(start, |total, part| self.add(total, part, width));
        nodes.extend(self.emit.nodes.drain(outside..));
        total
    }

    /// Whether, of the bits of `product` above a word, it only matters if any is set.
    fn only_tests_upper_bits(&self, body: &Body<'_>, product: Value) -> bool {
        let readers = |value: Value| body.readers.get(&value).into_iter().flatten();
        let tests_for_zero = |node: &&Node| {
            node.kind == NodeKind::Apply(Operator::Equal) && self.emit.constant(node.inputs[1]) == Some(0)
        };
        readers(product).all(|reader| {
            let NodeKind::Apply(Operator::Bits { low }) = reader.kind else { return false };
            let end = u32::from(low) + self.width(reader.outputs[0]);
            end <= WORD_BITS
                || u32::from(low) == WORD_BITS
                    && end >= self.width(product)
                    && readers(reader.outputs[0]).all(tests_for_zero)
        })
    }

    /// `form` modulo two to the `width`, in no more bits than it needs.
    fn compute(&mut self, form: &Polynomial, width: u32) -> Value {
        let mut terms: Vec<(&[Value], i64)> = form.terms().collect();
        // What is fixed comes first, so that the launch region works it out.
        terms.sort_by_key(|(product, _)| !product.iter().all(|&value| self.emit.is_fixed(value)));
        let mut sum = self.emit.flow.values.constant(0, 1);
        for (product, coefficient) in terms {
            let mut factors = product.to_vec();
            factors.sort_by_key(|&factor| !self.emit.is_fixed(factor));
            let magnitude = coefficient.unsigned_abs();
            let magnitude = self.emit.flow.values.constant(magnitude, hdl_lib::bits_for(magnitude).min(width));
            let term = factors.into_iter().fold(magnitude, |term, factor| self.times(term, factor, width));
            sum = if coefficient < 0 {
                let operands = [self.resize(sum, width), self.resize(term, width)];
                self.emit.apply(Operator::Sub, &operands, width)
            } else if self.emit.constant(sum) == Some(0) {
                term
            } else {
                self.add(sum, term, width.min(self.width(sum).max(self.width(term)) + 1))
            };
        }
        sum
    }

    fn times(&mut self, term: Value, factor: Value, width: u32) -> Value {
        match self.emit.constant(term) {
            Some(0) => term,
            Some(constant) if constant.is_power_of_two() => {
                let shift = constant.ilog2();
                let kept = self.resize(factor, self.width(factor).min(width - shift));
                let zeros = self.emit.flow.values.constant(0, shift);
                if shift == 0 {
                    kept
                } else {
                    self.emit.apply(Operator::Concat, &[zeros, kept], shift + self.width(kept))
                }
            }
            _ => self.emit.apply(Operator::Mul, &[factor, term], width.min(self.width(term) + self.width(factor))),
        }
    }

    fn add(&mut self, a: Value, b: Value, width: u32) -> Value {
        let operands = [self.resize(a, width), self.resize(b, width)];
        if self.emit.constant(a) == Some(0) { operands[1] } else { self.emit.apply(Operator::Add, &operands, width) }
    }

    fn resize(&mut self, value: Value, width: u32) -> Value {
        if self.width(value) == width { value } else { self.emit.apply(Operator::Bits { low: 0 }, &[value], width) }
    }
}

impl Body<'_> {
    fn is_outside(&self, form: &Polynomial) -> bool {
        !form.values().any(|value| self.varying.contains(&value))
    }
}
