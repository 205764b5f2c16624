//! The types of `?`, whose own traits cannot be named in stable Rust.

use super::ask::Ask;
use super::lookup::never;
use super::probe::{CallTypes, Probe, calling};
use crate::front::witness::{Item, Slot, Witness};
use crate::interface::data::{Data, to_words};
use std::convert::Infallible;

#[diagnostic::on_unimplemented(message = "`?` has no hardware for `{Self}`", label = "use an `Option` or a `Result`")]
pub trait Try {
    type Output;
    /// What it holds where the function returns.
    type Residual;
}

impl<T> Try for Option<T> {
    type Output = T;
    type Residual = Option<Infallible>;
}

impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = Result<Infallible, E>;
}

pub trait FromResidual<Residual> {}

impl<T> FromResidual<Option<Infallible>> for Option<T> {}
impl<T, E, F: From<E>> FromResidual<Result<Infallible, E>> for Result<T, F> {}

impl<Residual> Witness<Residual> {
    pub fn branch<T: Try<Residual = Residual>>(self, _: T) -> Option<T::Output> {
        never()
    }

    pub fn returned<R: FromResidual<Residual>>(self, _: Witness<R>) -> R {
        never()
    }
}

impl<T, E: Data, F: Data + From<E>> Ask<(Result<Infallible, E>, Result<T, F>), 0> {
    /// The call of `from` that converts the error, unless it stays as it is.
    pub fn conversion(&self) -> Slot {
        let probe = Probe::new::<(E,), F>(|words| {
            let error = E::take_words(words);
            let ((), converted) = (calling(), F::from(error));
            to_words(&converted)
        });
        conversion::<E, F>(CallTypes { probe: Some(probe), result: Some(F::device_type) })
    }
}

impl<T, E, F: From<E>> Ask<(Result<Infallible, E>, Result<T, F>), 1> {
    pub fn conversion(&self) -> Slot {
        conversion::<E, F>(CallTypes::UNKNOWN)
    }
}

impl<Other> Ask<Other, 2> {
    pub fn conversion(&self) -> Slot {
        Slot::Empty
    }
}

fn conversion<E, F: From<E>>(types: CallTypes) -> Slot {
    if typeid::of::<E>() == typeid::of::<F>() {
        return Slot::Empty;
    }
    Slot::Associated { item: Item::of_value(F::from), types, const_method: None }
}
