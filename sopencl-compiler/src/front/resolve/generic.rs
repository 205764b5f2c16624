//! Fails the build, with one error, where a function without `#[device]` is given generic arguments.
//!
//! No stand-in can take any list of those, and rustc would name its members. So generated code reaches the callee's
//! struct as the element of `[Struct; length::<..>()]`. For a stand-in the length has an error, and rustc then says no
//! more about that type.

/// Answers for every callee's struct but the stand-ins, whose own constant comes first.
pub trait Present {
    const __IS_MISSING: bool = false;
}

impl<T> Present for T {}

pub struct Missing<const IS: bool>;

#[diagnostic::on_unimplemented(
    message = "a kernel can call only functions with `#[device]`",
    label = "this has no hardware",
    note = "put `#[device]` on the function"
)]
pub trait IsHelper {}

#[diagnostic::do_not_recommend]
impl IsHelper for Missing<false> {}

pub const fn length<M: IsHelper>() -> usize {
    0
}

pub trait Array {
    type Element;
}

impl<T, const N: usize> Array for [T; N] {
    type Element = T;
}
