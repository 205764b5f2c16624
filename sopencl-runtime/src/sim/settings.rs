//! The settings of a simulation.

use super::ledger::Ledger;
use crate::native::DEFAULT_FUEL;
use hdl_lib::sim::axi;
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::{Error, ErrorKind, Result};
use std::ops::Range;
use std::path::PathBuf;

const DEFAULT_MAX_CYCLES: u64 = 500_000_000;
/// Iterations, work-items and calls that a native run gets for each cycle of `max_cycles`.
const FUEL_PER_CYCLE: u64 = 16;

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
    pub memory: axi::Settings,
    /// Whether the memory's `read_latency` was asked for.
    pub has_read_latency: bool,
    pub max_cycles: Option<u64>,
    pub waveform: Option<PathBuf>,
    pub waveform_window: Option<Range<u64>>,
    pub progress: Option<Box<dyn Fn(u64) + Send + Sync + 'a>>,
    /// With one, every launch is verified.
    pub ledger: Option<&'a Ledger>,
}

impl Settings<'_> {
    pub fn cycle_limit(&self) -> u64 {
        self.max_cycles.unwrap_or(DEFAULT_MAX_CYCLES)
    }

    pub fn native_fuel(&self) -> u64 {
        self.max_cycles.map_or(DEFAULT_FUEL, |cycles| cycles.saturating_mul(FUEL_PER_CYCLE))
    }

    /// Refuses a DRAM that cannot be, or that would leave another setting without effect.
    pub fn check_memory(&self, accelerator: &Accelerator) -> Result<()> {
        let Some(dram) = &self.memory.dram else { return Ok(()) };
        let refuse = |why: &str| Error::new(ErrorKind::Config, why);
        if accelerator.card().is_some() {
            return Err(refuse("`dram` is for a design in shared memory: one on a card uses the banks of its `Card`"));
        }
        if self.has_read_latency {
            return Err(refuse(
                "the testbench's `read_latency` is that of the ideal memory: with `dram`, set the `Dram`'s own",
            ));
        }
        axi::check_dram(dram).map_err(|why| refuse(&why))
    }
}
