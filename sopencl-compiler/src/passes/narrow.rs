//! Shrinks each value to the bits that its range allows or that its users need, whichever are fewer.
//!
//! ```text
//! loop (i:64 in 0..16)               loop (i:5 in 0..16)
//!   a:64 = mul i, n:64         =>      a:8 = mul i, n:8
//!   b:8 = resize a
//! ```
//!
//! A narrowed value is the low bits of the old one. That is enough because the low bits of a sum, a product or a
//! bitwise operation depend only on the low bits of its operands. Comparisons, divisions, indices and stored words
//! demand all bits, and so lose only those that their range shows to be zero. Demands spread backwards until none
//! grows, which ends because none exceeds 64.
//!
//! A small number of either sign loses the copies of its sign instead, and is extended with that where more bits are
//! wanted. The parts of an index are not, since an affine form cannot see through such an extension.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Ranges, SignedRanges, index_arithmetic};
use crate::ir::{Bounds, Counter, Expr, Kernel, Loop, Operator, Stmt, StmtKind, Value, walk};
use cranelift_entity::{EntitySet, SecondaryMap};
use hdl_lib::bits_for;

pub fn run(kernel: &Kernel) -> Kernel {
    let ranges = Ranges::of(kernel);
    let signed = SignedRanges::of(kernel, &ranges);
    let definitions = Definitions::of(kernel);
    let indices = index_arithmetic(kernel, &definitions);
    let mut keeps_sign = EntitySet::new();
    let is_shorter = |&value: &Value| signed.bits(value) < ranges.get(value).bits() && !indices.contains(value);
    keeps_sign.extend(kernel.values.keys().filter(is_shorter));
    let mut narrow = Narrow { ranges, signed, definitions, keeps_sign, widths: SecondaryMap::new() };
    narrow.find_widths(kernel);
    rewrite(kernel, &mut narrow)
}

/// How many low bits of the operand at `position` decide the low `width` bits of the result.
fn needs(operator: Operator, position: usize, first_width: u32, width: u32) -> u32 {
    use Operator::*;
    match (operator, position) {
        (Not | And | Or | Xor | Add | Sub | Mul | MulSigned | Select | SignExtend, _) | (ShiftLeft | Concat, 0) => {
            width
        }
        (Concat, _) => width.saturating_sub(first_width),
        (Bits { low }, _) => u32::from(low) + width,
        _ => u64::BITS,
    }
}

struct Narrow {
    ranges: Ranges,
    signed: SignedRanges,
    definitions: Definitions,
    /// The values that are extended with their sign.
    keeps_sign: EntitySet<Value>,
    /// How many low bits of each value are worth computing.
    widths: SecondaryMap<Value, u32>,
}

impl<'k> Pass<'k> for Narrow {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Let { result, expr: Expr::Apply(operator, operands) } => {
                let width = self.widths[*result].max(1);
                let value = self.apply(r, *operator, operands, width, r.old.values.width(*result));
                let value = r.new.resize(value, width);
                r.define(*result, value);
            }
            StmtKind::Store { access, value } => {
                let value = self.whole(r, *value);
                r.new.store(r.access(access), value);
            }
            StmtKind::Atomic { result, access, op, operands } => {
                let operands = operands.iter().map(|&operand| self.whole(r, operand)).collect();
                let value = r.new.atomic(r.access(access), *op, operands);
                r.define(*result, value);
            }
            StmtKind::Transfer(old) => {
                let words = old.words.iter().map(|&word| self.whole(r, word)).collect();
                let widths = old.results.iter().map(|&result| r.old.values.width(result));
                let results = r.new.transfer(old.op, r.get(old.channel), r.access(&old.access), words, widths);
                r.define_all(old.results.iter().copied(), results);
            }
            StmtKind::Loop(old) => self.repeat(r, old),
            kind => r.copy_plain(kind),
        }
    }
}

