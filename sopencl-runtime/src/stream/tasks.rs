//! Scopes, and the tasks that they spawn.

use super::network::{self, Wait};
use sopencl_compiler::front::{Callee, Intrinsic, Witness};
use std::cell::Cell;
use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

/// Runs `body`, which may spawn tasks, and gives its value once all of them have ended.
///
/// As with [`std::thread::scope`], tasks may borrow what outlives the scope. Each is hardware of its own, and all run
/// at once, beside `body`. On the host they take turns on the calling thread.
///
/// # Panics
/// On the host, if a task panics, or if all tasks wait for each other. The other tasks are then unwound.
#[track_caller]
pub fn scope<'env, F, T>(body: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let scope = Scope { id: network::begin_scope(), lifetimes: PhantomData, not_sync: PhantomData };
    let site = std::panic::Location::caller();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let value = body(&scope);
        network::wait_at(Wait::Scope(scope.id), site);
        value
    }));
    outcome.unwrap_or_else(|payload| {
        network::cancel(scope.id);
        resume_unwind(payload)
    })
}

/// Tells the compiler what the function of this name is.
#[doc(hidden)]
#[allow(non_camel_case_types)]
pub struct scope {}

impl scope {
    pub fn __describe<F, T>(_: Witness<(F,)>, _: Witness<T>) -> Callee {
        Callee::Intrinsic(Intrinsic::Scope, std::any::type_name::<Self>())
    }
}

/// What [`scope`] gives its closure to spawn tasks with. A task that needs tasks opens a scope of its own.
pub struct Scope<'scope, 'env: 'scope> {
    id: u64,
    /// Both are invariant, so that rustc cannot shorten what a task borrows for.
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
    not_sync: PhantomData<Cell<()>>,
}

/// What a task may take along and give back: anything that is [`Send`].
#[diagnostic::on_unimplemented(
    message = "a task cannot share a `Sender`, a `Scope` or a task's handle with the code that spawns it",
    label = "this task holds something that is not `Send`",
    note = "a channel has one producer: hand the `Sender` over with `move ||`, or lend it by `&mut`"
)]
pub trait Movable: Send {}

#[diagnostic::do_not_recommend]
impl<T: Send> Movable for T {}

impl<'scope> Scope<'scope, '_> {
    /// Starts a task. In a kernel, a loop that spawns tasks needs constant bounds.
    #[track_caller]
    pub fn spawn<F, T>(&'scope self, task: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Movable + 'scope,
        T: Send + 'scope,
    {
        let result = Rc::new(Cell::new(None));
        let place = result.clone();
        // SAFETY: `scope` neither returns nor unwinds before each of its tasks has ended or been unwound, and all that
        // the closure borrows outlives that call.
        let task = unsafe { network::spawn(self.id, Box::new(move || place.set(Some(task())))) };
        ScopedJoinHandle { task, result, scope: PhantomData }
    }
}

/// A task, and the value that it will give.
pub struct ScopedJoinHandle<'scope, T> {
    task: u64,
    result: Rc<Cell<Option<T>>>,
    scope: PhantomData<&'scope ()>,
}

impl<T> ScopedJoinHandle<'_, T> {
    /// Waits for the task to end, and gives its value.
    ///
    /// A fault in one task stops all, so this never fails. It gives a `Result` to read as with threads.
    #[track_caller]
    pub fn join(self) -> Result<T, Infallible> {
        network::wait(Wait::Task(self.task));
        Ok(self.result.take().expect("the task has panicked"))
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for ScopedJoinHandle<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScopedJoinHandle").finish_non_exhaustive()
    }
}
