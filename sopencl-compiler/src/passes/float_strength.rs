//! Strength reduction for floats: a smaller unit where what is known of the operands gives the same bits.
//!
//! ```text
//! s = float_add x * x, y * y           =>      s = float_add_magnitudes x * x, y * y
//! q = float_div x, (1 << k) as f32     =>      q = float_mul x, 1 / 2^k, by a subtraction from the exponent
//! ```
//!
//! Operands of one sign never cancel, so their adder needs no shifter to normalize the sum. A product with the
//! reciprocal of a power of two rounds the same number as the quotient.
//!
//! Arithmetic gives only the positive NaN, so the sign bit of a square is always clear. So is that of a sum, a product
//! or a root of operands whose sign bits are. A value is taken to have a clear sign until one that may be set reaches
//! it, which is right by induction over the iterations, and covers `sum += d * d`.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Ranges};
use crate::ir::{Expr, Kernel, Operator, Stmt, StmtKind, Value, walk};
use cranelift_entity::{EntitySet, SecondaryMap};
use hdl_lib::mask;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let mut candidates = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let {
            expr: Expr::Apply(operator @ (Operator::FloatAdd | Operator::FloatDiv), operands), ..
        } = &stmt.kind
        {
            candidates.push((*operator, [operands[0], operands[1]]));
        }
    });
    if candidates.is_empty() {
        return None;
    }
    let ranges = Ranges::of(kernel);
    let mut pass = FloatStrength { signed: signed(kernel, &ranges), definitions: Definitions::of(kernel), ranges };
    let has_work = candidates.iter().any(|(operator, operands)| pass.cheaper(*operator, operands).is_some());
    has_work.then(|| rewrite(kernel, &mut pass))
}

struct FloatStrength {
    ranges: Ranges,
    definitions: Definitions,
    /// The values whose top bit may be set.
    signed: EntitySet<Value>,
}

impl FloatStrength {
    fn cheaper(&self, operator: Operator, operands: &[Value]) -> Option<Operator> {
        match (operator, operands) {
            (Operator::FloatAdd, &[a, b]) if !self.signed.contains(a) && !self.signed.contains(b) => {
                Some(Operator::FloatAddMagnitudes)
            }
            (Operator::FloatDiv, &[_, divisor]) if self.is_power_of_two(divisor) => Some(Operator::FloatMul),
            _ => None,
        }
    }

    /// Whether it is `(1 << k) as f32` or the like, where the one is never shifted out or into a sign.
    fn is_power_of_two(&self, float: Value) -> bool {
        let Some((Operator::IntToFloat { signed }, &[whole])) = self.definitions.get(float) else { return false };
        let shifted = self.definitions.operands(whole, Operator::ShiftLeft);
        shifted.is_some_and(|[one, _]| self.ranges.get(one).as_constant() == Some(1))
            && self.ranges.get(whole).min > 0
            && !(signed && self.signed.contains(whole))
    }
}

impl<'k> Pass<'k> for FloatStrength {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Let { result, expr: Expr::Apply(operator, ref operands) } = stmt.kind else {
            return self.copy(r, stmt);
        };
        let Some(cheaper) = self.cheaper(operator, operands) else { return self.copy(r, stmt) };
        log::debug!("{}: a {operator:?} becomes a {cheaper:?}", stmt.site);
        let width = r.old.values.width(result);
        let mut second = r.get(operands[1]);
        if operator == Operator::FloatDiv {
            let fraction = if width == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
            let exponent = r.new.bits(second, fraction, width - fraction);
            let twice_bias = r.new.constant(mask(width - fraction - 1) - 1, width - fraction);
            let negated = r.new.sub(twice_bias, exponent);
            let zeros = r.new.constant(0, fraction);
            second = r.new.concat(zeros, negated);
        }
        let value = r.new.apply(cheaper, &[r.get(operands[0]), second], width);
        r.define(result, value);
    }
}

fn signed(kernel: &Kernel, ranges: &Ranges) -> EntitySet<Value> {
    // The values whose signs are clear if those of their sources are, and for each source, those values.
    let mut derived = EntitySet::new();
    let mut readers: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    let mut derive = |value: Value, sources: &[Value]| {
        derived.insert(value);
        sources.iter().for_each(|&source| readers[source].push(value));
    };
    walk(&kernel.body, &mut |stmt| match &stmt.kind {
        StmtKind::Let { result, expr: Expr::Apply(operator, operands) } => {
            sources_of_sign(*operator, operands).into_iter().for_each(|sources| derive(*result, sources));
        }
        StmtKind::Loop(repeat) => repeat.carried.iter().for_each(|carried| {
            derive(carried.current, &[carried.init, carried.next]);
            derive(carried.result, &[carried.init, carried.next]);
        }),
        _ => {}
    });

    let mut signed = EntitySet::new();
    let mut pending: Vec<Value> = kernel.values.keys().filter(|&value| !derived.contains(value)).collect();
    while let Some(value) = pending.pop() {
        if ranges.get(value).max > mask(kernel.values.width(value)) >> 1 && signed.insert(value) {
            pending.extend(&readers[value]);
        }
    }
    signed
}

/// The operands whose signs must be clear for that of the result to be, if that is enough.
fn sources_of_sign(operator: Operator, operands: &[Value]) -> Option<&[Value]> {
    use Operator::*;
    match operator {
        FloatMul | FloatMulAdd if operands[0] == operands[1] => Some(&operands[2..]),
        IntToFloat { signed: false } | FloatAddMagnitudes => Some(&[]),
        FloatAdd | FloatMul | FloatMulAdd | FloatDiv | FloatSqrt | FloatMin | FloatMax => Some(operands),
        FloatRound(_) | FloatConvert | IntToFloat { signed: true } => Some(operands),
        Select => Some(&operands[1..]),
        _ => None,
    }
}
