//! Where iterators come from: slices, arrays, `Option`s and the functions of `core::iter`.

use super::{is_iterator, iterator, kind};
use crate::ErrorKind;
use crate::front::lower::builder::Builder;
use crate::front::lower::sum::{ERROR, VALUE};
use crate::front::lower::value::{Object, Place};
use crate::front::lower::{Flow, Lowerer};
use crate::interface::iterator::{IteratorKind, Pieces};
use crate::interface::types::{RecordKind, Type};
use crate::ir::{Operator, Value};
use std::sync::Arc;

impl Pieces {
    /// What the slice's method of this name gives.
    pub(in crate::front::lower) fn named(method: &str) -> Option<Self> {
        let chunks = |is_exact, from_back| Some(Self::Chunks { is_exact, from_back });
        match method.trim_end_matches("_mut") {
            "windows" => Some(Self::Windows),
            "chunks" => chunks(false, false),
            "chunks_exact" => chunks(true, false),
            "rchunks" => chunks(false, true),
            "rchunks_exact" => chunks(true, true),
            _ => None,
        }
    }

    fn count(self, length: Value, size: Value, ir: &Builder) -> Value {
        let last = ir.sub(length, size);
        match self {
            Self::Windows => ir.select(ir.less(length, size, false), ir.usize(0), ir.increment(last)),
            Self::Chunks { is_exact: true, .. } => ir.op(Operator::Div, &[length, size]),
            Self::Chunks { is_exact: false, .. } => {
                let before_last = ir.op(Operator::Div, &[ir.decrement(length), size]);
                ir.select(ir.is_nonzero(length), ir.increment(before_last), length)
            }
        }
    }

    /// The piece at `position`. `ok` says that there is one.
    pub(super) fn piece(self, slice: &Place, size: Value, position: Value, ok: Value, ir: &Builder) -> Place {
        let (start, length) = match self {
            Self::Windows => (position, size),
            Self::Chunks { is_exact, from_back } => {
                let passed = ir.mul(position, size);
                let left = ir.sub(slice.length, passed);
                let length = if is_exact { size } else { ir.lesser(size, left) };
                (if from_back { ir.sub(left, length) } else { passed }, length)
            }
        };
        ir.piece(slice, start, length, ok)
    }
}

/// A source that has `count` items.
fn counted(kind: IteratorKind, count: Value, fields: impl Into<Vec<Object>>, ir: &Builder) -> Object {
    iterator(kind, [vec![Object::usize(ir.usize(0)), Object::usize(count)], fields.into()].concat())
}

/// Iterators over an array and over a slice are of one type.
fn as_slice(sequence: &Place) -> Object {
    let element = sequence.ty.element().unwrap_or(&sequence.ty).clone();
    Object::reference(Place { ty: Type::Slice(Arc::new(element)), ..sequence.clone() })
}

impl Lowerer<'_> {
    /// What `IntoIterator` makes of the object.
    pub fn iterator_of(&mut self, object: Object) -> Flow<Object> {
        let ir = self.ir;
        let target = object.ty.pointee();
        if is_iterator(target) {
            return self.check_lent(&object.ty).map(|()| object);
        }
        let has_payload = matches!(target.record_kind(), Some(RecordKind::Option | RecordKind::Result));
        match &object.ty {
            Type::Array(_, length) => Ok(counted(IteratorKind::Owned, ir.usize(*length), [object], ir)),
            Type::Reference { .. } if target.element().is_some() => {
                let slice = self.peel(self.referent(&object)?)?;
                Ok(self.elements_of(&slice))
            }
            _ if has_payload => {
                let is_lent = object.ty.indirections() > 0;
                let option = self.peel(self.hold("item", object))?;
                let payload = ir.field(&option, VALUE);
                if !is_lent && option.ty.record_kind() == Some(RecordKind::Result) {
                    self.drop_place(&ir.field(&option, ERROR))?;
                }
                let item = if is_lent { Object::reference(payload) } else { self.read(&payload)? };
                Ok(counted(IteratorKind::RepeatN, ir.resize(self.is_some(&option)?, 64), [item], ir))
            }
            _ => self.refuse(
                "this cannot be iterated over in a kernel: write a `#[device]` method that gives an iterator, and call it",
            ),
        }
    }

    pub fn elements_of(&self, slice: &Place) -> Object {
        counted(IteratorKind::Elements, slice.length, [as_slice(slice)], self.ir)
    }

    pub fn pieces_of(&mut self, slice: &Place, pieces: Pieces, size: &Object) -> Flow<Object> {
        let size = self.not_zero(size, "a window or a chunk needs a size that is not zero")?;
        let count = pieces.count(slice.length, size, self.ir);
        Ok(counted(IteratorKind::Pieces(pieces), count, [as_slice(slice), Object::usize(size)], self.ir))
    }

    /// What exact chunks leave over.
    pub(super) fn remainder(&mut self, chunks: &Place) -> Flow<Object> {
        let ir = self.ir;
        let Some(IteratorKind::Pieces(Pieces::Chunks { from_back, .. })) = kind(&chunks.ty) else {
            return self.ill_typed("chunks");
        };
        let slice = self.peel(ir.field(chunks, 2))?;
        let length = ir.op(Operator::Rem, &[slice.length, self.word_in(chunks, 3)?]);
        let start = if from_back { ir.usize(0) } else { ir.sub(slice.length, length) };
        Ok(Object::reference(ir.piece(&slice, start, length, ir.bit(true))))
    }

    /// Faults on zero, and then gives one, as a loop may start before the fault has stopped it.
    pub(super) fn not_zero(&mut self, number: &Object, message: &str) -> Flow<Value> {
        let ir = self.ir;
        let number = self.scalar(number.clone())?.value;
        ir.check(ir.is_nonzero(number), ErrorKind::Panic, message);
        Ok(ir.or(number, ir.resize(ir.equals(number, 0), 64)))
    }

    /// The function `name` of `core::iter`.
    pub fn iterator_function(&mut self, name: &str, arguments: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        match (name, &arguments[..]) {
            ("once", [_]) => Ok(counted(IteratorKind::RepeatN, ir.usize(1), arguments, ir)),
            ("repeat_n", [item, count]) => {
                self.check_clone(&item.ty)?;
                Ok(counted(IteratorKind::RepeatN, self.scalar(count.clone())?.value, [item.clone()], ir))
            }
            ("repeat", [item]) => self.check_clone(&item.ty).map(|()| iterator(IteratorKind::Repeat, arguments)),
            ("repeat_with", [_]) => Ok(iterator(IteratorKind::RepeatWith, arguments)),
            ("from_fn", [_]) => Ok(iterator(IteratorKind::FromFn, arguments)),
            ("successors", [_, _]) => Ok(iterator(IteratorKind::Successors, arguments)),
            ("zip", [first, second]) => {
                let first = self.iterator_of(first.clone())?;
                self.zip(first, second.clone())
            }
            _ => self.no_hardware(name),
        }
    }
}
