//! The ways to set up a simulation, and to run one.

use super::Design;
use crate::arguments::NdRange;
use crate::export::{Exported, Sample, export};
use crate::launch::Launch;
use crate::sim::settings::Settings;
use crate::sim::{Engine, Run, host, placement, verify};
use crate::{Kernel, card};
use hdl_lib::sim::axi::Dram;
use sopencl_compiler::Result;
use sopencl_compiler::interface::signature::Image;
use std::fmt;
use std::ops::Range;
use std::path::Path;

/// Runs a [`Design`] against a simulated host and memory. Chain settings from [`Design::testbench`].
#[must_use = "a testbench does nothing until `simulate`, `verify` or `export` is called"]
pub struct Testbench<'a, K> {
    pub(super) design: &'a Design<K>,
    pub(super) settings: Settings<'a>,
}

impl<'a, K: Kernel> Testbench<'a, K> {
    pub(super) fn new(design: &'a Design<K>) -> Self {
        let mut settings = Settings { ledger: design.ledger.as_deref(), ..Settings::default() };
        settings.memory.dram = design.dram;
        Self { design, settings }
    }

    /// The default is [`Engine::InProcess`].
    pub fn engine(mut self, engine: Engine) -> Self {
        self.settings.engine = engine;
        self
    }

    /// Gives the memory the timing of a DRAM and its controller, which all masters share. The default is an ideal
    /// memory, in which every beat costs the same.
    ///
    /// With [`read_latency`](Self::read_latency), or on a card, it is a `Config` error from the run.
    pub fn dram(mut self, dram: Dram) -> Self {
        self.settings.memory.dram = Some(dram);
        self
    }

    /// Cycles from a read's address to its first data, in the ideal memory. The default is 32, and AXI makes 0 the
    /// same as 1.
    pub fn read_latency(mut self, cycles: u32) -> Self {
        self.settings.memory.read_latency = cycles;
        self.settings.has_read_latency = true;
        self
    }

    /// Stalls every AXI channel and stream at random, and aligns buffers only to their elements. One seed gives one run.
    pub fn random_stalls(mut self, seed: u64) -> Self {
        self.settings.memory.stalls = Some(seed);
        self
    }

    /// Ends a longer run with a `Timeout` error. It bounds the native run of `verify` too. The default is 500 million.
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.settings.max_cycles = Some(cycles);
        self
    }

    /// Writes the ports and all named signals to `path`, also when the simulation fails: as FST if the path ends in
    /// `.fst`, and otherwise as VCD.
    pub fn waveform(mut self, path: impl AsRef<Path>) -> Self {
        self.settings.waveform = Some(path.as_ref().into());
        self
    }

    /// Limits the [`waveform`](Self::waveform) to these cycles, counted from 0 at the start as [`Run::cycles`] is.
    ///
    /// By default it covers everything from reset on. An empty range is a `Config` error from the run.
    pub fn waveform_window(mut self, cycles: Range<u64>) -> Self {
        self.settings.waveform_window = Some(cycles);
        self
    }

    /// Calls `report` every few thousand cycles with the count so far, and with the total at the end.
    pub fn progress(mut self, report: impl Fn(u64) + Send + Sync + 'a) -> Self {
        self.settings.progress = Some(Box::new(report));
        self
    }

    /// Answers accesses to the buffer `name` with AXI errors, to test what the hardware makes of them.
    #[doc(hidden)]
    pub fn failing_buffer(mut self, name: &str, reads: bool, writes: bool) -> Self {
        let addresses = |fails| if fails { placement::window(self.design.accelerator(), name) } else { 0..0 };
        (self.settings.memory.failing_reads, self.settings.memory.failing_writes) =
            (addresses(reads), addresses(writes));
        self
    }

    /// Runs the hardware cycle by cycle through its AXI ports, and puts the results in the `&mut` buffers and the
    /// output streams.
    ///
    /// After an error the buffers are as they were, and the streams have got nothing.
    pub fn simulate(&self, range: NdRange, args: K::Args<'_>) -> Result<Run> {
        if self.settings.ledger.is_some() {
            return self.verify(range, args);
        }
        let mut launch = Launch::new::<K>(range, args, self.design.accelerator().observes_group)?;
        let (run, images) = self.run_hardware(&launch)?;
        launch.write_back(&images);
        Ok(run)
    }

    /// Runs the kernel natively, then as [`simulate`](Self::simulate) does, and compares the results bit for bit.
    ///
    /// All NaNs count as equal. A difference is a `Mismatch` error. After an error the buffers are as they were.
    pub fn verify(&self, range: NdRange, args: K::Args<'_>) -> Result<Run> {
        let mut launch = Launch::new::<K>(range, args, self.design.accelerator().observes_group)?;
        let (run, images) = self.run_both(&launch)?;
        launch.write_back(&images);
        Ok(run)
    }

    /// Verifies a launch as [`verify`](Self::verify) does, then exports the design as [`Design::export`] does, with a
    /// Verilog testbench that repeats this launch and checks its results.
    ///
    /// After an error the buffers and the files are as they were.
    pub fn export(&self, dir: impl AsRef<Path>, range: NdRange, args: K::Args<'_>) -> Result<Exported> {
        let mut launch = Launch::new::<K>(range, args, self.design.accelerator().observes_group)?;
        let (run, images) = self.run_both(&launch)?;
        let geometry = launch.geometry();
        let memory = self.settings.memory.clone();
        let scripts = self.design.accelerator().card().map(|layout| card::scripts(layout, geometry, launch.images()));
        let scripts = scripts.transpose().map_err(|why| launch.header.refuse_launch(why))?.unwrap_or_default();
        let sample = Sample { run, geometry, memory, before: launch.images(), after: images.clone(), scripts };
        let exported = export(self.design.accelerator(), Some(sample), dir.as_ref())?;
        launch.write_back(&images);
        Ok(exported)
    }

    /// The run, and the arguments as it left them. Each kind of system has a host of its own.
    fn run_hardware(&self, launch: &Launch<'_>) -> Result<(Run, Vec<Image>)> {
        let hardware = &self.design.hardware;
        self.settings.check_memory(&hardware.accelerator)?;
        match hardware.accelerator.card() {
            Some(layout) => card::launch(hardware, layout, &self.settings, (launch.geometry(), launch.images()), None),
            None => host::launch(hardware, &self.settings, launch),
        }
    }

    fn run_both(&self, launch: &Launch<'_>) -> Result<(Run, Vec<Image>)> {
        verify::verify(&self.design.hardware, &self.settings, launch, |launch| self.run_hardware(launch))
    }
}

impl<K> fmt::Debug for Testbench<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Testbench");
        fields.field("design", self.design).field("engine", &self.settings.engine).finish_non_exhaustive()
    }
}
