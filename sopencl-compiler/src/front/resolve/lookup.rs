//! Has rustc say what `receiver.name(..)` reaches. Nothing here runs: the answer is a type.
//!
//! Rust tries a receiver with base type `B` at three *positions*: as `B`, as `&B` and as `&mut B`, starting with the one
//! that it has. An array is then tried as a slice. The first position with a method of that name wins, and there an
//! inherent method beats a trait's. So generated code takes three steps:
//!
//! 1. It calls the *sibling* that `#[device]` puts beside each method. That finds the user's method, and its position.
//! 2. It asks whether the [standard library](super::standard) has the method, and at which position.
//! 3. It makes the real call at each earlier position, with a *decoy* of the same name just behind it. If a decoy does
//!    not answer, a method without `#[device]` comes first, and the build fails.
//!
//! What is left is a tie at one position. [`super::method`] settles that.

use super::ask::{Ask, ConstMethod};
use super::standard;
use crate::front::witness::{Function, Witness};
use std::marker::PhantomData;

/// The receiver is `B`.
pub struct Owned;
/// It is `&B`.
pub struct Shared;
/// It is `&mut B`.
pub struct Unique;
/// It is `&&B`, or deeper.
pub struct Nested;

/// A receiver of type `Whole`, and its types at the positions `&B` and `&mut B`.
///
/// No `&mut` can be had through a nested receiver, which is itself tried in that position's stead.
pub struct Receiver<Shape, Whole: ?Sized, Ref, Mut>(PhantomData<(Shape, Ref, Mut, Whole)>);

macro_rules! shapes {
    ($($level:literal: $whole:ty => $shape:ident, $third:ty;)*) => {$(
        impl<'a, B: ?Sized> Ask<&'a mut $whole, $level> {
            pub fn receiver(&self) -> Ask<Receiver<$shape, $whole, &'a B, $third>, 0> {
                Ask::NEW
            }
        }
    )*};
}

shapes! {
    0: &'a &'a &'a B => Nested, &'a &'a B;
    1: &'a &'a B => Nested, &'a &'a B;
    1: &'a &'a mut B => Nested, &'a &'a mut B;
    1: &'a mut &'a B => Shared, &'a mut B;
    1: &'a mut &'a mut B => Unique, &'a mut B;
    2: &'a B => Shared, &'a mut B;
    2: &'a mut B => Unique, &'a mut B;
    3: B => Owned, &'a mut B;
}

/// Whether a position is to be tried.
pub trait Switch {
    /// `T`, or a receiver that only a decoy takes.
    type Then<T>;
    /// `T`, or what that decoy gives.
    type Answer<T>;
    type Not: Switch;
}

pub struct Y;
pub struct N;
pub struct Skipped;

impl Switch for Y {
    type Then<T> = T;
    type Answer<T> = T;
    type Not = N;
}

impl Switch for N {
    type Then<T> = Skipped;
    type Answer<T> = Decoy;
    type Not = Y;
}

/// Where a method stands for a receiver of this shape: its rank, and which positions come before it.
pub trait Position<Shape> {
    const RANK: u8;
    type Value: Switch;
    type Ref: Switch;
    type Mut: Switch;
}

