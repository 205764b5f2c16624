//! Integer division in its several roundings, and its faults.

use super::builder::Builder;
use super::value::Typed;
use crate::ErrorKind;
use crate::ir::{Operator, Value};

#[derive(Clone, Copy)]
pub struct Division {
    pub dividend: Typed,
    pub divisor: Value,
}

impl Division {
    pub fn quotient(self, ir: &Builder) -> Value {
        ir.op(
            if self.dividend.signed() { Operator::DivSigned } else { Operator::Div },
            &[self.dividend.value, self.divisor],
        )
    }

    pub fn remainder(self, ir: &Builder) -> Value {
        ir.op(
            if self.dividend.signed() { Operator::RemSigned } else { Operator::Rem },
            &[self.dividend.value, self.divisor],
        )
    }

    /// The result of the method `name`.
    pub fn result(self, name: &str, ir: &Builder) -> Option<Value> {
        let is_negative = |value| if self.dividend.signed() { ir.sign(value) } else { ir.bit(false) };
        Some(match name {
            "div" => self.quotient(ir),
            "rem" => self.remainder(ir),
            "rem_euclid" => {
                let remainder = self.remainder(ir);
                ir.select(is_negative(remainder), ir.add(remainder, ir.magnitude(self.divisor)), remainder)
            }
            "div_euclid" => {
                let quotient = self.quotient(ir);
                let further = ir.select(is_negative(self.divisor), ir.increment(quotient), ir.decrement(quotient));
                ir.select(is_negative(self.remainder(ir)), further, quotient)
            }
            _ => return None,
        })
    }

    /// Whether it is `MIN / -1`.
    pub fn overflows(self, ir: &Builder) -> Value {
        let a = self.dividend.value;
        if self.dividend.signed() {
            ir.and(ir.equal(self.divisor, ir.ones(a)), ir.equal(a, ir.top_bit(a)))
        } else {
            ir.bit(false)
        }
    }

    pub fn check_divisor(self, ir: &Builder) {
        ir.check(ir.is_nonzero(self.divisor), ErrorKind::Arithmetic, "division by zero");
    }
}

impl Builder {
    /// Faults where Rust's `/` and `%` panic.
    pub fn checked_divisor(&self, dividend: Typed, divisor: Value) -> Division {
        let division = Division { dividend, divisor };
        division.check_divisor(self);
        self.check(self.not(division.overflows(self)), ErrorKind::Arithmetic, "division overflows: `MIN / -1`");
        division
    }
}
