//! Diverts a method call to a stand-in: from a `const fn` to its twin, or from a float's `sin` to sopencl's own.
//!
//! A twin holds such a call twice, and rustc's types pick the copy that runs:
//!
//! ```text
//! if fork.is_plain() { x.name(a) } else { (*fork.route().shared().view(&x)).name(a) }
//! ```
//!
//! The route is found in two steps. The receiver's type, or what it dereferences to, must be [`Diverted`] for the name.
//! And no method of a trait may come first in rustc's search. To learn that, the twin declares a rival trait with a
//! method of the same name, which stands [`Before`] the inherent one, and sees whether a call reaches the rival.
//!
//! For a [`Plain`] route the second copy follows a [`Dead`] value, so rustc neither borrow-checks nor compiles it.

use super::watch::{Spot, Watch};
use crate::native::gate::never;
use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::Deref;

/// How a method takes `self`.
pub struct ByValue;
pub struct ByRef;
pub struct ByMut;

/// The inherent method whose name has this hash is diverted to the method of that name of `StandIn`.
///
/// # Safety
/// `StandIn` is a transparent wrapper of `Self`.
pub unsafe trait Diverted<const NAME: u64, Mode, StandIn> {}

/// A pointer that leads to a [`Diverted`] type. `Depth` only keeps the implementations apart.
pub trait LeadsTo<const NAME: u64, Mode, StandIn, Owner, Depth> {}

impl<const NAME: u64, Mode, S, P: Deref<Target = Owner>, Owner: Diverted<NAME, Mode, S>>
    LeadsTo<NAME, Mode, S, Owner, ()> for P
{
}

impl<const NAME: u64, Mode, S, P: Deref<Target: LeadsTo<NAME, Mode, S, Owner, Depth>>, Owner, Depth>
    LeadsTo<NAME, Mode, S, Owner, (Depth,)> for P
{
}

/// The `self` type that rustc tries last before it finds the inherent method. `Way` keeps the implementations apart.
pub trait Before<const NAME: u64, Way> {}

impl<const NAME: u64, S, T: Diverted<NAME, ByRef, S>> Before<NAME, (ByRef, S)> for T {}
impl<const NAME: u64, S, T: Diverted<NAME, ByMut, S>> Before<NAME, (ByMut, S)> for &T {}
impl<const NAME: u64, S, P: Deref<Target: Diverted<NAME, ByValue, S>>> Before<NAME, (ByValue, S)> for &mut P {}

/// What a rival's method returns.
pub struct Reached;

/// The choice between the two copies of one call.
pub struct Fork<R>(PhantomData<R>);

/// The question whether a method of a receiver of the type `T` is diverted.
pub struct Lookup<T: ?Sized, const NAME: u64>(PhantomData<T>);

/// The route of a call that stays as it is.
pub struct Plain<T: ?Sized>(PhantomData<T>);

/// The route from a receiver of the type `T` to the stand-in of its `Owner`.
pub struct Detour<T, Owner, Mode, StandIn>(PhantomData<(T, Owner, Mode, StandIn)>);

/// A route, and the result of the call that tried the rival.
pub struct Trial<R, Result>(PhantomData<(R, Result)>);

/// Cannot exist. Its fields are public so that rustc knows it.
pub struct Dead<T: ?Sized>(pub Infallible, pub PhantomData<T>);

pub trait Route {
    /// How the stand-in takes `self`, or `()` without one.
    type Mode;
    const IS_PLAIN: bool;
    const IS_BY_MUT: bool;
    const NEW: Self;
}

impl<T: ?Sized> Route for Plain<T> {
    type Mode = ();
    const IS_PLAIN: bool = true;
    const IS_BY_MUT: bool = false;
    const NEW: Self = Self(PhantomData);
}

macro_rules! routes {
    ($($mode:ident: $is_by_mut:literal),*) => {$(
        impl<T, Owner, StandIn> Route for Detour<T, Owner, $mode, StandIn> {
            type Mode = $mode;
            const IS_PLAIN: bool = false;
            const IS_BY_MUT: bool = $is_by_mut;
            const NEW: Self = Self(PhantomData);
        }
    )*};
}

routes!(ByValue: false, ByRef: false, ByMut: true);

