//! Host values as words, for each type that a kernel may use.

use super::types::{Overflow, RecordKind, Scalar, Type};
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::num::{Saturating, Wrapping};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use std::sync::Arc;

/// A type that can be a kernel's argument or a buffer's element.
///
/// Integers, floats, `bool`, and arrays, tuples, `Option`s and `Result`s of such types have it. For an enum, or a
/// `#[repr(C)]` or `#[repr(transparent)]` struct, write `#[derive(DeviceCopy)]`: the only way to implement it.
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
/// A value is one word for each scalar, in order, and two for an integer of 128 bits. A reference is the number of its
/// targets, then each of them.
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
    /// Gives the address and the size of what each reference in the value leads to.
    #[doc(hidden)]
    fn visit_targets(&self, _visit: &mut dyn FnMut(usize, usize)) {}
}

/// A number, a `bool` or a `char`.
pub trait Primitive: Data {}

/// A [`Primitive`], or a number of another crate.
///
/// rustc settles the type of `x >> 2` on such a number only at the end of a function. Until then any bound seems to
/// hold for it. So where generated code asks whether a type has some trait, these must have an answer too.
pub trait AnyNumber {
    const IS_PRIMITIVE: bool = false;
}

impl<T: Primitive> AnyNumber for T {
    const IS_PRIMITIVE: bool = true;
}

/// A struct or an enum of the user's.
pub trait Declared {}

/// A type of the language or the standard library. In generic code, a type parameter is neither this nor [`Declared`].
pub trait BuiltIn {}

impl<T: Primitive> BuiltIn for T {}
impl<T, const N: usize> BuiltIn for [T; N] {}
impl<T> BuiltIn for [T] {}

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

macro_rules! primitives {
    ($($ty:ty)*) => { $(impl Primitive for $ty {})* };
}

macro_rules! wide_integers {
    ($($ty:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl DeviceCopy for $ty {}

        #[diagnostic::do_not_recommend]
        impl Data for $ty {
            fn device_type() -> Type {
                Type::Scalar(Scalar::Int { bits: Self::BITS, signed: Self::MIN != 0 })
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                words.extend([*self as u64, (*self >> u64::BITS) as u64]);
            }

            fn take_words(words: Words) -> Self {
                Self::from(u64::take_words(words)) | Self::from(u64::take_words(words)) << u64::BITS
            }
        }
    )*};
}

