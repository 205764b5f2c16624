//! Has rustc say which variant a path names, since `use` can give a variant any name.
//!
//! In a pattern or before braces, a closure tests a value against the path, and is tried on a value of each variant. A
//! call has the variant's constructor as its callee, whose path rustc gives.

use super::Target;
use super::ask::Ask;
use super::path::{Path, without_generics};
use crate::front::witness::{Callee, NotDevice, Slot, Witness, summon};
use crate::interface::data::Data;
use crate::interface::types::{RecordKind, Type};
use std::any::type_name;
use std::iter;

impl<F: Fn(T) -> bool, T> Witness<(F, T)> {
    pub fn tested(self, _matched: Witness<T>, _test: F) {}
}

impl<F: Fn(T) -> bool + Copy, T: Data> Ask<(F, T), 0> {
    pub fn variant(&self) -> Slot {
        Slot::Variant(|discriminant| {
            let references = iter::repeat_n(1, T::device_type().indirections() as usize);
            summon::<F>()(T::take_words(&mut references.chain([discriminant as u64])))
        })
    }
}

impl<Other> Ask<Other, 1> {
    pub fn variant(&self) -> Slot {
        Slot::Empty
    }
}

/// An enum with fields, behind any references.
pub trait LeadsToEnum {
    type Enum;
}

impl<T: LeadsToEnum> LeadsToEnum for &T {
    type Enum = T::Enum;
}

impl<T: LeadsToEnum> LeadsToEnum for &mut T {
    type Enum = T::Enum;
}

impl<F, T: LeadsToEnum<Enum = T>> Ask<(F, T), 0> {
    /// Gives a constant in a pattern the type of what it is matched against: `Tree::Leaf` has no generics of its own.
    pub fn matched_with<M: LeadsToEnum<Enum = T>>(&self, _: Witness<M>) {}
}

impl<Other> Ask<Other, 1> {
    pub fn matched_with<M>(&self, _: Witness<M>) {}
}

/// The struct that has a helper's name.
pub trait Companion {
    const NEW: Self;
}

impl Companion for NotDevice {
    const NEW: Self = Self {};
}

impl NotDevice {
    pub fn capitalised_callee<A, R>(self, _: Witness<A>, _: Witness<R>) -> Self {
        self
    }
}

impl<T: Companion> Ask<T, 0> {
    /// What describes a callee with a capitalised name, from the type that this name has in a pattern.
    pub fn describer(&self) -> T {
        T::NEW
    }
}

impl<T> Ask<T, 1> {
    pub fn describer(&self) -> Witness<T> {
        Witness::NEW
    }
}

/// A tuple struct or an enum, whose values a call can make.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "not a `DeviceCopy` type",
    note = "put `#[derive(DeviceCopy)]` on the type, or use a type of your own in its place"
)]
pub trait Constructible {
    fn callee() -> Callee;
}

#[diagnostic::do_not_recommend]
impl<T: Data> Constructible for Option<T> {
    fn callee() -> Callee {
        Callee::Variant(Self::device_type())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data, E: Data> Constructible for Result<T, E> {
    fn callee() -> Callee {
        Callee::Variant(Self::device_type())
    }
}

macro_rules! tuple_structs {
    ($($name:path),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Data> Constructible for $name {
            fn callee() -> Callee {
                Callee::constructor(Witness::<Self>::NEW, Self)
            }
        }
    )*};
}

tuple_structs!(std::num::Wrapping<T>, std::num::Saturating<T>);

impl<T> Witness<T> {
    pub fn capitalised_callee<A>(self, _: Witness<A>, _: Self) -> Callee
    where
        T: Constructible,
    {
        T::callee()
    }
}

/// The variant whose constructor has this path. `result` is the type of the call, if it has a description.
pub fn constructor(path: &'static str, result: Option<Type>) -> Option<Target> {
    let path = path.trim_end_matches("::{{constructor}}");
    let Path { owner, of_trait: None, name } = Path::parse(path) else { return None };
    let is = |path| without_generics(path) == without_generics(owner);
    let ty = match result {
        Some(ty) => ty,
        None if is(type_name::<Option<()>>()) => Type::option(Type::never()),
        None => Type::result(Type::never(), Type::never()),
    };
    let own = match ty.record_kind()? {
        RecordKind::Option => type_name::<Option<()>>(),
        RecordKind::Result => type_name::<Result<(), ()>>(),
        RecordKind::Enum(path) => path,
        _ => return None,
    };
    let number = ty.variants().iter().position(|variant| is(own) && variant.name == name)?;
    Some(Target::Variant(ty, number))
}
