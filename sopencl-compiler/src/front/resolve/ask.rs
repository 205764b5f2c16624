//! Asks rustc whether a type has a shape or an `impl`, without an error where it has not.
//!
//! A question is a method of [`Ask`], with one answer for each level. Each level dereferences to the next, and method
//! resolution takes the first whose bounds hold. The answer is that of the generic code, not of one instance of it.

use super::advice::{OwnDrop, OwnFunction};
use super::lookup::{Lookups, Y};
use super::probe::{CallTypes, Probe, calling};
use crate::front::witness::{Function, Slot};
use crate::interface::data::{AnyNumber, BuiltIn, Data, Declared, Target, to_words};
use crate::interface::types::Type;
use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut};

pub struct Ask<T, const LEVEL: u8>(PhantomData<fn() -> T>);

impl<T, const LEVEL: u8> Ask<T, LEVEL> {
    pub const NEW: Self = Self(PhantomData);
}

macro_rules! levels {
    ($($level:literal => $next:literal),*) => {$(
        impl<T> Deref for Ask<T, $level> {
            type Target = Ask<T, $next>;

            fn deref(&self) -> &Ask<T, $next> {
                &Ask(PhantomData)
            }
        }
    )*};
}

levels!(0 => 1, 1 => 2, 2 => 3, 3 => 4);

