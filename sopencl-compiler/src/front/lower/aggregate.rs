//! Puts arrays, structs, constants and arguments together from their parts.

use super::builder::Scope;
use super::expr::Use;
use super::value::{Column, Object, leaves};
use super::{Flow, Lowerer};
use crate::front::syntax::{Expr, Literal};
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::Value;

impl Lowerer<'_> {
    pub fn literal(&self, literal: Literal, hint: Scalar) -> Object {
        // Under a cast to another kind of number, a literal has Rust's default type.
        let (bits, scalar) = match (literal, hint) {
            (Literal::Int(bits), Scalar::Float { .. }) => (bits, Scalar::I32),
            (Literal::Int(bits), _) => (bits, hint),
            (Literal::Float(single, _), Scalar::Float { bits: 32 }) => (single.into(), hint),
            (Literal::Float(_, double), _) => (double.into(), Scalar::Float { bits: 64 }),
        };
        Object::scalar(self.ir.integer(bits, scalar.bits()), scalar)
    }

    pub fn array(&mut self, element: &Type, elements: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        let ty = Type::array(element.clone(), elements.len());
        let column = |(leaf, (_, count)): (usize, (&Type, usize))| {
            let mut values = Vec::new();
            for element in &elements {
                match &element.columns[leaf] {
                    Column::Word(value) => values.resize(values.len() + count, *value),
                    Column::Words(words) => values.extend(&words.values),
                    _ => return None,
                }
            }
            (!values.is_empty()).then(|| Column::of(values))
        };
        self.check_size(&ty)?;
        match leaves(element).into_iter().enumerate().map(column).collect() {
            Some(columns) => Ok(Object::new(ty, columns)),
            None if ty.words() == 0 => Ok(self.empty(ty)),
            None => self.build("array", &ty, |this, array| {
                let mut elements = elements.into_iter().enumerate();
                elements.try_for_each(|(position, element)| this.write(&ir.element(array, ir.usize(position)), element))
            }),
        }
    }

    /// The one value of a type without words.
    fn empty(&self, ty: Type) -> Object {
        let zero = |(leaf, _): (&Type, usize)| {
            Column::Word(self.ir.constant(0, if let Type::Scalar(scalar) = leaf { scalar.bits() } else { 1 }))
        };
        let columns = leaves(&ty).into_iter().map(zero).collect();
        Object::new(ty, columns)
    }

    /// `[element; N]`, of type `ty`.
    pub fn repeated(&mut self, element: Object, ty: Type) -> Flow<Object> {
        self.check_size(&ty)?;
        match ty {
            Type::Array(_, length) if !element.columns.iter().all(|column| matches!(column, Column::Word(_))) => {
                let element_ty = element.ty.clone();
                self.array(&element_ty, vec![element; length])
            }
            _ => Ok(Object::new(ty, element.columns)),
        }
    }

    pub fn structure(&mut self, ty: Type, given: &'static [(&str, Expr)], base: Option<&'static Expr>) -> Flow<Object> {
        let mut fields = vec![None; ty.fields().len()];
        let values = self.exprs(given.iter().map(|(_, value)| value))?;
        let (values, base) = self.holding(values, |this| base.map(|base| this.place(base, Use::Read)).transpose())?;
        for ((name, _), value) in given.iter().zip(values) {
            fields[self.position(&ty, name)?] = Some(value);
        }
        if let Some(base) = base {
            for (position, field) in fields.iter_mut().enumerate().filter(|(_, field)| field.is_none()) {
                *field = Some(self.take(&self.ir.field(&base, position))?);
            }
        }
        self.construct(ty, fields.into_iter().flatten().collect())
    }

    /// A struct from its fields, whose references are coerced to its own.
    pub fn construct(&mut self, ty: Type, fields: Vec<Object>) -> Flow<Object> {
        let fields = fields.into_iter().zip(ty.fields()).map(|(object, field)| self.coerce(object, &field.ty));
        let fields = fields.collect::<Flow<Vec<_>>>()?;
        Ok(Object::record(ty, fields))
    }

    pub fn position(&self, record: &Type, name: &str) -> Flow<usize> {
        let module = self.activation.instance.function.syntax.module;
        let is_inside =
            |own: &str| module.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"));
        let is_private =
            record.declaration().is_some_and(|(_, it)| it.shadowed.contains(&name) && !is_inside(it.module));
        record.position(name).filter(|_| !is_private).map_or_else(|| self.refuse_deref(), Ok)
    }

    pub fn range(&mut self, start: Option<&'static Expr>, end: Option<&'static Expr>, inclusive: bool) -> Flow<Object> {
        let bounds = [("start", start), ("end", end)].into_iter().filter_map(|(name, bound)| Some((name, bound?)));
        let mut bounds = bounds.map(|(name, bound)| Ok((name, self.expr(bound)?))).collect::<Flow<Vec<_>>>()?;
        bounds.extend((inclusive && start.is_some()).then(|| ("is_exhausted", Object::bool(self.ir.bit(false)))));
        let fields = bounds.iter().map(|(name, bound)| (*name, bound.ty.clone()));
        Ok(Object::record(
            Type::record(RecordKind::Range { inclusive }, fields),
            bounds.into_iter().map(|(_, bound)| bound),
        ))
    }

    /// A constant from the words that [`Data`](crate::interface::data::Data) gives.
    pub fn constant(&mut self, name: &str, ty: &Type, words: Vec<u64>) -> Flow<Object> {
        let ir = self.ir;
        let mut words = words.into_iter();
        self.assemble(name, ty, &mut |scalar| ir.constant(words.next().unwrap_or(0), scalar.bits()))
    }

    /// A value whose scalars `next` gives in order.
    pub fn assemble(&mut self, name: &str, ty: &Type, next: &mut dyn FnMut(Scalar) -> Value) -> Flow<Object> {
        match ty {
            Type::Scalar(scalar) => {
                Ok(Object::scalar(self.ir.join(scalar.limbs().map(|(limb, _)| next(limb))), *scalar))
            }
            Type::Array(element, length) => {
                self.check_size(ty)?;
                let elements = (0..*length).map(|_| self.assemble(name, element, next)).collect::<Flow<_>>()?;
                self.array(element, elements)
            }
            Type::Record(record) => {
                let fields = record.fields.iter().map(|field| self.assemble(name, &field.ty, next));
                Ok(Object::record(ty.clone(), fields.collect::<Flow<Vec<_>>>()?))
            }
            Type::Reference { target, .. } => {
                let count = self.ir.as_constant(next(Scalar::USIZE)).unwrap_or(0) as usize;
                let held = match &**target {
                    _ if count == 0 => return Ok(Object::reference(self.nowhere(target))),
                    Type::Slice(element) => self.assemble(name, &Type::Array(element.clone(), count), next)?,
                    _ => self.assemble(name, target, next)?,
                };
                Ok(Object::reference(self.ir.chip_place(name, held.ty, held.columns, Scope::ROOT)))
            }
            Type::Slice(_) | Type::Opaque => self.refuse("this constant cannot become hardware: make it an array"),
        }
    }
}
