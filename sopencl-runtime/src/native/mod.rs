//! The native run: a kernel's twin, as rustc compiled it, on one thread.
//!
//! Groups run one after another. Within a group, each work-item runs on a coroutine up to its next barrier. The twin
//! reports its accesses through a [`Watch`], and shadow memory finds races and reads of unwritten local memory.
//!
//! The twin keeps the user's own references, so the work-items of a group hold aliasing `&mut`s across a barrier. The
//! optimiser must never learn otherwise: every reference that enters a twin passes through [`Watch::conceal`], and
//! every address of shared memory has escaped to the runtime, so a barrier counts as writing all of it.

pub mod atomics;
pub mod builtins;
mod memory;
mod panics;
mod scheduler;
mod shadow;
#[doc(hidden)]
mod slices;
mod stack;
mod state;
#[doc(hidden)]
mod watch;
#[doc(hidden)]
mod work;

pub(crate) use scheduler::run;
pub use slices::WatchSlice;
pub use watch::{Spot, Watch};
pub use work::Work;

/// The budget of a native run, in loop iterations, work-items and calls of helpers.
pub const DEFAULT_FUEL: u64 = 1 << 28;