/// Makes a question whose answer is a constant or a slot.
macro_rules! question {
    ($(#[$doc:meta])* $name:ident -> $answer:ty { [$($generics:tt)*] $subject:ty => $yes:expr, _ => $no:expr }) => {
        impl<$($generics)*> Ask<$subject, 0> {
            $(#[$doc])*
            pub fn $name(&self) -> $answer {
                $yes
            }
        }

        impl<Other> Ask<Other, 1> {
            pub fn $name(&self) -> $answer {
                $no
            }
        }
    };
}

question! {
    /// Closures and iterators have no description.
    ty -> Slot { [T: Data] T => Slot::Type(T::device_type), _ => Slot::Empty }
}

impl<F: Fn(A) -> R + Copy, A: Data, R: Data> Ask<(F, A, R), 0> {
    pub fn call_types(&self) -> CallTypes {
        CallTypes { probe: Some(Probe::of::<F, A, R>()), result: Some(R::device_type) }
    }
}

impl<F, A, R: Data> Ask<(F, A, R), 1> {
    pub fn call_types(&self) -> CallTypes {
        CallTypes { probe: None, result: Some(R::device_type) }
    }
}

impl<Other> Ask<Other, 2> {
    pub fn call_types(&self) -> CallTypes {
        CallTypes::UNKNOWN
    }
}

question! {
    /// For `mem::take`, whose probe gives the default.
    taken_types -> CallTypes {
        [F, A, R: Data + Default] (F, A, R) => {
            CallTypes { probe: Some(Probe::new::<(), R>(|_| to_words(&R::default()))), result: Some(R::device_type) }
        },
        _ => CallTypes::UNKNOWN
    }
}

question! {
    /// Whether `op=` is the language's own, which evaluates its right side first.
    is_primitive -> bool {
        [F, L: AnyNumber, R: AnyNumber] (F, (&mut L, R), ()) => L::IS_PRIMITIVE && R::IS_PRIMITIVE, _ => false
    }
}

question! {
    /// Whether a receiver is a struct or an enum, and not a type parameter that stands for one.
    is_declared -> bool { [Found, B: Declared] (Found, &B) => true, _ => false }
}

question! {
    is_built_in -> bool { [Found, B: ?Sized + BuiltIn] (Found, &B) => true, _ => false }
}

question! {
    /// Whether `x.into()` can reach `Into` by way of `From`, and so with no bound that names `Into`.
    converts_by_from -> bool { [F, T, R: From<T>] (F, (&mut T,), R) => true, _ => false }
}

impl<T> Ask<(T, T), 0> {
    /// Keeps an answer about the second type, unless the first is one of the user's that has taken its name.
    pub fn if_same<const IS: bool>(&self) -> OwnFunction<IS> {
        OwnFunction
    }
}

impl<Other> Ask<Other, 1> {
    pub fn if_same<const IS: bool>(&self) -> OwnFunction<false> {
        OwnFunction
    }
}

question! {
    /// The same for `x.try_into()`.
    converts_by_try_from -> bool { [F, T, R: TryFrom<T>, E] (F, (&mut T,), Result<R, E>) => true, _ => false }
}

question! {
    next -> Option<Probe> {
        [T: Data + Iterator] T => Some(Probe::new::<(&mut T,), ()>(|words| {
            let iterator = <&mut T>::take_words(words);
            let _ = (calling(), T::next(iterator));
            Vec::new()
        })),
        _ => None
    }
}

question! {
    ordering -> Option<Probe> {
        [T: Data + Ord] T => Some(Probe::new::<(&T, &T), ()>(|words| {
            let (left, right) = <(&T, &T)>::take_words(words);
            let _ = (calling(), T::cmp(left, right));
            Vec::new()
        })),
        _ => None
    }
}

question! {
    is_iterable -> bool { [T: IntoIterator] T => true, _ => false }
}

question! {
    type_or_opaque -> Type { [T: Data] T => T::device_type(), _ => Type::Opaque }
}

#[expect(drop_bounds, reason = "the question is about the type's own `impl`, and not about its fields")]
impl<T: Drop> Ask<T, 0> {
    pub fn has_drop(&self) -> OwnDrop<true> {
        OwnDrop
    }
}

impl<Other> Ask<Other, 1> {
    pub fn has_drop(&self) -> OwnDrop<false> {
        OwnDrop
    }
}

question! {
    derefs -> bool { [T: Deref] T => true, _ => false }
}

question! {
    shared_index -> Slot {
        [T: ?Sized + Target + Index<I>, I: Data] (&T, I) => Slot::Index(Probe::new::<(&T, I), ()>(|words| {
            let (base, index) = <(&T, I)>::take_words(words);
            let _ = (calling(), base.index(index));
            Vec::new()
        })),
        _ => Slot::Empty
    }
}

question! {
    exclusive_index -> Slot {
        [T: ?Sized + Target + IndexMut<I>, I: Data] (&T, I) => Slot::Index(Probe::new::<(&mut T, I), ()>(|words| {
            let (base, index) = <(&mut T, I)>::take_words(words);
            let _ = (calling(), base.index_mut(index));
            Vec::new()
        })),
        _ => Slot::Empty
    }
}

/// Makes `lend`, which gives a probe its receiver. What may be borrowed from stays where it is. `L` has the lookups.
macro_rules! lent {
    ($($level:literal: [$($generics:tt)*] $ty:ty $(where $bound:path)?;)*) => {$(
        impl<'a, $($generics)*, L $(: $bound)?, Base> Ask<((L, Base), &'a mut $ty), $level> {
            pub fn lend(&self, receiver: &'a mut $ty) -> &'a mut $ty {
                receiver
            }
        }
    )*};
}

lent! {
    0: ['b, T: ?Sized] &'b mut T;
    0: [T] [T];
    0: [T] Option<T> where Lookups<Borrows = Y>;
    0: [T, E] Result<T, E> where Lookups<Borrows = Y>;
    2: [T: Copy] T;
    3: [T] T where Lookups<Borrows = Y>;
}

/// The same for what a method may move, which only a `Box` allows. The payload of an `Option` may be unknown as yet.
macro_rules! moved {
    ($($level:literal: [$($generics:tt)*] $ty:ty;)*) => {$(
        impl<Found, $($generics)*> Ask<(Found, &mut $ty), $level> {
            pub fn lend(&self, receiver: &mut $ty) -> Box<$ty> {
                // SAFETY: only probes call this, on a sample that was leaked and is never used again.
                Box::new(unsafe { std::ptr::read(receiver) })
            }
        }
    )*};
}

moved! {
    1: [T] Option<T>;
    1: [T, E] Result<T, E>;
    4: [T] T;
}

/// A `const fn` cannot have a hook, and no probe can make a closure for a method. So the type offers its description
/// under the hash of its name.
pub trait ConstMethod<const NAME: u64> {
    fn describe() -> Function;
}

macro_rules! through {
    ($($outer:ty),*) => {$(
        impl<T: ConstMethod<NAME>, const NAME: u64> ConstMethod<NAME> for $outer {
            fn describe() -> Function {
                T::describe()
            }
        }
    )*};
}

through!(&T, &mut T, Option<T>);

impl<T: ConstMethod<NAME>, E, const NAME: u64> ConstMethod<NAME> for Result<T, E> {
    fn describe() -> Function {
        T::describe()
    }
}

/// The hash of a name.
pub struct Name<const HASH: u64>;

question! {
    const_method -> Option<fn() -> Function> {
        [T: ConstMethod<NAME>, const NAME: u64] (T, Name<NAME>) => Some(T::describe), _ => None
    }
}

/// Follows references as indexing does.
pub trait Indexed {
    fn __indexed(&self) -> &Self {
        self
    }
}

impl<T: crate::interface::data::DeviceCopy> Indexed for T {}

impl<T> Indexed for [T] {}
