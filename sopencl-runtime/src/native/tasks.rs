//! What a native run adds to the tasks of [`crate::stream`]: each task's own calls and work, lines, and bounds.

use super::calls::Call;
use super::effects::Effect;
use super::panics::is_in_std;
use super::scheduler::no_stack;
use super::state::abort;
use super::watch::Watch;
use super::work::Counts;
use crate::stream::{Opening, Run, Standstill};
use sopencl_compiler::{Error, ErrorKind, Site};
use std::cell::RefCell;
use std::panic::resume_unwind;
use std::path::Path;
use std::{io, mem};

/// What a channel of a kernel may grow to, far beyond any FPGA's memory.
const MOST_CHANNEL_BYTES: usize = 64 << 20;
const MOST_CHANNEL_ITEMS: usize = 4 << 20;

/// A channel of the hardware, for a run that has no more room than that.
#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub site: Site,
    pub depth: usize,
    pub growth: Growth,
}

/// What becomes of a full channel that holds all tasks up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Growth {
    None,
    ByOne,
    Doubling,
}

/// What unwinds out of a launch that waits for more beats than the host gave.
pub(super) struct Starved {
    pub waits_for_room: bool,
}

pub(super) struct Tasks {
    pub watch: Watch,
    /// Those of one site are in the order in which the kernel makes them. Their depths grow with the channels.
    pub bounds: RefCell<Vec<Bound>>,
    /// How often each of them was made.
    uses: RefCell<Vec<u64>>,
}

impl Tasks {
    pub fn new(watch: Watch, bounds: &[Bound]) -> Self {
        Self { watch, bounds: RefCell::new(bounds.to_vec()), uses: RefCell::new(vec![0; bounds.len()]) }
    }

    fn note_use(&self, what: &str) {
        let state = self.watch.state();
        if let Err(error) = state.header.require_one_item(&state.geometry, what) {
            abort(error);
        }
    }
}

impl Run for Tasks {
    fn site(&self, caller: Site) -> Site {
        // A call by way of the standard library or of a pointer has no line of the user's, but its frame has.
        let is_users =
            !is_in_std(caller.file) && Path::new(caller.file).ancestors().all(|it| Some(it) != own_sources());
        if is_users { caller } else { self.watch.state().call_site() }
    }

    fn open(&self, depth: usize, item_bytes: usize) -> Opening {
        self.note_use("channels");
        let state = self.watch.state();
        let (name, site) = (state.call.result, state.call_site());
        let most = (MOST_CHANNEL_BYTES / item_bytes.max(1)).min(MOST_CHANNEL_ITEMS).max(depth);
        let (bounds, mut uses) = (self.bounds.borrow(), self.uses.borrow_mut());
        // A loop that stays rolled makes its channels in the same order each time.
        let number = (0..bounds.len()).filter(|&at| bounds[at].site == site).min_by_key(|&at| uses[at]);
        number.inspect(|&at| uses[at] += 1);
        let bound = number.map(|at| bounds[at]);
        let limit = bound.filter(|bound| bound.growth == Growth::None).map_or(most, |bound| bound.depth);
        Opening { name, site, capacity: bound.map(|bound| bound.depth), limit, number }
    }

    fn begin_scope(&self) {
        self.note_use("tasks");
    }

    fn task(&self, body: Box<dyn FnOnce() + '_>) {
        let state = self.watch.state();
        state.tasks_begun += 1;
        state.task = state.tasks_begun;
        state.call.effect = Effect::None;
        let _end = End(self.watch, state.task);
        body();
    }

    fn pause(&self, others: &mut dyn FnMut()) {
        let state = self.watch.state();
        let _pause = Pause {
            watch: self.watch,
            task: state.task,
            call: state.call,
            overwritten: mem::take(&mut state.overwritten),
            counts: mem::take(&mut state.work.counts),
        };
        others();
    }

    fn grow(&self, number: Option<usize>, capacity: usize) -> usize {
        let mut bounds = self.bounds.borrow_mut();
        let Some(bound) = number.map(|at| &mut bounds[at]) else { return capacity * 2 };
        let grown = if bound.growth == Growth::ByOne { capacity + 1 } else { capacity * 2 };
        bound.depth = bound.depth.max(grown);
        grown
    }

    fn stop(&self, why: Standstill) -> ! {
        match why {
            Standstill::Starved { waits_for_room } => resume_unwind(Box::new(Starved { waits_for_room })),
            Standstill::Flooded { site, name, items } => {
                let message = format!(
                    "`{name}` had not ended after {items} items, which is all that a native run keeps; give an endless \
                     source a count or an input to follow, or split the launch"
                );
                abort(Error::at(ErrorKind::Timeout, site, message))
            }
            Standstill::Deadlock { site, text } => abort(Error::at(ErrorKind::Deadlock, site, text)),
        }
    }

    fn note_backlog(&self) {
        self.watch.state().has_backlog = true;
    }

    fn no_stack(&self, error: io::Error) -> ! {
        abort(no_stack(error))
    }
}

/// The folder of this crate's sources, as locations spell it.
fn own_sources() -> Option<&'static Path> {
    Path::new(file!()).ancestors().nth(2)
}

/// Gives a task its part of the state back, whether it goes on or is unwound.
struct Pause {
    watch: Watch,
    task: u64,
    call: Call,
    overwritten: Vec<u64>,
    counts: Counts,
}

impl Drop for Pause {
    fn drop(&mut self) {
        let state = self.watch.state();
        (state.task, state.call) = (self.task, self.call);
        state.overwritten = mem::take(&mut self.overwritten);
        state.work.counts = mem::take(&mut self.counts);
    }
}

/// Ends the task of this number, whether it returns or is unwound.
struct End(Watch, u64);

impl Drop for End {
    fn drop(&mut self) {
        let state = self.0.state();
        state.work.end_task();
        state.drop_locals(self.1);
    }
}
