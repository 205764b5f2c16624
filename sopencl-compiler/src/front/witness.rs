//! How generated code tells the compiler what rustc inferred.
//!
//! A copy of each body sits in code that never runs. There, each expression of interest is tied to a [`Witness`], a
//! zero-sized value that was declared outside. Once rustc has inferred the witness's type, a [`Slot`] is made from it.
//! Where a type is not enough, the witness has the type of a closure that captures nothing, which the slot can call.

use super::data::{Data, Words, to_words};
use super::probe::Probe;
use super::syntax::{SlotId, Syntax};
use super::types::Type;
use crate::ir::{Atomic, Query};
use std::marker::PhantomData;

/// One instance of a kernel, a helper or a method.
pub struct Function {
    pub(super) syntax: &'static Syntax,
    /// A tuple.
    pub(super) params: Type,
    pub(super) result: Type,
    pub(super) slots: Vec<Slot>,
}

impl Function {
    pub fn new<A: Data, R: Data>(syntax: &'static Syntax, _: Witness<A>, _: Witness<R>) -> Self {
        Self { syntax, params: A::device_type(), result: R::device_type(), slots: Vec::new() }
    }

    pub fn fill(&mut self, number: SlotId, slot: Slot) {
        self.slots.resize(self.slots.len().max(number + 1), Slot::Empty);
        self.slots[number] = slot;
    }
}

/// What a call by path reaches.
pub enum Callee {
    Function(Function),
    Intrinsic(Intrinsic),
    /// That of a tuple struct.
    Constructor(Type),
    /// A function without `#[device]`, which may be one of the standard library's that the compiler knows.
    Foreign,
}

#[derive(Clone, Copy)]
pub enum Intrinsic {
    Query(Query),
    Barrier,
    /// The operands' type decides whether `Min` and `Max` are signed.
    Atomic(Atomic),
}

/// One fact about a function that its syntax does not give.
#[derive(Clone, Copy)]
pub enum Slot {
    Type(fn() -> Type),
    Constant(fn() -> (Type, Vec<u64>)),
    Callee {
        describe: fn() -> Callee,
        path: fn() -> &'static str,
    },
    Probe(Probe),
    /// The type does not have the `impl` that was asked for.
    Empty,
}

impl Slot {
    pub fn ty<T: Data>(_: Witness<T>) -> Self {
        Self::Type(T::device_type)
    }

    pub fn constant<F: Fn() -> T + Copy, T: Data>(_: Witness<(F, T)>) -> Self {
        Self::Constant(|| (T::device_type(), to_words(&summon::<F>()())))
    }

    pub fn callee<F, P, A, R, C: IsDevice>(_: Witness<(F, P, A, R)>) -> Self
    where
        F: Fn(Witness<A>, Witness<R>) -> C + Copy,
    {
        Self::Callee { describe: || summon::<F>()(Witness::NEW, Witness::NEW).callee(), path: std::any::type_name::<P> }
    }

    pub fn method<F: Fn(A) -> R + Copy, A: Data, R: Data>(_: Witness<(F, A, R)>) -> Self {
        Self::Probe(Probe::new::<A, R>(|given: Words| to_words(&summon::<F>()(A::take_words(given)))))
    }

    pub fn operator<F: Fn(A, B) -> R + Copy, A: Data, B: Data, R: Data>(_: Witness<(F, (A, B), R)>) -> Self {
        let call = |given: Words| to_words(&summon::<F>()(A::take_words(given), B::take_words(given)));
        Self::Probe(Probe::new::<(A, B), R>(call))
    }

    /// Adds a second way to find the method of a probe.
    #[must_use]
    pub fn or_const(self, describe: Option<fn()>) -> Self {
        match self {
            Self::Probe(probe) => Self::Probe(Probe { const_method: describe, ..probe }),
            other => other,
        }
    }
}

/// The one value of a function item, or of a closure that captures nothing.
fn summon<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a name in this kernel is ambiguous: rename the variable") };
    // SAFETY: `F` is callable, `Copy` and without bytes, so it has no invariant to break.
    unsafe { std::mem::zeroed() }
}

/// Stands for a type that rustc is to infer. Only code that never runs calls the methods that give a value.
pub struct Witness<T>(PhantomData<fn() -> T>);

impl<T> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Witness<T> {}

impl<T> Witness<T> {
    pub const NEW: Self = Self(PhantomData);

    pub fn value(self) -> T {
        unreachable!("witnessed code never runs")
    }

    pub fn tie(self, value: T) -> T {
        value
    }

    pub fn same(self, other: Self) -> Self {
        other
    }

    /// Every witness descends from one root by methods. Where the user's own body has a type error, the root has
    /// rustc's error type, and so the copy adds no errors of its own.
    pub fn child<U>(self) -> Witness<U> {
        Witness::NEW
    }

    pub fn adopt<U>(self, other: Witness<U>) -> Witness<U> {
        other
    }
}

impl<F: Fn() -> T, T> Witness<(F, T)> {
    pub fn constant(self, evaluate: F) -> T {
        evaluate()
    }
}

impl<F: Fn(Witness<A>, Witness<R>) -> C, P, A, R, C> Witness<(F, P, A, R)> {
    pub fn callee(self, _function: P, _arguments: A, _describe: F) -> Witness<R> {
        Witness::NEW
    }
}

impl<F: Fn(A) -> R, A, R> Witness<(F, A, R)> {
    pub fn method(self, _arguments: A, _call: F) -> Witness<R> {
        Witness::NEW
    }
}

impl<F: Fn(A, B) -> R, A, B, R> Witness<(F, (A, B), R)> {
    pub fn operator(self, _left: Witness<A>, _right: Witness<B>, _function: F) {}
}

/// Stands in for a callee that has no `#[device]`, to fail with a helpful error.
pub struct NotDevice {}

#[diagnostic::on_unimplemented(
    message = "a kernel can call only functions with `#[device]`",
    label = "this has no hardware",
    note = "put `#[device]` on the function, or `#[derive(DeviceCopy)]` on a struct"
)]
pub trait IsDevice {
    fn callee(self) -> Callee;
}

#[diagnostic::do_not_recommend]
impl IsDevice for Callee {
    fn callee(self) -> Self {
        self
    }
}

impl NotDevice {
    pub fn __describe<A, R>(_: Witness<A>, _: Witness<R>) -> Self {
        Self {}
    }
}

/// Stands in for a callee that has no `#[device]`, but the name of a function of the standard library.
pub struct MaybeStandard {}

impl MaybeStandard {
    pub fn __describe<A, R>(_: Witness<A>, _: Witness<R>) -> Callee {
        Callee::Foreign
    }
}
