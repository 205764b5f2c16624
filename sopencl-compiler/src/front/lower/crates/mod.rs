//! The number types of other crates: `fixed`, `arbitrary-int`, `half` and `num-complex`.
//!
//! Each method means what its crate computes in a release build. Most are one [exact] result, which a [policy] then
//! fits into its type. An integer of `arbitrary-int` is a fixed-point number without a fraction, and shares that code.

mod bits;
mod compare;
mod complex;
mod convert;
mod exact;
mod fixed;
mod half;
mod polar;
mod policy;
mod totals;

use super::instance::Standard;
use super::value::{Object, Place, Typed};
use super::{Flow, Lowerer};
use crate::front::resolve::comparison::Derivable;
use crate::front::resolve::crates::no_hardware;
use crate::front::syntax::BinaryOp;
use crate::interface::types::{RecordKind, Scalar, Type};
use policy::Policy;

fn is_complex(ty: &Type) -> bool {
    ty.record_kind() == Some(RecordKind::Complex)
}

/// Whether the code for the language's own types gives this function of `own` its meaning too.
fn is_general(name: &str, own: &Type, result: &Type) -> bool {
    let has_padding = |ty: &Type| matches!(ty, Type::Scalar(Scalar::Narrow { .. }));
    match name {
        "min" | "max" => !matches!(own, Type::Scalar(Scalar::Half { .. })),
        "from" | "into" | "try_from" | "try_into" => true,
        _ if name.ends_with("_bytes") && name != "swap_bytes" => !has_padding(own) && !has_padding(result),
        _ => name == "clone" || Derivable::behind(name).is_some(),
    }
}

