//! The functions of `Complex` that rest on elementary ones, as twins compute them: exactly as the hardware does.
//!
//! `num-complex` would call the platform's `hypot`, `atan2`, `exp`, `sin` and `cos`, whose last bits Rust leaves open.

use crate::elementary::{double, single};
use num_complex::Complex;
use sopencl_compiler::front::hash;
use sopencl_runtime::native::functions::{Entry, Registered, submit};
use sopencl_runtime::native::methods::{ByValue, Diverted};

/// Stands in for a complex number.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Polar<F>(Complex<F>);

/// Diverts a call by path.
macro_rules! register {
    ($float:ident: $name:ident($($param:ty),*) -> $result:ty = $stand_in:expr) => {
        submit!(Registered(hash(stringify!($name)), || {
            let [_, stand_in]: [fn($($param),*) -> $result; 2] = [Complex::<$float>::$name, $stand_in];
            // SAFETY: both functions have the signature above.
            unsafe { Entry::new(&Complex::<$float>::$name, stand_in as *const ()) }
        }));
    };
}

macro_rules! formats {
    ($($float:ident: $module:ident),*) => {$(
        impl Polar<$float> {
            pub fn norm(self) -> $float {
                $module::hypot(self.0.re, self.0.im)
            }

            pub fn arg(self) -> $float {
                $module::atan2(self.0.im, self.0.re)
            }

            pub fn to_polar(self) -> ($float, $float) {
                (self.norm(), self.arg())
            }

            pub fn exp(self) -> Complex<$float> {
                // Otherwise each part is zero, infinite or NaN, on any platform.
                if self.0.re.is_finite() { Self::cis(self.0.im).scale($module::exp(self.0.re)) } else { self.0.exp() }
            }

            fn cis(angle: $float) -> Complex<$float> {
                Complex::new($module::cos(angle), $module::sin(angle))
            }
        }

        formats!(@methods $float: norm -> $float, arg -> $float, to_polar -> ($float, $float), exp -> Complex<$float>);
        register!($float: cis($float) -> Complex<$float> = Polar::<$float>::cis);
        register!($float: from_polar($float, $float) -> Complex<$float> = |r, a| Polar::<$float>::cis(a).scale(r));
    )*};
    (@methods $float:ident: $($name:ident -> $result:ty),*) => {$(
        // SAFETY: `Polar` is transparent.
        unsafe impl Diverted<{ hash(stringify!($name)) }, ByValue, Polar<$float>> for Complex<$float> {}

        register!($float: $name(Complex<$float>) -> $result = |number| Polar(number).$name());
    )*};
}

formats!(f32: single, f64: double);
