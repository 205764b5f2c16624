//! What an expression gives, and what a place expression names.
//!
//! Both are structs of arrays: a type has one [`Column`] for each of its leaves, which holds that leaf of every element
//! of the arrays around it, in row-major order.

use super::builder::Scope;
use crate::interface::types::{Scalar, Type};
use crate::ir::{Memory, Value};
use std::cell::OnceCell;
use std::rc::Rc;

/// A value of any type. Its contents never change.
#[derive(Clone)]
pub struct Object {
    pub ty: Type,
    pub columns: Vec<Column>,
    /// Nothing else uses its [`Column::Frozen`] memories, so a variable may take them over.
    pub sole_owner: bool,
}

#[derive(Clone)]
pub enum Column {
    /// The same for every element.
    Word(Value),
    Words(Rc<Words>),
    /// An array on chip that is no longer written.
    Frozen(Memory),
    Variable(Memory),
    Reference(Rc<Place>),
    /// A variable that holds a reference, by its number.
    Pointer(usize),
}

pub struct Words {
    pub values: Vec<Value>,
    /// The ROM that holds them if all are constants, once an index has needed it.
    pub table: OnceCell<Option<Memory>>,
}

impl Column {
    /// `values` is not empty.
    pub fn of(values: Vec<Value>) -> Self {
        if values.iter().all(|&value| value == values[0]) {
            return Self::Word(values[0]);
        }
        Self::Words(Rc::new(Words { values, table: OnceCell::new() }))
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self, Self::Variable(_) | Self::Pointer(_))
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Word(a), Self::Word(b)) => a == b,
            (Self::Words(a), Self::Words(b)) => a.values == b.values,
            (Self::Frozen(a), Self::Frozen(b)) | (Self::Variable(a), Self::Variable(b)) => a == b,
            (Self::Reference(a), Self::Reference(b)) => Rc::ptr_eq(a, b),
            (Self::Pointer(a), Self::Pointer(b)) => a == b,
            _ => false,
        }
    }
}

/// A scalar value.
#[derive(Clone, Copy)]
pub struct Typed {
    pub value: Value,
    pub scalar: Scalar,
}

impl Typed {
    /// Another value of the same type.
    pub fn with(self, value: Value) -> Self {
        Self { value, ..self }
    }

    pub fn signed(self) -> bool {
        self.scalar.is_signed()
    }
}

impl From<Typed> for Object {
    fn from(Typed { value, scalar }: Typed) -> Self {
        Self::scalar(value, scalar)
    }
}

impl Object {
    pub fn new(ty: Type, columns: Vec<Column>) -> Self {
        Self { ty, columns, sole_owner: false }
    }

    pub fn scalar(value: Value, scalar: Scalar) -> Self {
        Self::new(Type::Scalar(scalar), vec![Column::Word(value)])
    }

    pub fn bool(value: Value) -> Self {
        Self::scalar(value, Scalar::Bool)
    }

    pub fn usize(value: Value) -> Self {
        Self::scalar(value, Scalar::USIZE)
    }

    pub fn unit() -> Self {
        Self::tuple([])
    }

    pub fn record(ty: Type, fields: impl IntoIterator<Item = Self>) -> Self {
        Self::new(ty, fields.into_iter().flat_map(|field| field.columns).collect())
    }

    pub fn tuple(fields: impl Into<Vec<Self>>) -> Self {
        let fields = fields.into();
        Self::record(Type::tuple(fields.iter().map(|field| field.ty.clone())), fields)
    }

    pub fn option(is_some: Value, payload: Self) -> Self {
        Self::record(Type::option(payload.ty.clone()), [Self::bool(is_some), payload])
    }

    pub fn reference(place: Place) -> Self {
        // Only a callee's signature needs to know of mutability.
        Self::new(Type::reference(place.ty.clone(), false), vec![Column::Reference(Rc::new(place))])
    }

    pub fn field(&self, position: usize) -> Self {
        let field = &self.ty.fields()[position];
        Self::new(field.ty.clone(), self.columns[field.first_leaf..][..field.ty.leaves()].to_vec())
    }

    pub fn as_scalar(&self) -> Option<Typed> {
        match (&self.ty, &self.columns[..]) {
            (&Type::Scalar(scalar), &[Column::Word(value)]) => Some(Typed { value, scalar }),
            _ => None,
        }
    }

    pub fn as_reference(&self) -> Option<&Place> {
        match (&self.ty, &self.columns[..]) {
            (Type::Reference { .. }, [Column::Reference(place)]) => Some(place),
            _ => None,
        }
    }
}

/// Somewhere that can be read, and perhaps written.
#[derive(Clone)]
pub struct Place {
    /// An array here may be a slice to Rust: `length` is what counts.
    pub ty: Type,
    /// The user's name for the variable or the buffer.
    pub name: Rc<str>,
    /// More than one where a reference was chosen at run time. None in the payload of a `None`.
    pub targets: Vec<Target>,
    /// Whether every index on the way here was in range.
    pub in_range: Value,
    /// The elements of an array or a slice: 64 bits.
    pub length: Value,
}

#[derive(Clone)]
pub struct Target {
    /// Whether it is this one.
    pub when: Value,
    pub region: Region,
    /// For an array or a slice, that of its first element.
    pub index: Value,
}

#[derive(Clone, PartialEq)]
pub enum Region {
    /// `index` counts words of each column.
    Chip {
        columns: Rc<[Column]>,
        first_leaf: usize,
        /// No index has been applied.
        whole: bool,
        /// How far `index` moves from one element to the next. Only in a slice of chunks is it more than one.
        stride: usize,
        scope: Scope,
    },
    /// At `index * unit + offset` bytes.
    Buffer { memory: Memory, unit: usize, offset: usize },
}

/// Each leaf of `ty`, with its number of words.
pub fn leaves(ty: &Type) -> Vec<(&Type, usize)> {
    match ty {
        Type::Array(element, length) => {
            leaves(element).into_iter().map(|(leaf, count)| (leaf, count.saturating_mul(*length))).collect()
        }
        Type::Record(record) => record.fields.iter().flat_map(|field| leaves(&field.ty)).collect(),
        _ => vec![(ty, 1)],
    }
}
