//! How generated code tells the compiler what rustc inferred.
//!
//! A copy of each body sits in code that never runs. There, each expression of interest is tied to a [`Witness`], a
//! zero-sized value that was declared outside. Once rustc has inferred the witness's type, a [`Slot`] is made from it.
//! Where a type is not enough, the witness has the type of a closure that captures nothing, which the slot can call.

use super::Rivals;
use super::resolve::ask::Ask;
use super::resolve::lookup::{Found, Lookups};
use super::resolve::probe::{CallTypes, Probe};
use super::syntax::{SlotId, Syntax};
use crate::interface::data::{Data, to_words};
use crate::interface::types::Type;
use crate::ir::{Atomic, Query};
use std::any::TypeId;
use std::marker::PhantomData;

/// One instance of a kernel, a helper or a method.
pub struct Function {
    pub(super) syntax: &'static Syntax,
    pub(super) params: Vec<Type>,
    pub(super) result: Type,
    pub(super) slots: Vec<Slot>,
    /// The function that it describes, where no probe vouches for that.
    pub(super) item: Option<TypeId>,
    /// The same by its path, for a method that is described once for all closures and iterators.
    pub(super) path: Option<&'static str>,
}

impl Function {
    pub fn new(syntax: &'static Syntax, params: Vec<Type>, result: Type) -> Self {
        Self { syntax, params, result, slots: Vec::new(), item: None, path: None }
    }

    pub fn fill(&mut self, number: SlotId, slot: Slot) {
        self.slots.resize(self.slots.len().max(number + 1), Slot::Empty);
        self.slots[number] = slot;
    }

    #[must_use]
    pub fn of<F>(self, _function: F) -> Self {
        Self { item: Some(typeid::of::<F>()), ..self }
    }

    #[must_use]
    pub fn of_all_like<F>(self, _function: F) -> Self {
        Self { path: Some(std::any::type_name::<F>()), ..self }
    }
}

/// What the struct with a function's name says of that function.
pub enum Callee {
    Function(Function),
    /// With its path.
    Intrinsic(Intrinsic, &'static str),
    /// A tuple struct, and its constructor.
    Constructor(Type, TypeId),
    /// The name is that of a variant of this type.
    Variant(Type),
    /// There is no such struct.
    Foreign,
}

impl Callee {
    pub fn constructor<T: Data, F>(_: Witness<T>, _constructor: F) -> Self {
        Self::Constructor(T::device_type(), typeid::of::<F>())
    }
}

#[derive(Clone, Copy)]
pub enum Intrinsic {
    Query(Query),
    Barrier,
    /// The operands' type decides whether `Min` and `Max` are signed.
    Atomic(Atomic),
    /// `channel` or `sync_channel`, with the type of an item.
    Channel(fn() -> Type),
    Scope,
}

/// The function that a path names. Each has a type of its own.
#[derive(Clone, Copy)]
pub struct Item {
    pub(super) path: fn() -> &'static str,
    pub(super) id: fn() -> TypeId,
}

impl Item {
    pub(super) fn of<F>() -> Self {
        Self { path: std::any::type_name::<F>, id: typeid::of::<F> }
    }

    pub(super) fn of_value<F>(_function: F) -> Self {
        Self::of::<F>()
    }
}

/// One fact about a function that its syntax does not give.
#[derive(Clone, Copy)]
pub enum Slot {
    Type(fn() -> Type),
    Constant(fn() -> (Type, Vec<u64>)),
    /// `f(..)`. It has types if it may be the standard library's, and that may call the user's code.
    Function {
        item: Item,
        describe: fn() -> Callee,
        types: CallTypes,
    },
    /// `T::f(..)`.
    Associated {
        item: Item,
        types: CallTypes,
        const_method: Option<fn() -> Function>,
    },
    /// `f` or `T::f` as a value.
    Path {
        item: Item,
        /// It is a function itself, and no constant that points to one.
        is_item: bool,
        describe: fn() -> Callee,
        types: CallTypes,
    },
    /// `x.f(..)`.
    Method {
        found: Found,
        types: CallTypes,
        rivals: Rivals,
    },
    Operator {
        probe: Probe,
        is_primitive: bool,
    },
    Index(Probe),
    /// Whether a pattern's path names the variant with this discriminant.
    Variant(fn(i128) -> bool),
    /// The type does not have what was asked for.
    Empty,
}

/// The slots. They are methods, so that they say nothing where the witness has rustc's error type.
impl<T> Witness<T> {
    pub fn type_slot(self) -> Slot
    where
        T: Data,
    {
        Slot::Type(T::device_type)
    }

    pub fn described(self) -> Type
    where
        T: Data,
    {
        T::device_type()
    }
}

impl<F: Fn() -> T + Copy, T> Witness<(F, T)> {
    pub fn constant_slot(self) -> Slot
    where
        T: Data,
    {
        Slot::Constant(evaluate::<F, T>)
    }

