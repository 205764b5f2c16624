//! Closures. One is a record of its captures, as in Rust, so it can be copied, returned and chosen like any value.

use super::expr::Use;
use super::instance::{Activation, Binding, Instance};
use super::memory::whole_columns;
use super::value::{Column, Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::front::syntax::{Capture, Closure, Expr};
use crate::interface::types::{RecordKind, Type};
use std::rc::Rc;

/// What all values of one closure's type share.
#[derive(Clone)]
pub struct Code {
    syntax: &'static Closure,
    /// The function that it stands in, which has its slots.
    instance: Rc<Instance>,
    is_library: bool,
    /// For each capture, whether its field is a reference to the variable.
    borrows: Vec<bool>,
}

/// A variable that never changes is copied, as the closure may have moved it and outlive it. That is no matter for an
/// array, which is never moved, and an iterator cannot be copied.
fn is_borrowed(capture: &Capture, ty: &Type) -> bool {
    fn stays(ty: &Type) -> bool {
        matches!(ty, Type::Array(..) | Type::Opaque) || ty.fields().iter().any(|field| stays(&field.ty))
    }
    capture.is_mutable || stays(ty)
}

impl Lowerer<'_> {
    pub fn closure(&mut self, syntax: &'static Closure) -> Flow<Object> {
        let mut fields = Vec::new();
        let mut borrows = Vec::new();
        for capture in syntax.captures {
            let Binding::Bound(place) = self.activation.variables[capture.variable].clone() else {
                return Err(Halt::Diverged);
            };
            let is_borrowed = !syntax.is_move && is_borrowed(capture, &place.ty);
            fields.push(if is_borrowed { Object::reference(place) } else { self.read(&place)? });
            borrows.push(is_borrowed);
        }
        let Activation { instance, is_library, .. } = &self.activation;
        let is_same = |code: &Code| std::ptr::eq(code.syntax, syntax) && Rc::ptr_eq(&code.instance, instance);
        let number = self.closures.iter().position(is_same).unwrap_or_else(|| {
            self.closures.push(Code { syntax, instance: instance.clone(), is_library: *is_library, borrows });
            self.closures.len() - 1
        });
        let types = syntax.captures.iter().zip(&fields).map(|(it, field)| (self.name(it.variable), field.ty.clone()));
        Ok(Object::record(Type::record(RecordKind::Closure(number), types), fields))
    }

    pub fn call_closure(&mut self, callee: &'static Expr, arguments: &'static [Expr]) -> Flow<Object> {
        let environment = self.peeled_place(callee, Use::Read)?;
        let arguments = self.exprs(arguments)?;
        self.call_value(&environment, arguments)
    }

    /// A place for a closure that is about to be called, in which it keeps its changes from one call to the next.
    pub fn callable(&mut self, closure: Object) -> Flow<Place> {
        let Some(RecordKind::Closure(number)) = closure.ty.record_kind() else {
            return Ok(self.hold("closure", closure));
        };
        let Code { syntax, borrows, .. } = self.closures[number].clone();
        let mut columns = Vec::new();
        for (position, (capture, is_borrowed)) in syntax.captures.iter().zip(borrows).enumerate() {
            let field = closure.field(position);
            if capture.is_mutable && !is_borrowed {
                let variable = self.variable(closure.ty.fields()[position].name, field, self.ir.depth())?;
                columns.extend_from_slice(whole_columns(&variable).unwrap_or_default());
            } else {
                columns.extend(field.columns);
            }
        }
        Ok(self.ir.chip_place("closure", closure.ty, columns, self.ir.scope()))
    }

    /// Calls the closure that `callee` holds or refers to.
    pub fn call_value(&mut self, callee: &Place, arguments: Vec<Object>) -> Flow<Object> {
        let environment = self.peel(callee.clone())?;
        let Some(RecordKind::Closure(number)) = environment.ty.record_kind() else {
            return self.refuse("only a closure can be called as a value: call the function by its name");
        };
        let Code { syntax, instance, is_library, borrows } = self.closures[number].clone();
        let mut activation = Activation::new(instance, self.jumps.len(), is_library);
        for (position, (capture, is_borrowed)) in syntax.captures.iter().zip(borrows).enumerate() {
            let name = activation.instance.function.syntax.variables[capture.variable];
            let field = Place { name: name.into(), ..self.ir.field(&environment, position) };
            activation.variables[capture.variable] = Binding::Bound(self.captured(field, capture, is_borrowed)?);
        }
        self.activate(activation, |this| {
            let mut params = syntax.params.iter().zip(arguments);
            params.try_for_each(|(pattern, argument)| this.bind_object(pattern, argument))?;
            this.expr(&syntax.body)
        })
    }

    /// The place that the closure's body means by the variable in `field`.
    fn captured(&mut self, field: Place, capture: &Capture, is_borrowed: bool) -> Flow<Place> {
        let is_fixed = whole_columns(&field).is_some_and(|columns| !columns.iter().all(Column::is_mutable));
        if !(is_borrowed || capture.is_mutable && is_fixed) {
            return Ok(field);
        }
        let object = self.read(&field)?;
        // A closure that is called once may change its captures, though it is bound without `mut`.
        if is_borrowed { self.referent(&object) } else { self.variable_unless_opaque(&field.name, object) }
    }
}
