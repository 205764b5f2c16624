//! The settings of a simulation.

use std::ops::Range;
use std::path::PathBuf;

const DEFAULT_MAX_CYCLES: u64 = 500_000_000;

/// What runs the hardware. All engines sit behind the same bus models, and count the same cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// The built-in simulator, which needs no tool and is by far the fastest here.
    #[default]
    InProcess,
    /// Icarus Verilog, on the exported text. An X on a live bus signal is an error.
    Icarus,
    /// Verilator, on the exported text. It needs `make` and a C++ compiler too.
    Verilator,
}

#[derive(Default)]
pub struct Settings<'a> {
    pub engine: Engine,
    pub memory: hdl_lib::sim::axi::Settings,
    pub max_cycles: Option<u64>,
    pub waveform: Option<PathBuf>,
    pub waveform_window: Option<Range<u64>>,
    pub progress: Option<Box<dyn Fn(u64) + Send + Sync + 'a>>,
}

impl Settings<'_> {
    pub fn cycle_limit(&self) -> u64 {
        self.max_cycles.unwrap_or(DEFAULT_MAX_CYCLES)
    }
}
