//! Closures and functions as values, as generated code tells of them.

use super::resolve::ask::Ask;
use super::resolve::probe::{CallTypes, calling};
use super::witness::{Callee, IsDevice, Item, Slot, Witness, summon};
use crate::interface::data::Data;

/// A closure whose parameters are the tuple `A`.
pub trait Closure<A, R> {}

/// The same for a function.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "not a `DeviceCopy` type",
    note = "use a number, an array, a tuple, a type with `#[derive(DeviceCopy)]`, or a closure"
)]
pub trait Named<A, R>: Copy {
    fn call(self, arguments: A) -> R;
}

macro_rules! arities {
    () => { arities!(@one); };
    ($first:ident $($rest:ident)*) => { arities!(@one $first $($rest)*); arities!($($rest)*); };
    (@one $($param:ident)*) => {
        impl<T: FnOnce($($param),*) -> R, $($param,)* R> Closure<($($param,)*), R> for T {}

        #[diagnostic::do_not_recommend]
        #[allow(non_snake_case)]
        impl<T: Fn($($param),*) -> R + Copy, $($param,)* R> Named<($($param,)*), R> for T {
            fn call(self, ($($param,)*): ($($param,)*)) -> R {
                // A hook sees the standard library's `Fn` as its caller, so the probe must name that too.
                through_fn(calling);
                self($($param),*)
            }
        }
    };
}

arities!(A B C D E F G H I J K L);

fn through_fn(function: impl Fn()) {
    function();
}

impl<T> Witness<T> {
    pub fn is_closure<A, R>(self)
    where
        T: Closure<A, R>,
    {
    }

    pub fn item(self) -> Witness<T::Item>
    where
        T: IntoIterator,
    {
        Witness::NEW
    }

    /// Takes a body that is never called.
    pub fn is_result_of(self, _body: impl FnOnce() -> T) {}
}

/// A path among the arguments of a call may name a constant or a function, and only its type tells which.
impl<F: Fn() -> T + Copy, T: Data> Ask<(F, T), 0> {
    pub fn named(&self) -> Witness<()> {
        Witness::NEW
    }

    pub fn path_slot<D: Fn(Witness<()>, Witness<()>) -> C, C>(
        &self,
        _: Witness<()>,
        _: Witness<D>,
        _: CallTypes,
    ) -> Slot {
        Witness::<(F, T)>::NEW.constant_slot()
    }
}

impl<F: Fn() -> T + Copy, T> Ask<(F, T), 1> {
    pub fn named<A, R>(&self) -> Witness<(impl Fn(A) -> R + Copy + use<F, T, A, R>, A, R)>
    where
        T: Named<A, R>,
    {
        // A constant may be a pointer to a function, which is refused without a call.
        Witness::NEW.of_call(|arguments| summon::<F>()().call(arguments))
    }

    /// The first witness is that of [`Self::named`]. `D` is what describes the callee in a call.
    pub fn path_slot<P, A, R, D, C>(&self, _: Witness<(P, A, R)>, _: Witness<D>, types: CallTypes) -> Slot
    where
        D: Fn(Witness<A>, Witness<R>) -> C + Copy,
        C: IsDevice,
    {
        let describe: fn() -> Callee = || summon::<D>()(Witness::NEW, Witness::NEW).callee();
        Slot::Path { item: Item::of::<T>(), is_item: size_of::<T>() == 0, describe, types }
    }
}

impl<F: Fn(A) -> R, A, R> Witness<(F, A, R)> {
    fn of_call(self, _call: F) -> Self {
        self
    }
}