    /// The same for `None`, with an error of its own.
    pub fn none_slot(self) -> Slot
    where
        T: CanBeNone,
    {
        T::slot(self)
    }
}

#[diagnostic::on_unimplemented(
    message = "a kernel has no `None` of the type `{Self}`",
    label = "this must be an `Option` of a `DeviceCopy` type, or of a reference to one",
    note = "for a closure or an iterator that may be missing, keep a `bool` beside it"
)]
pub trait CanBeNone: Sized {
    fn slot<F: Fn() -> Self + Copy>(constant: Witness<(F, Self)>) -> Slot;
}

#[diagnostic::do_not_recommend]
impl<T: Data> CanBeNone for T {
    fn slot<F: Fn() -> T + Copy>(constant: Witness<(F, T)>) -> Slot {
        constant.constant_slot()
    }
}

impl<F: Fn(Witness<A>, Witness<R>) -> C + Copy, P, A, R, C> Witness<(F, P, A, R)> {
    pub fn function_slot(self, types: CallTypes) -> Slot
    where
        C: IsDevice,
    {
        Slot::Function { item: Item::of::<P>(), describe: || summon::<F>()(Witness::NEW, Witness::NEW).callee(), types }
    }
}

impl<F: Fn(A) -> R + Copy, A, R> Witness<(F, A, R)> {
    pub fn associated_slot<P>(self, _: Witness<P>, types: CallTypes, const_method: Option<fn() -> Function>) -> Slot {
        Slot::Associated { item: Item::of::<P>(), types, const_method }
    }

    pub fn operator_slot(self, is_primitive: bool) -> Slot
    where
        A: Data,
        R: Data,
    {
        Slot::Operator { probe: Probe::of::<F, A, R>(), is_primitive }
    }
}

impl<R> Witness<((), (), R)> {
    pub fn constructor_slot<P>(self, _: Witness<P>, types: CallTypes) -> Slot {
        Slot::Associated { item: Item::of::<P>(), types, const_method: None }
    }
}

impl<L: Lookups, Base> Witness<(L, Base)> {
    pub fn method_slot(self, types: CallTypes, rivals: Rivals) -> Slot {
        Slot::Method { found: L::FOUND, types, rivals }
    }
}

/// A closure in its place would cost a user's build a second function, to make a pointer of it.
fn evaluate<F: Fn() -> T + Copy, T: Data>() -> (Type, Vec<u64>) {
    (T::device_type(), to_words(&summon::<F>()()))
}

/// The one value of a function item, or of a closure that captures nothing.
pub(super) fn summon<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a name in this kernel is ambiguous: rename the variable") };
    // SAFETY: `F` is callable, `Copy` and without bytes, so it has no invariant to break.
    const { unsafe { std::mem::zeroed() } }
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

    /// The witness for a place that holds what `_place` does.
    pub fn place<'a, U: ?Sized>(self, _place: &U) -> Witness<&'a mut U> {
        Witness::NEW
    }

    pub fn and<U>(self, _: Witness<U>) -> Witness<(T, U)> {
        Witness::NEW
    }

    pub fn ask(self) -> Ask<T, 0> {
        Ask::NEW
    }

    pub fn ask_with<U>(self, _value: &U) -> Ask<(T, U), 0> {
        Ask::NEW
    }

    /// Fails the build unless both are one function, or one type's values.
    pub fn alike(self, _both: impl IsUnshadowed) {}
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
    pub fn probed(self, _arguments: A, _call: F) -> Witness<R> {
        Witness::NEW
    }
}

impl<R> Witness<((), (), R)> {
    /// For a call that cannot be made a second time.
    pub fn unprobed(self) -> Witness<R> {
        Witness::NEW
    }
}

#[diagnostic::on_unimplemented(
    message = "this name hides another one, and device code cannot tell which is meant",
    label = "rename it, or write its path"
)]
pub trait IsUnshadowed {}

#[diagnostic::do_not_recommend]
impl<T> IsUnshadowed for (&T, &T) {}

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
    /// See [`generic`](super::generic).
    pub const __IS_MISSING: bool = true;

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

/// The same where the call gives a type, as in `size_of::<T>()`.
pub struct MaybeStandardOf {}

impl MaybeStandardOf {
    pub fn __describe<T>(_: Witness<impl Sized>, _: Witness<impl Sized>) -> Callee {
        Callee::Foreign
    }
}

/// The same for `array::repeat::<T, N>`.
pub struct MaybeRepeat {}

impl MaybeRepeat {
    pub fn __describe<T, const N: usize>(_: Witness<(T,)>, _: Witness<[T; N]>) -> Callee {
        Callee::Foreign
    }
}

/// The same for `array::from_fn::<T, N, F>`.
pub struct MaybeFromFn {}

impl MaybeFromFn {
    pub fn __describe<T, const N: usize, F>(_: Witness<(F,)>, _: Witness<[T; N]>) -> Callee {
        Callee::Foreign
    }
}
