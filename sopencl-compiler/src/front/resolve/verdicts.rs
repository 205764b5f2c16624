//! Questions about types that have no hardware, so that [`super::advice`] can fail the build on their token.
//!
//! Each answer is `Y` only where a type surely has none. A type parameter gives `N`, and is left to lowering.
//!
//! rustc may settle a number's type only at the end of a function, and until then any bound or shape seems to fit it.
//! So the first level of each question takes the numbers.

use super::ask::Ask;
use super::lookup::{Lookups, N, Y};
use crate::front::witness::Witness;
use crate::interface::data::{AnyNumber, Declared, DeviceCopy};

macro_rules! verdicts {
    ($name:ident: $($level:literal [$($generics:tt)*] $subject:ty => $answer:ident;)*) => {$(
        impl<$($generics)*> Ask<$subject, $level> {
            pub fn $name(&self) -> $answer {
                $answer
            }
        }
    )*};
}

verdicts! { is_no_number:
    0 [T: AnyNumber] T => N;
    1 [T: AnyNumber] &T => N;
    1 [T] Option<T> => Y;
    1 [T, E] Result<T, E> => Y;
    2 [T: Declared] &T => Y;
    3 [T: Declared] T => Y;
    4 [T] T => N;
}

impl<L: Lookups<Alone<()> = ()>, Base, I: ?Sized + Iterator, R> Ask<(((L, Base), &mut I), R), 0> {
    /// The item and the result of a `sum` or a `product`, if the call is the standard library's.
    pub fn totalled(&self) -> (Witness<I::Item>, Witness<R>) {
        (Witness::NEW, Witness::NEW)
    }
}

impl<Other> Ask<Other, 1> {
    pub fn totalled(&self) -> (Witness<()>, Witness<()>) {
        (Witness::NEW, Witness::NEW)
    }
}

/// A type that is made of primitives and references alone. So it has a reference, unless it is `DeviceCopy`.
pub trait Structural {}

macro_rules! structural {
    ($($($param:ident)*: $ty:ty;)*) => { $(impl<$($param: Structural),*> Structural for $ty {})* };
    ($($ty:ty)*) => { $(impl Structural for $ty {})* };
}

structural!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize bool char f32 f64);
structural! { A: Option<A>; A B: Result<A, B>; A: (A,); A B: (A, B); A B C: (A, B, C); A B C D: (A, B, C, D); }

impl<T: Structural, const LENGTH: usize> Structural for [T; LENGTH] {}
// A `&str` is a message's text, and no reference in hardware.
impl<T> Structural for &T {}
impl<T> Structural for &[T] {}
impl<T: ?Sized> Structural for &mut T {}

verdicts! { is_array_of_references:
    0 [T: AnyNumber] T => N;
    1 [T: DeviceCopy, const LENGTH: usize] [T; LENGTH] => N;
    1 [T: DeviceCopy, const LENGTH: usize] &[T; LENGTH] => N;
    1 [T: DeviceCopy] &[T] => N;
    2 [T: Structural, const LENGTH: usize] [T; LENGTH] => Y;
    2 [T: Structural, const LENGTH: usize] &[T; LENGTH] => Y;
    2 [T: Structural] &[T] => Y;
    3 [T] T => N;
}
