//! What the compiler is told of the types and the functions of streams.

use super::queue::{Role, Shared};
use super::{Receiver, Scope, ScopedJoinHandle, Sender};
use sopencl_compiler::front::lookup::{ByMut, ByRef, ByValue};
use sopencl_compiler::front::{HasMethods, class};
use sopencl_compiler::interface::data::{BuiltIn, Data, DeviceCopy, Words};
use sopencl_compiler::interface::types::Type;
use std::collections::VecDeque;

/// What a channel can carry: any [`DeviceCopy`] type.
#[diagnostic::on_unimplemented(
    message = "a channel cannot carry `{Self}`",
    label = "not a `DeviceCopy` type",
    note = "send numbers, arrays, tuples, or a type with `#[derive(DeviceCopy)]`",
    note = "the wiring is fixed, so a task gets its ends of channels when it is spawned"
)]
pub trait Item: DeviceCopy {}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> Item for T {}

/// Names no channel: only hardware has numbers for them.
const NO_NUMBER: u64 = u32::MAX as u64;

macro_rules! ends {
    ($($end:ident: $describe:ident;)*) => {$(
        impl<T> BuiltIn for $end<T> {}

        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy> Data for $end<T> {
            fn device_type() -> Type {
                Type::$describe(T::device_type())
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                words.extend([NO_NUMBER, false.into()]);
            }

            /// A sample for a probe, which never uses it.
            fn take_words(words: Words) -> Self {
                words.nth(1);
                Self::onto(&Shared::new(Role::Inner, VecDeque::new()))
            }
        }
    )*};
}

ends! {
    Sender: sender;
    Receiver: receiver;
}

/// Only so that an array can be made of handles. A method with one in its signature is never probed.
#[diagnostic::do_not_recommend]
impl<T: Data> Data for ScopedJoinHandle<'_, T> {
    fn device_type() -> Type {
        Type::task(T::device_type())
    }

    fn put_words(&self, _: &mut Vec<u64>) {
        unreachable!("a task's handle is no constant")
    }

    fn take_words(_: Words) -> Self {
        panic!("device code cannot take or give a task's handle under another name: write `ScopedJoinHandle`")
    }
}

macro_rules! methods {
    ($($class:ident: [$($generics:tt)*] $owner:ty, $form:ident;)*) => {$(
        impl<$($generics)*> HasMethods<class::$class> for $owner {
            type Form = $form;
        }
    )*};
}

methods! {
    Sender: [T] Sender<T>, ByRef;
    Receiver: [T] Receiver<T>, ByMut;
    Peek: [T] Receiver<T>, ByMut;
    Scope: [] Scope<'_, '_>, ByRef;
    Task: [T] ScopedJoinHandle<'_, T>, ByValue;
}
