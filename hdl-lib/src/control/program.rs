//! Integer code on the control registers, and when each of its values is known.
//!
//! The code runs one bit a cycle, from the lowest bit up, in a few *passes*. Every register is read out again in each
//! pass, and every operator has a circuit of its own, so a sum of sums takes one pass like a single sum. A value takes
//! one of two forms:
//!
//! - As a *stream*, its bit `i` is on one wire in cycle `skew + i` of a pass, and zeros follow its last bit.
//! - *Held*, all its bits are in flip-flops. It is so from the pass after the one in which it first streams.
//!
//! A further pass is needed only where an operator must have an operand held: the condition of a select, and one factor
//! of a product. The result of a comparison, too, is known only when its pass is over.

use super::file::{FIRST_SKEW, LAST_SKEW};
use crate::arith::Operator;
use crate::tuning::control::{LONGEST_PASS, MOST_PASSES};
use crate::{bits_for, mask};
use cranelift_entity::{PrimaryMap, entity_impl};
use std::collections::HashMap;

/// A value of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);
entity_impl!(Term);

#[derive(Clone, Default)]
pub struct Program {
    pub(super) terms: PrimaryMap<Term, TermData>,
    known: HashMap<(Source, u32), Term>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Constant(u64),
    /// By its byte offset.
    Register(u32),
    /// Of a product, the first operand is the one that is held.
    Apply(Operator, Vec<Term>),
}

#[derive(Clone)]
pub(super) struct TermData {
    pub source: Source,
    pub width: u32,
    /// How many of its low bits can be set.
    pub bits: u32,
    /// It would have more bits than its width, which must be cut off.
    pub wraps: bool,
    /// The first pass in which its operands are right, and the cycle in which it takes their lowest bits.
    pub pass: u32,
    pub start: u32,
    /// The cycle of the lowest bit of its stream. A constant or a comparison has none, as it can stream at any time.
    pub skew: u32,
    /// The first pass throughout which it can be held.
    pub held: u32,
}

impl TermData {
    pub fn is_comparison(&self) -> bool {
        matches!(self.source, Source::Apply(Operator::Less | Operator::Equal, _))
    }

    /// The first pass in which it can stream.
    fn streams(&self) -> u32 {
        self.pass + u32::from(self.is_comparison())
    }
}

impl Program {
    pub fn constant(&mut self, bits: u64, width: u32) -> Term {
        self.add(Source::Constant(bits & mask(width)), width)
    }

    /// The `width` bits from the byte at `offset` on, which may lie in several registers.
    pub fn read(&mut self, offset: u32, width: u32) -> Term {
        let register = self.add(Source::Register(offset / 4 * 4), 32);
        let low = offset % 4 * 8;
        let first = self.add(Source::Apply(Operator::Bits { low: low as u8 }, vec![register]), width.min(32 - low));
        if low + width <= 32 {
            return first;
        }
        let rest = self.read(offset / 4 * 4 + 4, low + width - 32);
        self.apply(Operator::Concat, &[first, rest], width)
    }

    /// Whether [`Self::apply`] takes `operator`.
    pub fn has(operator: Operator) -> bool {
        use Operator::{Add, And, Equal, Less, LessSigned, Mul, MulSigned, Not, Or, Select, Sub, Xor};
        let is_arithmetic = matches!(operator, Add | Sub | Mul | MulSigned | Equal | Less | LessSigned);
        is_arithmetic || matches!(operator, Not | And | Or | Xor | Select) || operator.is_wiring()
    }

    pub fn apply(&mut self, operator: Operator, operands: &[Term], width: u32) -> Term {
        match (operator, operands) {
            (Operator::Mul, &[a, b]) => self.product(a, b, width),
            (Operator::MulSigned, &[a, b]) => {
                let [a, b] = [a, b].map(|factor| match self.terms[factor].width < width {
                    true => self.apply(Operator::SignExtend, &[factor], width),
                    false => factor,
                });
                self.product(a, b, width)
            }
            (Operator::LessSigned, &[a, b]) => {
                let bits = self.terms[a].width;
                let sign = self.constant(1 << (bits - 1), bits);
                let biased = [a, b].map(|side| self.apply(Operator::Xor, &[side, sign], bits));
                self.apply(Operator::Less, &biased, 1)
            }
            _ => self.add(Source::Apply(operator, operands.to_vec()), width),
        }
    }

    /// Adds the terms of `other`, and gives what each is here. Equal ones are shared.
    pub fn include(&mut self, other: &Self) -> PrimaryMap<Term, Term> {
        let mut own = PrimaryMap::new();
        for data in other.terms.values() {
            let mut source = data.source.clone();
            if let Source::Apply(_, operands) = &mut source {
                operands.iter_mut().for_each(|operand| *operand = own[*operand]);
            }
            let term = *self
                .known
                .entry((source.clone(), data.width))
                .or_insert_with(|| self.terms.push(TermData { source, ..data.clone() }));
            own.push(term);
        }
        own
    }

