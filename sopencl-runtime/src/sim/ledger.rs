//! Adds up the launches of a workload, and holds them to a number of cycles in all.

use crate::native::Work;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Only `verify` makes entries, so each launch in a ledger gave the native run's results.
pub struct Ledger {
    allowance: u64,
    total: Mutex<Total>,
}

#[derive(Default)]
pub struct Total {
    pub cycles: u64,
    /// One for each launch.
    pub work: Vec<Work>,
}

impl Ledger {
    pub fn new(allowance: u64) -> Self {
        Self { allowance, total: Mutex::default() }
    }

    pub fn cycles_left(&self) -> u64 {
        self.allowance.saturating_sub(self.total().cycles)
    }

    pub fn record(&self, cycles: u64, work: Work) {
        let mut total = self.total();
        total.cycles += cycles;
        total.work.push(work);
    }

    pub fn take(&self) -> Total {
        std::mem::take(&mut self.total())
    }

    fn total(&self) -> MutexGuard<'_, Total> {
        self.total.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