impl Narrow {
    fn find_widths(&mut self, kernel: &Kernel) {
        let mut demands: Vec<(Value, u32)> = Vec::new();
        let mut sources = SecondaryMap::<Value, Vec<Value>>::new();
        walk(&kernel.body, &mut |stmt| match &stmt.kind {
            StmtKind::Let { .. } => {}
            StmtKind::Loop(repeat) => {
                demands.extend(repeat.control().into_iter().map(|value| (value, u64::BITS)));
                for carried in &repeat.carried {
                    sources[carried.current] = vec![carried.init, carried.next];
                    sources[carried.result] = vec![carried.current];
                }
            }
            kind => kind.for_each_operand(|&operand| demands.push((operand, u64::BITS))),
        });
        while let Some((value, demand)) = demands.pop() {
            let all =
                if self.keeps_sign.contains(value) { self.signed.bits(value) } else { self.exact_width(&[value]) };
            let width = demand.min(all);
            if width <= self.widths[value] {
                continue;
            }
            self.widths[value] = width;
            demands.extend(sources[value].iter().map(|&source| (source, width)));
            let Some((operator, operands)) = self.definitions.get(value) else { continue };
            let first_width = kernel.values.width(operands[0]);
            let needed = |position| match operator {
                Operator::Equal | Operator::Less => self.compared_width(operands),
                Operator::LessSigned => self.signed_width(operands),
                _ => needs(operator, position, first_width, width),
            };
            demands.extend((0..).zip(operands).map(|(position, &operand)| (operand, needed(position))));
        }
    }

    /// `old` at `width` bits. It has the old low bits as far as they were demanded.
    fn at(&self, r: &mut Rewriter, old: Value, width: u32) -> Value {
        if !self.keeps_sign.contains(old) {
            return r.new.resize(r.get(old), width);
        }
        let own = r.new.resize_signed(r.get(old), width.min(r.old.values.width(old)));
        r.new.resize(own, width)
    }

    fn whole(&self, r: &mut Rewriter, old: Value) -> Value {
        self.at(r, old, r.old.values.width(old))
    }

    /// The fewest bits that hold each of `values` as a signed number.
    fn signed_width(&self, values: &[Value]) -> u32 {
        values.iter().map(|&value| self.signed.bits(value)).fold(1, u32::max)
    }

    /// Extending words with their sign keeps even their unsigned order, so either kind of width serves.
    fn compared_width(&self, values: &[Value]) -> u32 {
        self.exact_width(values).min(self.signed_width(values))
    }

    /// The fewest bits that hold each of `values` exactly.
    fn exact_width(&self, values: &[Value]) -> u32 {
        values.iter().map(|&value| self.ranges.get(value).bits()).fold(1, u32::max)
    }

