//! Tuples of arguments in which resident buffers stand for slices. Users cannot name these traits.

use super::board::{Resident, Shared};
use sopencl_compiler::interface::data::DeviceCopy;
use std::sync::Arc;

/// Which resident buffer an argument is.
pub struct Ticket {
    pub(super) board: Arc<Shared>,
    pub(super) id: u64,
}

/// A tuple that can stand for the tuple `Params` of a kernel's parameter types.
#[diagnostic::on_unimplemented(message = "`{Self}` does not suit a kernel that takes `{Params}`, or is longer than 32")]
pub trait Arguments<Params> {
    /// Gives nothing if a buffer has another length than its array, or than one for a single element.
    fn pass(self) -> Option<(Params, Vec<Option<Ticket>>)>;
}

#[diagnostic::on_unimplemented(message = "`{Self}` cannot be passed for a parameter of type `{Param}`")]
pub trait Argument<Param> {
    fn pass(self) -> Option<(Param, Option<Ticket>)>;
}

impl<Param> Argument<Param> for Param {
    fn pass(self) -> Option<(Param, Option<Ticket>)> {
        Some((self, None))
    }
}

/// The ways to pass a buffer, for shared and for mutable references.
macro_rules! buffers {
    ($($mut:tt)?) => {
        impl<'a, T> Argument<&'a $($mut)? [T]> for &'a $($mut)? Vec<T> {
            fn pass(self) -> Option<(&'a $($mut)? [T], Option<Ticket>)> {
                Some((self, None))
            }
        }

        impl<'a, T, const N: usize> Argument<&'a $($mut)? [T]> for &'a $($mut)? [T; N] {
            fn pass(self) -> Option<(&'a $($mut)? [T], Option<Ticket>)> {
                Some((self, None))
            }
        }

        impl<'a, T> Argument<&'a $($mut)? [T]> for &'a $($mut)? Resident<T> {
            fn pass(self) -> Option<(&'a $($mut)? [T], Option<Ticket>)> {
                let ticket = self.ticket();
                Some((&$($mut)? self.elements, Some(ticket)))
            }
        }

        impl<'a, T: DeviceCopy> Argument<&'a $($mut)? T> for &'a $($mut)? Resident<T> {
            fn pass(self) -> Option<(&'a $($mut)? T, Option<Ticket>)> {
                let ticket = self.ticket();
                let [only] = &$($mut)? self.elements[..] else { return None };
                Some((only, Some(ticket)))
            }
        }

        impl<'a, T, const N: usize> Argument<&'a $($mut)? [T; N]> for &'a $($mut)? Resident<T> {
            fn pass(self) -> Option<(&'a $($mut)? [T; N], Option<Ticket>)> {
                let ticket = self.ticket();
                Some(((&$($mut)? self.elements[..]).try_into().ok()?, Some(ticket)))
            }
        }
    };
}
buffers!();
buffers!(mut);

/// Every tuple of up to so many arguments.
macro_rules! tuples {
    () => {
        impl Arguments<()> for () {
            fn pass(self) -> Option<((), Vec<Option<Ticket>>)> {
                Some(((), Vec::new()))
            }
        }
    };
    ($first:tt $($rest:tt)*) => {
        tuple!($first $($rest)*);
        tuples!($($rest)*);
    };
}

macro_rules! tuple {
    ($(($name:ident $Argument:ident $Param:ident))*) => {
        impl<$($Param, $Argument: Argument<$Param>),*> Arguments<($($Param,)*)> for ($($Argument,)*) {
            fn pass(self) -> Option<(($($Param,)*), Vec<Option<Ticket>>)> {
                let ($($name,)*) = self;
                $(let $name = $name.pass()?;)*
                Some((($($name.0,)*), vec![$($name.1),*]))
            }
        }
    };
}

tuples! {
    (a A0 P0) (b A1 P1) (c A2 P2) (d A3 P3) (e A4 P4) (f A5 P5) (g A6 P6) (h A7 P7) (i A8 P8) (j A9 P9) (k A10 P10)
    (l A11 P11) (m A12 P12) (n A13 P13) (o A14 P14) (p A15 P15) (q A16 P16) (r A17 P17) (s A18 P18) (t A19 P19)
    (u A20 P20) (v A21 P21) (w A22 P22) (x A23 P23) (y A24 P24) (z A25 P25) (aa A26 P26) (ab A27 P27)
    (ac A28 P28) (ad A29 P29) (ae A30 P30) (af A31 P31)
}