impl Watch {
    #[inline(always)]
    pub fn fork<R>(self) -> Fork<R> {
        Fork(PhantomData)
    }

    pub fn lookup<T: ?Sized, const NAME: u64>(self, _receiver: &T) -> Lookup<T, NAME> {
        never()
    }

    pub fn trial<R, Result>(self, _route: &R, _result: Result) -> Trial<R, Result> {
        never()
    }

    /// Lets a closure name a variable mutably without capturing it so.
    ///
    /// # Safety
    /// The closure also captures the place mutably, and nothing else borrows it.
    #[inline(always)]
    pub unsafe fn captured<'a, T: ?Sized>(self, place: *const T) -> &'a mut T {
        // SAFETY: the caller has promised it.
        unsafe { &mut *place.cast_mut() }
    }
}

impl<R: Route> Fork<R> {
    pub fn decide(&self, _route: R) {}

    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        R::IS_PLAIN
    }

    #[inline(always)]
    pub fn is_by_mut(&self) -> bool {
        R::IS_BY_MUT
    }

    #[inline(always)]
    pub fn route(&self) -> R {
        R::NEW
    }

    /// For a call that has no room for a detour.
    #[inline(always)]
    pub fn require_plain(&self)
    where
        (R::Mode, NoDetour): CanBeFollowed,
    {
    }

    /// For one that has room only for a detour that leaves the receiver as it is.
    #[inline(always)]
    pub fn require_shared(&self)
    where
        (R::Mode, SharedDetour): CanBeFollowed,
    {
    }
}

/// A route's mode, and the room that the call has for it.
#[diagnostic::on_unimplemented(
    message = "the operands of this `const fn` are too complex for the native run to follow it",
    label = "compute the receiver's indices and the arguments in `let`s first, or remove the `const`"
)]
pub trait CanBeFollowed {}

pub struct NoDetour;
pub struct SharedDetour;

#[diagnostic::do_not_recommend]
impl<Room> CanBeFollowed for ((), Room) {}

#[diagnostic::do_not_recommend]
impl CanBeFollowed for (ByValue, SharedDetour) {}

#[diagnostic::do_not_recommend]
impl CanBeFollowed for (ByRef, SharedDetour) {}

pub trait Direct<T, Mode, StandIn>: Sized {
    fn __route(self) -> Detour<T, T, Mode, StandIn> {
        never()
    }
}

impl<T: Diverted<NAME, Mode, StandIn>, const NAME: u64, Mode, StandIn> Direct<T, Mode, StandIn> for Lookup<T, NAME> {}

pub trait Behind<T, Owner, Mode, StandIn, Depth> {
    fn __route(&self) -> Detour<T, Owner, Mode, StandIn> {
        never()
    }
}

impl<T, const NAME: u64, Owner, Mode, StandIn, Depth> Behind<T, Owner, Mode, StandIn, Depth> for Lookup<T, NAME> where
    T: LeadsTo<NAME, Mode, StandIn, Owner, Depth>
{
}

pub trait Undiverted<T: ?Sized> {
    fn __route(&mut self) -> Plain<T> {
        never()
    }
}

impl<T: ?Sized, const NAME: u64> Undiverted<T> for Lookup<T, NAME> {}

/// Gives what to try the rival on: `own`, which always reaches it, where the inherent method is rustc's first try.
macro_rules! unrivalled {
    ($([$($generics:tt)*] $route:ty;)*) => {$(
        impl<$($generics)*> $route {
            pub fn __rival<Own>(&self, own: Own) -> Own {
                own
            }
        }
    )*};
}

unrivalled! {
    [T: ?Sized] Plain<T>;
    [T, StandIn] Detour<T, T, ByValue, StandIn>;
    [T, StandIn] Detour<&T, T, ByRef, StandIn>;
    [T, StandIn] Detour<&mut T, T, ByMut, StandIn>;
}

pub trait Rivalled<T> {
    fn __rival<Own>(&self, _own: Own) -> T {
        never()
    }
}

impl<T, Owner, Mode, StandIn> Rivalled<T> for Detour<T, Owner, Mode, StandIn> {}

impl<R> Trial<R, Reached> {
    pub fn __chosen(self) -> R {
        never()
    }
}

