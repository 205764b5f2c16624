//! Coroutines that take turns on one stack.
//!
//! Nobody knows how deep a work-item will go, so its stack must be large. But every work-item of a group waits at a
//! barrier at once, and thousands of large stacks exhaust both the address space and the mappings that Linux allows a
//! process. So all run at the same addresses of one stack. Before one resumes, the frames of the one that ran last are
//! copied to the heap, and its own are copied back.
//!
//! Frames thus always run where they were made. In return, nothing may follow a pointer into the frames of a
//! coroutine that is suspended. Work-items share only buffers and local memory, which lie elsewhere.

use corosensei::stack::{DefaultStack, MIN_STACK_SIZE, Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult};
use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::hint::black_box;
use std::io;
use std::mem::MaybeUninit;
use std::ptr;
use std::rc::{Rc, Weak};

/// Address space only: a page takes memory once it is touched.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(super) struct SharedStack(Rc<Shared>);

struct Shared {
    memory: RefCell<DefaultStack>,
    /// Whose frames are on it.
    occupant: RefCell<Weak<Frames>>,
}

/// The part of the stack that a suspended coroutine needs.
#[derive(Default)]
struct Frames {
    /// Its size, from the base of the stack down.
    bytes: Cell<usize>,
    /// Its contents while another coroutine has the stack. There is always room for them.
    saved: RefCell<Vec<MaybeUninit<u8>>>,
}

/// A coroutine that yields values of type `Y` and never returns. Dropping it unwinds it.
pub(super) struct Worker<Y> {
    coroutine: Coroutine<(), (Y, usize), Infallible, SharedStack>,
    frames: Rc<Frames>,
    stack: SharedStack,
}

/// How a worker gives up its turn.
pub(super) struct Yielder<'a, Y>(&'a corosensei::Yielder<(), (Y, usize)>);

impl<Y> Yielder<'_, Y> {
    pub fn suspend(&self, value: Y) {
        self.0.suspend((value, below_the_switch()));
    }
}

/// An address below all that a switch of coroutines puts on the stack after the caller's frame. The switch needs
/// less than the smallest stack that corosensei works with.
#[inline(never)]
fn below_the_switch() -> usize {
    let room = MaybeUninit::<[u8; MIN_STACK_SIZE]>::uninit();
    black_box(&room).as_ptr().addr()
}

impl SharedStack {
    pub fn new() -> io::Result<Self> {
        let memory = RefCell::new(DefaultStack::new(STACK_BYTES)?);
        Ok(Self(Rc::new(Shared { memory, occupant: RefCell::default() })))
    }

    /// Starts `body`, and gives it with the first value that it yields.
    pub fn start<Y: 'static>(
        &self,
        body: impl FnOnce(&Yielder<'_, Y>) -> Infallible + 'static,
    ) -> io::Result<(Worker<Y>, Y)> {
        // Windows records how far a stack has grown with each coroutine, so two cannot share one. Nor need they, as
        // it limits neither reserved addresses nor mappings.
        let stack = if cfg!(windows) { Self::new()? } else { self.clone() };
        let frames = Rc::default();
        stack.admit(&frames);
        let coroutine = Coroutine::with_stack(stack.clone(), |yielder, ()| body(&Yielder(yielder)));
        Worker { coroutine, frames, stack }.resume()
    }

    /// Puts `frames` on the stack, unless they are there.
    fn admit(&self, frames: &Rc<Frames>) {
        if ptr::eq(self.0.occupant.borrow().as_ptr(), &**frames) {
            return;
        }
        let top = |frames: &Frames| ptr::with_exposed_provenance_mut(self.base().get() - frames.bytes.get());
        if let Some(last) = self.0.occupant.replace(Rc::downgrade(frames)).upgrade() {
            // SAFETY: these bytes are part of the stack, on which nothing runs now. `resume` has made room for them.
            unsafe { ptr::copy_nonoverlapping(top(&last), last.saved.borrow_mut().as_mut_ptr(), last.bytes.get()) };
        }
        // SAFETY: as above, and the bytes were saved from this very place when `frames` last left it.
        unsafe { ptr::copy_nonoverlapping(frames.saved.borrow().as_ptr(), top(frames), frames.bytes.get()) };
    }
}

// SAFETY: the bounds are those of a `DefaultStack`, with its guard page, which lives as long as any clone. A coroutine
// is touched only after `admit` has given it the stack as it left it.
unsafe impl Stack for SharedStack {
    fn base(&self) -> StackPointer {
        self.0.memory.borrow().base()
    }

    fn limit(&self) -> StackPointer {
        self.0.memory.borrow().limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.0.memory.borrow().teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.0.memory.borrow_mut().update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}

impl<Y> Worker<Y> {
    /// Runs it until it yields. Fails if there is no memory to keep its frames in.
    pub fn resume(mut self) -> io::Result<(Self, Y)> {
        self.stack.admit(&self.frames);
        let CoroutineResult::Yield((value, lowest)) = self.coroutine.resume(());
        let bytes = self.stack.base().get() - lowest;
        if bytes != self.frames.bytes.get() {
            // The vector stays empty: the frames go into its spare room.
            self.frames.saved.borrow_mut().try_reserve_exact(bytes)?;
            self.frames.bytes.set(bytes);
        }
        Ok((self, value))
    }
}

impl<Y> Drop for Worker<Y> {
    fn drop(&mut self) {
        self.stack.admit(&self.frames);
    }
}
