//! Gives rustc each kernel's source a second time, without its attribute, for the CPU's side of a comparison.
//!
//! The native run would not do for that, as it checks every access for races.

use sopencl::Kernel;

pub trait Plain: Kernel {
    fn run_plain(arguments: Self::Args<'_>);
}

/// Leaves the kernels and their helpers as they are, and makes each kernel [`Plain`].
macro_rules! with_plain_copies {
    ($($source:tt)*) => {
        $($source)*

        mod copies {
            use super::Matrix;

            plain_copies! { $($source)* }
        }
    };
}

macro_rules! plain_copies {
    () => {};
    (#[doc = $text:literal] $($rest:tt)*) => {
        plain_copies! { $($rest)* }
    };
    (#[device] $helper:item $($rest:tt)*) => {
        $helper

        plain_copies! { $($rest)* }
    };
    (#[kernel $settings:tt] pub fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block $($rest:tt)*) => {
        /// Only references that are parameters tell the optimiser that they do not overlap.
        #[inline(never)]
        #[allow(clippy::too_many_arguments, reason = "they are the kernel's")]
        fn $name($($parameter: $type),*) $body

        impl super::super::Plain for super::$name {
            fn run_plain(($($parameter,)*): Self::Args<'_>) {
                $name($($parameter),*);
            }
        }

        plain_copies! { $($rest)* }
    };
}
