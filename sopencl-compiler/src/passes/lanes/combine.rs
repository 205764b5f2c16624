//! Makes one atomic operation of the lanes' updates to one word.
//!
//! Adding `a` and then `b` is adding `a + b`, and likewise for the other associative updates. As the lanes may take
//! turns in any order, they may as well take them back to back.

use crate::ir::{Access, Atomic, Operator, Value};
use crate::passes::rewrite::Builder;
use hdl_lib::mask;

/// An atomic operation whose operands can be gathered into one.
pub struct Combine {
    op: Atomic,
    /// The operand that changes nothing.
    neutral: u64,
    width: u32,
}

impl Combine {
    pub fn of(op: Atomic, width: u32) -> Option<Self> {
        let neutral = match op {
            Atomic::Add | Atomic::Sub | Atomic::Or | Atomic::Xor | Atomic::Max { signed: false } => 0,
            Atomic::And | Atomic::Min { signed: false } => mask(width),
            Atomic::Min { signed: true } => mask(width - 1),
            Atomic::Max { signed: true } => 1 << (width - 1),
            Atomic::Exchange | Atomic::CompareExchange => return None,
        };
        Some(Self { op, neutral, width })
    }

    /// Gives each lane the old word that it would have seen, had the lanes taken turns.
    pub fn update(&self, new: &mut Builder, access: Access, guards: &[Value], operands: &[Value]) -> Vec<Value> {
        let neutral = new.constant(self.neutral, self.width);
        let gather = if self.op == Atomic::Sub { Atomic::Add } else { self.op };
        let mut total = neutral;
        let mut before_each = Vec::new();
        for (&guard, &operand) in guards.iter().zip(operands) {
            before_each.push(total);
            let operand = new.select(guard, operand, neutral);
            total = if total == neutral { operand } else { apply(new, gather, total, operand) };
        }
        let old = new.atomic(access, self.op, vec![total]);
        before_each
            .into_iter()
            .map(|before| if before == neutral { old } else { apply(new, self.op, old, before) })
            .collect()
    }
}

/// The word that `op` leaves in place of `old`.
fn apply(new: &mut Builder, op: Atomic, old: Value, operand: Value) -> Value {
    let operator = match op {
        Atomic::Add => Operator::Add,
        Atomic::Sub => Operator::Sub,
        Atomic::And => Operator::And,
        Atomic::Or => Operator::Or,
        Atomic::Xor => Operator::Xor,
        Atomic::Min { signed } | Atomic::Max { signed } => {
            let sides = if matches!(op, Atomic::Min { .. }) { [operand, old] } else { [old, operand] };
            let replaces = new.apply(if signed { Operator::LessSigned } else { Operator::Less }, &sides, 1);
            return new.select(replaces, operand, old);
        }
        Atomic::Exchange | Atomic::CompareExchange => unreachable!("exchanges are not combined"),
    };
    new.apply(operator, &[old, operand], new.width(old))
}
