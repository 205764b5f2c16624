//! Adds up the launches of a workload, and holds them to a number of cycles in all.

use crate::native::Work;
use sopencl_compiler::system::peak::Peak;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Lanes that are busy in fewer than one of so many cycles are mostly idle, so half as many would do.
const CYCLES_PER_BUSY_CYCLE: u64 = 4;
/// What a launch may take beside its work, to fill and drain its pipelines.
const CYCLES_PER_LAUNCH: u64 = 1000;
/// A run this short costs less than building the next design's simulator, so it may end however idle it is.
const SHORT_RUN: u64 = 50_000;

/// When a workload ends with a `Timeout`.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Cycles(u64),
    /// Once its launches have taken several times what their work needs on the design's lanes.
    WhileBusy,
}

/// Only `verify` makes entries, so each launch in a ledger gave the native run's results.
pub struct Ledger {
    limit: Limit,
    total: Mutex<Total>,
}

#[derive(Default)]
pub struct Total {
    pub cycles: u64,
    /// One for each launch.
    pub work: Vec<Work>,
    /// A launch was ended at the limit, while it still moved.
    pub is_cut_short: bool,
    /// What the launches so far may take and still count as busy, with the one that is running.
    earned: u64,
}

impl Ledger {
    pub fn new(limit: Limit) -> Self {
        Self { limit, total: Mutex::default() }
    }

    pub fn cycles_left(&self) -> u64 {
        let total = self.total();
        let allowance = match self.limit {
            Limit::Cycles(cycles) => cycles,
            Limit::WhileBusy => SHORT_RUN + total.earned,
        };
        allowance.saturating_sub(total.cycles)
    }

    /// The next launch does `work`, on a design with this `peak`.
    pub fn announce(&self, work: &Work, peak: &Peak) {
        let mut datapath = peak.clone();
        datapath.beats = u64::MAX;
        self.total().earned += CYCLES_PER_BUSY_CYCLE * work.floor(&datapath) + CYCLES_PER_LAUNCH;
    }

    pub fn record(&self, cycles: u64, work: Work) {
        let mut total = self.total();
        total.cycles += cycles;
        total.work.push(work);
    }

    pub fn cut_short(&self) {
        self.total().is_cut_short = true;
    }

    pub fn take(&self) -> Total {
        std::mem::take(&mut self.total())
    }

    fn total(&self) -> MutexGuard<'_, Total> {
        self.total.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
