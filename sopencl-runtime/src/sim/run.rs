//! What a simulation measured.

use super::bench::Bench;
use super::wait::End;
use super::{Profile, Transfers};
use sopencl_compiler::interface::signature::Param;
use sopencl_compiler::system::accelerator::Accelerator;

/// The measurements of one launch, from start to done. They are the same on every [`Engine`](super::Engine).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    pub(crate) cycles: u64,
    pub(crate) is_starved: bool,
    /// The plain outputs whose last beat had no TLAST.
    pub(crate) open_outputs: Vec<Param>,
    pub(crate) floor: Option<u64>,
    pub(crate) bytes_read: u64,
    pub(crate) bytes_written: u64,
    pub(crate) clock_mhz: u32,
    pub(crate) profile: Profile,
    pub(crate) transfers: Option<Transfers>,
}

impl Run {
    pub(crate) fn new(accelerator: &Accelerator, cycles: u64, profile: Profile) -> Self {
        let clock_mhz = accelerator.clock_mhz();
        Self {
            cycles,
            is_starved: false,
            open_outputs: Vec::new(),
            floor: None,
            bytes_read: 0,
            bytes_written: 0,
            clock_mhz,
            profile,
            transfers: None,
        }
    }

    /// That of a design in shared memory, or with none.
    pub(super) fn on_bench(accelerator: &Accelerator, bench: &Bench<'_>, end: &End) -> Self {
        Self {
            is_starved: end.is_starved,
            open_outputs: bench.ports.open_outputs(),
            bytes_read: bench.memory.bytes_read(),
            bytes_written: bench.memory.bytes_written(),
            ..Self::new(accelerator, end.cycles, Profile::new(accelerator, bench, end.cycles))
        }
    }

    /// Clock cycles from the write of the start bit to the interrupt.
    ///
    /// Those of a free-running design count from the end of reset, and those of a starved run until its last item moved.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// Whether the kernel did not return, but was left waiting for more `Beat`s than the host gave.
    pub fn is_starved(&self) -> bool {
        self.is_starved
    }

    /// The fewest cycles that a design with these loops, lanes and buses could take; `None` unless from `verify`.
    ///
    /// It is counted in the native run, as the largest of: the work-items, or the iterations of any one loop, over the
    /// number that can start in a cycle; the items of any one stream; the distinct bus words read; and those written.
    /// A loop that was unrolled
    /// whole does not count, nor does a work-item or an iteration that only waits at a barrier. A run on a card has
    /// no floor.
    pub fn floor(&self) -> Option<u64> {
        self.floor.filter(|_| self.transfers.is_none())
    }

    /// The bytes that crossed the read channel, which carries whole bus words. On a card, those of the words that
    /// the link brought.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// The bytes that crossed the write channel with their strobes set. On a card, those of the words that the
    /// link took back.
    pub fn bytes_written(&self) -> u64 {
        self.bytes_written
    }

    /// The cycles as time, at the clock that the design was compiled for, plus the host's reordering on a card.
    pub fn seconds(&self) -> f64 {
        let reordering = self.transfers.as_ref().map_or(0.0, Transfers::reordering_seconds);
        reordering + self.cycles as f64 / (f64::from(self.clock_mhz) * 1e6)
    }

    /// On a card: how the arrays moved and why, and where the time went.
    pub fn transfers(&self) -> Option<&Transfers> {
        self.transfers.as_ref()
    }

    /// Where the cycles went, loop by loop and channel by channel.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }
}
