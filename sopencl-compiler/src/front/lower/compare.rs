//! Comparisons: of scalars, of aggregates field by field as `#[derive]` does, and through the user's own `impl`.

use super::builder::Builder;
use super::expr::Use;
use super::value::{Column, Object, Place, Typed};
use super::{Flow, Lowerer};
use crate::front::describe;
use crate::front::syntax::{Comparison, Expr, SlotId};
use crate::front::types::{RecordKind, Scalar, Type};
use crate::ir::{Operator, Value};
use std::cmp::Ordering;

impl Comparison {
    /// The name of its trait's method.
    fn method(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn named(method: &str) -> Option<Self> {
        [Self::Eq, Self::Ne, Self::Lt, Self::Le, Self::Gt, Self::Ge].into_iter().find(|op| op.method() == method)
    }
}

/// How one value stands to another. None of the three holds where a NaN decides.
#[derive(Clone, Copy)]
pub struct Relation {
    pub less: Value,
    pub equal: Value,
    pub greater: Value,
}

impl Relation {
    fn holds(self, op: Comparison, ir: &Builder) -> Value {
        match op {
            Comparison::Eq => self.equal,
            Comparison::Ne => ir.not(self.equal),
            Comparison::Lt => self.less,
            Comparison::Le => ir.or(self.less, self.equal),
            Comparison::Gt => self.greater,
            Comparison::Ge => ir.or(self.greater, self.equal),
        }
    }

    /// `next` breaks a tie, where it `counts`.
    fn then(self, next: Self, counts: Value, ir: &Builder) -> Self {
        let decides = ir.and(self.equal, counts);
        Self {
            less: ir.or(self.less, ir.and(decides, next.less)),
            equal: ir.and(self.equal, ir.or(next.equal, ir.not(counts))),
            greater: ir.or(self.greater, ir.and(decides, next.greater)),
        }
    }

    fn tie(ir: &Builder) -> Self {
        Self { less: ir.bit(false), equal: ir.bit(true), greater: ir.bit(false) }
    }

    /// As `partial_cmp` gives it.
    pub fn ordering(self, ir: &Builder) -> Object {
        let sign = ir.select(self.less, ir.constant(u64::MAX, 8), ir.resize(self.greater, 8));
        let ordering = Object::new(describe::<Ordering>(), vec![Column::Word(sign)]);
        Object::option(ir.or(self.holds(Comparison::Le, ir), self.greater), ordering)
    }
}

impl Builder {
    pub fn compare(&self, op: Comparison, a: Typed, b: Value) -> Value {
        let float = |operator| self.apply(operator, &[a.value, b], 1);
        match (op, a.scalar.is_float()) {
            (Comparison::Ne, _) => self.not(self.compare(Comparison::Eq, a, b)),
            (Comparison::Gt, _) => self.compare(Comparison::Lt, a.with(b), a.value),
            (Comparison::Ge, _) => self.compare(Comparison::Le, a.with(b), a.value),
            (Comparison::Eq, true) => float(Operator::FloatEqual),
            (Comparison::Lt, true) => float(Operator::FloatLess),
            (Comparison::Le, true) => float(Operator::FloatLessEqual),
            (Comparison::Eq, false) => self.equal(a.value, b),
            (Comparison::Lt, false) => self.less(a.value, b, a.signed()),
            (Comparison::Le, false) => self.at_most(a.value, b, a.signed()),
        }
    }

