//! The number types of other crates as words, each under the feature of its crate's name.

use super::data::{AnyNumber, BuiltIn, Data, DeviceCopy, Words};
use super::types::Type;

/// Admits types whose one scalar has the words of a primitive integer.
#[cfg(any(feature = "arbitrary-int", feature = "fixed", feature = "half"))]
macro_rules! scalars {
    ($([$($generics:tt)*] $ty:ty: $bits:ty, $scalar:expr, $put:expr, $take:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceCopy for $ty where Self: Send + Sync {}

        impl<$($generics)*> AnyNumber for $ty {}
        impl<$($generics)*> BuiltIn for $ty {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Data for $ty {
            fn device_type() -> Type {
                use crate::interface::types::Scalar;
                Type::Scalar($scalar)
            }

            fn put_words(&self, words: &mut Vec<u64>) {
                $put(*self).put_words(words);
            }

            fn take_words(words: Words) -> Self {
                $take(<$bits>::take_words(words))
            }
        }
    )*};
}

#[cfg(feature = "fixed")]
mod of_fixed {
    use super::{AnyNumber, BuiltIn, Data, DeviceCopy, Type, Words};
    use fixed::types::extra::{LeEqU8, LeEqU16, LeEqU32, LeEqU64, LeEqU128};
    use typenum::{Bit, UInt, UTerm, Unsigned};

    macro_rules! fixed {
        ($($ty:ident($bits:ty, $bound:ident))*) => {
            scalars! {$(
                [F: $bound] fixed::$ty<F>: $bits,
                Scalar::Fixed { bits: <$bits>::BITS, signed: <$bits>::MIN != 0, fraction: F::U32 },
                Self::to_bits, Self::from_bits;
            )*}
        };
    }

    fixed! {
        FixedI8(i8, LeEqU8) FixedI16(i16, LeEqU16) FixedI32(i32, LeEqU32) FixedI64(i64, LeEqU64)
        FixedU8(u8, LeEqU8) FixedU16(u16, LeEqU16) FixedU32(u32, LeEqU32) FixedU64(u64, LeEqU64)
        FixedI128(i128, LeEqU128) FixedU128(u128, LeEqU128)
    }

    /// Every type parameter of device code must be `DeviceCopy`, and so must the `F` of `FixedI16<F>`.
    macro_rules! counts {
        ($([$($generics:tt)*] $ty:ty;)*) => {$(
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> DeviceCopy for $ty where Self: Send + Sync {}

            #[diagnostic::do_not_recommend]
            impl<$($generics)*> Data for $ty {
                fn device_type() -> Type {
                    Type::tuple([])
                }

                fn put_words(&self, _: &mut Vec<u64>) {}

                fn take_words(_: Words) -> Self {
                    Self::default()
                }
            }
        )*};
    }

    counts! {
        [] UTerm;
        [U: Unsigned, B: Bit] UInt<U, B>;
    }
}

#[cfg(feature = "arbitrary-int")]
mod of_arbitrary_int {
    use super::{AnyNumber, BuiltIn, Data, DeviceCopy, Type, Words};
    use crate::interface::types::RecordKind;
    use arbitrary_int::traits::Integer;
    use arbitrary_int::{Int, TryNewError, UInt};

    macro_rules! narrow {
        ($($ty:ident<$stored:ty>)*) => {
            scalars! {$(
                [const BITS: usize] $ty<$stored, BITS>: $stored,
                Scalar::Narrow { bits: BITS as u32, signed: Self::IS_SIGNED, stored: <$stored>::BITS },
                Self::value, Self::masked_new;
            )*}
        };
    }

    narrow!(UInt<u8> UInt<u16> UInt<u32> UInt<u64> Int<i8> Int<i16> Int<i32> Int<i64>);

    impl BuiltIn for TryNewError {}

    #[diagnostic::do_not_recommend]
    impl Data for TryNewError {
        fn device_type() -> Type {
            Type::record(RecordKind::Struct(std::any::type_name::<Self>()), [])
        }

        fn put_words(&self, _: &mut Vec<u64>) {}

        fn take_words(_: Words) -> Self {
            Self
        }
    }
}

#[cfg(feature = "half")]
scalars! {
    [] half::f16: u16, Scalar::Half { brain: false }, Self::to_bits, Self::from_bits;
    [] half::bf16: u16, Scalar::Half { brain: true }, Self::to_bits, Self::from_bits;
}

#[cfg(feature = "num-complex")]
mod of_num_complex {
    use super::{AnyNumber, BuiltIn, Data, DeviceCopy, Type, Words};
    use num_complex::Complex;

    #[diagnostic::do_not_recommend]
    impl<T: DeviceCopy> DeviceCopy for Complex<T> {}

    impl<T> AnyNumber for Complex<T> {}
    impl<T> BuiltIn for Complex<T> {}

    #[diagnostic::do_not_recommend]
    impl<T: Data> Data for Complex<T> {
        fn device_type() -> Type {
            Type::complex(T::device_type())
        }

        fn put_words(&self, words: &mut Vec<u64>) {
            self.re.put_words(words);
            self.im.put_words(words);
        }

        fn take_words(words: Words) -> Self {
            Self::new(T::take_words(words), T::take_words(words))
        }
    }
}
