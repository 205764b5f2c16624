//! The float functions whose bits Rust leaves open, as twins compute them: exactly as the hardware does.
//!
//! A twin does not know its types, so it routes every call of such a name through here.

use crate::elementary::{double, single};
use sopencl_compiler::front::{Data, to_words};
use std::any::type_name_of_val;

/// Stands around a receiver. `receiver()` gives an `Exact` for a float, and else falls back on [`NotFloat`].
pub struct MaybeFloat<'a, T: ?Sized>(pub &'a T);

#[doc(hidden)]
pub trait NotFloat<'a, T: ?Sized> {
    fn receiver(&self) -> &'a T;
}

impl<'a, T: ?Sized> NotFloat<'a, T> for MaybeFloat<'a, T> {
    #[inline(always)]
    fn receiver(&self) -> &'a T {
        self.0
    }
}

impl<'a, T: Float> MaybeFloat<'a, T> {
    #[inline(always)]
    #[doc(hidden)]
    pub fn receiver(&self) -> &'a Exact<T::Value> {
        // SAFETY: `Exact` is transparent.
        unsafe { &*std::ptr::from_ref(self.0.value()).cast() }
    }
}

/// A float, or a reference to one.
pub trait Float {
    type Value;
    fn value(&self) -> &Self::Value;
}

impl<T: Float> Float for &T {
    type Value = T::Value;
    fn value(&self) -> &T::Value {
        T::value(self)
    }
}

impl<T: Float> Float for &mut T {
    type Value = T::Value;
    fn value(&self) -> &T::Value {
        T::value(self)
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Exact<F>(F);

macro_rules! format_methods {
    ($float:ident, $module:ident: $($unary:ident)*) => {
        impl Float for $float {
            type Value = Self;
            fn value(&self) -> &Self {
                self
            }
        }

        impl Exact<$float> {
            pub fn min(self, other: $float) -> $float {
                if self.0.is_nan() || !other.is_nan() && other.total_cmp(&self.0).is_lt() { other } else { self.0 }
            }

            pub fn max(self, other: $float) -> $float {
                if self.0.is_nan() || !other.is_nan() && other.total_cmp(&self.0).is_gt() { other } else { self.0 }
            }

            pub fn powf(self, exponent: $float) -> $float {
                $module::powf(self.0, exponent)
            }

            pub fn sin_cos(self) -> ($float, $float) {
                (self.sin(), self.cos())
            }

            $(pub fn $unary(self) -> $float {
                $module::$unary(self.0)
            })*
        }
    };
}

format_methods!(f32, single: exp ln sin cos);
format_methods!(f64, double: exp ln sin cos);

/// Returns what [`Exact`] gives if `$function` is one of these methods of a float.
macro_rules! divert {
    ($function:ident, $x:ident, $rest:tt: $($name:ident)*) => {$(
        divert!(@one f32, $name, $function, $x, $rest);
        divert!(@one f64, $name, $function, $x, $rest);
    )*};
    (@one $float:ident, $name:ident, $function:ident, $x:ident, ($($y:ident)?)) => {
        if type_name_of_val(&$function) == type_name_of_val(&$float::$name) {
            return recast(&Exact::<$float>(recast(&$x)).$name($(recast(&$y))?));
        }
    };
}

/// Calls a function that a path such as `Real::exp` names.
pub fn call_unary<A: Data, R: Data>(function: impl FnOnce(A) -> R, x: A) -> R {
    divert!(function, x, (): exp ln sin cos sin_cos);
    function(x)
}

/// Calls a function that a path such as `f32::min` names.
pub fn call_binary<A: Data, B: Data, R: Data>(function: impl FnOnce(A, B) -> R, x: A, y: B) -> R {
    divert!(function, x, (y): min max powf);
    function(x, y)
}

/// A value under another name of its own type.
fn recast<From: Data, To: Data>(value: &From) -> To {
    To::take_words(&mut to_words(value).into_iter())
}