impl Lowerer<'_> {
    /// The call, if it is a function of one of these crates. Its first argument is in `first`.
    pub fn crate_call(&mut self, call: &Standard, first: &Place, others: &[Object]) -> Flow<Option<Object>> {
        let (name, own) = (call.name, first.ty.pointee());
        let Some(result) = &call.result else { return Ok(None) };
        let operator = BinaryOp::named(name.trim_end_matches("_assign"));
        let makes_one = operator.is_some() || matches!(name, "new" | "cis") || name.starts_with("from");
        let is_theirs = own.is_of_crate()
            || result.is_of_crate() && (makes_one || name.starts_with("extract_"))
            || name == "try_new"
            || convert::policy(name).is_some();
        if !is_theirs || is_general(name, own, result) {
            return Ok(None);
        }
        let place = self.peel(first.clone())?;
        let mut operands = vec![self.read(&place)?];
        for other in others {
            operands.push(self.follow(other.clone(), 0)?);
        }
        let answer = match (operator, &operands[..]) {
            (Some(op), [_, right]) if name.ends_with("_assign") => {
                self.update_place(op, &place, right.clone())?;
                Some(Object::unit())
            }
            (Some(op), [left, right]) => Some(self.arithmetic(op, left.clone(), right.clone())?),
            _ if name.ends_with("mul_acc") => self.accumulate(name, &place, &operands)?,
            _ => self.crate_function(name, &operands, result)?,
        };
        answer.map_or_else(|| self.refuse(no_hardware(name)), |answer| Ok(Some(answer)))
    }

    /// `From`, where one of the two types is of these crates.
    pub fn crate_conversion(&mut self, source: Object, to: &Type) -> Flow<Object> {
        let source = self.follow(source, 0)?;
        self.crate_function("from", &[source], to)?.map_or_else(|| self.refuse(no_hardware("from")), Ok)
    }

    /// `-x` or `!x`.
    pub fn crate_unary(&mut self, name: &str, operand: Object) -> Flow<Object> {
        let operand = self.follow(operand, 0)?;
        match operand.as_scalar() {
            Some(a @ Typed { scalar: Scalar::Half { .. }, .. }) => {
                Ok(a.with(self.ir.xor(a.value, self.ir.top_bit(a.value))).into())
            }
            Some(a) if !operand.ty.is_user_defined() => Ok(self.ir.unary(name, a).into()),
            None if let Some(overflow) = operand.ty.overflow() => self.wrapper_operator(overflow, name, operand, None),
            None if is_complex(&operand.ty) => self.each_part(&operand, |this, part| this.crate_unary(name, part)),
            _ => self.refuse(no_hardware(name)),
        }
    }

    /// An operator of which at least one operand has a type of these crates.
    pub fn crate_arithmetic(&mut self, op: BinaryOp, left: Object, right: Object) -> Flow<Object> {
        let (left, right) = (self.follow(left, 0)?, self.follow(right, 0)?);
        if left.ty.is_user_defined() || right.ty.is_user_defined() {
            return self.refuse("this operator has no hardware for your own type: write it as a `#[device]` function");
        }
        if is_complex(&left.ty) || is_complex(&right.ty) {
            return self.complex_arithmetic(op, left, right);
        }
        let (a, b) = (self.scalar(left)?, self.scalar(right)?);
        match a.scalar {
            Scalar::Half { .. } => self.half_arithmetic(op, a, b),
            Scalar::Fixed { .. } | Scalar::Narrow { .. } => Ok(self.ir.fixed_arithmetic(op, a, b).into()),
            // An integer times a fixed-point number.
            _ => Ok(self.ir.fixed_arithmetic(op, b, a).into()),
        }
    }

    /// A function of values. It gives nothing if it has no hardware.
    fn crate_function(&mut self, name: &str, operands: &[Object], result: &Type) -> Flow<Option<Object>> {
        if let ("neg" | "not", [operand]) = (name, operands) {
            return self.crate_unary(name, operand.clone()).map(Some);
        }
        if is_complex(result) || is_complex(&operands[0].ty) {
            return self.complex_function(name, operands, result);
        }
        let scalars: Option<Vec<_>> = operands.iter().map(Object::as_scalar).collect();
        let Some([a, others @ ..]) = scalars.as_deref() else { return Ok(None) };
        let (policy, operation) = Policy::of(name);
        let Some(to) = payload(result) else { return Ok(None) };
        if let (Some(policy), []) = (convert::policy(name), others) {
            return self.convert_number(policy, *a, to).map(Some);
        }
        match (name, a.scalar, others) {
            ("from" | "widen", _, []) => self.convert_number(Policy::Wrapping, *a, to).map(Some),
            ("try_new", _, []) => {
                let fitted = self.ir.exact(*a).fit(to);
                let error = Object::record(result.fields()[2].ty.clone(), []);
                Ok(Some(Object::result(fitted.overflowed, fitted.wrapped.into(), error)))
            }
            _ if [a.scalar, to].iter().any(|scalar| matches!(scalar, Scalar::Half { .. })) => {
                self.half_function(name, *a, others, to)
            }
            _ if let Some(answer) = self.ir.fixed_function(policy, operation, *a, others, to) => Ok(Some(answer)),
            _ => self.bit_function(name, *a, others, to),
        }
    }

    /// `mul_acc` and its kin, which assign what `add_prod` gives.
    fn accumulate(&mut self, name: &str, sum: &Place, operands: &[Object]) -> Flow<Option<Object>> {
        let ir = self.ir;
        let scalars: Option<Vec<_>> = operands.iter().map(Object::as_scalar).collect();
        let Some(&[old, a, b]) = scalars.as_deref() else { return Ok(None) };
        let fitted = ir.add_product(old, a, b).fit(old.scalar);
        let (new, answer) = match Policy::of(name).0 {
            Policy::Checked => (
                old.with(ir.select(fitted.overflowed, old.value, fitted.wrapped.value)).into(),
                Object::option(ir.not(fitted.overflowed), Object::unit()),
            ),
            Policy::Overflowing => (fitted.wrapped.into(), Object::bool(fitted.overflowed)),
            policy => (policy.apply(fitted, ir), Object::unit()),
        };
        self.write(sum, new).map(|()| Some(answer))
    }
}

/// The number in a result, which may also be `Option<T>`, `Result<T, E>` or `(T, bool)`.
fn payload(result: &Type) -> Option<Scalar> {
    let number = match result.record_kind() {
        Some(RecordKind::Tuple) => &result.fields().first()?.ty,
        Some(_) => &result.fields().get(1)?.ty,
        None => result,
    };
    if let Type::Scalar(scalar) = number { Some(*scalar) } else { None }
}