    /// Whether `term` is known soon enough that a launch may wait for it.
    pub fn is_prompt(&self, term: Term) -> bool {
        let data = &self.terms[term];
        data.held <= MOST_PASSES && self.end(term) <= LONGEST_PASS
    }

    /// The cycle of its pass by which all of `term` has been worked out.
    pub(super) fn end(&self, term: Term) -> u32 {
        let data = &self.terms[term];
        match &data.source {
            Source::Apply(_, sides) if data.is_comparison() => {
                data.start + self.terms[sides[0]].bits.max(self.terms[sides[1]].bits)
            }
            _ => data.skew + data.bits,
        }
    }

    /// The held factor sets the size of the adder. A constant one needs no adder of that kind.
    fn product(&mut self, a: Term, b: Term, width: u32) -> Term {
        let mut factors = [a, b];
        factors.sort_by_key(|&factor| (self.terms[factor].held, self.terms[factor].bits));
        let Source::Constant(constant) = self.terms[factors[0]].source else {
            return self.add(Source::Apply(Operator::Mul, factors.into()), width);
        };
        let shifted = |distance: u32| {
            let kept = self.apply(Operator::Bits { low: 0 }, &factors[1..], width - distance);
            let zeros = self.constant(0, distance);
            if distance == 0 { kept } else { self.apply(Operator::Concat, &[zeros, kept], width) }
        };
        let mut parts: Vec<Term> = (0..width).filter(|bit| constant >> bit & 1 == 1).map(shifted).collect();
        while parts.len() > 1 {
            let sum = |pair: &[Term]| if pair.len() == 2 { self.apply(Operator::Add, pair, width) } else { pair[0] };
            parts = parts.chunks(2).map(sum).collect();
        }
        parts.pop().unwrap_or_else(|| self.constant(0, width))
    }

    fn add(&mut self, source: Source, width: u32) -> Term {
        if let Source::Apply(Operator::Bits { low: 0 }, operands) = &source
            && self.terms[operands[0]].width == width
        {
            return operands[0];
        }
        let key = (source, width);
        if let Some(&term) = self.known.get(&key) {
            return term;
        }
        let leaf = |bits, skew, held| TermData {
            source: key.0.clone(),
            width,
            bits,
            wraps: false,
            pass: 0,
            start: 0,
            skew,
            held,
        };
        let data = match &key.0 {
            &Source::Constant(bits) => leaf(bits_for(bits), 0, 0),
            Source::Register(_) => leaf(32, LAST_SKEW, 1),
            Source::Apply(operator, operands) => self.time(*operator, operands, width),
        };
        let term = self.terms.push(data);
        self.known.insert(key, term);
        term
    }

    fn time(&self, operator: Operator, operands: &[Term], width: u32) -> TermData {
        let inputs: Vec<&TermData> = operands.iter().map(|&operand| &self.terms[operand]).collect();
        let (held, streamed) = inputs.split_at(matches!(operator, Operator::Select | Operator::Mul).into());
        let passes = held.iter().map(|input| input.held).chain(streamed.iter().map(|input| input.streams()));
        let pass = passes.fold(0, u32::max);
        let start = match operator {
            Operator::Concat => inputs[0].skew.max(inputs[1].skew.saturating_sub(inputs[0].width)),
            _ => streamed.iter().map(|input| input.skew).fold(0, u32::max),
        };
        let start = start.max(FIRST_SKEW);
        let widest = streamed.iter().map(|input| input.bits).fold(0, u32::max);
        let (bits, skew) = match operator {
            Operator::Less | Operator::Equal => (1, 0),
            Operator::Bits { low } => (widest.saturating_sub(low.into()), start + u32::from(low)),
            Operator::Concat if inputs[1].bits > 0 => (inputs[0].width + inputs[1].bits, start + 1),
            Operator::Concat | Operator::And | Operator::Or | Operator::Xor | Operator::Select => (widest, start + 1),
            Operator::Add => (widest + 1, start + 1),
            Operator::Mul => (inputs[0].bits + widest, start + 3),
            Operator::Not | Operator::Sub | Operator::SignExtend => (u32::MAX, start + 1),
            _ => unreachable!("{operator:?} has no serial circuit"),
        };
        let held = match is_wiring(operator, width) {
            true => inputs.iter().map(|input| input.held).fold(0, u32::max),
            false => pass + 1,
        };
        let source = Source::Apply(operator, operands.to_vec());
        TermData { source, width, bits: bits.min(width), wraps: bits > width, pass, start, skew, held }
    }
}

/// Whether the result is held as soon as the operands are, with no flip-flops of its own.
pub(super) fn is_wiring(operator: Operator, width: u32) -> bool {
    operator.is_wiring() || operator == Operator::Not && width == 1
}
