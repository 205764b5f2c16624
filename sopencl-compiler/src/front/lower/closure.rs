//! Closures. One is a record of its captures, as in Rust, so it can be copied, returned and chosen like any value.

use super::expr::Use;
use super::instance::{Activation, Binding, Instance, Resolved};
use super::memory::whole_columns;
use super::value::{Column, Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::front::syntax::{Capture, Closure, Expr, Kind, SlotId};
use crate::interface::types::{RecordKind, Type};
use std::rc::Rc;

/// What all values of one closure's type share.
#[derive(Clone)]
pub struct Code {
    body: Body,
    /// The function that it stands in, which has its slots.
    instance: Rc<Instance>,
    is_library: bool,
}

#[derive(Clone)]
enum Body {
    /// With a flag for each capture: whether its field is a reference to the variable.
    Written(&'static Closure, Vec<bool>),
    /// A function that is named as a value.
    Named(SlotId),
}

/// A variable that never changes is copied, as the closure may have moved it and outlive it. That is no matter for an
/// array, which is never moved.
fn is_borrowed(capture: &Capture, ty: &Type) -> bool {
    fn stays(ty: &Type) -> bool {
        matches!(ty, Type::Array(..)) || ty.fields().iter().any(|field| stays(&field.ty))
    }
    capture.is_mutable || stays(ty)
}

/// The slot of the call that is all of `body`, and the name of its method.
fn sole_call(body: &Expr) -> Option<(SlotId, &'static str)> {
    match body.1 {
        Kind::Call(slot, _) => Some((slot, "")),
        Kind::Method(name, _, slot) => Some((slot, name)),
        Kind::Labelled(_, inner) | Kind::Coerce(inner, _) => sole_call(inner),
        Kind::Block([inner] | [inner, Expr(_, Kind::Tuple([]))]) => sole_call(inner),
        _ => None,
    }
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
        let number = self.number_of(Body::Written(syntax, borrows));
        let types = syntax.captures.iter().zip(&fields).map(|(it, field)| (self.name(it.variable), field.ty.clone()));
        Ok(Object::record(Type::record(RecordKind::Closure(number), types), fields))
    }

    /// The function in `slot`, as a closure without captures.
    pub fn function_value(&mut self, slot: SlotId) -> Object {
        Object::record(Type::record(RecordKind::Closure(self.number_of(Body::Named(slot))), []), [])
    }

    fn number_of(&mut self, body: Body) -> usize {
        let Activation { instance, is_library, .. } = &self.activation;
        let is_same = |code: &Code| match (&code.body, &body) {
            _ if !Rc::ptr_eq(&code.instance, instance) => false,
            (Body::Written(a, _), Body::Written(b, _)) => std::ptr::eq(*a, *b),
            (Body::Named(a), Body::Named(b)) => a == b,
            _ => false,
        };
        self.closures.iter().position(is_same).unwrap_or_else(|| {
            self.closures.push(Code { body, instance: instance.clone(), is_library: *is_library });
            self.closures.len() - 1
        })
    }

    fn code_of(&self, ty: &Type) -> Option<Code> {
        if let Some(RecordKind::Closure(number)) = ty.record_kind() {
            Some(self.closures[number].clone())
        } else {
            None
        }
    }

    pub fn call_closure(&mut self, callee: &'static Expr, arguments: &'static [Expr]) -> Flow<Object> {
        let environment = self.peeled_place(callee, Use::Read)?;
        let arguments = self.exprs(arguments)?;
        self.call_value(&environment, arguments)
    }

    /// A place for a closure that is about to be called, in which it keeps its changes from one call to the next.
    pub fn callable(&mut self, closure: Object) -> Flow<Place> {
        let Some(Code { body: Body::Written(syntax, borrows), .. }) = self.code_of(&closure.ty) else {
            return Ok(self.hold("closure", closure));
        };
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
        let Some(Code { body, instance, is_library }) = self.code_of(&environment.ty) else {
            return self.refuse("only a closure can be called as a value: call the function by its name");
        };
        let mut activation = Activation::new(instance, self.jumps.len(), is_library);
        let (syntax, borrows) = match body {
            Body::Written(syntax, borrows) => (syntax, borrows),
            Body::Named(slot) => return self.activate(activation, |this| this.call_with(slot, arguments)),
        };
        for (position, (capture, is_borrowed)) in syntax.captures.iter().zip(borrows).enumerate() {
            let name = activation.instance.function.syntax.variables[capture.variable];
            let field = Place { name: name.into(), ..self.ir.field(&environment, position) };
            activation.variables[capture.variable] = Binding::Bound(self.captured(field, capture, is_borrowed)?);
        }
        // The closure may keep an argument among its captures.
        let lent = |arguments: &[Object]| {
            let captures = Type::reference(environment.ty.clone(), true);
            arguments.iter().map(|argument| argument.ty.clone()).chain([captures]).collect()
        };
        self.dropping_arguments(arguments, lent, |this, arguments| {
            this.activate(activation, |this| {
                let mut params = syntax.params.iter().zip(arguments);
                params.try_for_each(|(pattern, argument)| this.bind_object(pattern, argument))?;
                this.expr(&syntax.body)
            })
        })
    }

    /// The name of the helper or the method that a closure of this type calls, if that is all it does.
    pub fn sole_callee(&mut self, closure: &Type) -> Option<&'static str> {
        let Code { body, instance, is_library } = self.code_of(closure)?;
        let (slot, name) = match body {
            Body::Written(syntax, _) => sole_call(&syntax.body)?,
            Body::Named(slot) => (slot, ""),
        };
        let callee = self.activate(Activation::new(instance, 0, is_library), |this| this.resolve(slot, name));
        if let Ok(Resolved::Function(helper)) = callee { Some(helper.function.syntax.name) } else { None }
    }

    /// The place that the closure's body means by the variable in `field`.
    fn captured(&mut self, field: Place, capture: &Capture, is_borrowed: bool) -> Flow<Place> {
        let is_fixed = whole_columns(&field).is_some_and(|columns| !columns.iter().all(Column::is_mutable));
        if !(is_borrowed || capture.is_mutable && is_fixed) {
            return Ok(field);
        }
        let object = self.read(&field)?;
        // A closure that is called once may change its captures, though it is bound without `mut`.
        if is_borrowed { self.referent(&object) } else { self.variable(&field.name, object, self.ir.depth()) }
    }
}
