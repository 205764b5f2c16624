//! What a twin calls to report its accesses and loops.
//!
//! A helper that the host calls runs its twin too, with a watch that does nothing.

use super::shadow::Access;
use super::state::{State, abort};
use crate::arguments::{Parameter, View};
use sopencl_compiler::Site;
use sopencl_compiler::interface::data::{Data, DeviceCopy, to_words};
use std::any::type_name;
use std::cell::Cell;
use std::ptr::NonNull;

thread_local! {
    static CURRENT: Cell<Watch> = const { Cell::new(Watch(None)) };
}

/// One place in a twin's source.
pub struct Spot {
    pub site: Site,
    /// Tells it from other spots on its line.
    pub id: u64,
    /// The variable or the method that stands there.
    pub name: &'static str,
}

/// A handle on the native run of this thread, if there is one. Generated code never keeps it past the run.
#[derive(Clone, Copy)]
pub struct Watch(pub(super) Option<NonNull<State>>);

/// An iteration in progress, and how things stood at its start.
pub struct Iteration {
    watch: Watch,
    spot: &'static Spot,
    epoch: u32,
    accesses: u64,
}

/// Runs a block on the state of the run, if there is one. A closure would cost calls in a debug build.
macro_rules! if_running {
    ($watch:expr, $state:ident => $body:block) => {
        if let Some(state) = $watch.0 {
            // SAFETY: the state outlives its watches, and no borrow of it lasts across a barrier or a call of a twin.
            let $state = unsafe { &mut *state.as_ptr() };
            $body
        }
    };
}
pub(super) use if_running;

impl Watch {
    pub fn current() -> Self {
        CURRENT.try_with(Cell::get).unwrap_or(Self(None))
    }

    /// Makes `state` this thread's run while `work`, which must not unwind, runs.
    pub(super) fn during<R>(state: &mut State, work: impl FnOnce(Self) -> R) -> R {
        let watch = Self(Some(state.into()));
        let outer = CURRENT.replace(watch);
        let result = work(watch);
        CURRENT.set(outer);
        result
    }

    #[inline(always)]
    pub fn is_running(self) -> bool {
        self.0.is_some()
    }

    #[track_caller]
    #[inline(always)]
    pub(super) fn state<'a>(self) -> &'a mut State {
        if_running!(self, state => { return state });
        panic!("work-item functions, barriers and `#[local]` work only in a kernel: start one with `run_native`")
    }

    #[inline(always)]
    pub(super) fn access<T: ?Sized>(self, place: &T, access: Access, spot: &'static Spot) {
        if_running!(self, state => {
            state.access(place as *const T as *const () as usize, size_of_val(place), access, spot);
        });
    }

    /// Hides where a reference came from, so that the optimiser assumes nothing of it across a barrier.
    #[inline(always)]
    pub fn conceal<R>(self, reference: R) -> R {
        std::hint::black_box(reference)
    }

    /// [`Parameter::from_view`] as a method, so that a [`gate`](crate::native::gate) can silence its bound.
    ///
    /// # Safety
    /// As for that function.
    #[inline(always)]
    pub unsafe fn parameter<T: Parameter>(self, view: &View) -> T {
        // SAFETY: the caller vouches for the view.
        unsafe { T::from_view(view) }
    }

    /// The identity, through which a [`gate`](crate::native::gate) reaches a value.
    #[inline(always)]
    pub fn keep<T>(self, value: T) -> T {
        value
    }

    /// Gives `value`, which Rust evaluates after the other argument.
    #[inline(always)]
    pub fn after<B, T>(self, _before: B, value: T) -> T {
        value
    }

    /// Gives `value`, whose type rustc infers before it looks at the other argument.
    #[inline(always)]
    pub fn before<T>(self, value: T, _after: ()) -> T {
        value
    }

    #[inline(always)]
    pub fn read<'a, T: ?Sized>(self, place: &'a T, spot: &'static Spot) -> &'a T {
        self.access(place, Access::Read, spot);
        place
    }

