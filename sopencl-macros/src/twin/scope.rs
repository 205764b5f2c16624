//! The variables in scope, and what syntax alone says about each.

use super::shapes::Shape;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Pat, PatIdent};

#[derive(Clone)]
pub enum Binding {
    /// A `#[local]` variable. The twin holds a `&mut` to it.
    Local,
    /// Perhaps a reference, which operators follow unseen. `address` holds its target's address.
    Reference { address: Option<Ident> },
    /// A tuple or an array that is private, though its elements may be references.
    Aggregate,
    /// Leads to no buffer and no local memory.
    Unshared,
    /// A value that is no reference, but may hold some.
    Unknown,
}

pub struct Variable {
    name: Ident,
    pub binding: Binding,
    pub shape: Shape,
}

/// A closure whose body is being rewritten.
struct Closure {
    /// The variables before this one are captured.
    first: usize,
    is_move: bool,
    /// Whether each parameter has a type.
    is_typed: bool,
    /// The parts of `#[local]` variables that it copies when it is made.
    copied: Vec<(Ident, Expr)>,
}

#[derive(Default)]
pub struct Scope {
    variables: Vec<Variable>,
    closures: Vec<Closure>,
}

impl Scope {
    pub fn mark(&self) -> usize {
        self.variables.len()
    }

    pub fn leave(&mut self, mark: usize) {
        self.variables.truncate(mark);
    }

    pub fn enter_closure(&mut self, is_move: bool, is_typed: bool) {
        self.closures.push(Closure { first: self.mark(), is_move, is_typed, copied: Vec::new() });
    }

    /// Gives the `#[local]` variables that the closure copies, each with a part of it that the closure uses.
    pub fn leave_closure(&mut self) -> Vec<(Ident, Expr)> {
        let Some(closure) = self.closures.pop() else { return Vec::new() };
        self.leave(closure.first);
        closure.copied
    }

    /// Whether rustc may learn some types of the innermost body only from the calls of a closure.
    pub fn is_inferred_later(&self) -> bool {
        self.closures.iter().any(|closure| !closure.is_typed)
    }

    pub fn bind_name(&mut self, name: &Ident, binding: Binding, shape: Shape) {
        self.variables.push(Variable { name: variable(name), binding, shape });
    }

    /// Binds the variables of a pattern that matches a value of this shape.
    pub fn bind(&mut self, pattern: &Pat, shape: Shape) {
        Binder { scope: self, shape }.visit_pat(pattern);
    }

    fn position(&self, expr: &Expr) -> Option<usize> {
        let Expr::Path(path) = expr else { return None };
        self.variables.iter().rposition(|variable| path.path.is_ident(&variable.name))
    }

    pub fn variable(&self, expr: &Expr) -> Option<&Variable> {
        Some(&self.variables[self.position(expr)?])
    }

    /// What `expr` is, if it is a path. A constant or a static is unshared, and so is a closure's copy of a `#[local]`.
    pub fn lookup(&self, expr: &Expr) -> Option<&Binding> {
        let variable = self.variable(expr).filter(|_| self.copier(expr).is_none());
        matches!(expr, Expr::Path(_)).then(|| variable.map_or(&Binding::Unshared, |variable| &variable.binding))
    }

    /// Whether `expr` is a variable from outside the innermost closure.
    pub fn is_captured(&self, expr: &Expr) -> bool {
        self.position(expr).zip(self.closures.last()).is_some_and(|(position, closure)| position < closure.first)
    }

    /// The outermost `move` closure that captures `expr`, if that is a `#[local]` variable.
    fn copier(&self, expr: &Expr) -> Option<usize> {
        let position = self.position(expr).filter(|&at| matches!(self.variables[at].binding, Binding::Local))?;
        self.closures.iter().position(|closure| closure.is_move && position < closure.first)
    }

    /// Notes that the body uses `part` of the variable `root`.
    pub fn note_use(&mut self, root: &Expr, part: &Expr) {
        if let (Some(closure), Some(variable)) = (self.copier(root), self.variable(root)) {
            let name = variable.name.clone();
            self.closures[closure].copied.push((name, part.clone()));
        }
    }
}

struct Binder<'a> {
    scope: &'a mut Scope,
    shape: Shape,
}

impl Visit<'_> for Binder<'_> {
    fn visit_pat(&mut self, pattern: &Pat) {
        let outer = self.shape;
        self.shape = match pattern {
            Pat::Ident(_) | Pat::Paren(_) | Pat::Or(_) => outer,
            Pat::Type(typed) => Shape::of_type(&typed.ty),
            Pat::Reference(_) => outer.dereferenced(),
            _ => outer.part(),
        };
        visit::visit_pat(self, pattern);
        self.shape = outer;
    }

    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        let shape = if pattern.by_ref.is_some() { self.shape.borrowed() } else { self.shape };
        let binding = if shape == Shape::Number { Binding::Unshared } else { Binding::Reference { address: None } };
        self.scope.bind_name(&pattern.ident, binding, shape);
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_type(&mut self, _: &syn::Type) {}
}

/// The variable of a pattern such as `x`, `mut x` or `x: T`.
pub fn plain_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(PatIdent { ident, by_ref: None, subpat: None, .. }) => Some(ident),
        Pat::Type(typed) => plain_name(&typed.pat),
        _ => None,
    }
}

/// What the twin calls the variable `name`. It binds each parameter anew, and `self` cannot be bound.
pub fn variable(name: &Ident) -> Ident {
    if name == "self" { Ident::new("__self", name.span()) } else { name.clone() }
}
