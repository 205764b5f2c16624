//! Runs the work-items of a launch in turn, from barrier to barrier.

use super::calls::Call;
use super::memory::Region;
use super::panics;
use super::ports::Ports;
use super::stack::{self, SharedStack};
use super::state::{Job, State, Stop, WorkItem};
use super::tasks::{Bound, Starved, Tasks};
use super::watch::Watch;
use super::work::Work;
use crate::arguments::{Argument, Role, View};
use crate::stream;
use sopencl_compiler::{Error, ErrorKind, Result};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

/// Runs one work-item after another, each as far as it gets.
type Worker = stack::Worker<Stop>;

const WIDEST_BUS: u32 = 512;

pub(crate) struct Options<'a> {
    pub fuel: u64,
    /// Traffic is counted in words of so many bits.
    pub bus_bits: u32,
    /// Whether to launch again while that takes beats from the inputs.
    pub is_free_running: bool,
    pub bounds: &'a [Bound],
}

impl Options<'_> {
    pub fn new(fuel: u64) -> Self {
        Self { fuel, bus_bits: WIDEST_BUS, is_free_running: false, bounds: &[] }
    }
}

pub(crate) struct Outcome {
    pub used_atomics: bool,
    pub work: Work,
    pub starvation: Option<Starvation>,
    /// What the depths of the bounds have grown to.
    pub depths: Vec<usize>,
}

/// How a launch stood when it could only wait for more beats than the host gave.
pub struct Starvation {
    /// Whether some task waited for room, so that it would have got further with more.
    pub(crate) waits_for_room: bool,
    /// Whether a channel was left with several items, so that its sender may get less far with less room.
    pub(crate) has_backlog: bool,
    /// The positions of the plain outputs that held their last item back.
    pub(crate) holding_back: Vec<usize>,
}

/// Runs the kernel of `job` on `arguments`.
pub(crate) fn run(job: &Job<'_>, arguments: &mut [Argument], options: &Options<'_>) -> Result<Outcome> {
    let &Options { fuel, bus_bits, is_free_running, bounds } = options;
    let mut ports = Ports::new(arguments);
    let views: Rc<[View]> = arguments.iter_mut().map(|argument| argument.elements.view()).collect();
    let buffers = arguments.iter().zip(views.iter());
    let buffers = buffers.filter(|(argument, _)| matches!(argument.role, Role::Input | Role::Output));
    let regions =
        buffers.map(|(argument, view)| Region::buffer(argument.name, view, argument.role == Role::Output, bus_bits));
    let mut state = State::new(job, regions.collect(), fuel);

    let stack = SharedStack::new().map_err(no_stack)?;

    panics::install_hook();
    let (outcome, depths) = Watch::during(&mut state, |watch| {
        let mut scheduler = Scheduler { watch, work_item: job.work_item, views, stack, idle: Vec::new() };
        let launches = || {
            scheduler.run_groups()?;
            while is_free_running && ports.launch_again() {
                scheduler.run_groups()?;
            }
            Ok(None)
        };
        let tasks = Rc::new(Tasks::new(watch, bounds));
        let outcome = stream::during(tasks.clone(), || catch_unwind(AssertUnwindSafe(launches)));
        (outcome, tasks.bounds.take().iter().map(|bound| bound.depth).collect())
    });
    let outcome = outcome.unwrap_or_else(|payload| match payload.downcast_ref() {
        Some(&Starved { waits_for_room }) => {
            state.end_epoch()?;
            Ok(Some(Starvation { waits_for_room, has_backlog: state.has_backlog, holding_back: ports.holding_back() }))
        }
        None => Err(panics::explain(&mut state, payload)),
    });
    state.work.port_items = ports.most_items();
    state.work.end_task();
    match outcome {
        Ok(starvation) => Ok(Outcome { used_atomics: state.used_atomics, work: state.work, starvation, depths }),
        Err(error) => Err(state.root_cause(error)),
    }
}

pub(super) fn no_stack(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format_args!("no stack for a native work-item: {error}"))
}