    /// A value whose low `width` bits, if need be extended with zeros, are those of the old result.
    fn apply(&self, r: &mut Rewriter, operator: Operator, operands: &[Value], width: u32, old_width: u32) -> Value {
        use Operator::*;
        let exact = self.exact_width(operands);
        let own = |position: usize| self.exact_width(&operands[position..=position]);
        let short = |position: usize| self.signed.bits(operands[position]);
        let old = |position: usize| r.old.values.width(operands[position]);
        let (operand_widths, result_width) = match operator {
            Add | Or if let Some(joined) = self.join(r, operands[0], operands[1], width) => return joined,
            Not | And | Or | Xor | Add | Sub => ([width; 3], width),
            Select => ([1, width, width], width),
            Mul if let Some(product) = self.signed_product(r, operands, width) => return product,
            Mul => ([own(0).min(width), own(1).min(width), 0], width),
            MulSigned => ([old(0).min(width), old(1).min(width), 0], width),
            ShiftLeft => ([width, own(1), 0], width),
            ShiftRight => ([own(0), own(1), 0], own(0)),
            ShiftRightSigned => ([short(0), own(1), 0], short(0)),
            Div | Rem => ([exact; 3], exact),
            // The quotient of the least number and -1 takes one bit more.
            DivSigned | RemSigned => {
                let width = old_width.min(self.signed_width(operands) + 1);
                ([width; 3], width)
            }
            Equal | Less => ([self.compared_width(operands); 3], 1),
            LessSigned => ([self.signed_width(operands); 3], 1),
            Bits { low } if self.keeps_sign.contains(operands[0]) => ([old(0).min(u32::from(low) + width); 3], width),
            Bits { .. } => return r.new.apply(operator, &[r.get(operands[0])], width),
            SignExtend | Concat if width <= old(0) => return self.at(r, operands[0], width),
            SignExtend => ([old(0); 3], width),
            Concat => ([old(0), width - old(0), 0], width),
            CountOnes => ([exact; 3], bits_for(exact.into())),
            LeadingZeros => ([old(0); 3], bits_for(old(0).into())),
            IntToFloat { signed: false } => ([exact; 3], old_width),
            IntToFloat { signed: true } => ([short(0); 3], old_width),
            _ => (std::array::from_fn(|position| old(position.min(operands.len() - 1))), old_width),
        };
        let operands: Vec<Value> =
            operands.iter().zip(operand_widths).map(|(&old, width)| self.at(r, old, width)).collect();
        let result = r.new.apply(operator, &operands, result_width);
        let is_signed = matches!(operator, ShiftRightSigned | DivSigned | RemSigned);
        if is_signed { r.new.resize_signed(result, width) } else { result }
    }

    /// A sum as mere wiring, if `high` is a constant whose set bits are all above those of `low`.
    fn join(&self, r: &mut Rewriter, low: Value, high: Value, width: u32) -> Option<Value> {
        let split = self.exact_width(&[low]);
        let high = r.old.values.as_constant(high).filter(|high| split < width && high.trailing_zeros() >= split)?;
        let (low, high) = (self.at(r, low, split), r.new.constant(high >> split, width - split));
        Some(r.new.concat(low, high))
    }

    /// A product with a factor that is shorter as a signed number.
    fn signed_product(&self, r: &mut Rewriter, factors: &[Value], width: u32) -> Option<Value> {
        let is_extended = |factor| self.definitions.operands::<1>(factor, Operator::SignExtend).is_some();
        let is_shorter = |&factor: &Value| {
            (self.keeps_sign.contains(factor) || is_extended(factor)) && self.signed.bits(factor) < width
        };
        let is_padded = |&factor: &Value| r.old.values.width(factor) < width;
        if !factors.iter().any(is_shorter) || factors.iter().any(is_padded) {
            return None;
        }
        let operands = [factors[0], factors[1]].map(|factor| self.at(r, factor, self.signed.bits(factor).min(width)));
        Some(r.new.apply(Operator::MulSigned, &operands, width))
    }

    fn repeat<'k>(&mut self, r: &mut Rewriter<'k>, old: &'k Loop) {
        let narrow_bounds = |counter: &Counter| {
            let width = self.exact_width(&[counter.start, counter.end, counter.step]);
            counter.bounds().map(|bound| self.at(r, bound, width))
        };
        let bounds: Vec<Bounds> = old.counters.iter().map(narrow_bounds).collect();
        let widths: Vec<u32> = old.currents().map(|current| self.widths[current].max(1)).collect();
        let inits: Vec<Value> = old.inits().zip(&widths).map(|(init, &width)| self.at(r, init, width)).collect();
        let new = Loop { carries: r.carries(old), ..r.new.open_loop(old.kind, r.get(old.guard), &bounds, &inits) };
        r.define_all(old.currents(), new.currents());
        for (old, index) in old.indices().zip(new.indices()) {
            // The end may need a bit more than any index does.
            let index = r.new.resize(index, self.exact_width(&[old]));
            r.define(old, index);
        }
        self.block(r, &old.body);
        let nexts: Vec<Value> = old.nexts().zip(&widths).map(|(next, &width)| self.at(r, next, width)).collect();
        let results = r.new.close_loop(new, &nexts, r.get(old.stop));
        r.define_all(old.results(), results);
    }
}
