//! Uses ranges to bring indices into the form `base + constant`, and to make signed operations unsigned.
//!
//! ```text
//! a:32 = add i, 1                 w:64 = resize i
//! b:64 = sign_extend a      =>    b:64 = add w, 1          where i is in 0..100
//! ```
//!
//! Extending a sum is the same as summing the extended parts only if the narrow sum wraps never, or always. Likewise a
//! signed operation equals the unsigned one only if no operand is negative. Without such ranges, both stay as they are.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Ranges};
use crate::ir::{Expr, Kernel, Operator, Stmt, StmtKind, Value};

pub fn run(kernel: &Kernel) -> Kernel {
    rewrite(kernel, &mut Extend { ranges: Ranges::of(kernel), definitions: Definitions::of(kernel) })
}

struct Extend {
    ranges: Ranges,
    definitions: Definitions,
}

impl<'k> Pass<'k> for Extend {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind else {
            return self.copy(r, stmt);
        };
        let operator = self.unsigned(r.old, *operator, operands);
        let width = r.old.values.width(*result);
        let is_extension = operator == Operator::Bits { low: 0 } && r.old.values.width(operands[0]) < width;
        let value = is_extension.then(|| self.extended_sum(r, operands[0], width)).flatten();
        let value = value.unwrap_or_else(|| r.new.apply(operator, &r.get_all(operands.iter().copied()), width));
        r.define(*result, value);
    }
}

impl Extend {
    /// The unsigned twin of `operator`, where no operand is negative.
    fn unsigned(&self, kernel: &Kernel, operator: Operator, operands: &[Value]) -> Operator {
        let (twin, signed_operands) = match operator {
            Operator::SignExtend => (Operator::Bits { low: 0 }, operands),
            Operator::MulSigned => (Operator::Mul, operands),
            Operator::DivSigned => (Operator::Div, operands),
            Operator::RemSigned => (Operator::Rem, operands),
            Operator::LessSigned => (Operator::Less, operands),
            Operator::ShiftRightSigned => (Operator::ShiftRight, &operands[..1]),
            Operator::IntToFloat { signed: true } => (Operator::IntToFloat { signed: false }, operands),
            _ => return operator,
        };
        let is_unsigned = |&operand: &Value| self.ranges.get(operand).is_non_negative(kernel.values.width(operand));
        if signed_operands.iter().all(is_unsigned) { twin } else { operator }
    }

    fn extended_sum(&self, r: &mut Rewriter, sum: Value, width: u32) -> Option<Value> {
        let [base, offset] = self.definitions.operands(sum, Operator::Add)?;
        let constant = r.old.values.as_constant(offset)?;
        let lost = self.ranges.get(base).lost_in_sum(self.ranges.get(offset), r.old.values.width(sum))?;
        let base = r.new.resize(r.get(base), width);
        Some(r.new.plus(base, constant.wrapping_sub(lost as u64)))
    }
}
