//! The items in a channel, and what the scheduler knows of it.

use sopencl_compiler::Site;
use std::collections::VecDeque;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How many items a task sends before it lets the others run, unless all of them wait.
const FIRST_CAPACITY: usize = 256;

/// A channel. Only one task runs at a time: the lock is there because an end may move to another thread.
pub(crate) struct Shared<I: ?Sized>(Arc<Mutex<Queue<I>>>);

/// A channel of any type of item.
pub(crate) type Link = Shared<dyn Items>;

pub(crate) struct Queue<I: ?Sized> {
    pub role: Role,
    /// Empty if it has none.
    pub name: &'static str,
    pub site: Site,
    /// A sender waits while it holds so many items.
    pub capacity: usize,
    /// What the capacity may grow to.
    pub limit: usize,
    /// Which channel of the hardware it stands for, in a run that looks for depths.
    pub number: Option<usize>,
    pub sender: End,
    pub receiver: End,
    pub items: I,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Inner,
    /// A kernel's parameter. The launch stands for the other end.
    Port,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct End {
    pub is_dropped: bool,
    /// The [mark](super::network::mark) of the task that last used it, or zero.
    pub user: u64,
    /// The task that had it when the run came to a standstill, if that is what dropped it.
    pub last_owner: Option<u64>,
}

pub(crate) trait Items: Send {
    fn count(&self) -> usize;
}

impl<T: Send> Items for VecDeque<T> {
    fn count(&self) -> usize {
        self.len()
    }
}

impl<T: Send + 'static> Shared<VecDeque<T>> {
    /// A channel without a bound.
    #[track_caller]
    pub fn new(role: Role, items: VecDeque<T>) -> Self {
        Self(Arc::new(Mutex::new(Queue {
            role,
            name: "",
            site: site_of(Location::caller()),
            capacity: FIRST_CAPACITY,
            limit: usize::MAX,
            number: None,
            sender: End::default(),
            receiver: End::default(),
            items,
        })))
    }

    pub fn link(&self) -> Link {
        Shared(self.0.clone())
    }
}

impl<I: ?Sized> Shared<I> {
    pub fn lock(&self) -> MutexGuard<'_, Queue<I>> {
        // No panic can leave a queue half changed.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<I: ?Sized> Clone for Shared<I> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl Queue<dyn Items> {
    pub fn can_answer(&self) -> bool {
        self.items.count() > 0 || self.sender.is_dropped
    }

    pub fn can_take(&self) -> bool {
        self.items.count() < self.capacity || self.receiver.is_dropped
    }

    /// The channel, as a message calls it.
    pub fn describe(&self) -> String {
        match self.name {
            "" => format!("the channel made at {}", self.site),
            name => format!("`{name}` (made at {})", self.site),
        }
    }
}

pub(super) fn site_of(location: &'static Location<'static>) -> Site {
    Site { file: location.file(), line: location.line() }
}
