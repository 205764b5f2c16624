//! All that a native run knows: whose turn it is, where it stands, and what went wrong.

use super::calls::Call;
use super::memory::{Local, Region};
use super::shadow::Clock;
use super::stack::Yielder;
use super::watch::Spot;
use super::work::Work;
use crate::arguments::{Header, Layout, View};
use sopencl_compiler::interface::signature::Geometry;
use sopencl_compiler::{Error, ErrorKind, Result, Site};
use std::fmt::Display;
use std::panic::resume_unwind;
use std::ptr;

/// What is to be run.
pub(crate) struct Job<'a> {
    pub header: Header,
    pub layout: &'a Layout,
    /// The kernel's twin.
    pub work_item: unsafe fn(super::Watch, &[View]),
}

pub(super) struct State {
    pub header: Header,
    pub geometry: Geometry,
    /// The error for a kernel that observes its group, if it must not.
    unobservable: Option<Error>,
    budget: u64,
    pub fuel: u64,

    pub item: WorkItem,
    pub clock: Clock,
    /// The coroutine of the running work-item.
    pub yielder: *const Yielder<'static, Stop>,
    /// The innermost call that has not returned.
    pub call: Call,
    /// The running task, by the order in which they began, or zero outside of all.
    pub task: u64,
    pub tasks_begun: u64,
    /// How often the running work-item has accessed shared memory.
    pub accesses: u64,
    /// The last indexing, and the address of what it indexed, or zero.
    pub indexing: (&'static Spot, usize),
    /// What the receiver of the innermost call held before it, if the call may overwrite that.
    pub overwritten: Vec<u64>,

    /// A boxed slice, as indexing one costs no call in a debug build.
    pub regions: Box<[Region]>,
    pub locals: Vec<Local>,
    /// Held back to the end of the epoch: if a later work-item writes the place, the mistake is a missing barrier.
    pub unwritten: Option<Error>,
    /// As `file:line`.
    pub panicked_at: Option<String>,
    pub used_atomics: bool,
    /// See [`Starvation`](super::Starvation).
    pub has_backlog: bool,
    pub work: Work,
}

#[derive(Clone, Copy, Default)]
pub(super) struct WorkItem {
    pub global_id: [u32; 3],
    /// Its place in row-major order.
    pub number: u32,
}

/// Why a work-item gave up its turn.
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation at each barrier")]
pub(super) enum Stop {
    Barrier(Call),
    Returned,
}

pub(super) const NOWHERE: Spot = Spot { site: Site { file: "", line: 0 }, id: 0, name: "" };

impl State {
    pub fn new(job: &Job<'_>, regions: Box<[Region]>, fuel: u64) -> Self {
        Self {
            header: job.header,
            geometry: job.layout.geometry,
            unobservable: job.layout.allow_observing(&job.header).err(),
            budget: fuel,
            fuel,
            item: WorkItem::default(),
            clock: Clock { epoch: 1, group_start: 1 },
            yielder: ptr::null(),
            call: Call::OUTERMOST,
            task: 0,
            tasks_begun: 0,
            accesses: 0,
            indexing: (&NOWHERE, 0),
            overwritten: Vec::new(),
            regions,
            locals: Vec::new(),
            unwritten: None,
            panicked_at: None,
            used_atomics: false,
            has_backlog: false,
            work: Work::default(),
        }
    }

    pub fn start_group(&mut self) {
        self.clock.group_start = self.clock.epoch;
    }

    pub fn start_item(&mut self, global_id: [u32; 3]) -> Result<WorkItem> {
        if self.fuel == 0 {
            return Err(self.timeout(self.header.site, "the launch"));
        }
        self.fuel -= 1;
        let [width, height, _] = self.geometry.global;
        Ok(WorkItem { global_id, number: (global_id[2] * height + global_id[1]) * width + global_id[0] })
    }

    pub fn enter_worker(&mut self, yielder: &Yielder<'_, Stop>) {
        self.yielder = ptr::from_ref(yielder).cast();
        self.call = Call::OUTERMOST;
        self.accesses = 0;
    }

    /// Every work-item of the group has reached a barrier or returned.
    pub fn end_epoch(&mut self) -> Result<()> {
        self.clock.epoch =
            (self.clock.epoch.checked_add(1)).ok_or_else(|| self.timeout(self.header.site, "the launch"))?;
        self.unwritten.take().map_or(Ok(()), Err)
    }

    #[inline(always)]
    pub fn observe_group(&self) {
        if let Some(error) = &self.unobservable {
            abort(error.clone());
        }
    }

    /// The line of the innermost call, or else the kernel's own.
    pub fn call_site(&self) -> Site {
        if self.call.depth == 0 { self.header.site } else { self.call.spot.site }
    }

    pub fn timeout(&self, site: Site, what: impl Display) -> Error {
        let message = format!(
            "{what} had not ended when the native run had spent its budget of {} iterations; if it does end, use \
             `verify` with a larger `max_cycles`",
            self.budget
        );
        Error::at(ErrorKind::Timeout, site, message)
    }

    /// Ends the run with an error of the running work-item.
    pub fn fail(&self, kind: ErrorKind, site: Site, message: impl Display) -> ! {
        abort(Error::at(kind, site, format_args!("{message} (in {})", self.describe(self.item.number))))
    }

    /// What ended the run, unless that came of computing with unwritten memory.
    pub fn root_cause(self, error: Error) -> Error {
        self.unwritten.filter(|_| error.kind() != ErrorKind::DataRace).unwrap_or(error)
    }

    /// A work-item by its global id.
    pub fn describe(&self, number: u32) -> String {
        match self.geometry.global {
            [_, 1, 1] => format!("work-item {number}"),
            [width, _, 1] => format!("work-item [{}, {}]", number % width, number / width),
            [width, height, _] => {
                format!("work-item [{}, {}, {}]", number % width, number / width % height, number / width / height)
            }
        }
    }
}

/// Unwinds to the scheduler, without the panic hook.
pub(super) fn abort(error: Error) -> ! {
    resume_unwind(Box::new(error))
}
