//! The tasks of this thread, and their turns.
//!
//! Each task is a coroutine. It has a stack of its own, as its children borrow from its frames. The root, which is the
//! code outside of all tasks, has no coroutine: whenever it waits, it gives turns to the tasks that can go on.

use super::queue::{Link, site_of};
use super::waits::{self, Standstill};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use sopencl_compiler::Site;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{io, mem, ptr};

/// Address space only: a page takes memory once it is touched.
const STACK_BYTES: usize = 64 << 20;

thread_local! {
    static NETWORK: RefCell<Network> = RefCell::new(Network::new(None));
    static MARK: Cell<u64> = const { Cell::new(0) };
    static CANCELLED: Cell<Option<u64>> = const { Cell::new(None) };
}

/// The native run that a network is part of. On the host there is none.
pub(crate) trait Run {
    /// The line of the operation that `caller` has called.
    fn site(&self, caller: Site) -> Site;
    fn open(&self, depth: usize, item_bytes: usize) -> Opening;
    fn begin_scope(&self);
    /// Runs the body of a task.
    fn task(&self, body: Box<dyn FnOnce() + '_>);
    /// Runs `others`, in which other tasks have their turns.
    fn pause(&self, others: &mut dyn FnMut());
    /// The new capacity of a full channel that holds all tasks up.
    fn grow(&self, number: Option<usize>, capacity: usize) -> usize;
    fn stop(&self, why: Standstill) -> !;
    /// A channel had several items at the standstill.
    fn note_backlog(&self);
    fn no_stack(&self, error: io::Error) -> !;
}

/// What a run says of a new channel. The fields are those of a [`Queue`](super::queue::Queue).
pub(crate) struct Opening {
    pub name: &'static str,
    pub site: Site,
    pub capacity: Option<usize>,
    pub limit: usize,
    pub number: Option<usize>,
}

struct Network {
    /// Those that have not ended, oldest first. So the root is the first.
    tasks: Vec<Task>,
    current: u64,
    spare_stacks: Vec<DefaultStack>,
    run: Option<Rc<dyn Run>>,
}

pub(super) struct Task {
    pub id: u64,
    /// Zero for the root.
    pub scope: u64,
    /// Where it was spawned.
    pub site: Option<Site>,
    pub mark: u64,
    pub wait: Option<(Wait, Site)>,
    /// Taken out while it runs.
    coroutine: Option<Coroutine<(), (), ()>>,
    yielder: *const Yielder<(), ()>,
}

#[derive(Clone)]
pub(super) enum Wait {
    Item(Link),
    Room(Link),
    Task(u64),
    /// For all of its tasks.
    Scope(u64),
}

/// A number that nothing else in the process has, since ends move between threads and runs. It is never zero.
fn fresh() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Task {
    fn new(scope: u64, site: Option<Site>) -> Self {
        Self { id: fresh(), scope, site, mark: fresh(), wait: None, coroutine: None, yielder: ptr::null() }
    }

    /// The same, to look at.
    pub fn snapshot(&self) -> Self {
        Self { wait: self.wait.clone(), coroutine: None, ..*self }
    }
}

impl Network {
    fn new(run: Option<Rc<dyn Run>>) -> Self {
        let root = Task::new(0, None);
        Self { current: root.id, tasks: vec![root], spare_stacks: Vec::new(), run }
    }

    fn position(&self, id: u64) -> Option<usize> {
        self.tasks.binary_search_by_key(&id, |task| task.id).ok()
    }

    fn running(&mut self) -> &mut Task {
        let position = self.position(self.current).unwrap_or(0);
        &mut self.tasks[position]
    }

    fn switch_to(&mut self, id: u64) -> u64 {
        let previous = mem::replace(&mut self.current, id);
        MARK.set(self.running().mark);
        previous
    }

    fn is_over(&self, wait: &Wait) -> bool {
        match wait {
            Wait::Item(link) => link.lock().can_answer(),
            Wait::Room(link) => link.lock().can_take(),
            Wait::Task(id) => self.position(*id).is_none(),
            Wait::Scope(id) => self.tasks.iter().all(|task| task.scope != *id),
        }
    }

