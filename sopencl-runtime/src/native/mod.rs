//! The native run: a kernel's twin, as rustc compiled it, on one thread.
//!
//! Groups run one after another. Within a group, each work-item runs on a coroutine up to its next barrier. The twin
//! reports its accesses through a [`Watch`], and shadow memory finds races and reads of unwritten local memory.
//!
//! The twin keeps the user's own references, so the work-items of a group hold aliasing `&mut`s across a barrier. The
//! optimiser must never learn otherwise: every reference that enters a twin passes through [`Watch::conceal`], and
//! every address of shared memory has escaped to the runtime, so a barrier counts as writing all of it.
//!
//! Tasks need no search for races. rustc lets them share nothing that is written, and each has its own local memory.

pub mod atomics;
pub mod builtins;
#[doc(hidden)]
mod calls;
#[doc(hidden)]
mod effects;
#[doc(hidden)]
pub mod functions;
#[doc(hidden)]
pub mod gate;
#[doc(hidden)]
mod iterators;
mod memory;
#[doc(hidden)]
pub mod methods;
mod panics;
#[doc(hidden)]
mod peek;
mod ports;
mod scheduler;
mod shadow;
mod stack;
mod state;
mod tasks;
#[doc(hidden)]
mod watch;
#[doc(hidden)]
mod work;

pub use effects::Effect;
pub use scheduler::Starvation;
pub(crate) use scheduler::{Options, Outcome, run};
pub(crate) use state::Job;
pub(crate) use tasks::{Bound, Growth};
pub use watch::{Spot, Watch};
pub use work::Work;

/// The traits that every twin has in scope.
///
/// A macro sees no types, so a twin asks rustc: a method of one name has several definitions, and rustc takes the first
/// whose bounds hold. It tries inherent methods, then traits that take `self`, then `&self`, then `&mut self`.
#[doc(hidden)]
pub mod traits {
    pub use super::effects::{Measured as _, Unmeasured as _};
    pub use super::functions::{HasEntry as _, HasNoEntry as _, HasNoTwin as _};
    pub use super::iterators::{
        Forgets as _, HasNoSuccessor as _, IsIterator as _, IsNoIterator as _, IsOwn as _, Stays as _,
    };
    pub use super::iterators::{IsNoZip as _, IsZip as _};
    pub use super::methods::{Behind as _, Direct as _, Lost as _, Reborrow as _, Rivalled as _, Undiverted as _};
    pub use super::peek::{Opaque as _, Sequence as _};
    pub use super::watch::StorePrivate as _;
}

/// The budget of a native run, in loop iterations, iterators' items, work-items, and calls of helpers and closures.
pub const DEFAULT_FUEL: u64 = 1 << 28;
