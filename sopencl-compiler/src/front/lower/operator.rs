//! Arithmetic operators and casts: the language's own on scalars, and the user's through their traits.

use super::builder::Builder;
use super::expr::Use;
use super::instance::{Instance, Resolved};
use super::value::{Object, Place, Typed};
use super::{Flow, Lowerer};
use crate::front::syntax::{BinaryOp, Expr, SlotId};
use crate::interface::types::Scalar;
use crate::ir::Operator;
use std::rc::Rc;

impl BinaryOp {
    /// Each with the method of its assigning trait, in the order of the variants.
    const METHODS: [(Self, &str); 10] = [
        (Self::Add, "add_assign"),
        (Self::Sub, "sub_assign"),
        (Self::Mul, "mul_assign"),
        (Self::Div, "div_assign"),
        (Self::Rem, "rem_assign"),
        (Self::BitAnd, "bitand_assign"),
        (Self::BitOr, "bitor_assign"),
        (Self::BitXor, "bitxor_assign"),
        (Self::Shl, "shl_assign"),
        (Self::Shr, "shr_assign"),
    ];

    fn assigning_method(self) -> &'static str {
        Self::METHODS[self as usize].1
    }

    fn method(self) -> &'static str {
        self.assigning_method().trim_end_matches("_assign")
    }

    pub(in crate::front) fn named(method: &str) -> Option<Self> {
        Self::METHODS.into_iter().map(|(op, _)| op).find(|op| op.method() == method)
    }
}

impl Lowerer<'_> {
    /// The user's method for an operator, which must exist if an operand's type is the user's.
    fn overload(&self, slot: Option<SlotId>, name: &'static str) -> Flow<Option<Rc<Instance>>> {
        match slot.map(|slot| self.resolve(slot, name)).transpose()? {
            Some(Resolved::Function(method)) => Ok(Some(method)),
            _ => Ok(None),
        }
    }

    /// `name` is `neg` or `not`.
    pub fn unary(&mut self, name: &'static str, operand: &'static Expr, slot: Option<SlotId>) -> Flow<Object> {
        let ir = self.ir;
        let operand = self.expr(operand)?;
        if let Some(method) = self.overload(slot, name)? {
            return self.inline(method, vec![operand]);
        }
        if let Some(overflow) = operand.ty.overflow() {
            return self.wrapper_operator(overflow, name, operand, None);
        }
        #[cfg(feature = "crates")]
        if operand.ty.pointee().is_of_crate() {
            return self.crate_unary(name, operand);
        }
        Ok(ir.unary(name, self.primitive(operand, name)?).into())
    }

    /// The operand of the language's own operator. The macros leave out the slot where the spelling suggests one.
    fn primitive(&mut self, operand: Object, operator: &str) -> Flow<Typed> {
        if operand.ty.is_user_defined() { self.no_hardware(operator) } else { self.scalar(operand) }
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        left: &'static Expr,
        right: &'static Expr,
        slot: Option<SlotId>,
    ) -> Flow<Object> {
        let operands = self.exprs([left, right])?;
        match self.overload(slot, op.method())? {
            Some(method) => self.inline(method, operands),
            None => self.arithmetic(op, operands[0].clone(), operands[1].clone()),
        }
    }

    /// Without a slot, the order of evaluation makes no difference.
    pub fn update(
        &mut self,
        op: BinaryOp,
        target: &'static Expr,
        value: &'static Expr,
        slot: Option<SlotId>,
    ) -> Flow<()> {
        // For primitives Rust evaluates the right side first. Anything else is a call, even in generic code.
        if slot.is_none_or(|slot| self.is_primitive(slot)) {
            let right = self.expr(value)?;
            let place = self.place(target, Use::Write)?;
            return self.update_place(op, &place, right);
        }
        let place = self.place(target, Use::Write)?;
        let right = self.expr(value)?;
        match self.overload(slot, op.assigning_method())? {
            Some(method) => self.inline(method, vec![Object::reference(place), right]).map(drop),
            None => self.update_place(op, &place, right),
        }
    }

    pub fn update_place(&mut self, op: BinaryOp, place: &Place, right: Object) -> Flow<()> {
        let left = self.read(place)?;
        let result = self.arithmetic(op, left, right)?;
        self.write(place, result)
    }

    pub fn arithmetic(&mut self, op: BinaryOp, left: Object, right: Object) -> Flow<Object> {
        #[cfg(feature = "crates")]
        if [&left, &right].iter().any(|operand| operand.ty.pointee().is_of_crate()) {
            return self.crate_arithmetic(op, left, right);
        }
        let ir = self.ir;
        if let Some(overflow) = left.ty.overflow() {
            return self.wrapper_operator(overflow, op.method(), left, Some(right));
        }
        let a = self.primitive(left, op.method())?;
        let b = self.primitive(right, op.method())?;
        let result = match (op, a.scalar) {
            (BinaryOp::Add, Scalar::Float { .. }) => ir.op(Operator::FloatAdd, &[a.value, b.value]),
            (BinaryOp::Sub, Scalar::Float { .. }) => ir.op(Operator::FloatSub, &[a.value, b.value]),
            (BinaryOp::Mul, Scalar::Float { .. }) => ir.op(Operator::FloatMul, &[a.value, b.value]),
            (BinaryOp::Div, Scalar::Float { .. }) => ir.op(Operator::FloatDiv, &[a.value, b.value]),
            (BinaryOp::Rem, Scalar::Float { bits }) => return self.elementary("rem", bits, vec![a.into(), b.into()]),
            (BinaryOp::Add, _) => ir.add(a.value, b.value),
            (BinaryOp::Sub, _) => ir.sub(a.value, b.value),
            (BinaryOp::Mul, _) => ir.mul(a.value, b.value),
            (BinaryOp::Div, _) => ir.checked_divisor(a, b.value).quotient(ir),
            (BinaryOp::Rem, _) => ir.checked_divisor(a, b.value).remainder(ir),
            (BinaryOp::BitAnd, _) => ir.and(a.value, b.value),
            (BinaryOp::BitOr, _) => ir.or(a.value, b.value),
            (BinaryOp::BitXor, _) => ir.xor(a.value, b.value),
            (BinaryOp::Shl, _) => ir.shift(a, b.value, true),
            (BinaryOp::Shr, _) => ir.shift(a, b.value, false),
        };
        Ok(a.with(result).into())
    }
}

impl Builder {
    /// `name` is `neg` or `not`.
    pub fn unary(&self, name: &str, a: Typed) -> Typed {
        a.with(match name {
            "not" => self.not(a.value),
            _ if a.scalar.is_float() => self.xor(a.value, self.top_bit(a.value)),
            _ => self.negate(a.value),
        })
    }

    /// `from as to`.
    pub fn cast(&self, from: Typed, to: Scalar) -> Typed {
        let convert = |operator| self.apply(operator, &[from.value], to.bits());
        let value = match (from.scalar.is_float(), to.is_float()) {
            (false, false) => self.extend(from.value, to.bits(), from.signed()),
            (false, true) => convert(Operator::IntToFloat { signed: from.signed() }),
            (true, false) => convert(Operator::FloatToInt { signed: to.is_signed() }),
            (true, true) if from.scalar == to => from.value,
            (true, true) => convert(Operator::FloatConvert),
        };
        Typed { value, scalar: to }
    }
}
