//! Diverts a call by path to a stand-in: from a `const fn` to its twin, or from `f32::sin` to sopencl's own.
//!
//! Every function has a type of its own, and a call is diverted only if its callee has the very type of the original.
//! So a wrong guess of where to look for the stand-in does no harm. There are three such places:
//!
//! - A helper has a struct of its own name, whose `__twin` gives a [`Helper`].
//! - The functions of types without generics are [`Registered`].
//! - A generic type has a [`HasStandIn`] for each. A macro cannot tell a type from a trait in `Name::function`, so the
//!   twin looks at the types of the first parameter and the result.

use super::watch::Watch;
use crate::native::gate::never;
pub use inventory::submit;
use sopencl_compiler::interface::data::AnyNumber;
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::transmute_copy;
use std::sync::LazyLock;

/// A function and its stand-in.
#[derive(Clone, Copy)]
pub struct Entry {
    original: TypeId,
    stand_in: *const (),
}

// SAFETY: the pointer is that of a function.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    /// # Safety
    /// `stand_in` is a function with the signature of `original`.
    pub unsafe fn new<F>(_original: &F, stand_in: *const ()) -> Self {
        Self { original: typeid::of::<F>(), stand_in }
    }
}

/// A function without generics, by the hash of its name.
pub struct Registered(pub u64, pub fn() -> Entry);

inventory::collect!(Registered);

const BUCKETS: usize = 256;

static REGISTRY: LazyLock<[Vec<Entry>; BUCKETS]> = LazyLock::new(|| {
    let mut buckets = [const { Vec::new() }; BUCKETS];
    inventory::iter::<Registered>.into_iter().for_each(|Registered(name, entry)| buckets[bucket(*name)].push(entry()));
    buckets
});

fn bucket(name: u64) -> usize {
    (name % BUCKETS as u64) as usize
}

/// A generic type whose function with this hash of its name has a stand-in, or a way to hold such a type.
pub trait HasStandIn<const NAME: u64> {
    fn entry() -> Entry;
}

macro_rules! holders {
    ($($holder:ty),*) => {$(
        impl<const NAME: u64, T: HasStandIn<NAME>> HasStandIn<NAME> for $holder {
            fn entry() -> Entry {
                T::entry()
            }
        }
    )*};
}

holders!(&T, &mut T, Option<T>);

/// The question whether `T` has a stand-in.
pub struct Owner<T: ?Sized, const NAME: u64>(pub PhantomData<T>);

pub struct Found<T: ?Sized, const NAME: u64>(PhantomData<T>);

pub trait Answer {
    fn entry() -> Option<Entry>;
}

impl<T: HasStandIn<NAME> + ?Sized, const NAME: u64> Answer for Found<T, NAME> {
    fn entry() -> Option<Entry> {
        Some(T::entry())
    }
}

impl Answer for () {
    #[inline(always)]
    fn entry() -> Option<Entry> {
        None
    }
}

impl<A: Answer, B: Answer> Answer for (A, B) {
    #[inline(always)]
    fn entry() -> Option<Entry> {
        A::entry().or_else(B::entry)
    }
}

/// `A` is the [`Answer`].
pub trait HasEntry<A>: Sized {
    fn __answer(self) -> A;
}

impl<T: HasStandIn<NAME> + ?Sized, const NAME: u64> HasEntry<Found<T, NAME>> for Owner<T, NAME> {
    #[inline(always)]
    fn __answer(self) -> Found<T, NAME> {
        Found(PhantomData)
    }
}

impl<T: AnyNumber, const NAME: u64> HasEntry<()> for Owner<T, NAME> {
    #[inline(always)]
    fn __answer(self) {}
}

pub trait HasNoEntry {
    #[inline(always)]
    fn __answer(&self) {}
}

impl<T: ?Sized, const NAME: u64> HasNoEntry for Owner<T, NAME> {}

/// The search for one call's stand-in. A twin makes it at its end, when rustc has inferred the callee's `Pointer` type.
pub struct Search<Pointer, Answer>(PhantomData<(Pointer, Answer)>);

/// A function pointer.
pub trait Signature {
    type First;
    type Result;
}

impl<R> Signature for fn() -> R {
    type First = ();
    type Result = R;
}

macro_rules! signatures {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest,)* R> Signature for fn($first, $($rest),*) -> R {
            type First = $first;
            type Result = R;
        }

        signatures!($($rest)*);
    };
}

signatures!(A B C D E F G H I J K L M N O P);

impl<Pointer: Signature, A> Search<Pointer, A> {
    pub fn first<const NAME: u64>(&self) -> Owner<Pointer::First, NAME> {
        never()
    }

    pub fn result<const NAME: u64>(&self) -> Owner<Pointer::Result, NAME> {
        never()
    }
}

impl<Pointer, A> Search<Pointer, A> {
    pub fn tie(&self, _callee: Pointer) {}

    pub fn decide(&self, _answer: A) {}
}

impl Watch {
    #[inline(always)]
    pub fn search<Pointer, A>(self) -> Search<Pointer, A> {
        Search(PhantomData)
    }

    /// A search whose answer is at hand.
    #[inline(always)]
    pub fn answered<A>(self, _answer: A) -> Search<(), A> {
        Search(PhantomData)
    }

    /// What to call for the function `F`.
    ///
    /// # Safety
    /// `pointer` is the function `F` as a function pointer.
    pub unsafe fn callee<F, P, Q, A: Answer>(self, _: &F, pointer: P, name: u64, _: &Search<Q, A>) -> P {
        let found = A::entry();
        let registered = &REGISTRY[bucket(name)];
        if found.is_none() && registered.is_empty() {
            return pointer;
        }
        match found.iter().chain(registered).find(|entry| entry.original == typeid::of::<F>()) {
            // SAFETY: the stand-in has the signature of `F`, and `P` is a pointer with that signature.
            Some(entry) => unsafe { transmute_copy(&entry.stand_in) },
            None => pointer,
        }
    }
}

/// A helper's twin as the function pointer `P`, if the callee is that helper and needs it.
pub struct Helper<P>(Option<P>);

impl<P> Helper<P> {
    /// A helper whose own body is its twin.
    pub const ITSELF: Self = Self(None);

    pub fn new<Callee, Original>(_: &Callee, _: &Original, twin: P) -> Self {
        Self((typeid::of::<Callee>() == typeid::of::<Original>()).then_some(twin))
    }

    pub fn or(self, callee: P) -> P {
        self.0.unwrap_or(callee)
    }
}

/// Stands for the struct that a function without `#[device]` lacks, and for the twin that only a `const fn` has.
pub struct NoTwin;

impl NoTwin {
    /// See `sopencl_compiler::front::generic`.
    pub const __IS_MISSING: bool = true;

    #[inline(always)]
    pub fn or<F>(self, callee: F) -> F {
        callee
    }
}

pub trait HasNoTwin {
    #[inline(always)]
    fn __twin<F>(_callee: &F) -> NoTwin {
        NoTwin
    }
}

impl<T> HasNoTwin for T {}
