//! The SRC-6's transfer modes, and the units in which they are compared.

use sopencl::prelude::*;

pub const MODES: [Transfer; 5] =
    [Transfer::Staged, Transfer::Stream, Transfer::DualStream, Transfer::Gather, Transfer::Auto];

pub fn on_src6(mode: Transfer) -> Config {
    Config::default().card(Card::src6()).transfer(mode)
}

pub fn in_every_mode<T>(each: impl FnMut(Transfer) -> sopencl::Result<T>) -> sopencl::Result<Vec<T>> {
    MODES.into_iter().map(each).collect()
}

/// The size of one array of an `n` × `n` grid.
pub fn kilobytes(n: usize) -> f64 {
    (n * n * size_of::<f64>()) as f64 / 1e3
}

/// The time of a run in reordering, in DMA and in execution, its total, and the cost model's estimate of that.
pub fn microseconds(run: &Run, times: &Transfers) -> [f64; 5] {
    [
        times.reordering_seconds(),
        times.dma_seconds(),
        times.execution_seconds(),
        run.seconds(),
        times.estimated_seconds(),
    ]
    .map(|seconds| seconds * 1e6)
}