    fn relate(&self, a: Typed, b: Value) -> Relation {
        let [less, equal, greater] = [Comparison::Lt, Comparison::Eq, Comparison::Gt].map(|op| self.compare(op, a, b));
        Relation { less, equal, greater }
    }
}

impl Lowerer<'_> {
    pub fn comparison(
        &mut self,
        op: Comparison,
        left: &'static Expr,
        right: &'static Expr,
        slot: Option<SlotId>,
    ) -> Flow<Value> {
        let mut left = self.place(left, Use::Read)?;
        if let Type::Scalar(_) = left.ty {
            // The right side may change it.
            let now = self.read(&left)?;
            left = self.hold("value", now);
        }
        let right = self.place(right, Use::Read)?;
        let Some(slot) = slot.filter(|_| left.ty.is_user_defined() || right.ty.is_user_defined()) else {
            return self.compare(op, left, right);
        };
        let name = op.method();
        let provider = if matches!(op, Comparison::Eq | Comparison::Ne) { "eq" } else { "partial_cmp" };
        let Some(method) = self.device_method(slot, &[&name, provider])? else {
            self.confirm_derived(&name, slot, |this, left, right| this.compare(op, left, right).map(Object::bool))?;
            return self.compare(op, left, right);
        };
        let called = method.function.syntax.name;
        let answer = self.inline(method, vec![Object::reference(left), Object::reference(right)])?;
        if called != "partial_cmp" {
            let answer = self.scalar(answer)?.value;
            return Ok(if called == name { answer } else { self.ir.not(answer) });
        }
        let (is_ordered, sign) = (self.scalar(answer.field(0))?.value, self.scalar(answer.field(1))?);
        Ok(self.ir.and(is_ordered, self.ir.compare(op, sign, self.ir.like(sign.value, 0))))
    }

    pub fn compare(&mut self, op: Comparison, left: Place, right: Place) -> Flow<Value> {
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        if let Type::Scalar(_) = left.ty {
            let (a, b) = self.read_scalars(&left, &right)?;
            return Ok(self.ir.compare(op, a, b));
        }
        Ok(self.relate(left, right)?.holds(op, self.ir))
    }

    fn read_scalars(&mut self, left: &Place, right: &Place) -> Flow<(Typed, Value)> {
        let (a, b) = (self.read(left)?, self.read(right)?);
        Ok((self.scalar(a)?, self.scalar(b)?.value))
    }

    pub fn relate(&mut self, left: Place, right: Place) -> Flow<Relation> {
        let (ir, left, right) = (self.ir, self.peel(left)?, self.peel(right)?);
        let mut field = |position| self.relate(ir.field(&left, position), ir.field(&right, position));
        match &left.ty {
            Type::Record(record) if record.kind == RecordKind::Option => {
                let (tags, payloads) = (field(0)?, field(1)?);
                Ok(tags.then(payloads, self.is_some(&left)?, ir))
            }
            Type::Record(record) => (0..record.fields.len())
                .try_fold(Relation::tie(ir), |all, at| Ok(all.then(field(at)?, ir.bit(true), ir))),
            Type::Array(..) | Type::Slice(_) => self.relate_elements(&left, &right),
            _ => self.read_scalars(&left, &right).map(|(a, b)| ir.relate(a, b)),
        }
    }

    fn relate_elements(&mut self, left: &Place, right: &Place) -> Flow<Relation> {
        const STRAIGHT_LINE_ELEMENTS: u64 = 32;
        let (ir, common) = (self.ir, self.ir.lesser(left.length, right.length));
        let step = |this: &mut Self, so_far: Relation, at| {
            Ok(so_far.then(this.relate(ir.element(left, at), ir.element(right, at))?, ir.bit(true), ir))
        };
        let elements = if let Some(count @ ..=STRAIGHT_LINE_ELEMENTS) = ir.as_constant(common) {
            (0..count).try_fold(Relation::tie(ir), |so_far, at| step(self, so_far, ir.constant(at, 64)))?
        } else {
            let [less, equal, greater] = [false, true, false].map(|set| ir.register("order", ir.bit(set), ir.depth()));
            let so_far = || Relation { less: ir.get(less), equal: ir.get(equal), greater: ir.get(greater) };
            self.count_to(common, |this, at| {
                let next = step(this, so_far(), at)?;
                [(less, next.less), (equal, next.equal), (greater, next.greater)]
                    .into_iter()
                    .for_each(|(to, bit)| ir.set(to, bit));
                Ok(())
            })?;
            so_far()
        };
        Ok(elements.then(
            ir.relate(Typed { value: left.length, scalar: Scalar::USIZE }, right.length),
            ir.bit(true),
            ir,
        ))
    }
}
