//! Host values as words, for each type that a kernel may use.

use super::types::{Enum, RecordKind, Scalar, Type};
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Range, RangeInclusive, Sub, SubAssign};
use std::sync::Arc;

/// A type that can be a kernel's argument or a buffer's element.
///
/// Integers, floats, `bool`, and arrays, tuples and `Option`s of such types have it. For a `#[repr(C)]` or
/// `#[repr(transparent)]` struct, or a field-less enum, write `#[derive(DeviceCopy)]`: the only way to implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "not a `DeviceCopy` type",
    note = "use integers, floats, `bool`, arrays, tuples, `Option`, or a type with `#[derive(DeviceCopy)]`"
)]
pub trait DeviceCopy: Data + Copy + Send + Sync + 'static {}

/// The bound for generic arithmetic. Every [`DeviceCopy`] type with these operators has it.
pub trait Number:
    DeviceCopy
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
}

impl<T> Number for T
where
    T: DeviceCopy + Default + PartialOrd,
    T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>,
    T: AddAssign + SubAssign + MulAssign + DivAssign,
{
}

/// A source of words, which counts as zeros once it ends.
pub type Words<'a> = &'a mut dyn Iterator<Item = u64>;

/// Any type that an expression of a kernel may have: the [`DeviceCopy`] types, references and ranges.
///
/// A value is one word for each scalar, in order. A reference is the number of its targets, then each of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "not a `DeviceCopy` type",
    note = "use integers, floats, `bool`, arrays, tuples, `Option`, or a type with `#[derive(DeviceCopy)]`"
)]
pub trait Data: Sized {
    #[doc(hidden)]
    fn device_type() -> Type;
    #[doc(hidden)]
    fn put_words(&self, words: &mut Vec<u64>);
    #[doc(hidden)]
    fn take_words(words: Words) -> Self;
}

/// `T`'s description.
pub fn describe<T: Data>() -> Type {
    T::device_type()
}

/// The value as [`Data::put_words`] gives it.
pub fn to_words<T: Data>(value: &T) -> Vec<u64> {
    let mut words = Vec::new();
    value.put_words(&mut words);
    words
}

macro_rules! scalars {
    ($($ty:ty: $scalar:expr, $put:expr, $take:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl DeviceCopy for $ty {}

        #[diagnostic::do_not_recommend]
        impl Data for $ty {
            fn device_type() -> Type {
                Type::Scalar($scalar)
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                words.push($put(*self));
            }

            fn take_words(words: Words) -> Self {
                $take(words.next().unwrap_or(0))
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty)*) => {
        scalars! {$(
            $ty: Scalar::Int { bits: <$ty>::BITS, signed: <$ty>::MIN != 0 }, |value| value as u64, |word| word as $ty;
        )*}
    };
}

const ORDERING: Enum =
    Enum { name: "Ordering", host_bytes: 1, variants: &[("Less", -1), ("Equal", 0), ("Greater", 1)] };

integers!(u8 u16 u32 u64 i8 i16 i32 i64);
scalars! {
    usize: Scalar::Size { signed: false }, |value| value as u64, |word| word as usize;
    isize: Scalar::Size { signed: true }, |value| value as u64, |word| word as isize;
    bool: Scalar::Bool, u64::from, |word| word & 1 != 0;
    char: Scalar::U32, u64::from, |word| char::from_u32(word as u32).unwrap_or_default();
    f32: Scalar::Float { bits: 32 }, |value: f32| value.to_bits().into(), |word| f32::from_bits(word as u32);
    f64: Scalar::Float { bits: 64 }, f64::to_bits, f64::from_bits;
    Ordering: Scalar::Enum(&ORDERING), |value| value as u64, |word| (word as i8).cmp(&0);
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Data for [T; N] {
    fn device_type() -> Type {
        Type::array(T::device_type(), N)
    }

    fn put_words(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|element| element.put_words(words));
    }

    fn take_words(words: Words) -> Self {
        std::array::from_fn(|_| T::take_words(words))
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> DeviceCopy for Option<T> {}

#[diagnostic::do_not_recommend]
impl<T: Data> Data for Option<T> {
    fn device_type() -> Type {
        Type::option(T::device_type())
    }

    fn put_words(&self, words: &mut Vec<u64>) {
        self.is_some().put_words(words);
        match self {
            Some(payload) => payload.put_words(words),
            None => words.resize(words.len() + T::device_type().words(), 0),
        }
    }

    fn take_words(words: Words) -> Self {
        bool::take_words(words).then_some(T::take_words(words))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + 'static> DeviceCopy for PhantomData<T> {}

#[diagnostic::do_not_recommend]
impl<T> Data for PhantomData<T> {
    fn device_type() -> Type {
        Type::tuple([])
    }

    fn put_words(&self, _: &mut Vec<u64>) {}

    fn take_words(_: Words) -> Self {
        Self
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
    (@one $($field:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($field: DeviceCopy),*> DeviceCopy for ($($field,)*) {}

        #[diagnostic::do_not_recommend]
        #[allow(non_snake_case, unused_variables, clippy::unused_unit)]
        impl<$($field: Data),*> Data for ($($field,)*) {
            fn device_type() -> Type {
                Type::tuple([$($field::device_type()),*])
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                let ($($field,)*) = self;
                $($field.put_words(words);)*
            }

            fn take_words(words: Words) -> Self {
                ($($field::take_words(words),)*)
            }
        }
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z A2 B2 C2 D2 E2 F2);

// A reference is taken only as the sample argument of a probe. Leaking it spares every type a lifetime.
macro_rules! references {
    ($mutable:literal $($keyword:tt)?) => {
        #[diagnostic::do_not_recommend]
        impl<T: Data> Data for &$($keyword)? T {
            fn device_type() -> Type {
                Type::reference(T::device_type(), $mutable)
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                words.push(1);
                T::put_words(self, words);
            }

            fn take_words(words: Words) -> Self {
                words.next();
                Box::leak(Box::new(T::take_words(words)))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Data> Data for &$($keyword)? [T] {
            fn device_type() -> Type {
                Type::reference(Type::Slice(Arc::new(T::device_type())), $mutable)
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                self.len().put_words(words);
                self.iter().for_each(|element| element.put_words(words));
            }

            fn take_words(words: Words) -> Self {
                (0..usize::take_words(words)).map(|_| T::take_words(words)).collect::<Vec<_>>().leak()
            }
        }
    };
}

references!(false);
references!(true mut);

macro_rules! ranges {
    ($($range:ident: $inclusive:literal, |$it:ident| $bounds:expr, $new:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy> Data for $range<T> {
            fn device_type() -> Type {
                let bounds = [("start", T::device_type()), ("end", T::device_type())];
                Type::record(RecordKind::Range { inclusive: $inclusive }, 1, bounds)
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                let $it = self;
                $bounds.put_words(words);
            }

            fn take_words(words: Words) -> Self {
                $new(T::take_words(words), T::take_words(words))
            }
        }
    )*};
}

ranges! {
    Range: false, |range| (range.start, range.end), |start, end| start..end;
    RangeInclusive: true, |range| (*range.start(), *range.end()), RangeInclusive::new;
}
