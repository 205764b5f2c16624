//! The atomic operations. The native run has one thread, so each is a plain update that races with no other atomic.

use super::builtins::intrinsic;
use super::shadow::Access;
use super::watch::Watch;
use sopencl_compiler::front::Intrinsic;
use sopencl_compiler::interface::data::DeviceCopy;
use sopencl_compiler::ir::Atomic;
use std::ops::{BitAnd, BitOr, BitXor};

mod sealed {
    pub trait Wraps {
        fn plus(self, other: Self) -> Self;
        fn minus(self, other: Self) -> Self;
    }
}

/// An integer of 32 or 64 bits: the types that have atomic operations.
#[diagnostic::on_unimplemented(message = "atomics work on 32- and 64-bit integers, not on `{Self}`")]
pub trait AtomicInteger:
    sealed::Wraps + DeviceCopy + Ord + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
}

macro_rules! atomic_integers {
    ($($ty:ty)*) => {$(
        impl AtomicInteger for $ty {}

        impl sealed::Wraps for $ty {
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}

atomic_integers!(u32 i32 u64 i64 usize isize);

fn update<T: Copy>(place: &mut T, new: impl FnOnce(T) -> T) -> T {
    let watch = Watch::current();
    if watch.is_running() {
        let state = watch.state();
        state.used_atomics = true;
        let spot = state.call.spot;
        watch.access(&*place, Access::Atomic, spot);
    }
    std::mem::replace(place, new(*place))
}

macro_rules! atomics {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),*): $atomic:expr, |$old:ident| $new:expr;)*) => {$(
        intrinsic!($name, Intrinsic::Atomic($atomic));

        $(#[$doc])*
        ///
        /// Returns the old value. The update is indivisible and relaxed: work-items make theirs in no promised order.
        pub fn $name<T: AtomicInteger>(place: &mut T, $($operand: T),*) -> T {
            update(place, |$old| $new)
        }
    )*};
}

atomics! {
    /// Adds `value` to `place`, wrapping around.
    atomic_add(value): Atomic::Add, |old| old.plus(value);
    /// Subtracts `value` from `place`, wrapping around.
    atomic_sub(value): Atomic::Sub, |old| old.minus(value);
    /// Lowers `place` to `value` if it is above.
    atomic_min(value): Atomic::Min { signed: false }, |old| old.min(value);
    /// Raises `place` to `value` if it is below.
    atomic_max(value): Atomic::Max { signed: false }, |old| old.max(value);
    /// Clears the bits of `place` that are clear in `value`.
    atomic_and(value): Atomic::And, |old| old & value;
    /// Sets the bits of `place` that are set in `value`.
    atomic_or(value): Atomic::Or, |old| old | value;
    /// Flips the bits of `place` that are set in `value`.
    atomic_xor(value): Atomic::Xor, |old| old ^ value;
    /// Puts `value` in `place`.
    atomic_exchange(value): Atomic::Exchange, |_old| value;
    /// Puts `new` in `place` if that holds `expected`.
    atomic_compare_exchange(expected, new): Atomic::CompareExchange, |old| if old == expected { new } else { old };
}
