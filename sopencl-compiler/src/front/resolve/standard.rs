//! Which types have which of the standard library's methods: step 2 of a [lookup](super::lookup).
//!
//! The macros sort the names of the methods into classes. Here each class gets its owners, exactly as the standard
//! library has them, so that rustc's trait solver answers for any receiver. `A` is the tuple of the other arguments,
//! and `R` the result.

use super::ask::Ask;
use super::lookup::{ByMut, ByRef, ByValue, First, Last, NoDevice, Receiver, Standard};
use crate::front::witness::Witness;
use std::marker::PhantomData;
use std::ops::{self, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

/// A trait's method takes the receiver as it is.
pub trait Direct<Class, A, R> {
    type Owner: ?Sized;
}

/// The base type has the method itself.
pub trait Inherent<Class> {
    type Form;
}

/// The base type has it through a trait.
pub trait Implemented<Class, A, R> {
    type Form;
}

pub struct Question<Class, Whole: ?Sized, Ref, A, R>(PhantomData<(Class, Ref, A, R, Whole)>);

impl<Shape, Whole: ?Sized, Ref, Mut> Ask<Receiver<Shape, Whole, Ref, Mut>, 0> {
    pub fn about<Class, A, R>(&self, _: Class, _: A, _: Witness<R>) -> Ask<Question<Class, Whole, Ref, A, R>, 0> {
        Ask::NEW
    }
}

impl<Class, Whole: ?Sized + Direct<Class, A, R>, Ref, A, R> Ask<Question<Class, Whole, Ref, A, R>, 0> {
    pub fn standard(&self) -> Standard<First, Whole::Owner> {
        Standard::NEW
    }
}

impl<Class, Whole: ?Sized, B: ?Sized + Inherent<Class>, A, R> Ask<Question<Class, Whole, &B, A, R>, 1> {
    pub fn standard(&self) -> Standard<B::Form, B> {
        Standard::NEW
    }
}

impl<Class, Whole: ?Sized, B: ?Sized + Implemented<Class, A, R>, A, R> Ask<Question<Class, Whole, &B, A, R>, 2> {
    pub fn standard(&self) -> Standard<B::Form, B> {
        Standard::NEW
    }
}

impl<T> Ask<T, 3> {
    pub fn standard(&self) -> NoDevice {
        NoDevice
    }
}

/// Makes the classes, each with its inherent owners.
macro_rules! classes {
    ($($class:ident { $($([$($generics:tt)*])? ($($owner:ty),*) $form:ident;)* })*) => {$(
        pub struct $class;
        $(classes!(@owners $class [$($($generics)*)?] $form $($owner),*);)*
    )*};
    (@owners $class:ident $generics:tt $form:ident $($owner:ty),*) => { $(classes!(@one $class $generics $form $owner);)* };
    (@one $class:ident [$($generics:tt)*] $form:ident $owner:ty) => {
        impl<$($generics)*> Inherent<$class> for $owner {
            type Form = $form;
        }
    };
}

/// Gives a class the owners of a trait. `bound` may name `A` and `R`, and `params` declares the types in `arguments`.
macro_rules! implemented {
    ($class:ident, $form:ident, $direct:ty, [$($params:ident),*] $arguments:ty, $($bound:tt)*) => {
        impl<T: $($bound)*, R, $($params),*> Direct<class::$class, $arguments, R> for $direct {
            type Owner = T;
        }

        impl<T: $($bound)*, R, $($params),*> Implemented<class::$class, $arguments, R> for T {
            type Form = $form;
        }
    };
}

pub mod class {
    #[cfg(feature = "arbitrary-int")]
    pub use crate::front::resolve::crates::of_arbitrary_int::*;
    #[cfg(feature = "fixed")]
    pub use crate::front::resolve::crates::of_fixed::*;
    #[cfg(feature = "half")]
    pub use crate::front::resolve::crates::of_half::*;
    #[cfg(feature = "num-complex")]
    pub use crate::front::resolve::crates::of_num_complex::*;
    #[cfg(feature = "crates")]
    pub use crate::front::resolve::crates::traits;

    use super::{ByMut, ByRef, ByValue, Inherent, Last};
    use super::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
    use std::iter::Peekable;
    use std::slice::{ChunksExact, ChunksExactMut, RChunksExact, RChunksExactMut};

    classes! {
        Signed { (i8, i16, i32, i64, i128, isize) ByValue; }
        Unsigned { (u8, u16, u32, u64, u128, usize) ByValue; }
        Integer { (i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize) ByValue; }
        Float { (f32, f64) ByValue; }
        FloatOrder { (f32, f64) ByRef; }
        Ascii { (u8, char) ByRef; }
        Char { (char) ByValue; }
        SignedOrFloat { (i8, i16, i32, i64, i128, isize, f32, f64) ByValue; }
        Number { (i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64) ByValue; }
        Extreme { (f32, f64) ByValue; }

        Slice { [T] ([T]) ByRef; [T, const N: usize] ([T; N]) Last; }
        SliceMut { [T] ([T]) ByMut; [T, const N: usize] ([T; N]) Last; }
        Array { [T, const N: usize] ([T; N]) ByRef; }
        ArrayMut { [T, const N: usize] ([T; N]) ByMut; }
        ArrayValue { [T, const N: usize] ([T; N]) ByValue; }
        Arrays { [T, const N: usize] ([[T; N]]) ByRef; [T, const N: usize, const M: usize] ([[T; N]; M]) Last; }
        ArraysMut { [T, const N: usize] ([[T; N]]) ByMut; [T, const N: usize, const M: usize] ([[T; N]; M]) Last; }
        Contains {
            [T] ([T], Range<T>, RangeInclusive<T>, RangeFrom<T>, RangeTo<T>, RangeToInclusive<T>) ByRef;
            [T, const N: usize] ([T; N]) Last;
        }
        OptionTest { [T] (Option<T>) ByRef; }
        OptionValue { [T] (Option<T>) ByValue; }
        OptionMut { [T] (Option<T>) ByMut; }
        ResultTest { [T, E] (Result<T, E>) ByRef; }
        ResultValue { [T, E] (Result<T, E>) ByValue; }
        SumRef { [T] (Option<T>) ByRef; [T, E] (Result<T, E>) ByRef; }
        SumMut { [T] (Option<T>) ByMut; [T, E] (Result<T, E>) ByMut; }
        SumValue { [T] (Option<T>) ByValue; [T, E] (Result<T, E>) ByValue; }
        Reborrow { [T: ?Sized] (Option<&T>, Option<&mut T>) ByRef; }
        ReborrowMut { [T: ?Sized] (Option<&mut T>) ByMut; }
        Copied { [T] (Option<&T>, Option<&mut T>) ByValue; [T, E] (Result<&T, E>, Result<&mut T, E>) ByValue; }
        Bool { (bool) ByValue; }
        Ordering { (std::cmp::Ordering) ByValue; }
        TryInto { [T] ([T]) ByRef; }
        RangeTest { [T] (Range<T>, RangeInclusive<T>) ByRef; }
        Remainder { ['a, T] (ChunksExact<'a, T>, RChunksExact<'a, T>) ByRef; }
        IntoRemainder { ['a, T] (ChunksExactMut<'a, T>, RChunksExactMut<'a, T>) ByValue; }
        Peek { [I: std::iter::Iterator] (Peekable<I>) ByMut; }
        IntoIterator { [T] ([T]) ByRef; [T, const N: usize] ([T; N]) ByRef; }

        // The runtime gives these their owners, and `Peek` one more.
        Sender {} Receiver {} Scope {} Task {}

        Own {} Iterator {} Next {} Length {} Clone {} Into {} PartialEq {} PartialOrd {} Ord {} Index {} IndexMut {} Neg {} Not {}
        Add {} Sub {} Mul {} Div {} Rem {} BitAnd {} BitOr {} BitXor {} Shl {} Shr {}
        AddAssign {} SubAssign {} MulAssign {} DivAssign {} RemAssign {}
        BitAndAssign {} BitOrAssign {} BitXorAssign {} ShlAssign {} ShrAssign {}
    }
}

/// The same for traits that a reference has too, if the method can be called through it at all.
macro_rules! direct {
    ($($class:ident: $bound:path;)*) => {$(
        impl<T: $bound, A, R> Direct<class::$class, A, R> for T {
            type Owner = T;
        }
    )*};
}

direct! {
    Extreme: Ord;
    Copied: Iterator;
    Iterator: Iterator;
    IntoIterator: IntoIterator;
    Into: Into<R>;
}

impl<T: TryInto<U>, U, E, A> Direct<class::TryInto, A, Result<U, E>> for T {
    type Owner = T;
}

implemented!(Next, ByMut, &mut T, [A] A, Iterator);
implemented!(Length, ByRef, &T, [](), ExactSizeIterator);
implemented!(Clone, ByRef, &T, [](), Clone);
implemented!(Ord, ByRef, &T, [A] A, ?Sized + Ord);
implemented!(Neg, ByValue, T, [](), ops::Neg);
implemented!(Not, ByValue, T, [](), ops::Not);
implemented!(Index, ByRef, &T, [A] (Witness<A>,), ops::Index<A>);
implemented!(IndexMut, ByMut, &mut T, [A] (Witness<A>,), ops::IndexMut<A>);

/// A slice cannot be cloned, so the reference is.
impl<T, R> Direct<class::Clone, (), R> for &[T] {
    type Owner = Self;
}

macro_rules! comparisons {
    ($($class:ident)*) => {$(
        impl<T: ?Sized + $class<A>, A: ?Sized, R> Direct<class::$class, (Witness<&A>,), R> for &T {
            type Owner = T;
        }

        impl<T: ?Sized + $class<A>, A: ?Sized, R> Implemented<class::$class, (Witness<&A>,), R> for T {
            type Form = ByRef;
        }
    )*};
}

comparisons!(PartialEq PartialOrd);

macro_rules! operators {
    ($($class:ident $assign:ident)*) => {$(
        implemented!($class, ByValue, T, [A] (Witness<A>,), ops::$class<A>);
        implemented!($assign, ByMut, &mut T, [A] (Witness<A>,), ops::$assign<A>);
    )*};
}

operators! {
    Add AddAssign Sub SubAssign Mul MulAssign Div DivAssign Rem RemAssign
    BitAnd BitAndAssign BitOr BitOrAssign BitXor BitXorAssign Shl ShlAssign Shr ShrAssign
}
