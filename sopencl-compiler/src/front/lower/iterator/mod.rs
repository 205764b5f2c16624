//! Iterators.
//!
//! An iterator is a record of its state, so it is copied, assigned and passed like any value. Every use of one comes
//! down to [`Lowerer::feed`], which runs some code on its next item or on all of them. An adaptor wraps that code in
//! its own, and hands it to its source, which makes the loop. So `filter(..).map(..).sum()` is one loop with an `if`,
//! as by hand.
//!
//! Where the items can be had by their positions, that loop is a counted one, which is what the loop passes know.
//!
//! A *live* iterator is in a variable or behind `&mut`, and may be looked at again. It moves on before each item is
//! used, so it is right however the loop is left. Any other is never written, and gets variables only for what an
//! adaptor counts.

mod adaptors;
mod advance;
mod consumers;
mod counted;
mod extremes;
mod feed;
mod pull;
mod sequence;
mod sources;
mod stream;
mod wide;
mod zip;

pub use counted::Known;

use super::builder::Register;
use super::channels::is_receiver;
use super::instance::Standard;
use super::lifetimes::Lifetime;
use super::memory::is_writable;
use super::sum::VALUE;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::interface::iterator::IteratorKind;
use crate::interface::types::{RecordKind, Type};
use crate::ir::{Unroll, Value};

/// What is asked of an iterator.
#[derive(Clone, Copy)]
pub struct Demand {
    /// Only the next item.
    is_single: bool,
    from_back: bool,
    /// By a method such as `sum`, which Rust may run as one `fold`.
    is_fold: bool,
    unroll: Unroll,
    /// For an iterator that gives one item for each of its source's: how many at most, and where their position goes.
    limit: Option<(Value, Register)>,
}

impl Demand {
    const ALL: Self = Self::all(Unroll::Auto);
    const FOLD: Self = Self { is_fold: true, ..Self::ALL };
    const NEXT: Self = Self { is_single: true, ..Self::ALL };

    pub const fn all(unroll: Unroll) -> Self {
        Self { is_single: false, from_back: false, is_fold: false, unroll, limit: None }
    }
}

/// The methods that take `&mut self`.
const BORROWING: &str = "by_ref next next_back nth nth_back find rfind find_map position rposition any all try_fold \
    try_for_each peek peek_mut next_if next_if_eq";

/// Whether it is one of the standard library's, a `Receiver`, or a type of the user's with an `impl Iterator`.
pub fn is_iterator(ty: &Type) -> bool {
    is_standard_iterator(ty) || is_receiver(ty) || pull::is_users(ty)
}

pub fn is_standard_iterator(ty: &Type) -> bool {
    match ty.record_kind() {
        Some(RecordKind::Iterator(_)) => true,
        Some(RecordKind::Range { .. }) => ty.position("start").is_some(),
        _ => false,
    }
}

/// Whether the method `name` of this receiver changes an iterator in its place.
pub fn borrows_iterator(name: &str, receiver: &Type) -> bool {
    BORROWING.split_whitespace().any(|listed| listed == name) && is_iterator(receiver.pointee())
}

fn kind(ty: &Type) -> Option<IteratorKind> {
    if let Some(RecordKind::Iterator(kind)) = ty.record_kind() { Some(kind) } else { None }
}

fn iterator(kind: IteratorKind, fields: impl Into<Vec<Object>>) -> Object {
    let fields = fields.into();
    let types = fields.iter().map(|field| ("", field.ty.clone()));
    Object::record(Type::record(RecordKind::Iterator(kind), types), fields)
}

impl Lowerer<'_> {
    /// A method of the iterator that `receiver` holds or refers to.
    pub fn iterator_method(&mut self, call: &Standard, receiver: &Place, arguments: Vec<Object>) -> Flow<Object> {
        if borrows_iterator(call.name, &receiver.ty) || matches!(call.name, "len" | "is_empty" | "remainder") {
            let place = self.peel(receiver.clone())?;
            return self.take_from(call, &place, arguments);
        }
        let inner = self.take(receiver)?;
        match self.adapt(call.name, &inner, &arguments)? {
            Some(adapted) => Ok(adapted),
            None => self.own("iterator", inner, Lifetime::Operand).and_then(|it| self.consume(call, &it, arguments)),
        }
    }

    /// Whether it is an iterator whose ends may change hands as it runs. A copy of its state would then have them twice.
    pub fn must_be_live(&self, ty: &Type) -> bool {
        is_iterator(ty) && !self.owns_only_its_sources(ty)
    }

    fn owns_only_its_sources(&self, ty: &Type) -> bool {
        let in_all_parts = || ty.parts().all(|part| self.owns_only_its_sources(part));
        match kind(ty) {
            _ if is_receiver(ty) || !self.owns_ends(ty) => true,
            Some(IteratorKind::Scan) => !self.owns_ends(&ty.fields()[2].ty) && in_all_parts(),
            Some(IteratorKind::RepeatN) | None => false,
            Some(_) => in_all_parts(),
        }
    }

    /// The place itself, or else a variable that starts as it is.
    fn state(&mut self, place: Place) -> Flow<Place> {
        if is_writable(&place) {
            return Ok(place);
        }
        let now = self.read(&place)?;
        self.variable(&place.name, now, self.ir.depth())
    }

    /// The closure in a field, ready for many calls.
    fn closure_in(&mut self, adaptor: &Place, position: usize) -> Flow<Place> {
        let place = self.ir.field(adaptor, position);
        if is_writable(&place) {
            return Ok(place);
        }
        let closure = self.read(&place)?;
        self.callable(closure)
    }

    fn read_field(&mut self, record: &Place, position: usize) -> Flow<Object> {
        self.read(&self.ir.field(record, position))
    }

    pub fn word_in(&mut self, record: &Place, position: usize) -> Flow<Value> {
        self.word_at(&self.ir.field(record, position))
    }

    pub fn word_at(&mut self, place: &Place) -> Flow<Value> {
        let object = self.read(place)?;
        Ok(self.scalar(object)?.value)
    }

    fn set_flag(&mut self, flag: &Place, is_set: bool) -> Flow<()> {
        self.write(flag, Object::bool(self.ir.bit(is_set)))
    }

    /// A reference to an item, as a predicate takes it.
    fn lent(&self, item: &Object) -> Object {
        Object::reference(self.hold("item", item.clone()))
    }

    fn test(&mut self, predicate: &Place, argument: Object) -> Flow<Value> {
        let answer = self.call_value(predicate, vec![argument])?;
        Ok(self.scalar(answer)?.value)
    }

    /// Whether an `Option` is `Some`, and its payload.
    fn open(&mut self, option: Object) -> Flow<(Value, Object)> {
        let option = self.hold("item", option);
        Ok((self.is_some(&option)?, self.read_field(&option, VALUE)?))
    }

    fn none_of(&mut self, payload: &Type) -> Flow<Object> {
        Ok(Object::option(self.ir.bit(false), self.blank(payload)?))
    }
}