    /// Starts an assignment, which `__store` ends. The value comes first, as Rust evaluates it first.
    #[inline(always)]
    pub fn write<T>(self, value: T, place: &mut T) -> Write<'_, T> {
        Write { watch: self, value, place }
    }

    /// Reports the place in `place += value`. A `&mut` would keep `value` from reading it, which Rust allows.
    #[inline(always)]
    pub fn update<T>(self, place: *mut T, spot: &'static Spot) -> *mut T {
        if_running!(self, state => { state.access(place as usize, size_of::<T>(), Access::Update, spot) });
        place
    }

    /// Reports the read in `x + 1` where `x` turns out to be a reference.
    ///
    /// A trait cannot tell, as rustc may not know the type yet.
    #[inline(always)]
    pub fn operand<T>(self, operand: T, spot: &'static Spot) -> T {
        if_running!(self, state => {
            if let Some(address) = target(&operand) {
                state.read_scalar(address, spot);
            }
        });
        operand
    }

    /// Reports that a pattern compares a place with a constant. The place may be a reference to what is compared.
    pub fn test<T: ?Sized>(self, place: &T, spot: &'static Spot) {
        match target(place) {
            Some(address) => self.state().read_scalar(address, spot),
            None => self.access(place, Access::Read, spot),
        }
    }

    /// Reports that a pattern asks which variant a place holds, or the target of that place.
    pub fn test_variant<T: ?Sized>(self, place: &T, spot: &'static Spot) {
        self.state().read_scalar(target(place).unwrap_or(self.address(place)), spot);
    }

    /// Whether a pattern that takes this place apart binds copies of the parts, as opposed to references.
    pub fn binds_copies<T: ?Sized>(self, _: &T) -> bool {
        !is_reference::<T>()
    }

    /// Notes what is about to be indexed, in case that panics. `base` is its address, or zero.
    #[inline(always)]
    pub fn index<I>(self, index: I, base: usize, spot: &'static Spot) -> I {
        if_running!(self, state => { state.indexing = (spot, base) });
        index
    }

    #[inline(always)]
    pub fn address<T: ?Sized>(self, place: &T) -> usize {
        place as *const T as *const () as usize
    }

    /// The group's instance of a `#[local]` variable.
    #[track_caller]
    pub fn local<'a, T: DeviceCopy>(self, spot: &'static Spot) -> &'a mut T {
        // SAFETY: the run owns a valid `T` there. The module's documentation covers aliasing.
        unsafe { &mut *self.conceal(self.state().local(spot)) }
    }

    /// Takes one step from the budget for `what` stands at the spot.
    #[inline(always)]
    pub fn burn(self, spot: &'static Spot, what: &str) {
        if_running!(self, state => { state.burn(spot, what) });
    }

    /// Starts an iteration of a loop, which lasts until the result is dropped.
    #[inline(always)]
    pub fn iterate(self, spot: &'static Spot) -> Iteration {
        if_running!(self, state => {
            state.burn(spot, "this loop");
            return Iteration { watch: self, spot, epoch: state.clock.epoch, accesses: state.accesses };
        });
        Iteration { watch: self, spot, epoch: 0, accesses: 0 }
    }
}

/// An assignment that has yet to happen.
pub struct Write<'a, T> {
    watch: Watch,
    value: T,
    place: &'a mut T,
}

impl<T: Data> Write<'_, T> {
    #[inline(always)]
    pub fn __store(self, spot: &'static Spot) {
        let Self { watch, value, place } = self;
        watch.access(&*place, Access::Write(&|| to_words(&value) == to_words(place)), spot);
        *place = value;
    }
}

/// The assignment of what no buffer can hold, such as a closure.
pub trait StorePrivate {
    fn __store(self, spot: &'static Spot);
}

impl<T> StorePrivate for Write<'_, T> {
    #[inline(always)]
    fn __store(self, _: &'static Spot) {
        *self.place = self.value;
    }
}

impl Drop for Iteration {
    #[inline(always)]
    fn drop(&mut self) {
        if_running!(self.watch, state => {
            // To wait at a barrier for other work-items is no work.
            if state.clock.epoch == self.epoch || state.accesses != self.accesses {
                state.work.count_iteration(self.spot);
            }
        });
    }
}

impl State {
    #[inline(always)]
    pub(super) fn burn(&mut self, spot: &Spot, what: &str) {
        if self.fuel == 0 {
            self.run_dry(spot, what);
        }
        self.fuel -= 1;
    }

    #[cold]
    fn run_dry(&self, spot: &Spot, what: &str) {
        abort(self.timeout(spot.site, format_args!("in {}, {what}", self.describe(self.item.number))));
    }
}

#[inline(always)]
pub(super) fn is_reference<T: ?Sized>() -> bool {
    matches!(type_name::<T>().as_bytes(), [b'&', ..])
}

/// The address that `value` holds, if it is a thin reference.
#[inline(always)]
pub(super) fn target<T: ?Sized>(value: &T) -> Option<usize> {
    if size_of_val(value) == size_of::<usize>() && is_reference::<T>() {
        // SAFETY: `T` is a reference of the size of a thin pointer.
        return Some(unsafe { *(value as *const T as *const *const ()) } as usize);
    }
    None
}