    /// The first task from `least` on that can go on.
    fn next_ready(&self, least: u64) -> Option<u64> {
        let start = self.tasks.partition_point(|task| task.id < least);
        let is_ready = |task: &&Task| task.wait.as_ref().is_some_and(|(wait, _)| self.is_over(wait));
        self.tasks[start..].iter().chain(&self.tasks[..start]).find(is_ready).map(|task| task.id)
    }
}

/// No borrow of the network lasts while the user's code runs.
fn with<R>(work: impl FnOnce(&mut Network) -> R) -> R {
    NETWORK.with_borrow_mut(work)
}

fn run() -> Option<Rc<dyn Run>> {
    with(|network| network.run.clone())
}

/// Gives `work`, which must not unwind, a network of its own.
pub(crate) fn during<R>(run: Rc<dyn Run>, work: impl FnOnce() -> R) -> R {
    let outer = (NETWORK.replace(Network::new(Some(run))), CANCELLED.take(), mark());
    with(|network| network.switch_to(network.current));
    let result = work();
    NETWORK.set(outer.0);
    CANCELLED.set(outer.1);
    MARK.set(outer.2);
    result
}

/// Stands for the running task until that spawns another, which may take its ends along. So an end that bears the
/// present mark of a task is in that task's hands.
pub(super) fn mark() -> u64 {
    MARK.get()
}

/// The task that is being unwound after a standstill.
pub(super) fn cancelled_task() -> Option<u64> {
    CANCELLED.get()
}

pub(super) fn note_backlog() {
    run().inspect(|run| run.note_backlog());
}

pub(super) fn has_tasks() -> bool {
    with(|network| network.tasks.len() > 1)
}

pub(super) fn open(link: &Link, depth: usize, item_bytes: usize) {
    let Some(run) = run() else { return };
    let Opening { name, site, capacity, limit, number } = run.open(depth, item_bytes);
    let mut queue = link.lock();
    (queue.name, queue.site, queue.limit, queue.number) = (name, site, limit, number);
    queue.capacity = capacity.unwrap_or(queue.capacity.max(depth));
}

pub(super) fn begin_scope() -> u64 {
    run().inspect(|run| run.begin_scope());
    fresh()
}

/// Starts a task, and runs it until it waits. So channels are made in the order in which the code has them.
///
/// # Safety
/// The task must end, or its scope be [cancelled](cancel), while all that `body` borrows is alive.
#[track_caller]
pub(super) unsafe fn spawn(scope: u64, body: Box<dyn FnOnce() + '_>) -> u64 {
    let run = run();
    let caller = site_of(Location::caller());
    let mut task = Task::new(scope, Some(run.as_ref().map_or(caller, |run| run.site(caller))));
    let id = task.id;
    let stack = with(|network| network.spare_stacks.pop()).map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
    let stack = stack.unwrap_or_else(|error| match &run {
        Some(run) => run.no_stack(error),
        None => panic!("no stack for a task: {error}"),
    });
    let enter = move |yielder: &Yielder<(), ()>, ()| {
        with(|network| network.running().yielder = yielder);
        match run {
            Some(run) => run.task(body),
            None => body(),
        }
    };
    // SAFETY: the caller vouches for what the closure borrows.
    task.coroutine = Some(unsafe { Coroutine::with_stack_unchecked(stack, enter) });
    with(|network| {
        network.running().mark = fresh();
        network.tasks.push(task);
    });
    pause(&mut || give_turn(id, false));
    id
}

fn pause(others: &mut dyn FnMut()) {
    match run() {
        Some(run) => run.pause(others),
        None => others(),
    }
}

/// Runs a task until it waits or ends, or else unwinds it. Its panic goes on in the caller.
fn give_turn(id: u64, unwinds: bool) {
    let (previous, coroutine) = with(|network| (network.switch_to(id), network.running().coroutine.take()));
    let mut coroutine = coroutine.expect("only a suspended task gets a turn");
    let outer = CANCELLED.replace(CANCELLED.get().map(|_| id));
    let outcome = catch_unwind(AssertUnwindSafe(|| match unwinds {
        true => coroutine.force_unwind(),
        false => _ = coroutine.resume(()),
    }));
    CANCELLED.set(outer);
    with(|network| {
        if coroutine.done() {
            network.tasks.retain(|task| task.id != id);
            network.spare_stacks.push(coroutine.into_stack());
        } else {
            network.running().coroutine = Some(coroutine);
        }
        network.switch_to(previous);
    });
    if let Err(payload) = outcome
        && !unwinds
    {
        resume_unwind(payload);
    }
}

/// Unwinds the tasks of a scope, which unwind their own.
pub(super) fn cancel(scope: u64) {
    while let Some(id) = with(|network| network.tasks.iter().rfind(|task| task.scope == scope).map(|task| task.id)) {
        give_turn(id, true);
    }
}

#[track_caller]
pub(super) fn wait(wait: Wait) {
    wait_at(wait, Location::caller());
}

#[track_caller]
pub(super) fn wait_at(wait: Wait, caller: &'static Location<'static>) {
    if with(|network| network.is_over(&wait)) {
        return;
    }
    let site = run().map_or(site_of(caller), |run| run.site(site_of(caller)));
    let yielder = with(|network| {
        let task = network.running();
        task.wait = Some((wait, site));
        task.yielder
    });
    let mut standstill = None;
    // SAFETY: a yielder is that of the coroutine that this code runs on, whose stack holds it.
    pause(&mut || match unsafe { yielder.as_ref() } {
        Some(yielder) => yielder.suspend(()),
        None => standstill = schedule().err(),
    });
    with(|network| network.running().wait = None);
    match (standstill, run()) {
        (None, _) => {}
        (Some(why), Some(run)) => run.stop(why),
        (Some(Standstill::Deadlock { text, .. }), None) => panic!("{text}"),
        (Some(_), None) => unreachable!("only a kernel has ports"),
    }
}

/// Gives turns until the root can go on.
fn schedule() -> Result<(), Standstill> {
    let root = with(|network| network.tasks[0].id);
    let mut last = root;
    loop {
        match with(|network| network.next_ready(last + 1)) {
            Some(id) if id == root => return Ok(()),
            Some(id) => {
                give_turn(id, false);
                last = id;
            }
            None => {
                let Some(link) = with(|network| waits::channel_to_grow(&network.tasks)) else { return Err(stop()) };
                let mut queue = link.lock();
                let grown = run().map_or(queue.capacity * 2, |run| run.grow(queue.number, queue.capacity));
                queue.capacity = grown.min(queue.limit);
            }
        }
    }
}

/// Unwinds all tasks, which shows who had each end, and says why none could go on.
fn stop() -> Standstill {
    let tasks: Vec<_> = with(|network| network.tasks.iter().map(Task::snapshot).collect());
    CANCELLED.set(Some(tasks[0].id));
    // A task is younger than its parent, so this leaves no task with a borrow of what is gone.
    tasks[1..].iter().rev().for_each(|task| give_turn(task.id, true));
    // The root of a native run is unwound next, and that is no ordinary end of its streams either.
    CANCELLED.set(run().map(|_| tasks[0].id));
    waits::explain(&tasks, run().is_some())
}