pub trait Lost<T>: Sized {
    fn __chosen(self) -> Plain<T> {
        never()
    }
}

impl<T, Owner, Mode, StandIn, Result> Lost<T> for Trial<Detour<T, Owner, Mode, StandIn>, Result> {}

impl<T: ?Sized> Plain<T> {
    pub fn shared(self) -> Dead<T> {
        never()
    }

    pub fn unique(self) -> Dead<T> {
        never()
    }

    pub fn hold<View>(self, view: View) -> View {
        view
    }

    pub fn detour(self) -> Dead<T> {
        never()
    }

    /// For a call that stands only once, and so cannot take its receiver by `&mut`.
    #[inline(always)]
    pub fn view<'a>(self, _: Watch, receiver: &'a T, _: &'static Spot) -> &'a T {
        receiver
    }
}

impl<T: ?Sized> Dead<T> {
    pub fn view<'a>(self, _: Watch, _: &'a T, _: &'static Spot) -> &'a T {
        match self.0 {}
    }

    pub fn view_mut<Any>(self, _: Any) -> ! {
        match self.0 {}
    }
}

macro_rules! shared_detours {
    ($($mode:ident: $reads:literal, $view:ty = $wrap:path);*) => {$(
        impl<T, Owner, StandIn> Detour<T, Owner, $mode, StandIn> {
            #[inline(always)]
            pub fn shared(self) -> Self {
                self
            }

            pub fn unique(self) -> Dead<T> {
                never()
            }

            /// The receiver has been coerced to its owner.
            #[inline(always)]
            pub fn view<'a>(self, watch: Watch, owner: &'a Owner, spot: &'static Spot) -> $view {
                if $reads {
                    watch.read(owner, spot);
                }
                // SAFETY: a detour exists only where `Diverted` promises that the stand-in is transparent.
                $wrap(unsafe { &*(owner as *const Owner as *const StandIn) })
            }
        }
    )*};
}

// What a view dereferences to is the very receiver of the stand-in's method, so that no trait's method comes first.
shared_detours!(ByValue: true, &'a StandIn = std::convert::identity; ByRef: false, Box<&'a StandIn> = Box::new);

impl<T, Owner, Mode, StandIn> Detour<T, Owner, Mode, StandIn> {
    /// Starts code that is dead on a plain route.
    #[inline(always)]
    pub fn detour(self) {}
}

impl<T, Owner, StandIn: Copy> Detour<T, Owner, ByValue, StandIn> {
    /// Keeps a view while the arguments are evaluated. They may change a receiver that is passed by value.
    pub fn hold(self, view: &StandIn) -> Box<StandIn> {
        Box::new(*view)
    }
}

macro_rules! borrowing_detours {
    ($($mode:ident)*) => {$(
        impl<T, Owner, StandIn> Detour<T, Owner, $mode, StandIn> {
            #[inline(always)]
            pub fn hold<View>(self, view: View) -> View {
                view
            }
        }
    )*};
}

borrowing_detours!(ByRef ByMut);

/// What the unused view of a detour by `&mut` comes from.
pub struct DeadView(pub Infallible);

impl DeadView {
    pub fn view<Any>(self, _: Watch, _: Any, _: &'static Spot) -> ! {
        match self.0 {}
    }
}

impl<T, Owner, StandIn> Detour<T, Owner, ByMut, StandIn> {
    pub fn shared(self) -> DeadView {
        never()
    }

    #[inline(always)]
    pub fn unique(self) -> Self {
        self
    }

    /// The result does not borrow `owner`, as Rust lets the arguments of a call read its `&mut` receiver.
    ///
    /// # Safety
    /// It is only used for a call that rustc has borrow-checked on `owner` itself.
    #[inline(always)]
    pub unsafe fn view_mut<'a>(self, owner: &mut Owner) -> Box<&'a mut StandIn> {
        // SAFETY: a detour exists only where `Diverted` promises that the stand-in is transparent.
        Box::new(unsafe { &mut *(owner as *mut Owner as *mut StandIn) })
    }
}

/// `&mut place`, or `&mut *place` if that is a `&mut` itself.
pub trait Reborrow {
    #[inline(always)]
    fn __reborrow(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrow for T {}
