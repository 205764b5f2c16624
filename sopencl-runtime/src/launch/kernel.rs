//! What `#[kernel]` tells the runtime about a kernel.

use crate::arguments::{Argument, Header, NdRange, View};
use crate::native::Watch;
use sopencl_compiler::Result;
use sopencl_compiler::front::Function;

/// A type that `#[kernel]` made, as a bound for code that takes any [`Design`](crate::Design).
///
/// Only `#[kernel]` implements it.
pub trait Kernel {
    /// The tuple of the kernel's parameter types.
    type Args<'a>;

    /// The kernel's own `run_native`, for code that takes any kernel.
    fn run_native(range: NdRange, args: Self::Args<'_>) -> Result<()>
    where
        Self: Sized,
    {
        super::run_native::<Self>(range, args)
    }

    #[doc(hidden)]
    fn header() -> Header;

    /// The body, as the compiler takes it. The native run never looks at this.
    #[doc(hidden)]
    fn function() -> Function;

    #[doc(hidden)]
    fn arguments<'a>(args: Self::Args<'a>) -> Vec<Argument<'a>>;

    /// Runs the kernel's native twin as the work-item that `watch` follows.
    ///
    /// # Safety
    /// `views` must come from the result of [`Self::arguments`], in order, and their memory must be alive.
    #[doc(hidden)]
    unsafe fn work_item(watch: Watch, views: &[View]);
}
