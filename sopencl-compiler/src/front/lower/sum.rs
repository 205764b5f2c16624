//! Values of [sum types](crate::interface::sums): making them, testing them, and `?`.
//!
//! The other variants' fields of a value hold zeros, or anything at all. Where rustc has no description of such a
//! field, as for the closure that a `None` lacks, the field is *vacant*: it has the type `never`, and so no bits.
//! Where control flow joins, a vacant field takes the type that another way in gives it.

use super::builder::Builder;
use super::memory::whole_columns;
use super::value::{Object, Place, Typed};
use super::{Flow, Lowerer};
use crate::front::Slot;
use crate::front::syntax::{Expr, Label, SlotId, Which};
use crate::interface::sums::{TAG, Variant};
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::{Sharing, Value};

/// The position of the payload of `Some`, and of the value of `Ok`.
pub const VALUE: usize = 1;
/// That of the error of `Err`.
pub const ERROR: usize = 2;

impl Object {
    pub fn vacant() -> Self {
        Self::new(Type::never(), Vec::new())
    }

    /// Either payload may be [vacant](Self::vacant).
    pub fn result(is_err: Value, value: Self, error: Self) -> Self {
        Self::record(Type::result(value.ty.clone(), error.ty.clone()), [Self::bool(is_err), value, error])
    }
}

impl Builder {
    pub fn some(&self, payload: Object) -> Object {
        Object::option(self.bit(true), payload)
    }

    /// Its payload is vacant.
    pub fn none(&self) -> Object {
        Object::option(self.bit(false), Object::vacant())
    }

    /// Its error is vacant.
    pub fn ok(&self, value: Object) -> Object {
        Object::result(self.bit(false), value, Object::vacant())
    }

    /// Its value is vacant.
    pub fn err(&self, error: Object) -> Object {
        Object::result(self.bit(true), Object::vacant(), error)
    }

    /// Whether a sum of type `ty` with this tag is a variant that has the field at `position`.
    pub fn has_field(&self, ty: &Type, tag: Value, position: usize) -> Value {
        self.is_variant(ty, tag, |variant| variant.fields.iter().any(|&(_, own)| own == position))
    }

    /// Whether it is one of the variants that are `meant`.
    pub fn is_variant(&self, ty: &Type, tag: Value, meant: impl Fn(&Variant) -> bool) -> Value {
        let (ours, others): (Vec<_>, Vec<_>) =
            ty.variants().iter().filter(|it| it.is_inhabited).partition(|it| meant(it));
        let is = |variant: &Variant| match (self.width(tag), variant.discriminant & 1) {
            (1, 0) => self.not(tag),
            (1, _) => tag,
            _ => self.equals(tag, variant.discriminant as u64),
        };
        let any = |variants: Vec<&Variant>| variants.into_iter().fold(self.bit(false), |any, it| self.or(any, is(it)));
        if others.len() < ours.len() { self.not(any(others)) } else { any(ours) }
    }
}