struct Scheduler {
    watch: Watch,
    work_item: unsafe fn(Watch, &[View]),
    views: Rc<[View]>,
    stack: SharedStack,
    idle: Vec<Worker>,
}

/// A work-item at a barrier.
struct Waiting {
    item: WorkItem,
    barrier: Call,
    worker: Worker,
}

impl Scheduler {
    fn run_groups(&mut self) -> Result<()> {
        let geometry = self.watch.state().geometry;
        for_each_point(geometry.groups(), |group| {
            let origin = [0, 1, 2].map(|d| group[d] * geometry.group[d]);
            self.run_group(origin, [0, 1, 2].map(|d| geometry.group[d].min(geometry.global[d] - origin[d])))
        })
    }

    fn run_group(&mut self, origin: [u32; 3], size: [u32; 3]) -> Result<()> {
        let mut round = Round::default();
        self.watch.state().start_group();
        for_each_point(size, |[x, y, z]| {
            let item = self.watch.state().start_item([origin[0] + x, origin[1] + y, origin[2] + z])?;
            let worker = self.idle.pop();
            self.advance(item, worker, &mut round)
        })?;
        loop {
            self.watch.state().end_epoch()?;
            let waiting = round.into_waiting(self.watch.state())?;
            if waiting.is_empty() {
                return Ok(());
            }
            round = Round::default();
            for Waiting { item, worker, .. } in waiting {
                self.advance(item, Some(worker), &mut round)?;
            }
        }
    }

    /// Gives `item` its turn, on a new worker if it has none.
    fn advance(&mut self, item: WorkItem, worker: Option<Worker>, round: &mut Round) -> Result<()> {
        self.watch.state().item = item;
        let (worker, stop) = worker.map_or_else(|| self.start_worker(), Worker::resume).map_err(no_stack)?;
        match stop {
            Stop::Barrier(barrier) => round.waiting.push(Waiting { item, barrier, worker }),
            Stop::Returned => {
                round.returned = Some(item);
                self.idle.push(worker);
            }
        }
        Ok(())
    }

    fn start_worker(&self) -> io::Result<(Worker, Stop)> {
        let watch = self.watch;
        let work_item = self.work_item;
        let views = self.views.clone();
        self.stack.start(move |yielder| {
            let views = &*views;
            loop {
                watch.state().enter_worker(yielder);
                // SAFETY: the views are of the arguments of this very kernel, which outlive the scheduler.
                unsafe { work_item(watch, views) };
                yielder.suspend(Stop::Returned);
            }
        })
    }
}

/// How the work-items of a group stopped, once each has had its turn.
#[derive(Default)]
struct Round {
    waiting: Vec<Waiting>,
    returned: Option<WorkItem>,
}

impl Round {
    /// The work-items that go on: all of them, or none.
    fn into_waiting(self, state: &State) -> Result<Vec<Waiting>> {
        let Some(first) = self.waiting.first() else { return Ok(self.waiting) };
        let elsewhere = self.waiting.iter().find(|other| other.barrier.path != first.barrier.path);
        let (other, fate) = match (self.returned, elsewhere) {
            (Some(returned), _) => (returned, "returned without it".to_owned()),
            (None, Some(other)) if other.barrier.spot.site == first.barrier.spot.site => {
                (other.item, "came to this line through another call".to_owned())
            }
            (None, Some(other)) => (other.item, format!("waits at {}", other.barrier.spot.site)),
            (None, None) => return Ok(self.waiting),
        };
        let message = format!(
            "{} waits at this barrier, but {} {fate}; all work-items of a group must reach a barrier equally often",
            state.describe(first.item.number),
            state.describe(other.number)
        );
        Err(Error::at(ErrorKind::DivergentBarrier, first.barrier.spot.site, message))
    }
}

/// Visits a box in row-major order.
fn for_each_point(size: [u32; 3], mut visit: impl FnMut([u32; 3]) -> Result<()>) -> Result<()> {
    if size.contains(&0) {
        return Ok(());
    }
    for z in 0..size[2] {
        for y in 0..size[1] {
            for x in 0..size[0] {
                visit([x, y, z])?;
            }
        }
    }
    Ok(())
}