macro_rules! positions {
    ($($(#[$doc:meta])* $form:ident: $($shape:ident($rank:literal $value:ident $shared:ident $unique:ident))*;)*) => {$(
        $(#[$doc])*
        pub struct $form;

        $(impl Position<$shape> for $form {
            const RANK: u8 = $rank;
            type Value = $value;
            type Ref = $shared;
            type Mut = $unique;
        })*
    )*};
}

positions! {
    /// It takes the receiver as it is. So may any method of the user's traits, which references can have too.
    First: Owned(0 N N N) Shared(0 N N N) Unique(0 N N N) Nested(0 N N N);
    /// The same for a method of the user's trait that takes `&self` or `&mut self`.
    FirstByRef: Owned(0 N N N) Shared(0 N N N) Unique(0 N N N) Nested(0 N N N);
    ByValue: Owned(0 N N N) Shared(1 N Y N) Unique(1 N N Y) Nested(2 N Y Y);
    ByRef: Owned(1 Y N N) Shared(0 N N N) Unique(2 Y N Y) Nested(1 N N Y);
    ByMut: Owned(2 Y Y N) Shared(3 N N N) Unique(0 N N N) Nested(3 N N N);
    /// A slice's method on an array, or no method at all.
    Last: Owned(4 Y Y Y) Shared(4 Y Y Y) Unique(4 Y Y Y) Nested(4 Y Y Y);
}

/// Whether a method of this form borrows its receiver. `Otherwise` is the answer where the lookup found none.
pub trait Borrows<Otherwise> {
    type Answer;
}

macro_rules! borrows {
    ($($form:ident: $answer:ident),*) => {$(
        impl<Otherwise> Borrows<Otherwise> for $form {
            type Answer = $answer;
        }
    )*};
}

borrows!(First: N, ByValue: N, FirstByRef: Y, ByRef: Y, ByMut: Y, Last: Otherwise);

/// What a lookup gives where it finds nothing.
pub struct NoDevice;

impl NoDevice {
    pub fn or<Next>(self, next: Next) -> Next {
        next
    }
}

/// What a sibling gives. `Hints` lists the method's arguments and result, where they tell a generic trait's `impl`.
pub struct Sibling<Form, Kind, Hints>(PhantomData<(Form, Kind, Hints)>);

impl<Form, Kind, Hints> Sibling<Form, Kind, Hints> {
    pub const NEW: Self = Self(PhantomData);
}

/// Whether a call's witnesses have the types of these hints. Both are lists of nested pairs, and `()` is no hint.
pub trait Fits<Hints> {}

impl<Given> Fits<()> for Given {}
impl<T> Fits<Witness<T>> for Witness<T> {}
impl<Head: Fits<H>, Tail: Fits<T>, H, T> Fits<(H, T)> for (Head, Tail) {}

impl<L: Lookups, Base, Given: Fits<L::Hints>> Ask<((L, Base), Given), 0> {
    /// Tells rustc which `impl` of a generic trait the sibling is of.
    pub fn heed_hints(&self) {}
}

impl<Other> Ask<Other, 1> {
    /// The types need not fit: a sibling is found even where the call reaches a standard method that comes before it.
    pub fn heed_hints(&self) {}
}

pub struct Inherent;
pub struct InherentConst<T: ?Sized, const NAME: u64>(PhantomData<T>);
pub struct OfTrait<const NAME: u64>;

/// The user's method.
#[derive(Clone, Copy)]
pub enum Own {
    Inherent,
    Const(fn() -> Function),
    /// By the hash of the trait's name.
    OfTrait(u64),
}

/// The result of step 1.
pub trait OwnLookup {
    const FOUND: Option<Own>;
    type Form;
    type IsMissing: Switch;
    type Hints;
}

impl OwnLookup for NoDevice {
    const FOUND: Option<Own> = None;
    type Form = Last;
    type IsMissing = Y;
    type Hints = ();
}

macro_rules! siblings {
    ($([$($generics:tt)*] $kind:ty => $own:expr;)*) => {$(
        impl<Form, Hints, $($generics)*> OwnLookup for Sibling<Form, $kind, Hints> {
            const FOUND: Option<Own> = Some($own);
            type Form = Form;
            type IsMissing = N;
            type Hints = Hints;
        }
    )*};
}

siblings! {
    [] Inherent => Own::Inherent;
    [T: ?Sized + ConstMethod<NAME>, const NAME: u64] InherentConst<T, NAME> => Own::Const(T::describe);
    [const NAME: u64] OfTrait<NAME> => Own::OfTrait(NAME);
}

/// A method of the standard library, whose `Self` is `Owner`.
pub struct Standard<Form, Owner: ?Sized>(PhantomData<(Form, Owner)>);

impl<Form, Owner: ?Sized> Standard<Form, Owner> {
    pub(super) const NEW: Self = Self(PhantomData);

    /// Of the classes that have a name, the first to answer counts.
    pub fn or<Next>(self, _: Next) -> Self {
        self
    }
}

/// The result of step 2.
pub trait StandardLookup {
    const OWNER: Option<fn() -> &'static str>;
    type Form;
    type IsFound: Switch;
}

impl StandardLookup for NoDevice {
    const OWNER: Option<fn() -> &'static str> = None;
    type Form = Last;
    type IsFound = N;
}

impl<Form, Owner: ?Sized> StandardLookup for Standard<Form, Owner> {
    const OWNER: Option<fn() -> &'static str> = Some(std::any::type_name::<Owner>);
    type Form = Form;
    type IsFound = Y;
}

/// What both lookups found.
#[derive(Clone, Copy)]
pub struct Found {
    pub own: Option<Own>,
    /// The `Self` of the standard library's method.
    pub standard: Option<fn() -> &'static str>,
    pub is_standard_first: bool,
    pub base: fn() -> &'static str,
}

/// Both lookups, as a type.
pub trait Lookups {
    const FOUND: Found;
    /// The receiver for each position of step 3.
    type Value<B>;
    type Ref<R>;
    type Mut<M>;
    /// The receiver where only the standard library has the method.
    type Alone<T>;
    /// What the call on that receiver gives, if the method gives `T`.
    type Answer<T>;
    /// Whether the method only borrows its receiver. A wrong answer fails the build.
    type Borrows;
    type Hints;
}

pub struct Both<Shape, B: ?Sized, O, S>(PhantomData<(Shape, O, S, B)>);

/// Whether there is a standard method, and it takes `self` by value. A decoy comes before any other.
type TakesValue<S> = <<<S as StandardLookup>::Form as Position<Owned>>::Value as Switch>::Not;

macro_rules! before_both {
    ($position:ident, $receiver:ident) => {
        <<O::Form as Position<Shape>>::$position as Switch>::Then<
            <<S::Form as Position<Shape>>::$position as Switch>::Then<$receiver>,
        >
    };
}

impl<Shape, Base: ?Sized, O, S> Lookups for Both<Shape, Base, O, S>
where
    O: OwnLookup<Form: Position<Shape> + Borrows<<S::Form as Borrows<Y>>::Answer>>,
    S: StandardLookup<Form: Position<Shape> + Position<Owned> + Borrows<Y>>,
{
    const FOUND: Found = Found {
        own: O::FOUND,
        standard: S::OWNER,
        is_standard_first: <S::Form as Position<Shape>>::RANK < <O::Form as Position<Shape>>::RANK,
        base: std::any::type_name::<Base>,
    };
    type Value<B> = before_both!(Value, B);
    type Ref<R> = before_both!(Ref, R);
    type Mut<M> = before_both!(Mut, M);
    type Alone<T> = <O::IsMissing as Switch>::Then<<S::IsFound as Switch>::Then<T>>;
    type Answer<T> = <O::IsMissing as Switch>::Answer<<TakesValue<S> as Switch>::Answer<T>>;
    type Borrows = <O::Form as Borrows<<S::Form as Borrows<Y>>::Answer>>::Answer;
    type Hints = O::Hints;
}

impl<'a, Shape, Whole: ?Sized, B: ?Sized, M> Ask<Receiver<Shape, Whole, &'a B, M>, 0> {
    pub fn join<O, S>(&self, _: (O, S)) -> Joined<Both<Shape, B, O, S>, Whole, &'a B, M> {
        Ask::NEW
    }
}

/// A receiver with its lookups.
pub struct Call<L, Whole: ?Sized, Ref, Mut>(PhantomData<(L, Ref, Mut, Whole)>);

type Joined<L, Whole, Ref, Mut> = Ask<Call<L, Whole, Ref, Mut>, 0>;

/// What a decoy gives.
pub struct Decoy;

/// A type with an inherent method of this class and name.
///
/// Decoys apply to no other, or rustc would offer to import one wherever a method is misspelt.
pub trait Candidate<Class, const NAME: u64> {}

impl<T: ?Sized + standard::Inherent<Class>, Class, const NAME: u64> Candidate<Class, NAME> for T {}

impl<Class> standard::Inherent<Class> for Skipped {
    type Form = First;
}

/// The receivers of the decoy that stands behind the positions `&B` and `&mut B`.
pub trait Behind {
    type Base: ?Sized;
}

impl<B: ?Sized> Behind for &mut &B {
    type Base = B;
}

impl<B: ?Sized> Behind for &mut &mut B {
    type Base = B;
}

impl Behind for Skipped {
    type Base = Self;
}

/// The same behind a nested receiver.
pub trait BehindNested {}

impl<B: ?Sized> BehindNested for &mut &&B {}
impl<B: ?Sized> BehindNested for &mut &&mut B {}

#[diagnostic::on_unimplemented(
    message = "this reaches a method without `#[device]`, which hides one of the same name",
    label = "put `#[device]` on its `impl` block and on its trait, or call the other one by its path"
)]
pub trait HidesNothing {}

