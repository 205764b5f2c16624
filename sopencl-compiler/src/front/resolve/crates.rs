//! Which functions belong to the crates whose number types kernels may use, and which types own their methods.
//!
//! The owners of each class are exactly those that the crate gives the methods, bounds included. Where a type lacks a
//! method, a call of that name reaches the user's own trait.

use super::path::{Path, without_generics};
use super::probe::Probe;
use super::{Refusal, StandardCall, Target};

/// How the paths of the crates' types and traits start.
const TYPES: [&str; 7] = [
    "fixed::FixedI",
    "fixed::FixedU",
    "arbitrary_int::unsigned::UInt",
    "arbitrary_int::signed::Int",
    "half::binary16::f16",
    "half::bfloat::bf16",
    "num_complex::Complex",
];
const TRAITS: [&str; 3] = ["fixed::traits::", "arbitrary_int::traits::", "num_traits::identities::"];

pub fn no_hardware(name: &str) -> Refusal {
    format!("`{name}` has no hardware for this type: compute it in a `const`, or write it as a `#[device]` function")
}

/// Whether one of the crates declares the function.
pub fn declares(call: Path) -> bool {
    match call.of_trait {
        Some(of_trait) => TRAITS.iter().any(|start| of_trait.path.starts_with(start)),
        None => TYPES.iter().any(|start| without_generics(call.owner).starts_with(start)),
    }
}

/// A function that the crates [declare](declares).
pub fn function(call: Path, probe: Probe) -> Result<Target, Refusal> {
    let (params, result) = ((probe.params)(), (probe.result)());
    // With one of the user's types, it may be or call the user's code.
    let is_constructor = call.of_trait.is_none() && call.name == "new";
    if !is_constructor && (params.is_user_defined() || result.is_user_defined()) {
        return Err(no_hardware(call.name));
    }
    if params.fields().is_empty() {
        return Ok(Target::Constant(probe));
    }
    Ok(Target::Standard(StandardCall { name: call.name, result: Some(result), probe: None, overloads: Vec::new() }))
}

/// Makes classes, each with the owners that have its methods as their own, or through a trait.
macro_rules! classes {
    ($($class:ident { $($how:ident [$($generics:tt)*] $owner:ty: $form:ident;)* })*) => {$(
        pub struct $class;
        $(classes!(@$how $class [$($generics)*] $owner: $form);)*
    )*};
    (@inherent $class:ident [$($generics:tt)*] $owner:ty: $form:ident) => {
        impl<$($generics)*> crate::front::resolve::standard::Inherent<$class> for $owner {
            type Form = crate::front::resolve::lookup::$form;
        }
    };
    (@implemented $class:ident [$($generics:tt)*] $owner:ty: $form:ident) => {
        impl<A, $($generics)*> crate::front::resolve::standard::Implemented<$class, A, R> for $owner {
            type Form = crate::front::resolve::lookup::$form;
        }
    };
}

/// The trait `Fixed` repeats the methods of its types, so these classes serve generic code too.
#[cfg(feature = "fixed")]
pub mod of_fixed {
    use fixed::{FixedI8, FixedI16, FixedI32, FixedI64, FixedU8, FixedU16, FixedU32, FixedU64, traits};

    classes! {
        Fixed { inherent [T: traits::Fixed] T: ByValue; }
        FixedMut { inherent [T: traits::Fixed] T: ByMut; }
        FixedSigned { inherent [T: traits::FixedSigned] T: ByValue; }
        FixedUnsigned { inherent [T: traits::FixedUnsigned] T: ByValue; }
        FixedWide {
            inherent [F] FixedI8<F>: ByValue;
            inherent [F] FixedI16<F>: ByValue;
            inherent [F] FixedI32<F>: ByValue;
            inherent [F] FixedI64<F>: ByValue;
            inherent [F] FixedU8<F>: ByValue;
            inherent [F] FixedU16<F>: ByValue;
            inherent [F] FixedU32<F>: ByValue;
            inherent [F] FixedU64<F>: ByValue;
        }
        ToFixed { implemented [R, T: traits::ToFixed] T: ByValue; }
        LossyInto { implemented [R, T: traits::LossyInto<R>] T: ByValue; }
        LosslessTryInto { implemented [R, T: traits::Fixed] T: ByValue; }
    }
}

#[cfg(feature = "arbitrary-int")]
pub mod of_arbitrary_int {
    use arbitrary_int::traits::{BuiltinInteger, Integer, SignedInteger, UnsignedInteger};
    use arbitrary_int::{Int, UInt};

    classes! {
        Narrow {
            inherent [T: BuiltinInteger + UnsignedInteger, const BITS: usize] UInt<T, BITS>: ByValue;
            inherent [T: BuiltinInteger + SignedInteger, const BITS: usize] Int<T, BITS>: ByValue;
        }
        NarrowSigned { inherent [T: BuiltinInteger + SignedInteger, const BITS: usize] Int<T, BITS>: ByValue; }
        AnyInteger { implemented [R, T: Integer] T: ByValue; }
    }
}

#[cfg(feature = "half")]
pub mod of_half {
    use crate::front::resolve::lookup::ByValue;
    use crate::front::resolve::standard::{Inherent, class::Extreme};
    use half::{bf16, f16};

    classes! {
        Half { inherent [] f16: ByValue; inherent [] bf16: ByValue; }
        HalfRef { inherent [] f16: ByRef; inherent [] bf16: ByRef; }
    }

    impl Inherent<Extreme> for f16 {
        type Form = ByValue;
    }

    impl Inherent<Extreme> for bf16 {
        type Form = ByValue;
    }
}

#[cfg(feature = "num-complex")]
pub mod of_num_complex {
    use num_traits::float::FloatCore;
    use num_traits::{Num, Signed};
    use std::ops::Neg;

    classes! {
        Complex { inherent [T: Clone + Num] num_complex::Complex<T>: ByRef; }
        ComplexNeg { inherent [T: Clone + Num + Neg<Output = T>] num_complex::Complex<T>: ByRef; }
        ComplexSigned { inherent [T: Clone + Signed] num_complex::Complex<T>: ByRef; }
        // Not for any `T: Float`: in generic code the native run would call the platform's functions.
        Polar { inherent [] num_complex::Complex<f32>: ByValue; inherent [] num_complex::Complex<f64>: ByValue; }
        ComplexFloat { inherent [T: FloatCore] num_complex::Complex<T>: ByValue; }
    }
}

/// The traits that have the methods of some classes, each under the name of its class.
pub mod traits {
    #[cfg(feature = "arbitrary-int")]
    pub use arbitrary_int::traits::Integer as AnyInteger;
    #[cfg(feature = "fixed")]
    pub use fixed::traits::{LosslessTryInto, LossyInto, ToFixed};
}
