//! The operators of `Wrapping` and `Saturating`, which are those methods of the integer inside.

use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::front::syntax::BinaryOp;
use crate::interface::types::Overflow;

impl Overflow {
    /// How the names of the integers' methods start.
    fn policy(self) -> &'static str {
        match self {
            Self::Wrapping => "wrapping",
            Self::Saturating => "saturating",
        }
    }
}

impl Lowerer<'_> {
    /// An operator that is called by its method.
    pub fn wrapper_method(
        &mut self,
        overflow: Overflow,
        name: &str,
        receiver: &Place,
        mut arguments: Vec<Object>,
    ) -> Flow<Object> {
        let left = self.read(receiver)?;
        let operator = name.trim_end_matches("_assign");
        let result = self.wrapper_operator(overflow, operator, left, arguments.pop())?;
        if operator == name { Ok(result) } else { self.write(receiver, result).map(|()| Object::unit()) }
    }

    /// The operator whose method is `name`. In an assignment, the right operand may be a bare integer.
    pub fn wrapper_operator(
        &mut self,
        overflow: Overflow,
        name: &str,
        left: Object,
        right: Option<Object>,
    ) -> Flow<Object> {
        let left = self.follow(left, 0)?;
        let a = self.scalar(left.field(0))?;
        let b = match right.map(|right| self.follow(right, 0)).transpose()? {
            Some(right) if right.ty.overflow().is_some() => Some(self.scalar(right.field(0))?.value),
            Some(right) => Some(self.scalar(right)?.value),
            None => None,
        };
        let result = match (name, overflow, BinaryOp::named(name).zip(b)) {
            ("add" | "sub" | "mul" | "div" | "neg", ..) | ("rem", Overflow::Wrapping, _) => {
                self.overflowing(overflow.policy(), name, a, b.as_slice())?
            }
            (.., Some((op, b))) => self.arithmetic(op, a.into(), a.with(b).into())?,
            ("not", ..) => self.ir.unary(name, a).into(),
            _ => return self.no_hardware(name),
        };
        Ok(Object::record(left.ty, [result]))
    }
}
