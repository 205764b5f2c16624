//! What a method does with a result that its type cannot hold.

use crate::ErrorKind;
use crate::front::lower::builder::Builder;
use crate::front::lower::value::{Object, Typed};
use crate::ir::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Wrapping,
    Saturating,
    Checked,
    Overflowing,
    /// It faults.
    Strict,
}

/// A result, cut to its type.
#[derive(Clone, Copy)]
pub struct Fitted {
    pub wrapped: Typed,
    pub overflowed: Value,
    /// Where it overflowed: whether the true result is below the type's range, not above.
    pub below: Value,
}

impl Policy {
    /// A method's policy, and its name without that prefix. A plain method wraps, as in a release build.
    pub fn of(name: &str) -> (Self, &str) {
        match name.split_once('_') {
            Some(("wrapping", operation)) => (Self::Wrapping, operation),
            Some(("saturating", operation)) => (Self::Saturating, operation),
            Some(("checked", operation)) => (Self::Checked, operation),
            Some(("overflowing", operation)) => (Self::Overflowing, operation),
            Some(("strict" | "unwrapped", operation)) => (Self::Strict, operation),
            _ => (Self::Wrapping, name),
        }
    }

    pub fn apply(self, fitted: Fitted, ir: &Builder) -> Object {
        let Fitted { wrapped, overflowed, below } = fitted;
        match self {
            Self::Wrapping => wrapped.into(),
            Self::Saturating => {
                let least = if wrapped.signed() { ir.top_bit(wrapped.value) } else { ir.like(wrapped.value, 0) };
                wrapped.with(ir.select(overflowed, ir.select(below, least, ir.not(least)), wrapped.value)).into()
            }
            Self::Checked => Object::option(ir.not(overflowed), wrapped.into()),
            Self::Overflowing => Object::tuple([wrapped.into(), Object::bool(overflowed)]),
            Self::Strict => {
                ir.check(ir.not(overflowed), ErrorKind::Panic, "the result does not fit its type");
                wrapped.into()
            }
        }
    }

    /// For an operand that has no result at all, such as a divisor of zero. All but a checked method then fault.
    pub fn require(self, ok: Value, fault: (ErrorKind, &str), fitted: Fitted, ir: &Builder) -> Fitted {
        if self == Self::Checked {
            return Fitted { overflowed: ir.or(fitted.overflowed, ir.not(ok)), ..fitted };
        }
        ir.check(ok, fault.0, fault.1);
        fitted
    }
}
