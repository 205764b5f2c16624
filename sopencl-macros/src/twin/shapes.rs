//! What syntax suggests about a type, so that code on plain numbers gets a small twin.
//!
//! A shape only decides what is watched. A wrong one, which takes a user's method with a standard name on a standard
//! type, never changes a result.

use super::Twin;
use super::iterators::adapted_shape;
use super::places::root_name;
use crate::describe::{is_work_item_function, scalar};
use syn::{BinOp, Expr, ExprMethodCall, Ident, Lit, Path, Type, UnOp};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A number, or a tuple, an `Option` or a range of numbers. It holds no reference and no array.
    Number,
    /// Numbers in so many levels of arrays, slices or iterators, with references or an `Option` anywhere between.
    Numbers(u8),
    /// Some other type of the standard library.
    Standard,
    Any,
}

/// How the names of the methods that make a number of a number start.
#[rustfmt::skip]
const ARITHMETIC: &[&str] = &[
    "wrapping_", "saturating_", "checked_", "overflowing_", "rotate_", "count_", "leading_", "trailing_", "is_", "cast_",
    "min", "max", "clamp", "abs", "pow", "sqrt", "mul_add", "floor", "ceil", "round", "trunc", "exp", "ln", "sin", "cos",
    "rem_euclid", "div_", "to_bits", "reverse_bits", "swap_bytes",
];

impl Shape {
    pub fn of_type(ty: &Type) -> Self {
        match ty {
            Type::Reference(reference) => Self::of_type(&reference.elem).borrowed(),
            Type::Array(syn::TypeArray { elem, .. }) | Type::Slice(syn::TypeSlice { elem, .. }) => {
                Self::of_type(elem).repeated()
            }
            Type::Tuple(tuple) => Self::holding(tuple.elems.iter().map(Self::of_type)),
            Type::Path(path) if path.path.get_ident().is_some_and(is_primitive) => Self::Number,
            _ => Self::Any,
        }
    }

    fn holding(mut parts: impl Iterator<Item = Self>) -> Self {
        if parts.all(|part| part == Self::Number) { Self::Number } else { Self::Standard }
    }

    pub fn borrowed(self) -> Self {
        if self == Self::Number { Self::Numbers(0) } else { self }
    }

    pub fn dereferenced(self) -> Self {
        if self == Self::Numbers(0) { Self::Number } else { self }
    }

    pub fn repeated(self) -> Self {
        match self.borrowed() {
            Self::Numbers(depth) => Self::Numbers(depth.saturating_add(1)),
            _ => Self::Standard,
        }
    }

    /// An item of an iterator, or an element, perhaps by reference.
    pub fn item(self) -> Self {
        match self {
            Self::Number => Self::Number,
            Self::Numbers(depth) => Self::Numbers(depth.saturating_sub(1)),
            _ => Self::Any,
        }
    }

    /// A field, a payload or an element.
    pub fn part(self) -> Self {
        if matches!(self, Self::Number | Self::Numbers(_)) { self } else { Self::Any }
    }
}

pub fn is_primitive(name: &Ident) -> bool {
    scalar(&name.to_string()).is_some()
}

fn is_of_primitive(path: &Path) -> bool {
    path.segments.len() == 2 && is_primitive(&path.segments[0].ident)
}

impl Twin {
    /// The shape of an expression that has not been rewritten yet.
    pub(super) fn shape(&self, expr: &Expr) -> Shape {
        let is_number = |expr| self.shape(expr).dereferenced() == Shape::Number;
        match expr {
            Expr::Lit(literal) if matches!(literal.lit, Lit::ByteStr(_)) => Shape::Numbers(1),
            Expr::Lit(_) | Expr::Cast(_) | Expr::Range(_) => Shape::Number,
            Expr::Paren(inner) => self.shape(&inner.expr),
            Expr::Path(path) if is_of_primitive(&path.path) => Shape::Number,
            Expr::Path(_) => self.scope.variable(expr).map_or(Shape::Any, |variable| variable.shape),
            Expr::Reference(reference) => self.shape(&reference.expr).borrowed(),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.shape(&unary.expr).dereferenced(),
            Expr::Unary(unary) if is_number(&unary.expr) => Shape::Number,
            Expr::Binary(binary) if is_comparison(binary.op) => Shape::Number,
            Expr::Binary(binary) if is_number(&binary.right) && is_number(&binary.left) => Shape::Number,
            Expr::Index(indexing) if matches!(*indexing.index, Expr::Range(_)) => self.shape(&indexing.expr),
            Expr::Index(indexing) => self.shape(&indexing.expr).item().dereferenced(),
            Expr::Field(field) => self.shape(&field.base).part().dereferenced(),
            Expr::Array(array) => array.elems.first().map_or(Shape::Standard, |first| self.shape(first).repeated()),
            Expr::Repeat(repeat) => self.shape(&repeat.expr).repeated(),
            Expr::Tuple(tuple) => Shape::holding(tuple.elems.iter().map(|element| self.shape(element))),
            Expr::Call(call) if is_work_item_function(&root_name(&call.func)) => Shape::Number,
            Expr::Call(call) if matches!(&*call.func, Expr::Path(path) if is_of_primitive(&path.path)) => Shape::Number,
            Expr::MethodCall(call) => self.result_shape(call),
            _ => Shape::Any,
        }
    }

    fn result_shape(&self, call: &ExprMethodCall) -> Shape {
        let receiver = self.shape(&call.receiver);
        let name = call.method.to_string();
        match (receiver, name.as_str()) {
            (Shape::Any, _) => Shape::Any,
            (_, "len" | "is_empty") => Shape::Number,
            (_, "iter" | "iter_mut" | "into_iter" | "as_slice" | "as_mut_slice") => receiver,
            (_, "count" | "any" | "all" | "position" | "rposition") => Shape::Number,
            _ if let Some(shape) = adapted_shape(receiver, &name) => shape,
            (_, "copied" | "cloned") => receiver.dereferenced(),
            (_, "unwrap" | "expect" | "unwrap_or") => receiver.part(),
            (Shape::Numbers(1..), "first" | "last" | "first_mut" | "last_mut") => receiver.item(),
            (_, "get" | "get_mut" | "first" | "last" | "first_mut" | "last_mut") => Shape::Standard,
            (Shape::Number | Shape::Numbers(0), name) if ARITHMETIC.iter().any(|start| name.starts_with(start)) => {
                Shape::Number
            }
            _ => Shape::Any,
        }
    }
}

pub fn is_comparison(op: BinOp) -> bool {
    use BinOp::*;
    matches!(op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
}
