//! Keeps rustc from reporting a type error once for each copy of a body.
//!
//! The macros put the user's untouched body in a function that returns [`SOUND`] as an `impl Sized`. That type is not
//! `Send`, so `Gate::pass` finds [`Open::pass`], the identity. If the body has an error, rustc's error type stands in,
//! and that has every trait. The gate's own `pass` then gives a value of the error type, and rustc keeps quiet about
//! everything that the other copies compute from it.

use crate::arguments::Parameter;
use crate::stream::Item;
use sopencl_compiler::interface::data::{DeviceCopy, Target};
use std::marker::PhantomData;
use std::ops::Deref;

pub struct Gate<Outcome>(PhantomData<Outcome>);

impl<Outcome> Gate<Outcome> {
    /// Never calls `check`.
    #[inline(always)]
    pub fn of(_check: impl FnOnce() -> Outcome) -> Self {
        Self(PhantomData)
    }
}

impl<Outcome: Send> Gate<Outcome> {
    pub fn pass<T, Unknown>(&self, _: T) -> Unknown {
        unreachable!("only code with an error gets here")
    }
}

pub struct Open;

impl Open {
    #[inline(always)]
    pub fn pass<T>(&self, value: T) -> T {
        value
    }
}

impl<Outcome> Deref for Gate<Outcome> {
    type Target = Open;

    #[inline(always)]
    fn deref(&self) -> &Open {
        &Open
    }
}

/// What a body without errors gives.
pub const SOUND: PhantomData<*const ()> = PhantomData;

/// Takes a body that is never called.
pub fn ignore<R>(_body: impl FnOnce() -> R) {}

pub fn is_device_copy<T: DeviceCopy>() {}

/// Makes a check that asks for `DeviceCopy` with advice of its own, for a type that is spelt as an end of a channel.
macro_rules! unless_end {
    ($($name:ident: $message:literal, $label:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $name {}

        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy> $name for T {}
    )*};
}

unless_end! {
    NoStream: "streams need a sequential kernel", "write `#[kernel(group = [1])]`";
    NoEnd: "an argument cannot hold an end of a channel", "make it a parameter of its own, and take it by value";
}

pub fn is_no_stream<T: NoStream>() {}

pub fn is_no_end<T: NoEnd>() {}

pub fn is_item<T: Item>() {}

pub fn is_parameter<T: Parameter>() {}

pub fn is_data<T: ?Sized + Target>() {}

/// A value for code that never runs.
pub fn never<T>() -> T {
    unreachable!("this code is only type-checked")
}
