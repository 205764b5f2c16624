//! Room for passes that recurse over deeply nested kernels, whatever the caller's own stack.
//!
//! A stack takes memory only where it is used, but address space in full, and tests compile many kernels at once.

use crate::{Error, ErrorKind, Result, Site};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

/// Enough for the front end's limits on nesting, in a debug build.
const DEEP_STACK_BYTES: usize = 512 << 20;
/// How many such stacks a process has at once. The front end is quick, so the others hardly wait.
const MOST_DEEP_STACKS: usize = 2;
/// What the passes get, and how much more for each level of branches and loops.
const PASS_STACK_BYTES: usize = 128 << 20;
const BYTES_A_LEVEL: usize = 384 << 10;

static DEEP_STACKS: Mutex<usize> = Mutex::new(0);
static ONE_WAS_FREED: Condvar = Condvar::new();

/// Runs `work`, whose depth is not known yet, on a thread of its own. Should it panic, the error cites `kernel`.
pub fn with_deep_stack<T: Send>(kernel: Site, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let in_use = || DEEP_STACKS.lock().unwrap_or_else(PoisonError::into_inner);
    let with_room = ONE_WAS_FREED.wait_while(in_use(), |count| *count == MOST_DEEP_STACKS);
    *with_room.unwrap_or_else(PoisonError::into_inner) += 1;
    let result = with_stack(DEEP_STACK_BYTES, kernel, work);
    *in_use() -= 1;
    ONE_WAS_FREED.notify_one();
    result
}

/// The stack that any pass can do with, for a kernel with this many levels of branches and loops.
pub fn bytes_for(nesting: usize) -> usize {
    PASS_STACK_BYTES + nesting * BYTES_A_LEVEL
}

/// Runs `work` on a thread with a stack of `bytes`. Should it panic, the error cites `kernel`.
pub fn with_stack<T: Send>(bytes: usize, kernel: Site, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| Error::new(ErrorKind::Io, format_args!("cannot start a thread: {error}")))?;
        thread.join().unwrap_or_else(|_| Err(Error::internal(kernel, "the compiler panicked")))
    })
}