#[diagnostic::do_not_recommend]
impl HidesNothing for (Decoy, (Decoy, Decoy)) {}

pub(super) fn never<T>() -> T {
    unreachable!("a lookup never runs")
}

/// Siblings take `&self`, and generated code has one that finds nothing for `&mut &B` and `&mut [T]`. So an array goes by
/// value, to be tried as a slice too.
impl<Shape, Whole: ?Sized, T, const LENGTH: usize, M> Ask<Receiver<Shape, Whole, &[T; LENGTH], M>, 0> {
    pub fn base(&self) -> [T; LENGTH] {
        never()
    }
}

impl<Shape, Whole: ?Sized, R, M> Ask<Receiver<Shape, Whole, R, M>, 1> {
    pub fn base(&self) -> R {
        never()
    }
}

/// The receivers of the sibling that finds nothing.
pub trait PastSiblings {}

impl<T: ?Sized> PastSiblings for &mut &T {}
impl<T> PastSiblings for &mut [T] {}

impl<L: Lookups, Whole: ?Sized, R, M> Ask<Call<L, Whole, R, M>, 0> {
    pub fn by_ref(&self) -> L::Ref<R> {
        never()
    }

    pub fn by_mut(&self) -> L::Mut<M> {
        never()
    }

    pub fn expect_decoys(&self, _: impl HidesNothing) {}

    /// Ties the result of the call on a lone receiver to that of the real one, which a generic method needs.
    pub fn expect_answer<T>(&self, _: Witness<T>, _: L::Answer<T>) {}

    pub fn found(&self) -> Witness<(L, R)> {
        Witness::NEW
    }
}

impl<L: Lookups, Whole: ?Sized, B, M> Ask<Call<L, Whole, &B, M>, 0> {
    pub fn by_value(&self) -> L::Value<B> {
        never()
    }

    pub fn base_alone(&self) -> L::Alone<B> {
        never()
    }
}

impl<L: Lookups, Whole, R, M> Ask<Call<L, Whole, R, M>, 0> {
    pub fn whole_alone(&self) -> L::Alone<Whole> {
        never()
    }
}

/// No method takes a slice by value.
impl<L, Whole: ?Sized, R, M> Ask<Call<L, Whole, R, M>, 1> {
    pub fn by_value(&self) -> Skipped {
        Skipped
    }

    pub fn base_alone(&self) -> Skipped {
        Skipped
    }

    pub fn whole_alone(&self) -> Skipped {
        Skipped
    }
}
