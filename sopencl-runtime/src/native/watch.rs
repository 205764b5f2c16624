//! What a twin calls to report its accesses, loops and calls.
//!
//! A helper that the host calls runs its twin too, with a watch that does nothing.

use super::shadow::Access;
use super::state::{Call, State, abort};
use sopencl_compiler::front::{Data, DeviceCopy, to_words};
use sopencl_compiler::{ErrorKind, Site};
use std::cell::Cell;
use std::ptr::NonNull;

/// Deeper than this, calls can only be recursion.
const DEEPEST_CALL: u32 = 200;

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
pub struct Watch(Option<NonNull<State>>);

/// A call in progress.
pub struct Frame(Watch, Option<Call>);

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

    pub(super) fn is_running(self) -> bool {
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

    /// The identity, through which a [`gate`](crate::gate) reaches a value.
    #[inline(always)]
    pub fn keep<T>(self, value: T) -> T {
        value
    }

    #[inline(always)]
    pub fn read<'a, T: ?Sized>(self, place: &'a T, spot: &'static Spot) -> &'a T {
        self.access(place, Access::Read, spot);
        place
    }

    /// The value comes first, as Rust evaluates it first.
    #[inline(always)]
    pub fn write<T: Data>(self, value: T, place: &mut T, spot: &'static Spot) {
        self.access(&*place, Access::Write(&|| to_words(&value) == to_words(place)), spot);
        *place = value;
    }

    #[inline(always)]
    pub fn update<'a, T: ?Sized>(self, place: &'a mut T, spot: &'static Spot) -> &'a mut T {
        self.access(&*place, Access::Update, spot);
        place
    }

    /// Reports the read in `x + 1` where `x` turns out to be a reference.
    ///
    /// A trait cannot tell, as rustc may not know the type yet.
    #[inline(always)]
    pub fn operand<'a, T>(self, operand: &'a T, spot: &'static Spot) -> &'a T {
        if_running!(self, state => {
            if let Some(address) = target(operand) {
                state.read_scalar(address, spot);
            }
        });
        operand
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

    /// Starts an iteration of a loop, which lasts until the result is dropped.
    #[inline(always)]
    pub fn iterate(self, spot: &'static Spot) -> Iteration {
        if_running!(self, state => {
            state.burn(spot, "this loop");
            return Iteration { watch: self, spot, epoch: state.clock.epoch, accesses: state.accesses };
        });
        Iteration { watch: self, spot, epoch: 0, accesses: 0 }
    }

    /// Starts a call. Pass the frame and the call to [`Self::returned`].
    #[inline(always)]
    pub fn call(self, spot: &'static Spot) -> Frame {
        self.enter(spot, None)
    }

    /// Starts a call of a method that may take its receiver, or the receiver's target, by value.
    #[inline(always)]
    pub fn call_on<T: ?Sized>(self, receiver: &T, spot: &'static Spot) -> Frame {
        self.enter(spot, Some((self.address(receiver), size_of_val(receiver))))
    }

    /// As [`Self::call_on`], for a variable that may be a reference.
    #[inline(always)]
    pub fn call_through<T>(self, receiver: &T, spot: &'static Spot) -> Frame {
        self.enter(spot, target(receiver).map(|address| (address, 0)))
    }

    #[inline(always)]
    fn enter(self, spot: &'static Spot, receiver: Option<(usize, usize)>) -> Frame {
        if_running!(self, state => {
            let outer = state.call;
            let path = (outer.path ^ spot.id).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
            state.call = Call { spot, path, depth: outer.depth + 1, receiver };
            return Frame(self, Some(outer));
        });
        Frame(self, None)
    }

    #[inline(always)]
    pub fn returned<R>(self, _frame: Frame, result: R) -> R {
        // No twin claimed the receiver, so the method was the standard library's, and read it.
        if_running!(self, state => { state.read_receiver(0) });
        result
    }

    /// Starts the twin of a helper or a method. `self_bytes` is the size of a `self` that it takes by value.
    pub fn begin(self, spot: &'static Spot, self_bytes: Option<usize>) {
        if_running!(self, state => {
            state.burn(spot, "this function");
            if state.call.depth > DEEPEST_CALL {
                let message = format_args!("`{}` is recursive, which has no hardware: write a loop", spot.name);
                state.fail(ErrorKind::Unsupported, state.call.spot.site, message);
            }
            if state.call.receiver.is_some() && state.call.spot.name == spot.name {
                match self_bytes {
                    Some(bytes) => state.read_receiver(bytes),
                    None => state.call.receiver = None,
                }
            }
        });
    }
}

impl Drop for Frame {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(outer) = self.1 {
            self.0.state().call = outer;
        }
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
    fn burn(&mut self, spot: &Spot, what: &str) {
        if self.fuel == 0 {
            self.run_dry(spot, what);
        }
        self.fuel -= 1;
    }

    #[cold]
    fn run_dry(&self, spot: &Spot, what: &str) {
        abort(self.timeout(spot.site, format_args!("in {}, {what}", self.describe(self.item.number))));
    }

    /// Reads the receiver of the innermost call, taking it to have `bytes` bytes if its size is unknown.
    #[inline(always)]
    fn read_receiver(&mut self, bytes: usize) {
        let Some((address, known)) = self.call.receiver else { return };
        self.call.receiver = None;
        match if known == 0 { bytes } else { known } {
            0 => self.read_scalar(address, self.call.spot),
            bytes => self.access(address, bytes, Access::Read, self.call.spot),
        }
    }
}

/// The address that `value` holds, if it is a thin reference.
#[inline(always)]
fn target<T>(value: &T) -> Option<usize> {
    let is_like_reference = const { size_of::<T>() == size_of::<usize>() && size_of::<Option<T>>() == size_of::<T>() };
    if is_like_reference && std::any::type_name::<T>().starts_with('&') {
        // SAFETY: `T` is a reference of the size of a thin pointer.
        return Some(unsafe { std::mem::transmute_copy::<T, *const ()>(value) }.addr());
    }
    None
}
