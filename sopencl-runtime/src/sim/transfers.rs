//! What a launch on a card spent its time on.

use sopencl_compiler::config::Transfer;
use std::fmt;

/// How a [`Run`](crate::Run) on a card moved its arrays. `Display` explains the choice; the wording may change between
/// versions.
///
/// The three times add up to [`Run::seconds`](crate::Run::seconds).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transfers {
    pub(crate) mode: Transfer,
    pub(crate) fpgas: usize,
    pub(crate) reordering: f64,
    pub(crate) dma: f64,
    pub(crate) execution: f64,
    pub(crate) estimated: f64,
    pub(crate) spilled_bytes: u64,
    pub(crate) explanation: Vec<String>,
}

impl Transfers {
    /// The mode that ran, which is never `Auto`. It is a simpler one than was asked for where too few arrays can stream.
    pub fn mode(&self) -> Transfer {
        self.mode
    }

    /// How many FPGAs shared the range.
    pub fn fpgas(&self) -> usize {
        self.fpgas
    }

    /// The host's time to interleave arrays before the launch: calibrated on the SRC-6, and measured for other cards.
    pub fn reordering_seconds(&self) -> f64 {
        self.reordering
    }

    /// The time before the kernel's start and after its end.
    pub fn dma_seconds(&self) -> f64 {
        self.dma
    }

    /// The time from the kernel's start to its end, in which it may wait for the arrays that stream.
    pub fn execution_seconds(&self) -> f64 {
        self.execution
    }

    /// What the cost model expected of the whole launch.
    pub fn estimated_seconds(&self) -> f64 {
        self.estimated
    }

    /// The bytes of streamed inputs that went to a bank because the kernel lagged.
    pub fn spilled_bytes(&self) -> u64 {
        self.spilled_bytes
    }
}

pub fn micros(seconds: f64) -> String {
    format!("{:.1} µs", seconds * 1e6)
}

impl fmt::Display for Transfers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [reordering, dma, execution] = [self.reordering, self.dma, self.execution].map(micros);
        write!(f, "{:?}: {reordering} reordering, {dma} DMA, {execution} execution", self.mode)?;
        self.explanation.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}
