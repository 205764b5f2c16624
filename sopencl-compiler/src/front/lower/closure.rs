//! Closures. One is a record of its captures, as in Rust, so it can be copied, returned and chosen like any value.

use super::captures::{Moves, Path, captured_parts};
use super::expr::Use;
use super::instance::{Activation, Binding, Instance, Resolved};
use super::lifetimes::Lifetime;
use super::memory::{columns, whole_columns};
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
    /// With what the field of each capture is, and whether a call moves something out of one.
    Written { syntax: &'static Closure, modes: Vec<Mode>, moves: Moves },
    /// A function that is named as a value.
    Named(SlotId),
}

#[derive(Clone, PartialEq)]
enum Mode {
    /// A copy of the variable, which owns none of its ends.
    Copied,
    /// A reference to it.
    Borrowed,
    /// A copy that has taken some of its ends.
    Moved,
    /// A reference, and a copy that has taken the parts on these paths.
    Split(Vec<Path>),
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
        let bound = |capture: &Capture| match &self.activation.variables[capture.variable] {
            Binding::Bound(place) => Ok(place.clone()),
            Binding::Deferred(_) => Err(Halt::Diverged),
        };
        let places = syntax.captures.iter().map(bound).collect::<Flow<Vec<_>>>()?;
        let mentions = if places.iter().any(|it| self.owns_ends(&it.ty)) { self.mentions(syntax) } else { Vec::new() };
        let (mut modes, mut fields) = (Vec::new(), Vec::new());
        for (capture, place) in syntax.captures.iter().zip(places) {
            let is_borrowed = !syntax.is_move && is_borrowed(capture, &place.ty);
            let (mode, field) =
                self.capture(place, captured_parts(syntax, &mentions, capture.variable), is_borrowed)?;
            modes.push(mode);
            fields.push(field);
        }
        let moves = mentions.iter().map(|mention| mention.moves).fold(Moves::No, Moves::max);
        let number = self.number_of(Body::Written { syntax, modes, moves });
        let types = syntax.captures.iter().zip(&fields).map(|(it, field)| (self.name(it.variable), field.ty.clone()));
        Ok(Object::record(Type::record(RecordKind::Closure(number), types), fields))
    }

    /// The field for a variable of which the closure uses `parts`. What it does not take `is_borrowed`, or else copied.
    fn capture(&mut self, variable: Place, parts: Vec<(Path, bool)>, is_borrowed: bool) -> Flow<(Mode, Object)> {
        let takes_all = parts.iter().all(|&(_, is_moved)| is_moved);
        let moved = parts.into_iter().filter(|(_, is_moved)| *is_moved).map(|(path, _)| path);
        let moved: Vec<_> = moved.filter(|path| self.owns_ends(&self.part_at(&variable, path).ty)).collect();
        if moved.is_empty() {
            return Ok(if is_borrowed {
                (Mode::Borrowed, Object::reference(variable))
            } else {
                (Mode::Copied, self.read(&variable)?)
            });
        }
        let copy = self.unowned_copy(&variable)?;
        moved.iter().try_for_each(|path| self.hand_over(&self.part_at(&copy, path), &self.part_at(&variable, path)))?;
        let copy = self.read(&copy)?;
        Ok(match is_borrowed && !takes_all {
            true => (Mode::Split(moved), Object::tuple([Object::reference(variable), copy])),
            false => (Mode::Moved, copy),
        })
    }

    fn part_at(&self, variable: &Place, path: &Path) -> Place {
        path.iter().fold(variable.clone(), |record, &position| self.ir.field(&record, position))
    }

    /// Whether `ty` is a closure that has taken nothing for the field at `position`.
    pub fn is_lent_to(&self, ty: &Type, position: usize) -> bool {
        matches!(self.body_of(ty), Some(Body::Written { modes, .. }) if modes[position] == Mode::Copied)
    }

    /// Whether a call here uses up a closure of this type.
    pub fn is_called_once(&self, ty: &Type) -> bool {
        matches!(self.body_of(ty), Some(Body::Written { moves: Moves::Yes, .. }))
            || self.activation.instance.called_once.borrow().contains(ty)
    }

    /// Whether the closure stands in the present function. Any other knows it only by a bound.
    pub fn is_own_closure(&self, ty: &Type) -> bool {
        self.code_of(ty).is_some_and(|code| Rc::ptr_eq(&code.instance, &self.activation.instance))
    }

    /// The function in `slot`, as a closure without captures.
    pub fn function_value(&mut self, slot: SlotId) -> Object {
        Object::record(Type::record(RecordKind::Closure(self.number_of(Body::Named(slot))), []), [])
    }

    fn number_of(&mut self, body: Body) -> usize {
        let Activation { instance, is_library, .. } = &self.activation;
        let is_same = |code: &Code| match (&code.body, &body) {
            _ if !Rc::ptr_eq(&code.instance, instance) => false,
            // What a generic function's closure takes may differ from call to call.
            (Body::Written { syntax: a, modes, moves }, Body::Written { syntax: b, modes: others, moves: also }) => {
                std::ptr::eq(*a, *b) && modes == others && moves == also
            }
            (Body::Named(a), Body::Named(b)) => a == b,
            _ => false,
        };
        self.closures.iter().position(is_same).unwrap_or_else(|| {
            self.closures.push(Code { body, instance: instance.clone(), is_library: *is_library });
            self.closures.len() - 1
        })
    }

    fn code_of(&self, ty: &Type) -> Option<&Code> {
        if let Some(RecordKind::Closure(number)) = ty.record_kind() { Some(&self.closures[number]) } else { None }
    }

    fn body_of(&self, ty: &Type) -> Option<&Body> {
        self.code_of(ty).map(|code| &code.body)
    }

    pub fn call_closure(&mut self, callee: &'static Expr, arguments: &'static [Expr]) -> Flow<Object> {
        let environment = self.place(callee, Use::Read)?;
        if self.owns_ends(&environment.ty) && self.is_called_once(&environment.ty) {
            let closure = self.take(&environment)?;
            let (mut closure, arguments) = self.holding(vec![closure], |this| this.exprs(arguments))?;
            return self.call_once(closure.remove(0), arguments);
        }
        let is_in_doubt = matches!(self.body_of(&environment.ty), Some(Body::Written { moves: Moves::Perhaps, .. }));
        if is_in_doubt && self.owns_ends(&environment.ty) && self.is_own_closure(&environment.ty) {
            return self.refuse(
                "this closure owns an end of a channel, and a call closes that if it moves another capture, which \
                 only rustc can tell: `drop` the end inside the closure, or remove `move` so that it borrows the end",
            );
        }
        let environment = self.peel(environment)?;
        let arguments = self.exprs(arguments)?;
        self.call_value(&environment, arguments)
    }

    /// Calls a closure, and then drops it.
    pub fn call_once(&mut self, closure: Object, arguments: Vec<Object>) -> Flow<Object> {
        self.scoped(Lifetime::Operand, |this| this.callable(closure).and_then(|it| this.call_value(&it, arguments)))
    }

    /// The same for one that is moved out of a place.
    pub fn use_up(&mut self, closure: &Place, arguments: Vec<Object>) -> Flow<Object> {
        self.take(closure).and_then(|closure| self.call_once(closure, arguments))
    }

    /// A place for a closure that is about to be called, in which it keeps its changes from one call to the next. The
    /// closure is dropped with the other operands.
    pub fn callable(&mut self, closure: Object) -> Flow<Place> {
        let Some(Body::Written { syntax, modes, .. }) = self.body_of(&closure.ty).cloned() else {
            return Ok(self.hold("closure", closure));
        };
        let mut columns = Vec::new();
        for (position, (capture, mode)) in syntax.captures.iter().zip(modes).enumerate() {
            let field = closure.field(position);
            if capture.is_mutable && mode != Mode::Borrowed {
                let variable = self.variable(closure.ty.fields()[position].name, field, self.ir.depth())?;
                columns.extend_from_slice(whole_columns(&variable).unwrap_or_default());
            } else {
                columns.extend(field.columns);
            }
        }
        match self.owns_ends(&closure.ty) {
            true => self.own("closure", Object::new(closure.ty, columns), Lifetime::Operand),
            false => Ok(self.ir.chip_place("closure", closure.ty, columns, self.ir.scope())),
        }
    }

    /// Calls the closure that `callee` holds or refers to.
    pub fn call_value(&mut self, callee: &Place, arguments: Vec<Object>) -> Flow<Object> {
        let environment = self.peel(callee.clone())?;
        let Some(Code { body, instance, is_library }) = self.code_of(&environment.ty).cloned() else {
            return self.refuse("only a closure can be called as a value: call the function by its name");
        };
        let mut activation = Activation::new(instance, self.jumps.len(), is_library);
        let (syntax, modes) = match body {
            Body::Written { syntax, modes, .. } => (syntax, modes),
            Body::Named(slot) => return self.activate(activation, |this| this.call_with(slot, arguments)),
        };
        for (position, (capture, mode)) in syntax.captures.iter().zip(modes).enumerate() {
            let name = activation.instance.function.syntax.variables[capture.variable];
            let field = Place { name: name.into(), ..self.ir.field(&environment, position) };
            activation.variables[capture.variable] = Binding::Bound(self.captured(field, capture, mode)?);
        }
        self.activate(activation, |this| {
            this.enclosed(|this| {
                let mut params = syntax.params.iter().zip(arguments);
                params.try_for_each(|(pattern, argument)| this.bind_object(pattern, argument))?;
                this.expr(&syntax.body)
            })
        })
    }

    /// The name of the helper or the method that a closure of this type calls, if that is all it does.
    pub fn sole_callee(&mut self, closure: &Type) -> Option<&'static str> {
        let Code { body, instance, is_library } = self.code_of(closure)?.clone();
        let (slot, name) = match body {
            Body::Written { syntax, .. } => sole_call(&syntax.body)?,
            Body::Named(slot) => (slot, ""),
        };
        let callee = self.activate(Activation::new(instance, 0, is_library), |this| this.resolve(slot, name));
        if let Ok(Resolved::Function(helper)) = callee { Some(helper.function.syntax.name) } else { None }
    }

    /// The place that the closure's body means by the variable in `field`.
    fn captured(&mut self, field: Place, capture: &Capture, mode: Mode) -> Flow<Place> {
        let is_fixed = whole_columns(&field).is_some_and(|columns| !columns.iter().all(Column::is_mutable));
        match mode {
            Mode::Borrowed => self.read(&field).and_then(|reference| self.referent(&reference)),
            Mode::Split(paths) => self.spliced(&field, &paths),
            // A closure that is called once may change its captures, though it is bound without `mut`.
            _ if capture.is_mutable && is_fixed => {
                self.read(&field).and_then(|object| self.variable(&field.name, object, self.ir.depth()))
            }
            _ => Ok(field),
        }
    }

    /// The borrowed variable, but with the closure's own parts on these paths.
    fn spliced(&mut self, field: &Place, paths: &[Path]) -> Flow<Place> {
        let reference = self.read(&self.ir.field(field, 0))?;
        let (variable, own) = (self.referent(&reference)?, self.ir.field(field, 1));
        let (mut columns, own) = (columns(&variable).to_vec(), columns(&own));
        if columns.is_empty() || own.is_empty() {
            return self
                .refuse("this closure both takes and borrows parts of a variable: take it apart with `let` first");
        }
        for path in paths {
            let (first, part) = path.iter().fold((0, &variable.ty), |(first, record), &position| {
                (first + record.fields()[position].first_leaf, &record.fields()[position].ty)
            });
            columns[first..][..part.leaves()].clone_from_slice(&own[first..][..part.leaves()]);
        }
        Ok(self.ir.chip_place(&field.name, variable.ty.clone(), columns, self.ir.scope()))
    }
}