impl Lowerer<'_> {
    pub fn tag(&mut self, sum: &Place) -> Flow<Value> {
        if !sum.ty.is_sum() {
            return self.ill_typed("an enum");
        }
        let tag = self.read(&self.ir.field(sum, TAG))?;
        Ok(self.scalar(tag)?.value)
    }

    /// Whether an `Option` is `Some`, or a `Result` is `Ok`. The payload is then its field [`VALUE`].
    pub fn is_some(&mut self, sum: &Place) -> Flow<Value> {
        let tag = self.tag(sum)?;
        Ok(self.ir.has_field(&sum.ty, tag, VALUE))
    }

    /// The number of the variant of `ty` that a path names. It is None for one without a value.
    pub fn which_variant(&self, which: Which, ty: &Type) -> Flow<Option<usize>> {
        let inhabited = || ty.variants().iter().enumerate().filter(|(_, variant)| variant.is_inhabited);
        let find =
            |is_it: &dyn Fn(&Variant) -> bool| Ok(inhabited().find(|(_, it)| is_it(it)).map(|(number, _)| number));
        match which {
            Which::Sole => find(&|_| true),
            Which::Standard(name) => find(&|variant| variant.name == name),
            Which::Tested(slot) if let Slot::Variant(test) = self.slot(slot) => find(&|it| test(it.discriminant)),
            // `None` has no parentheses.
            _ if ty.record_kind() == Some(RecordKind::Option) => find(&|variant| !variant.fields.is_empty()),
            _ if ty.variants().len() == 1 => find(&|_| true),
            _ => self.refuse_unknown_variant(),
        }
    }

    /// The same for an enum without fields, whose variant may be written with empty braces.
    pub fn discriminant(&self, which: Which, scalar: Scalar) -> Flow<Typed> {
        let Scalar::Enum(kind) = scalar else { return self.ill_typed("an enum") };
        let is_it = |discriminant: &i128| match which {
            Which::Tested(slot) if let Slot::Variant(test) = self.slot(slot) => test(*discriminant),
            _ => kind.variants.len() == 1,
        };
        match kind.variants.iter().map(|&(_, discriminant)| discriminant).find(is_it) {
            Some(discriminant) => Ok(Typed { value: self.ir.constant(discriminant as u64, scalar.bits()), scalar }),
            None => self.refuse_unknown_variant(),
        }
    }

    fn refuse_unknown_variant<T>(&self) -> Flow<T> {
        self.refuse(
            "device code cannot tell which variant this is: take the value apart with `let` or `match`, and write your \
             own variant with its enum's name, and `Ok` or `Err` without",
        )
    }

    /// The variant of `ty` with this number, from its fields in their order.
    pub fn variant(&mut self, ty: &Type, number: usize, given: Vec<Object>) -> Flow<Object> {
        let variant = &ty.variants()[number];
        let Type::Scalar(tag) = ty.fields()[TAG].ty else { return self.ill_typed("a tag") };
        let mut fields = vec![Object::scalar(self.ir.constant(variant.discriminant as u64, tag.bits()), tag)];
        for (position, field) in ty.fields().iter().enumerate().skip(TAG + 1) {
            fields.push(match variant.fields.iter().position(|&(_, own)| own == position) {
                Some(own) if field.ty.is_never() => given[own].clone(),
                Some(own) => self.coerce(given[own].clone(), &field.ty)?,
                None => self.blank(&field.ty)?,
            });
        }
        Ok(if ty.declaration().is_some() { Object::record(ty.clone(), fields) } else { with_fields(ty, fields) })
    }

    /// `Variant { .. }`, whose fields are evaluated as they are written.
    pub fn braced_variant(&mut self, ty: &Type, which: Which, given: &'static [(&str, Expr)]) -> Flow<Object> {
        let values = given.iter().map(|(name, value)| Ok((*name, self.expr(value)?))).collect::<Flow<Vec<_>>>()?;
        let Some(number) = self.which_variant(which, ty)? else { return Err(super::Halt::Diverged) };
        let mut values: Vec<_> =
            values.into_iter().map(|(name, it)| (ty.variants()[number].index_of(name), it)).collect();
        values.sort_by_key(|&(index, _)| index);
        self.variant(ty, number, values.into_iter().map(|(_, value)| value).collect())
    }

    /// Zeros, and references that lead nowhere.
    pub fn blank(&mut self, ty: &Type) -> Flow<Object> {
        self.constant("blank", ty, Vec::new())
    }

    /// The object with zeros in those vacant fields to which `ty` gives a type.
    pub fn completed(&mut self, object: Object, ty: Option<&Type>) -> Flow<Object> {
        match ty {
            Some(ty) => self.fill_vacancies(object, ty, &|this, ty| this.blank(ty)),
            None => Ok(object),
        }
    }

    /// A whole variable in the frame at `depth`, with room for the fields that are vacant in it but not in `ty`.
    pub fn widened(&mut self, variable: &Place, ty: &Type, depth: usize) -> Flow<Place> {
        let columns = |place: &Place| Object::new(place.ty.clone(), whole_columns(place).unwrap_or_default().to_vec());
        if !has_vacancy(&variable.ty) {
            return Ok(variable.clone());
        }
        let room = |this: &mut Self, ty: &Type| Ok(columns(&this.allocate("value", ty, Sharing::Private, depth)?));
        let Object { ty, columns, .. } = self.fill_vacancies(columns(variable), ty, &room)?;
        Ok(self.ir.chip_place(&variable.name, ty, columns, self.ir.scope_at(depth)))
    }

    fn fill_vacancies(
        &mut self,
        object: Object,
        ty: &Type,
        fill: &dyn Fn(&mut Self, &Type) -> Flow<Object>,
    ) -> Flow<Object> {
        if object.ty.is_never() {
            return fill(self, ty);
        }
        if !has_vacancy(&object.ty) || object.ty.record_kind() != ty.record_kind() {
            return Ok(object);
        }
        let fields = ty.fields().iter().enumerate().map(|(at, it)| self.fill_vacancies(object.field(at), &it.ty, fill));
        Ok(with_fields(ty, fields.collect::<Flow<_>>()?))
    }

    /// `operand?` in the function that `label` leaves.
    pub fn question_mark(&mut self, operand: &'static Expr, label: Label, slot: SlotId) -> Flow<Object> {
        let ir = self.ir;
        let operand = self.expr(operand)?;
        let goes_on = self.is_some(&self.hold("value", operand.clone()))?;
        let leave = |this: &mut Self| {
            let residual = match (operand.ty.record_kind(), this.slot(slot + 1)) {
                (Some(RecordKind::Option), _) => ir.none(),
                (_, Slot::Empty) => ir.err(operand.field(ERROR)),
                _ => ir.err(this.call_with(slot + 1, vec![operand.field(ERROR)])?),
            };
            let result = this.slot_type(slot).ok();
            let residual = this.completed(residual, result.as_ref())?;
            this.leave(label, residual)
        };
        self.branch(goes_on, |_| Ok(Object::unit()), leave)?;
        Ok(operand.field(VALUE))
    }
}

/// Whether it is or holds a vacant field. What the user has declared is known in full.
fn has_vacancy(ty: &Type) -> bool {
    ty.is_never() || ty.declaration().is_none() && ty.fields().iter().any(|field| has_vacancy(&field.ty))
}

/// A record like those of `model`, whose fields have their own types.
fn with_fields(model: &Type, fields: Vec<Object>) -> Object {
    let types = model.fields().iter().zip(&fields).map(|(named, field)| (named.name, field.ty.clone()));
    Object::record(Type::record(model.record_kind().unwrap_or(RecordKind::Tuple), types), fields)
}