wide_integers!(u128 i128);
primitives!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize bool char f32 f64);
integers!(u8 u16 u32 u64 i8 i16 i32 i64);
scalars! {
    usize: Scalar::Size { signed: false }, |value| value as u64, |word| word as usize;
    isize: Scalar::Size { signed: true }, |value| value as u64, |word| word as isize;
    bool: Scalar::Bool, u64::from, |word| word & 1 != 0;
    char: Scalar::Char, u64::from, |word| char::from_u32(word as u32).unwrap_or_default();
    f32: Scalar::Float { bits: 32 }, |value: f32| value.to_bits().into(), |word| f32::from_bits(word as u32);
    f64: Scalar::Float { bits: 64 }, f64::to_bits, f64::from_bits;
    Ordering: Scalar::ORDERING, |value| value as u64, |word| (word as i8).cmp(&0);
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

macro_rules! wrappers {
    ($($wrapper:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy> DeviceCopy for $wrapper<T> {}

        impl<T> BuiltIn for $wrapper<T> {}

        #[diagnostic::do_not_recommend]
        impl<T: Data> Data for $wrapper<T> {
            fn device_type() -> Type {
                Type::record(RecordKind::Wrapper(Overflow::$wrapper), [("", T::device_type())])
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                self.0.put_words(words);
            }

            fn take_words(words: Words) -> Self {
                Self(T::take_words(words))
            }
        }
    )*};
}

wrappers!(Wrapping Saturating);

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
    (@one $($field:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($field: DeviceCopy),*> DeviceCopy for ($($field,)*) {}

        impl<$($field),*> BuiltIn for ($($field,)*) {}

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

            fn visit_targets(&self, visit: &mut dyn FnMut(usize, usize)) {
                let ($($field,)*) = self;
                $($field.visit_targets(visit);)*
            }
        }
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z A2 B2 C2 D2 E2 F2);

/// What a reference may lead to: any [`Data`], or a slice of it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "not a `DeviceCopy` type",
    note = "use integers, floats, `bool`, arrays, tuples, `Option`, or a type with `#[derive(DeviceCopy)]`"
)]
pub trait Target {
    fn target_type() -> Type;
    fn put_target(&self, words: &mut Vec<u64>);
    fn take_target(words: Words) -> Box<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Data> Target for T {
    fn target_type() -> Type {
        T::device_type()
    }

    fn put_target(&self, words: &mut Vec<u64>) {
        words.push(1);
        self.put_words(words);
    }

    fn take_target(words: Words) -> Box<Self> {
        words.next();
        Box::new(T::take_words(words))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Target for [T] {
    fn target_type() -> Type {
        Type::Slice(Arc::new(T::device_type()))
    }

    fn put_target(&self, words: &mut Vec<u64>) {
        self.len().put_words(words);
        self.iter().for_each(|element| element.put_words(words));
    }

    fn take_target(words: Words) -> Box<Self> {
        (0..usize::take_words(words)).map(|_| T::take_words(words)).collect()
    }
}

// A reference is taken only as the sample argument of a probe. Leaking it spares every type a lifetime.
macro_rules! references {
    ($mutable:literal $($keyword:tt)?) => {
        #[diagnostic::do_not_recommend]
        impl<T: ?Sized + Target> Data for &$($keyword)? T {
            fn device_type() -> Type {
                Type::reference(T::target_type(), $mutable)
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                T::put_target(self, words);
            }

            fn take_words(words: Words) -> Self {
                Box::leak(T::take_target(words))
            }

            fn visit_targets(&self, visit: &mut dyn FnMut(usize, usize)) {
                let target: &T = self;
                if size_of_val(target) > 0 {
                    visit(std::ptr::from_ref(target).addr(), size_of_val(target));
                }
            }
        }
    };
}

references!(false);
references!(true mut);

#[diagnostic::do_not_recommend]
impl Data for &str {
    fn device_type() -> Type {
        Type::record(RecordKind::Text, [])
    }

    fn put_words(&self, _: &mut Vec<u64>) {}

    fn take_words(_: Words) -> Self {
        ""
    }
}

macro_rules! ranges {
    ($($range:ident $(<$bound:ident>)?: $inclusive:literal, |$it:ident| $($name:ident: $get:expr),* => $new:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables)]
        impl $(<$bound: Data>)? Data for $range $(<$bound>)? {
            fn device_type() -> Type {
                Type::record(RecordKind::Range { inclusive: $inclusive }, [$((stringify!($name), T::device_type())),*])
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                let $it = self;
                $($get.put_words(words);)*
            }

            fn take_words(words: Words) -> Self {
                $(let $name = T::take_words(words);)*
                $new
            }
        }
    )*};
}

ranges! {
    Range<T>: false, |range| start: range.start, end: range.end => start..end;
    RangeFrom<T>: false, |range| start: range.start => start..;
    RangeTo<T>: false, |range| end: range.end => ..end;
    RangeToInclusive<T>: true, |range| end: range.end => ..=end;
    RangeFull: false, |range| => ..;
}

/// Only iterating exhausts one, which no constant has done.
#[diagnostic::do_not_recommend]
impl<T: Data> Data for RangeInclusive<T> {
    fn device_type() -> Type {
        let fields = [("start", T::device_type()), ("end", T::device_type()), ("is_exhausted", bool::device_type())];
        Type::record(RecordKind::Range { inclusive: true }, fields)
    }

    fn put_words(&self, words: &mut Vec<u64>) {
        self.start().put_words(words);
        self.end().put_words(words);
        false.put_words(words);
    }

    fn take_words(words: Words) -> Self {
        let (start, end, _) = <(T, T, bool)>::take_words(words);
        start..=end
    }
}
