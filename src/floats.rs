//! The float functions whose bits Rust leaves open, as twins compute them: exactly as the hardware does.

use crate::elementary::{double, single};
use sopencl_compiler::front::hash;
use sopencl_runtime::native::functions::{Entry, Registered, submit};
use sopencl_runtime::native::methods::{ByValue, Diverted};

/// Stands in for a float.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Exact<F>(F);

/// Diverts each of a float's methods to an expression, whether it is called as a method or by its path.
macro_rules! divert {
    ($float:ident: $($name:ident($x:ident $(, $y:ident)?) -> $result:ty = $value:expr;)*) => {$(
        impl Exact<$float> {
            pub fn $name(self $(, $y: $float)?) -> $result {
                let $x = self.0;
                $value
            }
        }

        // SAFETY: `Exact` is transparent.
        unsafe impl Diverted<{ hash(stringify!($name)) }, ByValue, Exact<$float>> for $float {}

        submit!(Registered(hash(stringify!($name)), || {
            let stand_in: fn($float $(, divert!(@type $y $float))?) -> $result = |$x $(, $y)?| Exact::<$float>($x).$name($($y)?);
            // SAFETY: that is the standard function's signature.
            unsafe { Entry::new(&$float::$name, stand_in as *const ()) }
        }));
    )*};
    (@type $operand:ident $float:ident) => { $float };
}

macro_rules! formats {
    ($($float:ident: $module:ident),*) => {$(
        divert! { $float:
            min(x, y) -> $float = if x.is_nan() || !y.is_nan() && y.total_cmp(&x).is_lt() { y } else { x };
            max(x, y) -> $float = if x.is_nan() || !y.is_nan() && y.total_cmp(&x).is_gt() { y } else { x };
            powf(x, y) -> $float = $module::powf(x, y);
            exp(x) -> $float = $module::exp(x);
            ln(x) -> $float = $module::ln(x);
            sin(x) -> $float = $module::sin(x);
            cos(x) -> $float = $module::cos(x);
            exp2(x) -> $float = $module::exp2(x);
            exp_m1(x) -> $float = $module::exp_m1(x);
            ln_1p(x) -> $float = $module::ln_1p(x);
            log2(x) -> $float = $module::log2(x);
            log10(x) -> $float = $module::log10(x);
            tan(x) -> $float = $module::tan(x);
            asin(x) -> $float = $module::asin(x);
            acos(x) -> $float = $module::acos(x);
            atan(x) -> $float = $module::atan(x);
            sinh(x) -> $float = $module::sinh(x);
            cosh(x) -> $float = $module::cosh(x);
            tanh(x) -> $float = $module::tanh(x);
            cbrt(x) -> $float = $module::cbrt(x);
            log(x, y) -> $float = $module::log(x, y);
            atan2(x, y) -> $float = $module::atan2(x, y);
            hypot(x, y) -> $float = $module::hypot(x, y);
            sin_cos(x) -> ($float, $float) = ($module::sin(x), $module::cos(x));
        }
    )*};
}

formats!(f32: single, f64: double);
