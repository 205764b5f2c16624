//! An iterator's `sum` and `product`, as each crate defines them.

use super::half::SINGLE;
use super::is_complex;
use super::policy::Policy;
use crate::front::lower::value::{Object, Place, Typed};
use crate::front::lower::{Flow, Lowerer};
use crate::front::resolve::crates::no_hardware;
use crate::front::syntax::BinaryOp;
use crate::interface::types::{Scalar, Type};

impl Lowerer<'_> {
    /// The sum or the product of the items of `it`, which have the type `ty`.
    pub fn crate_total(&mut self, op: BinaryOp, it: &Place, ty: &Type) -> Flow<Object> {
        let start = match (ty, op) {
            (&Type::Scalar(narrow @ Scalar::Half { .. }), _) => return self.total_in_singles(op, it, narrow),
            (&Type::Scalar(fixed @ Scalar::Fixed { .. }), BinaryOp::Mul) => return self.fixed_total(it, fixed),
            (_, BinaryOp::Mul) => self.one(ty)?,
            _ => self.zero(ty)?,
        };
        self.fold(it, false, start, &|this, total, item| this.arithmetic(op, total, item))
    }

    /// A product in fixed point starts from the first item, since the type may not hold 1.
    fn fixed_total(&mut self, it: &Place, fixed: Scalar) -> Flow<Object> {
        let ir = self.ir;
        let start = Object::tuple([self.one(&Type::Scalar(fixed))?, Object::bool(ir.bit(false))]);
        let total = self.fold(it, false, start, &|this, total, item| {
            let (so_far, is_begun) = (this.scalar(total.field(0))?, this.scalar(total.field(1))?.value);
            let item = this.scalar(item)?;
            let product = ir.select(is_begun, ir.fixed_arithmetic(BinaryOp::Mul, so_far, item).value, item.value);
            Ok(Object::tuple([item.with(product).into(), Object::bool(ir.bit(true))]))
        })?;
        Ok(total.field(0))
    }

    /// `half` keeps the total in an `f32`, and rounds once at the end.
    fn total_in_singles(&mut self, op: BinaryOp, it: &Place, narrow: Scalar) -> Flow<Object> {
        let ir = self.ir;
        #[cfg(feature = "half")]
        if narrow == (Scalar::Half { brain: false }) && !sums_f16_in_singles() {
            return self.refuse("on this processor `half` rounds the total at each step: write a `fold`");
        }
        let start = self.identity(op, &Type::Scalar(SINGLE)).map_or_else(|| self.ill_typed("a number"), Ok)?;
        let total = self.fold(it, false, start, &|this, total, item| {
            let item = ir.at_least_single(this.scalar(item)?);
            this.arithmetic(op, total, item.into())
        })?;
        Ok(ir.cast_float(self.scalar(total)?, narrow).into())
    }

    pub(super) fn zero(&mut self, ty: &Type) -> Flow<Object> {
        self.constant("zero", ty, Vec::new())
    }

    /// It wraps in a type that cannot hold it.
    pub(super) fn one(&mut self, ty: &Type) -> Flow<Object> {
        match ty {
            Type::Scalar(scalar) => {
                let one = Typed { value: self.ir.constant(1, 8), scalar: Scalar::U8 };
                self.convert_number(Policy::Wrapping, one, *scalar)
            }
            _ if is_complex(ty) => {
                let part = &ty.fields()[0].ty;
                Ok(Object::record(ty.clone(), [self.one(part)?, self.zero(part)?]))
            }
            _ => self.identity(BinaryOp::Mul, ty).map_or_else(|| self.refuse(no_hardware("one")), Ok),
        }
    }
}

/// It does not where the host has instructions for `f16`. 2049 is no `f16`.
#[cfg(feature = "half")]
fn sums_f16_in_singles() -> bool {
    [2048.0, 1.0, 1.0].map(::half::f16::from_f32).into_iter().sum::<::half::f16>().to_f32() == 2050.0
}
