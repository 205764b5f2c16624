//! Fails the build where neither lookup found a method, or a number's function or a type has no hardware. Each function
//! has its own advice.

use super::lookup::{N, NoDevice, Sibling, Standard, never};

macro_rules! advice {
    ($($hardware:ident: $advice:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = "this method has no hardware", label = $advice)]
        pub trait $hardware {
            /// `Self`. Where the trait is missing, rustc drops each later error that involves this type.
            type Same;
        }

        #[diagnostic::do_not_recommend]
        impl<Form, Kind, Hints, S> $hardware for (Sibling<Form, Kind, Hints>, S) {
            type Same = Self;
        }

        #[diagnostic::do_not_recommend]
        impl<Form, Owner: ?Sized> $hardware for (NoDevice, Standard<Form, Owner>) {
            type Same = Self;
        }
    )*};
}

advice! {
    HasHardware: "put `#[device]` on its `impl` block and on its trait, or write it as a `#[device]` function";
    NeedsNoLoop: "write a `for` loop, or a `#[device]` method";
    IsElementary: "build it from `exp`, `ln`, `sin`, `cos`, `powf` and `sqrt` in a `#[device]` function";
    NeedsNoMatch: "write a `match`, an `if` or a `#[device]` method";
    IsOfNumberCrate: "compute it in a `const`, or build it from the type's other methods in a `#[device]` function";
    NeedsNoHeap: "there is no heap: use an array, or a `#[device]` method";
}

/// Whether a path names a function that a type of numbers has itself, and not through a trait.
pub struct OwnFunction<const IS: bool>;

#[diagnostic::on_unimplemented(
    message = "this function has no hardware",
    label = "write it as a `#[device]` function, or compute its result in a `const`"
)]
pub trait IsNotOwn {}

#[diagnostic::do_not_recommend]
impl IsNotOwn for OwnFunction<false> {}

#[diagnostic::on_unimplemented(
    message = "`sum` and `product` have hardware only for numbers",
    label = "use `fold`, or `try_fold` for an `Option` or a `Result`"
)]
pub trait IsOfNumbers {}

#[diagnostic::do_not_recommend]
impl IsOfNumbers for (N, N) {}

#[diagnostic::on_unimplemented(
    message = "an array cannot hold references",
    label = "keep the values in it, or their indices"
)]
pub trait HoldsNoReference {}

#[diagnostic::do_not_recommend]
impl HoldsNoReference for N {}

/// Whether a type has an `impl Drop`.
pub struct OwnDrop<const IS: bool>;

#[diagnostic::on_unimplemented(message = "`Drop` has no hardware", label = "remove its `impl Drop`, and call a method")]
pub trait LacksDrop {}

#[diagnostic::do_not_recommend]
impl LacksDrop for OwnDrop<false> {}

// rustc quotes these in its error, and would quote all of a macro that made them.

pub fn method<H: HasHardware>(_: H) -> H::Same {
    never()
}

pub fn function(_: impl IsNotOwn) {}

pub fn total(_: impl IsOfNumbers) {}

pub fn array(_: impl HoldsNoReference) {}

pub fn destructor(_: impl LacksDrop) {}

pub fn loop_method<H: NeedsNoLoop>(_: H) -> H::Same {
    never()
}

pub fn float_method<H: IsElementary>(_: H) -> H::Same {
    never()
}

pub fn option_method<H: NeedsNoMatch>(_: H) -> H::Same {
    never()
}

pub fn heap_method<H: NeedsNoHeap>(_: H) -> H::Same {
    never()
}

pub fn crate_method<H: IsOfNumberCrate>(_: H) -> H::Same {
    never()
}
