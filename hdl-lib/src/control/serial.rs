//! The circuits that run a [program](super::program), one bit a cycle.
//!
//! A comparison takes one LUT and a sum two, whatever their width. A product takes an adder as wide as its held factor.
//! Results are shifted into flip-flops, which takes no LUT.
//!
//! **Invariant.** From the pass that the program gives it, a stream is right from its `skew` to the end of each pass.
//! Before that it may be anything, so whatever carries from bit to bit is cleared until its operands begin. What is
//! held is written in one pass only, and keeps still from then until the passes run again.

use super::file::File;
use super::passes::Passes;
use super::program::{Program, Source, Term, TermData, is_wiring};
use crate::arith::Operator;
use crate::netlist::{Builder, Wire};
use std::collections::HashMap;

pub(super) struct Serial<'h, 'a> {
    hw: &'h Builder,
    program: &'a Program,
    file: &'a mut File<'h>,
    passes: &'a mut Passes<'h>,
    held: HashMap<Term, Wire<'h>>,
    /// Each stream's skew, and its wire at that skew and the following ones.
    streams: HashMap<Term, (u32, Vec<Wire<'h>>)>,
}

impl<'h, 'a> Serial<'h, 'a> {
    pub fn new(hw: &'h Builder, program: &'a Program, file: &'a mut File<'h>, passes: &'a mut Passes<'h>) -> Self {
        Self { hw, program, file, passes, held: HashMap::new(), streams: HashMap::new() }
    }

    pub fn held(&mut self, term: Term) -> Wire<'h> {
        if let Some(&wire) = self.held.get(&term) {
            return wire;
        }
        let data = &self.program.terms[term];
        let wire = match &data.source {
            &Source::Constant(bits) => self.hw.constant(bits, data.width),
            &Source::Register(offset) => self.file.held(offset),
            Source::Apply(operator, operands) if is_wiring(*operator, data.width) => {
                let operands: Vec<Wire<'h>> = operands.iter().map(|&operand| self.held(operand)).collect();
                match *operator {
                    Operator::Bits { low } => (operands[0] >> u32::from(low)).resize(data.width),
                    Operator::SignExtend => operands[0].resize_signed(data.width),
                    Operator::Concat => self.hw.concat(operands),
                    _ => !operands[0],
                }
            }
            Source::Apply(operator, sides) if data.is_comparison() => {
                let so_far = self.compare(*operator, sides, data.start);
                let is_due = self.passes.during(data.pass, self.program.end(term));
                self.hw.register("compared", 1).set_when(is_due, so_far)
            }
            Source::Apply(..) if data.bits == 0 => self.hw.constant(0, data.width),
            Source::Apply(..) => {
                let bit = self.stream(term, data.skew);
                let shifts = self.passes.capture(data.pass, self.program.end(term));
                let result = self.hw.register("result", data.bits);
                result.set_when(shifts, self.hw.concat([result.above(1), bit])).resize(data.width)
            }
        };
        self.held.insert(term, wire);
        wire
    }

    /// The stream of `term`, with its lowest bit in the cycle `skew`.
    fn stream(&mut self, term: Term, skew: u32) -> Wire<'h> {
        let data = &self.program.terms[term];
        let (first, mut taps) = match (self.streams.remove(&term), &data.source) {
            (Some(known), _) => known,
            (_, &Source::Constant(bits)) => return self.constant(bits, skew),
            _ if data.is_comparison() => return self.held(term) & self.passes.before(skew + 1),
            (_, &Source::Register(offset)) => {
                let (first, bit) = self.file.stream(offset);
                (first, vec![bit])
            }
            (_, Source::Apply(operator, operands)) => (data.skew, vec![self.operate(*operator, operands, data)]),
        };
        let age = (skew - first) as usize;
        while taps.len() <= age {
            taps.push(taps[taps.len() - 1].delayed(1));
        }
        let bit = taps[age];
        self.streams.insert(term, (first, taps));
        bit
    }

    /// Each place where a bit differs from the next inverts all the bits up to it.
    fn constant(&mut self, bits: u64, skew: u32) -> Wire<'h> {
        let edges = bits ^ bits >> 1;
        // A few edges share a LUT with their reader. More would make its path long.
        let early = u32::from(edges.count_ones() > 2);
        let places = (0..u64::BITS).filter(|place| edges >> place & 1 == 1);
        let parts = places.map(|place| self.passes.before(skew - early + place + 1));
        parts.fold(self.hw.bit(false), |stream, part| stream ^ part).delayed(early)
    }

    /// The result for the bits that have passed. The zeros after both sides leave it as it is.
    fn compare(&mut self, operator: Operator, sides: &[Term], start: u32) -> Wire<'h> {
        let [a, b] = [sides[0], sides[1]].map(|side| self.stream(side, start));
        let waits = self.passes.before(start);
        let so_far = self.hw.register("so_far", 1);
        so_far.set(match operator {
            Operator::Less => !waits & (a ^ b).mux(b, *so_far),
            _ => waits | (*so_far & !(a ^ b)),
        })
    }

    fn operate(&mut self, operator: Operator, operands: &[Term], data: &TermData) -> Wire<'h> {
        let (hw, start) = (self.hw, data.start);
        let first_width = self.program.terms[operands[0]].width;
        let bit = match operator {
            Operator::Bits { .. } => self.stream(operands[0], start),
            Operator::Not => !self.stream(operands[0], start),
            Operator::SignExtend => {
                let bit = self.stream(operands[0], start);
                let last = hw.register("sign", 1);
                last.set(self.passes.before(start + first_width).mux(bit, *last))
            }
            Operator::Concat => {
                let low = self.stream(operands[0], start);
                let high = self.stream(operands[1], start + first_width);
                self.passes.before(start + first_width).mux(low, high)
            }
            Operator::Select => {
                let [if_set, if_clear] = [operands[1], operands[2]].map(|choice| self.stream(choice, start));
                self.held(operands[0]).mux(if_set, if_clear)
            }
            Operator::Mul => self.multiply(operands[0], operands[1], data),
            _ => {
                let [a, b] = [operands[0], operands[1]].map(|operand| self.stream(operand, start));
                match operator {
                    Operator::And => a & b,
                    Operator::Or => a | b,
                    Operator::Xor => a ^ b,
                    _ => {
                        let carry = hw.register("carry", 1);
                        let counted = if operator == Operator::Sub { !a } else { a };
                        carry.set(!self.passes.before(start) & (counted ^ b).mux(*carry, b));
                        a ^ b ^ *carry
                    }
                }
            }
        };
        // Two operators come with their result already in a register.
        let latency = u32::from(!matches!(operator, Operator::Bits { .. } | Operator::SignExtend));
        let is_inside = if data.wraps { self.passes.before(data.skew - latency + data.bits) } else { hw.bit(true) };
        (bit & is_inside).delayed(latency)
    }

    /// Shifts and adds. The sum is halved at each step, so the product drops out of it, two cycles after `streamed`.
    fn multiply(&mut self, held: Term, streamed: Term, data: &TermData) -> Wire<'h> {
        let bits = self.program.terms[held].bits.clamp(1, data.width);
        let factor = self.held(held).resize(bits);
        // That way round, it is the free reset of the addend's flip-flops.
        let skips = (!self.stream(streamed, data.start)).delayed(1);
        let addend = skips.mux(factor.like(0), factor).delayed(1).named("addend");
        let rest = self.hw.register("rest", bits);
        let sum = rest.resize(bits + 1) + addend.resize(bits + 1);
        rest.set(self.passes.before(data.start + 2).mux(rest.like(0), sum.above(1)));
        sum.bit(0)
    }
}
